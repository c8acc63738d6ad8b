//! The token endpoint, which exchanges a code or a refresh token for new tokens.

use serde_json::{Value, json};

use super::{MAX_ATTEMPTS, OAuthError};
use crate::call::Exchange;
use crate::sign_in::client::{ClientMetadata, REGISTERED_PREFIX};
use crate::sign_in::grant::{Denial, StoredGrant, Tokens};
use crate::sign_in::parameters::Parameters;
use crate::sign_in::records::now;
use crate::sign_in::secret::SecretKind;
use crate::sign_in::server::AuthorizationServer;

pub(super) async fn issue<E: Exchange>(
    server: &AuthorizationServer,
    request: &mut E,
) -> Result<Value, OAuthError> {
    let form = Parameters::read_form(request)
        .await
        .map_err(OAuthError::invalid_request)?;
    let required = |name| form.required(name).map_err(OAuthError::invalid_request);
    if !form
        .all("resource")
        .all(|resource| server.is_own_resource(resource))
    {
        return Err(OAuthError::new(
            "invalid_target",
            format!("the only resource is {}", server.resource),
        ));
    }
    match required("grant_type")? {
        "authorization_code" => {
            let (code, verifier) = (required("code")?, required("code_verifier")?);
            if !(43..=128).contains(&verifier.len()) {
                return Err(OAuthError::new(
                    "invalid_grant",
                    "the code_verifier must have 43 to 128 characters",
                ));
            }
            let redirect_uri = form
                .optional("redirect_uri")
                .map_err(OAuthError::invalid_request)?;
            let grant_id = SecretKind::Code.grant_id(code);
            update_grant(server, grant_id, required("client_id")?, |grant| {
                grant.exchange_code(code, verifier, redirect_uri, server.lifetimes, now())
            })
            .await
        }
        // The parameter `scope` is ignored. Clients repeat what they first asked for, even if the
        // user granted less, and the response says what they have.
        "refresh_token" => {
            let token = required("refresh_token")?;
            let grant_id = SecretKind::RefreshToken.grant_id(token);
            update_grant(server, grant_id, required("client_id")?, |grant| {
                grant.refresh(token, server.lifetimes, now())
            })
            .await
        }
        _ => Err(OAuthError::new(
            "unsupported_grant_type",
            "the grant_type must be authorization_code or refresh_token",
        )),
    }
}

/// Has a grant issue tokens, saves it, and returns the token response.
///
/// If another request has changed the grant meanwhile, this one starts again. Two requests at the
/// same moment therefore have the same effect as one after the other.
async fn update_grant(
    server: &AuthorizationServer,
    grant_id: Option<&str>,
    client_id: &str,
    issue: impl Fn(&mut StoredGrant) -> Result<Tokens, Denial>,
) -> Result<Value, OAuthError> {
    let invalid = |cause| OAuthError::new("invalid_grant", cause);
    let Some(grant_id) = grant_id else {
        return Err(unknown_grant(server, client_id).await?);
    };
    for _ in 0..MAX_ATTEMPTS {
        let Some(mut loaded) = server.records.load::<StoredGrant>(grant_id).await? else {
            return Err(unknown_grant(server, client_id).await?);
        };
        let grant = &mut loaded.value;
        if grant.authorization.client_id != client_id {
            return Err(invalid("the code or token was issued to another client"));
        }
        if grant.authorization.resource != server.resource {
            return Err(invalid("the code or token was issued for another resource"));
        }
        let tokens = match issue(grant) {
            Ok(tokens) => tokens,
            Err(Denial::Invalid(cause)) => return Err(invalid(cause)),
            Err(Denial::Reused) => {
                server.records.remove(grant).await?;
                tracing::warn!(target: "webmcp", { user.id = grant.user, grant_id }, "a code or a retired refresh token was used again, so its grant is revoked");
                return Err(invalid(
                    "the code or token has been used before, so the grant is revoked",
                ));
            }
        };
        if server.records.save(&loaded).await? {
            return Ok(json!({
                "access_token": tokens.access,
                "token_type": "Bearer",
                "expires_in": server.lifetimes.access_token,
                "refresh_token": tokens.refresh,
                "scope": loaded.value.authorization.scopes.join(" "),
            }));
        }
    }
    Err(OAuthError::unavailable())
}

/// Returns the error for a grant that does not exist. If the store has been replaced, the client's
/// id is dead too, and only `invalid_client` makes it register again.
async fn unknown_grant(
    server: &AuthorizationServer,
    client_id: &str,
) -> std::io::Result<OAuthError> {
    if client_id.starts_with(REGISTERED_PREFIX)
        && ClientMetadata::from_client_id(client_id, &server.records.sealing_key().await?).is_none()
    {
        return Ok(OAuthError::new(
            "invalid_client",
            "the client_id is unknown; register again",
        ));
    }
    Ok(OAuthError::new(
        "invalid_grant",
        "the code or token is unknown, expired or revoked",
    ))
}
