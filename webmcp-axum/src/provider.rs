use std::convert::Infallible;
use std::future::{Ready, ready};
use std::task::{Context, Poll};

use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use tower_service::Service;
use webmcp_core::{ToolSet, adapter};

use crate::response::Outgoing;

webmcp_core::provider_types!();

impl<S: Sync> FromRequestParts<S> for Tools {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Response> {
        parts.extensions.get().cloned().map(Self).ok_or_else(|| adapter::Manifest::unavailable::<Outgoing>().0)
    }
}

impl IntoResponse for Manifest {
    fn into_response(self) -> Response {
        self.0.into_response::<Outgoing>().0
    }
}

/// The gate of an app with no provider.
#[derive(Clone)]
pub(crate) struct AdmitAll;

impl Service<Request> for AdmitAll {
    type Response = Response;
    type Error = Infallible;
    type Future = Ready<Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Self::Future {
        ready(Ok(admit(request)))
    }
}

/// The response takes over the request's maps, emptied, rather than allocate its own. hyper then reads the next
/// request into the one for headers, which is large enough.
fn admit(request: Request) -> Response {
    let (Parts { mut headers, mut extensions, .. }, _) = request.into_parts();
    let Some(tools) = extensions.remove::<ToolSet>() else { return adapter::Manifest::unavailable::<Outgoing>().0 };
    headers.clear();
    extensions.clear();
    extensions.insert(tools);
    let mut response = Response::default();
    (*response.headers_mut(), *response.extensions_mut()) = (headers, extensions);
    response
}
