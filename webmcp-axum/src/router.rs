//! A wrapper around Axum's `Router` that records its routes.

use std::any::{Any, type_name};
use std::convert::Infallible;
use std::task::{Context, Poll};

use axum::BoxError;
use axum::body::{Bytes, HttpBody};
use axum::extract::Request;
use axum::handler::Handler;
use axum::response::{IntoResponse, Response};
use axum::routing::future::RouteFuture;
use axum::routing::{Route, RouterAsService, RouterIntoService};
use tower_layer::Layer;
use tower_service::Service;

use crate::mount::WebMcp;
use crate::record::{Record, RecordKind, add_layer};
use crate::routing::MethodRouter;

/// A replacement for [`axum::Router`] that records the routes of `#[webmcp_tool]` handlers.
///
/// Each method behaves like the Axum method of the same name, and also accepts Axum's own routers.
/// To serve the router, pass it to [`finish`](crate::finish).
///
/// ```
/// use webmcp_axum::{Router, WebMcp, routing::get, webmcp_tool};
///
/// /// List the notes.
/// #[webmcp_tool]
/// async fn list_notes() {}
///
/// let api = Router::new().route("/notes", get(list_notes));
/// let pages = axum::Router::new().route("/", axum::routing::get("Welcome"));
/// let app = webmcp_axum::finish(Router::new().nest("/api", api).merge(pages).webmcp(WebMcp::new().mcp("/mcp")))?;
/// assert_eq!(app.catalogue().tools().next().unwrap().route(), Some(("GET", "/api/notes")));
/// # Ok::<_, webmcp_axum::SetupError>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Router<S = ()> {
    pub(crate) native: axum::Router<S>,
    pub(crate) records: Vec<Record>,
}

