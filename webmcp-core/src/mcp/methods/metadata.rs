//! The metadata that the list entries of tools, resources and prompts have in common.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::mcp::protocol::Revision;
use crate::tool::Tool;

/// The first fields of the list entry of a tool, a resource or a prompt.
#[derive(Serialize)]
pub(super) struct EntryMetadata<'a> {
    name: &'a str,
    /// Omitted if it equals the name, because hosts fall back to the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) title: Option<&'a str>,
    description: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    icons: Vec<Icon<'a>>,
    #[serde(rename = "_meta", skip_serializing_if = "Map::is_empty")]
    pub(super) meta: Cow<'a, Map<String, Value>>,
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
            meta: Cow::Borrowed(&tool.0.roles.meta),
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
