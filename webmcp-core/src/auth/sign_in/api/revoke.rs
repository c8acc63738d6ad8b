//! Token revocation (RFC 7009).

use super::OAuthError;
use super::client_id::client_id;
use crate::auth::sign_in::parameters::Parameters;
use crate::auth::sign_in::records::now_ms;
use crate::auth::sign_in::secret::SecretKind;
use crate::auth::sign_in::server::AuthorizationServer;
use crate::auth::sign_in::stored_grant::StoredGrant;
use crate::call::Exchange;
use crate::call::event::SignInReason;

/// Revokes an access token, or the whole grant of a refresh token. An unknown token is no error.
pub(super) async fn revoke<E: Exchange>(
    server: &AuthorizationServer,
    request: &mut E,
) -> Result<(), OAuthError> {
    let form = Parameters::read_form(request)
        .await
        .map_err(OAuthError::invalid_request)?;
    let token = form
        .required("token")
        .map_err(OAuthError::invalid_request)?;
    let client_id = client_id(request, &form)?;
    let grant_id = SecretKind::RefreshToken
        .grant_id(token)
        .or(SecretKind::AccessToken.grant_id(token));
    let Some(grant_id) = grant_id else {
        return Ok(());
    };
    let Some(mut loaded) = server.records.load::<StoredGrant>(grant_id).await? else {
        return Ok(());
    };
    let grant = &loaded.value;
    let is_refresh_token = grant.has_issued_refresh_token(token);
    let is_own = is_refresh_token || grant.scopes_of(token, now_ms()).is_some();
    if !is_own || grant.authorization.resource != server.resource {
        return Ok(());
    }
    if client_id.is_some_and(|id| id != grant.authorization.client_id) {
        return Err(OAuthError::invalid_grant(
            "the token was issued to another client",
        ));
    }
    if is_refresh_token || grant.is_issued {
        server.grants.end(grant, SignInReason::Client).await?;
    } else {
        let revoke = |grant: &mut StoredGrant| grant.revoke_access_token(token, now_ms());
        server.records.update(&mut loaded, revoke).await?;
    }
    Ok(())
}
