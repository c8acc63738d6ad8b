//! Client ID metadata documents, which a client publishes at the URL that is its id.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use serde::Deserialize;
use url::Url;

use super::ClientMetadata;
use super::fetch::{FetchError, fetch_public};
use crate::error::start_of;
use crate::json::without_byte_order_mark;

const MAX_URL_BYTES: usize = 512;
/// How long the last good copy of a document is used if fetching it fails, as it does when a bot
/// check is in the way.
const MAX_COPY_AGE: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_COPIES: usize = 256;

#[derive(Deserialize)]
struct Document {
    client_id: String,
    token_endpoint_auth_method: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
    #[serde(flatten)]
    metadata: ClientMetadata,
}

impl Document {
    /// Fails if the client insists on authenticating itself. This server would not check its key,
    /// so anybody could use its id in a way that its owner has ruled out.
    fn check_is_public(&self) -> Result<(), String> {
        let mut methods = Vec::from_iter(&self.token_endpoint_auth_method);
        methods.extend(self.token_endpoint_auth_methods_supported.iter().flatten());
        if methods.is_empty() || methods.iter().any(|method| *method == "none") {
            return Ok(());
        }
        Err("it does not allow the token_endpoint_auth_method `none`, which is the only one that this server has".to_owned())
    }
}

#[derive(Debug, Default)]
pub(in crate::auth::sign_in) struct Documents {
    pinned: HashMap<String, ClientMetadata>,
    /// The last good copy of each fetched document, with the time at which it was fetched.
    copies: Mutex<HashMap<String, (Instant, ClientMetadata)>>,
}

impl Documents {
    /// Adds a document that is used in place of the one at its URL.
    pub(in crate::auth::sign_in) fn pin(&mut self, json: &str) -> Result<(), String> {
        let document = parse(json.as_bytes())?;
        document.check_is_public()?;
        let Document {
            client_id,
            metadata,
            ..
        } = document;
        if document_url(&client_id).is_none() {
            return Err(format!(
                "its client_id `{client_id}` is not an https URL with a path"
            ));
        }
        metadata.check_redirect_uris()?;
        self.pinned.insert(client_id, metadata);
        Ok(())
    }

    /// Returns the metadata of the client whose id is `url`. The error says why there is none.
    pub(in crate::auth::sign_in) async fn get(&self, url: &Url) -> Result<ClientMetadata, String> {
        match self.pinned.get(url.as_str()) {
            Some(metadata) => Ok(metadata.clone()),
            None => self.read_fetched(url.as_str(), fetch_public(url).await),
        }
    }

    fn read_fetched(
        &self,
        url: &str,
        fetched: Result<Bytes, FetchError>,
    ) -> Result<ClientMetadata, String> {
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        copies.retain(|_, (fetched_at, _)| fetched_at.elapsed() < MAX_COPY_AGE);
        // A bot check may also answer 200, with a page in place of the document.
        let document = match fetched.and_then(|body| parse(&body).map_err(FetchError::new)) {
            Ok(document) => document,
            Err(FetchError { cause, is_gone }) => {
                if is_gone {
                    copies.remove(url);
                }
                let Some((_, copy)) = copies.get(url) else {
                    return Err(cause);
                };
                tracing::warn!(target: "webmcp", client_id = url, cause, "a client's metadata document cannot be fetched, so its last good copy is used");
                return Ok(copy.clone());
            }
        };
        copies.remove(url);
        document.check_is_public()?;
        let Document {
            client_id,
            metadata,
            ..
        } = document;
        if client_id != url {
            return Err("its client_id differs from its URL".to_owned());
        }
        if copies.len() >= MAX_COPIES {
            let oldest = copies.values().map(|(fetched_at, _)| *fetched_at).min();
            copies.retain(|_, (fetched_at, _)| Some(*fetched_at) != oldest);
        }
        copies.insert(client_id, (Instant::now(), metadata.clone()));
        Ok(metadata)
    }
}

