//! Dynamic client registration (RFC 7591).

use serde_json::{Value, json};

use super::OAuthError;
use crate::auth::sign_in::client::{ClientMetadata, MAX_REGISTERED_BYTES};
use crate::auth::sign_in::parameters::read_small_body;
use crate::auth::sign_in::records::now;
use crate::auth::sign_in::server::AuthorizationServer;
use crate::call::Exchange;
use crate::json::{Object, without_byte_order_mark};

/// Registers a client. Every client is public, whichever authentication method it asks for, and
/// the response tells it so.
pub(super) async fn register<E: Exchange>(
    server: &AuthorizationServer,
    request: &mut E,
) -> Result<Value, OAuthError> {
    let invalid = |cause: String| OAuthError::new("invalid_client_metadata", cause);
    let body = read_small_body(request).await.map_err(invalid)?;
    let Ok(Object::<ClientMetadata>(client)) =
        serde_json::from_slice(without_byte_order_mark(&body))
    else {
        return Err(invalid(
            "the body must be a JSON object with a list of strings in redirect_uris, and optionally a string in client_name".to_owned(),
        ));
    };
    client
        .check_redirect_uris()
        .map_err(|cause| OAuthError::new("invalid_redirect_uri", cause))?;
    let client_id = client.to_client_id(&server.records.sealing_key().await?).ok_or_else(|| {
        invalid(format!("client_name and redirect_uris are over the limit of {MAX_REGISTERED_BYTES} bytes together"))
    })?;
    Ok(json!({
        "client_id": client_id,
        "client_id_issued_at": now(),
        "client_name": client.name(),
        "redirect_uris": client.redirect_uris,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }))
}
