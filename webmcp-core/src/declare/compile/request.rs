//! Checks a declaration and turns it into a tool.

use std::sync::Arc;

use serde_json::Value;

use super::custom_schema;
use super::layout::Layout;
use crate::declare::Framework;
use crate::declare::builder::results::{output_schema, shown_schema};
use crate::declare::builder::{DeclaredKind, ToolBuilder};
use crate::declare::check::hidden_inputs;
use crate::declare::handler::Descriptor;
use crate::declare::write_names::{ends_like_a_write, is_named_like_a_write};
use crate::error::{Problem, SetupError};
use crate::http::header::is_showable;
use crate::http::media::is_media_type;
use crate::http::method::is_safe;
use crate::http::template::Template;
use crate::json::path::PathCursor;
use crate::schema::paths::remove_optional;
use crate::schema::shape::Shapes;
use crate::schema::{Field, ServedSchema, has_property};
use crate::tool::{
    Argument, Encoding, Hints, KeyRules, OutputSchema, Plan, Search, Surface, TaskPlan, Tool,
    ToolDefinition, ToolKind, ToolSet, check_scope, is_tool_name,
};

impl ToolSet {
    /// Adds a static or a client tool.
    ///
    /// Every call validates the tool and derives its schema. If a tool is the same for every
    /// caller, it is cheaper to declare it with `WebMcp::tool` and remove it from the set for
    /// callers who should not have it.
    pub fn add(&mut self, tool: ToolBuilder) -> Result<(), SetupError> {
        let tool = tool.build_local().map_err(SetupError::new)?;
        let is_reserved = self
            .search()
            .into_iter()
            .flat_map(Search::tools)
            .any(|own| own.name() == tool.name());
        if self.get(tool.name()).is_some() || is_reserved {
            let error = Problem::of_tool(
                tool.name(),
                "the set has a tool of this name already; rename one",
            );
            return Err(SetupError::new(vec![error]));
        }
        self.push(tool);
        Ok(())
    }
}

impl ToolBuilder {
    /// Builds the tool for a route.
    pub(crate) fn build_request(
        mut self,
        method: &str,
        template: Template,
        framework: &Framework,
    ) -> Result<Tool, Vec<Problem>> {
        let mut errors = std::mem::take(&mut self.inputs.errors);
        errors.extend(self.hidden_inputs());
        errors.extend(self.unmapped_headers(true));
        let shaping_errors = self.shaping_errors();
        errors.extend(if shaping_errors.is_empty() {
            self.hidden_field_errors()
        } else {
            shaping_errors
        });
        self.shaping.hidden_names = self.hidden_names();
        if matches!(method, "CONNECT" | "TRACE") {
            errors.push(format!("browsers cannot send {method}; use another method"));
        }

        errors.extend(self.shown_headers.iter().filter(|name| !is_showable(name)).map(|name| {
            format!("`show_headers` has `{name}`, which is a cookie or no header name; remove or correct it")
        }));

        let mut layout = Layout::new(&self, method, &template, framework);
        let (schema, shapes) = match self.take_given_schema(&mut errors) {
            Some((mut schema, mut properties)) => {
                if let Some(selector) = self
                    .selector()
                    .filter(|own| properties.iter().all(|other| other.name != own.name))
                {
                    schema["properties"][&selector.name] = selector.schema.clone();
                    properties.push(selector);
                }
                layout.conform(properties);
                (ServedSchema::as_given(&schema), Shapes::new(&schema, None))
            }
            None => self.derive_schema(layout.take_schema().into_value()),
        };
        errors.append(&mut layout.errors);
        let named = self.confirmation.iter().flat_map(|question| {
            question
                .split('{')
                .skip(1)
                .filter_map(|rest| rest.split_once('}'))
        });
        let unknown = named.filter(|(name, _)| {
            layout
                .arguments
                .iter()
                .all(|(argument, _)| argument.name != *name)
        });
        errors.extend(unknown.map(|(name, _)| {
            format!("`confirm` has `{{{name}}}`, which is no argument; put the name of an argument between the braces")
        }));
        match (&self.inputs.media_type, layout.body) {
            (Some(media_type), _) if !is_media_type(media_type) => {
                errors.push(format!(
                    "`content_type = \"{media_type}\"` is not a media type; use for example \"application/json\""
                ));
            }
            (Some(_), None | Some(Encoding::Form | Encoding::Multipart)) => {
                errors.push(
                    "`content_type` is for a JSON, text or file body, and it reads none; remove it"
                        .to_owned(),
                );
            }
            _ => {}
        }

        // Redirects and responses to HEAD have no body that could match an output schema.
        let has_body = !self.redirect_is_success && method != "HEAD";
        let output = self
            .output
            .take()
            .filter(|_| has_body)
            .and_then(|schema| shown_schema(schema, &self.shaping));
        self.shaping.returns_json = output.is_some();
        self.shaping.selectable_fields =
            self.shaping.selector.as_ref().and_then(|_| output.clone());
        let promised = output
            // A task's result comes from another route, with another type.
            .filter(|_| self.shaping.has_output_schema == Some(true) && self.task.is_none())
            .map(output_schema);

        let fallback = format!("{method} {template}");
        let hints = self.default_hints(method, &template);
        let plan = Plan {
            method: method.to_owned(),
            template,
            arguments: layout
                .arguments
                .into_iter()
                .map(|(argument, _)| Argument {
                    shape: shapes.field(&argument.name),
                    ..argument
                })
                .collect(),
            shapes,
            keys: KeyRules {
                hidden: self.hidden.clone(),
                ignored_arguments: layout.read_only,
                allows_unknown: self.allows_unknown_keys,
                allows_mixed_variants: self.is_from_document,
            },
            body: layout.body,
            media_type: self.inputs.media_type.take(),
            redirect_is_success: self.redirect_is_success,
            sets_no_cookies: self.sets_no_cookies,
            confirmation: self.confirmation.take(),
            takes_answers: self.inputs.takes_answers,
            task: self
                .task
                .take()
                .and_then(|task| TaskPlan::new(task).map_err(|error| errors.push(error)).ok()),
            shown_headers: std::mem::take(&mut self.shown_headers),
            shaping: self.shaping.clone(),
        };
        let hidden_paths = self
            .hidden
            .iter()
            .filter(|path| layout.hidden_body.as_deref() != Some(path.as_str()));
        errors.extend(hidden_paths.filter_map(|path| hidden_inputs::check(path, &plan)));
        self.finish(
            ToolKind::Request(Box::new(plan)),
            hints,
            fallback,
            schema,
            promised,
            errors,
        )
    }

