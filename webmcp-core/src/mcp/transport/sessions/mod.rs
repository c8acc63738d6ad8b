//! What a client before revision 2026-07-28 says about itself in `initialize`.
//!
//! Such a client repeats whatever `Mcp-Session-Id` it is given. That id therefore holds the whole
//! session, and the server stores nothing. Everything in it is the client's own claim.

pub(super) mod live_client;
pub(super) mod next_round;
pub(super) mod waiting;

mod early_cancels;
mod permits;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::call::{Context, Exchange, caller_key};
use crate::error::excerpt;
use crate::json;
use crate::mcp::protocol::Revision;
use crate::mcp::protocol::message::VIEWS_EXTENSION;

pub(super) const SESSION_HEADER: &str = "mcp-session-id";
const MAX_ID_BYTES: usize = 256;

#[derive(Clone)]
pub(super) struct Session {
    /// A random text that tells this session from the same caller's others.
    label: String,
    /// The revision for a request that names none.
    pub(super) revision: Revision,
    /// One letter for each kind of question that the client takes: `f` for a form, `u` for a URL,
    /// `s` for sampling and `r` for roots. A `v` says that it shows views.
    abilities: String,
    pub(super) client_name: Option<String>,
}

/// Identifies a session together with its authenticated caller, so that nobody can answer or cancel
/// another caller's call, even with their session id.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SessionKey {
    caller: Vec<u8>,
    label: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct InitializeParams {
    pub(super) protocol_version: Value,
    pub(super) client_info: Value,
    pub(super) capabilities: Value,
}

impl Session {
    pub(super) fn start(params: &InitializeParams) -> Self {
        let client_name = params.client_info["name"].as_str();
        // Gemini CLI needs the results of the oldest revision, although it asks for a newer one.
        let revision = if client_name.is_some_and(|name| name.starts_with("gemini-cli")) {
            Revision::March2025
        } else {
            Revision::agreed(params.protocol_version.as_str())
        };
        let elicitation = &params.capabilities["elicitation"];
        let has_url = elicitation["url"].is_object();
        let abilities = [
            // A client that declares no mode takes forms.
            (
                'f',
                elicitation["form"].is_object() || (elicitation.is_object() && !has_url),
            ),
            ('u', has_url),
            ('s', params.capabilities["sampling"].is_object()),
            ('r', params.capabilities["roots"].is_object()),
            (
                'v',
                params.capabilities["extensions"][VIEWS_EXTENSION].is_object(),
            ),
        ];
        Self {
            label: random_label(),
            revision,
            abilities: abilities
                .iter()
                .filter(|(_, has)| *has)
                .map(|(letter, _)| letter)
                .collect(),
            client_name: client_name.map(excerpt),
        }
    }

    /// Returns the value for [`SESSION_HEADER`].
    pub(super) fn to_id(&self) -> String {
        let name = BASE64_URL_SAFE_NO_PAD.encode(self.client_name.as_deref().unwrap_or_default());
        format!(
            "{}.{}.{}.{name}",
            self.label,
            self.revision.as_str(),
            self.abilities
        )
    }

    /// Reads a session id. An id of any other form counts as none.
    pub(super) fn from_id(id: &[u8]) -> Option<Self> {
        let id = str::from_utf8(id)
            .ok()
            .filter(|id| id.len() <= MAX_ID_BYTES)?;
        let mut parts = id.split('.');
        let (label, revision, abilities, name) =
            (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        let name = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(name).ok()?).ok()?;
        Some(Self {
            label: label.to_owned(),
            revision: Revision::parse(revision).filter(|revision| *revision != Revision::Modern)?,
            abilities: abilities.to_owned(),
            client_name: Some(name).filter(|name| !name.is_empty()),
        })
    }

    /// Returns the client's capabilities in MCP's form, or `None` if it takes no questions.
    pub(super) fn capabilities(&self) -> Option<Value> {
        let mut capabilities = Value::Object(Map::new());
        for letter in self.abilities.chars() {
            match letter {
                'f' => capabilities["elicitation"]["form"] = json!({}),
                'u' => capabilities["elicitation"]["url"] = json!({}),
                's' => capabilities["sampling"] = json!({}),
                'r' => capabilities["roots"] = json!({}),
                _ => {}
            }
        }
        capabilities
            .as_object()
            .is_some_and(|kinds| !kinds.is_empty())
            .then_some(capabilities)
    }

    pub(super) fn has_views(&self) -> bool {
        self.abilities.contains('v')
    }

    pub(super) fn key(&self, context: &Context, request: &impl Exchange) -> SessionKey {
        let mut caller = json::to_vec(&context.identity.grant_id(), 128);
        caller.extend(caller_key(context, request, true));
        SessionKey {
            caller,
            label: self.label.clone(),
        }
    }
}

/// Returns 128 random bits as text.
pub(super) fn random_label() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system has a source of randomness");
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}
