//! The `Progress` extractor, which lets a handler report the progress of a long call.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use crate::input::ToolInput;

webmcp_core::progress_type!();

impl<S: Sync> FromRequestParts<S> for Progress {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(parts.extensions.get()))
    }
}

impl ToolInput for Progress {
    type Reads = ();
}
