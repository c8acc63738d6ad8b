//! What only version 6 of utoipa can declare.

use axum::extract::RawQuery;
use serde_json::json;
use webmcp_axum::routing::get;
use webmcp_axum::{Caller, Router, webmcp_tool};

use crate::support::{assert_refused, finish, success, webmcp};

#[derive(serde::Serialize, utoipa::ToSchema)]
struct Filter {
    words: String,
    page: Option<u32>,
}

#[tokio::test]
async fn a_query_string_parameter_stands_for_its_fields() {
    /// Searches.
    #[webmcp_tool]
    #[utoipa::path(get, path = "/", params(("filter" = inline(Filter), QueryString)))]
    async fn search(RawQuery(query): RawQuery) -> String {
        query.unwrap()
    }
    let app = finish(Router::new().route("/", get(search)));
    assert_eq!(
        success(
            app.call_tool("search", json!({ "words": "a" }), &Caller::new())
                .await
        ),
        "words=a"
    );

    /// Searches.
    #[webmcp_tool]
    #[utoipa::path(get, path = "/", params(("filter" = Filter, QueryString)))]
    async fn only_named() {}
    let outcome = webmcp_axum::finish(Router::new().route("/", get(only_named)).webmcp(webmcp()));
    assert_refused(outcome, &[&["`inline(Filter)`"]]);
}
