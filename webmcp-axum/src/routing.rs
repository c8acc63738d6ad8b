//! A replacement for [`axum::routing`] that records which handler serves each method.
//!
//! Each item behaves like the Axum item of the same name.

use std::any::type_name;
use std::convert::Infallible;
use std::task::{Context, Poll};

use axum::BoxError;
use axum::body::{Bytes, HttpBody};
use axum::error_handling::HandleError;
use axum::extract::Request;
use axum::handler::Handler;
use axum::response::{IntoResponse, Response};
use axum::routing as native;
use axum::routing::future::RouteFuture;
#[doc(no_inline)]
pub use axum::routing::{
    MethodFilter, Route, any_service, connect_service, delete_service, get_service, head_service,
    on_service, options_service, patch_service, post_service, put_service, trace_service,
};
use tower_layer::Layer;
use tower_service::Service;

use crate::record::{Record, add_layer};

/// Like [`axum::routing::MethodRouter`]. Axum's type converts into this type with `From`.
///
/// ```
/// use webmcp_axum::routing::{MethodRouter, get};
/// # async fn list() {}
/// # async fn create() {}
///
/// let notes: MethodRouter = get(list).post(create).layer(axum::extract::DefaultBodyLimit::max(1024));
/// ```
#[derive(Debug)]
#[must_use]
pub struct MethodRouter<S = (), E = Infallible> {
    pub(crate) native: native::MethodRouter<S, E>,
    pub(crate) records: Vec<Record>,
}

/// Routes the methods of `filter` to `handler`.
pub fn on<H: Handler<T, S>, T: 'static, S: Clone + Send + Sync + 'static>(
    filter: MethodFilter,
    handler: H,
) -> MethodRouter<S> {
    MethodRouter::of(
        native::on(filter, handler),
        Record::route(type_name::<H>, Some(filter)),
    )
}

/// Routes every method to `handler`. A tool has exactly one method, so set the `method` option in
/// the handler's `#[webmcp_tool]` attribute.
pub fn any<H: Handler<T, S>, T: 'static, S: Clone + Send + Sync + 'static>(
    handler: H,
) -> MethodRouter<S> {
    MethodRouter::of(native::any(handler), Record::route(type_name::<H>, None))
}

macro_rules! methods {
    ($($name:ident $service:ident $method:ident,)*) => {
        $(
            #[doc = concat!("Routes `", stringify!($method), "` to `handler`.")]
            pub fn $name<H: Handler<T, S>, T: 'static, S: Clone + Send + Sync + 'static>(handler: H) -> MethodRouter<S> {
                // Calling our `on` would instantiate one more generic function, which would be
                // recompiled after every edit to the handler.
                let filter = MethodFilter::$method;
                MethodRouter::of(native::on(filter, handler), Record::route(type_name::<H>, Some(filter)))
            }
        )*

        impl<S: Clone + Send + Sync + 'static> MethodRouter<S> {$(
            #[doc = concat!("Also routes `", stringify!($method), "` to `handler`.")]
            #[track_caller]
            pub fn $name<H: Handler<T, S>, T: 'static>(self, handler: H) -> Self {
                self.on(MethodFilter::$method, handler)
            }
        )*}

        impl<S: Clone, E> MethodRouter<S, E> {$(
            #[doc = concat!("Also routes `", stringify!($method), "` to `service`.")]
            #[track_caller]
            pub fn $service<T>(self, service: T) -> Self
            where
                T: Service<Request, Error = E, Response: IntoResponse + 'static, Future: Send + 'static> + Clone + Send + Sync + 'static,
            {
                self.on_service(MethodFilter::$method, service)
            }
        )*}
    };
}

methods! {
    connect connect_service CONNECT,
    delete delete_service DELETE,
    get get_service GET,
    head head_service HEAD,
    options options_service OPTIONS,
    patch patch_service PATCH,
    post post_service POST,
    put put_service PUT,
    trace trace_service TRACE,
}

impl<S: Clone + Send + Sync + 'static> MethodRouter<S> {
    /// Also routes the methods of `filter` to `handler`.
    #[track_caller]
    pub fn on<H: Handler<T, S>, T: 'static>(mut self, filter: MethodFilter, handler: H) -> Self {
        self.records
            .push(Record::route(type_name::<H>, Some(filter)));
        Self {
            native: self.native.on(filter, handler),
            ..self
        }
    }

    /// Sets the handler for all other methods. A fallback handler is never a tool.
    pub fn fallback<H: Handler<T, S>, T: 'static>(self, handler: H) -> Self {
        Self {
            native: self.native.fallback(handler),
            ..self
        }
    }
}

impl<S, E> MethodRouter<S, E> {
    fn of(native: native::MethodRouter<S, E>, record: Record) -> Self {
        Self {
            native,
            records: vec![record],
        }
    }
}

