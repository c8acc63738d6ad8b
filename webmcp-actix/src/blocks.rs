//! The `Blocks` and `Messages` responses, for rich tool results and for prompts.

use actix_web::body::BoxBody;
use actix_web::{HttpRequest, HttpResponse, Responder};

use crate::response::Outgoing;

webmcp_core::rich_types!();

impl Responder for Blocks {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        self.0.into_response::<Outgoing>("content").into_native()
    }
}

impl Responder for Messages {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        self.0.into_response::<Outgoing>("messages").into_native()
    }
}
