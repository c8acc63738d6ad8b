//! What an adapter for a web framework is built from.
//!
//! At start-up it describes the app's [`Routes`] to a [`Setup`] and gets a [`Site`]. It then wraps
//! the app from outside and asks [`Site::visit`] about each request. It also mounts the routes of
//! [`Settings::routes`] inside the app's middleware, and answers them with a [`Manifest`].
//!
//! The `hyper_adapter` example in the repository is a whole adapter in one file.

pub use bytes::Bytes;

pub use crate::browser::manifest::Manifest;
pub use crate::browser::watch;
pub use crate::call::{Exchange, Response, ToolRequest, refuse};
pub use crate::declare::Framework;
pub use crate::http::Message;
pub use crate::http::header::TOOL_HEADER;
pub use crate::http::template::Template;
pub use crate::site::{OwnRoute, Routes, Settings, Setup, Site, Visit};
