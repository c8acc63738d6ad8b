//! How messages travel. Statuses, headers and cookies are known here and nowhere else in `mcp`.

mod direct;
mod headers;
mod http;
mod progress;
mod receive;
mod repeat;
mod sessions;

#[cfg(feature = "stdio")]
pub(crate) mod stdio;

pub(crate) use self::direct::{call_directly, request_directly};
pub(crate) use self::http::{Endpoint, Origins};
pub use self::http::{Responder, Responding, respond};
