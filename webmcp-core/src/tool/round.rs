//! The state of one round of a call that may ask questions: the answers so far, and the answers
//! that the handler still needs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(crate) const ELICIT: &str = "elicitation/create";

#[derive(Debug)]
pub(crate) struct Round {
    /// The client's capabilities, or `None` if the client cannot be asked at all.
    pub(crate) capabilities: Option<Value>,
    notes: Mutex<RoundState>,
}

#[derive(Debug)]
pub(crate) struct RoundState {
    /// The answers that the client has sent in this round.
    pub(crate) offered: Map<String, Value>,
    pub(crate) kept: SealedState,
    /// The requests that have no answer yet, by their keys.
    pub(crate) open: Map<String, Value>,
}

/// The state that is encrypted and carried over to the next round.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SealedState {
    /// A unique id, which ensures that each sealed state is accepted only once.
    pub(crate) id: String,
    /// The expiry time, in milliseconds since the Unix epoch. Later rounds do not extend it.
    pub(crate) expires: u64,
    pub(crate) is_confirmed: bool,
    pub(crate) answers: Map<String, Value>,
    /// The handler's own state.
    pub(crate) state: Value,
}

impl Round {
    pub(crate) fn new(
        capabilities: Option<Value>,
        offered: Map<String, Value>,
        kept: SealedState,
    ) -> Self {
        Self {
            capabilities,
            notes: Mutex::new(RoundState {
                offered,
                kept,
                open: Map::new(),
            }),
        }
    }

    pub(crate) fn notes(&self) -> MutexGuard<'_, RoundState> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the capability that `request` needs, if the client does not have it.
    pub(crate) fn lacks(&self, request: &Value) -> Option<(String, Value)> {
        let family = request["method"]
            .as_str()
            .and_then(|method| method.split('/').next())
            .unwrap_or_default();
        let declared = self
            .capabilities
            .as_ref()
            .and_then(|all| all[family].as_object());
        let (is_able, needed) = match (family, request["params"]["mode"].as_str()) {
            ("elicitation", Some("url")) => (
                declared.is_some_and(|modes| modes.contains_key("url")),
                json!({ "url": {} }),
            ),
            // A client that declares no mode supports forms.
            ("elicitation", _) => (
                declared
                    .is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url")),
                json!({}),
            ),
            _ => (declared.is_some(), json!({})),
        };
        (!is_able).then(|| (family.to_owned(), needed))
    }
}
