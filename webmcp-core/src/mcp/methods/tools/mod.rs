//! Handles `tools/list` and `tools/call`.

mod call;
mod list;
mod structure;

pub(super) use self::call::{call, reply};
pub(crate) use self::list::listed_size;
pub(super) use self::list::{Listings, list};
pub(crate) use self::structure::structured;
