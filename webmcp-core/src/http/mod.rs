//! HTTP helpers that know nothing about tools: headers, paths, media types and bodies.

pub(crate) mod body;
pub(crate) mod cache;
pub(crate) mod events;
pub(crate) mod header;
#[cfg(feature = "html")]
pub(crate) mod html;
pub(crate) mod link;
pub(crate) mod media;
pub(crate) mod method;
pub(crate) mod path;
pub(crate) mod template;
pub(crate) mod tenant;
pub(crate) mod uri;

mod credentials;
mod message;

pub use self::credentials::Credentials;
pub use self::message::Message;
pub(crate) use self::message::{header_text, header_values, joined_header};
