//! Builds the error text for a response with a 4xx or 5xx status.

use mime::Mime;
use serde_json::Value;

use super::{Reader, hidden, is_html};
use crate::call::exchange::{Exchange, Response};
use crate::error::start_of;
use crate::http::body::End;
use crate::http::header_text;
use crate::http::media::{decode, is_text};
use crate::json::Json;
use crate::tool::{Cause, ToolResult};

/// How much of an error's body an agent is shown.
pub(crate) const MAX_ERROR_BYTES: usize = 4096;
/// How much of an HTML error page is read. The page's text may follow long styles and scripts.
const MAX_HTML_ERROR_BYTES: usize = 256 << 10;

impl Reader<'_> {
    pub(super) async fn failure<E: Exchange>(
        &self,
        response: &mut E::Response,
        media: Option<&Mime>,
    ) -> ToolResult {
        let (mut text, mut for_view) = (format!("HTTP {}", response.status()), None);
        if media.is_none_or(|media| is_text(media) && media.subtype() != mime::EVENT_STREAM) {
            match self
                .error_message::<E>(response, media, &mut for_view)
                .await
            {
                Ok(message) if message.is_empty() => {}
                Ok(message) => text += &format!(": {message}"),
                Err(reason) => text += &format!(", and the response {reason}."),
            }
        }
        if let Some(wait) = header_text(response, "retry-after") {
            text += &format!("\nRetry-After: {wait}");
        }
        ToolResult::error(text).with_view(for_view)
    }

    /// Returns the text of the body. The error is the reason why the body is not shown.
    async fn error_message<E: Exchange>(
        &self,
        response: &mut E::Response,
        media: Option<&Mime>,
        for_view: &mut Option<Box<Value>>,
    ) -> Result<String, Cause> {
        let result_rules = self.result_rules();
        let is_page = is_html(media) && (result_rules.html_error || result_rules.html_success);
        let limit = match is_page {
            _ if result_rules.hides_fields() => self.limits.result_bytes,
            true => MAX_HTML_ERROR_BYTES,
            false => MAX_ERROR_BYTES,
        };
        let (body, end) = self.body::<E>(response, limit).await?;
        let mut text = decode(&body, media);
        if is_page {
            (text, *for_view) = self.read_page(&text);
            for_view.take_if(|_| end != End::Complete);
        }
        if result_rules.hides_fields() {
            let has_fields = Json::parse(&text)
                .is_some_and(|json| json.starts_with(['{', '[']) || result_rules.only.is_empty());
            let filtered = if has_fields {
                hidden::filter_json(&text, result_rules, true)
            } else {
                hidden::is_safe_text(&text, result_rules).then_some(text)
            };
            text =
                filtered.ok_or("is withheld, because it may hold a field that this tool hides")?;
        }
        if text.len() > MAX_ERROR_BYTES && limit > MAX_ERROR_BYTES {
            return Ok(start_of(&text, MAX_ERROR_BYTES));
        }
        Ok(if end == End::Complete || body.is_empty() {
            text
        } else {
            text + " [cut]"
        })
    }
}
