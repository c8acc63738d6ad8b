//! The `Progress` extractor, which lets a handler report the progress of a long call.

use std::convert::Infallible;
use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpMessage, HttpRequest};

use crate::input::ToolInput;

webmcp_core::progress_type!();

impl FromRequest for Progress {
    type Error = Infallible;
    type Future = Ready<Result<Self, Infallible>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self::of(request.extensions().get())))
    }
}

impl ToolInput for Progress {
    type Reads = ();
}
