//! The `Tools` extractor and the `Manifest` response, which a provider takes and returns.

use std::future::{Ready, ready};

use actix_web::body::BoxBody;
use actix_web::dev::Payload;
use actix_web::error::InternalError;
use actix_web::{Error, FromRequest, HttpMessage, HttpRequest, HttpResponse, Responder};
use webmcp_core::adapter;

use crate::response::Outgoing;

webmcp_core::provider_types!();

impl FromRequest for Tools {
    type Error = Error;
    type Future = Ready<Result<Self, Error>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let unavailable = || {
            InternalError::from_response(
                "no tools here",
                adapter::Manifest::unavailable::<Outgoing>().into_native(),
            )
            .into()
        };
        ready(
            request
                .extensions()
                .get()
                .cloned()
                .map(Self)
                .ok_or_else(unavailable),
        )
    }
}

impl Responder for Manifest {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        self.0.into_response::<Outgoing>().into_native()
    }
}
