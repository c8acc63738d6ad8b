//! Checks the access token of an MCP request, and keeps that token and the app's credentials on
//! their own sides of the endpoint.

use std::sync::Arc;

use super::account::UserCredentials;
use super::grants::Grant;
use super::records::{log_store_error, now_ms};
use super::secret::{PREFIX, SecretKind};
use super::server::AuthorizationServer;
use super::stored_grant::StoredGrant;
use crate::call::{Exchange, Response, catch_panic, gate, text_response};
use crate::error::{Problem, log_error};
use crate::http::header::describes_body;
use crate::http::media::TEXT;
use crate::http::{Message, header_values};
use crate::tool::{Config, SignedIn, ToolSet};

/// The response headers that a signed-in client may get from the app's middleware. Any other header
/// could hold a credential, such as a renewed cookie, JWT or CSRF token.
const HARMLESS_HEADERS: &[&str] = &[
    "content-security-policy",
    "referrer-policy",
    "retry-after",
    "strict-transport-security",
    "vary",
    "x-content-type-options",
    "x-frame-options",
    "x-request-id",
];
const HARMLESS_PREFIXES: &[&str] = &[
    "access-control-",
    "cross-origin-",
    "ratelimit",
    "x-ratelimit-",
];

impl AuthorizationServer {
    /// Like [`gate`], but a request with an access token passes as that token's user. `request`
    /// then has the user's credentials in place of the client's, and `tools` names the user.
    pub(crate) async fn gate<E: Exchange>(
        &self,
        request: &mut E,
        tools: &mut ToolSet,
    ) -> Result<(ToolSet, E::Response), E::Response> {
        let authenticated = self.authenticate(request, tools.config()).await;
        let Some(signed_in) = authenticated.map_err(|refusal| readable_by(request, refusal))?
        else {
            let mut gated = gate(request.copy_head(), tools.clone()).await;
            if let Err(refusal) = &mut gated {
                ask_to_sign_in(request, tools.config(), refusal);
            }
            return gated;
        };
        tools.identity.signed_in = Some(signed_in);
        let mut gated = gate(request.copy_head(), tools.clone()).await;
        match &mut gated {
            Ok((_, response)) => remove_credentials(response),
            Err(refusal) => reword_refusal(refusal),
        }
        gated
    }

    /// Checks the request's access token, and replaces the client's credentials with the user's.
    /// Returns `None`, and changes nothing, if the request has no token of this server.
    ///
    /// The error is the response that refuses the request.
    async fn authenticate<E: Exchange>(
        &self,
        request: &mut E,
        config: &Config,
    ) -> Result<Option<Arc<SignedIn>>, E::Response> {
        let Some(token) = own_token(request) else {
            return Ok(None);
        };
        let is_bearer = has_bearer_token(request, token);
        let token = token.to_owned();
        request.remove_headers(|name| {
            matches!(name, "authorization" | "cookie")
                || config.api_key_headers.iter().any(|key| key == name)
        });

        if !is_bearer {
            return Err(invalid_token(
                "the access token must be sent with the scheme Bearer",
            ));
        }
        let grant = self.use_access_token(&token).await?;
        let credentials = match self.credentials_for(grant.clone()).await {
            Ok(Some(credentials)) => credentials,
            Ok(None) => return Err(invalid_token("the user can no longer use this app")),
            Err(ActAsFailed) => return Err(unavailable()),
        };
        credentials.add_headers(request);
        let signed_in = SignedIn {
            extensions: std::panic::AssertUnwindSafe(credentials.extensions),
            grant_id: grant.id,
            user: grant.user,
            client_host: grant.client_host,
            client: grant.client,
            scopes: grant.scopes,
        };
        Ok(Some(Arc::new(signed_in)))
    }

    /// Returns the grant of a valid access token, with the token's scopes, and records the use.
    async fn use_access_token<R: Response>(&self, token: &str) -> Result<Grant, R> {
        let invalid = || invalid_token("the access token is invalid, expired or revoked");
        let grant_id = SecretKind::AccessToken
            .grant_id(token)
            .ok_or_else(invalid)?;
        let mut loaded = match self.records.load::<StoredGrant>(grant_id).await {
            Ok(loaded) => loaded.ok_or_else(invalid)?,
            Err(error) => {
                log_store_error(&error);
                return Err(unavailable());
            }
        };
        let now = now_ms();
        let scopes = loaded
            .value
            .scopes_of(token, now)
            .ok_or_else(invalid)?
            .to_vec();
        if loaded.value.authorization.resource != self.resource {
            return Err(invalid_token("the access token is for another resource"));
        }
        if loaded.value.must_record_use(token, now) {
            let record_use = |grant: &mut StoredGrant| grant.record_use(token, self.lifetimes, now);
            match Box::pin(self.records.update(&mut loaded, record_use)).await {
                Ok(Some(())) => {}
                Ok(None) => return Err(invalid()),
                // The token is valid, so the call goes on.
                Err(error) => log_store_error(&error),
            }
        }
        Ok(Grant {
            scopes,
            ..loaded.value.to_grant()
        })
    }

