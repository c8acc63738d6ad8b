//! One round of a call that may ask: what has been answered, and what the handler still lacks.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(crate) const ELICIT: &str = "elicitation/create";

#[derive(Debug)]
pub(crate) struct Round {
    /// The client's capabilities, or none if it cannot be asked at all.
    pub(crate) capabilities: Option<Value>,
    notes: Mutex<RoundState>,
}

#[derive(Debug)]
pub(crate) struct RoundState {
    /// What the client has sent in this round.
    pub(crate) offered: Map<String, Value>,
    pub(crate) kept: SealedState,
    /// The requests that have no answer yet, by their keys.
    pub(crate) open: Map<String, Value>,
}

/// What travels to the next round, sealed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SealedState {
    /// Each sealed state has an id of its own, by which it is accepted only once.
    pub(crate) id: String,
    /// In milliseconds since 1970. Later rounds do not put it off.
    pub(crate) expires: u64,
    pub(crate) is_confirmed: bool,
    pub(crate) answers: Map<String, Value>,
    /// The handler's own.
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

    /// The capability that the client would need for a request, if it lacks that.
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
            // No mode at all means forms.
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
