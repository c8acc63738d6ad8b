//! Parses and applies the options that choose a tool's route, such as `GET /items/{id}` or
//! `method = POST`.

use std::collections::{HashMap, HashSet};

use crate::declare::ToolBuilder;
use crate::error::{Problem, quoted};
use crate::http::template::Template;

/// The routes from the app's OpenAPI documents, keyed by operation id.
pub(super) type DocumentedRoutes = HashMap<String, Vec<(String, Template)>>;

pub(super) fn parse_route(route: &str) -> Result<(String, Template), String> {
    match route.trim().split_once(' ') {
        Some((method, path)) if method.bytes().all(|byte| byte.is_ascii_alphabetic()) => Ok((
            method.to_ascii_uppercase(),
            Template::parse(path.trim_start())?,
        )),
        _ => Err(format!(
            "`{route}` is not a route; write a method and a path, like `GET /items/{{id}}`"
        )),
    }
}

/// Returns `route` with `prefix` added before its path, as when a router is nested.
pub(super) fn nested(route: &str, prefix: &str) -> String {
    match route
        .trim()
        .split_once(' ')
        .map(|(method, path)| (method, path.trim_start()))
    {
        Some((method, "/")) if !prefix.is_empty() => format!("{method} {prefix}"),
        Some((method, path)) => format!("{method} {prefix}{path}"),
        None => route.to_owned(),
    }
}

/// Chooses the tool's route from the routes that its handler serves.
pub(super) fn choose(
    tool: &ToolBuilder,
    mut routes: Vec<(String, Template)>,
) -> Result<(String, Template), Vec<Problem>> {
    let format_routes = |routes: &[(String, Template)]| {
        quoted(
            routes
                .iter()
                .map(|(method, path)| format!("{method} {path}")),
        )
    };
    // Actix lets an app register one service twice.
    let mut seen = HashSet::new();
    routes.retain(|(method, path)| seen.insert((method.clone(), path.source().to_owned())));
    let all = format_routes(&routes);
    if let Some(route) = &tool.origin.route {
        routes = parse_route(route)
            .map(|chosen| matching(&chosen, routes))
            .unwrap_or_default();
        routes.drain(..routes.len().saturating_sub(1));
    }
    if let Some(chosen) = &tool.origin.method {
        routes.retain(|(method, _)| method == chosen);
    } else if routes
        .iter()
        .all(|(method, _)| matches!(&**method, "GET" | "HEAD"))
        && routes.iter().any(|(method, _)| method == "GET")
    {
        routes.retain(|(method, _)| method == "GET");
    }
    let message = match &routes[..] {
        [_] => return Ok(routes.remove(0)),
        [] => format!("the option `route` or `method` names none of its routes; choose from {all}"),
        [(method, path), ..] => format!(
            "its handler serves {}, and a tool has one route; choose with the option `method = {method}` or \
             `route = \"{method} {path}\"`, and declare any other with `Tool::handler`",
            format_routes(&routes)
        ),
    };
    Err(vec![Problem::of_tool(&tool.name, message)])
}

/// Returns the routes that are the chosen one. If there are none, returns the chosen path within each route
/// that has a parameter for it.
fn matching(
    (method, path): &(String, Template),
    mut routes: Vec<(String, Template)>,
) -> Vec<(String, Template)> {
    routes.retain(|(other, _)| other == method);
    if routes
        .iter()
        .any(|(_, route)| route.shape() == path.shape())
    {
        routes.retain(|(_, route)| route.shape() == path.shape());
        return routes;
    }
    routes.retain(|(_, route)| path.positions_in(route).is_some());
    routes
        .into_iter()
        .map(|(method, route)| (method, path.clone().within(route)))
        .collect()
}
