//! The options that make a route a resource or a prompt, and that say how hosts present it.

use serde_json::{Value, json};

use super::builder::ToolBuilder;
use crate::error::quoted;
use crate::http::uri::UriTemplate;
use crate::tool::{Bindings, Completer, Place, Plan, Roles, Tool, is_icon};

impl Tool {
    /// Declares a prompt of fixed text.
    pub fn prompt(name: impl Into<String>, text: impl Into<String>) -> ToolBuilder {
        Self::text(name, text).prompt(true).callable(false)
    }
}

impl ToolBuilder {
    /// Makes a GET route, or a fixed text, an MCP resource too. With arguments it is a template.
    ///
    /// Its URI is `app://` and the route, as in `app:///notes/{id}{?format}`, unless it is given a [`uri`](Self::uri).
    pub fn resource(mut self, value: bool) -> Self {
        self.is_resource = value;
        self
    }

    /// Makes it a [`resource`](Self::resource) with this URI, in which `{name}` is an argument, `{+name}` one
    /// that may have slashes, and a last `{?a,b}` lists optional ones.
    pub fn uri(mut self, uri: impl Into<String>) -> Self {
        self.uri = Some(uri.into());
        self.resource(true)
    }

    /// Makes it an MCP prompt too. Its inputs are the arguments, and its text or its `Messages` are the prompt.
    pub fn prompt(mut self, value: bool) -> Self {
        self.roles.is_prompt = value;
        self
    }

    /// Says whether agents can call it as a tool, as they can by default.
    pub fn callable(mut self, value: bool) -> Self {
        self.roles.is_callable = value;
        self
    }

    /// Names a route, such as `"GET /cities"`, that suggests values for an argument of a prompt or a template.
    ///
    /// The route gets what has been typed, and the other arguments so far, in its path or else its query, under
    /// their own names. It answers with a JSON array. An enum needs no route.
    pub fn complete(mut self, argument: impl Into<String>, route: impl Into<String>) -> Self {
        self.roles.completers.push(Completer {
            argument: argument.into(),
            route: route.into(),
        });
        self
    }

    /// Adds an icon: a `data:` URI, or an `https:` one on the app's own origin. All hosts take PNG and JPEG.
    pub fn icon(mut self, source: impl Into<String>) -> Self {
        self.roles.icons.push(source.into());
        self
    }

    /// Names the HTML resource that shows the tool's results in hosts with MCP Apps. Its URI starts with `ui://`.
    pub fn view(self, uri: impl Into<String>) -> Self {
        self.meta(json!({ "ui": { "resourceUri": uri.into() } }))
    }

    /// Adds members to the `_meta` of its entries, and of a resource's contents, such as a view's `ui.csp`.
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

    /// Checks the roles, and gives a resource its URI. A fixed text has no plan.
    pub(super) fn take_roles(&mut self, plan: Option<&Plan>, errors: &mut Vec<String>) -> Roles {
        let mut roles = std::mem::take(&mut self.roles);
        let all = plan.into_iter().flat_map(|plan| &plan.arguments);
        let arguments: Vec<_> = all
            .filter(|argument| !argument.hidden && argument.place != Place::Result)
            .collect();
        let is_unknown = |name: &&str| arguments.iter().all(|argument| argument.name != *name);
        if self.is_resource {
            let uri = self
                .uri
                .take()
                .unwrap_or_else(|| plan.map_or_else(|| format!("app:///{}", self.name), usual_uri));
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
                Err(cause) => errors.push(format!("its URI `{uri}` {cause}; correct it")),
            }
        }
        let completed = roles
            .completers
            .iter()
            .map(|completer| &*completer.argument);
        errors.extend(
            completed
                .filter(is_unknown)
                .map(|name| format!("`complete` names `{name}`, which is no argument; correct it")),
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

fn usual_uri(plan: &Plan) -> String {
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
                argument.map_or("", |one| &one.name),
                "}",
            ]);
            Ok(())
        });
    let others = plan
        .arguments
        .iter()
        .filter(|one| !one.hidden && !matches!(one.place, Place::Path | Place::Result));
    let others: Vec<_> = others.map(|one| &*one.name).collect();
    if others.is_empty() {
        uri
    } else {
        format!("{uri}{{?{}}}", others.join(","))
    }
}

/// Declares the tool that stands for the route of a completer. No agent can call it.
pub(crate) fn completing(owner: &Tool, completer: &Completer) -> ToolBuilder {
    let unbound = Bindings::default();
    let names = owner
        .open_arguments(&unbound)
        .map(|argument| &argument.name);
    let in_query = names.filter(|name| !completer.route.contains(&format!("{{{name}}}")));
    let properties: serde_json::Map<_, _> = in_query
        .map(|name| (name.clone(), json!({ "type": "string" })))
        .collect();
    Tool::request(completer.name(owner.name()), &completer.route)
        .description(format!(
            "Suggests values for `{}` of `{}`.",
            completer.argument,
            owner.name()
        ))
        .reads_query(json!({ "type": "object", "properties": properties }))
        .read_only(true)
        .budget(usize::MAX)
        .callable(false)
}
