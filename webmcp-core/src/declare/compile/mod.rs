//! Turns a declaration into a tool.

mod custom_schema;
mod layout;
mod naming;
mod path;
mod request;
