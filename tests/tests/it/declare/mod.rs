//! How handlers, builders and documents become tools.

mod functions;
mod handlers;
mod hints;
mod openapi;
mod rpc_style;
mod schemas;
mod untyped_inputs;
mod utoipa_6;
mod utoipa_and_serde;
mod utoipa_types;
