//! Reads the body of a response whose status is 2xx.

use bytes::Bytes;
use mime::Mime;
use serde::de::IgnoredAny;

use super::binary::{binary_note, blob, embedded, media_block};
use super::{Extent, Reader, blocks, events, hidden, is_html};
use crate::call::config::Limits;
use crate::call::exchange::{Exchange, Response};
use crate::error::start_of;
use crate::http::body::End;
use crate::http::events::{Framing, Splitter};
use crate::http::media::{
    charset, content_encoding, decode, decode_in_place, is_json, is_of_type, is_text,
};
use crate::json::close::close;
use crate::tool::Cause;
use crate::tool::{ResultRules, Surface, ToolResult};

const NOT_REDIRECTED: &str = "HTTP 200 with a page, where a success would redirect, so the change may not have been made. The page may show \
    the form again with an error, or ask a question. It says:";
const LINKS_NEED: &str = " A larger file can come by link, if the app has `sign_in`, the agent has signed in, and the tool has `embed_file`.";

impl Reader<'_> {
    /// Returns the result for the body. The error goes on from "the response", and says what is
    /// wrong with it.
    pub(super) async fn success<E: Exchange>(
        &self,
        response: &mut E::Response,
        media: Option<&Mime>,
    ) -> Result<(ToolResult, Extent), Cause> {
        let succeeded = self.if_write(" The write succeeded.");
        let unknown = self.if_write(" The outcome is unknown: the write may have been applied.");
        let result_rules = self.result_rules();
        match (media.and_then(Framing::of), result_rules.stream) {
            (Some(framing), Some(bounds)) if content_encoding(response).is_none() => {
                let collecting = events::collect::<E>(
                    response,
                    Splitter::new(framing, charset(media)),
                    bounds,
                    self.tool,
                    result_rules,
                    self.reporter,
                    self.limits,
                );
                return Ok((Box::pin(collecting).await, Extent::Whole));
            }
            (Some(Framing::Events), None) => {
                return Err(format!(
                    "is an event stream, which is a result only with the option `stream`.{succeeded}"
                ).into());
            }
            _ => {}
        }

        let Limits {
            result_bytes,
            result_timeout,
            ..
        } = *self.limits;
        let (body, end) = self
            .body::<E>(response, result_bytes)
            .await
            .map_err(|error| format!("{error}.{succeeded}"))?;
        if let Some(expected) = unmet_media_type(result_rules, media, &body) {
            let found = media.map_or("of no type", Mime::essence_str);
            let page = (is_html(media) && result_rules.html_error && !result_rules.hides_fields())
                .then(|| {
                    format!(
                        " It says: {}",
                        start_of(&self.read_page(&decode(&body, media)).0, 500)
                    )
                });
            return Err(format!(
                "is {found}, where {expected} is expected.{unknown}{}",
                page.unwrap_or_default()
            )
            .into());
        }
        // A budget cuts the text anyway, so the start of a body that is over the limit is enough.
        let takes_start = result_rules.budget.is_some()
            && !self.options.is_resource
            && !result_rules.hides_fields();
        let extent = match end {
            End::Complete => Extent::Whole,
            End::TooLarge if takes_start && media.is_some_and(is_text) => Extent::Start,
            End::TooLarge => {
                let is_file = result_rules.embeds_file || !media.is_some_and(is_text);
                let remedy = if is_file && succeeded.is_empty() {
                    LINKS_NEED
                } else {
                    ""
                };
                return Err(format!(
                    "is over the limit of {result_bytes} bytes (`max_result_bytes`).{succeeded}{remedy}"
                )
                .into());
            }
            End::TimedOut => {
                return Err(format!(
                    "did not end within {} ms (`result_timeout`).{unknown}",
                    result_timeout.as_millis()
                )
                .into());
            }
            End::CutOff => return Err(format!("was cut off.{unknown}").into()),
        };
        self.result_for_body(response, media, body, extent).ok_or_else(|| {
            format!("is withheld, because this tool hides some fields and the body is not whole JSON, or is nested too deeply.{succeeded}").into()
        })
    }

    /// Returns `None` for a body that must be withheld.
    fn result_for_body(
        &self,
        response: &impl Response,
        media: Option<&Mime>,
        body: Bytes,
        extent: Extent,
    ) -> Option<(ToolResult, Extent)> {
        let (status, result_rules, is_resource) = (
            response.status(),
            self.result_rules(),
            self.options.is_resource,
        );
        if body.is_empty() {
            let text = match status {
                _ if is_resource => String::new(),
                204 => "HTTP 204: done, with no content.".to_owned(),
                _ => format!("HTTP {status}, with an empty body."),
            };
            return Some((ToolResult::of_text(text), Extent::Nothing));
        }
        let has_blocks = !is_resource && blocks::is_rich(response, &body);
        // Decoding would damage a file in an encoding that the route does not name.
        let is_damaged = result_rules.embeds_file
            && extent == Extent::Whole
            && media.is_some_and(|media| media.get_param(mime::CHARSET).is_none())
            && str::from_utf8(&body).is_err();
        if !has_blocks
            && !is_damaged
            && media.map_or_else(|| str::from_utf8(&body).is_ok(), is_text)
        {
            return Some((self.text(status, body, media, extent)?, extent));
        }
        if result_rules.hides_fields() {
            return None;
        }
        let result = if has_blocks {
            blocks::read(&body)
                .unwrap_or_else(|| ToolResult::of_text(format!("HTTP {status}, with no blocks.")))
        } else if is_resource {
            ToolResult::of_block(blob(&body))
        } else if self.surface == Surface::Mcp
            // A page gets no binary content, because the browser would give the base64 to its agent
            // as text.
            && let Some(block) = media.and_then(|media| media_block(media, &body))
        {
            ToolResult::of_block(block)
        } else if result_rules.embeds_file {
            embedded(response, media, &body)
        } else {
            ToolResult::of_text(binary_note(status, media, &body))
        };
        Some((result, Extent::Nothing))
    }

    fn text(
        &self,
        status: u16,
        body: Bytes,
        media: Option<&Mime>,
        extent: Extent,
    ) -> Option<ToolResult> {
        let result_rules = self.result_rules();
        let mut text = decode_in_place(body, media);
        if result_rules.hides_fields() {
            return hidden::filter_json(&text, result_rules, false).map(ToolResult::of_text);
        }
        if extent == Extent::Start {
            // Reading may have stopped within a character.
            text.truncate(
                text.strip_suffix(char::REPLACEMENT_CHARACTER)
                    .map_or(text.len(), str::len),
            );
            if media.is_some_and(is_json) {
                close(&mut text);
            }
        }
        let is_form = status == 200
            && self.plan().is_some_and(|plan| plan.redirect_is_success)
            && self.tool.is_some_and(|tool| !tool.hints().read_only);
        if !is_html(media) || self.options.is_resource || !(is_form || result_rules.html_success) {
            return Some(ToolResult::of_text(text));
        }
        let (text, for_view) = self.read_page(&text);
        let mut result = if is_form {
            ToolResult::error(format!("{NOT_REDIRECTED}\n\n{text}"))
        } else {
            ToolResult::of_text(text)
        };
        result.is_unredirected = is_form;
        Some(result.with_view(for_view.filter(|_| extent == Extent::Whole)))
    }
}

/// Returns the media type that a success should have had, if it has another. A login page often
/// comes with 200.
fn unmet_media_type<'a>(
    result_rules: &'a ResultRules,
    media: Option<&Mime>,
    body: &[u8],
) -> Option<&'a str> {
    if body.is_empty() {
        return None;
    }
    if let Some(expected) = &result_rules.expected {
        return (!media.is_some_and(|media| is_of_type(media, expected))).then_some(expected);
    }
    let is_json =
        || media.is_some_and(is_json) || serde_json::from_slice::<IgnoredAny>(body).is_ok();
    (result_rules.returns_json && !is_json()).then_some("application/json")
}
