//! The authorization endpoint, which asks the user whether a client may connect.
//!
//! Everything here runs after the user has logged in. A stranger can therefore neither make the
//! server fetch a document nor have it redirect to a client.

use std::pin::pin;

use serde::{Deserialize, Serialize};
use url::Url;

use super::decision::{self, Answer, Standing};
use super::form_token::{self, FormContent};
use super::visitor::Visitor;
use super::{PageOutcome, invalid_request};
use crate::auth::sign_in::audit::Subject;
use crate::auth::sign_in::client::{
    ClientMetadata, ReturnKind, document_host, document_url, return_address,
};
use crate::auth::sign_in::page_content::{ConsentPage, ErrorPage, Link, NoticePage, Page};
use crate::auth::sign_in::parameters::Parameters;
use crate::auth::sign_in::policy::{ConsentDecision, ConsentRequest};
use crate::auth::sign_in::secret::random_secret;
use crate::auth::sign_in::server::AuthorizationServer;
use crate::auth::sign_in::stored_grant::Authorization;
use crate::call::event::{SignInKind, SignInReason};
use crate::call::panic::catch_panic;
use crate::error::log_error;

/// The scopes that the form ticks. Any other scope is one that the app has set apart.
const TICKED_SCOPES: [&str; 2] = ["read", "write"];
const MAX_STATE_BYTES: usize = 4096;
/// The length of a SHA-256 hash in base64url.
const CHALLENGE_LENGTH: usize = 43;

#[derive(Serialize, Deserialize)]
struct ConsentForm {
    /// The random value from which the grant's id and its code are derived.
    seed: String,
    authorization: Authorization,
    state: Option<String>,
}

impl FormContent for ConsentForm {
    const PURPOSE: &str = "consent";
}

/// An error that the client can be told about (RFC 6749, section 4.1.2.1).
struct ClientError {
    code: &'static str,
    description: String,
}

pub(super) async fn show(
    server: &AuthorizationServer,
    visitor: &Visitor,
    query: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let client_id = query.required("client_id").map_err(invalid_request)?;
    let client = find_client(server, client_id).await?;
    let requested_uri = query.optional("redirect_uri").map_err(invalid_request)?;
    let redirect_uri = client
        .redirect_uri(requested_uri)
        .map_err(invalid_request)?;
    let state = query.optional("state").map_err(invalid_request)?;
    if state.is_some_and(|state| state.len() > MAX_STATE_BYTES) {
        return Err(invalid_request(format!(
            "the state is over {MAX_STATE_BYTES} bytes long"
        )));
    }
    let code_challenge = match check_request(server, query) {
        Ok(challenge) => challenge,
        Err(error) => return report(server, redirect_uri, state, &error),
    };

    let mut form = ConsentForm {
        seed: random_secret(),
        authorization: Authorization {
            client_id: client_id.to_owned(),
            client_name: client.name(),
            redirect_uri: redirect_uri.to_owned(),
            code_challenge: code_challenge.to_owned(),
            resource: server.resource.clone(),
            tenant: server.tenant.clone(),
            scopes: requested_scopes(server, query),
        },
        state: state.map(str::to_owned),
    };
    apply_policy(server, visitor, &mut form.authorization, state).await?;
    let address = return_address(redirect_uri);
    let grants = server.grants.readable(&visitor.account.id).await?;
    let mut ticked_scopes = form.authorization.scopes.clone();
    ticked_scopes.retain(|scope| TICKED_SCOPES.contains(&&**scope));
    Ok(PageOutcome::Show(Page::Consent(ConsentPage {
        app: server.app_name.clone(),
        user: visitor.account.name.clone(),
        tenant: server.tenant.decoded(),
        client: client.name(),
        client_host: document_host(client_id),
        return_host: address.host,
        returns_to_device: address.kind == ReturnKind::Loopback,
        has_private_scheme: address.kind == ReturnKind::PrivateScheme,
        scopes: server.describe(&form.authorization.scopes),
        ticked_scopes,
        is_already_connected: grants.iter().any(|grant| {
            grant.is_connected() && look_alike(&grant.authorization, &form.authorization)
        }),
        switch_user_url: visitor.switch_user_url.clone(),
        agents_url: server.url_of("/agents"),
        form_token: form_token::seal(server, visitor, &form).await?,
    })))
}

