//! Constructors for declaring a tool by hand.

use std::any::type_name;

use super::{DeclaredKind, ToolBuilder};
use crate::declare::handler::Descriptor;
use crate::tool::Tool;

impl Tool {
    /// Declares a tool for a route, such as `"PUT /items/{id}"`. The route must have its full path.
    ///
    /// Use this for closures, handlers with generic inputs, and types without `JsonSchema`.
    /// Describe the handler's inputs with [`reads`](ToolBuilder::reads).
    pub fn request(name: impl Into<String>, route: impl Into<String>) -> ToolBuilder {
        let mut tool = ToolBuilder::named(name.into());
        tool.origin.route = Some(route.into());
        tool
    }

    /// Declares that a handler with `#[webmcp_tool]` serves `route`, such as `"GET /items"`.
    ///
    /// Use this for routers that another crate builds, or to create a second tool from one handler.
    /// Start-up cannot verify that this handler is the one that serves the route.
    ///
    /// ```
    /// # use webmcp_axum::{Tool, webmcp_tool};
    /// /// Count the items.
    /// #[webmcp_tool]
    /// async fn count() -> &'static str { "3" }
    ///
    /// let second = Tool::handler("GET /archive/count", count).name("count_archived");
    /// ```
    pub fn handler<H: 'static>(route: impl Into<String>, _handler: H) -> ToolBuilder {
        let mut tool = Descriptor::of(type_name::<H>()).map_or_else(
            || {
                let name = type_name::<H>();
                let mut tool = Self::request(name.rsplit("::").next().unwrap_or(name), "");
                tool.inputs.errors.push(format!(
                    "`{name}` has no `#[webmcp_tool]`; add it, or use `Tool::request`"
                ));
                tool
            },
            Descriptor::declare,
        );
        tool.origin.route = Some(route.into());
        tool
    }

    /// Declares a static tool, which returns fixed text. It is read-only and trusted by default.
    pub fn text(name: impl Into<String>, text: impl Into<String>) -> ToolBuilder {
        ToolBuilder {
            kind: DeclaredKind::Static { text: text.into() },
            ..ToolBuilder::named(name.into())
        }
    }

    /// Declares a client tool, which runs the page's handler for `action`. It exists only in the
    /// browser.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// #[derive(schemars::JsonSchema)]
    /// struct Highlight { text: String }
    ///
    /// // The page passes `handlers: { mark: ({ text }) => .. }` to `registerWebMCP`.
    /// let tool = Tool::client("highlight", "mark").description("Highlight text.").input::<Highlight>();
    /// ```
    pub fn client(name: impl Into<String>, action: impl Into<String>) -> ToolBuilder {
        ToolBuilder {
            kind: DeclaredKind::Client {
                action: action.into(),
            },
            ..ToolBuilder::named(name.into())
        }
    }
}
