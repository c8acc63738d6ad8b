//! Pairs each declaration with its route, and builds the tools.

use std::collections::{HashMap, HashSet};

use super::catalogue::{Catalogue, CatalogueEntry};
use super::route_choice::{choose, nested, parse_route};
use super::routes::Routes;
use super::settings::Settings;
use crate::declare::handler::Descriptor;
use crate::declare::{DeclaredKind, Framework, ToolBuilder, completing};
use crate::error::Problem;
use crate::http::template::Template;
use crate::tool::{Shaping, Tool};

/// An annotated handler on one route.
#[derive(Debug)]
pub(super) struct MountedHandler {
    pub(super) descriptor: &'static Descriptor,
    pub(super) method: String,
    pub(super) template: Template,
}

/// The routes from the app's OpenAPI documents, keyed by operation id.
pub(super) type DocumentedRoutes = HashMap<String, Vec<(String, Template)>>;

pub(super) struct ToolCollector<'a, R> {
    pub(super) framework: Framework,
    pub(super) routes: &'a R,
    pub(super) shaping: Shaping,
    pub(super) catalogue: Catalogue,
    pub(super) errors: Vec<Problem>,
}

impl<'a, R: Routes> ToolCollector<'a, R> {
    pub(super) fn new(framework: Framework, routes: &'a R, shaping: Shaping) -> Self {
        Self {
            framework,
            routes,
            shaping,
            catalogue: Catalogue::default(),
            errors: Vec::new(),
        }
    }

    pub(super) fn add_all(
        &mut self,
        mut handlers: Vec<MountedHandler>,
        settings: &mut Settings,
        documented: DocumentedRoutes,
    ) {
        let declared = std::mem::take(&mut settings.tools);
        let descriptors = handlers
            .iter()
            .map(|mounted| mounted.descriptor)
            .chain(declared.iter().filter_map(|tool| tool.descriptor));
        let used: HashSet<_> = descriptors.map(Descriptor::handler_name).collect();
        let modules = &settings.discovered;
        let is_ours = |descriptor: &&Descriptor| {
            modules.is_empty() || modules.iter().any(|(module, _)| descriptor.is_in(module))
        };
        let mut unused: Vec<_> = Descriptor::all(self.framework.name)
            .filter(is_ours)
            .collect();
        unused.retain(|descriptor| !used.contains(descriptor.handler_name()));
        unused.sort_unstable_by_key(|descriptor| descriptor.handler_name());

        // If `Tool::handler` already declares a tool for a handler's route, do not create a second
        // tool for that route.
        let claims = declared.iter().filter_map(|tool| {
            let (method, template) = parse_route(tool.route.as_ref()?).ok()?;
            Some((tool.descriptor?.handler_name(), method, template.shape()))
        });
        let claimed: HashSet<_> = claims.collect();
        handlers.retain(|one| {
            !claimed.contains(&(
                one.descriptor.handler_name(),
                one.method.clone(),
                one.template.shape(),
            ))
        });
        for routes in by_handler(handlers) {
            let outcome = self.add_handler(routes);
            self.errors.extend(outcome.err().into_iter().flatten());
        }
        if modules.is_empty() {
            self.catalogue
                .unmounted
                .extend(unused.into_iter().map(Descriptor::handler_name));
        } else {
            self.discover(unused, documented, settings);
        }
        for tool in declared {
            let outcome = self.add_declared(tool);
            self.errors.extend(outcome.err().into_iter().flatten());
        }
    }

    /// Adds an internal tool for each completion route that the collected tools name.
    pub(super) fn add_completers(&mut self) {
        let of_tool = |tool: &Tool| {
            tool.0
                .roles
                .completers
                .iter()
                .map(|completer| completing(tool, completer))
                .collect::<Vec<_>>()
        };
        for tool in self.catalogue.tools().flat_map(of_tool).collect::<Vec<_>>() {
            let outcome = self.add_declared(tool);
            self.errors.extend(outcome.err().into_iter().flatten());
        }
    }

    fn add_handler(&mut self, routes: Vec<MountedHandler>) -> Result<(), Vec<Problem>> {
        let Some(first) = routes.first() else {
            return Ok(());
        };
        let tool = first.descriptor.declare();
        let (method, template) = choose(
            &tool,
            routes
                .into_iter()
                .map(|route| (route.method, route.template))
                .collect(),
        )?;
        self.add_request(tool, &method, template)
    }

