//! Ensures that a tool call runs the tool's own route, or no route at all.
//!
//! Actix has no hook between routing and the handler, so several mechanisms work together:
//!
//! - Start-up rejects routes that differ only by a scope's guard (`scopes.rs`).
//! - A `PathFilter` rejects a path that an earlier route could match (`path_filter.rs`).
//! - A service that rejects tool calls is registered after each guarded route or scope that this
//!   crate records, and before default services.
//! - The last guard on the tool's own route records that the call arrived. A misrouted call that
//!   the other mechanisms miss therefore still ends in an error.
//!
//! Middleware, such as a cache, may respond to a call itself. How far routing got distinguishes
//! that case from a response by the wrong handler.

use std::any::TypeId;
use std::cell::Cell;
use std::fmt;
use std::future::ready;
use std::rc::Rc;

use actix_service::{Service, ServiceFactory, apply_fn_factory};
use actix_web::dev::{HttpServiceFactory, ServiceRequest, ServiceResponse};
use actix_web::guard::{Guard, GuardContext, fn_guard};
use actix_web::{Error, HttpMessage, HttpResponse, web};
use futures_util::future::Either;

use crate::route_map::{MARKER, REFUSING_RESOURCE, REFUSING_SCOPE};

/// A request extension that marks a request whose path fits the mount, but belongs to the app.
pub(crate) struct AppsRequest;

/// Returns the guard for webmcp's own resources, so that a later route such as `/files/{name}` gets
/// `/files/mcp` although the endpoint is at `/{org}/mcp`.
pub(crate) fn not_the_apps() -> impl Guard {
    fn_guard(|request| !request.req_data().contains::<AppsRequest>())
}

/// A request extension that says where a call must go, and records how far it got.
pub(crate) struct Destination {
    /// The handler whose guard records that the call has arrived, if the tool's route has such a
    /// guard.
    pub(crate) handler: Option<TypeId>,
    /// The marker names of the scopes that contain the tool's route and were made with our
    /// `web::scope`.
    pub(crate) scopes: Rc<[String]>,
    pub(crate) stage: Rc<Cell<Stage>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Unrouted,
    /// The call has passed all middleware, so a handler or a default service will respond to it.
    Routed,
    Arrived,
    /// The call was stopped before any handler ran.
    Refused,
}

/// Returns the first guard for an annotated handler's route. The guard records that a call has
/// passed all middleware.
pub(crate) fn routed() -> impl Guard {
    fn_guard(|request| {
        if let Some(Destination { stage, .. }) = request.req_data().get()
            && stage.get() == Stage::Unrouted
        {
            stage.set(Stage::Routed);
        }
        true
    })
}

/// Runs `reached_handler` as the last guard on the route of the handler `H`.
#[doc(hidden)]
pub fn reached<H: 'static>(request: &GuardContext<'_>) -> bool {
    reached_handler(TypeId::of::<H>(), request)
}

/// Returns false if the request is a tool call for a different handler. If the call is for
/// `handler`, records that it has arrived.
pub(crate) fn reached_handler(handler: TypeId, request: &GuardContext<'_>) -> bool {
    let extensions = request.req_data();
    let Some(Destination {
        handler: Some(expected),
        stage,
        ..
    }) = extensions.get()
    else {
        return true;
    };
    if *expected == handler {
        stage.set(Stage::Arrived);
    }
    *expected == handler
}

/// Returns a guard that matches the tool calls for which `is_meant` returns true, and marks them as
/// refused.
fn refusing(is_meant: impl Fn(&Destination) -> bool + 'static) -> impl Guard {
    fn_guard(
        move |request| match request.req_data().get::<Destination>() {
            Some(destination) if is_meant(destination) => {
                destination.stage.set(Stage::Refused);
                true
            }
            _ => false,
        },
    )
}

/// Returns a resource that rejects the calls that fail the guards of a tool's route, so that they
/// cannot fall through to a later route.
pub(crate) fn refusing_resource(handler: TypeId, path: &str) -> impl HttpServiceFactory + use<> {
    web::resource(path)
        .name(REFUSING_RESOURCE)
        .guard(refusing(move |call| call.handler == Some(handler)))
        .to(HttpResponse::BadRequest)
}

/// Returns a scope that rejects the calls under `prefix` for which `is_meant` returns true, so that
/// they cannot fall through to a later route or the default service.
pub(crate) fn refusing_scope(
    prefix: &str,
    is_meant: impl Fn(&Destination) -> bool + 'static,
) -> actix_web::Scope {
    web::scope(prefix)
        .guard(refusing(is_meant))
        .service(marker(REFUSING_SCOPE))
        .default_service(web::to(HttpResponse::BadRequest))
}

/// Returns a marker: a resource that never matches a request, and whose position in the route map
/// shows which scope it was registered in.
pub(crate) fn marker(name: &str) -> actix_web::Resource {
    web::resource(MARKER).name(name).guard(fn_guard(|_| false))
}

/// Wraps a default service so that it never runs for a tool call.
pub(crate) fn refusing_calls<U>(
    service: U,
) -> impl ServiceFactory<
    ServiceRequest,
    Config = (),
    Response = ServiceResponse,
    Error = Error,
    InitError = U::InitError,
>
where
    U: ServiceFactory<
            ServiceRequest,
            Config = (),
            Response = ServiceResponse,
            Error = Error,
            InitError: fmt::Debug,
        >,
{
    apply_fn_factory(service, |request: ServiceRequest, service: &U::Service| {
        let stage = request
            .extensions()
            .get::<Destination>()
            .map(|call| Rc::clone(&call.stage));
        let Some(stage) = stage else {
            return Either::Left(service.call(request));
        };
        stage.set(Stage::Refused);
        Either::Right(ready(Ok(request.into_response(HttpResponse::BadRequest()))))
    })
}
