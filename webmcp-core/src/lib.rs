//! The framework-agnostic part of webmcp: tools, schemas, manifests and the MCP endpoint.
//!
//! Apps depend on `webmcp-axum` or `webmcp-actix`, which re-export what they need from here. To
//! support another framework, start at [`adapter`].
//!
//! Data flows in one direction. A handler provides a *descriptor*, which is combined with the
//! handler's route to make a [`Tool`]. Tools are listed in a *manifest*. A call's arguments become
//! an HTTP request, and the response becomes a [`ToolResult`].

#![cfg_attr(docsrs, feature(doc_cfg))]

#[macro_use]
mod setters;

pub mod adapter;

/// The events of the audit log, which `WebMcp::on_call` gives to the app.
pub mod audit {
    pub use crate::call::event::{
        CallEvent, Event, Outcome, Reason, SignInEvent, SignInKind, SignInReason,
    };
}

mod auth;
mod browser;
mod call;
mod catalogue;
mod declare;
mod error;
mod http;
mod json;
mod mcp;
mod schema;
#[cfg_attr(not(feature = "ask"), path = "seal/stub.rs")]
mod seal;
mod site;
mod startup;
mod tool;

pub use self::auth::ProtectedResource;
#[cfg(feature = "sign-in")]
pub use self::auth::sign_in;
pub use self::call::Caller;
pub use self::catalogue::{Catalogue, Change, Changes};
#[cfg(feature = "openapi")]
pub use self::declare::openapi::OpenApi;
pub use self::declare::{ToolBuilder, reads};
pub use self::error::{BindError, Problem, SetupError};
pub use self::http::Credentials;
pub use self::http::header::NamedHeader;
pub use self::tool::{AgentCall, AgentKey, Hints, Pass, Surface, Task, Tool, ToolResult, ToolSet};

/// Items that the macros and the two adapters of this workspace need. This is not a public API.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "inventory")]
    pub use inventory;
    pub use linkme;
    pub use schemars::JsonSchema;
    pub use serde::Serialize;
    pub use serde::de::DeserializeOwned;
    pub use serde_json::Value;
    pub use tracing::Span;

    pub use crate::adapter::NOT_ALLOWED;
    #[cfg(feature = "ask")]
    pub use crate::call::ask::{Asker, OpenQuestion};
    pub use crate::call::{BlockList, is_success};
    pub use crate::declare::handler::*;
    pub use crate::declare::reads::hidden::{HasSchema, TypedPart};
    pub use crate::http::header::{is_header_name, is_showable, is_supplied, read_header};
    pub use crate::register_handler;
    pub use crate::tool::{LookupCache, ProgressReporter, is_tool_name};
}