    /// Adds the handlers that are not in any router that the adapter records. Each handler's route
    /// comes from its `route` option or from an OpenAPI document.
    fn discover(
        &mut self,
        descriptors: Vec<&'static Descriptor>,
        mut documented: DocumentedRoutes,
        settings: &Settings,
    ) {
        for (module, _) in settings.discovered.iter().filter(|(module, _)| {
            !Descriptor::all(self.framework.name).any(|one| one.is_in(module))
        }) {
            let message = format!(
                "`discover(\"{module}\")` finds no annotated handler; name a module that has some in it or below it"
            );
            self.catalogue.warnings.push(Problem::of_app(message));
        }
        for descriptor in descriptors {
            let (mut tool, name) = (descriptor.declare(), descriptor.handler_name());
            let routes = match tool.route.as_deref() {
                Some(id) => documented.remove(id),
                None => documented
                    .remove(&*tool.name)
                    .or_else(|| documented.remove(name.rsplit("::").next()?)),
            };
            if let Some(routes) = routes {
                tool.route = None;
                match choose(&tool, routes) {
                    Ok((method, template)) => {
                        tool.route = Some(format!("{method} {}", template.source()));
                    }
                    Err(errors) => self.errors.extend(errors),
                }
            } else if let Some((_, prefix)) = settings
                .discovered
                .iter()
                .filter(|(module, _)| descriptor.is_in(module))
                .max()
            {
                tool.route = tool.route.map(|route| nested(&route, prefix));
            }
            if tool.route.is_none() {
                self.catalogue.unmounted.push(name);
            } else if let Err(errors) = self.add_declared(tool) {
                self.errors.extend(errors);
            } else if let Some(listed) = self.catalogue.tools.last_mut() {
                listed.is_route_on_trust = true;
            }
        }
    }

    fn add_declared(&mut self, mut tool: ToolBuilder) -> Result<(), Vec<Problem>> {
        if !matches!(tool.kind, DeclaredKind::Request) {
            let warnings = tool.warnings();
            self.list(CatalogueEntry::new(tool.build_local()?), warnings);
            return Ok(());
        }
        let (method, template) = self.locate(&mut tool)?;
        self.add_request(tool, &method, template)
    }

    /// Finds the route that `tool` names among the app's routes, and returns its method and
    /// template.
    pub(super) fn locate(
        &self,
        tool: &mut ToolBuilder,
    ) -> Result<(String, Template), Vec<Problem>> {
        let route = tool.route.take().unwrap_or_default();
        let (method, template) =
            parse_route(&route).map_err(|cause| vec![Problem::of_tool(&tool.name, cause)])?;
        let template = match self.routes.locate(&method, &template) {
            Some(actual) => template.served_by(actual),
            None => {
                tool.inputs.errors.push(format!(
                    "the app has no route `{route}`; give the full path, with the prefixes that it is nested under"
                ));
                template
            }
        };
        Ok((method, template))
    }

    fn add_request(
        &mut self,
        mut tool: ToolBuilder,
        method: &str,
        template: Template,
    ) -> Result<(), Vec<Problem>> {
        tool.shaping.inherit(&self.shaping);
        let layers = self.routes.middleware_beyond_list(method, &template);
        let context_extractors = tool
            .inputs
            .context_extractors
            .iter()
            .map(|(name, _)| *name)
            .collect();
        let warnings = tool.warnings();
        self.list(
            CatalogueEntry {
                context_extractors,
                layers,
                ..CatalogueEntry::new(tool.build_request(method, template, &self.framework)?)
            },
            warnings,
        );
        Ok(())
    }

    pub(super) fn list(&mut self, listed: CatalogueEntry, warnings: Vec<Problem>) {
        self.catalogue.warnings.extend(warnings);
        self.catalogue.tools.push(listed);
    }
}

/// Groups routes by their handler, in the order of first appearance.
fn by_handler(handlers: Vec<MountedHandler>) -> Vec<Vec<MountedHandler>> {
    let mut positions = HashMap::<&str, usize>::new();
    let mut groups: Vec<Vec<MountedHandler>> = Vec::new();
    for mounted in handlers {
        let position = *positions
            .entry(mounted.descriptor.handler_name())
            .or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(mounted);
    }
    groups
}
