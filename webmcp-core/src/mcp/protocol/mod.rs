//! The wire types that all methods share. Those of one method stand beside it, in `methods`.

pub(super) mod message;
pub(super) mod reply;

mod error;
mod revision;

pub(super) use self::error::{Code, RpcError};
pub(super) use self::revision::Revision;
