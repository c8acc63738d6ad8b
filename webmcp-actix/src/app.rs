//! The app that is wrapped, and how a request is sent through it.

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
use crate::path_filter::PathFilter;
use crate::response::Outgoing;
use crate::route_map::RouteMap;

/// The service of an Actix app, whatever its middleware makes of the body.
pub trait InnerService:
    Service<Request, Response = ServiceResponse<Self::Body>, Error = Error> + 'static
{
    /// The body of its responses.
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
    /// By the tool's name.
    pub(crate) targets: HashMap<String, Target>,
}

pub(crate) struct Target {
    pub(crate) template: Template,
    /// The handler that notes a call's arrival, if the tool has such a one.
    pub(crate) handler: Option<TypeId>,
    /// The name of its resource, if that is known.
    pub(crate) resource: Option<String>,
    /// The markers of the scopes of ours that hold its route.
    pub(crate) scopes: Rc<[String]>,
    /// Made for the first call, so that start-up does not compare every route with every other.
    pub(crate) filter: OnceCell<PathFilter>,
}

impl<S: InnerService> WorkerApp<S> {
    pub(crate) async fn send(&self, request: Request) -> Outgoing {
        self.route(request).await.1
    }

    /// The response, with the request as routing left it. An error has none, and comes from middleware.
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

/// A new request comes from a pool, with the last one's URI and peer.
pub(crate) fn blank_request() -> Request {
    let mut request = Request::new();
    *request.head_mut() = actix_http::RequestHead::default();
    request
}
