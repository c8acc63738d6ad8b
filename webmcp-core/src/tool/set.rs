use std::collections::HashMap;
use std::sync::Arc;

use super::{Bindings, Surface, Terms, Tool};
use crate::error::BindError;
use crate::http::template::Template;

/// The tools that one caller gets. A provider starts with all of the app's, and changes the set.
///
/// Over MCP the result is binding. In the browser it only decides what agents are shown.
///
/// ```
/// use webmcp_axum::{Tool, ToolSet};
///
/// /// For a provider, whose `Tools` derefs to a `ToolSet`.
/// fn for_guest(tools: &mut ToolSet, org: &str) -> Result<(), Box<dyn std::error::Error>> {
///     tools.bind_path("org", org)?;
///     tools.retain(|tool| !tool.has_tag("admin"));
///     tools.add(Tool::text("whoami", format!("A guest of {org}.")).description("Name the caller."))?;
///     Ok(())
/// }
/// ```
#[derive(Debug, Clone)]
pub struct ToolSet {
    all: Arc<AllTools>,
    surface: Surface,
    /// One flag for each of `all`, or empty while none is left out.
    dropped: Vec<bool>,
    added: Vec<Tool>,
    pub(crate) bound: Bindings,
}

/// The app's tools, which every set shares.
#[derive(Debug)]
pub(crate) struct AllTools {
    tools: Vec<Tool>,
    by_name: HashMap<String, usize>,
    terms: Terms,
}

impl AllTools {
    pub(crate) fn new(tools: Vec<Tool>, terms: Terms) -> Arc<Self> {
        let by_name = tools.iter().enumerate().map(|(index, tool)| (tool.name().to_owned(), index)).collect();
        Arc::new(Self { tools, by_name, terms })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Tool> {
        self.by_name.get(name).map(|&index| &self.tools[index])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter()
    }
}

impl ToolSet {
    pub(crate) fn new(all: &Arc<AllTools>, surface: Surface) -> Self {
        Self { all: Arc::clone(all), surface, dropped: Vec::new(), added: Vec::new(), bound: Bindings::new() }
    }

    /// The surface that is asking. Tools that are restricted to the other are left out later.
    pub fn surface(&self) -> Surface {
        self.surface
    }

    /// The tools, in a stable order.
    pub fn iter(&self) -> impl Iterator<Item = &Tool> {
        let kept = self.all.iter().enumerate().filter(|(index, _)| self.has(*index));
        kept.map(|(_, tool)| tool).chain(&self.added)
    }

    /// The tool with this name.
    pub fn get(&self, name: &str) -> Option<&Tool> {
        match self.all.by_name.get(name) {
            Some(&index) if self.has(index) => Some(&self.all.tools[index]),
            _ => self.added.iter().find(|tool| tool.name() == name),
        }
    }

    /// Keeps only the tools for which `keep` is true.
    pub fn retain(&mut self, mut keep: impl FnMut(&Tool) -> bool) {
        self.dropped.resize(self.all.tools.len(), false);
        for (dropped, tool) in self.dropped.iter_mut().zip(&self.all.tools) {
            *dropped = *dropped || !keep(tool);
        }
        self.added.retain(keep);
    }

    pub(crate) fn push(&mut self, tool: Tool) {
        self.added.push(tool);
    }

    /// Fixes a path parameter in every tool that has it. Agents then neither see nor set it.
    ///
    /// It is an error if no tool in the set has the parameter, so bind before you filter.
    pub fn bind_path(&mut self, parameter: &str, value: impl ToString) -> Result<(), BindError> {
        let value = value.to_string();
        let templates = self.iter().filter_map(Tool::plan).map(|plan| &plan.template);
        let mut found = false;
        for own in templates.flat_map(Template::parameters).filter(|own| own.name == parameter) {
            own.check(&value).map_err(|cause| BindError::InvalidValue { parameter: parameter.to_owned(), cause })?;
            found = true;
        }
        if !found {
            return Err(BindError::UnknownParameter { parameter: parameter.to_owned() });
        }
        self.bound.insert(parameter.to_owned(), value);
        Ok(())
    }

    /// All of the app's tools, whatever a provider has done to the set.
    pub(crate) fn of_app(&self) -> impl Iterator<Item = &Tool> {
        self.all.iter()
    }

    /// The tools that the asking surface gets.
    pub(crate) fn offered(&self) -> impl Iterator<Item = &Tool> {
        self.iter().filter(|tool| tool.is_on(self.surface))
    }

    pub(crate) fn terms(&self) -> &Terms {
        &self.all.terms
    }

    fn has(&self, index: usize) -> bool {
        self.dropped.get(index) != Some(&true)
    }
}
