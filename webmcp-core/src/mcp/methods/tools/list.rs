//! Handles `tools/list`.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::structure::output_schema;
use crate::call::Context;
use crate::json::to_raw;
use crate::mcp::methods::Server;
use crate::mcp::methods::metadata::EntryMetadata;
use crate::mcp::protocol::message::Request;
use crate::mcp::protocol::reply::{Caching, Replier, Reply};
use crate::mcp::protocol::{Revision, RpcError};
use crate::tool::Tool;

/// A cache of the list entries of the app's own tools, filled on first use for each revision.
#[derive(Debug, Default)]
pub(crate) struct Listings([OnceLock<CachedEntries>; Revision::ALL.len()]);

type CachedEntries = Vec<(Tool, Option<Box<RawValue>>)>;

pub(crate) fn list(
    server: &Server,
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &Context,
) -> Result<Reply, RpcError> {
    #[derive(Serialize)]
    struct ToolList<'a> {
        tools: Vec<Cow<'a, RawValue>>,
        #[serde(flatten)]
        caching: Option<Caching>,
    }

    request.first_page()?;
    let revision = replier.revision;
    let keep = |tool: &Tool| {
        (context.tools.is_listed(tool) && !tool.0.input_schema.is_shared()).then(|| {
            entry(
                tool,
                Schemas::own(tool, revision),
                security_schemes(context, tool),
                revision,
            )
        })
    };
    let ready = server.listings.0[revision as usize].get_or_init(|| {
        context
            .tools
            .of_app()
            .map(|tool| (tool.clone(), keep(tool)))
            .collect()
    });
    // A set holds the app's tools in their original order, followed by any added tools, so a single
    // pass over the cache is enough.
    let mut ready = ready.iter();
    let entries = context
        .listed()
        // Some hosts without views would show such a tool to their model.
        .filter(|tool| tool.0.roles.is_for_model() || request.declares_views())
        .map(|tool| match ready.find(|(other, _)| other.is(tool)) {
            Some((_, Some(entry)))
                if !tool.has_any_of(&context.bound) && !context.offers_upload(tool) =>
            {
                Cow::Borrowed(&**entry)
            }
            _ => {
                let schemas = Schemas {
                    input: context.input_schema(tool),
                    // The result may be a link, which no output schema describes.
                    output: output_schema(tool, revision).filter(|_| !context.offers_upload(tool)),
                };
                Cow::Owned(entry(
                    tool,
                    schemas,
                    security_schemes(context, tool),
                    revision,
                ))
            }
        });
    let tools: Vec<_> = entries.collect();
    let size = tools.iter().map(|entry| entry.get().len() + 1).sum();
    Ok(replier.large_result(
        &ToolList {
            tools,
            caching: Caching::never(revision),
        },
        size,
    ))
}

/// Returns the size in bytes of a tool's list entry in the newest protocol revision.
pub(crate) fn listed_size(tool: &Tool) -> usize {
    if tool.0.roles.is_callable {
        entry(
            tool,
            Schemas::own(tool, Revision::Modern),
            None,
            Revision::Modern,
        )
        .get()
        .len()
    } else {
        0
    }
}

/// Returns the member by which ChatGPT learns which scope a tool needs.
fn security_schemes(context: &Context, tool: &Tool) -> Option<Value> {
    let scopes = Vec::from_iter(context.scope_of(tool));
    context
        .config
        .scopes
        .are_published
        .then(|| json!([{ "type": "oauth2", "scopes": scopes }]))
}

struct Schemas<'a> {
    input: Cow<'a, RawValue>,
    output: Option<Box<RawValue>>,
}

impl<'a> Schemas<'a> {
    /// Returns the schemas for a caller for whom nothing in them changes.
    fn own(tool: &'a Tool, revision: Revision) -> Self {
        Self {
            input: tool.0.input_schema.json(),
            output: output_schema(tool, revision),
        }
    }
}

fn entry(
    tool: &Tool,
    schemas: Schemas<'_>,
    security_schemes: Option<Value>,
    revision: Revision,
) -> Box<RawValue> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct ToolEntry<'a> {
        #[serde(flatten)]
        about: EntryMetadata<'a>,
        annotations: Annotations<'a>,
        input_schema: &'a RawValue,
        #[serde(skip_serializing_if = "Option::is_none")]
        output_schema: Option<Box<RawValue>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        security_schemes: Option<Value>,
    }

    let mut about = EntryMetadata::new(tool, revision);
    if let Some(schemes) = &security_schemes {
        // Some clients drop members that they do not know, but keep `_meta`.
        about
            .meta
            .to_mut()
            .insert("securitySchemes".to_owned(), schemes.clone());
    }
    // The oldest revision has a title only among the annotations.
    about.title.take_if(|_| revision == Revision::March2025);
    to_raw(&ToolEntry {
        about,
        annotations: Annotations::of(tool),
        input_schema: &schemas.input,
        output_schema: schemas.output,
        security_schemes,
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Annotations<'a> {
    /// Claude's directory reads the title only here.
    title: &'a str,
    read_only_hint: bool,
    destructive_hint: bool,
    idempotent_hint: bool,
    open_world_hint: bool,
}

impl<'a> Annotations<'a> {
    /// Converts a tool's hints to MCP annotations.
    ///
    /// Hosts run a tool without asking the user if it is read-only or not destructive, so neither
    /// is claimed on a guess. MCP has no "consequential" hint, and only these two hints can make a
    /// host ask.
    fn of(tool: &'a Tool) -> Self {
        let (hints, chosen) = (tool.hints(), tool.0.chosen_hints);
        let needs_approval = chosen.consequential == Some(true);
        Self {
            title: tool.title(),
            read_only_hint: hints.read_only && (!needs_approval || chosen.read_only.is_some()),
            destructive_hint: needs_approval || hints.destructive,
            idempotent_hint: hints.idempotent,
            open_world_hint: hints.open_world,
        }
    }
}
