//! The messages that wait for a client while its call runs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use serde::Serialize;
use serde_json::value::RawValue;

use crate::error::start_of;
use crate::http::json;
use crate::tool::{Listener, Reporter};

/// Past this the oldest progress is dropped, so that a slow reader neither blocks a handler nor takes memory.
const MAX_BYTES: usize = 64 << 10;
const MAX_MESSAGE_BYTES: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Outbox(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// Each is one line of JSON, or empty for a keep-alive.
    messages: VecDeque<Vec<u8>>,
    bytes: usize,
    /// The last progress, since it must rise.
    done: Option<u64>,
    is_finished: bool,
    is_abandoned: bool,
    reader: Option<Waker>,
    runner: Option<Waker>,
}

impl Outbox {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes notifications with this token of what a handler reports.
    pub(super) fn reporter(self: &Arc<Self>, token: &RawValue) -> Reporter {
        Reporter(Some(Arc::new(Notifier { outbox: Arc::clone(self), token: token.to_owned() })))
    }

    pub(super) fn keep_alive(&self) {
        let mut state = self.state();
        if state.messages.is_empty() {
            state.push(Vec::new());
        }
    }

    /// Adds the last message.
    pub(super) fn finish(&self, mut reply: Vec<u8>) {
        // A body that is passed on as it is may have line breaks, which in JSON are only ever space.
        reply.iter_mut().filter(|byte| matches!(byte, b'\r' | b'\n')).for_each(|byte| *byte = b' ');
        let mut state = self.state();
        state.push(reply);
        state.is_finished = true;
    }

    /// Whether a message waits. If none does, the task is woken for the next.
    pub(super) fn has_any(&self, cx: &Context<'_>) -> bool {
        let mut state = self.state();
        state.reader = Some(cx.waker().clone());
        !state.messages.is_empty()
    }

    pub(super) fn poll_next(&self, cx: &Context<'_>) -> Poll<Option<Vec<u8>>> {
        let mut state = self.state();
        let next = state.pop();
        if next.is_some() || state.is_finished {
            return Poll::Ready(next);
        }
        state.reader = Some(cx.waker().clone());
        Poll::Pending
    }

    /// Notes that nobody reads any more.
    pub(super) fn abandon(&self) {
        let mut state = self.state();
        state.is_abandoned = true;
        state.runner.take().into_iter().for_each(Waker::wake);
    }

    /// Whether nobody does. If somebody still does, the task is woken when they stop.
    pub(super) fn is_abandoned(&self, cx: &Context<'_>) -> bool {
        let mut state = self.state();
        state.runner = Some(cx.waker().clone());
        state.is_abandoned
    }
}

impl State {
    fn push(&mut self, message: Vec<u8>) {
        self.bytes += message.len();
        self.messages.push_back(message);
        self.reader.take().into_iter().for_each(Waker::wake);
    }

    fn pop(&mut self) -> Option<Vec<u8>> {
        self.messages.pop_front().inspect(|message| self.bytes -= message.len())
    }
}

#[derive(Debug)]
struct Notifier {
    outbox: Arc<Outbox>,
    token: Box<RawValue>,
}

impl Listener for Notifier {
    fn hear(&self, done: Option<u64>, total: Option<u64>, message: Option<&str>) {
        #[derive(Serialize)]
        struct Notification<'a> {
            jsonrpc: &'static str,
            method: &'static str,
            params: Params<'a>,
        }

        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Params<'a> {
            progress_token: &'a RawValue,
            progress: u64,
            #[serde(skip_serializing_if = "Option::is_none")]
            total: Option<u64>,
            #[serde(skip_serializing_if = "Option::is_none")]
            message: Option<String>,
        }

        let mut state = self.outbox.state();
        let progress = done.unwrap_or_else(|| state.done.unwrap_or(0).saturating_add(1));
        if state.is_finished || Some(progress) <= state.done {
            return;
        }
        state.done = Some(progress);
        let message = message.map(|text| start_of(text, MAX_MESSAGE_BYTES));
        let params = Params { progress_token: &self.token, progress, total, message };
        while state.bytes > MAX_BYTES && state.pop().is_some() {}
        state.push(json::to_vec(&Notification { jsonrpc: "2.0", method: "notifications/progress", params }, 160));
    }
}
