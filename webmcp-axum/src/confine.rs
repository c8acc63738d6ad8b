//! A call runs its own route or nothing.
//!
//! A layer on a router runs after routing, so the outermost one sees which route was chosen before
//! any of the app's code does. Only calls and start-up probes go through a router with this layer.

use std::collections::HashMap;
use std::convert::Infallible;
use std::future::{Ready, ready};
use std::task::{Context, Poll};

use axum::body::Body;
use axum::extract::{MatchedPath, NestedPath, Request};
use axum::http::header::ALLOW;
use axum::response::Response;
use axum::routing::Route;
use axum::routing::future::RouteFuture;
use futures_util::FutureExt;
use futures_util::future::Either;
use tower_service::Service;
use webmcp_core::AgentCall;
use webmcp_core::adapter::{Routes, Template, refuse};

use crate::exchange::Outgoing;
use crate::record::{Record, What};

pub(crate) fn confine(router: axum::Router) -> axum::Router {
    router.layer(tower_layer::layer_fn(Confine))
}

#[derive(Clone)]
struct Confine(Route);

impl Service<Request> for Confine {
    type Response = Response;
    type Error = Infallible;
    type Future = Either<RouteFuture<Infallible>, Ready<Result<Response, Infallible>>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Service::<Request>::poll_ready(&mut self.0, cx)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let Some(call) = request.extensions().get::<AgentCall>() else {
            // A probe gets its own extensions back, which now name the route.
            let mut response = Response::default();
            *response.extensions_mut() = request.into_parts().0.extensions;
            return Either::Right(ready(Ok(response)));
        };
        // A finished app that is nested in another has that prefix in its matched path.
        let prefix =
            request.extensions().get::<NestedPath>().map_or("", |prefix| prefix.as_str().trim_end_matches('/'));
        let matched = request.extensions().get::<MatchedPath>().and_then(|path| path.as_str().strip_prefix(prefix));
        if call.tool().route().is_some_and(|(_, path)| matched == Some(path)) {
            Either::Left(self.0.call(request))
        } else {
            Either::Right(ready(Ok(refuse::<Outgoing>(call).0)))
        }
    }
}

/// What the finished app can tell about its routes.
pub(crate) struct Survey<'a> {
    confined: &'a axum::Router,
    routes: HashMap<&'a str, Vec<&'a Record>>,
    foreign: Vec<&'a Record>,
    list_layers: &'a [&'static str],
}

impl<'a> Survey<'a> {
    pub(crate) fn new(confined: &'a axum::Router, records: &'a [Record]) -> Self {
        let mut survey = Self { confined, routes: HashMap::new(), foreign: Vec::new(), list_layers: &[] };
        for record in records {
            match record.what {
                What::Route { .. } => survey.routes.entry(&record.path).or_default().push(record),
                What::Foreign => survey.foreign.push(record),
                What::Mount(_) => survey.list_layers = &record.layers,
                What::Problem(_) => {}
            }
        }
        survey
    }
}

impl Routes for Survey<'_> {
    fn locate(&self, method: &str, path: &Template) -> Option<Template> {
        // Many segments get past any route that takes only some of a wildcard's paths.
        let probe = Request::builder().method(method).uri(path.sample(16)).body(Body::empty()).ok()?;
        let Ok(response) = self.confined.clone().call(probe).now_or_never()?;
        // Axum adds `Allow` when the path has a route, but not for this method.
        let matched = response.extensions().get::<MatchedPath>().filter(|_| !response.headers().contains_key(ALLOW))?;
        Template::parse(matched.as_str()).ok().filter(|matched| matched.shape() == path.shape())
    }

    fn layers_beyond_list(&self, method: &str, path: &Template) -> Vec<&'static str> {
        let serves =
            |record: &&&Record| matches!(&record.what, What::Route { methods, .. } if methods.contains(&method));
        let own = self.routes.get(path.source()).and_then(|records| records.iter().find(serves));
        let around = self.foreign.iter().filter(|record| path.source().starts_with(&record.path));
        let layers =
            own.or_else(|| around.max_by_key(|record| record.path.len())).into_iter().flat_map(|record| &record.layers);
        layers.filter(|layer| !self.list_layers.contains(layer)).copied().collect()
    }
}
