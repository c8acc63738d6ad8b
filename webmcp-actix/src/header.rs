//! The `Header` extractor.

use std::future::{Ready, ready};
use std::ops::Deref;

use actix_web::dev::Payload;
use actix_web::error::ErrorBadRequest;
use actix_web::http::header::HeaderValue;
use actix_web::{Error, FromRequest, HttpRequest};
use webmcp_core::__private::read_header;
use webmcp_core::NamedHeader;

/// Extracts a [`NamedHeader`](trait@NamedHeader). If the header is missing or invalid, the request
/// is rejected with `400 Bad Request`. `Option<Header<T>>` is `None` in both cases.
///
/// ```
/// use actix_web::get;
/// use webmcp_actix::{Header, NamedHeader, webmcp_tool};
///
/// /// Who is writing.
/// #[derive(NamedHeader)]
/// #[header("X-Agent-Name")]
/// struct AgentName(String);
///
/// /// Say who is calling.
/// #[webmcp_tool(headers = { agent_name: AgentName })]
/// #[get("/whoami")]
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

impl<T: NamedHeader> FromRequest for Header<T> {
    type Error = Error;
    type Future = Ready<Result<Self, Error>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(
            read_header(request.headers().get(T::NAME).map(HeaderValue::as_bytes))
                .map(Self)
                .map_err(ErrorBadRequest),
        )
    }
}
