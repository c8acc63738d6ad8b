//! The set of tools that one caller may use.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::{Argument, Bindings, Place, Plan, Reach, Search, Surface, Tool};
use crate::error::BindError;
use crate::http::header::is_sendable;
use crate::http::template::Template;
use crate::json::Json;
use crate::json::scan::text;
use crate::schema::shape::Shape;

/// The tools that one caller may use. A provider starts with all of the app's tools, and can remove
/// tools, add tools and bind values.
///
/// Over MCP the set is enforced. In the browser it only decides what agents are shown.
///
/// ```
/// # use webmcp_axum::{Tool, ToolSet};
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
    /// One flag for each tool in `all`. The vector is empty until the set is first filtered.
    dropped: Vec<bool>,
    added: Vec<Tool>,
    pub(crate) choices: Choices,
}

/// What a provider has decided about its caller, besides which tools they have.
#[derive(Debug, Clone, Default)]
pub(crate) struct Choices {
    pub(crate) bound: Bindings,
    pub(crate) principal: Option<Arc<str>>,
    pub(crate) scopes: Option<Arc<[String]>>,
    pub(crate) waives_confirmation: bool,
}

/// The app's tools, which every set shares.
#[derive(Debug)]
pub(crate) struct AllTools {
    tools: Vec<Tool>,
    by_name: HashMap<String, usize>,
    search: Option<Search>,
}

impl AllTools {
    pub(crate) fn new(tools: Vec<Tool>, search: Option<Search>) -> Arc<Self> {
        let by_name = tools
            .iter()
            .enumerate()
            .map(|(index, tool)| (tool.name().to_owned(), index))
            .collect();
        Arc::new(Self {
            tools,
            by_name,
            search,
        })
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
        Self {
            all: Arc::clone(all),
            surface,
            dropped: Vec::new(),
            added: Vec::new(),
            choices: Choices::default(),
        }
    }

    /// Returns the surface that is asking for tools. Tools that are restricted to the other surface
    /// are removed later.
    pub fn surface(&self) -> Surface {
        self.surface
    }

    /// Returns an iterator over the tools, in a stable order.
    pub fn iter(&self) -> impl Iterator<Item = &Tool> {
        let kept = self
            .all
            .iter()
            .enumerate()
            .filter(|(index, _)| self.has(*index));
        kept.map(|(_, tool)| tool).chain(&self.added)
    }

    /// Returns the tool with this name.
    pub fn get(&self, name: &str) -> Option<&Tool> {
        match self.all.by_name.get(name) {
            Some(&index) if self.has(index) => Some(&self.all.tools[index]),
            _ => self.added.iter().find(|tool| tool.name() == name),
        }
    }

    /// Keeps only the tools for which `keep` returns true.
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

    /// Binds a path parameter to a fixed value in every tool that has the parameter. Agents can
    /// then neither see nor set it. In a path, this replaces the tenant or an earlier `bind` of that name.
    ///
    /// Returns an error if no tool in the set has the parameter, so bind before you filter.
    pub fn bind_path(&mut self, parameter: &str, value: impl ToString) -> Result<(), BindError> {
        let value = value.to_string();
        let templates = self
            .iter()
            .filter_map(Tool::plan)
            .map(|plan| &plan.template);
        let mut found = false;
        for own in templates
            .flat_map(Template::parameters)
            .filter(|own| own.name == parameter)
        {
            own.check(&value).map_err(|cause| BindError::InvalidValue {
                parameter: parameter.to_owned(),
                cause,
            })?;
            found = true;
        }
        if !found {
            return Err(BindError::UnknownParameter {
                parameter: parameter.to_owned(),
            });
        }
        self.choices.bound.insert(
            Reach::Path,
            parameter.to_owned(),
            Json::of(&value).to_string(),
        );
        Ok(())
    }

    /// Binds every input with this name to a fixed value, in every tool. The input may be in the
    /// path, the query, a header or the body, at any depth. Agents then do not see the input, and a
    /// call that sets it is rejected.
    ///
    /// `name` may be the name that agents see or the name in the HTTP request. Over MCP, a bound
    /// header replaces the caller's header. A page can read bound values, so do not bind a secret
    /// that the page's user may not have.
    ///
    /// Returns an error if no tool in the set has such an input, so bind before you filter.
    pub fn bind(&mut self, name: &str, value: impl Serialize) -> Result<(), BindError> {
        let invalid = |cause: String| BindError::InvalidValue {
            parameter: name.to_owned(),
            cause,
        };
        let json = serde_json::to_string(&value)
            .map_err(|error| invalid(format!("cannot be written as JSON: {error}")))?;
        let plans = || self.iter().filter_map(Tool::plan);
        let mut found = false;
        for plan in plans() {
            for argument in plan
                .arguments
                .iter()
                .filter(|argument| argument.is_called(name) || argument.takes_tenant(name))
            {
                check(plan, argument, &json).map_err(invalid)?;
                found = true;
            }
        }
        let declares = |shape: &Shape| {
            shape
                .objects
                .iter()
                .any(|object| object.fields.contains_key(name))
        };
        if !found && !plans().flat_map(Plan::nested_shapes).any(declares) {
            return Err(BindError::UnknownParameter {
                parameter: name.to_owned(),
            });
        }
        self.choices
            .bound
            .insert(Reach::Everywhere, name.to_owned(), json);
        Ok(())
    }

