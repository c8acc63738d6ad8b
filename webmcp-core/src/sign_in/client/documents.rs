//! Client ID metadata documents, which a client publishes at the URL that is its id.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use url::Url;

use super::ClientMetadata;
use super::fetch::fetch_public;
use crate::error::start_of;
use crate::http::json::without_byte_order_mark;

const MAX_URL_BYTES: usize = 512;
/// How long the last good copy of a document is used if fetching it fails, as it does when a bot
/// check is in the way.
const MAX_COPY_AGE: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_COPIES: usize = 256;

#[derive(Deserialize)]
struct Document {
    client_id: String,
    #[serde(flatten)]
    metadata: ClientMetadata,
}

#[derive(Debug, Default)]
pub(in crate::sign_in) struct Documents {
    pinned: HashMap<String, ClientMetadata>,
    /// The last good copy of each fetched document, with the time at which it was fetched.
    copies: Mutex<HashMap<String, (Instant, ClientMetadata)>>,
}

impl Documents {
    /// Adds a document that is used in place of the one at its URL.
    pub(in crate::sign_in) fn pin(&mut self, json: &str) -> Result<(), String> {
        let Document {
            client_id,
            metadata,
        } = parse(json.as_bytes())?;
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
    pub(in crate::sign_in) async fn get(&self, url: &Url) -> Result<ClientMetadata, String> {
        match self.pinned.get(url.as_str()) {
            Some(metadata) => Ok(metadata.clone()),
            None => self.read_fetched(url.as_str(), fetch_public(url).await),
        }
    }

    fn read_fetched(
        &self,
        url: &str,
        fetched: Result<Vec<u8>, String>,
    ) -> Result<ClientMetadata, String> {
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        copies.retain(|_, (fetched_at, _)| fetched_at.elapsed() < MAX_COPY_AGE);
        // A bot check may also answer 200, with a page in place of the document.
        let Document {
            client_id,
            metadata,
        } = match (fetched.and_then(|body| parse(&body)), copies.get(url)) {
            (Ok(document), _) => document,
            (Err(_), Some((_, copy))) => return Ok(copy.clone()),
            (Err(cause), None) => return Err(cause),
        };
        copies.remove(url);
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
pub(in crate::sign_in) fn document_host(client_id: &str) -> Option<String> {
    Some(document_url(client_id)?.host_str()?.to_owned())
}

/// Returns the URL that a client id is, if a metadata document may be there.
pub(in crate::sign_in) fn document_url(client_id: &str) -> Option<Url> {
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

    fn document(client_id: &str) -> Result<Vec<u8>, String> {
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
        let blocked = || Err("blocked".to_owned());
        assert_eq!(name(blocked()).unwrap_err(), "blocked");
        assert_eq!(name(document(URL)).unwrap(), "Agent");
        assert_eq!(name(blocked()).unwrap(), "Agent");
        assert_eq!(name(Ok(b"<p>Are you a bot?".into())).unwrap(), "Agent");
        assert!(
            name(document("https://other.example/a"))
                .unwrap_err()
                .contains("differs")
        );
        assert_eq!(name(blocked()).unwrap_err(), "blocked");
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
