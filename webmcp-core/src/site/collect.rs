//! Pairs each declaration with its route, and builds the tools.

use std::collections::{HashMap, HashSet};

use super::catalogue::{Catalogue, Listed};
use super::routes::Routes;
use super::settings::Settings;
use crate::declare::handler::Descriptor;
use crate::declare::{Declared, Framework, ToolBuilder};
use crate::error::{Problem, quoted};
use crate::http::template::Template;

/// An annotated handler on one route.
#[derive(Debug)]
pub(super) struct Mounted {
    pub(super) descriptor: &'static Descriptor,
    pub(super) method: String,
    pub(super) template: Template,
}

pub(super) struct Collector<'a, R> {
    framework: Framework,
    routes: &'a R,
    pub(super) catalogue: Catalogue,
    pub(super) problems: Vec<Problem>,
}

impl<'a, R: Routes> Collector<'a, R> {
    pub(super) fn new(framework: Framework, routes: &'a R) -> Self {
        Self { framework, routes, catalogue: Catalogue::default(), problems: Vec::new() }
    }

    pub(super) fn add_all(&mut self, mut handlers: Vec<Mounted>, settings: &mut Settings) {
        let declared = std::mem::take(&mut settings.tools);
        let descriptors =
            handlers.iter().map(|mounted| mounted.descriptor).chain(declared.iter().filter_map(|tool| tool.descriptor));
        let used: HashSet<_> = descriptors.map(Descriptor::handler_name).collect();
        let unused =
            Descriptor::all(self.framework.name).filter(|descriptor| !used.contains(&descriptor.handler_name()));
        self.catalogue.unmounted = unused.map(Descriptor::handler_name).collect();
        self.catalogue.unmounted.sort_unstable();

        // A route that `Tool::handler` has claimed gives no second tool.
        let claims = declared.iter().filter_map(|tool| {
            let (method, template) = parse_route(tool.route.as_ref()?).ok()?;
            Some((tool.descriptor?.handler_name(), method, template.shape()))
        });
        let claimed: HashSet<_> = claims.collect();
        handlers.retain(|one| {
            !claimed.contains(&(one.descriptor.handler_name(), one.method.clone(), one.template.shape()))
        });
        for routes in by_handler(handlers) {
            let outcome = self.add_handler(routes);
            self.problems.extend(outcome.err().into_iter().flatten());
        }
        for tool in declared {
            let outcome = self.add_declared(tool);
            self.problems.extend(outcome.err().into_iter().flatten());
        }
        #[cfg(feature = "openapi")]
        for document in &settings.documents {
            let (credentials, api_key_headers) = (settings.credentials, &settings.api_key_headers);
            let supplied = crate::declare::openapi::Supplied { credentials, api_key_headers };
            for (tool, may_skip) in document.declare(supplied, &mut self.problems) {
                let problems = self.add_declared(tool).err().into_iter().flatten();
                if may_skip { &mut self.catalogue.skipped } else { &mut self.problems }.extend(problems);
            }
        }
    }

    fn add_handler(&mut self, routes: Vec<Mounted>) -> Result<(), Vec<Problem>> {
        let Some(first) = routes.first() else { return Ok(()) };
        let tool = first.descriptor.declare();
        let (method, template) =
            choose(&tool, routes.into_iter().map(|route| (route.method, route.template)).collect())?;
        self.add_request(tool, &method, template)
    }

    fn add_declared(&mut self, mut tool: ToolBuilder) -> Result<(), Vec<Problem>> {
        if !matches!(tool.kind, Declared::Request) {
            let doubts = tool.doubts(None);
            self.list(Listed { tool: tool.build_local()?, context_extractors: Vec::new(), layers: Vec::new() }, doubts);
            return Ok(());
        }
        let route = tool.route.take().unwrap_or_default();
        let (method, template) = parse_route(&route).map_err(|cause| vec![Problem::of_tool(&tool.name, cause)])?;
        let template = match self.routes.locate(&method, &template) {
            Some(actual) => template.served_by(actual),
            None => {
                tool.inputs.problems.push(format!(
                    "the app has no route `{route}`; give the full path, with the prefixes that it is nested under"
                ));
                template
            }
        };
        self.add_request(tool, &method, template)
    }

    fn add_request(&mut self, tool: ToolBuilder, method: &str, template: Template) -> Result<(), Vec<Problem>> {
        let layers = self.routes.layers_beyond_list(method, &template);
        let context_extractors = tool.inputs.context_extractors.iter().map(|(name, _)| *name).collect();
        let doubts = tool.doubts(Some(method));
        self.list(
            Listed { tool: tool.build_request(method, template, &self.framework)?, context_extractors, layers },
            doubts,
        );
        Ok(())
    }

    fn list(&mut self, listed: Listed, doubts: Vec<Problem>) {
        self.catalogue.warnings.extend(doubts);
        self.catalogue.tools.push(listed);
    }
}

/// Groups routes by their handler, in the order of first appearance.
fn by_handler(handlers: Vec<Mounted>) -> Vec<Vec<Mounted>> {
    let mut positions = HashMap::<&str, usize>::new();
    let mut groups: Vec<Vec<Mounted>> = Vec::new();
    for mounted in handlers {
        let position = *positions.entry(mounted.descriptor.handler_name()).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(mounted);
    }
    groups
}

fn parse_route(route: &str) -> Result<(String, Template), String> {
    match route.trim().split_once(' ') {
        Some((method, path)) if method.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
            Ok((method.to_ascii_uppercase(), Template::parse(path.trim_start())?))
        }
        _ => Err(format!("`{route}` is not a route; write a method and a path, like `GET /items/{{id}}`")),
    }
}

/// Picks a tool's one route among those of its handler.
fn choose(tool: &ToolBuilder, mut routes: Vec<(String, Template)>) -> Result<(String, Template), Vec<Problem>> {
    let spell = |routes: &[(String, Template)]| quoted(routes.iter().map(|(method, path)| format!("{method} {path}")));
    let all = spell(&routes);
    if let Some(route) = &tool.route {
        let chosen = parse_route(route).map(|(method, template)| (method, template.shape()));
        routes.retain(|(method, template)| chosen == Ok((method.clone(), template.shape())));
        routes.drain(..routes.len().saturating_sub(1));
    }
    if let Some(chosen) = &tool.method {
        routes.retain(|(method, _)| method == chosen);
    } else if routes.iter().all(|(method, _)| matches!(&**method, "GET" | "HEAD"))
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
            spell(&routes)
        ),
    };
    Err(vec![Problem::of_tool(&tool.name, message)])
}
