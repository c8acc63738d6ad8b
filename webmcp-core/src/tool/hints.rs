use serde::Serialize;

use crate::http::method::is_safe;

/// What a host is told about a tool's effects. Hints advise; they enforce nothing.
///
/// They follow from the route's method, unless the attribute or the builder sets them.
///
/// ```
/// use webmcp_axum::{Router, WebMcp, routing::post, webmcp_tool};
///
/// /// Pay an invoice.
/// #[webmcp_tool(consequential, open_world)]
/// async fn pay() {}
///
/// let app = webmcp_axum::finish(Router::new().route("/payments", post(pay)).webmcp(WebMcp::new().mcp("/mcp")))?;
/// let hints = app.catalogue().tools().next().unwrap().hints();
/// assert!(hints.consequential && hints.open_world && !hints.read_only);
/// # Ok::<_, webmcp_axum::SetupError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hints {
    /// It changes nothing.
    #[serde(rename = "readOnlyHint")]
    pub read_only: bool,
    /// It may overwrite or remove, rather than only add.
    #[serde(rename = "destructiveHint")]
    pub destructive: bool,
    /// Repeating a call has no further effect.
    #[serde(rename = "idempotentHint")]
    pub idempotent: bool,
    /// It reaches beyond this app.
    #[serde(rename = "openWorldHint")]
    pub open_world: bool,
    /// Its effect is hard to undo, so the user should confirm it.
    #[serde(rename = "consequentialHint")]
    pub consequential: bool,
    /// Its result may hold text that other people wrote.
    #[serde(rename = "untrustedContentHint")]
    pub untrusted_content: bool,
}

impl Hints {
    pub(crate) fn of_method(method: &str) -> Self {
        let read_only = is_safe(method);
        Self {
            read_only,
            // MCP defines "not destructive" as "only adds", which PUT and PATCH are not.
            destructive: matches!(method, "PUT" | "PATCH" | "DELETE"),
            idempotent: read_only || matches!(method, "PUT" | "DELETE"),
            open_world: false,
            consequential: method == "DELETE",
            untrusted_content: true,
        }
    }

    /// The names of the hints that hold.
    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> {
        let all = [
            ("read_only", self.read_only),
            ("destructive", self.destructive),
            ("idempotent", self.idempotent),
            ("open_world", self.open_world),
            ("consequential", self.consequential),
            ("untrusted_content", self.untrusted_content),
        ];
        all.into_iter().filter_map(|(name, holds)| holds.then_some(name))
    }
}
