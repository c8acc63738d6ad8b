//! The setting that says whether cookies are passed on.

/// Whether a tool's request carries the caller's cookies.
///
/// ```
/// # use webmcp_axum::{Credentials, WebMcp};
/// let webmcp: WebMcp = WebMcp::new().page("/agent").credentials(Credentials::SameOrigin);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, Hash)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Credentials {
    /// Cookies are not sent, either from the browser or over MCP.
    #[default]
    Omit,
    /// Cookies are sent, so an agent acts as the logged-in user. The app needs CSRF protection.
    SameOrigin,
}
