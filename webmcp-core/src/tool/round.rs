//! The state of one round of a call that may ask questions: the answers so far, and the answers
//! that the handler still needs.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

pub(crate) const ELICIT: &str = "elicitation/create";
/// A call is stopped when this many answers to one question did not fit.
pub(crate) const MAX_MISFITS: u8 = 3;

#[derive(Debug)]
pub(crate) struct Round {
    /// The client's capabilities, or `None` if the client cannot be asked at all.
    pub(crate) capabilities: Option<Value>,
    /// Whether the client's forms have no lists.
    #[cfg_attr(
        not(feature = "ask"),
        expect(dead_code, reason = "only a handler's form has lists")
    )]
    pub(crate) lacks_lists: bool,
    notes: Mutex<RoundState>,
}

#[derive(Debug)]
pub(crate) struct RoundState {
    /// The answers that the client has sent in this round.
    pub(crate) offered: Map<String, Value>,
    pub(crate) kept: SealedState,
    /// The requests that have no answer yet, by their keys.
    pub(crate) open: BTreeMap<String, InputRequest>,
    /// What was wrong with the last answer, if the call must stop because of it.
    pub(crate) last_misfit: Option<String>,
}

impl RoundState {
    /// Records that an answer to the question `key` did not fit.
    pub(crate) fn count_misfit(&mut self, key: &str, cause: &str) {
        let count = self.kept.misfits.entry(key.to_owned()).or_default();
        *count = count.saturating_add(1);
        if *count >= MAX_MISFITS {
            self.last_misfit = Some(cause.to_owned());
        }
    }
}

/// A question for the client.
#[derive(Debug)]
pub(crate) struct InputRequest {
    pub(crate) method: String,
    pub(crate) params: Value,
    /// The order in which a form shows its fields. A `Value` would sort them by name.
    pub(crate) field_order: &'static [&'static str],
}

impl Serialize for InputRequest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut members = serializer.serialize_struct("InputRequest", 2)?;
        members.serialize_field("method", &self.method)?;
        members.serialize_field("params", &InOrder(&self.params, self.field_order))?;
        members.end()
    }
}

/// Writes the members of each object in the order of these names.
struct InOrder<'a>(&'a Value, &'a [&'a str]);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(Value::Object(members), order) = self else {
            return self.0.serialize(serializer);
        };
        let mut members: Vec<_> = members.iter().collect();
        members.sort_by_key(|(name, _)| {
            // The checkboxes that stand for a list are called `field.value`.
            order
                .iter()
                .position(|field| field == name || name.split('.').next() == Some(field))
        });
        serializer.collect_map(
            members
                .into_iter()
                .map(|(name, value)| (name, InOrder(value, order))),
        )
    }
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
    /// For each question, the number of answers that did not fit.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) misfits: BTreeMap<String, u8>,
    /// The handler's own state.
    pub(crate) state: Value,
}

impl Round {
    pub(crate) fn new(
        capabilities: Option<Value>,
        lacks_lists: bool,
        offered: Map<String, Value>,
        kept: SealedState,
    ) -> Self {
        Self {
            capabilities,
            lacks_lists,
            notes: Mutex::new(RoundState {
                offered,
                kept,
                open: BTreeMap::new(),
                last_misfit: None,
            }),
        }
    }

    pub(crate) fn notes(&self) -> MutexGuard<'_, RoundState> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl InputRequest {
    pub(crate) fn new(method: &str, params: Value) -> Self {
        Self {
            method: method.to_owned(),
            params,
            field_order: &[],
        }
    }

    /// Returns the question's message and its URL, for an error.
    pub(crate) fn summary(&self) -> String {
        let message = self.params["message"].as_str().unwrap_or(&self.method);
        match self.params["url"].as_str() {
            Some(url) => format!("{message} {url}"),
            None => message.to_owned(),
        }
    }

    /// Returns the capability that this request needs, if a client with `capabilities` lacks it.
    pub(crate) fn missing_capability(
        &self,
        capabilities: Option<&Value>,
    ) -> Option<(String, Value)> {
        let family = self.method.split('/').next().unwrap_or_default();
        let declared = capabilities.and_then(|all| all[family].as_object());
        let (is_able, needed) = match (family, self.params["mode"].as_str()) {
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
