//! Holds a worker's app, and sends requests and tool calls through it.

use std::any::TypeId;
use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::future::poll_fn;
use std::rc::Rc;

use actix_http::Request;
use actix_service::Service;
use actix_web::body::MessageBody;
use actix_web::dev::ServiceResponse;
use actix_web::{Error, HttpMessage, HttpRequest, HttpResponse};
use webmcp_core::__private::is_success;
use webmcp_core::AgentCall;
use webmcp_core::adapter::{Misrouted, Response, Site, Template};

use crate::confine::{Destination, Stage};
use crate::path_filter::{PathFilter, TakenPaths};
use crate::response::Outgoing;
use crate::route_map::RouteMap;

/// The service of an Actix app, with any response body type that its middleware produces.
///
/// Every such service implements this trait. Use it to name a started app, as in a helper for tests:
///
/// ```
/// use actix_web::App;
/// use webmcp_actix::{Finished, InnerService, WebMcp};
///
/// async fn started() -> Finished<impl InnerService> {
///     let app = App::new().service(WebMcp::new().mcp("/mcp"));
///     webmcp_actix::finish(app).start().await.unwrap()
/// }
/// # #[actix_web::main] async fn main() { assert_eq!(started().await.catalogue().tools().count(), 0); }
/// ```
pub trait InnerService:
    Service<Request, Response = ServiceResponse<Self::Body>, Error = Error> + 'static
{
    /// The type of the response body.
    type Body: MessageBody + 'static;
}

impl<
    S: Service<Request, Response = ServiceResponse<B>, Error = Error> + 'static,
    B: MessageBody + 'static,
> InnerService for S
{
    type Body = B;
}

pub(crate) struct WorkerApp<S> {
    pub(crate) app: S,
    pub(crate) site: Site,
    pub(crate) map: RouteMap,
    pub(crate) taken_paths: TakenPaths,
    /// The target of each tool, keyed by the tool's name.
    pub(crate) targets: HashMap<String, Target>,
}

pub(crate) struct Target {
    pub(crate) template: Template,
    /// The handler whose guard records that a call has arrived, if the tool's route has such a
    /// guard.
    pub(crate) handler: Option<TypeId>,
    /// The name of the tool's resource, if it is known.
    pub(crate) resource: Option<String>,
    /// The marker names of the scopes that contain the tool's route and were made with our
    /// `web::scope`.
    pub(crate) scopes: Rc<[String]>,
    /// The filter is built on the first call, so that start-up does not compare every route with
    /// every other route.
    pub(crate) filter: OnceCell<PathFilter>,
}

impl<S: InnerService> WorkerApp<S> {
    /// Sends a request that is meant for one of webmcp's own routes, such as the gate.
    pub(crate) async fn send(&self, request: Request) -> Outgoing {
        if self.taken_paths.contains(request.uri()) {
            return HttpResponse::NotFound()
                .body("this path names no valid tenant")
                .into();
        }
        self.route(request).await.1
    }

    /// Sends `request` through the app, and returns the routed request and the response. If
    /// middleware returns an error, there is no routed request.
    async fn route(&self, request: Request) -> (Option<HttpRequest>, Outgoing) {
        let sent = match poll_fn(|cx| self.app.poll_ready(cx)).await {
            Ok(()) => self.app.call(request).await,
            Err(error) => Err(error),
        };
        match sent.map(ServiceResponse::into_parts) {
            Ok((request, response)) => (Some(request), response.map_into_boxed_body().into()),
            Err(error) => (None, HttpResponse::from_error(error).into()),
        }
    }

    pub(crate) async fn send_confined(
        &self,
        request: Request,
        call: AgentCall,
    ) -> Result<Outgoing, Misrouted> {
        let Some(target) = self.targets.get(call.tool().name()) else {
            return Err(Misrouted);
        };
        let Target {
            template,
            handler,
            resource,
            scopes,
            filter,
        } = target;
        let filter = filter.get_or_init(|| {
            PathFilter::new(template, resource.as_deref(), handler.is_some(), &self.map)
        });
        if !filter.admits(request.uri(), template) {
            return Err(Misrouted);
        }
        let (stage, uri) = (Rc::new(Cell::new(Stage::Unrouted)), request.uri().clone());
        let destination = Destination {
            handler: *handler,
            scopes: Rc::clone(scopes),
            stage: Rc::clone(&stage),
        };
        request.extensions_mut().insert(destination);
        request.extensions_mut().insert(call.clone());
        let (routed, outgoing) = self.route(request).await;
        let is_own = match (stage.get(), routed) {
            (Stage::Refused, _) => return Err(Misrouted),
            (Stage::Arrived, _) | (Stage::Unrouted, None) => true,
            (_, Some(routed)) if handler.is_none() && filter.reached_own_resource(&routed) => true,
            (Stage::Unrouted, Some(routed)) => filter.ran_no_handler(&routed, uri.path()),
            (Stage::Routed, _) => false,
        };
        if is_own || !is_success(&call, outgoing.status()) {
            return Ok(outgoing);
        }
        let text = "another route answered, or may have, in place of the tool's handler, which did not run";
        Ok(HttpResponse::InternalServerError()
            .content_type("text/plain")
            .body(text)
            .into())
    }
}

/// Creates an empty request. Actix takes new requests from a pool, so the head is reset to clear
/// the previous request's URI and peer address.
pub(crate) fn blank_request() -> Request {
    let mut request = Request::new();
    *request.head_mut() = actix_http::RequestHead::default();
    request
}
