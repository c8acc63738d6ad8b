//! The logic behind the adapters' `Ask` and `Question`.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::exchange::{Response, text_response};
use crate::error::short_type;
use crate::schema::form::{checked_answer, form_schema, with_checkboxes};
use crate::schema::{Direction, Schema, field_order};
use crate::tool::{AgentCall, ELICIT, InputRequest, Round};

/// Asks the user questions. It has no round if the caller is not an agent.
#[derive(Debug, Clone)]
pub struct Asker(Option<Arc<Round>>);

/// The error with which a handler returns early. The question itself stays in the round, so the
/// handler may turn this into any error response.
#[derive(Debug)]
pub struct OpenQuestion {
    status: u16,
    text: String,
}

#[allow(missing_docs, reason = "`Ask` documents these")]
impl Asker {
    pub fn of(call: Option<&AgentCall>) -> Self {
        Self(call.and_then(|call| call.round.clone()))
    }

    pub fn form<T: DeserializeOwned + JsonSchema>(
        &self,
        key: &str,
        message: &str,
    ) -> Result<Option<T>, OpenQuestion> {
        let schema = Schema::of::<T>(Direction::Input)
            .and_then(form_schema)
            .map_err(|cause| OpenQuestion {
                status: 500,
                text: format!(
                    "`{}` cannot be a form: {cause}",
                    short_type(std::any::type_name::<T>())
                ),
            })?;
        let lacks_lists = self.0.as_ref().is_some_and(|round| round.lacks_lists);
        let shown = if lacks_lists {
            with_checkboxes(&schema)
        } else {
            schema.clone()
        };
        let params = json!({ "mode": "form", "message": message, "requestedSchema": shown });
        let request = InputRequest {
            field_order: field_order::<T>(),
            ..InputRequest::new(ELICIT, params)
        };
        self.answer(key, request, |answer| {
            // If the answer has no action either, the missing field is the more useful cause.
            let is_accepted = is_accepted(answer);
            if is_accepted == Ok(false) {
                return Ok(None);
            }
            let content = checked_answer(&schema, &answer["content"])?;
            is_accepted?;
            T::deserialize(content)
                .map(Some)
                .map_err(|error| error.to_string())
        })
    }

    pub fn url(&self, key: &str, message: &str, url: &str) -> Result<bool, OpenQuestion> {
        self.answer(key, url_request(message, url), is_accepted)
    }

    pub fn url_again(&self, key: &str, message: &str, url: &str) -> OpenQuestion {
        self.record(key, url_request(message, url))
    }

    pub fn request(&self, key: &str, method: &str, params: Value) -> Result<Value, OpenQuestion> {
        self.answer(key, InputRequest::new(method, params), |answer| {
            answer
                .is_object()
                .then(|| answer.clone())
                .ok_or_else(|| "it is not an object".to_owned())
        })
    }

    pub fn supports(&self, method: &str) -> bool {
        self.can_answer(&InputRequest::new(method, Value::Null))
    }

    pub fn supports_url(&self) -> bool {
        self.can_answer(&url_request("", ""))
    }

    fn can_answer(&self, request: &InputRequest) -> bool {
        let capabilities = self
            .0
            .as_ref()
            .and_then(|round| round.capabilities.as_ref());
        request.missing_capability(capabilities).is_none()
    }

    pub fn state<S: DeserializeOwned>(&self) -> Option<S> {
        S::deserialize(Some(&self.0.as_ref()?.notes().kept.state).filter(|state| !state.is_null())?)
            .ok()
    }

    pub fn set_state(&self, state: &impl Serialize) {
        let state = serde_json::to_value(state).expect("the state can be written as JSON");
        self.0
            .iter()
            .for_each(|round| round.notes().kept.state = state.clone());
    }

    /// Reads the answer under `key`, and keeps it for later rounds. If there is no answer that
    /// `read` accepts, this records the question.
    fn answer<T>(
        &self,
        key: &str,
        mut request: InputRequest,
        read: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<T, OpenQuestion> {
        if let Some(round) = &self.0 {
            let mut notes = round.notes();
            // A later answer does not replace an earlier one, because the handler may have acted on
            // that.
            let answer = notes
                .kept
                .answers
                .get(key)
                .or_else(|| notes.offered.get(key))
                .cloned();
            match answer.map(|answer| (read(&answer), answer)) {
                Some((Ok(value), answer)) => {
                    notes.kept.answers.insert(key.to_owned(), answer);
                    return Ok(value);
                }
                Some((Err(cause), _)) => {
                    notes.count_misfit(key, &cause);
                    if let Some(Value::String(message)) = request.params.get_mut("message") {
                        message.push_str(&format!("\n\nThe last answer did not fit: {cause}"));
                    }
                }
                None => {}
            }
        }
        Err(self.record(key, request))
    }

    /// Records a question, in place of any answer that its key has.
    fn record(&self, key: &str, request: InputRequest) -> OpenQuestion {
        let text = format!(
            "this request needs an answer from the user, which only a tool call can bring: {}",
            request.summary()
        );
        if let Some(round) = &self.0 {
            let mut notes = round.notes();
            notes.kept.answers.remove(key);
            notes.offered.remove(key);
            notes.open.insert(key.to_owned(), request);
        }
        OpenQuestion { status: 428, text }
    }
}

fn url_request(message: &str, url: &str) -> InputRequest {
    InputRequest::new(
        ELICIT,
        json!({ "mode": "url", "message": message, "url": url }),
    )
}

fn is_accepted(answer: &Value) -> Result<bool, String> {
    match answer["action"].as_str() {
        Some("accept") => Ok(true),
        Some("decline" | "cancel") => Ok(false),
        _ => Err("its `action` is not `accept`, `decline` or `cancel`".to_owned()),
    }
}

impl OpenQuestion {
    /// Returns the response for a caller who is not an agent.
    pub fn to_response<R: Response>(&self) -> R {
        text_response(self.status, &self.text)
    }
}

impl fmt::Display for OpenQuestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
