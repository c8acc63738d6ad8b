//! Turns what a handler reports into progress notifications, and queues them for the client.

use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use crate::error::start_of;
use crate::http::json;
use crate::tool::{Listener, ProgressReporter};

/// How many messages may wait for a client. Past that, progress is dropped, so that a slow reader
/// neither blocks a handler nor takes memory.
pub(super) const QUEUE_LENGTH: usize = 256;
const MAX_MESSAGE_BYTES: usize = 1024;

/// Sends one call's progress into a channel of JSON messages. Reports after it is dropped are
/// ignored.
pub(super) struct ProgressSender(Arc<Notifier>);

impl ProgressSender {
    pub(super) fn new(token: Box<RawValue>, messages: mpsc::Sender<Vec<u8>>) -> Self {
        Self(Arc::new(Notifier {
            token,
            state: Mutex::new(State {
                messages,
                last_step: None,
                unsent: None,
            }),
        }))
    }

    pub(super) fn reporter(&self) -> ProgressReporter {
        ProgressReporter(Some(Arc::<Notifier>::downgrade(&self.0)))
    }

    /// Ends the progress. Returns the last notification, if the queue had no room for it.
    pub(super) fn finish(self) -> Option<Vec<u8>> {
        self.0
            .state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .unsent
            .take()
    }
}

#[derive(Debug)]
struct Notifier {
    token: Box<RawValue>,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    messages: mpsc::Sender<Vec<u8>>,
    /// MCP requires progress to rise.
    last_step: Option<u64>,
    unsent: Option<Vec<u8>>,
}

#[derive(Serialize)]
struct Notification<'a> {
    jsonrpc: &'static str,
    method: &'static str,
    params: ProgressParams<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ProgressParams<'a> {
    progress_token: &'a RawValue,
    progress: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

impl Listener for Notifier {
    fn hear(&self, done: Option<u64>, total: Option<u64>, message: Option<&str>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let progress = done.unwrap_or_else(|| state.last_step.unwrap_or(0).saturating_add(1));
        if Some(progress) <= state.last_step {
            return;
        }
        state.last_step = Some(progress);
        let message = message.map(|text| start_of(text, MAX_MESSAGE_BYTES));
        let params = ProgressParams {
            progress_token: &self.token,
            progress,
            total,
            message,
        };
        let notification = json::to_vec(
            &Notification {
                jsonrpc: "2.0",
                method: "notifications/progress",
                params,
            },
            160,
        );
        state.unsent = state
            .messages
            .try_send(notification)
            .err()
            .map(mpsc::error::TrySendError::into_inner);
    }
}
