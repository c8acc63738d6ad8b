//! Carries a call that asks the user from one round to the next.
//!
//! The server stores nothing between rounds. It seals what it knows into a state, which the client
//! sends back with the answers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::caller_key::caller_key;
use super::exchange::Exchange;
use super::outcome::{Outcome, Questions};
use super::prepare::Call;
use super::used_states::use_once;
use crate::http::Message;
use crate::json;
use crate::seal::{Key, random_uuid};
use crate::tool::{
    AskConfig, ELICIT, InputRequest, Place, Plan, ProgressReporter, Round, SealedState, Tool,
    ToolResult, ToolSet,
};

/// The header by which replicas can tell that two requests are the same round of the same call.
pub(crate) const IDEMPOTENCY_KEY: &str = "idempotency-key";

/// The key of the question that `confirm` asks.
pub(super) const CONFIRMATION: &str = "webmcp-confirm";

pub(crate) const DECLINED: &str =
    "The user did not confirm this call, so nothing was run. Do not try it again unasked.";
const REPLAYED: &str = "This answer has been used before, so the call was not run again. The write may already have \
                        run: check its effect before you ask the user again.";
pub(crate) const STORE_FAILED: &str =
    "The server cannot reach its store at the moment, so nothing was run. Try again later.";
const FOREIGN_STATE: &str = "the `requestState` was altered, or is for another call or caller, so nothing was run; call again without it";
const FOREIGN_KEY: &str = "the `requestState` was altered, or was made by a server process with another key, so nothing was run. \
    Calling again helps only if the server has just restarted. If it has several replicas, they must all have the same `state_secret`";
const EXPIRED_STATE: &str = "the answer came too late (`answer_timeout`), so nothing was run; call again without `requestState`";

/// What is known about the client that makes a call.
#[derive(Default)]
pub(crate) struct Client {
    /// Where progress goes.
    pub(crate) reporter: ProgressReporter,
    /// The client's MCP capabilities, or `None` if it cannot be asked anything.
    pub(crate) capabilities: Option<Value>,
    /// The answers that it brings from an earlier round.
    pub(crate) retry: Retry,
    /// The id of the approval with which the user has confirmed this call by a link.
    pub(crate) approval_id: Option<String>,
    pub(crate) takes_tasks: bool,
}

impl Client {
    /// Returns true if `call` starts by asking this client for a confirmation.
    pub(crate) fn will_be_asked_to_confirm(&self, call: &Call<'_>) -> bool {
        call.confirmation.is_some() && self.approval_id.is_none() && self.can_confirm()
    }

    /// Returns true if `call` may have a question that this client can take.
    pub(crate) fn may_be_asked(&self, call: &Call<'_>) -> bool {
        let handler_asks = call.tool.plan().is_some_and(|plan| plan.takes_answers);
        (handler_asks && self.capabilities.is_some()) || self.will_be_asked_to_confirm(call)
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
            ..Self::default()
        }
    }
}

/// Returns true if a call needs a confirmation that its client cannot get from the user.
#[cfg(feature = "sign-in")]
pub(crate) fn is_unconfirmable(call: &Call<'_>, client: &Client, tools: &ToolSet) -> bool {
    call.confirmation.is_some()
        && client.retry.request_state.is_none()
        && !tools.config().asking.relies_on_host
        && !client.can_confirm()
}

fn confirmation_request(message: &str) -> InputRequest {
    let schema = json!({ "type": "object", "properties": {} });
    InputRequest::new(
        ELICIT,
        json!({ "mode": "form", "message": message, "requestedSchema": schema }),
    )
}

/// What a client adds when it repeats a call.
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

pub(super) struct Rounds<'a> {
    key: &'a Key,
    /// A digest of the caller and the call, without which the state does not open.
    binding: [u8; 32],
    /// The id of the state that the client has brought, or of the approval. A first round has none.
    state_id: Option<String>,
    has_state: bool,
    pub(super) round: Arc<Round>,
}

impl<'a> Rounds<'a> {
    /// Takes the answers of earlier rounds. Returns `None` for a tool that never asks.
    ///
    /// The error is the outcome of a call whose state is not valid.
    pub(super) fn resume(
        call: &Call<'_>,
        tools: &'a ToolSet,
        request: &impl Exchange,
        client: Client,
    ) -> Result<Option<Self>, Box<Outcome>> {
        let Client {
            capabilities,
            retry,
            approval_id,
            ..
        } = client;
        if !call.tool.plan().is_some_and(Plan::asks) {
            return Ok(None);
        }
        let settings = &tools.config().asking;
        let key = settings.key.get().ok_or_else(|| refusal(STORE_FAILED))?;
        let binding = binding(key, call, tools, request);
        let now = now_ms();
        let kept = match &retry.request_state {
            Some(sealed) => open_state(key, sealed, &binding, now)?,
            None => SealedState {
                expires: now.saturating_add(milliseconds(settings.timeout)),
                is_confirmed: approval_id.is_some(),
                ..SealedState::default()
            },
        };
        let has_state = retry.request_state.is_some();
        let state_id = retry.request_state.map(|_| kept.id.clone()).or(approval_id);
        let round = Arc::new(Round::new(
            capabilities,
            retry.input_responses.unwrap_or_default(),
            kept,
        ));
        Ok(Some(Self {
            key,
            binding,
            state_id,
            has_state,
            round,
        }))
    }

