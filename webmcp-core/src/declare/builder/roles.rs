//! The builder options that expose a route as a resource or a prompt, and that control how hosts
//! present it.

use serde_json::{Value, json};

use super::ToolBuilder;
use crate::error::quoted;
use crate::http::template::Template;
use crate::http::uri::{UriTemplate, encode_name};
use crate::tool::{Bindings, Completer, Place, Plan, Roles, Tool, is_icon};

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
        self.is_resource = value;
        self
    }

    /// Exposes the tool as a [`resource`](Self::resource) with this URI.
    ///
    /// In the URI, `{name}` is an argument, `{+name}` is an argument that may contain slashes, and
    /// a trailing `{?a,b}` lists optional arguments.
    pub fn uri(mut self, uri: impl Into<String>) -> Self {
        self.uri = Some(uri.into());
        self.resource(true)
    }

    /// Also exposes the tool as an MCP prompt. The tool's inputs become the prompt's arguments, and
    /// the text or `Messages` that it returns become the prompt's content.
    pub fn prompt(mut self, value: bool) -> Self {
        self.roles.is_prompt = value;
        self
    }

    /// Sets whether agents can call this as a tool. The default is `true`.
    pub fn callable(mut self, value: bool) -> Self {
        self.roles.is_callable = value;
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
        self.roles.completers.push(Completer {
            argument: argument.into(),
            route: route.into(),
        });
        self
    }

    /// Adds an icon, given as a `data:` URI or as an `https:` URL on the app's own origin. All
    /// hosts support PNG and JPEG.
    pub fn icon(mut self, source: impl Into<String>) -> Self {
        self.roles.icons.push(source.into());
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
            match (self.roles.meta.get_mut(&key), value) {
                (Some(Value::Object(own)), Value::Object(more)) => own.extend(more),
                (_, value) => drop(self.roles.meta.insert(key, value)),
            }
        }
        self
    }

    /// Validates and returns the roles, with the URI of a resource filled in. `plan` is `None` for
    /// static and client tools.
    pub(in crate::declare) fn take_roles(
        &mut self,
        plan: Option<&Plan>,
        errors: &mut Vec<String>,
    ) -> Roles {
        let mut roles = std::mem::take(&mut self.roles);
        let all = plan.into_iter().flat_map(|plan| &plan.arguments);
        let arguments: Vec<_> = all
            .filter(|argument| !argument.hidden && argument.place != Place::Result)
            .collect();
        let is_unknown = |name: &&str| arguments.iter().all(|argument| argument.name != *name);
        if self.is_resource {
            let uri = self.uri.take().unwrap_or_else(|| {
                plan.map_or_else(|| format!("app:///{}", self.name), default_uri)
            });
            match UriTemplate::parse(&uri) {
                Ok(template) => {
                    let lacking = arguments.iter().filter(|one| {
                        one.required && template.names().all(|name| name != one.name)
                    });
                    errors.extend(lacking.map(|one| {
                        format!(
                            "its URI lacks `{{{}}}`, which the handler needs; add it",
                            one.name
                        )
                    }));
                    errors.extend(template.names().filter(is_unknown).map(|name| {
                        format!(
                            "its URI has `{name}`, which is no argument; the arguments are {}",
                            quoted(arguments.iter().map(|one| &one.name))
                        )
                    }));
                    roles.uri = Some(template);
                }
                Err(cause) => errors.push(format!(
                    "its URI `{uri}` {cause}; write a URI such as `notes://{{id}}`"
                )),
            }
        }
        let completed = roles
            .completers
            .iter()
            .map(|completer| &*completer.argument);
        errors.extend(
            completed
                .filter(is_unknown)
                .map(|name| format!("`complete` names `{name}`, which is no argument; use the name of one of the tool's arguments")),
        );
        if self.is_resource && plan.is_some_and(|plan| plan.method != "GET") {
            errors.push("only a GET route can be a resource; make it a tool".to_owned());
        }
        if !roles.completers.is_empty() && !self.is_resource && !roles.is_prompt {
            errors.push("only prompts and resources have completion; remove `complete`".to_owned());
        }
        if !roles.icons.iter().all(|icon| is_icon(icon)) {
            errors.push("an icon must be a `data:image/..` or `https://` URI".to_owned());
        }
        roles
    }
}

fn default_uri(plan: &Plan) -> String {
    let mut uri = "app://".to_owned();
    let Ok(()) = plan
        .template
        .fill::<std::convert::Infallible>(&mut uri, |parameter, uri| {
            let argument = plan
                .arguments
                .iter()
                .find(|one| one.place == Place::Path && one.wire == parameter.name);
            uri.extend([
                "{",
                if parameter.wildcard { "+" } else { "" },
                &encode_name(argument.map_or("", |one| &one.name)),
                "}",
            ]);
            Ok(())
        });
    let others = plan
        .arguments
        .iter()
        .filter(|one| !one.hidden && !matches!(one.place, Place::Path | Place::Result));
    let others: Vec<_> = others.map(|one| encode_name(&one.name)).collect();
    if others.is_empty() {
        uri
    } else {
        format!("{uri}{{?{}}}", others.join(","))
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
    tool.scope.clone_from(&owner.0.scope);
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
