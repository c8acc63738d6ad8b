//! Handles `tools/list` and `tools/call`.

mod call;
mod list;
mod structure;

pub(super) use self::call::{CallResult, call, call_result, reply};
pub(crate) use self::list::listed_size;
pub(super) use self::list::{Listings, list};
pub(crate) use self::structure::structured;
