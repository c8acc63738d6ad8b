use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use mime::Mime;

use crate::http::json::push_json;

/// What an agent gets back from a call.
#[derive(Debug, Clone)]
pub struct ToolResult {
    content: Content,
    /// The response's `Location` and paging `Link` headers, one to a line.
    links: String,
    is_error: bool,
    /// Whether the text is JSON that is sent as `structuredContent` too.
    pub(super) structured: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Content {
    Text(String),
    /// An image or audio.
    Media(Box<Mime>, Bytes),
}

impl ToolResult {
    /// Whether the call failed or was refused.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// The response's body, or what went wrong. It is empty for an image or audio.
    pub fn text(&self) -> &str {
        match &self.content {
            Content::Text(text) => text,
            Content::Media(..) => "",
        }
    }

    pub(super) fn new(content: Content) -> Self {
        Self { content, links: String::new(), is_error: false, structured: false }
    }

    pub(crate) fn of_text(text: String) -> Self {
        Self::new(Content::Text(text))
    }

    pub(crate) fn error(text: String) -> Self {
        Self { is_error: true, ..Self::of_text(text) }
    }

    pub(super) fn with_links(self, links: String) -> Self {
        Self { links, ..self }
    }

    /// Enough room for [`write`](Self::write), unless the text needs much escaping.
    pub(crate) fn size_hint(&self) -> usize {
        match &self.content {
            Content::Text(text) => text.len() * if self.structured { 2 } else { 1 } + text.len() / 4,
            Content::Media(_, data) => data.len().div_ceil(3) * 4,
        }
    }

    /// Writes the members of an MCP `CallToolResult`.
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        match &self.content {
            Content::Text(text) => {
                out.extend_from_slice(br#""content":[{"type":"text","text":"#);
                push_json(out, text);
            }
            Content::Media(media, data) => {
                out.extend_from_slice(br#""content":[{"type":"#);
                push_json(out, media.type_().as_str());
                out.extend_from_slice(br#","mimeType":"#);
                push_json(out, media.essence_str());
                out.extend_from_slice(br#","data":""#);
                out.extend_from_slice(BASE64_STANDARD.encode(data).as_bytes());
                out.push(b'"');
            }
        }
        if !self.links.is_empty() {
            out.extend_from_slice(br#"},{"type":"text","text":"#);
            push_json(out, &self.links);
        }
        out.extend_from_slice(b"}]");
        if self.is_error {
            out.extend_from_slice(br#","isError":true"#);
        } else if self.structured {
            out.extend_from_slice(br#","structuredContent":"#);
            out.extend_from_slice(self.text().as_bytes());
        }
    }
}
