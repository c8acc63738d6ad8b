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
use actix_web::{Error, HttpMessage, HttpResponse};
use webmcp_core::__private::is_success;
use webmcp_core::AgentCall;
use webmcp_core::adapter::{Response, Site, Template, refuse};

use crate::confine::{Expected, Fence};
use crate::response::Outgoing;
use crate::route_map::RouteMap;

/// The service of an Actix app, whatever its middleware makes of the body.
pub trait InnerService: Service<Request, Response = ServiceResponse<Self::Body>, Error = Error> + 'static {
    /// The body of its responses.
    type Body: MessageBody + 'static;
}

impl<S: Service<Request, Response = ServiceResponse<B>, Error = Error> + 'static, B: MessageBody + 'static> InnerService
    for S
{
    type Body = B;
}

pub(crate) struct Shared<S> {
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
    /// Made for the first call, so that start-up does not compare every route with every other.
    pub(crate) fence: OnceCell<Fence>,
}

impl<S: InnerService> Shared<S> {
    pub(crate) async fn send(&self, request: Request) -> Outgoing {
        let sent = match poll_fn(|cx| self.app.poll_ready(cx)).await {
            Ok(()) => self.app.call(request).await,
            Err(error) => Err(error),
        };
        sent.map_or_else(HttpResponse::from_error, |response| response.into_parts().1.map_into_boxed_body()).into()
    }

    pub(crate) async fn send_confined(&self, request: Request, call: AgentCall) -> Outgoing {
        let Some(target) = self.targets.get(call.tool().name()) else { return refuse(&call) };
        let fence = target.fence.get_or_init(|| Fence::new(&target.template, target.resource.as_deref(), &self.map));
        if !fence.admits(request.uri(), &target.template, &self.map) {
            return refuse(&call);
        }
        let reached = Rc::new(Cell::new(target.handler.is_none()));
        if let Some(handler) = target.handler {
            request.extensions_mut().insert(Expected { handler, reached: Rc::clone(&reached) });
        }
        request.extensions_mut().insert(call.clone());
        let outgoing = self.send(request).await;
        // Middleware may refuse a call before it is routed, but nothing else may pass for its success.
        if reached.get() || !is_success(&call, outgoing.status()) {
            return outgoing;
        }
        let text = "middleware or another route answered in place of the tool's handler, which did not run";
        HttpResponse::InternalServerError().content_type("text/plain").body(text).into()
    }
}

/// A new request comes from a pool, with the last one's URI and peer.
pub(crate) fn blank_request() -> Request {
    let mut request = Request::new();
    *request.head_mut() = actix_http::RequestHead::default();
    request
}
