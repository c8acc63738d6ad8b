//! Routing by hand, for handlers without a route macro.
//!
//! `web::get().to(handler)` forgets which handler it was given. These stand in for it, and for the
//! two places where it is used:
//!
//! ```
//! use actix_web::App;
//! use webmcp_actix::routing::{get, post, resource, route};
//! # async fn list() -> &'static str { "" }
//! # async fn create() -> &'static str { "" }
//!
//! // Was: .route("/items", web::get().to(list))
//! let app = App::new().service(route("/items", get().to(list)));
//! // Was: .service(web::resource("/items").route(web::get().to(list)).route(web::post().to(create)))
//! let app = App::new().service(resource("/items").route(get().to(list)).route(post().to(create)));
//! ```

use std::fmt;

use actix_service::boxed::BoxService;
use actix_service::{IntoServiceFactory, ServiceFactory, Transform};
use actix_web::body::MessageBody;
use actix_web::dev::{AppService, HttpServiceFactory, ServiceRequest, ServiceResponse};
use actix_web::guard::{self, Guard};
use actix_web::http::Method;
use actix_web::{Error, FromRequest, Handler, Responder, web};

use crate::confine::{reached_handler, routed};
use crate::record::{Annotated, Registered, note_route};

/// Like [`actix_web::Route`], for one method.
///
/// ```
/// use actix_web::guard;
/// use webmcp_actix::routing::{Route, get};
/// # async fn list() -> &'static str { "" }
///
/// let route: Route = get().guard(guard::Header("x-version", "2")).to(list);
/// ```
#[must_use]
pub struct Route {
    native: actix_web::Route,
    method: Method,
    guards: Vec<std::rc::Rc<dyn Guard>>,
    handler: Option<Annotated>,
}

/// Like [`actix_web::Resource`], for one path.
///
/// ```
/// use webmcp_actix::routing::resource;
/// # async fn list() -> &'static str { "" }
/// # async fn create() -> &'static str { "" }
///
/// let app = actix_web::App::new().service(resource("/notes").name("notes").get(list).post(create));
/// ```
#[must_use]
pub struct Resource<R = actix_web::Resource> {
    native: R,
    path: String,
    guarded: bool,
    handlers: Vec<(Method, Annotated)>,
}

/// Like [`web::method`].
pub fn method(method: Method) -> Route {
    Route { native: web::route().guard(routed(true)), method, guards: Vec::new(), handler: None }
}

/// Like [`web::resource`].
pub fn resource(path: impl Into<String>) -> Resource {
    let path = path.into();
    Resource { native: web::resource(&path), path, guarded: false, handlers: Vec::new() }
}

/// What `App::route` and `Scope::route` register: a resource that other methods pass by.
pub fn route(path: impl Into<String>, route: Route) -> Resource {
    let mut resource = resource(path);
    resource.native = resource.native.guard(guard::Method(route.method.clone()));
    route.guards.iter().cloned().fold(resource, Resource::guard).route(Route { guards: Vec::new(), ..route })
}

macro_rules! methods {
    ($($name:ident $method:ident,)*) => {
        $(
            #[doc = concat!("Like [`web::", stringify!($name), "`].")]
            pub fn $name() -> Route {
                method(Method::$method)
            }
        )*

        impl<T: ServiceFactory<ServiceRequest, Config = (), Error = Error, InitError = ()>> Resource<actix_web::Resource<T>> {$(
            #[doc = concat!("Routes `", stringify!($method), "` to `handler`.")]
            pub fn $name<F: Handler<Args, Output: Responder + 'static>, Args: FromRequest + 'static>(self, handler: F) -> Self {
                self.route($name().to(handler))
            }
        )*}
    };
}

methods! {
    get GET,
    post POST,
    put PUT,
    patch PATCH,
    delete DELETE,
    head HEAD,
}

impl Route {
    /// Sets the handler.
    pub fn to<F: Handler<Args, Output: Responder + 'static>, Args: FromRequest + 'static>(self, handler: F) -> Self {
        Self { native: self.native.to(handler), handler: Annotated::of::<F>(), ..self }
    }

    /// Adds a guard.
    pub fn guard(mut self, guard: impl Guard + 'static) -> Self {
        self.guards.push(std::rc::Rc::new(guard));
        self
    }

    /// Wraps the handler in middleware.
    pub fn wrap<M, B: MessageBody + 'static>(self, middleware: M) -> Self
    where
        M: Transform<
                BoxService<ServiceRequest, ServiceResponse, Error>,
                ServiceRequest,
                Response = ServiceResponse<B>,
                Error = Error,
                InitError = (),
            > + 'static,
    {
        Self { native: self.native.wrap(middleware), ..self }
    }

    fn into_native(self) -> actix_web::Route {
        let native = self.guards.into_iter().fold(self.native.method(self.method), actix_web::Route::guard);
        let last = self.handler.map(|own| guard::fn_guard(move |request| reached_handler(own.handler, request)));
        last.into_iter().fold(native, actix_web::Route::guard)
    }
}

impl<T: ServiceFactory<ServiceRequest, Config = (), Error = Error, InitError = ()>> Resource<actix_web::Resource<T>> {
    /// Adds a route.
    pub fn route(mut self, route: Route) -> Self {
        self.handlers.extend(route.handler.map(|handler| (route.method.clone(), handler)));
        Self { native: self.native.route(route.into_native()), ..self }
    }

    /// Sets the name, for `url_for`.
    pub fn name(self, name: &str) -> Self {
        Self { native: self.native.name(name), ..self }
    }

    /// Adds a guard.
    pub fn guard(self, guard: impl Guard + 'static) -> Self {
        Self { native: self.native.guard(guard), guarded: true, ..self }
    }

    /// Adds data, or an extractor's configuration.
    pub fn app_data<U: 'static>(self, data: U) -> Self {
        Self { native: self.native.app_data(data), ..self }
    }

    /// Sets the service for requests that match none of the routes.
    pub fn default_service<F: IntoServiceFactory<U, ServiceRequest>, U>(self, service: F) -> Self
    where
        U: ServiceFactory<
                ServiceRequest,
                Config = (),
                Response = ServiceResponse,
                Error = Error,
                InitError: fmt::Debug,
            > + 'static,
    {
        Self { native: self.native.default_service(service), ..self }
    }

    /// Wraps the resource in middleware.
    pub fn wrap<M, B: MessageBody>(
        self,
        middleware: M,
    ) -> Resource<
        actix_web::Resource<
            impl ServiceFactory<ServiceRequest, Config = (), Response = ServiceResponse<B>, Error = Error, InitError = ()>,
        >,
    >
    where
        M: Transform<T::Service, ServiceRequest, Response = ServiceResponse<B>, Error = Error, InitError = ()>
            + 'static,
    {
        let Self { native, path, guarded, handlers } = self;
        Resource { native: native.wrap(middleware), path, guarded, handlers }
    }
}

impl<R: HttpServiceFactory> HttpServiceFactory for Resource<R> {
    fn register(self, config: &mut AppService) {
        self.native.register(config);
        for (method, handler) in self.handlers {
            let route = Registered { method: method.as_str(), path: &self.path, name: None, guarded: self.guarded };
            note_route(handler, &route, config);
        }
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Route").field("method", &self.method).finish_non_exhaustive()
    }
}

impl<R> fmt::Debug for Resource<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resource").field("path", &self.path).finish_non_exhaustive()
    }
}
