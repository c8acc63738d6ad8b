//! Carries a call that asks the user from one round to the next.
//!
//! The server stores nothing between rounds. It seals what it knows into a state, which the client
//! sends back with the answers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::approval::take_approval;
use super::caller_key::caller_key;
use super::context::Context;
use super::event::Reason;
use super::exchange::Exchange;
use super::outcome::{Outcome, Questions};
use super::prepare::Call;
use super::used_states::use_once;
use crate::http::Message;
use crate::json;
use crate::seal::{Key, random_uuid};
use crate::tool::{
    ELICIT, InputRequest, MAX_MISFITS, Place, ProgressReporter, Round, SealedState, Surface, Tool,
};

/// The header by which replicas can tell that two requests are the same round of the same call.
pub(crate) const IDEMPOTENCY_KEY: &str = "idempotency-key";

/// The key of the question that `confirm` asks.
pub(super) const CONFIRMATION: &str = "webmcp-confirm";

const REPLAYED: &str = "This answer has been used before, so the call was not run again. The write may already have \
                        run: check its effect before you ask the user again.";
const FOREIGN_STATE: &str = "the `requestState` was altered, or is for another call or caller, so nothing was run; call again without it";
const FOREIGN_KEY: &str = "the `requestState` was altered, or was made by a server process with another key, so nothing was run. \
    Calling again helps only if the server has just restarted. If it has several replicas, they must all have the same `state_secret`";
const EXPIRED_STATE: &str = "the answer came too late (`answer_timeout`), so nothing was run; call again without `requestState`";

/// The capabilities of the client that makes a call, and its answers.
#[derive(Default)]
pub(crate) struct Client {
    /// The handler's progress is sent to this reporter.
    pub(crate) reporter: ProgressReporter,
    /// The client's MCP capabilities, or `None` if it cannot be asked anything.
    pub(crate) capabilities: Option<Value>,
    /// The answers that it brings from an earlier round.
    pub(crate) retry: Retry,
    pub(crate) takes_tasks: bool,
    /// Whether the client is on a revision before 2025-11-25, whose forms have no lists.
    pub(crate) lacks_lists: bool,
}

impl Client {
    /// Returns true if `call` may have a question that this client can take.
    pub(crate) fn may_be_asked(&self, call: &Call) -> bool {
        let handler_asks = call.tool.plan().is_some_and(|plan| plan.takes_answers);
        (handler_asks && self.capabilities.is_some())
            || (call.confirmation.is_some() && self.can_confirm())
    }

    fn can_confirm(&self) -> bool {
        confirmation_request("")
            .missing_capability(self.capabilities.as_ref())
            .is_none()
    }

    pub(crate) fn for_next_round(&self) -> Self {
        Self {
            reporter: self.reporter.clone(),
            capabilities: self.capabilities.clone(),
            lacks_lists: self.lacks_lists,
            ..Self::default()
        }
    }
}

/// The yes is a required field with no default, because Codex in its Full Access mode accepts an empty form
/// without asking its user.
fn confirmation_request(message: &str) -> InputRequest {
    let field = json!({ "type": "boolean", "title": "Allow this call" });
    let schema =
        json!({ "type": "object", "properties": { "confirm": field }, "required": ["confirm"] });
    InputRequest::new(
        ELICIT,
        json!({ "mode": "form", "message": message, "requestedSchema": schema }),
    )
}

/// The answers and the state that a client sends when it repeats a call.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Retry {
    input_responses: Option<Map<String, Value>>,
    request_state: Option<String>,
}

impl Retry {
    pub(crate) fn new(answers: Map<String, Value>, request_state: Option<String>) -> Self {
        Self {
            input_responses: Some(answers),
            request_state,
        }
    }
}

pub(super) struct Rounds {
    key: Key,
    /// A digest of the caller and the call, without which the state does not open.
    binding: [u8; 32],
    /// The id of the state that the client has brought, or of the approval. A first round has none.
    pub(super) state_id: Option<String>,
    pub(super) round: Arc<Round>,
}

