//! The tests of the feature `utoipa`, with version 5 of that crate.

#[expect(dead_code, reason = "these tests use only some of the helpers")]
#[path = "../tests/it/support.rs"]
mod support;
#[path = "../tests/it/declare/utoipa_and_serde.rs"]
mod utoipa_and_serde;
#[path = "../tests/it/declare/utoipa_types.rs"]
mod utoipa_types;
