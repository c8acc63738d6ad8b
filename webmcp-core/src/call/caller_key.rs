//! Tells one caller from another.

use super::context::Context;
use super::exchange::Exchange;
use crate::http::header_values;
use crate::json::to_vec;

/// Returns bytes that are the same for every request of one caller to one tenant. They contain
/// credentials.
///
/// A caller whom neither sign-in nor the provider has named is known by their credentials. Cookies
/// count only if `with_cookies` is true and there are no others, because cookies change often.
pub(crate) fn caller_key(
    context: &Context,
    request: &impl Exchange,
    with_cookies: bool,
) -> Vec<u8> {
    if let Some(user) = context.identity.user() {
        let mut key = format!("user {user}").into_bytes();
        if !context.tenant.is_empty() {
            key.splice(..0, to_vec(&context.tenant, 64));
        }
        return key;
    }
    let mut names = vec!["authorization"];
    names.extend(context.config.api_key_headers.iter().map(String::as_str));
    if with_cookies && names.iter().all(|name| request.header(name).is_none()) {
        names.push("cookie");
    }
    // The query may hold a key. Neither a target nor a header can contain a line break.
    let mut key = request.target().as_bytes().to_vec();
    for name in names {
        for value in header_values(request, name) {
            key.extend([b"\n", name.as_bytes(), b":", value].concat());
        }
    }
    key
}

/// Returns bytes that are the same for all requests of one user, however they vary their tenant, their
/// agent or the rest of the request. Limits are counted by this key.
pub(crate) fn account_key(context: &Context, request: &impl Exchange) -> Vec<u8> {
    if let Some(user) = context.identity.user() {
        return format!("user {user}").into_bytes();
    }
    let api_keys = context.config.api_key_headers.iter().map(String::as_str);
    let mut names = ["authorization"]
        .into_iter()
        .chain(api_keys)
        .chain(["cookie"]);
    match names.find_map(|name| request.header(name)) {
        Some(value) => value
            .iter()
            .filter(|byte| !byte.is_ascii_whitespace())
            .map(u8::to_ascii_lowercase)
            .collect(),
        // The query may hold a key, and is all that tells such callers apart.
        None => request.target().as_bytes().to_vec(),
    }
}
