//! Routes and resources that record their handlers. The [`web`](crate::web) module re-exports them.

use std::any::TypeId;
use std::fmt;

use actix_router::{IntoPatterns, Patterns};
use actix_service::boxed::BoxService;
use actix_service::{IntoServiceFactory, ServiceFactory, Transform};
use actix_web::body::MessageBody;
use actix_web::dev::{AppService, HttpServiceFactory, ServiceRequest, ServiceResponse};
use actix_web::guard::{self, Guard};
use actix_web::http::Method;
use actix_web::{Error, FromRequest, Handler, Responder, web};

use crate::confine::{reached_handler, refusing_calls, routed};
use crate::record::{Annotated, Registered, note_other_route, note_route};

/// Like [`actix_web::Route`].
///
/// ```
/// use actix_web::guard;
/// use webmcp_actix::web::{Route, get};
/// # async fn list() -> &'static str { "" }
///
/// let route: Route = get().guard(guard::Header("x-version", "2")).to(list);
/// ```
#[must_use]
pub struct Route {
    native: actix_web::Route,
    method: Option<Method>,
    guards: Vec<std::rc::Rc<dyn Guard>>,
    handler: Option<TypeId>,
    annotated: Option<Annotated>,
    has_middleware: bool,
}

/// Like [`actix_web::Resource`].
///
/// ```
/// use webmcp_actix::web::resource;
/// # async fn list() -> &'static str { "" }
/// # async fn create() -> &'static str { "" }
///
/// let app = actix_web::App::new().service(resource("/notes").name("notes").get(list).post(create));
/// ```
#[must_use]
pub struct Resource<R = actix_web::Resource> {
    native: R,
    paths: Vec<String>,
    guarded: bool,
    handlers: Vec<AnnotatedRoute>,
    /// The method of each route whose handler has no attribute, and was given to our `to`.
    other_methods: Vec<Option<Method>>,
}

/// One of a resource's routes, whose handler has `#[webmcp_tool]`.
struct AnnotatedRoute {
    method: Method,
    handler: Annotated,
    has_middleware: bool,
}

/// Marks every route as having middleware, after their resource has been wrapped.
fn wrapped(routes: Vec<AnnotatedRoute>) -> Vec<AnnotatedRoute> {
    routes
        .into_iter()
        .map(|route| AnnotatedRoute {
            has_middleware: true,
            ..route
        })
        .collect()
}

/// The methods that a tool can have if its route accepts any method.
const ANY: [Method; 5] = [
    Method::GET,
    Method::POST,
    Method::PUT,
    Method::PATCH,
    Method::DELETE,
];

/// Like [`web::method`].
pub fn method(method: Method) -> Route {
    Route::any().method(method)
}

/// Returns the resource that `App::route` and `Scope::route` register. The route's guards move to
/// the resource, so that requests with other methods fall through to later routes.
pub(crate) fn route(path: &str, route: Route) -> Resource {
    let mut resource = Resource::new(path);
    resource.native = route
        .method
        .iter()
        .cloned()
        .map(guard::Method)
        .fold(resource.native, actix_web::Resource::guard);
    route
        .guards
        .iter()
        .cloned()
        .fold(resource, Resource::guard)
        .route(Route {
            guards: Vec::new(),
            ..route
        })
}

impl Resource {
    pub(crate) fn new(path: impl IntoPatterns) -> Self {
        let paths = match path.patterns() {
            Patterns::Single(path) => vec![path],
            Patterns::List(paths) => paths,
        };
        Self {
            native: web::resource(path),
            paths,
            guarded: false,
            handlers: Vec::new(),
            other_methods: Vec::new(),
        }
    }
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
    trace TRACE,
}

impl Route {
    /// Sets the handler.
    pub fn to<F: Handler<Args, Output: Responder + 'static>, Args: FromRequest + 'static>(
        self,
        handler: F,
    ) -> Self {
        Self {
            native: self.native.to(handler),
            handler: Some(TypeId::of::<F>()),
            annotated: Annotated::of::<F>(),
            ..self
        }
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
        Self {
            native: self.native.wrap(middleware),
            has_middleware: true,
            ..self
        }
    }

    /// Restricts the route to `method`.
    pub fn method(self, method: Method) -> Self {
        match self.method {
            None => Self {
                method: Some(method),
                ..self
            },
            Some(_) => self.guard(guard::Method(method)),
        }
    }

    pub(crate) fn any() -> Self {
        web::route().into()
    }

    /// Adds this route to `config` at `path`, as `App::route` does.
    pub(crate) fn add_to(self, config: &mut web::ServiceConfig, path: &str) {
        if self.annotated.is_some() || (self.handler.is_some() && path.contains('{')) {
            config.service(route(path, self));
        } else {
            config.route(path, self.into_native());
        }
    }

