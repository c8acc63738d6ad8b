use std::time::Duration;

/// Whether a tool's request carries the caller's cookies.
///
/// ```
/// use webmcp_axum::{Credentials, WebMcp};
///
/// let webmcp: WebMcp = WebMcp::new().page("/agent").credentials(Credentials::SameOrigin);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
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
pub(crate) struct Terms {
    /// The prefix that a reverse proxy strips.
    pub(crate) base_path: String,
    pub(crate) mcp_path: Option<String>,
    pub(crate) credentials: Credentials,
    pub(crate) limits: Limits,
}
