//! `axum_extra`'s typed paths. Its `RouterExt` is sealed, so the methods are repeated here.

use axum::handler::Handler;
use axum_extra::routing::{SecondElementIs, TypedPath};
use webmcp_core::__private::HasSchema;
use webmcp_core::__private::classify::Knows;
use webmcp_core::reads;

use crate::input::Adapter;
use crate::router::Router;
use crate::routing;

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

// Without a schema a typed path is context, and the route's parameters are strings.
#[diagnostic::do_not_recommend]
impl<T: TypedPath + HasSchema> Knows<T, reads::Path<()>> for Adapter {
    type Reads = reads::Path<T>;
}
