use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};

use crate::http::json::Text;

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
    head: Option<Head>,
    /// What the model must know about how the body was shaped.
    notes: Vec<String>,
    /// The positions of the blocks that, in a prompt, the assistant says.
    assistants: Vec<usize>,
}

/// What a result keeps of its response's head.
#[derive(Debug, Clone)]
pub(crate) struct Head {
    pub(crate) status: u16,
    /// Whether the body's type is a kind of JSON.
    pub(crate) is_json: bool,
    /// The headers that the result shows, each with its value.
    pub(crate) shown: Vec<(String, String)>,
    /// Set for a resource.
    pub(crate) contents: Option<Box<Contents>>,
}

/// The headers that say what a resource's contents are, and how long they hold.
#[derive(Debug, Clone)]
pub(crate) struct Contents {
    pub(crate) media_type: Option<String>,
    pub(crate) cache_control: String,
}

/// One piece of a result, as both surfaces write it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(crate) enum Block {
    Text { text: Text },
    Image { mime_type: String, data: Text },
    Audio { mime_type: String, data: Text },
    Resource { resource: Box<Embedded> },
    ResourceLink { uri: String, name: String },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Embedded {
    pub(crate) uri: String,
    pub(crate) mime_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) blob: Option<Text>,
}

impl Block {
    pub(crate) fn text(text: String) -> Self {
        Self::Text { text: Text(text) }
    }

    fn size_hint(&self) -> usize {
        match self {
            // Some room for escapes.
            Self::Text { text } => text.0.len() + text.0.len() / 4,
            Self::Image { data, .. } | Self::Audio { data, .. } => data.0.len(),
            Self::Resource { resource } => resource.blob.iter().chain(&resource.text).map(|text| text.0.len()).sum(),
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
            Some(Block::Text { text }) => &text.0,
            _ => "",
        }
    }

    /// The status that the route answered with, if it was reached.
    pub fn status(&self) -> Option<u16> {
        self.head.as_ref().map(|head| head.status)
    }

    /// What the agent is told besides [`text`](Self::text), such as what a budget left out.
    pub(crate) fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Appends the headers and the notes to the body, so that they are all one block.
    pub(crate) fn join_text_blocks(&mut self) {
        self.blocks.dedup_by(|next, first| match (first, next) {
            (Block::Text { text: first }, Block::Text { text: next }) => {
                first.0.extend([if next.0.starts_with('\n') { "" } else { "\n" }, &next.0]);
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
        Self { blocks: vec![block], is_error: false, head: None, notes: Vec::new(), assistants: Vec::new() }
    }

    /// Each block comes with whether the assistant says it. There is no result of none.
    pub(crate) fn of_blocks(said: Vec<(Block, bool)>) -> Option<Self> {
        let assistants =
            said.iter().enumerate().filter(|(_, (_, is_assistant))| *is_assistant).map(|(at, _)| at).collect();
        let blocks =
            Some(said.into_iter().map(|(block, _)| block).collect::<Vec<_>>()).filter(|blocks| !blocks.is_empty())?;
        Some(Self { blocks, is_error: false, head: None, notes: Vec::new(), assistants })
    }

    /// The blocks, each with whether the assistant says it.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = (&Block, bool)> {
        self.blocks.iter().enumerate().map(|(at, block)| (block, self.assistants.binary_search(&at).is_ok()))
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
        Self { is_error: true, ..Self::of_text(text) }
    }

    pub(crate) fn panicked() -> Self {
        Self::error(format!("HTTP 500: {PANICKED}"))
    }

    /// Adds a block for the headers that are shown.
    pub(crate) fn with_head(mut self, head: Head) -> Self {
        if !head.shown.is_empty() {
            self.blocks
                .push(Block::text(head.shown.iter().map(|(name, value)| format!("\n{name}: {value}")).collect()));
        }
        Self { head: Some(head), ..self }
    }

    pub(crate) fn add_lines(&mut self, lines: &[String]) {
        if let Some(Block::Text { text }) = self.blocks.first_mut() {
            text.0.extend(lines.iter().flat_map(|line| ["\n", line]));
        }
    }

    pub(crate) fn head(&self) -> Option<&Head> {
        self.head.as_ref()
    }

    /// About how long it is as JSON.
    pub(crate) fn size_hint(&self) -> usize {
        self.blocks.iter().map(Block::size_hint).sum()
    }
}

/// A result's `content` and `isError`, which only [`json::to_vec`](crate::http::json::to_vec) can write.
pub(crate) struct Written<'a>(pub(crate) Cow<'a, ToolResult>);

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Members<'a> {
            content: &'a [Block],
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            is_error: bool,
        }

        Members { content: &self.0.blocks, is_error: self.0.is_error }.serialize(serializer)
    }
}
