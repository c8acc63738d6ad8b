//! The `Lookups` extractor.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use crate::input::ToolInput;

webmcp_core::lookups_type!();

impl<S: Sync> FromRequestParts<S> for Lookups {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(parts.extensions.get(), parts.extensions.get()))
    }
}

impl ToolInput for Lookups {
    type Reads = ();
}
