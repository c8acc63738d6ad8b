//! The result of a tool call, and its content blocks.

use serde::{Deserialize, Serialize};

use crate::http::cache::Freshness;

/// The message for a panic. An agent is given no other details.
pub(crate) const PANICKED: &str = "the server failed while it handled the request";

/// The result that an agent receives from a call.
///
/// It serializes as agents get it, in the browser and over MCP: `content` has all of its blocks,
/// and a failure has `isError`.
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
/// assert_eq!(json!(result), json!({ "content": [{ "type": "text", "text": "Be brief." }] }));
/// # }
/// ```
#[derive(Debug, Clone, Serialize)]
pub struct ToolResult {
    /// The first block holds the response's body or the error message.
    #[serde(rename = "content")]
    blocks: Vec<Block>,
    #[serde(rename = "isError", skip_serializing_if = "std::ops::Not::not")]
    is_error: bool,
    /// `None` unless a route has responded.
    #[serde(skip)]
    response: Option<ResponseInfo>,
    /// Notes that tell the model how the body was shaped.
    #[serde(skip)]
    notes: Vec<String>,
    /// The positions of the blocks that have the assistant's role in a prompt.
    #[serde(skip)]
    assistants: Vec<usize>,
    /// The page or the redirect that a client with views gets beside the text.
    #[serde(skip)]
    pub(crate) for_view: Option<Box<serde_json::Value>>,
    /// Whether a write that redirects after a success has answered with a page.
    #[serde(skip)]
    pub(crate) is_unredirected: bool,
}

/// The parts of a response that a result keeps in addition to the body.
#[derive(Debug, Clone, Default)]
pub(crate) struct ResponseInfo {
    pub(crate) status: u16,
    /// Whether the body's type is a kind of JSON.
    pub(crate) is_json: bool,
    /// The headers that the result shows, each with its value.
    pub(crate) shown_headers: Vec<(String, String)>,
    /// The body's media type. This field and `freshness` are only read for a resource.
    pub(crate) media_type: Option<String>,
    pub(crate) freshness: Freshness,
    /// The body before any rewrite or budget. This field and `retry_after` are only read for a
    /// task.
    pub(crate) unshaped_json: Option<serde_json::Value>,
    pub(crate) retry_after: Option<u32>,
}

/// One content block of a result, which is serialized the same in the browser and over MCP.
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

    /// The estimate leaves some room for escapes.
    fn size_hint(&self) -> usize {
        match self {
            Self::Text { text } => text.len() + text.len() / 4,
            _ => self.content_bytes(),
        }
    }

    fn content_bytes(&self) -> usize {
        match self {
            Self::Text { text } => text.len(),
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
    pub(crate) fn content_bytes(&self) -> usize {
        self.blocks.iter().map(Block::content_bytes).sum()
    }

    /// Returns true if the call failed or was refused.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// Returns the response's body or the error message. The text is empty for an image or audio.
    pub fn text(&self) -> &str {
        match self.blocks.first() {
            Some(Block::Text { text }) => text,
            _ => "",
        }
    }

    /// Returns the route's HTTP status, or `None` if the call did not reach the route.
    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }

    /// Returns the notes that accompany [`text`](Self::text), such as what a budget omitted.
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

    /// Replaces the result's text, image or audio with `text`. Use this in
    /// [`rewrite`](crate::ToolBuilder::rewrite).
    pub fn set_text(&mut self, text: impl Into<String>) {
        self.blocks[0] = Block::text(text.into());
    }

    /// Sets whether the call failed. Use this in [`rewrite`](crate::ToolBuilder::rewrite).
    pub fn set_error(&mut self, is_error: bool) {
        self.is_error = is_error;
    }

    pub(crate) fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    /// Adds a note as a text block. The block starts with a line break, because some hosts join
    /// blocks without a separator.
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
            for_view: None,
            is_unredirected: false,
        }
    }

    /// Creates a result from blocks, each paired with whether it has the assistant's role. Returns
    /// `None` if there are no blocks.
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
            for_view: None,
            is_unredirected: false,
        })
    }

    /// Returns the blocks, each paired with whether it has the assistant's role.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = (&Block, bool)> {
        self.blocks
            .iter()
            .enumerate()
            .map(|(at, block)| (block, self.assistants.binary_search(&at).is_ok()))
    }

    /// Replaces resource links with text blocks, for clients that do not support links.
    pub(crate) fn links_as_text(&mut self) {
        for block in &mut self.blocks {
            if let Block::ResourceLink { uri, name } = block {
                *block = Block::text(format!("\n{name}: {uri}"));
            }
        }
    }

    pub(crate) fn of_text(text: String) -> Self {
        Self::of_block(Block::text(text))
    }

    pub(crate) fn error(text: impl Into<String>) -> Self {
        Self {
            is_error: true,
            ..Self::of_text(text.into())
        }
    }

    pub(crate) fn panicked() -> Self {
        Self::error(format!("HTTP 500: {PANICKED}"))
    }

    /// Stores the response's details, and adds a block for the headers that are shown.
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

    pub(crate) fn with_view(self, for_view: Option<Box<serde_json::Value>>) -> Self {
        Self { for_view, ..self }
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

    /// Returns the approximate length of the result as JSON.
    pub(crate) fn size_hint(&self) -> usize {
        self.blocks.iter().map(Block::size_hint).sum()
    }
}
