use serde::Serialize;
use serde_json::{Map, Value};

use crate::mcp::protocol::Revision;
use crate::tool::Tool;

/// What the entry of a tool, a resource or a prompt starts with.
#[derive(Serialize)]
pub(super) struct EntryMetadata<'a> {
    name: &'a str,
    /// A host falls back on the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) title: Option<&'a str>,
    description: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    icons: Vec<Icon<'a>>,
    #[serde(rename = "_meta", skip_serializing_if = "Map::is_empty")]
    meta: &'a Map<String, Value>,
}

#[derive(Serialize)]
pub(super) struct Icon<'a> {
    src: &'a str,
}

impl<'a> EntryMetadata<'a> {
    pub(super) fn new(tool: &'a Tool, revision: Revision) -> Self {
        Self {
            name: tool.name(),
            title: Some(tool.title()).filter(|title| *title != tool.name()),
            description: tool.description(),
            icons: icons(&tool.0.roles.icons, revision),
            meta: &tool.0.roles.meta,
        }
    }
}

pub(super) fn icons(sources: &[String], revision: Revision) -> Vec<Icon<'_>> {
    sources
        .iter()
        .filter(|_| revision.has_icons())
        .map(|src| Icon { src })
        .collect()
}
