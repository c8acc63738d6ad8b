//! Pairs each declaration with its route, and builds the tools.

use std::collections::{HashMap, HashSet};

use super::directories::tell_claude_code;
use super::route_choice::{DocumentedRoutes, choose, parse_route};
use super::routes::Routes;
use super::settings::Settings;
use super::views::Views;
use crate::catalogue::{Catalogue, CatalogueEntry};
use crate::declare::handler::{Descriptor, PLACEMENT};
use crate::declare::{self, DeclaredKind, Framework, ToolBuilder, completing};
use crate::error::Problem;
use crate::http::template::Template;
use crate::tool::{ResultRules, Tool, tool_name_of};

/// An annotated handler on one route.
#[derive(Debug, Clone)]
pub(super) struct MountedHandler {
    pub(super) descriptor: &'static Descriptor,
    pub(super) method: String,
    pub(super) template: Template,
}

pub(super) struct ToolCollector<'a, R> {
    pub(super) framework: Framework,
    pub(super) routes: &'a R,
    result_rules: ResultRules,
    views: Views,
    relies_on_host: bool,
    /// The path that `WebMcp` is mounted at, if it has parameters.
    mount: Option<Template>,
    names_by_operation_id: bool,
    /// The `operation_id` of each annotated handler that has one.
    pub(super) operation_ids: HashMap<&'static str, String>,
    pub(super) catalogue: Catalogue,
    pub(super) errors: Vec<Problem>,
}

impl<'a, R: Routes> ToolCollector<'a, R> {
    pub(super) fn new(
        framework: Framework,
        routes: &'a R,
        settings: &Settings,
        mount: &str,
    ) -> Self {
        Self {
            mount: Template::parse(mount)
                .ok()
                .filter(|mount| !mount.parameters().is_empty()),
            framework,
            routes,
            result_rules: settings.result_rules.clone(),
            views: Views::of(settings),
            relies_on_host: settings.asking.relies_on_host,
            names_by_operation_id: settings.names_by_operation_id,
            operation_ids: HashMap::new(),
            catalogue: Catalogue::default(),
            errors: Vec::new(),
        }
    }

    pub(super) fn add_all(
        &mut self,
        mut handlers: Vec<MountedHandler>,
        settings: &mut Settings,
        documented: &DocumentedRoutes,
    ) {
        let declared = std::mem::take(&mut settings.tools);
        let descriptors = handlers
            .iter()
            .map(|mounted| mounted.descriptor)
            .chain(declared.iter().filter_map(|tool| tool.origin.descriptor));
        let used: HashSet<_> = descriptors.map(Descriptor::handler_name).collect();
        let mut unused: Vec<_> = Descriptor::all(self.framework.name).collect();
        unused.retain(|descriptor| !used.contains(descriptor.handler_name()));
        unused.sort_unstable_by_key(|descriptor| descriptor.handler_name());

        // If `Tool::handler` already declares a tool for a handler's route, do not create a second
        // tool for that route.
        let claims = declared.iter().filter_map(|tool| {
            let (method, template) = parse_route(tool.origin.route.as_ref()?).ok()?;
            Some((
                tool.origin.descriptor?.handler_name(),
                method,
                template.shape(),
            ))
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
        if settings.discovered.is_empty() {
            self.catalogue
                .unmounted
                .extend(unused.into_iter().map(Descriptor::handler_name));
        } else {
            self.discover(unused, documented, settings);
        }
        for tool in declared {
            let tool = self.named(tool);
            let outcome = self.add_declared(tool);
            self.errors.extend(outcome.err().into_iter().flatten());
        }
        if self.names_by_operation_id && self.operation_ids.is_empty() {
            self.catalogue.warnings.push(Problem::of_app(format!(
                "`name_by_operation_id` finds no handler that has an `operation_id`; {PLACEMENT}"
            )));
        }
    }

    pub(super) fn declare(&mut self, descriptor: &'static Descriptor) -> ToolBuilder {
        self.named(descriptor.declare())
    }

    /// Applies the setting `name_by_operation_id`.
    fn named(&mut self, mut tool: ToolBuilder) -> ToolBuilder {
        if let (Some(descriptor), Some(id)) =
            (tool.origin.descriptor, &tool.origin.neighbour.operation_id)
        {
            self.operation_ids
                .insert(descriptor.handler_name(), id.clone());
            if self.names_by_operation_id && tool.origin.has_default_name {
                tool.name = tool_name_of(id);
            }
        }
        tool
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
        let tool = self.declare(first.descriptor);
        let (method, template) = choose(
            &tool,
            routes
                .into_iter()
                .map(|route| (route.method, route.template))
                .collect(),
        )?;
        self.add_request(tool, &method, template)
    }

    pub(super) fn add_declared(&mut self, mut tool: ToolBuilder) -> Result<(), Vec<Problem>> {
        if !matches!(tool.kind, DeclaredKind::Request) {
            self.views.connect(&mut tool);
            let warnings = declare::warnings(&tool);
            self.list(CatalogueEntry::new(declare::compile_local(tool)?), warnings);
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
        let route = tool.origin.route.take().unwrap_or_default();
        let (method, template) =
            parse_route(&route).map_err(|cause| vec![Problem::of_tool(&tool.name, cause)])?;
        if let Some(actual) = self.routes.locate(&method, &template) {
            return Ok((method, template.served_by(actual)));
        }
        // A catch-all route, such as that of a single-page app, would hide every mistake in a path.
        if let Some(wider) = self
            .routes
            .covering(&method, &template)
            .filter(|wider| !wider.is_catch_all() && template.is_plain_path())
        {
            return Ok((method, template.within(wider)));
        }
        tool.inputs.errors.push(format!(
            "the app has no route `{route}`; give the full path, with the prefixes that it is nested under"
        ));
        Ok((method, template))
    }

    /// Gives a tool what the app has set for all of its tools.
    pub(super) fn apply_settings(&self, tool: &mut ToolBuilder) {
        tool.results.rules.inherit(&self.result_rules);
        self.views.connect(tool);
        tell_claude_code(tool, self.relies_on_host);
        tool.tenant.mount.clone_from(&self.mount);
    }

    fn add_request(
        &mut self,
        mut tool: ToolBuilder,
        method: &str,
        template: Template,
    ) -> Result<(), Vec<Problem>> {
        self.apply_settings(&mut tool);
        #[cfg(feature = "utoipa")]
        tool.add_inputs_of_attribute(method, &template);
        let layers = self.routes.middleware_beyond_list(method, template.route());
        let context_extractors = tool
            .inputs
            .context_extractors
            .iter()
            .map(|(name, _)| *name)
            .collect();
        let warnings = declare::warnings(&tool);
        self.list(
            CatalogueEntry {
                context_extractors,
                layers,
                ..CatalogueEntry::new(declare::compile_request(
                    tool,
                    method,
                    template,
                    &self.framework,
                )?)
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
