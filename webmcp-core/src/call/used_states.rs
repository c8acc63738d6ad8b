//! Remembers which sealed states this process has accepted, so that one yes runs one write. An app
//! with sign-in keeps them in its store instead.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// Bounds the memory to about 25 MB.
const CAPACITY: usize = 250_000;

/// Records a state as used. Returns false if it may have been used before.
///
/// The times are in milliseconds since 1970. All workers of a process share the record.
pub(super) fn use_once(id: &str, expires: u64, now: u64) -> bool {
    static USED: Mutex<UsedStates> = Mutex::new(UsedStates::new(CAPACITY));
    USED.lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(id, expires, now)
}

struct UsedStates {
    /// The expiry time and the id of each state. An expired state is refused anyway, and so is
    /// forgotten.
    states: BTreeSet<(u64, Box<str>)>,
    /// A state that expires at this time or earlier may have been forgotten, and so counts as used.
    forgotten_until: u64,
    capacity: usize,
}

impl UsedStates {
    const fn new(capacity: usize) -> Self {
        Self {
            states: BTreeSet::new(),
            forgotten_until: 0,
            capacity,
        }
    }

    fn insert(&mut self, id: &str, expires: u64, now: u64) -> bool {
        if expires <= self.forgotten_until || !self.states.insert((expires, id.into())) {
            return false;
        }
        while let Some(&(earliest, _)) = self.states.first()
            && (earliest < now || self.states.len() > self.capacity)
        {
            self.states.pop_first();
            self.forgotten_until = earliest;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::UsedStates;

    #[test]
    fn no_state_is_accepted_twice_even_when_the_record_is_full() {
        let mut used = UsedStates::new(2);
        let states = [("a", 10), ("b", 11), ("c", 12)];
        assert!(
            states
                .iter()
                .all(|(id, expires)| used.insert(id, *expires, 0))
        );
        assert!(
            states
                .iter()
                .all(|(id, expires)| !used.insert(id, *expires, 0))
        );
        assert!(used.insert("d", 30, 20));
        assert_eq!(used.states.len(), 1);
    }
}
