//! Finds out whether an app with sign-in really keeps strangers out.
//!
//! A client signs in only after a 401. If `behind_auth` or the provider lets everybody in, no client
//! would ever sign in, and anyone could read the list of tools.

use std::pin::pin;
use std::sync::atomic::Ordering;

use super::config::Config;
use super::context::Context;
use super::exchange::{Exchange, Response, text_response};
use super::panic::catch_panic;
use crate::error::Problem;
use crate::http::path::split_query;
use crate::tool::{Pass, ToolSet};

/// Returns the refusal for a caller who has passed the gate without signing in, if a request with no
/// credentials passes it too.
pub(super) async fn refusal<E: Exchange>(
    request: &mut E,
    context: &Context,
) -> Option<E::Response> {
    let config = &context.config;
    // One test is enough for callers with credentials, and spares their rate limits.
    if has_credentials(request, config) && config.has_refused_stranger.load(Ordering::Relaxed) {
        return None;
    }
    // The query may hold a key, or else something that the provider needs from everybody.
    let target = request.target().to_owned();
    let (path, query) = split_query(&target);
    let mut status = send_as_stranger(request.copy_head(), path, context).await;
    if matches!(status, Some(400 | 404 | 422)) && !query.is_empty() {
        status = send_as_stranger(request.copy_head(), &target, context).await;
    }
    if let Some(status) = status {
        config
            .has_refused_stranger
            .fetch_or(matches!(status, 300..=399 | 401 | 403), Ordering::Relaxed);
        return None;
    }
    Problem::of_app(
        "a request with no credentials gets past the app's auth to the list of tools, so only agents that have signed in are \
         served; add `.require::<User>()` with an extractor that refuses strangers, or make the provider refuse them",
    )
    .warn_once();
    Some(text_response(401, "sign in to use these tools"))
}

fn has_credentials(request: &impl Exchange, config: &Config) -> bool {
    let api_keys = config.api_key_headers.iter().map(String::as_str);
    ["authorization", "cookie"]
        .into_iter()
        .chain(api_keys)
        .any(|name| request.header(name).is_some())
}

/// Sends the gate with none of the caller's headers. Returns the status of the refusal, if there is one.
async fn send_as_stranger<E: Exchange>(
    mut stranger: E,
    target: &str,
    context: &Context,
) -> Option<u16> {
    let method = stranger.method().to_owned();
    stranger.remove_headers(|name| name != "host");
    stranger.set_target(&method, target.to_owned()).ok()?;
    stranger.insert_extension(Pass::Gate);
    stranger.insert_extension(context.tools.clone());
    let Some(mut response) = catch_panic(pin!(stranger.send())).await else {
        return Some(500);
    };
    let has_passed =
        (200..300).contains(&response.status()) && response.take_extension::<ToolSet>().is_some();
    (!has_passed).then(|| response.status())
}
