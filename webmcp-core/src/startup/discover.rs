//! Finds the routes of annotated handlers that are in no router that the adapter records.

use std::collections::{BTreeSet, HashMap};

use super::collect::ToolCollector;
use super::route_choice::{DocumentedRoutes, choose, nested, parse_route};
use super::routes::Routes;
use super::settings::Settings;
use crate::declare::ToolBuilder;
use crate::declare::handler::Descriptor;
use crate::error::{Problem, quoted};
use crate::http::template::Template;

impl<R: Routes> ToolCollector<'_, R> {
    /// Adds those of these handlers that are in a module that was passed to `discover`. Each
    /// handler's route comes from its `route` option or from an OpenAPI document.
    pub(super) fn discover(
        &mut self,
        unused: Vec<&'static Descriptor>,
        documented: &DocumentedRoutes,
        settings: &Settings,
    ) {
        let (mut claimed, mut others) = (HashMap::new(), Vec::new());
        for descriptor in unused {
            let modules = settings.discovered.iter();
            let Some((_, prefix)) = modules.filter(|(module, _)| descriptor.is_in(module)).max()
            else {
                others.push(descriptor);
                continue;
            };
            let (mut tool, name) = (self.declare(descriptor), descriptor.handler_name());
            if let Some(routes) = documented_routes(&tool, documented) {
                // The option `route` has named the operation, and not a route.
                tool.origin.route = None;
                tool.origin.route = match claim_route(&tool, name, routes, &mut claimed) {
                    Ok(route) => Some(route),
                    Err(errors) => {
                        self.errors.extend(errors);
                        continue;
                    }
                };
            } else {
                tool.origin.route = tool.origin.route.map(|route| nested(&route, prefix));
            }
            if tool.origin.route.is_none() {
                self.catalogue.unmounted.push(name);
            } else if let Err(errors) = self.add_declared(tool) {
                self.errors.extend(errors);
            } else if let Some(listed) = self.catalogue.tools.last_mut() {
                listed.is_route_on_trust = true;
            }
        }
        self.warn_of_empty_modules(settings);
        self.warn_of_other_crates(others, documented, settings);
    }

    fn warn_of_empty_modules(&mut self, settings: &Settings) {
        let all = || Descriptor::all(self.framework.name);
        for (module, _) in settings
            .discovered
            .iter()
            .filter(|(module, _)| !all().any(|one| one.is_in(module)))
        {
            let crates: BTreeSet<_> = all().map(Descriptor::crate_name).collect();
            let advice = if crates.is_empty() {
                String::new()
            } else {
                format!(
                    ". The crates that have some are {}; call `discover` once with the name of each",
                    quoted(crates)
                )
            };
            self.catalogue.warnings.push(Problem::of_app(format!(
                "`discover(\"{module}\")` finds no annotated handler; name a module that has some in it or below it{advice}"
            )));
        }
    }

    /// Warns of each crate that `discover` does not name, although this app has a route for one of
    /// its handlers. Any other handler may belong to another app in the same program.
    fn warn_of_other_crates(
        &mut self,
        handlers: Vec<&'static Descriptor>,
        documented: &DocumentedRoutes,
        settings: &Settings,
    ) {
        let mut known: BTreeSet<_> = settings
            .discovered
            .iter()
            .filter_map(|(module, _)| module.split("::").next())
            .collect();
        for descriptor in handlers {
            let name = descriptor.crate_name();
            if known.contains(name) {
                continue;
            }
            let tool = descriptor.declare();
            let routes = documented_routes(&tool, documented)
                .or_else(|| Some(vec![parse_route(tool.origin.route.as_ref()?).ok()?]));
            if routes
                .iter()
                .flatten()
                .any(|(method, path)| self.routes.locate(method, path).is_some())
            {
                known.insert(name);
                self.catalogue.warnings.push(Problem::of_app(format!(
                    "`{}` has `#[webmcp_tool]`, but `discover` does not name its crate, so it is no tool; add `.discover(\"{name}\")`",
                    descriptor.handler_name()
                )));
            }
        }
    }
}

/// Chooses one of an operation's routes for a handler, as `METHOD /path`. `claimed` holds the
/// routes that are already taken, each with its handler.
fn claim_route(
    tool: &ToolBuilder,
    handler: &'static str,
    routes: Vec<(String, Template)>,
    claimed: &mut HashMap<String, &'static str>,
) -> Result<String, Vec<Problem>> {
    let error = |message: String| vec![Problem::of_tool(&tool.name, message)];
    let has_several_paths = routes
        .iter()
        .any(|(_, path)| path.shape() != routes[0].1.shape());
    if has_several_paths && tool.origin.method.is_none() {
        let routes = quoted(
            routes
                .iter()
                .map(|(method, path)| format!("{method} {path}")),
        );
        return Err(error(format!(
            "the operations {routes} all have the id of `{handler}`; give the handler an `operation_id` of its own, \
             or the option `route` with the route that it serves"
        )));
    }
    let (method, template) = choose(tool, routes)?;
    let route = format!("{method} {}", template.source());
    if let Some(earlier) = claimed.insert(route.clone(), handler) {
        return Err(error(format!(
            "`{earlier}` and `{handler}` both match the operation `{route}`; give each the option `route = \"METHOD /full/path\"`"
        )));
    }
    Ok(route)
}

/// Returns the routes of the operation that a handler stands for.
fn documented_routes(
    tool: &ToolBuilder,
    documented: &DocumentedRoutes,
) -> Option<Vec<(String, Template)>> {
    let function = tool.origin.descriptor?.function_name();
    let mut routes = match tool.origin.route.as_ref().or(tool
        .origin
        .neighbour
        .operation_id
        .as_ref())
    {
        Some(id) => documented.get(id)?,
        None => documented
            .get(&tool.name)
            .or_else(|| documented.get(function))?,
    }
    .clone();
    // Handlers in different modules often have the same name, and so the same id.
    let neighbour = &tool.origin.neighbour;
    let prefix = neighbour
        .context_path
        .as_deref()
        .unwrap_or_default()
        .trim_end_matches('/');
    if tool.origin.route.is_none()
        && let Some(path) = &neighbour.path
        && let Ok(end) = Template::parse(&format!("{prefix}{path}"))
    {
        // The handler may be nested under any prefix, so an operation with its whole path is no
        // better a match than one that only ends with it.
        let end = end.shape();
        routes.retain(|(method, path)| {
            (neighbour.methods.is_empty() || neighbour.methods.contains(&method.as_str()))
                && path
                    .shape()
                    .trim_end_matches('/')
                    .ends_with(end.trim_end_matches('/'))
        });
    }
    (!routes.is_empty()).then_some(routes)
}