impl Rounds {
    /// Returns a digest of a call and of its caller, for [`resume`](Self::resume).
    ///
    /// A page's cookies do not count, because they change while the user reads the question.
    pub(super) fn binding(
        call: &Call,
        context: &Context,
        request: &impl Exchange,
    ) -> Result<(Key, [u8; 32]), Box<Outcome>> {
        let key = context
            .config
            .asking
            .key
            .get()
            .ok_or_else(Outcome::store_failed)?;
        let is_from_page = context.surface == Surface::Browser;
        let circumstances = json::to_vec(
            &(is_from_page, &context.bound, context.identity.grant_id()),
            64,
        );
        let caller = caller_key(context, request, !is_from_page);
        let parts = [
            call.tool.name().as_bytes(),
            &call.fingerprint,
            &circumstances,
            &caller,
        ];
        Ok((key.clone(), key.digest(parts.into_iter())))
    }

    /// Takes the answers of earlier rounds, and gets the call's confirmation if it needs one.
    ///
    /// The error is the outcome of a call that must not reach its route.
    pub(super) async fn resume(
        call: &Call,
        context: &Context,
        (key, binding): (Key, [u8; 32]),
        client: Client,
    ) -> Result<Self, Box<Outcome>> {
        let settings = &context.config.asking;
        let (kept, state_id) = if let Some(sealed) = &client.retry.request_state {
            let kept = open_state(&key, sealed, &binding)?;
            use_up(&kept, context).await?;
            let id = kept.id.clone();
            (kept, Some(id))
        } else {
            let needs_link = !settings.relies_on_host && !client.can_confirm();
            let approval_id = if needs_link {
                take_approval(call, context).await?
            } else {
                None
            };
            let kept = SealedState {
                expires: now_ms().saturating_add(milliseconds(settings.timeout)),
                is_confirmed: approval_id.is_some(),
                ..SealedState::default()
            };
            (kept, approval_id)
        };
        let answers = client.retry.input_responses.unwrap_or_default();
        let round = Arc::new(Round::new(
            client.capabilities,
            client.lacks_lists,
            answers,
            kept,
        ));
        let rounds = Self {
            key,
            binding,
            state_id,
            round,
        };
        if let Some(confirmation) = &call.confirmation {
            rounds.confirm(&confirmation.message(&call.tool), settings.relies_on_host)?;
        }
        Ok(rounds)
    }

    /// Succeeds if the user has said yes to `message`. A yes counts only with the state that came
    /// with the question.
    fn confirm(&self, message: &str, relies_on_host: bool) -> Result<(), Box<Outcome>> {
        let question = confirmation_request(message);
        let can_be_asked = question
            .missing_capability(self.round.capabilities.as_ref())
            .is_none();
        let mut notes = self.round.notes();
        if notes.kept.is_confirmed || (relies_on_host && !can_be_asked) {
            return Ok(());
        }
        let answer = notes
            .offered
            .remove(CONFIRMATION)
            .filter(|_| self.state_id.is_some());
        if let Some(answer) = answer {
            match (
                answer["action"].as_str(),
                answer["content"]["confirm"].as_bool(),
            ) {
                (Some("accept"), Some(true)) => {
                    notes.kept.is_confirmed = true;
                    return Ok(());
                }
                (Some("accept"), Some(false)) | (Some("decline" | "cancel"), _) => {
                    return Err(Outcome::declined());
                }
                _ => notes.count_misfit(CONFIRMATION, "the field `confirm` must be true or false"),
            }
        }
        notes.open.insert(CONFIRMATION.to_owned(), question);
        drop(notes);
        Err(self
            .open_questions()
            .map_or_else(Outcome::declined, Box::new))
    }

