//! Compares an app's OpenAPI documents with the routes that its router has recorded.

use std::collections::{HashMap, HashSet};

use super::route_choice::DocumentedRoutes;
use crate::error::quoted;
use crate::http::template::Template;

/// A route, with the id that its handler would have in a document.
#[derive(Debug)]
pub(super) struct RecordedRoute {
    pub(super) id: String,
    pub(super) method: String,
    pub(super) template: Template,
}

/// An operation that is documented on the route of another handler.
pub(super) struct Drift {
    pub(super) id: String,
    pub(super) method: String,
    pub(super) shape: String,
    pub(super) message: String,
}

pub(super) fn find(documented: &DocumentedRoutes, recorded: &[RecordedRoute]) -> Vec<Drift> {
    if documented.is_empty() {
        return Vec::new();
    }
    let mut by_id = HashMap::<&str, Vec<&RecordedRoute>>::new();
    let mut by_route = HashMap::<_, Vec<&str>>::new();
    for route in recorded {
        by_id.entry(&route.id).or_default().push(route);
        by_route
            .entry((&route.method, route.template.shape()))
            .or_default()
            .push(&route.id);
    }
    // If the document gives the route an id that no known handler has, the route's handler has
    // probably set its own `operation_id`, which is not visible here.
    let unknown_ids = documented
        .iter()
        .filter(|(id, _)| !by_id.contains_key(id.as_str()));
    let renamed: HashSet<_> = unknown_ids
        .flat_map(|(_, routes)| routes)
        .map(|(method, path)| (method, path.shape()))
        .collect();
    by_id.retain(|_, routes| {
        routes
            .iter()
            .all(|route| !renamed.contains(&(&route.method, route.template.shape())))
    });

    let mut found = Vec::new();
    for (id, routes) in documented {
        let Some(own_routes) = by_id.get(id.as_str()) else {
            continue;
        };
        let is_documented = |own: &&RecordedRoute| {
            routes
                .iter()
                .any(|(method, path)| *method == own.method && path.shape() == own.template.shape())
        };
        // If the document also has the handler's real route, this operation belongs to another
        // function with the same id.
        if own_routes.iter().any(is_documented) {
            continue;
        }
        for (method, path) in routes {
            let Some(others) = by_route.get(&(method, path.shape())) else {
                continue;
            };
            let own_routes = own_routes
                .iter()
                .map(|own| format!("{} {}", own.method, own.template));
            let message = format!(
                "the OpenAPI document puts the operation `{id}` at `{method} {path}`, which the handler {} serves, while \
                 `{id}` serves {}; correct the document",
                quoted(others),
                quoted(own_routes)
            );
            found.push(Drift {
                id: id.clone(),
                method: method.clone(),
                shape: path.shape(),
                message,
            });
        }
    }
    found.sort_by(|a, b| a.message.cmp(&b.message));
    found
}
