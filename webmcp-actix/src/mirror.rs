//! Actix's `App`, `Scope` and `ServiceConfig`, with a `route` that takes ours.

use std::fmt;
use std::ops::{Deref, DerefMut};

use actix_http::Request;
use actix_service::{IntoServiceFactory, ServiceFactory, Transform};
use actix_web::body::MessageBody;
use actix_web::dev::{AppService, HttpServiceFactory, ServiceRequest, ServiceResponse};
use actix_web::guard::Guard;
use actix_web::{Error, web};

use crate::routing::Route;

/// Like [`actix_web::App`], for the routes of [`web`](crate::web), which has an example. Each method
/// does what Actix's of the same name does.
#[must_use]
pub struct App<T>(actix_web::App<T>);

/// Like [`actix_web::Scope`], for the routes of [`web`](crate::web). Each method does what Actix's of the
/// same name does.
#[must_use]
pub struct Scope<S = actix_web::Scope>(S);

/// Like [`actix_web::web::ServiceConfig`], for the routes of [`web`](crate::web).
///
/// It derefs to Actix's, so a function that takes that is called as in `.configure(|config| theirs(config))`.
pub struct ServiceConfig<'a>(&'a mut web::ServiceConfig);

/// Like [`actix_web::web::scope`].
pub fn scope(path: &str) -> Scope {
    Scope(web::scope(path))
}

/// A service factory within an app, whose responses have the body `$body`.
macro_rules! factory {
    ($body:ty) => {
        impl ServiceFactory<ServiceRequest, Config = (), Response = ServiceResponse<$body>, Error = Error, InitError = ()>
    };
}

/// The methods that `App` and `Scope` share. `$wrapped` is `Self` with the factory of a middleware in it.
macro_rules! shared_methods {
    ($name:ident, $wrapped:ty) => {
        /// Adds data, or an extractor's configuration.
        pub fn app_data<U: 'static>(self, data: U) -> Self {
            Self(self.0.app_data(data))
        }

        /// Runs a function that adds routes.
        pub fn configure(self, configure: impl FnOnce(&mut ServiceConfig<'_>)) -> Self {
            Self(self.0.configure(|native| configure(&mut ServiceConfig(native))))
        }

        /// Adds a route, which other methods pass by. It may be one of Actix's own.
        pub fn route(self, path: &str, route: impl Into<Route>) -> Self {
            self.configure(|config| _ = config.route(path, route))
        }

        /// Adds a service.
        pub fn service(self, service: impl HttpServiceFactory + 'static) -> Self {
            Self(self.0.service(service))
        }

        /// Sets the service for requests that match no route.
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
            Self(self.0.default_service(service))
        }

        /// Wraps it in middleware.
        pub fn wrap<M, B: MessageBody>(self, middleware: M) -> $wrapped
        where
            M: Transform<T::Service, ServiceRequest, Response = ServiceResponse<B>, Error = Error, InitError = ()>
                + 'static,
        {
            $name(self.0.wrap(middleware))
        }

        /// Wraps it in a function.
        pub fn wrap_fn<F, R, B: MessageBody>(self, middleware: F) -> $wrapped
        where
            F: Fn(ServiceRequest, &T::Service) -> R + Clone + 'static,
            R: Future<Output = Result<ServiceResponse<B>, Error>>,
        {
            $name(self.0.wrap_fn(middleware))
        }
    };
}

impl App<()> {
    /// An app with no routes.
    pub fn new() -> App<factory!(actix_web::body::BoxBody)> {
        App(actix_web::App::new())
    }
}

impl<T: ServiceFactory<ServiceRequest, Config = (), Error = Error, InitError = ()>> App<T> {
    shared_methods!(App, App<factory!(B)>);

    /// Adds data that is made as each worker starts.
    pub fn data_factory<F, Out, D: 'static, E: fmt::Debug>(self, data: F) -> Self
    where
        F: Fn() -> Out + 'static,
        Out: Future<Output = Result<D, E>> + 'static,
    {
        Self(self.0.data_factory(data))
    }

    /// Names a URL elsewhere, for `url_for`.
    pub fn external_resource(self, name: impl AsRef<str>, url: impl AsRef<str>) -> Self {
        Self(self.0.external_resource(name, url))
    }
}

impl<T: ServiceFactory<ServiceRequest, Config = (), Error = Error, InitError = ()>> Scope<actix_web::Scope<T>> {
    shared_methods!(Scope, Scope<actix_web::Scope<factory!(B)>>);

    /// Adds a guard.
    pub fn guard(self, guard: impl Guard + 'static) -> Self {
        Self(self.0.guard(guard))
    }
}

impl ServiceConfig<'_> {
    /// Adds data, or an extractor's configuration.
    pub fn app_data<U: 'static>(&mut self, data: U) -> &mut Self {
        self.0.app_data(data);
        self
    }

    /// Runs a function that adds routes.
    pub fn configure(&mut self, configure: impl FnOnce(&mut ServiceConfig<'_>)) -> &mut Self {
        configure(self);
        self
    }

    /// Adds a route, which other methods pass by. It may be one of Actix's own.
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

/// For an app that stays Actix's own: `.configure(|config| routes(&mut config.into()))`.
impl<'a> From<&'a mut web::ServiceConfig> for ServiceConfig<'a> {
    fn from(native: &'a mut web::ServiceConfig) -> Self {
        Self(native)
    }
}

impl<T> From<App<T>> for actix_web::App<T> {
    fn from(app: App<T>) -> Self {
        app.0
    }
}

/// Serves the app's own routes, so that its tests go on working. Tools need [`finish`](crate::finish).
impl<T, F: ServiceFactory<Request>> IntoServiceFactory<F, Request> for App<T>
where
    actix_web::App<T>: IntoServiceFactory<F, Request>,
{
    fn into_factory(self) -> F {
        self.0.into_factory()
    }
}

impl<S: HttpServiceFactory> HttpServiceFactory for Scope<S> {
    fn register(self, config: &mut AppService) {
        self.0.register(config);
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
