//! The last step for every kind of tool, which adds how it is listed and which roles it has.

use std::sync::Arc;

use crate::declare::builder::ToolBuilder;
use crate::declare::check;
use crate::declare::handler::Descriptor;
use crate::error::Problem;
use crate::http::uri::{UriTemplate, encode_name};
use crate::schema::ServedSchema;
use crate::tool::{Hints, OutputSchema, Place, Plan, Tool, ToolDefinition, ToolKind};

/// The parts of a tool that depend on its kind.
pub(super) struct Compiled {
    pub(super) kind: ToolKind,
    pub(super) default_hints: Hints,
    pub(super) default_description: String,
    pub(super) input_schema: ServedSchema,
    pub(super) output_schema: Option<OutputSchema>,
}

/// Returns the tool, or else `errors` together with those that this step finds.
pub(super) fn define(
    declared: ToolBuilder,
    compiled: Compiled,
    mut errors: Vec<String>,
) -> Result<Tool, Vec<Problem>> {
    errors.extend(check::listing_errors(&declared));
    let ToolBuilder {
        name,
        origin,
        listing,
        roles: role_options,
        ..
    } = declared;
    let mut roles = role_options.chosen;
    if role_options.is_resource {
        let uri = match (role_options.uri, &compiled.kind) {
            (Some(uri), _) => uri,
            (None, ToolKind::Request(plan)) => default_uri(plan),
            (None, _) => format!("app:///{name}"),
        };
        match UriTemplate::parse(&uri) {
            Ok(template) => roles.uri = Some(template),
            Err(cause) => errors.push(format!(
                "its URI `{uri}` {cause}; write a URI such as `notes://{{id}}`"
            )),
        }
    }
    let hints = listing
        .hints
        .over(compiled.default_hints)
        .unwrap_or_else(|error| {
            errors.push(error);
            compiled.default_hints
        });
    let has_description = listing.has_description();
    let tool = Tool(Arc::new(ToolDefinition {
        title: listing.title.unwrap_or_else(|| name.clone()),
        name,
        description: listing
            .description
            .filter(|_| has_description)
            .unwrap_or(compiled.default_description),
        tags: listing.tags,
        scope: listing.scope,
        hints,
        chosen_hints: listing.hints,
        only: listing.only,
        pinned: listing.pinned,
        roles,
        input_schema: compiled.input_schema,
        output_schema: compiled.output_schema,
        kind: compiled.kind,
        handler: origin.descriptor.map(Descriptor::handler_name),
    }));
    errors.extend(check::definition_errors(&tool));
    if errors.is_empty() {
        return Ok(tool);
    }
    Err(errors
        .into_iter()
        .map(|message| Problem::of_tool(tool.name(), message))
        .collect())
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
