//! Keeps a response that is meant for one caller out of shared caches.

use super::{Message, joined_header};

/// Marks a response as uncacheable, overriding any cache headers from the app's route or
/// middleware.
pub(crate) fn forbid_caching(response: &mut impl Message) {
    response.remove_headers(controls_caching);
    response.append_header("cache-control", b"no-store");
}

/// Returns true for the headers that let a cache store a response. CDNs give their own headers
/// priority over `Cache-Control`.
pub(crate) fn controls_caching(name: &str) -> bool {
    name.ends_with("cache-control")
        || matches!(
            name,
            "surrogate-control"
                | "edge-control"
                | "x-accel-expires"
                | "expires"
                | "last-modified"
                | "age"
        )
}

/// How long a response may be cached, and whether callers may share the cached copy.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Freshness {
    pub(crate) seconds: u32,
    /// Whether every caller gets the same response.
    pub(crate) is_public: bool,
}

impl Freshness {
    pub(crate) fn of(response: &impl Message) -> Self {
        let control = joined_header(response, "cache-control")
            .unwrap_or_default()
            .to_ascii_lowercase();
        let directive = |wanted: &str| {
            let mut directives = control
                .split(',')
                .map(|one| one.split_once('=').unwrap_or((one, "")));
            directives
                .find(|(name, _)| name.trim() == wanted)
                .map(|(_, value)| value.trim().trim_matches('"'))
        };
        let may_reuse = directive("no-store").is_none() && directive("no-cache").is_none();
        let max_age = directive("max-age").and_then(|seconds| seconds.parse().ok());

        // MCP has no `Vary`, so a response that depends on a caller's header must be private.
        let vary = joined_header(response, "vary")
            .unwrap_or_default()
            .to_ascii_lowercase();
        let depends_on_caller = vary.split(',').any(|name| {
            !matches!(name.trim(), "" | "accept" | "accept-encoding" | "origin")
                && !name.trim().starts_with("access-control-")
        });
        Self {
            seconds: max_age.filter(|_| may_reuse).unwrap_or(0),
            is_public: directive("public").is_some()
                && directive("private").is_none()
                && directive("s-maxage") != Some("0")
                && may_reuse
                && !depends_on_caller
                && response.header("set-cookie").is_none(),
        }
    }
}
