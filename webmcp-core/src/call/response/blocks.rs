//! Responses that contain several content blocks or a prompt's messages. An ordinary HTTP client
//! sees these responses as plain JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::binary::corrected_label;
use crate::call::exchange::Response;
use crate::http::Message;
use crate::http::media::JSON;
use crate::tool::{Block, ToolResult};

/// The header that distinguishes these responses from ordinary JSON with the same structure.
const HEADER: &str = "webmcp-content";

/// The list that an adapter's `Blocks` and `Messages` wrap.
#[derive(Debug, Clone, Default)]
pub struct BlockList(Vec<Value>);

#[allow(missing_docs, reason = "`Blocks` and `Messages` document these")]
impl BlockList {
    pub fn text(&mut self, text: String) {
        self.0.push(json!({ "type": "text", "text": text }));
    }

    pub fn image(&mut self, media_type: &str, bytes: &[u8]) {
        let media_type = corrected_label(media_type, bytes);
        self.0.push(json!({ "type": "image", "mimeType": media_type, "data": BASE64_STANDARD.encode(bytes) }));
    }

    pub fn resource(&mut self, uri: &str, media_type: &str, content: &[u8]) {
        let media_type = corrected_label(media_type, content);
        let is_text = media_type
            .parse()
            .is_ok_and(|media| crate::http::media::is_text(&media));
        let (key, value) = match str::from_utf8(content) {
            Ok(text) if is_text => ("text", text.to_owned()),
            _ => ("blob", BASE64_STANDARD.encode(content)),
        };
        self.0.push(json!({ "type": "resource", "resource": { "uri": uri, "mimeType": media_type, key: value } }));
    }

    pub fn link(&mut self, uri: &str, name: &str) {
        self.0
            .push(json!({ "type": "resource_link", "uri": uri, "name": name }));
    }

    /// Adds a message for each block.
    pub fn say(&mut self, role: &str, blocks: Self) {
        self.0.extend(
            blocks
                .0
                .into_iter()
                .map(|block| json!({ "role": role, "content": block })),
        );
    }

    /// Creates a JSON response with the list under `key`, which is `content` or `messages`.
    pub fn into_response<R: Response>(self, key: &str) -> R {
        let mut response = R::new(200, json!({ key: self.0 }).to_string().into());
        response.append_header("content-type", JSON.as_bytes());
        response.append_header(HEADER, key.as_bytes());
        response
    }
}

pub(super) fn is_rich(response: &impl Message, body: &[u8]) -> bool {
    // Checking the body first avoids a header lookup for ordinary results.
    (body.starts_with(br#"{"content":"#) || body.starts_with(br#"{"messages":"#))
        && response.header(HEADER).is_some()
}

pub(super) fn read(body: &[u8]) -> Option<ToolResult> {
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum BlocksBody {
        Content(Vec<Block>),
        Messages(Vec<RoleMessage>),
    }

    #[derive(Deserialize)]
    struct RoleMessage {
        role: String,
        content: Block,
    }

    ToolResult::of_blocks(match serde_json::from_slice(body).ok()? {
        BlocksBody::Content(blocks) => blocks.into_iter().map(|block| (block, false)).collect(),
        BlocksBody::Messages(messages) => messages
            .into_iter()
            .map(|said| (said.content, said.role == "assistant"))
            .collect(),
    })
}