    fn into_native(self) -> actix_web::Route {
        let first = self.annotated.map(|_| routed());
        let last = self
            .handler
            .map(|own| guard::fn_guard(move |request| reached_handler(own, request)));
        let native = first.into_iter().fold(self.native, actix_web::Route::guard);
        let native = self
            .method
            .into_iter()
            .fold(native, actix_web::Route::method);
        let native = self
            .guards
            .into_iter()
            .fold(native, actix_web::Route::guard);
        last.into_iter().fold(native, actix_web::Route::guard)
    }
}

/// Converts an Actix route. If the route already has a handler, that handler is not a tool.
impl From<actix_web::Route> for Route {
    fn from(native: actix_web::Route) -> Self {
        Self {
            native,
            method: None,
            guards: Vec::new(),
            handler: None,
            annotated: None,
            has_middleware: false,
        }
    }
}

/// Lets a route be used as a default service. Its handler is then not a tool.
impl IntoServiceFactory<actix_web::Route, ServiceRequest> for Route {
    fn into_factory(self) -> actix_web::Route {
        self.into_native()
    }
}

impl<T: ServiceFactory<ServiceRequest, Config = (), Error = Error, InitError = ()>>
    Resource<actix_web::Resource<T>>
{
    /// Adds a route, which may also be an [`actix_web::Route`].
    pub fn route(mut self, route: impl Into<Route>) -> Self {
        let route = route.into();
        let methods = route
            .method
            .clone()
            .map_or_else(|| ANY.to_vec(), |method| vec![method]);
        if let Some(handler) = route.annotated {
            let has_middleware = route.has_middleware;
            self.handlers
                .extend(methods.into_iter().map(|method| AnnotatedRoute {
                    method,
                    handler,
                    has_middleware,
                }));
        } else if route.handler.is_some() {
            self.other_methods.push(route.method.clone());
        }
        Self {
            native: self.native.route(route.into_native()),
            ..self
        }
    }

    /// Routes every method to `handler`.
    pub fn to<F: Handler<Args, Output: Responder + 'static>, Args: FromRequest + 'static>(
        self,
        handler: F,
    ) -> Self {
        self.route(Route::any().to(handler))
    }

    /// Sets the resource's name, for use with `url_for`.
    pub fn name(self, name: &str) -> Self {
        Self {
            native: self.native.name(name),
            ..self
        }
    }

    /// Adds a guard.
    pub fn guard(self, guard: impl Guard + 'static) -> Self {
        Self {
            native: self.native.guard(guard),
            guarded: true,
            ..self
        }
    }

    /// Adds application data, or an extractor's configuration.
    pub fn app_data<U: 'static>(self, data: U) -> Self {
        Self {
            native: self.native.app_data(data),
            ..self
        }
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
        Self {
            native: self
                .native
                .default_service(refusing_calls(service.into_factory())),
            ..self
        }
    }

    /// Wraps the resource in middleware.
    pub fn wrap<M, B: MessageBody>(
        self,
        middleware: M,
    ) -> Resource<
        actix_web::Resource<
            impl ServiceFactory<
                ServiceRequest,
                Config = (),
                Response = ServiceResponse<B>,
                Error = Error,
                InitError = (),
            >,
        >,
    >
    where
        M: Transform<
                T::Service,
                ServiceRequest,
                Response = ServiceResponse<B>,
                Error = Error,
                InitError = (),
            > + 'static,
    {
        let Self {
            native,
            paths,
            guarded,
            handlers,
            other_methods,
        } = self;
        Resource {
            native: native.wrap(middleware),
            paths,
            guarded,
            handlers: wrapped(handlers),
            other_methods,
        }
    }

    /// Wraps the resource in a middleware function.
    pub fn wrap_fn<F, R, B: MessageBody>(
        self,
        middleware: F,
    ) -> Resource<
        actix_web::Resource<
            impl ServiceFactory<
                ServiceRequest,
                Config = (),
                Response = ServiceResponse<B>,
                Error = Error,
                InitError = (),
            >,
        >,
    >
    where
        F: Fn(ServiceRequest, &T::Service) -> R + Clone + 'static,
        R: Future<Output = Result<ServiceResponse<B>, Error>>,
    {
        let Self {
            native,
            paths,
            guarded,
            handlers,
            other_methods,
        } = self;
        Resource {
            native: native.wrap_fn(middleware),
            paths,
            guarded,
            handlers: wrapped(handlers),
            other_methods,
        }
    }
}

impl<R: HttpServiceFactory> HttpServiceFactory for Resource<R> {
    fn register(self, config: &mut AppService) {
        self.native.register(config);
        for method in &self.other_methods {
            for path in &self.paths {
                note_other_route(method.as_ref(), path, config);
            }
        }
        for AnnotatedRoute {
            method,
            handler,
            has_middleware,
        } in self.handlers
        {
            for path in &self.paths {
                note_route(
                    handler,
                    &Registered {
                        method: method.as_str(),
                        path,
                        name: None,
                        guarded: self.guarded,
                        has_middleware,
                    },
                    config,
                );
            }
        }
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Route")
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}

impl<R> fmt::Debug for Resource<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resource")
            .field("paths", &self.paths)
            .finish_non_exhaustive()
    }
}