    /// Returns the schema that agents see, and the shapes that arguments are validated against.
    ///
    /// The shapes cover the full schema. The served schema omits hidden inputs and is truncated to
    /// the size limit.
    fn derive_schema(&self, mut schema: Value) -> (ServedSchema, Shapes) {
        let shared = self.inputs.shared.as_deref();
        let shapes = Shapes::new(&schema, shared.map(|shared| &shared.shapes));
        if !self.hidden.is_empty() {
            remove_optional(&mut schema, &PathCursor::at_any_depth(&self.hidden));
        }
        (
            ServedSchema::derive(schema, shared.map(|shared| &shared.served)),
            shapes,
        )
    }

    /// Returns the default hints for the route. Hosts run a read-only tool without asking the user,
    /// so a GET route whose name suggests a write gets the hints of a POST.
    fn default_hints(&self, method: &str, template: &Template) -> Hints {
        let handler = self.descriptor.map(Descriptor::function_name);
        let looks_like_a_write = is_named_like_a_write(&self.name)
            || handler.is_some_and(is_named_like_a_write)
            || ends_like_a_write(template.source());
        Hints::of_method(if is_safe(method) && looks_like_a_write {
            "POST"
        } else {
            method
        })
    }

    /// Builds a static or a client tool.
    pub(crate) fn build_local(mut self) -> Result<Tool, Vec<Problem>> {
        let mut errors = std::mem::take(&mut self.inputs.errors);
        let given = self.take_given_schema(&mut errors);
        let (schema, properties) =
            given.unwrap_or_else(|| (Layout::default().take_schema().into_value(), Vec::new()));
        let (kind, hints) = match std::mem::take(&mut self.kind) {
            DeclaredKind::Static { text } => {
                let is_closed = schema["additionalProperties"] == false;
                let takes =
                    is_closed.then(|| properties.into_iter().map(|field| field.name).collect());
                (
                    ToolKind::Static { text, takes },
                    Hints {
                        untrusted_content: false,
                        ..Hints::of_method("GET")
                    },
                )
            }
            DeclaredKind::Client { action } => {
                if self.only.replace(Surface::Browser) == Some(Surface::Mcp) {
                    errors.push(
                        "a client tool runs in the page, so it cannot be served over MCP; remove `surface`".to_owned(),
                    );
                }
                if action.is_empty() {
                    errors.push(
                        "its action is empty; name a handler that the page passes to `registerWebMCP`".to_owned(),
                    );
                }
                (ToolKind::Client { action }, Hints::of_method("POST"))
            }
            DeclaredKind::Request => {
                let message = "a provider can add only static and client tools; declare this one with `WebMcp::tool`";
                return Err(vec![Problem::of_tool(&self.name, message)]);
            }
        };
        let inputs = &self.inputs;
        if !(inputs.parts.is_empty()
            && inputs.headers.is_empty()
            && self.renames.is_empty()
            && self.hidden.is_empty()
            && self.output.is_none())
        {
            errors.push(
                "it makes no request, so `reads`, `header`, `rename`, `hide` and `output` do not apply; use `input`"
                    .to_owned(),
            );
        }
        if !self.shown_headers.is_empty() {
            errors.push(
                "it makes no request, so there are no headers to show; remove `show_headers`"
                    .to_owned(),
            );
        }
        if self.shaping.may_omit_parts() || self.shaping.needs_shaping() {
            errors.push(
                "it makes no request, so there is no response to shape; remove those options"
                    .to_owned(),
            );
        }
        if self.confirmation.is_some() {
            errors.push(
                "it makes no request, so there is none to confirm; remove `confirm`".to_owned(),
            );
        }
        if self.task.is_some() {
            errors.push("it makes no request, so it starts no job; remove `task`".to_owned());
        }
        let fallback = self.name.clone();
        self.finish(
            kind,
            hints,
            fallback,
            ServedSchema::as_given(&schema),
            None,
            errors,
        )
    }

