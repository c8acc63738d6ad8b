use std::time::Duration;

use crate::http::seal::Key;

/// Whether a tool's request carries the caller's cookies.
///
/// ```
/// use webmcp_axum::{Credentials, WebMcp};
///
/// let webmcp: WebMcp = WebMcp::new().page("/agent").credentials(Credentials::SameOrigin);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, Hash)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Credentials {
    /// It does not, on either surface.
    #[default]
    Omit,
    /// It does, so an agent acts as the user who is logged in. The app needs CSRF protection.
    SameOrigin,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) request_bytes: usize,
    pub(crate) result_bytes: usize,
    pub(crate) request_timeout: Duration,
    pub(crate) result_timeout: Duration,
    /// How long a call may be silent.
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

/// Where and within which bounds an app serves its tools. They are the same for every caller.
#[derive(Debug)]
pub(crate) struct Config {
    /// What the console calls the app, in the configuration for a host.
    pub(crate) name: Option<String>,
    /// The prefix that a reverse proxy strips, if the app has said.
    pub(crate) base_path: Option<String>,
    pub(crate) manifest_path: Option<String>,
    pub(crate) mcp_path: Option<String>,
    pub(crate) credentials: Credentials,
    pub(crate) limits: Limits,
    pub(crate) asking: AskConfig,
    /// In lower case.
    pub(crate) api_key_headers: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct AskConfig {
    /// It is there once the app has started with a tool that asks.
    pub(crate) key: Option<Key>,
    /// How long an answer holds.
    pub(crate) timeout: Duration,
    /// Whether a client that cannot be asked to confirm is taken to have asked by itself.
    pub(crate) relies_on_host: bool,
}

impl Default for AskConfig {
    fn default() -> Self {
        Self {
            key: None,
            timeout: Duration::from_secs(600),
            relies_on_host: false,
        }
    }
}
