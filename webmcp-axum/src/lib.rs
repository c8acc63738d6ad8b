//! Turn [Axum](axum) handlers into tools that agents can call: in the browser through WebMCP, and
//! from any MCP client through an endpoint that runs the app's own middleware.
//!
//! ```no_run
//! use axum::{Json, extract::Path};
//! use webmcp_axum::{Router, WebMcp, routing::get, webmcp_tool};
//!
//! /// Greet someone by name.
//! #[webmcp_tool]
//! async fn greet(Path(name): Path<String>) -> Json<String> {
//!     Json(format!("Hello, {name}!"))
//! }
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let app = Router::new()
//!     .route("/greetings/{name}", get(greet))
//!     .webmcp(WebMcp::new().page("/agent").mcp("/mcp"));
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:3000").await?;
//! axum::serve(listener, webmcp_axum::finish(app)?).await?;
//! # Ok(()) }
//! ```
//!
//! Axum cannot list its routes, so [`Router`] and [`routing`] replace Axum's versions and record
//! each route. [`WebMcp`] configures where the tools are served, and [`finish`] checks every tool.
//!
//! # Features
//!
//! - `typed-header` (default): `axum_extra::TypedHeader` as an input.
//! - `extra`: `axum_extra`'s `Query`, `Form`, typed paths and `route_with_tsr`.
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

pub mod routing;
#[cfg(feature = "sign-in")]
pub mod sign_in;

#[cfg(feature = "ask")]
mod ask;
mod blocks;
mod confine;
mod diagnostics;
mod exchange;
#[cfg(feature = "extra")]
mod extra;
mod finished;
mod header;
mod input;
mod layers;
mod lookups;
mod mount;
mod progress;
mod provider;
mod record;
mod require;
mod response;
mod route_map;
mod router;
mod service;
mod start;

#[cfg(feature = "openapi")]
pub use webmcp_core::OpenApi;
pub use webmcp_core::{
    AgentCall, AgentKey, BindError, Caller, Catalogue, Change, Changes, Credentials, Hints,
    NamedHeader, Pass, Problem, ProtectedResource, SetupError, Surface, Task, Tool, ToolBuilder,
    ToolResult, ToolSet, audit, reads,
};
/// Derives [`NamedHeader`](trait@NamedHeader) for a newtype. See [`Header`].
pub use webmcp_macros::AxumHeader as NamedHeader;
/// Exposes a handler as an MCP prompt instead of a tool. The handler's inputs are the prompt's
/// arguments, and it returns text or [`Messages`].
///
/// This attribute takes the options of [`macro@webmcp_tool`], and is short for
/// `#[webmcp_tool(prompt, callable = false)]`.
pub use webmcp_macros::axum_prompt as webmcp_prompt;
/// Exposes a GET handler as an MCP resource instead of a tool. A handler that has inputs becomes a
/// resource template.
///
/// This attribute takes the options of [`macro@webmcp_tool`], and is short for
/// `#[webmcp_tool(resource, callable = false)]`.
pub use webmcp_macros::axum_resource as webmcp_resource;
#[doc = webmcp_core::attribute_docs!()]
pub use webmcp_macros::axum_tool as webmcp_tool;

/// Describes what an extractor from another crate reads, as [`ToolInput`] does for your own types.
///
/// One invocation applies to every handler in the program. Each type can be described only once.
///
/// ```
/// use webmcp_axum::{reads, tool_input};
/// # mod other { pub struct Json<T>(T); pub struct Session; pub struct Checked<T: Clone, E>(T, E); }
///
/// tool_input!(impl<T> other::Json<T> => reads::Json<T>);
/// tool_input!(impl<T, E> other::Checked<T, E> => reads::Query<T> where T: Clone);
/// tool_input!(other::Session => ());
/// ```
#[doc(inline)]
pub use webmcp_core::foreign_input as tool_input;

#[cfg(feature = "ask")]
pub use self::ask::{Ask, Question};
pub use self::blocks::{Blocks, Messages};
#[doc(hidden)]
pub use self::diagnostics::UseTheRouterOfWebmcpAxumInsteadOfAxums;
pub use self::finished::Finished;
#[doc(hidden)]
pub use self::finished::give_layers_to_finish_with;
pub use self::header::Header;
pub use self::input::ToolInput;
pub use self::lookups::Lookups;
pub use self::mount::WebMcp;
pub use self::progress::Progress;
pub use self::provider::{Manifest, Tools};
pub use self::router::Router;
pub use self::service::{FinishedService, ResponseFuture};
pub use self::start::{finish, finish_with};

/// Items that the generated code uses. Not a public API.
#[doc(hidden)]
pub mod __private {
    pub use webmcp_core::__private::*;

    pub use crate::input::{Adapter, FRAMEWORK};
}
