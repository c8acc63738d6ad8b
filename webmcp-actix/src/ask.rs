//! The `Ask` extractor and the `Question` response, which let a handler ask the user for input.

use std::convert::Infallible;
use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::http::StatusCode;
use actix_web::{FromRequest, HttpMessage, HttpRequest, HttpResponse, ResponseError};
use webmcp_core::__private::Asker;
use webmcp_core::reads;

use crate::input::ToolInput;
use crate::response::Outgoing;

webmcp_core::ask_types!();

impl FromRequest for Ask {
    type Error = Infallible;
    type Future = Ready<Result<Self, Infallible>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self(Asker::of(request.extensions().get()))))
    }
}

impl ToolInput for Ask {
    type Reads = reads::Answers;
}

impl ResponseError for Question {
    fn status_code(&self) -> StatusCode {
        self.error_response().status()
    }

    fn error_response(&self) -> HttpResponse {
        self.0.to_response::<Outgoing>().into_native()
    }
}
