//! Wrappers around Actix's `App`, `Scope` and `ServiceConfig` whose `route` method accepts this
//! crate's `Route`.

use std::fmt;
use std::ops::{Deref, DerefMut};

use actix_http::Request;
use actix_service::{IntoServiceFactory, ServiceFactory, Transform};
use actix_web::body::MessageBody;
use actix_web::dev::{AppService, HttpServiceFactory, ServiceRequest, ServiceResponse};
use actix_web::guard::Guard;
use actix_web::{Error, web};

use crate::confine::{marker, refusing_calls, refusing_scope};
use crate::record::{self, Record, RecordKind};
use crate::routing::Route;

/// Like [`actix_web::App`], but accepts the routes of this crate's [`web`](crate::web) module,
/// which has an example. Each method behaves like the Actix method of the same name.
#[must_use]
pub struct App<T> {
    native: actix_web::App<T>,
}

/// Like [`actix_web::Scope`], but accepts the routes of this crate's [`web`](crate::web) module.
/// Each method behaves like the Actix method of the same name.
#[must_use]
pub struct Scope<S = actix_web::Scope> {
    native: S,
    path: String,
    has_guard: bool,
    has_middleware: bool,
}

/// Like [`actix_web::web::ServiceConfig`], but accepts the routes of this crate's
/// [`web`](crate::web) module.
///
/// This type derefs to Actix's `ServiceConfig`. To use a function that takes Actix's type, wrap it
/// in a closure: `.configure(|config| theirs(config))`.
pub struct ServiceConfig<'a>(&'a mut web::ServiceConfig);

/// Like [`actix_web::web::scope`].
pub fn scope(path: &str) -> Scope {
    Scope {
        native: web::scope(path),
        path: path.to_owned(),
        has_guard: false,
        has_middleware: false,
    }
}

/// Expands to the type of a service factory inside an app, with the response body type `$body`.
macro_rules! factory {
    ($body:ty) => {
        impl ServiceFactory<ServiceRequest, Config = (), Response = ServiceResponse<$body>, Error = Error, InitError = ()>
    };
}

/// Defines the methods that `App` and `Scope` share. `$wrapped` is the type that `Self` becomes
/// when middleware is added.
macro_rules! shared_methods {
    ($wrapped:ty) => {
        /// Adds application data, or an extractor's configuration.
        pub fn app_data<U: 'static>(mut self, data: U) -> Self {
            self.native = self.native.app_data(data);
            self
        }

        /// Runs a function that adds routes.
        pub fn configure(mut self, configure: impl FnOnce(&mut ServiceConfig<'_>)) -> Self {
            self.native = self
                .native
                .configure(|native| configure(&mut ServiceConfig(native)));
            self
        }

        /// Adds a route, which may also be an [`actix_web::Route`]. Requests with other methods
        /// fall through to later routes.
        pub fn route(self, path: &str, route: impl Into<Route>) -> Self {
            self.configure(|config| _ = config.route(path, route))
        }

        /// Adds a service.
        pub fn service(mut self, service: impl HttpServiceFactory + 'static) -> Self {
            self.native = self.native.service(service);
            self
        }

        /// Sets the service for requests that match no route. Tool calls never reach it.
        pub fn default_service<F: IntoServiceFactory<U, ServiceRequest>, U>(
            mut self,
            service: F,
        ) -> Self
        where
            U: ServiceFactory<
                    ServiceRequest,
                    Config = (),
                    Response = ServiceResponse,
                    Error = Error,
                    InitError: fmt::Debug,
                > + 'static,
        {
            self.native = self
                .native
                .default_service(refusing_calls(service.into_factory()));
            self
        }

        /// Wraps all routes in middleware.
        pub fn wrap<M, B: MessageBody>(self, middleware: M) -> $wrapped
        where
            M: Transform<
                    T::Service,
                    ServiceRequest,
                    Response = ServiceResponse<B>,
                    Error = Error,
                    InitError = (),
                > + 'static,
        {
            self.add_middleware(|native| native.wrap(middleware))
        }

        /// Wraps all routes in a middleware function.
        pub fn wrap_fn<F, R, B: MessageBody>(self, middleware: F) -> $wrapped
        where
            F: Fn(ServiceRequest, &T::Service) -> R + Clone + 'static,
            R: Future<Output = Result<ServiceResponse<B>, Error>>,
        {
            self.add_middleware(|native| native.wrap_fn(middleware))
        }
    };
}

