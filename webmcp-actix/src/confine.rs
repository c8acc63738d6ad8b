//! A call runs its own route or nothing.
//!
//! Actix has no hook between routing and the handler, so this takes several parts:
//!
//! - Start-up refuses routes that only a scope's guard tells apart (`scopes.rs`).
//! - A `PathFilter` refuses a path that an earlier route could take (`path_filter.rs`).
//! - A service that refuses calls stands after each guarded route or scope of ours, and before default services.
//! - A last guard on the tool's own route reports that the call arrived. So whatever the other parts cannot see
//!   still ends as an error.
//!
//! Middleware may answer a call itself, as a cache does. That is told from another handler's answer
//! by how far routing had come.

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

use crate::route_map::{MARKER, REFUSING_SCOPE};

/// A request extension that says where a call must go, and records how far it got.
pub(crate) struct Destination {
    /// The handler that reports the call's arrival, if the tool has such a one.
    pub(crate) handler: Option<TypeId>,
    /// The markers of the scopes of ours that hold the tool's route.
    pub(crate) scopes: Rc<[String]>,
    pub(crate) stage: Rc<Cell<Stage>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Unrouted,
    /// The call is past all middleware, so some handler or default service answers it.
    Routed,
    Arrived,
    /// The call was stopped before any handler ran.
    Refused,
}

/// The first guard on an annotated handler's route. It reports that a call is past all middleware.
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

/// The last guard on the route of the handler `H`.
#[doc(hidden)]
pub fn reached<H: 'static>(request: &GuardContext<'_>) -> bool {
    reached_handler(TypeId::of::<H>(), request)
}

/// Turns away a call that is meant for another handler, and reports the arrival of one that is meant for this.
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

/// A guard that takes the calls that `is_meant` picks, and reports them as refused.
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

/// Takes the calls that the guards of a tool's route turn away, before a later route can.
pub(crate) fn refusing_resource(handler: TypeId, path: &str) -> impl HttpServiceFactory + use<> {
    web::resource(path)
        .guard(refusing(move |call| call.handler == Some(handler)))
        .to(HttpResponse::BadRequest)
}

/// Takes the calls under `prefix` that `is_meant` picks, before a later route or the default service can.
pub(crate) fn refusing_scope(
    prefix: &str,
    is_meant: impl Fn(&Destination) -> bool + 'static,
) -> actix_web::Scope {
    web::scope(prefix)
        .guard(refusing(is_meant))
        .service(marker(REFUSING_SCOPE))
        .default_service(web::to(HttpResponse::BadRequest))
}

/// Returns a resource that takes no request, and shows in the route map which scope it is in.
pub(crate) fn marker(name: &str) -> actix_web::Resource {
    web::resource(MARKER).name(name).guard(fn_guard(|_| false))
}

/// Wraps a default service so that it never runs for a call.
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
