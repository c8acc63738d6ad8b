//! Supports `axum_extra`'s typed paths and trailing-slash redirects. Its `RouterExt` trait is
//! sealed, so the methods are defined again here.

use std::convert::Infallible;

use axum::extract::Request;
use axum::handler::Handler;
use axum::response::IntoResponse;
use axum_extra::routing::{RouterExt, SecondElementIs, TypedPath};
use tower_service::Service;
use webmcp_core::__private::HasSchema;
use webmcp_core::__private::classify::Knows;
use webmcp_core::reads;

use crate::input::Adapter;
use crate::router::Router;
use crate::routing::{self, MethodRouter};

macro_rules! typed_methods {
    ($($name:ident $method:ident,)*) => {
        impl<S: Clone + Send + Sync + 'static> Router<S> {$(
            #[doc = concat!("Routes the handler's typed path like [`routing::", stringify!($method), "`].")]
            #[track_caller]
            pub fn $name<H: Handler<T, S>, T: SecondElementIs<P> + 'static, P: TypedPath>(self, handler: H) -> Self {
                self.route(P::PATH, routing::$method(handler))
            }
        )*}
    };
}

typed_methods! {
    typed_get get,
    typed_post post,
    typed_put put,
    typed_patch patch,
    typed_delete delete,
    typed_head head,
    typed_options options,
}

impl<S: Clone + Send + Sync + 'static> Router<S> {
    /// Adds a route, and a redirect to it from the path with or without a trailing slash.
    #[track_caller]
    pub fn route_with_tsr(mut self, path: &str, method_router: impl Into<MethodRouter<S>>) -> Self {
        let native = self.note(path, method_router.into());
        Self {
            native: self.native.route_with_tsr(path, native),
            ..self
        }
    }

    /// Like [`route_with_tsr`](Self::route_with_tsr), but for a service.
    #[track_caller]
    pub fn route_service_with_tsr<T>(self, path: &str, service: T) -> Self
    where
        T: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send + 'static>,
        T: Clone + Send + Sync + 'static,
    {
        self.route_with_tsr(path, routing::any_service(service))
    }
}

// A typed path that has no schema counts as context, and the route's parameters become string
// inputs.
#[diagnostic::do_not_recommend]
impl<T: TypedPath + HasSchema> Knows<T, reads::Path<()>> for Adapter {
    type Reads = reads::Path<T>;
}
