//! A stateless, tools-only MCP endpoint, for revision 2026-07-28 and the three before it.

mod dispatch;
mod endpoint;
mod message;
mod oauth;
mod origin;
mod reply;
mod revision;

pub(crate) use self::endpoint::Endpoint;
pub use self::oauth::ProtectedResource;
pub(crate) use self::reply::listing_head;
