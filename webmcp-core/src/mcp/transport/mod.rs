//! How messages travel. Statuses, headers and cookies are known here and nowhere else in `mcp`.

mod asking;
mod direct;
mod headers;
mod http;
mod http_call;
mod origin;
mod progress;
mod receive;
mod responder;
mod response;
mod session;
mod stream;
mod waiting;

#[cfg(feature = "stdio")]
pub(crate) mod stdio;

pub(crate) use self::direct::{call_directly, request_directly};
pub(crate) use self::http::Endpoint;
pub(crate) use self::origin::Origins;
pub use self::responder::{Responder, respond};