impl<S: Clone, E> MethodRouter<S, E> {
    /// Creates an empty method router, which responds to every request with
    /// `405 Method Not Allowed`.
    pub fn new() -> Self {
        Self {
            native: native::MethodRouter::new(),
            records: Vec::new(),
        }
    }

    /// Also routes the methods of `filter` to `service`.
    #[track_caller]
    pub fn on_service<T>(mut self, filter: MethodFilter, service: T) -> Self
    where
        T: Service<Request, Error = E, Response: IntoResponse + 'static, Future: Send + 'static>
            + Clone
            + Send
            + Sync
            + 'static,
    {
        self.records
            .push(Record::route(type_name::<T>, Some(filter)));
        Self {
            native: self.native.on_service(filter, service),
            ..self
        }
    }

    /// Sets the service for all other methods.
    pub fn fallback_service<T>(self, service: T) -> Self
    where
        T: Service<Request, Error = E, Response: IntoResponse + 'static, Future: Send + 'static>
            + Clone
            + Send
            + Sync
            + 'static,
    {
        Self {
            native: self.native.fallback_service(service),
            ..self
        }
    }

    /// Provides the state for the method router.
    pub fn with_state<S2>(self, state: S) -> MethodRouter<S2, E> {
        MethodRouter {
            native: self.native.with_state(state),
            records: self.records,
        }
    }

    /// Applies `layer` to the handlers added so far, and to the fallback.
    pub fn layer<L, NewError: 'static>(mut self, layer: L) -> MethodRouter<S, NewError>
    where
        L: Layer<Route<E>> + Clone + Send + Sync + 'static,
        L::Service: Service<
                Request,
                Response: IntoResponse + 'static,
                Error: Into<NewError> + 'static,
                Future: Send + 'static,
            >,
        L::Service: Clone + Send + Sync + 'static,
        E: 'static,
        S: 'static,
    {
        add_layer::<L>(&mut self.records);
        MethodRouter {
            native: self.native.layer(layer),
            records: self.records,
        }
    }

    /// Applies `layer` to the handlers added so far, but not to the fallback.
    #[track_caller]
    pub fn route_layer<L>(mut self, layer: L) -> Self
    where
        L: Layer<Route<E>> + Clone + Send + Sync + 'static,
        L::Service:
            Service<Request, Error = E, Response: IntoResponse + 'static, Future: Send + 'static>,
        L::Service: Clone + Send + Sync + 'static,
        E: 'static,
        S: 'static,
    {
        add_layer::<L>(&mut self.records);
        Self {
            native: self.native.route_layer(layer),
            ..self
        }
    }

    /// Adds the handlers of `other`.
    #[track_caller]
    pub fn merge(mut self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.records.extend(other.records);
        Self {
            native: self.native.merge(other.native),
            ..self
        }
    }

    /// Turns the errors of services and layers into responses.
    pub fn handle_error<F, T: 'static>(self, f: F) -> MethodRouter<S>
    where
        F: Clone + Send + Sync + 'static,
        HandleError<Route<E>, F, T>:
            Service<Request, Error = Infallible, Response: IntoResponse + Send, Future: Send>,
        E: 'static,
        S: 'static,
    {
        MethodRouter {
            native: self.native.handle_error(f),
            records: self.records,
        }
    }

    /// Returns the underlying Axum router, for an API that requires that type. The recorded routes
    /// are discarded, so the handlers are no longer tools unless you declare their routes with
    /// [`Tool::handler`](crate::Tool::handler).
    pub fn into_native(self) -> native::MethodRouter<S, E> {
        self.native
    }
}

impl<S, E> From<native::MethodRouter<S, E>> for MethodRouter<S, E> {
    fn from(native: native::MethodRouter<S, E>) -> Self {
        Self::of(native, Record::route(type_name::<()>, None))
    }
}

impl<S, E> Clone for MethodRouter<S, E> {
    fn clone(&self) -> Self {
        Self {
            native: self.native.clone(),
            records: self.records.clone(),
        }
    }
}

impl<S: Clone, E> Default for MethodRouter<S, E> {
    fn default() -> Self {
        Self::new()
    }
}

/// Lets a method router be used as a handler, for example as a fallback. It serves its methods, but
/// its handlers are not tools.
impl<S: Clone + Send + Sync + 'static> Handler<(), S> for MethodRouter<S> {
    type Future = <native::MethodRouter<S> as Handler<(), S>>::Future;

    fn call(self, request: Request, state: S) -> Self::Future {
        Handler::call(self.native, request, state)
    }
}

/// Lets a method router be used as a service. It serves its methods, but its handlers are not
/// tools.
impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static, E> Service<Request<B>>
    for MethodRouter<(), E>
{
    type Response = Response;
    type Error = E;
    type Future = RouteFuture<E>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), E>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        Service::call(&mut self.native, request)
    }
}
