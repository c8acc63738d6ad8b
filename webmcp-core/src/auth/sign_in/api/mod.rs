//! The endpoints that clients call: metadata, registration, tokens and revocation.
//!
//! None of them uses cookies, so pages of any origin may call them.

mod client_id;
mod register;
mod revoke;
mod token;

use bytes::Bytes;
use serde_json::{Value, json};

use super::records::log_store_error;
use super::server::AuthorizationServer;
use crate::call::{Exchange, Response, json_response};
use crate::http::Message;

#[derive(Debug, Clone, Copy)]
pub(super) enum ApiEndpoint {
    Metadata,
    OpenIdMetadata,
    Register,
    Token,
    Revoke,
}

/// An error response of RFC 6749, section 5.2.
struct OAuthError {
    status: u16,
    code: &'static str,
    description: String,
}

impl OAuthError {
    fn new(code: &'static str, description: impl Into<String>) -> Self {
        Self {
            status: 400,
            code,
            description: description.into(),
        }
    }

    fn invalid_request(description: String) -> Self {
        Self::new("invalid_request", description)
    }

    fn invalid_grant(description: &str) -> Self {
        Self::new("invalid_grant", description)
    }

    fn unavailable() -> Self {
        Self {
            status: 503,
            ..Self::new(
                "temporarily_unavailable",
                "the server cannot do this at the moment; try again later",
            )
        }
    }
}

impl From<std::io::Error> for OAuthError {
    fn from(error: std::io::Error) -> Self {
        log_store_error(&error);
        Self::unavailable()
    }
}

pub(super) async fn serve<E: Exchange>(
    server: &AuthorizationServer,
    endpoint: ApiEndpoint,
    mut request: E,
) -> E::Response {
    let mut response = if request.method() == "OPTIONS" {
        let mut response = E::Response::new(204, Bytes::new());
        response.append_header("access-control-allow-headers", b"*, Authorization");
        response
    } else {
        match answer(server, endpoint, &mut request).await {
            Ok((status, body)) => json_response(status, &body),
            Err(OAuthError {
                status,
                code,
                description,
            }) => json_response(
                status,
                &json!({ "error": code, "error_description": description }),
            ),
        }
    };
    response.append_header("access-control-allow-origin", b"*");
    request.discard(std::time::Duration::from_secs(5));
    response
}

/// Returns the status and the body of a successful response.
async fn answer<E: Exchange>(
    server: &AuthorizationServer,
    endpoint: ApiEndpoint,
    request: &mut E,
) -> Result<(u16, Value), OAuthError> {
    match (endpoint, request.method()) {
        (ApiEndpoint::Metadata, "GET" | "HEAD") => Ok((200, metadata(server))),
        (ApiEndpoint::OpenIdMetadata, "GET" | "HEAD") => Ok((200, openid_metadata(server))),
        (ApiEndpoint::Register, "POST") => Ok((201, register::register(server, request).await?)),
        (ApiEndpoint::Token, "POST") => Ok((200, token::issue(server, request).await?)),
        (ApiEndpoint::Revoke, "POST") => {
            revoke::revoke(server, request).await?;
            Ok((200, json!({})))
        }
        (_, method) => Err(OAuthError {
            status: 405,
            ..OAuthError::invalid_request(format!(
                "this endpoint does not take {}",
                crate::error::excerpt(method)
            ))
        }),
    }
}

/// Returns the authorization server metadata (RFC 8414).
fn metadata(server: &AuthorizationServer) -> Value {
    let scopes: Vec<_> = server.scopes.iter().map(|scope| &scope.name).collect();
    json!({
        "issuer": server.issuer,
        "authorization_endpoint": server.url_of("/authorize"),
        "token_endpoint": server.url_of("/token"),
        "registration_endpoint": server.url_of("/register"),
        "revocation_endpoint": server.url_of("/revoke"),
        "scopes_supported": scopes,
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
    })
}

/// Returns the same metadata with the members that clients require of an `OpenID` provider. This
/// server issues no ID tokens, and the members say so.
fn openid_metadata(server: &AuthorizationServer) -> Value {
    let mut metadata = metadata(server);
    metadata["jwks_uri"] = server.url_of("/jwks").into();
    metadata["subject_types_supported"] = json!(["public"]);
    metadata["id_token_signing_alg_values_supported"] = json!([]);
    metadata
}
