//! The hints that describe a tool's effects, and their defaults for each HTTP method.

use serde::Serialize;

use crate::http::method::is_safe;

/// Hints that tell a host about a tool's effects. They are advisory and enforce nothing.
///
/// The hints are derived from the route's method, unless the attribute or the builder sets them.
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
    /// The tool changes nothing.
    #[serde(rename = "readOnlyHint")]
    pub read_only: bool,
    /// The tool may overwrite or remove data, rather than only add to it.
    #[serde(rename = "destructiveHint")]
    pub destructive: bool,
    /// Repeating a call has no further effect.
    #[serde(rename = "idempotentHint")]
    pub idempotent: bool,
    /// The tool interacts with systems outside this app.
    #[serde(rename = "openWorldHint")]
    pub open_world: bool,
    /// The tool's effect is hard to undo, so the user should confirm the call.
    #[serde(rename = "consequentialHint")]
    pub consequential: bool,
    /// The tool's result may contain text that other people wrote.
    #[serde(rename = "untrustedContentHint")]
    pub untrusted_content: bool,
}

impl Hints {
    pub(crate) fn of_method(method: &str) -> Self {
        let read_only = is_safe(method);
        Self {
            read_only,
            // MCP defines "not destructive" as "only adds", which no method promises.
            destructive: !read_only,
            idempotent: read_only || matches!(method, "PUT" | "DELETE"),
            open_world: false,
            consequential: method == "DELETE",
            untrusted_content: true,
        }
    }

    /// Returns the names of the hints that are true.
    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> {
        let all = [
            ("read_only", self.read_only),
            ("destructive", self.destructive),
            ("idempotent", self.idempotent),
            ("open_world", self.open_world),
            ("consequential", self.consequential),
            ("untrusted_content", self.untrusted_content),
        ];
        all.into_iter()
            .filter_map(|(name, holds)| holds.then_some(name))
    }
}

/// The hints that the app set explicitly.
#[derive(Debug, Clone, Copy, Default, Hash)]
pub(crate) struct HintOverrides {
    pub(crate) read_only: Option<bool>,
    pub(crate) destructive: Option<bool>,
    pub(crate) idempotent: Option<bool>,
    pub(crate) open_world: Option<bool>,
    pub(crate) consequential: Option<bool>,
    pub(crate) untrusted_content: Option<bool>,
}

impl HintOverrides {
    /// Applies these overrides to `defaults`. A default that conflicts with an override is changed.
    pub(crate) fn over(self, defaults: Hints) -> Result<Hints, String> {
        let reads = self.read_only == Some(true);
        let destroys = self.destructive == Some(true);
        if reads && destroys {
            return Err("it is marked both `read_only` and `destructive`; remove one".to_owned());
        }
        let read_only = self.read_only.unwrap_or(defaults.read_only && !destroys);
        Ok(Hints {
            read_only,
            destructive: self.destructive.unwrap_or(!read_only),
            idempotent: self.idempotent.unwrap_or(defaults.idempotent || reads),
            open_world: self.open_world.unwrap_or(defaults.open_world),
            consequential: self
                .consequential
                .unwrap_or(defaults.consequential && !reads),
            untrusted_content: self.untrusted_content.unwrap_or(defaults.untrusted_content),
        })
    }
}