pub(super) async fn submit(
    server: &AuthorizationServer,
    visitor: &Visitor,
    form: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let ConsentForm {
        seed,
        mut authorization,
        state,
    } = form_token::open(server, visitor, form).await?;
    let (client, redirect_uri) = (
        authorization.client_name.clone(),
        authorization.redirect_uri.clone(),
    );
    let mut is_allowed = form.required("decision").map_err(invalid_request)? == "allow";
    if is_allowed {
        authorization
            .scopes
            .retain(|scope| form.all("scope").any(|granted| granted == scope));
        is_allowed = !authorization.scopes.is_empty();
    }
    // The user's rights may have changed since the form was shown.
    if is_allowed {
        apply_policy(server, visitor, &mut authorization, state.as_deref()).await?;
    }
    let answer = Answer {
        seed,
        user: visitor.account.id.clone(),
        authorization,
        is_allowed,
    };

    let return_with = |parameters: &[(&str, &str)]| {
        response_url(server, &redirect_uri, state.as_deref(), parameters).map(PageOutcome::Redirect)
    };
    let notice = |title: &str, message: String| {
        let link = Link {
            text: "Connected agents".to_owned(),
            url: server.url_of("/agents"),
        };
        Ok(PageOutcome::Show(Page::Notice(NoticePage {
            title: title.to_owned(),
            message,
            link: Some(link),
        })))
    };
    match (decision::record(server, answer).await?, is_allowed) {
        (Standing::Allowed { code }, true) => return_with(&[("code", &code)]),
        (Standing::Denied, false) => return_with(&[
            ("error", "access_denied"),
            (
                "error_description",
                "the user denied access, or granted no scope",
            ),
        ]),
        (Standing::Connected, true) => notice(
            "The agent is connected",
            format!("You have allowed {client}, and it is connected. You can close this page."),
        ),
        (Standing::Allowed { .. } | Standing::Connected, false) => notice(
            "You have already allowed this agent",
            format!(
                "{client} still has access, because you pressed Allow first. To end its access, revoke it under connected agents."
            ),
        ),
        (Standing::Denied, true) => notice(
            "You have already denied this agent",
            format!(
                "{client} has not been given access. To connect it, start signing in from the agent again."
            ),
        ),
        (Standing::Ended, _) => notice(
            "This request has ended",
            format!(
                "The access that you allowed {client} has been revoked or has expired. To connect it, start signing in from the agent again."
            ),
        ),
    }
}

/// Removes the scopes that the app's policy does not let this user grant. The error is the page for a client that
/// may not connect.
async fn apply_policy(
    server: &AuthorizationServer,
    visitor: &Visitor,
    authorization: &mut Authorization,
    state: Option<&str>,
) -> Result<(), ErrorPage> {
    let Some(policy) = &server.policy else {
        return Ok(());
    };
    let return_host = return_address(&authorization.redirect_uri).host;
    let request = ConsentRequest {
        user: visitor.account.id.clone(),
        tenant: server.tenant.decoded(),
        client: authorization.client_name.clone(),
        client_host: document_host(&authorization.client_id),
        return_host: return_host.clone(),
        scopes: authorization.scopes.clone(),
    };
    let Some(ConsentDecision(decision)) = catch_panic(pin!(async { policy(request).await })).await
    else {
        log_error("`consent_policy` has panicked");
        return Err(ErrorPage::new(
            500,
            "The app could not decide whether this agent may connect. Its log has the cause.",
        ));
    };
    let reason = match decision {
        Ok(allowed)
            if authorization
                .scopes
                .iter()
                .any(|scope| allowed.contains(scope)) =>
        {
            authorization.scopes.retain(|scope| allowed.contains(scope));
            return Ok(());
        }
        Ok(_) => "Your account may not grant what this agent asks for.".to_owned(),
        Err(reason) => reason,
    };
    Subject::new(&visitor.account.id, None, authorization).emit(
        SignInKind::Denial,
        Some(SignInReason::Policy),
        &server.hooks,
    );
    let error = [
        ("error", "access_denied"),
        (
            "error_description",
            "the app does not allow this user to connect this client",
        ),
    ];
    let url = response_url(server, &authorization.redirect_uri, state, &error)?;
    Err(ErrorPage::new(403, reason).with_link(format!("Return to {return_host}"), url))
}

