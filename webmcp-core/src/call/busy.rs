//! Words the gate's 429 or 503 for a model. Hosts show their model the body of such a response, but not its headers.

use super::context::Context;
use super::exchange::{Exchange, Response};
use super::sign_in::remove_credentials;
use crate::http::body::read_body;
use crate::http::header::{describes_body, retry_after};
use crate::http::media::{TEXT, decode, is_text, media_type};
use crate::http::{Message, header_text};

/// How much of the app's own message is passed on.
const MAX_MESSAGE_BYTES: usize = 500;

pub(super) async fn explain<E: Exchange>(
    mut refusal: E::Response,
    context: &Context,
) -> E::Response {
    let status = refusal.status();
    let cause = if status == 429 {
        "Too many requests: the app's rate limit is reached"
    } else {
        "The app is unavailable at the moment"
    };
    let wait = match (retry_after(&refusal), header_text(&refusal, "retry-after")) {
        (Some(1), _) => "in 1 second".to_owned(),
        (Some(seconds), _) => format!("in {seconds} seconds"),
        (None, Some(date)) => format!("after {date}"),
        (None, None) => "later".to_owned(),
    };
    let mut text = format!("{cause}, so nothing was run. Try again {wait}.");

    let media = media_type(&refusal);
    if context.identity.signed_in.is_some() {
        // The body may quote a credential from `act_as`.
        remove_credentials(&mut refusal);
    } else if media
        .as_ref()
        .is_none_or(|media| is_text(media) && media.subtype() != mime::HTML)
    {
        let (body, _) = read_body(
            &mut refusal,
            MAX_MESSAGE_BYTES,
            context.config.limits.result_timeout,
            E::sleep,
        )
        .await;
        if !body.is_empty() {
            text += &format!(" The app says: {}", decode(&body, media.as_ref()));
        }
    }
    refusal.remove_headers(describes_body);
    refusal.replace(status, text.into());
    refusal.append_header("content-type", TEXT.as_bytes());
    refusal
}
