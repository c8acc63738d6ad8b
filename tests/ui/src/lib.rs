//! What must fail to compile, each with one clear error, and what must compile.
//!
//! After a change to a message, `TRYBUILD=overwrite cargo test -p webmcp-ui-tests` renews the snapshots.

#[test]
fn compile_time_checks() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("fail/*.rs");
    cases.pass("pass/*.rs");
}
