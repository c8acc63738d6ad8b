//! The config that applies to all of an app's tools.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::event::Hooks;
use super::sign_in::SignIn;
use super::trace::ParentSetter;
use crate::http::Credentials;
use crate::http::template::Template;
use crate::seal::Key;
use crate::tool::DefaultScopes;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) request_bytes: usize,
    pub(crate) result_bytes: usize,
    pub(crate) request_timeout: Duration,
    pub(crate) result_timeout: Duration,
    /// How long a call may be silent before a keep-alive is sent.
    pub(crate) keep_alive: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let (bytes, timeout) = (4 << 20, Duration::from_secs(30));
        Self {
            request_bytes: bytes,
            result_bytes: bytes,
            request_timeout: timeout,
            result_timeout: timeout,
            keep_alive: Duration::from_secs(5),
        }
    }
}

/// The paths, limits and other settings with which an app serves its tools. The config is the same
/// for every caller.
#[derive(Debug)]
pub(crate) struct Config {
    /// The app's name in the host config that the console shows.
    pub(crate) name: Option<String>,
    /// The prefix that a reverse proxy strips, if the app has configured one.
    pub(crate) base_path: Option<String>,
    pub(crate) manifest_path: Option<String>,
    pub(crate) mcp_path: Option<String>,
    pub(crate) credentials: Credentials,
    pub(crate) limits: Limits,
    pub(crate) asking: AskConfig,
    pub(crate) scopes: DefaultScopes,
    /// The names of the headers that carry API keys, in lower case.
    pub(crate) api_key_headers: Vec<String>,
    /// Whether the app tells clients where to get an OAuth token.
    pub(crate) has_oauth: bool,
    /// All routes of an app that has pages, including those that are no tools.
    #[cfg_attr(not(feature = "html"), expect(dead_code))]
    pub(crate) routes: Vec<Template>,
    pub(crate) has_page_views: bool,
    pub(crate) hooks: Hooks,
    pub(crate) trace_parent: Option<ParentSetter>,
    pub(crate) sign_in: Option<Arc<dyn SignIn>>,
    /// Whether the app has been seen to refuse a request with no credentials.
    pub(crate) has_refused_stranger: AtomicBool,
}

#[derive(Debug, Clone)]
pub(crate) struct AskConfig {
    /// The key that seals task ids and the state between rounds. If it comes from the store of
    /// sign-in, an admission sets it, because start-up is not async.
    pub(crate) key: OnceLock<Key>,
    /// How long an answer stays valid.
    pub(crate) timeout: Duration,
    /// Whether to assume that the host has asked the user itself, when its client cannot be asked
    /// for confirmation.
    pub(crate) relies_on_host: bool,
}

impl Default for AskConfig {
    fn default() -> Self {
        Self {
            key: OnceLock::new(),
            timeout: Duration::from_secs(600),
            relies_on_host: false,
        }
    }
}