    /// Runs the app's `act_as`. Returns `None` if it refuses the user.
    pub(super) async fn credentials_for(
        &self,
        grant: Grant,
    ) -> Result<Option<UserCredentials>, ActAsFailed> {
        let acting = std::pin::pin!(async { (self.act_as)(grant).await });
        let cause = match catch_panic(acting).await {
            Some(Ok(None)) => return Ok(None),
            Some(Ok(Some(credentials))) => match credentials.invalid_header() {
                Some(name) => format!("the header `{name}` has an invalid name or value"),
                None => return Ok(Some(credentials)),
            },
            Some(Err(cause)) => cause,
            None => "it panicked".to_owned(),
        };
        log_error(&format!("`act_as` failed: {cause}"));
        Err(ActAsFailed)
    }
}

/// The error for an `act_as` that has failed. The cause has been logged.
pub(super) struct ActAsFailed;

fn has_bearer_token(request: &impl Message, token: &str) -> bool {
    header_values(request, "authorization").any(|value| {
        let parts = str::from_utf8(value)
            .ok()
            .and_then(|value| value.trim().split_once(' '));
        parts.is_some_and(|(scheme, rest)| {
            scheme.eq_ignore_ascii_case("bearer") && rest.trim() == token
        })
    })
}

/// Returns the code or token of this server that is in the request's `Authorization` header.
pub(crate) fn own_token(request: &impl Message) -> Option<&str> {
    header_values(request, "authorization").find_map(|value| {
        // The scheme is not checked, so that a token with a wrong one does not reach the app.
        let mut words = str::from_utf8(value).ok()?.split_ascii_whitespace();
        words.find(|word| word.starts_with(PREFIX))
    })
}

/// Removes every header that might give a signed-in client one of the app's credentials.
fn remove_credentials(response: &mut impl Message) {
    response.remove_headers(|name| {
        !HARMLESS_HEADERS.contains(&name)
            && !HARMLESS_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix))
    });
}

/// Keeps only the status with which the app has refused a signed-in client, because the body may
/// quote a credential.
fn reword_refusal(refusal: &mut impl Response) {
    let mut status = refusal.status();
    if status == 401 || (300..400).contains(&status) {
        log_error(&format!(
            "the app does not accept the credentials that `act_as` has returned, and answers {status}; make your auth \
             middleware or extractor accept them"
        ));
        // A 401 would only make the client sign in again, with the same outcome.
        status = 403;
    } else if status == 403 {
        Problem::of_app(
            "the app has answered 403 to an agent that has signed in. If that is your CSRF protection, let it skip \
             requests that have the extension from `act_as`, or have `act_as` return a CSRF token",
        )
        .warn_once();
    }
    remove_credentials(refusal);
    refusal.replace(
        status,
        "the access token is valid, but the app has refused its user's request".into(),
    );
    refusal.append_header("content-type", TEXT.as_bytes());
}

/// Lets a client in a web page read a refusal that the app's CORS layer has not seen, so that it
/// can refresh its token. The endpoint has already checked the origin.
fn readable_by<R: Response>(request: &impl Message, mut refusal: R) -> R {
    if let Some(origin) = request.header("origin") {
        refusal.append_header("access-control-allow-origin", origin);
        refusal.append_header("vary", b"Origin");
    }
    refusal
}

/// Turns the app's refusal into a 401 if signing in would help, because clients start sign-in on no
/// other status. Apps also refuse a stranger with a redirect to their login page, or with a CSRF
/// error.
fn ask_to_sign_in<E: Exchange>(request: &E, config: &Config, refusal: &mut E::Response) {
    let has_credentials = request.header("authorization").is_some()
        || config
            .api_key_headers
            .iter()
            .any(|name| request.header(name).is_some());
    let would_help = match refusal.status() {
        300..400 => true,
        401 | 429 => false,
        400..500 => !has_credentials,
        _ => false,
    };
    if would_help && request.method() != "OPTIONS" {
        refusal.remove_headers(|name| name == "location" || describes_body(name));
        refusal.replace(401, "sign in to use these tools".into());
        refusal.append_header("content-type", TEXT.as_bytes());
    }
}

fn invalid_token<R: Response>(cause: &str) -> R {
    let mut response: R = text_response(401, cause);
    let challenge = format!(r#"Bearer error="invalid_token", error_description="{cause}""#);
    response.append_header("www-authenticate", challenge.as_bytes());
    response
}

fn unavailable<R: Response>() -> R {
    text_response(
        503,
        "the access token cannot be checked at the moment; try again later",
    )
}