impl App<()> {
    /// Creates an app with no routes.
    pub fn new() -> App<factory!(actix_web::body::BoxBody)> {
        App {
            native: actix_web::App::new(),
        }
    }
}

impl<T: ServiceFactory<ServiceRequest, Config = (), Error = Error, InitError = ()>> App<T> {
    shared_methods!(App<factory!(B)>);

    fn add_middleware<U>(
        self,
        wrap: impl FnOnce(actix_web::App<T>) -> actix_web::App<U>,
    ) -> App<U> {
        App {
            native: wrap(self.native),
        }
    }

    /// Adds application data that is created as each worker starts.
    pub fn data_factory<F, Out, D: 'static, E: fmt::Debug>(self, data: F) -> Self
    where
        F: Fn() -> Out + 'static,
        Out: Future<Output = Result<D, E>> + 'static,
    {
        Self {
            native: self.native.data_factory(data),
        }
    }

    /// Registers a named external URL, for use with `url_for`.
    pub fn external_resource(self, name: impl AsRef<str>, url: impl AsRef<str>) -> Self {
        Self {
            native: self.native.external_resource(name, url),
        }
    }
}

impl<T: ServiceFactory<ServiceRequest, Config = (), Error = Error, InitError = ()>>
    Scope<actix_web::Scope<T>>
{
    shared_methods!(Scope<actix_web::Scope<factory!(B)>>);

    fn add_middleware<U>(self, wrap: impl FnOnce(actix_web::Scope<T>) -> U) -> Scope<U> {
        Scope {
            native: wrap(self.native),
            path: self.path,
            has_guard: self.has_guard,
            has_middleware: true,
        }
    }

    /// Adds a guard.
    pub fn guard(self, guard: impl Guard + 'static) -> Self {
        Self {
            native: self.native.guard(guard),
            has_guard: true,
            ..self
        }
    }
}

impl ServiceConfig<'_> {
    /// Adds application data, or an extractor's configuration.
    pub fn app_data<U: 'static>(&mut self, data: U) -> &mut Self {
        self.0.app_data(data);
        self
    }

    /// Runs a function that adds routes.
    pub fn configure(&mut self, configure: impl FnOnce(&mut ServiceConfig<'_>)) -> &mut Self {
        configure(self);
        self
    }

    /// Adds a route, which may also be an [`actix_web::Route`]. Requests with other methods fall
    /// through to later routes.
    pub fn route(&mut self, path: &str, route: impl Into<Route>) -> &mut Self {
        route.into().add_to(self.0, path);
        self
    }

    /// Adds a service.
    pub fn service(&mut self, service: impl HttpServiceFactory + 'static) -> &mut Self {
        self.0.service(service);
        self
    }
}

impl Deref for ServiceConfig<'_> {
    type Target = web::ServiceConfig;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl DerefMut for ServiceConfig<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0
    }
}

/// Lets an [`actix_web::App`] use a function that takes this type:
/// `.configure(|config| routes(&mut config.into()))`.
impl<'a> From<&'a mut web::ServiceConfig> for ServiceConfig<'a> {
    fn from(native: &'a mut web::ServiceConfig) -> Self {
        Self(native)
    }
}

impl<T> From<App<T>> for actix_web::App<T> {
    fn from(app: App<T>) -> Self {
        app.native
    }
}

/// Serves the app's ordinary routes, so that existing tests keep working. To serve tools, use
/// [`finish`](crate::finish).
impl<T, F: ServiceFactory<Request>> IntoServiceFactory<F, Request> for App<T>
where
    actix_web::App<T>: IntoServiceFactory<F, Request>,
{
    fn into_factory(self) -> F {
        self.native.into_factory()
    }
}

impl<T> HttpServiceFactory for Scope<actix_web::Scope<T>>
where
    T: ServiceFactory<ServiceRequest, Config = (), Error = Error, InitError = ()>,
    actix_web::Scope<T>: HttpServiceFactory,
{
    fn register(self, config: &mut AppService) {
        let name = record::unique_name();
        self.native.service(marker(&name)).register(config);
        record::push(Record {
            marker: Some(name.clone()),
            what: RecordKind::Scope {
                has_middleware: self.has_middleware,
            },
        });
        if self.has_guard {
            refusing_scope(&self.path, move |call| call.scopes.contains(&name)).register(config);
        }
    }
}

impl<T> fmt::Debug for App<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("App").finish_non_exhaustive()
    }
}

impl<S> fmt::Debug for Scope<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

impl fmt::Debug for ServiceConfig<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServiceConfig").finish_non_exhaustive()
    }
}
