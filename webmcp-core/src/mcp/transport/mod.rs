//! How messages travel. Statuses, headers and cookies are known here and nowhere else in `mcp`.

mod answer;
mod direct;
mod gate;
mod head;
mod headers;
mod http;
mod origin;
mod outbox;
mod output;
#[cfg(feature = "stdio")]
pub(crate) mod stdio;
mod stream;

pub(crate) use self::direct::{call_directly, request_directly};
pub(crate) use self::http::Endpoint;
pub(crate) use self::origin::Origins;
pub use self::stream::{Events, Outlet};
