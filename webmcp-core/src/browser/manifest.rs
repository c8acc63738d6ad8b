//! The manifest, which tells a page what to register. `runtime-js/manifest.schema.json` describes
//! the format.

use std::borrow::Cow;

use flate2::Compression;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::page::{accepts_gzip, gzip};
use super::provider::PageContext;
use crate::call::Config;
use crate::call::{Context, Exchange, Response, admit, text_response};
use crate::http::Credentials;
use crate::http::Message;
use crate::http::header::describes_body;
use crate::http::media::JSON;
use crate::json::to_vec;
use crate::tool::{Bindings, Hints, Tool, ToolKind};

/// A runtime refuses a manifest of any other version than its own.
const VERSION: u8 = 2;

/// Answers `GET manifest.json`. The response keeps the headers that the app's middleware has set.
pub(crate) async fn serve_manifest<E: Exchange>(
    mut request: E,
    mut context: Context,
) -> E::Response {
    let mut response = match admit(&mut request, &mut context).await {
        Ok(response) => response,
        Err(refusal) => return refusal,
    };
    let page_context = match response.take_extension() {
        Some(PageContext(Ok(page_context))) => page_context,
        Some(PageContext(Err(cause))) => return text_response(500, cause),
        None => Value::Object(serde_json::Map::new()),
    };
    let json = to_vec(&Document::new(&context, &page_context), 4096);
    response.remove_headers(describes_body);
    response.append_header("content-type", JSON.as_bytes());
    response.append_header("x-content-type-options", b"nosniff");
    // The app's compression middleware has seen only the provider's empty response.
    if accepts_gzip(&request) {
        response.append_header("content-encoding", b"gzip");
        response.replace(200, gzip(&json, Compression::fast()));
    } else {
        response.replace(200, json.into());
    }
    response
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    version: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    base_path: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    manifest_path: Option<String>,
    credentials: Credentials,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcp_path: Option<String>,
    context: &'a Value,
    tools: Vec<ManifestTool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    search: Option<SearchSection<'a>>,
}

#[derive(Serialize)]
struct SearchSection<'a> {
    /// The names of the only tools that the page registers.
    listed: Vec<&'a str>,
    /// The search's own tools.
    tools: [ManifestTool<'a>; 3],
}

impl<'a> Document<'a> {
    fn new(context: &'a Context, page_context: &'a Value) -> Self {
        let Config {
            name,
            base_path,
            manifest_path,
            mcp_path,
            credentials,
            ..
        } = &*context.config;
        let has_scopes = context.config.scopes.are_published;
        let describe = |tool: &'a Tool| ManifestTool {
            scope: context
                .scope_of(tool)
                .filter(|_| has_scopes || tool.0.scope.is_some()),
            // Only the console, which gets the app's name, needs the order.
            input_order: name
                .as_ref()
                .map(|_| input_order(tool, &context.bound))
                .unwrap_or_default(),
            ..ManifestTool::new(tool, &context.bound)
        };
        let search = context.tools.search().map(|search| SearchSection {
            listed: context.listed().map(Tool::name).collect(),
            tools: search.tools().map(describe),
        });
        Self {
            version: VERSION,
            name: name.as_deref(),
            base_path: base_path.as_deref().unwrap_or_default(),
            manifest_path: manifest_path
                .as_deref()
                .filter(|_| base_path.is_none())
                .map(|path| context.tenant.fill(path)),
            credentials: *credentials,
            mcp_path: mcp_path.as_deref().map(|path| context.tenant.fill(path)),
            context: page_context,
            tools: context.offered().map(describe).collect(),
            search,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ManifestTool<'a> {
    kind: &'static str,
    name: &'a str,
    title: &'a str,
    description: &'a str,
    input_schema: Cow<'a, RawValue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    input_order: Vec<&'a str>,
    annotations: Hints,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<&'a str>,
    #[serde(flatten)]
    detail: Detail<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Detail<'a> {
    /// Such as `GET /notes/{id}`. It is only shown, and never used to build a request.
    Route(String),
    StaticText(&'a str),
    Action(&'a str),
}

impl<'a> ManifestTool<'a> {
    pub(crate) fn new(tool: &'a Tool, bound: &'a Bindings) -> Self {
        Self {
            kind: tool.0.kind.name(),
            name: tool.name(),
            title: tool.title(),
            description: tool.description(),
            input_schema: tool.input_schema(bound),
            annotations: tool.hints(),
            input_order: Vec::new(),
            scope: None,
            detail: match &tool.0.kind {
                ToolKind::Request(plan) => {
                    Detail::Route(format!("{} {}", plan.method, plan.template))
                }
                ToolKind::Static { text, .. } => Detail::StaticText(text),
                ToolKind::Client { action } => Detail::Action(action),
            },
        }
    }
}

/// Returns the names of the arguments that the caller sees, in the order of their declaration.
fn input_order<'a>(tool: &'a Tool, bound: &Bindings) -> Vec<&'a str> {
    let arguments = tool.plan().into_iter().flat_map(|plan| {
        plan.declared_order
            .iter()
            .map(|&index| &plan.arguments[index])
    });
    arguments
        .filter(|argument| !argument.hidden && !bound.covers(argument))
        .map(|argument| &*argument.name)
        .collect()
}
