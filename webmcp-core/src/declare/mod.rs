//! From a descriptor, a builder or an OpenAPI document to a tool.
//!
//! Each of the three fills in a [`ToolBuilder`]. Once its route is known, `layout` makes arguments of
//! its inputs, and `assemble` checks the whole and gives a [`Tool`](crate::Tool).

pub mod reads;

pub(crate) mod handler;
#[cfg(feature = "openapi")]
pub(crate) mod openapi;
#[cfg(feature = "openapi")]
pub(crate) mod worker_cache;

mod assemble;
mod builder;
mod constructors;
mod custom_schema;
mod feature_stubs;
mod file;
mod framework;
mod hidden_fields;
mod hidden_inputs;
mod inputs;
mod layout;
mod lints;
mod naming;
mod path;
mod results;
mod roles;
mod search;
mod write_names;

pub(crate) use self::builder::DeclaredKind;
pub use self::builder::ToolBuilder;
pub use self::framework::Framework;
pub(crate) use self::roles::completing;
pub(crate) use self::search::search;
