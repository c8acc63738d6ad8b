//! `resources/list`, `resources/templates/list` and `resources/read`.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::about::About;
use super::outcome::{Outcome, failure};
use crate::call::{Arguments, Call, Ended, MISROUTED, Wanted};
use crate::error::{excerpt, start_of};
use crate::http::json::{Json, Text};
use crate::http::uri::UriTemplate;
use crate::mcp::protocol::message::Request;
use crate::mcp::protocol::reply::{Answer, Caching, Success};
use crate::mcp::protocol::{Code, Fault, Revision};
use crate::tool::{Block, Tool, ToolSet};

/// What hosts want a view to be (MCP Apps).
const VIEW_TYPE: &str = "text/html;profile=mcp-app";

/// The caller's resources, each with a test for the variables that are theirs to fill in.
pub(super) fn all(tools: &ToolSet) -> impl Iterator<Item = (&Tool, &UriTemplate, impl Fn(&str) -> bool + Copy)> {
    tools.iter().filter_map(move |tool| {
        let is_open = move |name: &str| tool.open_arguments(&tools.bound).any(|argument| argument.name == name);
        Some((tool, tool.0.roles.uri.as_ref()?, is_open))
    })
}

/// One that needs no value is a resource, and one that takes any is a template. It may be both.
pub(super) fn list<'a>(request: &Request<'_>, revision: Revision, tools: &'a ToolSet, templates: bool) -> Answer<'a> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry<'a> {
        #[serde(flatten)]
        about: About<'a>,
        #[serde(flatten)]
        place: Place,
        #[serde(skip_serializing_if = "Option::is_none")]
        mime_type: Option<&'a str>,
    }

    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    enum Place {
        Uri(String),
        UriTemplate(String),
    }

    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    enum Entries<'a> {
        Resources(Vec<Entry<'a>>),
        ResourceTemplates(Vec<Entry<'a>>),
    }

    #[derive(Serialize)]
    struct Listed<'a> {
        #[serde(flatten)]
        entries: Entries<'a>,
        #[serde(flatten)]
        caching: Option<Caching>,
    }

    request.first_page()?;
    let entries = all(tools).filter_map(|(tool, template, is_open)| {
        let spelt = template.spell(is_open);
        let mime_type = known_type(tool, &spelt);
        let bare = spelt.split("{?").next().filter(|bare| !bare.contains('{'));
        let place = match bare.filter(|_| tool.open_arguments(&tools.bound).all(|argument| !argument.required)) {
            _ if templates => spelt.contains('{').then_some(Place::UriTemplate(spelt))?,
            bare => Place::Uri(bare?.to_owned()),
        };
        Some(Entry { about: About::new(tool, revision), place, mime_type })
    });
    let entries = if templates { Entries::ResourceTemplates } else { Entries::Resources }(entries.collect());
    Ok(Success::new(Listed { entries, caching: Caching::of_list(revision) }))
}

/// The media type, where that is known with no request.
fn known_type<'a>(tool: &'a Tool, uri: &str) -> Option<&'a str> {
    match tool.plan() {
        _ if uri.starts_with("ui://") => Some(VIEW_TYPE),
        None => Some("text/plain"),
        Some(plan) => plan
            .shaping
            .expected
            .as_deref()
            .filter(|expected| !expected.contains('*'))
            .or(plan.shaping.returns_json.then_some("application/json")),
    }
}

/// A URI is only ever a source of arguments, so it can reach no more than a call could.
pub(super) fn read<'a>(request: &Request<'_>, revision: Revision, tools: &'a ToolSet) -> Outcome<'a> {
    let Some(uri) = request.params.uri.as_deref() else {
        return Outcome::Answered(Err(Fault::new(Code::InvalidParams, "`uri` is missing")));
    };
    let matches =
        all(tools).filter_map(|(tool, template, is_open)| Some((tool, template, template.read(uri, is_open)?)));
    let best = matches.min_by_key(|(_, template, _)| std::cmp::Reverse(template.literal_length()));
    let Some((tool, _, values)) = best else { return Outcome::Answered(Err(not_found(uri, "", revision))) };

    let json = Json::object(values.iter().map(|(name, value)| (*name, Json::of(value))));
    let call = Call::prepare(tool, &tools.bound, &Arguments::parse(&json).unwrap_or_default());
    match call.refusal() {
        Some(cause) => Outcome::Answered(Err(not_found(uri, cause, revision))),
        None => {
            Outcome::Call(call.reading(Wanted { uri: uri.to_owned(), is_personal: !tools.bound.is_empty() }), contents)
        }
    }
}

fn not_found(uri: &str, cause: &str, revision: Revision) -> Fault {
    let code = if revision == Revision::Modern { Code::InvalidParams } else { Code::NoResource };
    let message =
        format!("the resource `{}` was not found{}{cause}", excerpt(uri), if cause.is_empty() { "" } else { ": " });
    Fault::new(code, message).with_data(json!({ "uri": start_of(uri, 2048) }))
}

fn contents<'a>(Ended { tool, result, resource, .. }: &'a mut Ended<'_>, revision: Revision) -> Answer<'a> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Item<'a> {
        uri: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        mime_type: Option<&'a str>,
        #[serde(flatten)]
        body: Body<'a>,
        #[serde(rename = "_meta", skip_serializing_if = "Map::is_empty")]
        meta: &'a Map<String, Value>,
    }

    #[derive(Serialize)]
    #[serde(rename_all = "lowercase")]
    enum Body<'a> {
        Text(&'a Text),
        Blob(&'a Text),
    }

    #[derive(Serialize)]
    struct Read<'a> {
        contents: Vec<Item<'a>>,
        #[serde(flatten)]
        caching: Option<Caching>,
    }

    let (uri, is_personal) = resource.as_ref().map_or(("", true), |wanted| (&wanted.uri, wanted.is_personal));
    match result.status() {
        _ if !result.is_error() => {}
        Some(404 | 410) => return Err(not_found(uri, result.text(), revision)),
        Some(400) if result.text().contains(MISROUTED) => return Err(not_found(uri, "", revision)),
        _ => return Err(failure(result)),
    }
    let head = result.head().and_then(|head| head.contents.as_deref());
    let mime_type = match head.and_then(|head| head.media_type.as_deref()) {
        Some("text/html") if uri.starts_with("ui://") => Some(VIEW_TYPE),
        sent => sent.or_else(|| known_type(tool, uri)),
    };
    let body = result.blocks().take(1).filter_map(|(block, _)| match block {
        Block::Text { text } => Some(Body::Text(text)),
        Block::Resource { resource } => resource.blob.as_ref().map(Body::Blob),
        _ => None,
    });
    let contents = body.map(|body| Item { uri, mime_type, body, meta: &tool.0.roles.meta }).collect();
    let caching = (revision == Revision::Modern)
        .then(|| Caching::of_header(head.map_or("", |head| &head.cache_control), !is_personal));
    Ok(Success::new(Read { contents, caching }).sized(result.size_hint()))
}
