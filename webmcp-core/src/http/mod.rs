//! HTTP helpers that know nothing about tools: headers, paths, media types, bodies and JSON text.

pub(crate) mod body;
pub(crate) mod cache;
pub(crate) mod events;
pub(crate) mod header;
#[cfg(feature = "html")]
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod link;
pub(crate) mod media;
pub(crate) mod method;
pub(crate) mod path;
#[cfg_attr(not(feature = "ask"), path = "seal_stub.rs")]
pub(crate) mod seal;
pub(crate) mod template;
pub(crate) mod tenant;
pub(crate) mod uri;

mod message;

pub use self::message::Message;
pub(crate) use self::message::{header_text, header_values, joined_header};
