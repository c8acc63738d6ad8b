//! Compiles every Rust sample in the README and the manual, and serves the tests as a second crate
//! with a handler.

/// Answer from another crate.
#[webmcp_axum::webmcp_tool(route = "GET /from-another-crate")]
pub async fn from_another_crate() {}

macro_rules! pages {
    ($($name:ident $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md",
    adopting "docs/adopting.md",
    architecture "docs/architecture.md",
    attribute "docs/attribute.md",
    browser "docs/browser.md",
    context "docs/context.md",
    contributing "docs/contributing.md",
    files "docs/files.md",
    inputs_and_results "docs/inputs-and-results.md",
    limits "docs/limits.md",
    long_calls "docs/long-calls.md",
    mcp "docs/mcp.md",
    openapi "docs/openapi.md",
    operations "docs/operations.md",
    pages "docs/pages.md",
    performance "docs/performance.md",
    production "docs/production.md",
    publishing "docs/publishing.md",
    resources "docs/resources.md",
    security "docs/security.md",
    sign_in "docs/sign-in.md",
    utoipa "docs/utoipa.md",
    walk_through "docs/walk-through.md",
}
