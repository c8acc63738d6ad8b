//! Runs the checks of `require` and `require_if` before the provider.

use std::any::type_name;

use actix_web::body::BoxBody;
use actix_web::dev::ServiceRequest;
use actix_web::error::ErrorUnauthorized;
use actix_web::middleware::{Next, from_fn};
use actix_web::web::ReqData;
use actix_web::{FromRequest, Route};
use webmcp_core::__private::NOT_ALLOWED;

/// Returns a route that runs `route` only if the extractor `E` succeeds and its value passes
/// `is_allowed`.
pub(crate) fn require<E: FromRequest + 'static>(
    route: Route,
    is_allowed: impl Fn(&E) -> bool + Clone + 'static,
) -> Route {
    route.wrap(from_fn(
        move |mut request: ServiceRequest, next: Next<BoxBody>| {
            let is_allowed = is_allowed.clone();
            async move {
                match request
                    .extract::<E>()
                    .await
                    .map(|extracted| is_allowed(&extracted))
                {
                    Ok(true) => next.call(request).await,
                    Err(rejection) if !is_request_data::<E>() => {
                        Ok(request.error_response(rejection))
                    }
                    _ => Ok(request.error_response(ErrorUnauthorized(NOT_ALLOWED))),
                }
            }
        },
    ))
}

/// Returns true for a `ReqData<T>`, which answers 500 if the auth middleware has found no user.
fn is_request_data<E>() -> bool {
    type_name::<E>().split('<').next() == type_name::<ReqData<()>>().split('<').next()
}
