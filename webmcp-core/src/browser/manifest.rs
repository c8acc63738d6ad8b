//! The manifest, which tells a page what to register. `runtime-js/manifest.schema.json` describes
//! the format.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::tool::{Bindings, Config, Credentials, Hints, Tool, ToolKind, ToolSet};

/// A runtime refuses a manifest of any other version than its own.
const VERSION: u8 = 2;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document<'a> {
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
    pub(super) fn new(tools: &'a ToolSet, context: &'a Value) -> Self {
        let Config {
            name,
            base_path,
            manifest_path,
            mcp_path,
            credentials,
            ..
        } = tools.config();
        let has_scopes = tools.config().scopes.are_published;
        let describe = |tool: &'a Tool| ManifestTool {
            scope: tools
                .scope_of(tool)
                .filter(|_| has_scopes || tool.0.scope.is_some()),
            ..ManifestTool::new(tool, &tools.bound)
        };
        let search = tools.search().map(|search| SearchSection {
            listed: tools.listed().map(Tool::name).collect(),
            tools: search.tools().map(describe),
        });
        Self {
            version: VERSION,
            name: name.as_deref(),
            base_path: base_path.as_deref().unwrap_or_default(),
            manifest_path: manifest_path
                .as_deref()
                .filter(|_| base_path.is_none())
                .map(|path| tools.tenant.fill(path)),
            credentials: *credentials,
            mcp_path: mcp_path.as_deref().map(|path| tools.tenant.fill(path)),
            context,
            tools: tools.offered().map(describe).collect(),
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
