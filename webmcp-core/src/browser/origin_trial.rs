//! Reads the expiry of a token for Chromium's origin trial.

use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

/// A token has a version, a signature and a length before its JSON.
const HEAD_BYTES: usize = 1 + 64 + 4;

/// Returns a warning if the token has expired, because the browser then ignores it in silence.
pub(crate) fn expired_trial(token: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Claims {
        expiry: u64,
    }

    let Claims { expiry } =
        serde_json::from_slice(BASE64_STANDARD.decode(token).ok()?.get(HEAD_BYTES..)?).ok()?;
    let days = SystemTime::UNIX_EPOCH
        .elapsed()
        .ok()?
        .as_secs()
        .checked_sub(expiry)?
        / 86_400;
    Some(format!(
        "the `origin_trial` token expired {days} days ago, so browsers ignore it and WebMCP stays off; renew it"
    ))
}
