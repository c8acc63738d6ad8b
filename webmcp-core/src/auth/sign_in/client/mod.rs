//! OAuth clients. A client's id is either the URL of its metadata document, or was made by dynamic
//! registration (RFC 7591).
//!
//! Registering stores nothing, because the metadata is sealed into the id. A flood of registrations
//! therefore cannot fill the store.

mod documents;
mod fetch;
mod redirect;

use serde::{Deserialize, Serialize};

pub(super) use self::documents::{Documents, document_host, document_url};
pub(super) use self::redirect::{ReturnKind, is_loopback, return_address};
use super::visible::make_visible;
use crate::error::on_one_line;
use crate::json::to_vec;
use crate::seal::Key;

const MAX_NAME_CHARS: usize = 100;
/// The limit for a registered client's name and redirect URIs together. Its id is a third longer,
/// and must fit into a URL.
pub(super) const MAX_REGISTERED_BYTES: usize = 1500;
/// The start of a registered client's id.
pub(super) const REGISTERED_PREFIX: &str = "client_";
const SEALED_AS: &[u8] = b"client id";

/// The members of a client's metadata that this server uses.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct ClientMetadata {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    client_name: Option<String>,
    pub(super) redirect_uris: Vec<String>,
}

impl ClientMetadata {
    /// Returns the name to show to users.
    pub(super) fn name(&self) -> String {
        let name = make_visible(&on_one_line(
            self.client_name.as_deref().unwrap_or_default(),
        ));
        match name.trim() {
            "" => "An unnamed agent".to_owned(),
            name => name.chars().take(MAX_NAME_CHARS).collect(),
        }
    }

    /// Returns an error that says why the client may not have one of its redirect URIs.
    pub(super) fn check_redirect_uris(&self) -> Result<(), &'static str> {
        if self.redirect_uris.is_empty() {
            return Err("redirect_uris must have at least one URI");
        }
        self.redirect_uris
            .iter()
            .try_for_each(|uri| redirect::check(uri))
    }

    /// Returns the redirect URI for an authorization request. A client that has only one URI need
    /// not name it.
    pub(super) fn redirect_uri<'a>(
        &'a self,
        requested: Option<&'a str>,
    ) -> Result<&'a str, &'static str> {
        let uri = match (requested, &self.redirect_uris[..]) {
            (Some(requested), _) => requested,
            (None, [only]) => only,
            (None, _) => return Err("the request has no redirect_uri"),
        };
        if !self
            .redirect_uris
            .iter()
            .any(|registered| redirect::matches(registered, uri))
        {
            return Err("the redirect_uri is not one that the client has registered");
        }
        redirect::check(uri).map(|()| uri)
    }

    /// Returns a new client id that holds this metadata, or `None` if the metadata is too large.
    pub(super) fn to_client_id(&self, key: &Key) -> Option<String> {
        let kept = Self {
            client_name: Some(self.name()),
            redirect_uris: self.redirect_uris.clone(),
        };
        let json = to_vec(&kept, 256);
        if json.len() > MAX_REGISTERED_BYTES {
            return None;
        }
        Some(format!(
            "{REGISTERED_PREFIX}{}",
            key.seal(&json, SEALED_AS)?
        ))
    }

    pub(super) fn from_client_id(client_id: &str, key: &Key) -> Option<Self> {
        serde_json::from_slice(&key.open(client_id.strip_prefix(REGISTERED_PREFIX)?, SEALED_AS)?)
            .ok()
    }
}