fn parse(json: &[u8]) -> Result<Document, String> {
    let document: Document = serde_json::from_slice(without_byte_order_mark(json))
        .map_err(|error| format!("it is not valid: {}", start_of(&error.to_string(), 200)))?;
    if document.metadata.client_name.is_none() {
        return Err("it has no client_name".to_owned());
    }
    Ok(document)
}

/// Returns the host that publishes a client's metadata, if the client has a document.
pub(in crate::auth::sign_in) fn document_host(client_id: &str) -> Option<String> {
    Some(document_url(client_id)?.host_str()?.to_owned())
}

/// Returns the URL that a client id is, if a metadata document may be there.
pub(in crate::auth::sign_in) fn document_url(client_id: &str) -> Option<Url> {
    let url = Url::parse(client_id).ok()?;
    // Parsing normalizes a URL, so the comparison refuses dot segments and other disguises.
    let is_plain = url.as_str() == client_id
        && url.fragment().is_none()
        && url.username().is_empty()
        && url.password().is_none();
    (is_plain && url.scheme() == "https" && url.path() != "/" && client_id.len() <= MAX_URL_BYTES)
        .then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    const URL: &str = "https://agent.example/client.json";

    fn document(client_id: &str) -> Result<Bytes, FetchError> {
        let json = serde_json::json!({ "client_id": client_id, "client_name": "Agent", "redirect_uris": [] });
        Ok(json.to_string().into())
    }

    #[test]
    fn the_last_good_copy_stands_in_until_the_document_is_seen_to_be_wrong() {
        let documents = Documents::default();
        let name = |fetched| {
            documents
                .read_fetched(URL, fetched)
                .map(|client| client.name())
        };
        let blocked = || Err(FetchError::new("blocked"));
        assert_eq!(name(blocked()).unwrap_err(), "blocked");
        assert_eq!(name(document(URL)).unwrap(), "Agent");
        assert_eq!(name(blocked()).unwrap(), "Agent");
        assert_eq!(name(Ok("<p>Are you a bot?".into())).unwrap(), "Agent");
        assert!(
            name(document("https://other.example/a"))
                .unwrap_err()
                .contains("differs")
        );
        assert_eq!(name(blocked()).unwrap_err(), "blocked");

        assert_eq!(name(document(URL)).unwrap(), "Agent");
        let gone = FetchError {
            is_gone: true,
            ..FetchError::new("gone")
        };
        assert_eq!(name(Err(gone)).unwrap_err(), "gone");
        assert_eq!(name(blocked()).unwrap_err(), "blocked");
    }

    #[test]
    fn a_document_must_allow_a_public_client() {
        let (one, list) = (
            "token_endpoint_auth_method",
            "token_endpoint_auth_methods_supported",
        );
        for (members, is_allowed) in [
            (format!(r#""{one}": "none""#), true),
            (
                format!(r#""{one}": "private_key_jwt", "{list}": ["private_key_jwt", "none"]"#),
                true,
            ),
            (format!(r#""{one}": "private_key_jwt""#), false),
            (format!(r#""{list}": ["client_secret_basic"]"#), false),
        ] {
            let json = format!(
                r#"{{"client_id": "{URL}", "client_name": "A", "redirect_uris": ["{URL}"], {members}}}"#
            );
            let mut documents = Documents::default();
            assert_eq!(documents.pin(&json).is_ok(), is_allowed, "{json}");
            assert_eq!(
                documents.read_fetched(URL, Ok(json.into())).is_ok(),
                is_allowed
            );
        }
    }

    #[test]
    fn only_a_plain_https_url_with_a_path_names_a_document() {
        assert!(document_url(URL).is_some());
        for client_id in [
            "http://agent.example/a",
            "https://agent.example",
            "https://agent.example/",
            "https://agent.example/a/../b",
            "https://agent.example/a#b",
            "https://claude.ai@agent.example/a",
            "https://0x7f.1/a",
        ] {
            assert!(document_url(client_id).is_none(), "{client_id}");
        }
    }
}
