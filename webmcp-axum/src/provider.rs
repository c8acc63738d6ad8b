//! The `Tools` extractor and the `Manifest` response, which a provider takes and returns.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use webmcp_core::adapter;

use crate::response::Outgoing;

webmcp_core::provider_types!();

impl<S: Sync> FromRequestParts<S> for Tools {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Response> {
        parts
            .extensions
            .get()
            .cloned()
            .map(Self)
            .ok_or_else(|| adapter::Manifest::unavailable::<Outgoing>().0)
    }
}

impl IntoResponse for Manifest {
    fn into_response(self) -> Response {
        self.0.into_response::<Outgoing>().0
    }
}
