//! What an adapter for a web framework is built from.
//!
//! At start-up it describes the app's [`Routes`] to a [`Setup`] and gets a [`Site`]. It then wraps
//! the app from outside and gives each request that has the [`TOOL_HEADER`] to [`Site::serve_browser`].
//! About any other it asks [`Site::visit`]. It also mounts the routes of
//! [`Settings::routes`] inside the app's middleware, and answers them with a [`Manifest`].
//!
//! ```
//! use webmcp_core::Tool;
//! use webmcp_core::adapter::{Framework, Routes, Settings, Setup, Template};
//!
//! struct OneRoute;
//!
//! impl Routes for OneRoute {
//!     fn locate(&self, method: &str, path: &Template) -> Option<Template> {
//!         Template::parse("/notes/{note}").ok().filter(|own| method == "GET" && own.shape() == path.shape())
//!     }
//! }
//!
//! let tool = Tool::request("show", "GET /notes/{id}").description("Show a note.");
//! let mut setup = Setup::new(Framework::new("mine"));
//! setup.mount("", Settings::default().mcp("/mcp").tool(tool));
//! let site = setup.finish(&OneRoute)?;
//! assert_eq!(site.tools().next().unwrap().route(), Some(("GET", "/notes/{note}")));
//! # Ok::<_, webmcp_core::SetupError>(())
//! ```
//!
//! The `hyper_adapter` example in the repository is a whole adapter in one file.

pub use bytes::Bytes;

pub use crate::browser::{Manifest, watch};
pub use crate::call::{BrowserExchange, Exchange, Response, ToolRequest, refuse};
pub use crate::declare::Framework;
pub use crate::http::Message;
pub use crate::http::header::TOOL_HEADER;
pub use crate::http::template::Template;
pub use crate::site::{Middleware, OwnRoute, Routes, Settings, Setup, Site, Visit};
