//! Turns what a handler reports into progress notifications, and queues them for the client.

use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::{Either, select};
use serde::Serialize;
use serde_json::Number;
use serde_json::value::RawValue;
use tokio::sync::{Notify, mpsc};

use crate::call::Exchange;

use crate::error::start_of;
use crate::json;
use crate::tool::{Listener, ProgressReporter};

/// How many messages may wait for a client. Past that, progress is dropped, so that a slow reader
/// neither blocks a handler nor takes memory.
pub(super) const QUEUE_LENGTH: usize = 256;
const MAX_MESSAGE_BYTES: usize = 1024;
/// A call may send this many notifications at once, and then one in each [`INTERVAL`]. Of the
/// reports that come faster, only the newest is kept.
const BURST: u32 = 50;
const INTERVAL: Duration = Duration::from_millis(50);

/// Sends one call's progress into a channel of JSON messages. Reports after it is dropped are
/// ignored.
pub(super) struct ProgressSender(Arc<Notifier>);

impl ProgressSender {
    /// A call that reports nothing for `keep_alive` is reported as still running.
    pub(super) fn new(
        token: Box<RawValue>,
        messages: mpsc::Sender<Vec<u8>>,
        keep_alive: Duration,
    ) -> Self {
        Self(Arc::new(Notifier {
            token,
            keep_alive,
            state: Mutex::new(State {
                messages,
                last_step: None,
                last_total: None,
                last_message: None,
                heartbeats: 0,
                last_report: Instant::now(),
                unsent: None,
                paid_until: Instant::now(),
            }),
            has_unsent: Notify::new(),
        }))
    }

    pub(super) fn reporter(&self) -> ProgressReporter {
        ProgressReporter(Some(Arc::<Notifier>::downgrade(&self.0)))
    }

    /// Ends the progress. Returns the last notification, if it has not been sent.
    pub(super) fn finish(self) -> Option<Vec<u8>> {
        self.0.state().unsent.take()
    }
}

/// Sends what the handler does not: a report that was held back, and a heartbeat while the handler
/// is quiet.
pub(super) struct Flusher(Option<Arc<Notifier>>);

impl Flusher {
    pub(super) fn of(sender: Option<&ProgressSender>) -> Self {
        Self(sender.map(|sender| Arc::clone(&sender.0)))
    }

    /// Waits for `call`, and flushes its progress meanwhile.
    pub(super) async fn during<E: Exchange, F: Future>(self, call: Pin<&mut F>) -> F::Output {
        let Some(notifier) = self.0 else {
            return call.await;
        };
        let flushing = pin!(async {
            loop {
                let quiet_for = notifier.state().last_report.elapsed();
                let heartbeat_is_due =
                    pin!(E::sleep(notifier.keep_alive.saturating_sub(quiet_for)));
                match select(pin!(notifier.has_unsent.notified()), heartbeat_is_due).await {
                    Either::Left(_) => {
                        E::sleep(INTERVAL).await;
                        notifier.send_or_hold(&mut notifier.state());
                    }
                    Either::Right(_) => notifier.send_heartbeat(),
                }
            }
        });
        select(call, flushing).await.factor_first().0
    }
}

#[derive(Debug)]
struct Notifier {
    token: Box<RawValue>,
    keep_alive: Duration,
    state: Mutex<State>,
    has_unsent: Notify,
}

impl Notifier {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Repeats the last report, because some clients reset their timeout only on progress. MCP
    /// requires progress to rise, so each heartbeat adds a millionth of a step.
    fn send_heartbeat(&self) {
        let mut state = self.state();
        if state.last_report.elapsed() < self.keep_alive {
            return;
        }
        state.last_report = Instant::now();
        state.heartbeats += 1;
        let step = *state.last_step.get_or_insert(0) as f64;
        let after = |heartbeats: u32| step + f64::from(heartbeats) / 1e6;
        let progress = after(state.heartbeats);
        // A very large number cannot hold the fraction.
        let rises = after(state.heartbeats - 1) < progress && progress < step + 1.0;
        if let Some(progress) = Number::from_f64(progress).filter(|_| rises) {
            self.notify(&mut state, progress);
        }
    }

    fn notify(&self, state: &mut State, progress: Number) {
        // MCP does not allow progress beyond the total, where a heartbeat or a wrong estimate may take it.
        let total = state
            .last_total
            .filter(|total| progress.as_f64() <= Some(*total as f64));
        let params = ProgressParams {
            progress_token: &self.token,
            progress,
            total,
            message: state.last_message.as_deref(),
        };
        let notification = Notification {
            jsonrpc: "2.0",
            method: "notifications/progress",
            params,
        };
        state.unsent = Some(json::to_vec(&notification, 160));
        self.send_or_hold(state);
    }

    /// Sends the newest notification, unless the call is over its rate or the queue is full.
    fn send_or_hold(&self, state: &mut State) {
        let Some(notification) = state.unsent.take() else {
            return;
        };
        let now = Instant::now();
        if state.paid_until < now + INTERVAL * BURST
            && let Ok(room) = state.messages.try_reserve()
        {
            room.send(notification);
            state.paid_until = state.paid_until.max(now) + INTERVAL;
        } else {
            state.unsent = Some(notification);
            self.has_unsent.notify_one();
        }
    }
}

#[derive(Debug)]
struct State {
    messages: mpsc::Sender<Vec<u8>>,
    /// MCP requires progress to rise.
    last_step: Option<u64>,
    last_total: Option<u64>,
    last_message: Option<String>,
    /// The number of heartbeats since the handler's last report.
    heartbeats: u32,
    /// The time of the last report or heartbeat.
    last_report: Instant,
    unsent: Option<Vec<u8>>,
    /// Each notification that is sent moves this time on by one [`INTERVAL`].
    paid_until: Instant,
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
    progress: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
}

impl Listener for Notifier {
    fn hear(&self, done: Option<u64>, total: Option<u64>, message: Option<&str>) {
        let mut state = self.state();
        let progress = done.unwrap_or_else(|| state.last_step.unwrap_or(0).saturating_add(1));
        if Some(progress) <= state.last_step {
            return;
        }
        state.last_step = Some(progress);
        state.last_total = total;
        state.last_message = message.map(|text| start_of(text, MAX_MESSAGE_BYTES));
        state.heartbeats = 0;
        state.last_report = Instant::now();
        self.notify(&mut state, progress.into());
    }
}
