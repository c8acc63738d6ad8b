use serde::{Deserialize, Serialize};

use crate::http::cache::Freshness;

/// All that an agent learns about a panic.
pub(crate) const PANICKED: &str = "the server failed while it handled the request";

/// What an agent gets back from a call.
///
/// ```
/// use serde_json::json;
/// use webmcp_axum::{Caller, Router, Tool, WebMcp};
///
/// # #[tokio::main] async fn main() {
/// let webmcp = WebMcp::new().mcp("/mcp").tool(Tool::text("guide", "Be brief.").description("Read this first."));
/// let app = webmcp_axum::finish(Router::new().webmcp(webmcp)).unwrap();
///
/// let result = app.call_tool("guide", json!({}), &Caller::new()).await;
/// assert_eq!((result.is_error(), result.text()), (false, "Be brief."));
/// # }
/// ```
#[derive(Debug, Clone)]
pub struct ToolResult {
    /// The first stands for the response's body, or says what went wrong.
    blocks: Vec<Block>,
    is_error: bool,
    /// None unless a route has answered.
    response: Option<ResponseInfo>,
    /// What the model must know about how the body was shaped.
    notes: Vec<String>,
    /// The positions of the blocks that, in a prompt, the assistant says.
    assistants: Vec<usize>,
}

/// What a result keeps of its response, besides the body.
#[derive(Debug, Clone, Default)]
pub(crate) struct ResponseInfo {
    pub(crate) status: u16,
    /// Whether the body's type is a kind of JSON.
    pub(crate) is_json: bool,
    /// The headers that the result shows, each with its value.
    pub(crate) shown_headers: Vec<(String, String)>,
    /// This and `freshness` are read only for a resource.
    pub(crate) media_type: Option<String>,
    pub(crate) freshness: Freshness,
}

/// A result as both surfaces write it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ResultJson<'a> {
    content: &'a [Block],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_error: bool,
}

/// One piece of a result, as both surfaces write it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub(crate) enum Block {
    Text { text: String },
    Image { mime_type: String, data: String },
    Audio { mime_type: String, data: String },
    Resource { resource: Box<Embedded> },
    ResourceLink { uri: String, name: String },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Embedded {
    pub(crate) uri: String,
    pub(crate) mime_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) blob: Option<String>,
}

impl Block {
    pub(crate) fn text(text: String) -> Self {
        Self::Text { text }
    }

    fn size_hint(&self) -> usize {
        match self {
            // Some room for escapes.
            Self::Text { text } => text.len() + text.len() / 4,
            Self::Image { data, .. } | Self::Audio { data, .. } => data.len(),
            Self::Resource { resource } => resource
                .blob
                .iter()
                .chain(&resource.text)
                .map(std::string::String::len)
                .sum(),
            Self::ResourceLink { uri, name } => uri.len() + name.len(),
        }
    }
}

impl ToolResult {
    /// Whether the call failed or was refused.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// The response's body, or what went wrong. It is empty for an image or audio.
    pub fn text(&self) -> &str {
        match self.blocks.first() {
            Some(Block::Text { text }) => text,
            _ => "",
        }
    }

    /// The status that the route answered with, if it was reached.
    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }

    /// What the agent is told besides [`text`](Self::text), such as what a budget left out.
    pub(crate) fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Appends the headers and the notes to the body, so that they are all one block.
    pub(crate) fn join_text_blocks(&mut self) {
        self.blocks.dedup_by(|next, first| match (first, next) {
            (Block::Text { text: first }, Block::Text { text: next }) => {
                first.extend([if next.starts_with('\n') { "" } else { "\n" }, next]);
                true
            }
            _ => false,
        });
    }

    /// Replaces the text, or the image or audio. This is for [`rewrite`](crate::ToolBuilder::rewrite).
    pub fn set_text(&mut self, text: impl Into<String>) {
        self.blocks[0] = Block::text(text.into());
    }

    /// Says whether the call failed. This is for [`rewrite`](crate::ToolBuilder::rewrite).
    pub fn set_error(&mut self, is_error: bool) {
        self.is_error = is_error;
    }

    pub(crate) fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    /// Adds a block, which starts a new line, since some hosts join blocks as they are.
    pub(crate) fn note(&mut self, note: String) {
        self.push(Block::text(format!("\n{note}")));
        self.notes.push(note);
    }

    pub(crate) fn of_block(block: Block) -> Self {
        Self {
            blocks: vec![block],
            is_error: false,
            response: None,
            notes: Vec::new(),
            assistants: Vec::new(),
        }
    }

    /// Each block comes with whether the assistant says it. There is no result of none.
    pub(crate) fn of_blocks(said: Vec<(Block, bool)>) -> Option<Self> {
        let assistants = said
            .iter()
            .enumerate()
            .filter(|(_, (_, is_assistant))| *is_assistant)
            .map(|(at, _)| at)
            .collect();
        let blocks = Some(said.into_iter().map(|(block, _)| block).collect::<Vec<_>>())
            .filter(|blocks| !blocks.is_empty())?;
        Some(Self {
            blocks,
            is_error: false,
            response: None,
            notes: Vec::new(),
            assistants,
        })
    }

    /// The blocks, each with whether the assistant says it.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = (&Block, bool)> {
        self.blocks
            .iter()
            .enumerate()
            .map(|(at, block)| (block, self.assistants.binary_search(&at).is_ok()))
    }

    /// For a client that knows no links.
    pub(crate) fn spell_links(&mut self) {
        for block in &mut self.blocks {
            if let Block::ResourceLink { uri, name } = block {
                *block = Block::text(format!("\n{name}: {uri}"));
            }
        }
    }

    pub(crate) fn of_text(text: String) -> Self {
        Self::of_block(Block::text(text))
    }

    pub(crate) fn error(text: String) -> Self {
        Self {
            is_error: true,
            ..Self::of_text(text)
        }
    }

    pub(crate) fn panicked() -> Self {
        Self::error(format!("HTTP 500: {PANICKED}"))
    }

    /// Records what the response was, and adds a block for the headers that are shown.
    pub(crate) fn set_response(&mut self, response: ResponseInfo) {
        if !response.shown_headers.is_empty() {
            let lines = response
                .shown_headers
                .iter()
                .map(|(name, value)| format!("\n{name}: {value}"));
            self.blocks.push(Block::text(lines.collect()));
        }
        self.response = Some(response);
    }

    pub(crate) fn with_status(mut self, status: u16) -> Self {
        self.set_response(ResponseInfo {
            status,
            ..ResponseInfo::default()
        });
        self
    }

    pub(crate) fn add_lines(&mut self, lines: &[String]) {
        if let Some(Block::Text { text }) = self.blocks.first_mut() {
            text.extend(lines.iter().flat_map(|line| ["\n", line]));
        }
    }

    pub(crate) fn response(&self) -> Option<&ResponseInfo> {
        self.response.as_ref()
    }

    pub(crate) fn as_json(&self) -> ResultJson<'_> {
        ResultJson {
            content: &self.blocks,
            is_error: self.is_error,
        }
    }

    /// About how long it is as JSON.
    pub(crate) fn size_hint(&self) -> usize {
        self.blocks.iter().map(Block::size_hint).sum()
    }
}
