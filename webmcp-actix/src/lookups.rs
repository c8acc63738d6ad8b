//! The `Lookups` extractor.

use std::convert::Infallible;
use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpMessage, HttpRequest};

use crate::input::ToolInput;

webmcp_core::lookups_type!();

impl FromRequest for Lookups {
    type Error = Infallible;
    type Future = Ready<Result<Self, Infallible>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let extensions = request.extensions();
        ready(Ok(Self::of(extensions.get(), extensions.get())))
    }
}

impl ToolInput for Lookups {
    type Reads = ();
}