    /// Uses the client's state up, and checks the confirmation. The error is the outcome of a call
    /// that must not reach its route.
    pub(super) async fn begin(
        &self,
        call: &Call<'_>,
        settings: &AskConfig,
    ) -> Result<(), Box<Outcome>> {
        if self.has_state {
            let (id, expires) = {
                let kept = &self.round.notes().kept;
                (kept.id.clone(), kept.expires)
            };
            let is_first_use = match &settings.store {
                Some(store) => store
                    .use_once(&id, expires)
                    .await
                    .map_err(|_| refusal(STORE_FAILED))?,
                None => use_once(&id, expires, now_ms()),
            };
            if !is_first_use {
                return Err(refusal(REPLAYED));
            }
        }
        match &call.confirmation {
            Some(confirmation) => {
                self.confirm(&confirmation.message(call.tool), settings.relies_on_host)
            }
            None => Ok(()),
        }
    }

    /// Succeeds if the user has said yes to `message`. A yes counts only with the state that came
    /// with the question.
    fn confirm(&self, message: &str, relies_on_host: bool) -> Result<(), Box<Outcome>> {
        let question = confirmation_request(message);
        let can_be_asked = question
            .missing_capability(self.round.capabilities.as_ref())
            .is_none();
        let mut notes = self.round.notes();
        let answer = notes
            .offered
            .remove(CONFIRMATION)
            .filter(|_| self.state_id.is_some())
            .unwrap_or_default();
        if answer["action"] == "accept" {
            notes.kept.is_confirmed = true;
        }
        if notes.kept.is_confirmed || (relies_on_host && !can_be_asked) {
            return Ok(());
        }
        if answer["action"] != "decline" && answer["action"] != "cancel" {
            notes.open.insert(CONFIRMATION.to_owned(), question);
        }
        drop(notes);
        Err(self
            .open_questions()
            .map_or_else(|| refusal(DECLINED), Box::new))
    }

    /// Gives the request this round's `Idempotency-Key`, unless the tool takes that header as an
    /// argument.
    pub(super) fn set_idempotency_key(&self, tool: &Tool, request: &mut impl Message) {
        let Some(id) = &self.state_id else { return };
        let mut arguments = tool.plan().into_iter().flat_map(|plan| &plan.arguments);
        let is_argument = arguments.any(|one| {
            one.place == Place::Header && one.wire.eq_ignore_ascii_case(IDEMPOTENCY_KEY)
        });
        if !is_argument || request.header(IDEMPOTENCY_KEY).is_none() {
            request.remove_headers(|name| name == IDEMPOTENCY_KEY);
            request.append_header(IDEMPOTENCY_KEY, id.as_bytes());
        }
    }

    /// Returns the outcome for the questions that have no answer yet, if there are any.
    pub(super) fn open_questions(&self) -> Option<Outcome> {
        let mut notes = self.round.notes();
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
        let request_state = sealed.map(|sealed| sealed + &key_tag(self.key));
        Some(Outcome::Questions(Questions {
            input_requests: questions,
            request_state,
        }))
    }
}

fn open_state(
    key: &Key,
    sealed: &str,
    binding: &[u8],
    now: u64,
) -> Result<SealedState, Box<Outcome>> {
    let sealed = sealed
        .strip_suffix(&key_tag(key))
        .ok_or(Outcome::InvalidState(FOREIGN_KEY))?;
    let opened = key
        .open(sealed, binding)
        .and_then(|json| serde_json::from_slice::<SealedState>(&json).ok());
    let kept = opened.ok_or(Outcome::InvalidState(FOREIGN_STATE))?;
    if now > kept.expires {
        return Err(Box::new(Outcome::InvalidState(EXPIRED_STATE)));
    }
    Ok(kept)
}

/// Returns the end of every state that `key` seals. It tells another replica's state from a forged
/// one.
fn key_tag(key: &Key) -> String {
    let [first, second, third, ..] = key.digest(std::iter::empty());
    format!(".{first:02x}{second:02x}{third:02x}")
}

/// Returns a digest of the call and of its caller. A page's cookies do not count, because they
/// change while the user reads the question.
fn binding(key: &Key, call: &Call<'_>, tools: &ToolSet, request: &impl Exchange) -> [u8; 32] {
    let is_from_page = call.request.is_none();
    let context = json::to_vec(&(is_from_page, &tools.bound, tools.identity.grant_id()), 64);
    let caller = caller_key(tools, request, !is_from_page);
    key.digest(
        [
            call.tool.name().as_bytes(),
            &call.fingerprint,
            &context,
            &caller,
        ]
        .into_iter(),
    )
}

fn refusal(text: &str) -> Box<Outcome> {
    Box::new(Outcome::Result(ToolResult::error(text.to_owned())))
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
