//! What an adapter for a web framework is built from.
//!
//! **This module is unstable.** It may change in any release, so an adapter should depend on an
//! exact version of this crate. Apps do not need it.
//!
//! At start-up an adapter describes the app's [`Routes`] to a [`Setup`], and gets a [`Site`]. It
//! mounts the routes of [`Settings::routes`] inside the app's middleware, and answers them with a
//! [`Manifest`].
//!
//! It then wraps the app from outside. A request that has the [`TOOL_HEADER`], or that
//! [`Site::handles`], goes to [`Site::serve`] as an [`Exchange`]. Any other request goes to the app
//! untouched.
//!
//! ```
//! use webmcp_core::Tool;
//! use webmcp_core::adapter::{Middleware, Framework, Routes, Settings, Setup, Template};
//!
//! struct OneRoute;
//!
//! impl Routes for OneRoute {
//!     fn locate(&self, method: &str, path: &Template) -> Option<Template> {
//!         Template::parse("/notes/{note}").ok().filter(|own| method == "GET" && own.shape() == path.shape())
//!     }
//!
//!     fn taking(&self, _path: &str) -> Option<Template> {
//!         None
//!     }
//!
//!     fn middleware_beyond_list(&self, _method: &str, _path: &Template) -> Vec<Middleware> {
//!         Vec::new()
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

mod api_docs;
mod handler_types;
mod provider_types;
mod sign_in_types;

pub use bytes::Bytes;

#[doc(hidden)]
pub use self::provider_types::NOT_ALLOWED;

pub use crate::browser::Manifest;
pub use crate::call::{BodyStream, EventStream, Exchange, Misrouted, Response};
pub use crate::catalogue::Middleware;
pub use crate::declare::Framework;
pub use crate::http::Message;
pub use crate::http::header::TOOL_HEADER;
pub use crate::http::template::Template;
pub use crate::mcp::{Responder, Responding, respond};
pub use crate::site::Site;
pub use crate::startup::{OwnRoute, Routes, Settings, Setup};
