//! The `Header` extractor.

use std::ops::Deref;

use axum::extract::{FromRequestParts, OptionalFromRequestParts};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use webmcp_core::__private::read_header;
use webmcp_core::NamedHeader;

/// Extracts a [`NamedHeader`](trait@NamedHeader). If the header is missing or invalid, the request
/// is rejected with `400 Bad Request`. Use `Option<Header<T>>` to allow a missing header.
///
/// ```
/// use webmcp_axum::{Header, NamedHeader, webmcp_tool};
///
/// /// Who is writing.
/// #[derive(NamedHeader)]
/// #[header("X-Agent-Name")]
/// struct AgentName(String);
///
/// /// Say who is calling.
/// #[webmcp_tool(headers = { agent_name: AgentName })]
/// async fn whoami(Header(AgentName(name)): Header<AgentName>) -> String {
///     name
/// }
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header<T>(pub T);

impl<T> Deref for Header<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

fn parse<T: NamedHeader>(value: Option<&HeaderValue>) -> Result<Header<T>, (StatusCode, String)> {
    read_header(value.map(HeaderValue::as_bytes))
        .map(Header)
        .map_err(|text| (StatusCode::BAD_REQUEST, text))
}

impl<T: NamedHeader, S: Sync> FromRequestParts<S> for Header<T> {
    type Rejection = (StatusCode, String);

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        parse(parts.headers.get(T::NAME))
    }
}

impl<T: NamedHeader, S: Sync> OptionalFromRequestParts<S> for Header<T> {
    type Rejection = (StatusCode, String);

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Option<Self>, Self::Rejection> {
        parts
            .headers
            .get(T::NAME)
            .map(|value| parse(Some(value)))
            .transpose()
    }
}
