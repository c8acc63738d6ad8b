//! Carries a call that asks from one round to the next, in state that the client holds.

use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::http::Message;
use crate::http::seal::Key;
use crate::tool::{ELICIT, Kept, Round, Terms};

/// The key of the request that `confirm` makes.
const CONFIRMATION: &str = "webmcp-confirm";

/// What a client adds when it repeats a request.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Retry {
    input_responses: Option<Map<String, Value>>,
    request_state: Option<String>,
}

/// What a client is sent in place of a result.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Questions {
    input_requests: Map<String, Value>,
    request_state: Option<String>,
}

/// Why a call ends with no result.
#[derive(Debug)]
pub(crate) enum Pause {
    Ask(Questions),
    /// The client cannot be asked. These are the capabilities that it lacks, and what to tell it.
    Unable(Map<String, Value>, String),
}

pub(crate) enum Consent {
    Given,
    Declined,
    Wanted(Pause),
}

pub(crate) struct Rounds<'a> {
    key: &'a Key,
    /// A digest of the caller and the call, without which the state does not open.
    binding: [u8; 32],
    /// Whether the client has brought state, and so has been asked.
    is_resumed: bool,
    pub(crate) round: Arc<Round>,
}

/// The request's credentials, by which a caller with no name is known.
pub(crate) fn credentials<'a>(request: &'a impl Message, terms: &'a Terms) -> impl Iterator<Item = &'a [u8]> {
    let names = ["authorization", "cookie"].into_iter().chain(terms.api_key_headers.iter().map(String::as_str));
    names.flat_map(|name| {
        request.headers().filter(move |(other, _)| *other == name).flat_map(|(name, value)| [name.as_bytes(), value])
    })
}

impl<'a> Rounds<'a> {
    /// `identity` tells this call, and its caller, from any other.
    pub(crate) fn resume<'i>(
        terms: &'a Terms,
        identity: impl Iterator<Item = &'i [u8]>,
        retry: Retry,
        capabilities: Option<Value>,
    ) -> Result<Self, &'static str> {
        let key = terms.asking.key.as_ref().ok_or("this server cannot ask")?;
        let binding = key.digest(identity);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let kept = match &retry.request_state {
            None => Kept { expires: now.saturating_add(terms.asking.timeout).as_millis().try_into().unwrap_or(u64::MAX), ..Kept::default() },
            Some(sealed) => key.open(sealed, &binding).and_then(|json| serde_json::from_slice(&json).ok()).ok_or(
                "the `requestState` was altered, or is for another call, caller or key, so nothing was run; call again without it",
            )?,
        };
        if now.as_millis() > u128::from(kept.expires) {
            return Err(
                "the answer came too late (`answer_timeout`), so nothing was run; call again without `requestState`",
            );
        }
        let round = Arc::new(Round::new(capabilities, retry.input_responses.unwrap_or_default(), kept));
        Ok(Self { key, binding, is_resumed: retry.request_state.is_some(), round })
    }

    /// Whether the user has said yes to `message`. A yes counts only with the state that came with the question.
    pub(crate) fn consent(&self, message: &str, relies_on_host: bool) -> Consent {
        let schema = json!({ "type": "object", "properties": {} });
        let request =
            json!({ "method": ELICIT, "params": { "mode": "form", "message": message, "requestedSchema": schema } });
        let mut notes = self.round.notes();
        let answer = notes.offered.remove(CONFIRMATION).filter(|_| self.is_resumed).unwrap_or_default();
        notes.kept.is_confirmed |=
            answer["action"] == "accept" || (relies_on_host && self.round.lacks(&request).is_some());
        if notes.kept.is_confirmed {
            return Consent::Given;
        } else if answer["action"] == "decline" || answer["action"] == "cancel" {
            return Consent::Declined;
        }
        notes.open.insert(CONFIRMATION.to_owned(), request);
        drop(notes);
        self.pause().map_or(Consent::Declined, Consent::Wanted)
    }

    /// What to do about the requests that have no answer, if there are any.
    pub(crate) fn pause(&self) -> Option<Pause> {
        let mut notes = self.round.notes();
        let requests = Some(std::mem::take(&mut notes.open)).filter(|open| !open.is_empty())?;
        let lacking: Map<_, _> = requests.values().filter_map(|request| self.round.lacks(request)).collect();
        if !lacking.is_empty() {
            return Some(Pause::Unable(lacking, unable(&requests)));
        }
        let request_state = serde_json::to_vec(&notes.kept).ok().and_then(|json| self.key.seal(&json, &self.binding));
        Some(Pause::Ask(Questions { input_requests: requests, request_state }))
    }
}

fn unable(requests: &Map<String, Value>) -> String {
    if requests.contains_key(CONFIRMATION) {
        return "This call needs the user's confirmation, and this client cannot be asked for it, so nothing was run. \
                The user can do it in the app, or from a client that has MCP 2026-07-28 and elicitation."
            .to_owned();
    }
    let wanted = requests.values().flat_map(|request| {
        let params = &request["params"];
        [params["message"].as_str().or(request["method"].as_str()), params["url"].as_str()]
    });
    format!(
        "This call needs an answer, and this client cannot be asked for it: {}",
        wanted.flatten().collect::<Vec<_>>().join(" ")
    )
}
