//! Turn [Actix Web](actix_web) handlers into tools that agents can call: in the browser through
//! WebMCP, and from any MCP client through an endpoint that runs the app's own middleware.
//!
//! ```no_run
//! use actix_web::{App, HttpServer, get, web};
//! use webmcp_actix::{WebMcp, webmcp_tool};
//!
//! /// Greet someone by name.
//! #[webmcp_tool]
//! #[get("/greetings/{name}")]
//! async fn greet(name: web::Path<String>) -> web::Json<String> {
//!     web::Json(format!("Hello, {name}!"))
//! }
//!
//! # async fn run() -> std::io::Result<()> {
//! HttpServer::new(|| {
//!     let app = App::new().service(WebMcp::new().page("/agent").mcp("/mcp")).service(greet);
//!     webmcp_actix::finish(app)
//! })
//! .bind("127.0.0.1:3000")?
//! .run()
//! .await
//! # }
//! ```
//!
//! Put the attribute above the route macro. For handlers that have no route macro, import [`App`]
//! and [`web`] from this crate. [`WebMcp`] configures where the tools are served, and [`finish`]
//! checks every tool.
//!
//! Types such as [`Tool`] and [`Catalogue`] are shared with `webmcp-axum`, and some of their
//! examples use Axum. They work in the same way here.
//!
//! # Features
//!
//! - `openapi`: tools from an OpenAPI document, with no attribute.
//! - `yaml`: OpenAPI documents in YAML.
//! - `utoipa`: schemas and inputs from utoipa 5 or 6. It includes `openapi`.
//! - `html`: convert HTML responses to readable text.
//! - `search`: a tool that searches the other tools, for large apps.
//! - `ask`: the options `confirm` and `task`, and handlers that ask the user.
//! - `sign-in`: an OAuth authorization server on the app's own login, for hosted assistants.
//! - `sqlite`, `postgres`: `sign-in`, with a store in that database. These need Rust 1.94.
//! - `stdio`: MCP on standard input and output.
//! - `inventory`: collect annotated handlers with `inventory`, for targets that `linkme` does not
//!   support.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod routing;
#[cfg(feature = "sign-in")]
pub mod sign_in;
pub mod web;

mod app;
#[cfg(feature = "ask")]
mod ask;
mod blocks;
mod confine;
mod debug_tokens;
mod exchange;
mod finished;
mod header;
mod input;
mod lookups;
mod mount;
mod path_filter;
mod progress;
mod provider;
mod record;
mod require;
mod response;
mod route_map;
mod scopes;
mod start;
mod wrappers;

#[cfg(feature = "openapi")]
pub use webmcp_core::OpenApi;
pub use webmcp_core::{
    AgentCall, AgentKey, BindError, Caller, Catalogue, Change, Changes, Credentials, Hints,
    NamedHeader, Pass, Problem, ProtectedResource, SetupError, Surface, Task, Tool, ToolBuilder,
    ToolResult, ToolSet, audit, reads,
};
/// Derives [`NamedHeader`](trait@NamedHeader) for a newtype. See [`Header`].
pub use webmcp_macros::ActixHeader as NamedHeader;
/// Exposes a handler as an MCP prompt instead of a tool. The handler's inputs are the prompt's
/// arguments, and it returns text or [`Messages`].
///
/// This attribute takes the options of [`macro@webmcp_tool`], and is short for
/// `#[webmcp_tool(prompt, callable = false)]`.
pub use webmcp_macros::actix_prompt as webmcp_prompt;
/// Exposes a GET handler as an MCP resource instead of a tool. A handler that has inputs becomes a
/// resource template.
///
/// This attribute takes the options of [`macro@webmcp_tool`], and is short for
/// `#[webmcp_tool(resource, callable = false)]`.
pub use webmcp_macros::actix_resource as webmcp_resource;
#[doc = webmcp_core::attribute_docs!()]
///
/// Put this attribute above a route macro such as `#[get("/items")]`.
pub use webmcp_macros::actix_tool as webmcp_tool;

/// Describes what an extractor from another crate reads, as [`ToolInput`] does for your own types.
///
/// One invocation applies to every handler in the program. Each type can be described only once.
///
/// ```
/// use webmcp_actix::{reads, tool_input};
/// # mod other { pub struct Json<T>(T); pub struct Session; pub struct Checked<T: Clone, E>(T, E); }
///
/// tool_input!(impl<T> other::Json<T> => reads::Json<T>);
/// tool_input!(impl<T, E> other::Checked<T, E> => reads::Query<T> where T: Clone);
/// tool_input!(other::Session => ());
/// ```
#[doc(inline)]
pub use webmcp_core::foreign_input as tool_input;

pub use self::app::InnerService;
#[cfg(feature = "ask")]
pub use self::ask::{Ask, Question};
pub use self::blocks::{Blocks, Messages};
pub use self::finished::{Finished, ResponseFuture};
pub use self::header::Header;
pub use self::input::ToolInput;
pub use self::lookups::Lookups;
pub use self::mount::WebMcp;
pub use self::progress::Progress;
pub use self::provider::{Manifest, Tools};
pub use self::start::{Finishing, finish};
pub use self::wrappers::App;

/// Items that the generated code uses. Not a public API.
#[doc(hidden)]
pub mod __private {
    pub use webmcp_core::__private::*;

    pub use crate::confine::reached;
    pub use crate::input::{Adapter, FRAMEWORK};
    pub use crate::record::{Registered, register};
}
