//! Aliases, wrappers and headers that need no mapping, under the strictest lints.
#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    unused,
    unused_qualifications,
    unused_results,
    unreachable_pub,
    rust_2018_idioms
)]

use axum::extract::rejection::JsonRejection;
use axum::extract::{Json, Path};
use axum_extra::TypedHeader;
use axum_extra::extract::WithRejection;
use axum_extra::headers::authorization::Bearer;
use axum_extra::headers::{Authorization, IfMatch, UserAgent};
use webmcp_axum::{Header, NamedHeader};

type Id = Path<u64>;

#[derive(NamedHeader)]
#[header("Accept-Language")]
struct Language(String);

#[webmcp_axum::webmcp_tool]
async fn r#type(
    _id: Id,
    _token: TypedHeader<Authorization<Bearer>>,
    _client: TypedHeader<UserAgent>,
    _version: Option<TypedHeader<IfMatch>>,
    Header(language): Header<Language>,
    _body: WithRejection<Json<String>, JsonRejection>,
) -> String {
    language.0
}

/// Its name is a unit struct, which no generated `let` may collide with.
#[webmcp_actix::webmcp_tool(headers = { version: actix_web::http::header::IfMatch })]
#[actix_web::put("/tool")]
async fn tool(_version: actix_web::web::Header<actix_web::http::header::IfMatch>) -> &'static str {
    ""
}

fn main() {}
