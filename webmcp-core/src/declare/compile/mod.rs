//! Turns a declaration into a tool, once its route is known.

mod custom_schema;
mod definition;
mod layout;
mod local;
mod naming;
mod output;
mod path;
mod request;
mod tenant;

pub(crate) use self::local::compile_local;
pub(crate) use self::request::compile_request;
