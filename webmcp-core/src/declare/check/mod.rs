//! Finds the mistakes in a declaration. Nothing here changes it.

mod definition;
mod hidden_fields;
mod hidden_inputs;
mod lints;
mod options;

pub(super) use self::definition::definition_errors;
pub(super) use self::lints::unnamed_query_of_write;
pub(crate) use self::lints::warnings;
pub(super) use self::options::{listing_errors, local_errors, plan_errors, request_errors};
