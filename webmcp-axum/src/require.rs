//! Runs the checks of `require` and `require_if` before the provider.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;

use axum::extract::rejection::ExtensionRejection;
use axum::extract::{FromRequestParts, Request, State};
use axum::handler::Handler;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any};
use futures_util::future::BoxFuture;
use webmcp_core::__private::NOT_ALLOWED;

type Check<S> =
    dyn for<'a> Fn(&'a mut Parts, &'a S) -> BoxFuture<'a, Result<(), Response>> + Send + Sync;

/// An extractor that must succeed, and a predicate that the extracted value must satisfy.
#[derive(Clone)]
pub(crate) struct Requirement<S>(Arc<Check<S>>);

impl<S: Clone + Send + Sync + 'static> Requirement<S> {
    pub(crate) fn new<E: FromRequestParts<S> + Send + 'static>(
        is_allowed: impl Fn(&E) -> bool + Clone + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(move |parts, state| {
            let is_allowed = is_allowed.clone();
            Box::pin(async move {
                // `Extension` answers 500 if the auth middleware has found no user.
                let is_extension = type_name::<E::Rejection>() == type_name::<ExtensionRejection>();
                match E::from_request_parts(parts, state).await {
                    Ok(extracted) if is_allowed(&extracted) => Ok(()),
                    Err(rejection) if !is_extension => Err(rejection.into_response()),
                    _ => Err((StatusCode::UNAUTHORIZED, NOT_ALLOWED).into_response()),
                }
            })
        }))
    }

    /// Returns a route that runs `route` only for a caller who meets this requirement.
    pub(crate) fn guard(self, route: MethodRouter<S>) -> MethodRouter<S> {
        any(async move |State(state): State<S>, request: Request| {
            let (mut parts, body) = request.into_parts();
            match (self.0)(&mut parts, &state).await {
                Ok(()) => Handler::call(route, Request::from_parts(parts, body), state).await,
                Err(rejection) => rejection,
            }
        })
    }
}

impl<S> fmt::Debug for Requirement<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Requirement").finish_non_exhaustive()
    }
}
