//! Handles `resources/list`, `resources/templates/list` and `resources/read`.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::metadata::EntryMetadata;
use super::{Dispatched, Purpose, call_log, failure};
use crate::call::{Arguments, Context, Outcome, Prepared, prepare};
use crate::error::{excerpt, start_of};
use crate::http::uri::{NormalizedUri, UriTemplate};
use crate::json::Json;
use crate::mcp::protocol::message::Request;
use crate::mcp::protocol::reply::{Caching, Replier, Reply};
use crate::mcp::protocol::{Code, Revision, RpcError};
use crate::tool::{Block, Tool, with_version, without_version};

/// The media type that hosts expect for a view (MCP Apps).
pub(super) const VIEW_TYPE: &str = "text/html;profile=mcp-app";

/// The resource that a client reads.
pub(in crate::mcp) struct ResourceRequest<'a> {
    tool: &'a Tool,
    uri: String,
    /// Whether the URI may have different contents for another caller, because a provider has bound
    /// a value or the caller has scopes.
    is_personal: bool,
}

/// Returns the caller's resources, each with its URI template and a predicate that is true for the
/// variables that the caller may fill in.
pub(super) fn all(
    context: &Context,
) -> impl Iterator<Item = (&Tool, &UriTemplate, impl Fn(&str) -> bool + Copy)> {
    context.tools.iter().filter_map(move |tool| {
        let is_open = move |name: &str| {
            tool.open_arguments(&context.bound)
                .any(|argument| argument.name == name)
        };
        Some((tool, tool.0.roles.uri.as_ref()?, is_open))
    })
}

/// Lists the resources, or the resource templates if `templates` is true. An entry is a resource if
/// it requires no value, and a template if it accepts any value. It may be both.
pub(super) fn list(
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &Context,
    templates: bool,
) -> Result<Reply, RpcError> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct ResourceEntry<'a> {
        #[serde(flatten)]
        about: EntryMetadata<'a>,
        #[serde(flatten)]
        place: Address,
        #[serde(skip_serializing_if = "Option::is_none")]
        mime_type: Option<&'a str>,
    }

    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    enum Address {
        Uri(String),
        UriTemplate(String),
    }

    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    enum ResourceEntries<'a> {
        Resources(Vec<ResourceEntry<'a>>),
        ResourceTemplates(Vec<ResourceEntry<'a>>),
    }

    #[derive(Serialize)]
    struct ResourceList<'a> {
        #[serde(flatten)]
        entries: ResourceEntries<'a>,
        #[serde(flatten)]
        caching: Option<Caching>,
    }

    request.first_page()?;
    let granted = all(context).filter(|(tool, ..)| context.is_in_scope(tool));
    let entries = granted.filter_map(|(tool, template, is_open)| {
        let mut formatted = template.format(is_open);
        if let Some(version) = &tool.0.roles.version {
            formatted = with_version(&formatted, version);
        }
        let mime_type = known_type(tool);
        let bare = formatted
            .split("{?")
            .next()
            .filter(|bare| !bare.contains('{'));
        let place = match bare.filter(|_| {
            tool.open_arguments(&context.bound)
                .all(|argument| !argument.required)
        }) {
            _ if templates => formatted
                .contains('{')
                .then_some(Address::UriTemplate(formatted))?,
            bare => Address::Uri(bare?.to_owned()),
        };
        Some(ResourceEntry {
            about: EntryMetadata::new(tool, replier.revision),
            place,
            mime_type,
        })
    });
    let entries = if templates {
        ResourceEntries::ResourceTemplates
    } else {
        ResourceEntries::Resources
    }(entries.collect());
    Ok(replier.result(&ResourceList {
        entries,
        caching: Caching::never(replier.revision),
    }))
}

/// Returns the resource's media type, if that is known without making a request.
fn known_type(tool: &Tool) -> Option<&str> {
    let declared = tool.plan().and_then(|plan| {
        let expected = plan
            .result_rules
            .expected
            .as_deref()
            .filter(|expected| !expected.contains('*'));
        expected.or(plan.result_rules.returns_json.then_some("application/json"))
    });
    if has_ui_uri(tool) && declared.is_none_or(|declared| declared.starts_with("text/html")) {
        Some(VIEW_TYPE)
    } else {
        declared.or(tool.plan().is_none().then_some("text/plain"))
    }
}

pub(super) fn has_ui_uri(tool: &Tool) -> bool {
    tool.0.roles.uri.as_ref().is_some_and(UriTemplate::is_ui)
}

fn takes_list(tool: &Tool, name: &str) -> bool {
    tool.plan().is_some_and(|plan| {
        let argument = plan.arguments.iter().find(|argument| argument.name == name);
        let field = argument.and_then(|argument| argument.shape);
        field.is_some_and(|field| !plan.shapes.get(field.shape).arrays.is_empty())
    })
}

