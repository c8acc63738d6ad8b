//! Checks a compiled tool for what hosts would refuse.

use crate::error::quoted;
use crate::schema::has_property;
use crate::tool::{Bindings, Surface, Tool, is_icon};

/// Returns the errors in a tool's roles and its schemas.
pub(in crate::declare) fn definition_errors(tool: &Tool) -> Vec<String> {
    let mut errors = role_errors(tool);
    let output = tool.0.output_schema.as_ref();
    let has_constructor = tool.0.input_schema.has_constructor()
        || output.is_some_and(|schema| has_property(&schema.json, "constructor"));
    if has_constructor && tool.0.roles.is_callable && tool.0.only != Some(Surface::Browser) {
        errors.push(
            "its schema has a property named `constructor`, on which Gemini CLI drops every tool; give the property \
             another name, with serde or the option `rename`, or add `surface = browser`".to_owned(),
        );
    }
    errors
}

fn role_errors(tool: &Tool) -> Vec<String> {
    let (roles, unbound) = (&tool.0.roles, Bindings::default());
    let arguments: Vec<_> = tool.open_arguments(&unbound).collect();
    let is_unknown = |name: &str| arguments.iter().all(|argument| argument.name != name);
    let mut errors = Vec::new();
    if let Some(uri) = &roles.uri {
        for argument in &arguments {
            if argument.required && uri.names().all(|name| name != argument.name) {
                errors.push(format!(
                    "its URI lacks `{{{}}}`, which the handler needs; add it",
                    argument.name
                ));
            }
        }
        for name in uri.names().filter(|name| is_unknown(name)) {
            let known = quoted(arguments.iter().map(|argument| &argument.name));
            errors.push(format!(
                "its URI has `{name}`, which is no argument; the arguments are {known}"
            ));
        }
        if tool.plan().is_some_and(|plan| plan.method != "GET") {
            errors.push("only a GET route can be a resource; make it a tool".to_owned());
        }
    }
    for name in roles.completers.iter().map(|completer| &completer.argument) {
        if is_unknown(name) {
            errors.push(format!("`complete` names `{name}`, which is no argument; use the name of one of the tool's arguments"));
        }
    }
    if !roles.completers.is_empty() && roles.uri.is_none() && !roles.is_prompt {
        errors.push("only prompts and resources have completion; remove `complete`".to_owned());
    }
    if !roles.icons.iter().all(|icon| is_icon(icon)) {
        errors.push("an icon must be a `data:image/..` or `https://` URI".to_owned());
    }
    errors
}