    /// Adds a pair to the query of every tool's request, such as an API key that only middleware
    /// reads. Agents can then no longer send that key themselves. A page can read the value.
    ///
    /// ```
    /// use axum::extract::Query;
    /// use webmcp_axum::{Manifest, Tools};
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Key { api_key: String }
    ///
    /// /// A provider for clients that connect to `/mcp?api_key=..`.
    /// async fn tools_for(mut tools: Tools, key: Query<Key>) -> Manifest {
    ///     tools.add_query("api_key", &key.api_key);
    ///     Manifest::new(tools)
    /// }
    /// ```
    pub fn add_query(&mut self, key: &str, value: impl ToString) {
        self.choices.bound.insert(
            Reach::Query,
            key.to_owned(),
            Json::of(&value.to_string()).to_string(),
        );
    }

    /// Sets the id of the user who is calling. The audit event and [`AgentCall`](crate::AgentCall)
    /// then name that user, and only that user can answer the questions that they are asked.
    ///
    /// Without it, a question is tied to the caller's credentials, so they must start the call
    /// again if their token is renewed before they answer.
    pub fn set_principal(&mut self, id: impl ToString) {
        self.choices.principal = Some(id.to_string().into());
    }

    /// Runs this caller's tools without asking for confirmation, as an unattended job needs. A
    /// handler's own questions are still asked.
    #[cfg(feature = "ask")]
    pub fn waive_confirmation(&mut self) {
        self.choices.waives_confirmation = true;
    }

    /// Limits the caller to these OAuth scopes, such as those of their token.
    ///
    /// A tool that needs another scope is not listed, and a call to it is refused with the name of
    /// that scope. A caller for whom you do not call this method is not limited.
    ///
    /// ```
    /// # fn provider(tools: &mut webmcp_axum::ToolSet, scope_claim: &str) {
    /// tools.set_scopes(scope_claim.split(' '));
    /// # }
    /// ```
    pub fn set_scopes(&mut self, scopes: impl IntoIterator<Item = impl Into<String>>) {
        self.choices.scopes = Some(scopes.into_iter().map(Into::into).collect());
    }

    /// Returns all of the app's tools, regardless of how a provider has changed the set.
    pub(crate) fn of_app(&self) -> impl Iterator<Item = &Tool> {
        self.all.iter()
    }

    /// Returns the app's tool with this name, even if a provider has removed it from the set.
    pub(crate) fn of_app_named(&self, name: &str) -> Option<&Tool> {
        self.all.get(name)
    }

    /// Returns the caller's tool with this name, which may be one of the three search tools.
    pub(crate) fn get_with_search(&self, name: &str) -> Option<&Tool> {
        self.get(name).or_else(|| {
            self.search()?
                .tools()
                .into_iter()
                .find(|tool| tool.name() == name)
        })
    }

    pub(crate) fn search(&self) -> Option<&Search> {
        self.all.search.as_ref()
    }

    /// Returns false if agents reach the tool only through tool search. A host must find a view's
    /// tools in the list.
    pub(crate) fn is_listed(&self, tool: &Tool) -> bool {
        let belongs_to_view = || tool.0.roles.view().is_some() || !tool.0.roles.is_for_model();
        self.all.search.is_none()
            || tool.0.pinned
            || belongs_to_view()
            || self.added.iter().any(|added| added.is(tool))
    }

    /// Returns the tools that match a query, best first.
    pub(crate) fn found(&self, query: &str) -> impl Iterator<Item = &Tool> {
        let named = self.all.by_name.get(query.trim()).copied();
        let ranked = self
            .search()
            .map(|search| search.rank(&self.all.tools, query))
            .unwrap_or_default();
        let positions = named.into_iter().chain(
            ranked
                .into_iter()
                .filter(move |position| Some(*position) != named),
        );
        positions
            .filter(|position| self.has(*position))
            .map(|position| &self.all.tools[position])
            .filter(|tool| tool.is_on(self.surface) && tool.0.roles.is_for_model())
    }

    fn has(&self, index: usize) -> bool {
        self.dropped.get(index) != Some(&true)
    }
}

/// Returns an error if the argument is in a path or a header, and the value is not valid there.
fn check(plan: &Plan, argument: &Argument, json: &str) -> Result<(), String> {
    let written = text(json).unwrap_or(json.into());
    match argument.place {
        Place::Path | Place::Header if json.starts_with(['[', '{']) => {
            Err("must be a string, a number or a boolean".to_owned())
        }
        Place::Path => {
            let mut parameters = plan
                .template
                .parameters()
                .iter()
                .filter(|parameter| parameter.name == argument.wire);
            parameters.try_for_each(|parameter| {
                parameter.check(if json == "null" { "" } else { &written })
            })
        }
        Place::Header if !is_sendable(&written) => Err(
            "goes in a header, so it must be printable ASCII with no space at either end"
                .to_owned(),
        ),
        _ => Ok(()),
    }
}
