//! Limits how many calls wait for an answer in this process, so that no caller can starve the others.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::waiting::lock;

/// The places for one caller's calls.
const MAX_PER_CALLER: usize = 100;
/// The places that any call can take.
const SHARED: usize = 8_000;
/// The further places that only the first, small call of a caller can take.
const RESERVED: usize = 2_000;
/// A call takes one more place for every so many bytes of its message.
const BYTES_PER_PLACE: usize = 16 << 10;

static PLACES: Mutex<Places> = Mutex::new(Places::new());

struct Places {
    by_caller: BTreeMap<Vec<u8>, usize>,
    total: usize,
}

impl Places {
    const fn new() -> Self {
        Self {
            by_caller: BTreeMap::new(),
            total: 0,
        }
    }

    /// Returns false if there is no room. A caller's first call may be of any size.
    fn take(&mut self, caller: &[u8], count: usize) -> bool {
        let own = self.by_caller.get(caller).copied().unwrap_or_default();
        let limit = if own == 0 && count == 1 {
            SHARED + RESERVED
        } else {
            SHARED
        };
        if (own > 0 && own + count > MAX_PER_CALLER) || self.total + count > limit {
            return false;
        }
        self.by_caller.insert(caller.to_vec(), own + count);
        self.total += count;
        true
    }

    fn free(&mut self, caller: &[u8], count: usize) {
        self.total -= count;
        if let Some((caller, own)) = self.by_caller.remove_entry(caller)
            && own > count
        {
            self.by_caller.insert(caller, own - count);
        }
    }
}

/// The right of one call to wait for answers.
pub(super) struct Permit<'a> {
    caller: &'a [u8],
    places: usize,
}

impl<'a> Permit<'a> {
    /// Returns `None` if too many calls are waiting.
    pub(super) fn acquire(caller: &'a [u8], message_bytes: usize) -> Option<Self> {
        let places = 1 + message_bytes / BYTES_PER_PLACE;
        lock(&PLACES)
            .take(caller, places)
            .then(|| Self { caller, places })
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        lock(&PLACES).free(self.caller, self.places);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caller_with_no_waiting_call_gets_a_place_when_others_have_taken_all() {
        let mut places = Places::new();
        for caller in 0..SHARED / MAX_PER_CALLER {
            assert!(places.take(&caller.to_be_bytes(), MAX_PER_CALLER));
            assert!(!places.take(&caller.to_be_bytes(), 1));
        }
        assert!(!places.take(b"large", 2));
        assert!(places.take(b"new", 1) && !places.take(b"new", 1));
        places.free(&0_usize.to_be_bytes(), MAX_PER_CALLER);
        assert!(places.take(b"new", 1));
    }
}
