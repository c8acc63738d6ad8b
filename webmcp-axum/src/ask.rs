//! The `Ask` extractor and the `Question` response, which let a handler ask the user for input.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use webmcp_core::__private::Asker;
use webmcp_core::reads;

use crate::input::ToolInput;
use crate::response::Outgoing;

webmcp_core::ask_types!();

impl<S: Sync> FromRequestParts<S> for Ask {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(Asker::of(parts.extensions.get())))
    }
}

impl ToolInput for Ask {
    type Reads = reads::Answers;
}

impl IntoResponse for Question {
    fn into_response(self) -> Response {
        self.0.to_response::<Outgoing>().0
    }
}
