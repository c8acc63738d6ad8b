//! Builds tools from handler descriptors, hand-written builders and OpenAPI documents.
//!
//! Each of these sources fills in a [`ToolBuilder`]. Once the route is known, `check` finds its
//! mistakes, and `compile` turns it into a [`Tool`](crate::Tool).

pub mod reads;

pub(crate) mod handler;
#[cfg(feature = "openapi")]
pub(crate) mod openapi;
#[cfg(feature = "openapi")]
pub(crate) mod worker_cache;

mod builder;
mod check;
mod compile;
mod file;
mod framework;
mod inputs;
mod search;
#[cfg(feature = "utoipa")]
mod serde_check;
mod title;
mod write_names;

pub(crate) use self::builder::DeclaredKind;
pub use self::builder::ToolBuilder;
pub(crate) use self::builder::completing;
pub(crate) use self::builder::views::PAGE_VIEW_URI;
#[cfg(feature = "html")]
pub(crate) use self::builder::views::page_view;
pub(crate) use self::check::warnings;
pub(crate) use self::compile::{compile_local, compile_request};
pub(crate) use self::file::add_upload;
pub use self::framework::Framework;
pub(crate) use self::search::search;