/// Returns true if the page of agents would show two grants as the same client. Some clients
/// register anew for each sign-in, so their ids say nothing.
fn look_alike(a: &Authorization, b: &Authorization) -> bool {
    let appearance = |authorization: &Authorization| {
        (
            document_host(&authorization.client_id),
            return_address(&authorization.redirect_uri).host,
        )
    };
    a.tenant == b.tenant
        && (a.client_id == b.client_id
            || (a.client_name == b.client_name && appearance(a) == appearance(b)))
}

async fn find_client(
    server: &AuthorizationServer,
    client_id: &str,
) -> Result<ClientMetadata, ErrorPage> {
    if let Some(url) = document_url(client_id) {
        return server.documents.get(&url).await.map_err(|cause| {
            tracing::warn!(target: "webmcp", client_id, cause, "a client's metadata document cannot be used; if you trust the client, use `pin_client`");
            ErrorPage::new(400, format!("The agent's metadata document at {url} cannot be used: {cause}."))
        });
    }
    ClientMetadata::from_client_id(client_id, &server.records.sealing_key().await?).ok_or_else(|| {
        ErrorPage::new(400, "This app does not know the agent's client_id. Remove the app from the agent, and add it again.")
    })
}

/// Checks the parameters that do not identify the client, and returns the PKCE challenge.
fn check_request<'a>(
    server: &AuthorizationServer,
    query: &'a Parameters,
) -> Result<&'a str, ClientError> {
    let error = |code, description: &str| ClientError {
        code,
        description: description.to_owned(),
    };
    let required = |name| {
        query
            .required(name)
            .map_err(|cause| error("invalid_request", &cause))
    };
    if required("response_type")? != "code" {
        return Err(error(
            "unsupported_response_type",
            "the response_type must be code",
        ));
    }
    let challenge = required("code_challenge")?.trim_end_matches('=');
    if required("code_challenge_method")? != "S256" || challenge.len() != CHALLENGE_LENGTH {
        return Err(error(
            "invalid_request",
            "the code_challenge must be made with the method S256",
        ));
    }
    if !query
        .all("resource")
        .all(|resource| server.is_own_resource(resource))
    {
        return Err(error(
            "invalid_target",
            &format!("the only resource is {}", server.resource),
        ));
    }
    Ok(challenge)
}

/// Returns the app's scopes that the client asks for, or all of them if it asks for none.
///
/// Other scopes are ignored, because clients add ones such as `offline_access` unasked.
fn requested_scopes(server: &AuthorizationServer, query: &Parameters) -> Vec<String> {
    let all = || server.scopes.iter().map(|scope| scope.name.clone());
    let requested: Vec<_> = all().filter(|name| query.asks_for_scope(name)).collect();
    if requested.is_empty() {
        all().collect()
    } else {
        requested
    }
}

/// Reports an error to a client. Anybody can register a redirect URI, so a redirect to a website
/// without a click would make this endpoint an open redirector (RFC 9700, section 4.11.2).
fn report(
    server: &AuthorizationServer,
    redirect_uri: &str,
    state: Option<&str>,
    error: &ClientError,
) -> Result<PageOutcome, ErrorPage> {
    let parameters = [
        ("error", error.code),
        ("error_description", &error.description),
    ];
    let url = response_url(server, redirect_uri, state, &parameters)?;
    // Only a loopback URI may use `http`.
    if url.starts_with("http:") {
        return Ok(PageOutcome::Redirect(url));
    }
    let text = format!("Return to {}", return_address(redirect_uri).host);
    Err(invalid_request(&error.description).with_link(text, url))
}

fn response_url(
    server: &AuthorizationServer,
    redirect_uri: &str,
    state: Option<&str>,
    parameters: &[(&str, &str)],
) -> Result<String, ErrorPage> {
    let mut url = Url::parse(redirect_uri).map_err(invalid_request)?;
    url.query_pairs_mut()
        .extend_pairs(parameters)
        .extend_pairs(state.map(|state| ("state", state)))
        .append_pair("iss", &server.issuer);
    Ok(url.into())
}
