//! Carries a call that asks the user from one round to the next.
//!
//! The server stores nothing between rounds. It seals what it knows into a state, which the client
//! sends back with the answers.

use std::sync::Arc;
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::exchange::Exchange;
use super::outcome::{Outcome, Questions};
use super::prepare::Call;
use super::used_states::use_once;
use crate::http::seal::Key;
use crate::http::{Message, json};
use crate::tool::{ELICIT, Place, Plan, Round, SealedState, Tool, ToolResult, ToolSet};

/// The header by which replicas can tell that two requests are the same round of the same call.
pub(crate) const IDEMPOTENCY_KEY: &str = "idempotency-key";

/// The key of the question that `confirm` asks.
const CONFIRMATION: &str = "webmcp-confirm";

const DECLINED: &str =
    "The user did not confirm this call, so nothing was run. Do not try it again unasked.";
const REPLAYED: &str = "This answer has been used before, so the call was not run again. The write may already have \
                        run: check its effect before you ask the user again.";
const FOREIGN_STATE: &str = "the `requestState` was altered, or is for another call, caller or key, so nothing was run; call again without it";
const EXPIRED_STATE: &str = "the answer came too late (`answer_timeout`), so nothing was run; call again without `requestState`";

/// What a client adds when it repeats a call.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Retry {
    input_responses: Option<Map<String, Value>>,
    request_state: Option<String>,
}

pub(super) struct Rounds<'a> {
    key: &'a Key,
    /// A digest of the caller and the call, without which the state does not open.
    binding: [u8; 32],
    /// The id of the state that the client has brought. The first round has none.
    state_id: Option<String>,
    pub(super) round: Arc<Round>,
}

impl<'a> Rounds<'a> {
    /// Takes the answers of earlier rounds. Returns `None` for a tool that never asks.
    ///
    /// The error is the outcome of a call that must not reach its route, such as one that is not
    /// yet confirmed.
    pub(super) fn resume(
        call: &Call<'_>,
        tools: &'a ToolSet,
        request: &impl Exchange,
        retry: Retry,
        capabilities: Option<Value>,
    ) -> Result<Option<Self>, Box<Outcome>> {
        if !call.tool.plan().is_some_and(Plan::asks) {
            return Ok(None);
        }
        let settings = &tools.config().asking;
        let key = settings
            .key
            .as_ref()
            .ok_or(Outcome::InvalidState("this server cannot ask"))?;
        let binding = binding(key, call, tools, request);
        let now = milliseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
        let kept = match &retry.request_state {
            Some(sealed) => open_state(key, sealed, &binding, now)?,
            None => SealedState {
                expires: now.saturating_add(milliseconds(settings.timeout)),
                ..SealedState::default()
            },
        };
        let state_id = retry.request_state.map(|_| kept.id.clone());
        let round = Arc::new(Round::new(
            capabilities,
            retry.input_responses.unwrap_or_default(),
            kept,
        ));
        let rounds = Self {
            key,
            binding,
            state_id,
            round,
        };
        if let Some(message) = &call.confirmation {
            rounds.confirm(message, settings.relies_on_host)?;
        }
        Ok(Some(rounds))
    }

    /// Succeeds if the user has said yes to `message`. A yes counts only with the state that came
    /// with the question.
    fn confirm(&self, message: &str, relies_on_host: bool) -> Result<(), Box<Outcome>> {
        let schema = json!({ "type": "object", "properties": {} });
        let question = json!({ "method": ELICIT, "params": { "mode": "form", "message": message, "requestedSchema": schema } });
        let mut notes = self.round.notes();
        let answer = notes
            .offered
            .remove(CONFIRMATION)
            .filter(|_| self.state_id.is_some())
            .unwrap_or_default();
        if answer["action"] == "accept" {
            notes.kept.is_confirmed = true;
        }
        if notes.kept.is_confirmed || (relies_on_host && self.round.lacks(&question).is_some()) {
            return Ok(());
        }
        if answer["action"] != "decline" && answer["action"] != "cancel" {
            notes.open.insert(CONFIRMATION.to_owned(), question);
        }
        drop(notes);
        Err(Box::new(self.open_questions().unwrap_or_else(|| {
            Outcome::Result(ToolResult::error(DECLINED.to_owned()))
        })))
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
            .filter_map(|question| self.round.lacks(question))
            .collect();
        if !capabilities.is_empty() {
            return Some(Outcome::CannotAsk {
                capabilities,
                message: cannot_ask_message(&questions),
            });
        }
        notes.kept.id = self.key.random_id();
        let request_state = self
            .key
            .seal(&json::to_vec(&notes.kept, 256), &self.binding);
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
    let opened = key
        .open(sealed, binding)
        .and_then(|json| serde_json::from_slice::<SealedState>(&json).ok());
    let kept = opened.ok_or(Outcome::InvalidState(FOREIGN_STATE))?;
    if now > kept.expires {
        return Err(Box::new(Outcome::InvalidState(EXPIRED_STATE)));
    }
    if !use_once(&kept.id, kept.expires, now) {
        return Err(Box::new(Outcome::Result(ToolResult::error(
            REPLAYED.to_owned(),
        ))));
    }
    Ok(kept)
}

/// Returns a digest of the call and of its caller.
///
/// A caller whom the provider has not named is known by their credentials. Cookies count only for
/// an MCP client that has no others, because a browser's cookies change while the user reads the
/// question.
fn binding(key: &Key, call: &Call<'_>, tools: &ToolSet, request: &impl Exchange) -> [u8; 32] {
    let is_from_page = call.request.is_none();
    let caller = (tools.identity.user(), tools.identity.grant_id());
    let bindings = json::to_vec(&(is_from_page, &tools.bound, caller), 64);
    let mut parts = vec![call.tool.name().as_bytes(), &call.fingerprint, &bindings];
    if tools.identity.user().is_none() {
        // The query may hold a key.
        parts.push(request.target().as_bytes());
        let mut names = vec!["authorization"];
        names.extend(tools.config().api_key_headers.iter().map(String::as_str));
        if !is_from_page && names.iter().all(|name| request.header(name).is_none()) {
            names.push("cookie");
        }
        for wanted in names {
            parts.push(wanted.as_bytes());
            parts.extend(
                request
                    .headers()
                    .filter(|(name, _)| *name == wanted)
                    .map(|(_, value)| value),
            );
        }
    }
    key.digest(parts.into_iter())
}

fn milliseconds(duration: std::time::Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

fn cannot_ask_message(questions: &Map<String, Value>) -> String {
    if questions.contains_key(CONFIRMATION) {
        return "This call needs the user's confirmation, and this client cannot be asked for it, so nothing was run. \
                The user can do it in the app, or from a client that has MCP 2026-07-28 and elicitation."
            .to_owned();
    }
    let mut message =
        "This call needs an answer, and this client cannot be asked for it:".to_owned();
    for question in questions.values() {
        let params = &question["params"];
        let texts = [
            params["message"].as_str().or(question["method"].as_str()),
            params["url"].as_str(),
        ];
        message.extend(texts.into_iter().flatten().flat_map(|text| [" ", text]));
    }
    message
}