    /// Gives the request this round's `Idempotency-Key`. A key that the agent has given stays only if the
    /// route runs once, because middleware would answer a later round with the first one's response.
    pub(super) fn set_idempotency_key(&self, tool: &Tool, request: &mut impl Message) {
        let Some(id) = &self.state_id else { return };
        let mut arguments = tool.plan().into_iter().flat_map(|plan| &plan.arguments);
        let is_argument = arguments.any(|one| {
            one.place == Place::Header && one.wire.eq_ignore_ascii_case(IDEMPOTENCY_KEY)
        });
        let runs_again = tool.plan().is_some_and(|plan| plan.takes_answers);
        if runs_again || !is_argument || request.header(IDEMPOTENCY_KEY).is_none() {
            request.remove_headers(|name| name == IDEMPOTENCY_KEY);
            request.append_header(IDEMPOTENCY_KEY, id.as_bytes());
        }
    }

    /// Returns the outcome for the questions that have no answer yet, if there are any.
    pub(super) fn open_questions(&self) -> Option<Outcome> {
        let mut notes = self.round.notes();
        if let Some(cause) = notes.last_misfit.take() {
            return Some(*Outcome::refused(
                Reason::InvalidAnswer,
                format!(
                    "This call was stopped, because {MAX_MISFITS} answers to its question did not fit: {cause}."
                ),
            ));
        }
        let questions = std::mem::take(&mut notes.open);
        if questions.is_empty() {
            return None;
        }
        let capabilities: Map<_, _> = questions
            .values()
            .filter_map(|question| question.missing_capability(self.round.capabilities.as_ref()))
            .collect();
        if !capabilities.is_empty() {
            return Some(Outcome::CannotAsk {
                capabilities,
                message: cannot_ask_message(&questions),
            });
        }
        notes.kept.id = random_uuid();
        let sealed = self
            .key
            .seal(&json::to_vec(&notes.kept, 256), &self.binding);
        let request_state = sealed.map(|sealed| sealed + &key_tag(&self.key));
        Some(Outcome::Questions(Questions {
            input_requests: questions,
            request_state,
        }))
    }
}

fn open_state(key: &Key, sealed: &str, binding: &[u8]) -> Result<SealedState, Box<Outcome>> {
    let sealed = sealed
        .strip_suffix(&key_tag(key))
        .ok_or(Outcome::InvalidState(FOREIGN_KEY))?;
    let opened = key
        .open(sealed, binding)
        .and_then(|json| serde_json::from_slice::<SealedState>(&json).ok());
    let kept = opened.ok_or(Outcome::InvalidState(FOREIGN_STATE))?;
    if now_ms() > kept.expires {
        return Err(Box::new(Outcome::InvalidState(EXPIRED_STATE)));
    }
    Ok(kept)
}

/// Fails if a state has been used before.
async fn use_up(state: &SealedState, context: &Context) -> Result<(), Box<Outcome>> {
    let is_first_use = match &context.config.sign_in {
        Some(sign_in) => sign_in
            .use_once(&state.id, state.expires)
            .await
            .map_err(|_| Outcome::store_failed())?,
        None => use_once(&state.id, state.expires, now_ms()),
    };
    if is_first_use {
        Ok(())
    } else {
        Err(Outcome::refused(Reason::InvalidAnswer, REPLAYED))
    }
}

/// Returns the end of every state that `key` seals. It tells another replica's state from a forged
/// one.
fn key_tag(key: &Key) -> String {
    let [first, second, third, ..] = key.digest(std::iter::empty());
    format!(".{first:02x}{second:02x}{third:02x}")
}

fn now_ms() -> u64 {
    milliseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

fn milliseconds(duration: std::time::Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

fn cannot_ask_message(questions: &BTreeMap<String, InputRequest>) -> String {
    if questions.contains_key(CONFIRMATION) {
        return "This call needs the user's confirmation, and this client cannot be asked for it, so nothing was run. \
                The user can do it in the app, or from a client that supports elicitation."
            .to_owned();
    }
    let summaries: Vec<_> = questions.values().map(InputRequest::summary).collect();
    format!(
        "This call needs an answer, and this client cannot be asked for it: {}",
        summaries.join(" ")
    )
}
