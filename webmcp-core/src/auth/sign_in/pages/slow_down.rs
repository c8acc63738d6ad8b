//! Delays the login attempts for a name that has had many failures.
//!
//! An attempt is only ever delayed, and never refused, so a stranger cannot lock a user out. The counts stay in this
//! process, so a stranger cannot write to the store either.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

const FREE_ATTEMPTS: u32 = 3;
const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(8);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(15 * 60);

/// The number of attempts since the last success, and the time of the last one. The key is a short hash, which bounds the
/// memory, and keeps no name that may be a password typed into the wrong field.
static ATTEMPTS: LazyLock<Mutex<HashMap<u16, (u32, Instant)>>> = LazyLock::new(Mutex::default);

fn key(resource: &str, name: &str) -> u16 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    HASHER.hash_one((resource, name.to_lowercase())) as u16
}

/// Counts an attempt, and returns how long it must wait. It counts before it is checked, so parallel attempts wait too.
pub(super) fn start_attempt(resource: &str, name: &str) -> Duration {
    let mut attempts = ATTEMPTS.lock().unwrap_or_else(PoisonError::into_inner);
    let key = key(resource, name);
    let earlier = attempts
        .get(&key)
        .filter(|(_, at)| at.elapsed() < FORGOTTEN_AFTER)
        .map_or(0, |(count, _)| *count);
    attempts.insert(key, (earlier.saturating_add(1), Instant::now()));
    match earlier.checked_sub(FREE_ATTEMPTS) {
        Some(doublings) => FIRST_DELAY
            .saturating_mul(2_u32.saturating_pow(doublings))
            .min(MAX_DELAY),
        None => Duration::ZERO,
    }
}

pub(super) fn succeed(resource: &str, name: &str) {
    ATTEMPTS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .remove(&key(resource, name));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_doubles_up_to_a_limit_and_ends_with_a_success() {
        let delays: Vec<_> = (0..40)
            .map(|_| start_attempt("app", "Ann").as_millis())
            .collect();
        assert_eq!(
            (&delays[..9], delays[39]),
            (&[0, 0, 0, 500, 1000, 2000, 4000, 8000, 8000][..], 8000)
        );
        assert_eq!(start_attempt("app", "ANN"), MAX_DELAY);
        succeed("app", "ann");
        assert_eq!(start_attempt("app", "Ann"), Duration::ZERO);
    }
}
