//! The MCP surface: a stateless endpoint, for revision 2026-07-28 and the three before it.
//!
//! A `transport` reads a message of the `protocol` and hands it to `methods`, then writes the
//! outcome.

mod methods;
mod protocol;
mod transport;

pub(crate) use self::methods::tools::listed_size;
pub(crate) use self::methods::{About, Server};
#[cfg(feature = "stdio")]
pub(crate) use self::transport::stdio;
pub(crate) use self::transport::{Endpoint, Origins, call_directly, request_directly};
pub use self::transport::{Responder, Responding, respond};
