//! Finds the mistakes in a declaration. Nothing here changes it.

mod hidden_fields;
pub(super) mod hidden_inputs;
mod lints;
