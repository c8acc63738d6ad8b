//! Declares views, which are the HTML that hosts with MCP Apps show for a tool's result.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::ToolBuilder;
use crate::tool::{Tool, portable_name};

pub(crate) const PAGE_VIEW_URI: &str = "ui://webmcp/page";

impl Tool {
    /// Declares a view, for the tools whose option `view` names `uri`. The URI must start with `ui://`.
    ///
    /// A script in front of the HTML talks to the host, and gives your own scripts the object `webmcp`. Hosts cache a view by its
    /// URI, so they get that with a hash of the content.
    ///
    /// ```
    /// # use webmcp_core::Tool;
    /// let html = "<output></output><script>webmcp.onResult(({ json }) => document.querySelector('output').value = json.total)</script>";
    /// let view = Tool::view("ui://total", html);
    /// ```
    pub fn view(uri: impl Into<String>, html: impl AsRef<str>) -> ToolBuilder {
        let follows_theme = ":where([data-theme=dark]) { color-scheme: dark }";
        with_bridge(
            uri.into(),
            &format!("<style>{follows_theme}</style>{}", html.as_ref()),
        )
    }
}

/// Declares the view that shows the app's pages.
#[cfg(feature = "html")]
pub(crate) fn page_view(css: &str) -> ToolBuilder {
    // A policy applies from where it stands, so no script after the shell's own can run.
    const POLICY: &str = "default-src 'none'; script-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; base-uri 'none'; form-action 'none'";
    let (script, css) = (webmcp_runtime::PAGE_VIEW_JS, css.replace("</", "<\\/"));
    let shell = format!(
        r#"<script>{script}</script><meta http-equiv="Content-Security-Policy" content="{POLICY}"><style>{css}</style><body>"#
    );
    with_bridge(PAGE_VIEW_URI.to_owned(), &shell)
}

fn with_bridge(uri: String, html: &str) -> ToolBuilder {
    let head = r#"<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">"#;
    let document = format!("{head}<script>{}</script>{html}", webmcp_runtime::BRIDGE_JS);
    let mut hasher = DefaultHasher::new();
    document.hash(&mut hasher);
    let mut view =
        Tool::text(portable_name(&uri.replace("ui://", "view ")), document).callable(false);
    if !uri.starts_with("ui://") || uri.contains(['?', '{']) {
        view.inputs.errors.push(format!(
            "the view's URI `{uri}` must start with `ui://`, and have no query and no variable"
        ));
    }
    view.roles.chosen.version = Some(format!("{:x}", hasher.finish()));
    view.uri(uri)
}
