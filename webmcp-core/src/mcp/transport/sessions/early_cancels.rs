//! Remembers each cancellation that has found no running call, because its call may still be in the
//! app's auth middleware.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use super::SessionKey;

/// No admission takes longer than this.
const LIFETIME: Duration = Duration::from_secs(600);
const MAX_REMEMBERED: usize = 100_000;

#[derive(Default)]
pub(super) struct EarlyCancels {
    hasher: RandomState,
    /// The time of each cancellation with a hash of its session and its request's id, oldest first.
    all: VecDeque<(Instant, u64)>,
}

impl EarlyCancels {
    pub(super) fn add(&mut self, session: &SessionKey, id: &str) {
        while self.all.len() >= MAX_REMEMBERED
            || self
                .all
                .front()
                .is_some_and(|(at, _)| at.elapsed() > LIFETIME)
        {
            self.all.pop_front();
        }
        self.all
            .push_back((Instant::now(), self.hasher.hash_one((session, id))));
    }

    /// Returns true if this request has been cancelled since it arrived.
    pub(super) fn has(&self, session: &SessionKey, id: &str, arrived_at: Instant) -> bool {
        let mut since = self
            .all
            .iter()
            .rev()
            .take_while(|(at, _)| *at >= arrived_at)
            .peekable();
        since.peek().is_some() && {
            let hash = self.hasher.hash_one((session, id));
            since.any(|(_, other)| *other == hash)
        }
    }
}