/// Handles `resources/read`. The URI only supplies arguments, so it cannot reach anything that a
/// tool call could not.
pub(super) fn read<'a>(
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &'a Context,
) -> Result<Dispatched<'a>, RpcError> {
    let log = call_log("resources/read", request, replier, context);
    let uri = request
        .params
        .uri
        .as_deref()
        .ok_or_else(|| RpcError::new(Code::InvalidParams, "`uri` is missing"))?;
    let normalized = NormalizedUri::new(without_version(uri));
    let matches = all(context).filter_map(|(tool, template, is_open)| {
        let is_list = |name: &str| takes_list(tool, name);
        Some((
            tool,
            template,
            template.read(normalized.as_ref()?, is_open, is_list)?,
        ))
    });
    let best = matches.min_by_key(|(_, template, _)| std::cmp::Reverse(template.literal_length()));
    let (tool, _, values) = best.ok_or_else(|| not_found(uri, "", replier.revision))?;

    let json = Json::of(&values);
    let mut prepared = prepare(
        context,
        tool,
        &Arguments::parse(&json).unwrap_or_default(),
        log,
    );
    match &mut prepared {
        Prepared::Call(call) => call.read_options.is_resource = true,
        Prepared::Finished(refusal) if refusal.is_error() => {
            return Err(not_found(uri, refusal.text(), replier.revision));
        }
        Prepared::Finished(_) | Prepared::MissingScope(_) => {}
    }
    let wanted = ResourceRequest {
        tool,
        uri: uri.to_owned(),
        is_personal: !context.bound.is_empty() || context.identity.is_limited(),
    };
    Ok(Purpose::Resource(wanted).dispatch(prepared, replier))
}

fn not_found(uri: &str, cause: &str, revision: Revision) -> RpcError {
    let code = if revision == Revision::Modern {
        Code::InvalidParams
    } else {
        Code::NoResource
    };
    let message = format!(
        "the resource `{}` was not found{}{cause}",
        excerpt(uri),
        if cause.is_empty() { "" } else { ": " }
    );
    RpcError::new(code, message).with_data(json!({ "uri": start_of(uri, 2048) }))
}

pub(super) fn reply(
    wanted: &ResourceRequest<'_>,
    outcome: Outcome,
    replier: &Replier<'_>,
) -> Result<Reply, RpcError> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Item<'a> {
        uri: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        mime_type: Option<&'a str>,
        #[serde(flatten)]
        body: ResourceBody<'a>,
        #[serde(rename = "_meta", skip_serializing_if = "Map::is_empty")]
        meta: &'a Map<String, Value>,
    }

    #[derive(Serialize)]
    #[serde(rename_all = "lowercase")]
    enum ResourceBody<'a> {
        Text(&'a str),
        Blob(&'a str),
    }

    #[derive(Serialize)]
    struct Read<'a> {
        contents: Vec<Item<'a>>,
        #[serde(flatten)]
        caching: Option<Caching>,
    }

    let ResourceRequest {
        tool,
        uri,
        is_personal,
    } = wanted;
    if let Outcome::Misrouted = outcome {
        return Err(not_found(uri, "", replier.revision));
    }
    let result = outcome.into_result(tool);
    if result.is_error() {
        let is_missing = matches!(result.status(), Some(404 | 410));
        return Err(if is_missing {
            not_found(uri, result.text(), replier.revision)
        } else {
            failure(&result)
        });
    }
    // A host shows a view only if it is read with the type that it is listed with.
    let sent = result
        .response()
        .and_then(|response| response.media_type.as_deref());
    let mime_type = sent
        .filter(|_| !has_ui_uri(tool))
        .or_else(|| known_type(tool));
    let body = result
        .blocks()
        .take(1)
        .filter_map(|(block, _)| match block {
            Block::Text { text } => Some(ResourceBody::Text(text)),
            Block::Resource { resource } => resource.blob.as_deref().map(ResourceBody::Blob),
            _ => None,
        });
    let item = |mime_type, body| Item {
        uri,
        mime_type,
        body,
        meta: &tool.0.roles.meta,
    };
    // A note says what has been left out of the body.
    let notes = result
        .notes()
        .iter()
        .map(|note| item(Some("text/plain"), ResourceBody::Text(note)));
    let contents = body
        .map(|body| item(mime_type, body))
        .chain(notes)
        .collect();
    let mut freshness = result
        .response()
        .map(|response| response.freshness)
        .unwrap_or_default();
    freshness.is_public &= !is_personal;
    Ok(replier.large_result(
        &Read {
            contents,
            caching: Caching::new(freshness, replier.revision),
        },
        result.size_hint(),
    ))
}