    fn take_given_schema(&mut self, errors: &mut Vec<String>) -> Option<(Value, Vec<Field>)> {
        let mut schema = self.input_schema.take()?;
        let properties = custom_schema::check(&mut schema)
            .map_err(|error| errors.push(error))
            .ok()?;
        Some((schema, properties))
    }

    fn finish(
        mut self,
        kind: ToolKind,
        defaults: Hints,
        fallback: String,
        input_schema: ServedSchema,
        output_schema: Option<OutputSchema>,
        mut errors: Vec<String>,
    ) -> Result<Tool, Vec<Problem>> {
        if !is_tool_name(&self.name) {
            errors.push(
                "a name has 1 to 128 of `A-Z a-z 0-9 _ . -`; set another with `name`".to_owned(),
            );
        }
        errors.extend(
            self.scope
                .as_deref()
                .and_then(|scope| check_scope(scope).err()),
        );
        let roles = self.take_roles(
            if let ToolKind::Request(plan) = &kind {
                Some(plan)
            } else {
                None
            },
            &mut errors,
        );
        if matches!(kind, ToolKind::Client { .. }) && (roles.is_prompt || roles.uri.is_some()) {
            errors.push(
                "a client tool runs in the page, so it cannot be a resource or a prompt".to_owned(),
            );
        }
        let output_has_constructor = output_schema
            .as_ref()
            .is_some_and(|schema| has_property(&schema.json, "constructor"));
        if roles.is_callable
            && self.only != Some(Surface::Browser)
            && (input_schema.has_constructor() || output_has_constructor)
        {
            errors.push(
                "its schema has a property named `constructor`, on which Gemini CLI drops every tool; give the property \
                 another name, with serde or the option `rename`, or add `surface = browser`".to_owned(),
            );
        }
        let hints = self
            .hints
            .over(defaults)
            .map_err(|error| errors.push(error))
            .unwrap_or(defaults);
        if !errors.is_empty() {
            return Err(errors
                .into_iter()
                .map(|message| Problem::of_tool(&self.name, message))
                .collect());
        }
        let described = self.has_description();
        let title = self.title.unwrap_or_else(|| self.name.clone());
        let description = self.description.filter(|_| described).unwrap_or(fallback);
        Ok(Tool(Arc::new(ToolDefinition {
            name: self.name,
            title,
            description,
            tags: self.tags,
            scope: self.scope,
            hints,
            chosen_hints: self.hints,
            only: self.only,
            pinned: self.pinned,
            roles,
            input_schema,
            output_schema,
            kind,
            handler: self.descriptor.map(Descriptor::handler_name),
        })))
    }
}
