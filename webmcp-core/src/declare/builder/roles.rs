//! The builder options that expose a route as a resource or a prompt, and that control how hosts
//! present it.

use serde_json::{Value, json};

use super::ToolBuilder;
use crate::http::template::Template;
use crate::tool::{Bindings, Completer, Roles, Tool};

#[derive(Debug, Clone, Default, Hash)]
pub(crate) struct RoleOptions {
    /// The tool's roles without the URI of its resource, which may depend on the route.
    pub(crate) chosen: Roles,
    pub(crate) is_resource: bool,
    pub(crate) uri: Option<String>,
    /// The view of `page_views`, which the tool gets if it turns out to be read-only.
    pub(crate) page_view: Option<String>,
}

impl Tool {
    /// Declares a prompt with fixed text.
    pub fn prompt(name: impl Into<String>, text: impl Into<String>) -> ToolBuilder {
        Self::text(name, text).prompt(true).callable(false)
    }
}

impl ToolBuilder {
    /// Also exposes a GET route or a static tool as an MCP resource. If the tool has arguments, it
    /// becomes a resource template.
    ///
    /// The default URI is `app://` followed by the route, as in `app:///notes/{id}{?format}`. Use
    /// [`uri`](Self::uri) to choose a different URI.
    pub fn resource(mut self, value: bool) -> Self {
        self.roles.is_resource = value;
        self
    }

    /// Exposes the tool as a [`resource`](Self::resource) with this URI.
    ///
    /// In the URI, `{name}` is an argument, `{+name}` is an argument that may contain slashes, and
    /// a trailing `{?a,b}` lists optional arguments.
    pub fn uri(mut self, uri: impl Into<String>) -> Self {
        self.roles.uri = Some(uri.into());
        self.resource(true)
    }

    /// Also exposes the tool as an MCP prompt. The tool's inputs become the prompt's arguments, and
    /// the text or `Messages` that it returns become the prompt's content.
    pub fn prompt(mut self, value: bool) -> Self {
        self.roles.chosen.is_prompt = value;
        self
    }

    /// Sets whether agents can call this as a tool. The default is `true`.
    pub fn callable(mut self, value: bool) -> Self {
        self.roles.chosen.is_callable = value;
        self
    }

    /// Sets a route, such as `"GET /cities"`, that suggests values for an argument of a prompt or a
    /// resource template.
    ///
    /// The route receives the text typed so far and the arguments that are already filled in, each
    /// under its argument name. A value goes in the path if the route has a parameter with that
    /// name, and in the query otherwise. The route must respond with a JSON array. Enum arguments
    /// are completed without a route.
    pub fn complete(mut self, argument: impl Into<String>, route: impl Into<String>) -> Self {
        self.roles.chosen.completers.push(Completer {
            argument: argument.into(),
            route: route.into(),
        });
        self
    }

    /// Adds an icon, given as a `data:` URI or as an `https:` URL on the app's own origin. All
    /// hosts support PNG and JPEG.
    pub fn icon(mut self, source: impl Into<String>) -> Self {
        self.roles.chosen.icons.push(source.into());
        self
    }

    /// Sets the HTML resource that displays the tool's results in hosts that support MCP Apps. The
    /// URI must start with `ui://`.
    pub fn view(self, uri: impl Into<String>) -> Self {
        self.meta(json!({ "ui": { "resourceUri": uri.into() } }))
    }

    /// Adds members to the `_meta` object of the tool's list entries and of a resource's contents.
    /// Use it, for example, to set a view's `ui.csp`.
    pub fn meta(mut self, members: Value) -> Self {
        let Value::Object(members) = members else {
            self.inputs
                .errors
                .push("`meta` is not an object; write `json!({ .. })`".to_owned());
            return self;
        };
        for (key, value) in members {
            match (self.roles.chosen.meta.get_mut(&key), value) {
                (Some(Value::Object(own)), Value::Object(more)) => own.extend(more),
                (_, value) => drop(self.roles.chosen.meta.insert(key, value)),
            }
        }
        self
    }
}

/// Declares the internal tool that calls a completer's route. Agents cannot call this tool.
pub(crate) fn completing(owner: &Tool, completer: &Completer) -> ToolBuilder {
    let unbound = Bindings::default();
    let names = owner
        .open_arguments(&unbound)
        .map(|argument| &argument.name);
    let path = completer
        .route
        .split_once(' ')
        .and_then(|(_, path)| Template::parse(path.trim()).ok());
    let in_path = path.as_ref().map(Template::parameters).unwrap_or_default();
    let in_query = names.filter(|name| in_path.iter().all(|parameter| parameter.name != **name));
    let properties: serde_json::Map<_, _> = in_query
        .map(|name| (name.clone(), json!({ "type": "string" })))
        .collect();
    let mut tool = Tool::request(completer.name(owner.name()), &completer.route);
    tool.listing.scope.clone_from(&owner.0.scope);
    // The route gets the tenant as its owner does.
    for argument in owner.plan().into_iter().flat_map(|plan| &plan.arguments) {
        if let Some(parameter) = &argument.tenant
            && !argument.hidden
        {
            tool.tenant
                .inputs
                .push((parameter.clone(), argument.name.clone()));
        }
    }
    tool.tenant.has_none = tool.tenant.inputs.is_empty();
    tool.description(format!(
        "Suggests values for `{}` of `{}`.",
        completer.argument,
        owner.name()
    ))
    .reads_query(json!({ "type": "object", "properties": properties }))
    .read_only(true)
    .budget(usize::MAX)
    .callable(false)
}
