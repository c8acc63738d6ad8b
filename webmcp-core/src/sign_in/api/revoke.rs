//! Token revocation (RFC 7009).

use super::{MAX_ATTEMPTS, OAuthError};
use crate::call::Exchange;
use crate::sign_in::grant::StoredGrant;
use crate::sign_in::parameters::Parameters;
use crate::sign_in::records::now;
use crate::sign_in::secret::SecretKind;
use crate::sign_in::server::AuthorizationServer;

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
    let client_id = form
        .optional("client_id")
        .map_err(OAuthError::invalid_request)?;
    let grant_id = SecretKind::RefreshToken
        .grant_id(token)
        .or(SecretKind::AccessToken.grant_id(token));
    let Some(grant_id) = grant_id else {
        return Ok(());
    };

    for _ in 0..MAX_ATTEMPTS {
        let Some(mut loaded) = server.records.load::<StoredGrant>(grant_id).await? else {
            return Ok(());
        };
        let grant = &mut loaded.value;
        let is_refresh_token = grant.has_issued_refresh_token(token);
        if !is_refresh_token && !grant.accepts_access_token(token, now()) {
            return Ok(());
        }
        if client_id.is_some_and(|id| id != grant.authorization.client_id) {
            return Err(OAuthError::new(
                "invalid_grant",
                "the token was issued to another client",
            ));
        }
        if is_refresh_token {
            server.records.remove(grant).await?;
            return Ok(());
        }
        grant.revoke_access_token(token);
        if server.records.save(&loaded).await? {
            return Ok(());
        }
    }
    Err(OAuthError::unavailable())
}