impl<S: Clone + Send + Sync + 'static> Router<S> {
    /// Creates an empty router, which responds to every request with `404 Not Found`.
    pub fn new() -> Self {
        Self {
            native: axum::Router::new(),
            records: Vec::new(),
        }
    }

    /// Mounts the manifest and the MCP endpoint as ordinary routes, so layers that you add
    /// afterwards apply to them too.
    #[track_caller]
    pub fn webmcp(self, webmcp: WebMcp<S>) -> Self {
        let (routes, settings) = webmcp.into_routes();
        let native = routes
            .into_iter()
            .fold(axum::Router::new(), |native, (path, provider)| {
                native.route(&path, provider)
            });
        self.merge(Self {
            native,
            records: vec![Record::new(RecordKind::Mount(Box::new(settings)))],
        })
    }

    /// Adds a route.
    #[track_caller]
    pub fn route(mut self, path: &str, method_router: impl Into<MethodRouter<S>>) -> Self {
        let native = self.note(path, method_router.into());
        Self {
            native: self.native.route(path, native),
            ..self
        }
    }

    /// Moves the records of `method_router` into this router under `path`, and returns the
    /// underlying Axum method router.
    pub(crate) fn note(
        &mut self,
        path: &str,
        method_router: MethodRouter<S>,
    ) -> axum::routing::MethodRouter<S> {
        let MethodRouter { native, records } = method_router;
        self.records
            .extend(records.into_iter().map(|record| Record {
                path: path.to_owned(),
                ..record
            }));
        native
    }

    /// Adds a route that is handled by a service.
    #[track_caller]
    pub fn route_service<T>(mut self, path: &str, service: T) -> Self
    where
        T: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send + 'static>
            + Clone
            + Send
            + Sync
            + 'static,
    {
        self.records.push(Record {
            path: path.to_owned(),
            ..Record::route(type_name::<T>, None)
        });
        Self {
            native: self.native.route_service(path, service),
            ..self
        }
    }

    /// Adds the routes of `router` under a prefix.
    #[track_caller]
    pub fn nest(mut self, path: &str, router: impl Into<Self>) -> Self {
        let Self {
            native,
            mut records,
        } = router.into();
        records.iter_mut().for_each(|record| record.nest(path));
        self.records.extend(records);
        Self {
            native: self.native.nest(path, native),
            ..self
        }
    }

    /// Adds a service under a prefix. The routes inside a service cannot be listed, so they cannot
    /// be tools.
    #[track_caller]
    pub fn nest_service<T>(mut self, path: &str, service: T) -> Self
    where
        T: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send + 'static>
            + Clone
            + Send
            + Sync
            + 'static,
    {
        self.report_hidden_tools(&service, "nest_service", "nest");
        Self {
            native: self.native.nest_service(path, service),
            ..self
        }
    }

    /// Adds the routes of `other`.
    #[track_caller]
    pub fn merge(mut self, other: impl Into<Self>) -> Self {
        let other = other.into();
        // If both routers have a `WebMcp`, Axum would panic on the duplicate routes. Skip the
        // merge, so that `finish` can return an error that explains the cause.
        let mounts_twice = other.is_mounted() && self.is_mounted();
        self.records.extend(other.records);
        if mounts_twice {
            self
        } else {
            Self {
                native: self.native.merge(other.native),
                ..self
            }
        }
    }

    /// Applies `layer` to the routes added so far, and to the fallback.
    pub fn layer<L>(mut self, layer: L) -> Self
    where
        L: Layer<Route> + Clone + Send + Sync + 'static,
        L::Service: Service<
                Request,
                Response: IntoResponse + 'static,
                Error: Into<Infallible> + 'static,
                Future: Send + 'static,
            >,
        L::Service: Clone + Send + Sync + 'static,
    {
        add_layer::<L>(&mut self.records);
        Self {
            native: self.native.layer(layer),
            ..self
        }
    }

    /// Applies `layer` to the routes added so far, but not to the fallback.
    #[track_caller]
    pub fn route_layer<L>(mut self, layer: L) -> Self
    where
        L: Layer<Route> + Clone + Send + Sync + 'static,
        L::Service: Service<
                Request,
                Response: IntoResponse + 'static,
                Error: Into<Infallible> + 'static,
                Future: Send + 'static,
            >,
        L::Service: Clone + Send + Sync + 'static,
    {
        add_layer::<L>(&mut self.records);
        Self {
            native: self.native.route_layer(layer),
            ..self
        }
    }

    /// Sets the handler for requests that match no route. Tool calls never reach it.
    #[track_caller]
    pub fn fallback<H: Handler<T, S>, T: 'static>(self, handler: H) -> Self {
        Self {
            native: self.native.fallback(handler),
            ..self
        }
    }

    /// Sets the service for requests that match no route. Tool calls never reach it.
    pub fn fallback_service<T>(mut self, service: T) -> Self
    where
        T: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send + 'static>
            + Clone
            + Send
            + Sync
            + 'static,
    {
        self.report_hidden_tools(&service, "fallback_service", "merge");
        Self {
            native: self.native.fallback_service(service),
            ..self
        }
    }

    /// Sets the handler for requests that match a route but none of its methods.
    pub fn method_not_allowed_fallback<H: Handler<T, S>, T: 'static>(self, handler: H) -> Self {
        Self {
            native: self.native.method_not_allowed_fallback(handler),
            ..self
        }
    }

    /// Removes the fallback.
    pub fn reset_fallback(self) -> Self {
        Self {
            native: self.native.reset_fallback(),
            ..self
        }
    }

    /// Allows path segments that start with `:` or `*`.
    pub fn without_v07_checks(self) -> Self {
        Self {
            native: self.native.without_v07_checks(),
            ..self
        }
    }

    /// Returns true if the router has at least one route.
    pub fn has_routes(&self) -> bool {
        self.native.has_routes()
    }

    /// Provides the state for the router.
    pub fn with_state<S2>(self, state: S) -> Router<S2> {
        Router {
            native: self.native.with_state(state),
            records: self.records,
        }
    }

    /// Borrows the router as a service, for tests. The service does not serve tools.
    pub fn as_service<B>(&mut self) -> RouterAsService<'_, B, S> {
        self.native.as_service()
    }

    /// Converts the router into a service, for tests. The service does not serve tools.
    pub fn into_service<B>(self) -> RouterIntoService<B, S> {
        self.native.into_service()
    }

    /// Returns the underlying Axum router, for an API that requires that type. The recorded routes
    /// are discarded, so the handlers are no longer tools unless you declare their routes with
    /// [`Tool::handler`](crate::Tool::handler).
    pub fn into_native(self) -> axum::Router<S> {
        self.native
    }

    fn is_mounted(&self) -> bool {
        self.records
            .iter()
            .any(|record| matches!(record.what, RecordKind::Mount(_)))
    }

    fn report_hidden_tools(&mut self, service: &dyn Any, used: &str, instead: &str) {
        if service
            .downcast_ref::<Router>()
            .is_some_and(|router| router.records.iter().any(Record::is_ours))
        {
            let error = format!(
                "a router with tools is added with `{used}`, which hides its routes; use `{instead}`"
            );
            self.records.push(Record::new(RecordKind::Problem(error)));
        }
    }
}

/// Converts an Axum router. Its routes were not recorded, so its `#[webmcp_tool]` handlers need
/// [`WebMcp::discover`].
impl<S> From<axum::Router<S>> for Router<S> {
    fn from(native: axum::Router<S>) -> Self {
        Self {
            native,
            records: vec![Record::new(RecordKind::Foreign)],
        }
    }
}

impl<S> Clone for Router<S> {
    fn clone(&self) -> Self {
        Self {
            native: self.native.clone(),
            records: self.records.clone(),
        }
    }
}

impl<S: Clone + Send + Sync + 'static> Default for Router<S> {
    fn default() -> Self {
        Self::new()
    }
}

/// Serves the app's ordinary routes, so that existing tests keep working. To serve tools, use
/// [`finish`](crate::finish).
impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static> Service<Request<B>>
    for Router
{
    type Response = Response;
    type Error = Infallible;
    type Future = RouteFuture<Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        self.native.call(request)
    }
}
