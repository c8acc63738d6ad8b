//! The calls of this process that a later request can reach: to cancel one, or to answer its
//! question. All workers share them, because that request may arrive on any connection.

use std::collections::HashMap;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use futures_util::future::{Either, select};
use serde_json::Value;
use tokio::sync::oneshot;

use super::early_cancels::EarlyCancels;
use super::next_round::Carrier;
use super::{SessionKey, random_label};

const ID_PREFIX: &str = "webmcp-";
/// The start of the id of every request that this process sends to a client.
static OWN_PREFIX: LazyLock<String> = LazyLock::new(|| format!("{ID_PREFIX}{}-", random_label()));

static CANCELLATIONS: LazyLock<Mailboxes<()>> = LazyLock::new(Mailboxes::default);
static EARLY_CANCELS: LazyLock<Mutex<EarlyCancels>> = LazyLock::new(Mutex::default);
static ANSWERS: LazyLock<Mailboxes<Answer>> = LazyLock::new(Mailboxes::default);

/// A client's response to a request of ours.
pub(crate) struct Answer {
    /// The `result`, or else the `error`.
    pub(crate) outcome: Result<Value, Value>,
    pub(crate) carrier: Carrier,
}

/// Starts to listen for the cancellation of a client's request `id`. Returns `None` if the client has
/// cancelled it since it arrived.
pub(crate) fn expect_cancel(
    session: &SessionKey,
    id: &str,
    arrived_at: Instant,
) -> Option<Mailbox<()>> {
    // The lock keeps a cancellation from coming between these two steps.
    let early = lock(&EARLY_CANCELS);
    (!early.has(session, id, arrived_at)).then(|| CANCELLATIONS.open(session, id.to_owned()))
}

/// Waits for `call`. Returns `None` if its client cancels it first.
pub(crate) async fn unless_cancelled<F: Future>(
    cancel: Option<Mailbox<()>>,
    call: Pin<&mut F>,
) -> Option<F::Output> {
    let Some(cancel) = cancel else {
        return Some(call.await);
    };
    match select(pin!(cancel.receive()), call).await {
        Either::Left(_) => None,
        Either::Right((output, _)) => Some(output),
    }
}

pub(crate) fn cancel(session: &SessionKey, id: &str) {
    let mut early = lock(&EARLY_CANCELS);
    if !CANCELLATIONS.deliver(session.clone(), id, ()) {
        early.add(session, id);
    }
}

/// Returns the id for a new request to the client, and the mailbox for its answer.
pub(crate) fn expect_answer(session: &SessionKey) -> (String, Mailbox<Answer>) {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let id = format!("{}{}", *OWN_PREFIX, NEXT.fetch_add(1, Ordering::Relaxed));
    (id.clone(), ANSWERS.open(session, id))
}

/// Hands an answer to the call that waits for it. It is dropped if there is none.
pub(crate) fn answer(session: SessionKey, id: &str, answer: Answer) {
    ANSWERS.deliver(session, id, answer);
}

/// Returns true if another process has sent the request with this id.
pub(crate) fn is_from_another_process(id: &str) -> bool {
    id.starts_with(ID_PREFIX) && !id.starts_with(&*OWN_PREFIX)
}

type Address = (SessionKey, String);

struct Mailboxes<T>(Mutex<HashMap<Address, oneshot::Sender<T>>>);

impl<T> Default for Mailboxes<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Mailboxes<T> {
    fn open(&'static self, session: &SessionKey, id: String) -> Mailbox<T> {
        let (sender, receiver) = oneshot::channel();
        let address = (session.clone(), id);
        lock(&self.0).insert(address.clone(), sender);
        Mailbox {
            all: self,
            address,
            receiver,
        }
    }

    /// Returns false if no mailbox has this address.
    fn deliver(&self, session: SessionKey, id: &str, value: T) -> bool {
        let sender = lock(&self.0).remove(&(session, id.to_owned()));
        sender.is_some_and(|sender| sender.send(value).is_ok())
    }
}

/// Receives one value. Dropping it frees its address.
pub(crate) struct Mailbox<T: 'static> {
    all: &'static Mailboxes<T>,
    address: Address,
    receiver: oneshot::Receiver<T>,
}

impl<T> Mailbox<T> {
    pub(crate) async fn receive(mut self) -> T {
        match (&mut self.receiver).await {
            Ok(value) => value,
            // The client has used the same id again, so this mailbox can no longer be reached.
            Err(_) => std::future::pending().await,
        }
    }
}

impl<T> Drop for Mailbox<T> {
    fn drop(&mut self) {
        self.receiver.close();
        let mut all = lock(&self.all.0);
        // If the sender is still open, it belongs to a newer mailbox with the same address, and
        // must stay.
        if all
            .get(&self.address)
            .is_some_and(oneshot::Sender::is_closed)
        {
            all.remove(&self.address);
        }
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
