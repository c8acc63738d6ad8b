//! A stateless, tools-only MCP endpoint, for revision 2026-07-28 and the three before it.

#[path = "methods/mod.rs"]
mod dispatch;
#[path = "transport/http.rs"]
mod endpoint;
#[path = "protocol/message.rs"]
mod message;
mod oauth;
#[path = "transport/origin.rs"]
mod origin;
#[path = "protocol/reply.rs"]
mod reply;
#[path = "protocol/revision.rs"]
mod revision;

pub(crate) use self::endpoint::Endpoint;
pub use self::oauth::ProtectedResource;
pub(crate) use self::reply::listing_head;
