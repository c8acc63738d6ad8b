//! Response to result, for both surfaces.

mod binary;
mod budget;
mod events;
mod fields;
mod hidden;
mod rich;

use bytes::Bytes;
use mime::Mime;
use serde::de::IgnoredAny;

use self::binary::{binary_note, blob, embedded, is_shown_by_hosts, media_block};
pub(crate) use self::fields::parse_selection;
pub use self::rich::Rich;
use super::exchange::{Exchange, Response};
use crate::error::start_of;
use crate::http::body::{End, read_body};
use crate::http::events::Framing;
use crate::http::json::Json;
use crate::http::json::close::close;
use crate::http::link::is_paging;
use crate::http::media::{
    content_encoding, decode, decode_in_place, is_json, is_of_type, is_text, media_type, without_charset,
};
use crate::http::method::is_safe;
use crate::http::{header_text, joined_header};
use crate::tool::{Contents, Head, HtmlReader, Limits, Plan, Reporter, Shaping, Surface, Tool, ToolResult};

/// How much of a failure's body an agent is shown.
pub(crate) const MAX_ERROR_BYTES: usize = 4096;
/// How much of a failure's HTML is read for its text, which may follow long styles and scripts.
const MAX_HTML_ERROR_BYTES: usize = 256 << 10;

const WITHHELD: &str = "is withheld, because this tool hides some fields and the body is not whole JSON";

/// What is known of the request whose response is read.
pub(crate) struct Reader<'a> {
    pub(crate) method: &'a str,
    /// None for a request that was turned away as no tool's.
    pub(crate) tool: Option<&'a Tool>,
    /// The fields that the agent has selected, if any.
    pub(crate) selection: &'a [String],
    /// Hears of each event of a streamed response.
    pub(crate) reporter: Reporter,
    /// Whether the body is read as a resource, and so is left as it is but for hidden fields.
    pub(crate) is_resource: bool,
    pub(crate) surface: Surface,
    pub(crate) limits: &'a Limits,
}

/// How much of the response's body a result's text is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// The text is our own.
    Nothing,
    Start,
    Whole,
}

impl Reader<'_> {
    pub(crate) async fn read<E: Exchange>(&self, response: &mut E::Response) -> ToolResult {
        let (status, media) = (response.status(), media_type(response));
        let (mut result, extent) = match status {
            200..300 => self.success::<E>(response, media.as_ref()).await.unwrap_or_else(|fault| {
                (ToolResult::error(format!("HTTP {status}, but the response {fault}")), Extent::Nothing)
            }),
            300..400 => (self.redirect(status), Extent::Nothing),
            _ => (ToolResult::error(self.failure::<E>(response, media.as_ref()).await), Extent::Nothing),
        };
        let shown = self.shown_headers(response, result.is_error());
        let contents = self.is_resource.then(|| {
            let media_type = media.as_ref().map(without_charset);
            Box::new(Contents {
                media_type,
                cache_control: joined_header(response, "cache-control").unwrap_or_default(),
            })
        });
        result = result.with_head(Head { status, is_json: media.as_ref().is_some_and(is_json), shown, contents });

        let Some((tool, plan)) = self.tool.zip(self.plan()) else { return result };
        if let Some(rewriter) = &plan.shaping.rewriter {
            rewriter.apply(&mut result);
        }
        if extent != Extent::Nothing && !result.is_error() && !self.selection.is_empty() {
            fields::select(&mut result, tool, self.selection, extent == Extent::Whole);
        }
        if let Some(budget) = plan.shaping.budget.filter(|_| !self.is_resource) {
            budget::spend(&mut result, budget, tool, (extent == Extent::Start).then_some(self.limits.result_bytes));
        }
        result
    }

    fn plan(&self) -> Option<&Plan> {
        self.tool.and_then(Tool::plan)
    }

    fn shaping(&self) -> &Shaping {
        static PLAIN: Shaping = Shaping::PLAIN;
        self.plan().map_or(&PLAIN, |plan| &plan.shaping)
    }

    /// The result for a body, or what is wrong with the response.
    async fn success<E: Exchange>(
        &self,
        response: &mut E::Response,
        media: Option<&Mime>,
    ) -> Result<(ToolResult, Extent), String> {
        let succeeded = self.of_write(" The write succeeded.");
        let unknown = self.of_write(" The outcome is unknown: the write may have been applied.");
        match (media.and_then(Framing::of), self.shaping().stream) {
            (Some(framing), Some(bounds)) if content_encoding(response).is_none() => {
                return Ok((
                    Box::pin(events::collect::<E>(
                        response,
                        framing,
                        bounds,
                        self.shaping(),
                        &self.reporter,
                        self.limits,
                    ))
                    .await,
                    Extent::Whole,
                ));
            }
            (Some(Framing::Events), None) => {
                return Err(format!("is an event stream, which is a result only with the option `stream`.{succeeded}"));
            }
            _ => {}
        }
        let (Limits { result_bytes, result_timeout, .. }, shaping) = (*self.limits, self.shaping());
        let (body, end) = read_body(response, result_bytes, result_timeout, E::sleep).await;
        if let Some(expected) = unmet_media_type(shaping, media, &body) {
            let found = media.map_or("of no type", Mime::essence_str);
            let page = html_reader(media, shaping.html_error).filter(|_| !shaping.is_guarded());
            let page = page.map(|read| format!(" It says: {}", start_of(&read(&decode(&body, media)), 500)));
            return Err(format!("is {found}, where {expected} is expected.{unknown}{}", page.unwrap_or_default()));
        }
        let takes_start =
            shaping.budget.is_some() && !self.is_resource && !shaping.is_guarded() && media.is_some_and(is_text);
        let extent = match (end, content_encoding(response).filter(|_| !body.is_empty())) {
            (End::Complete, None) => Extent::Whole,
            (End::TooLarge, None) if takes_start => Extent::Start,
            (End::Complete, Some(coding)) => return Err(format!("{}.{succeeded}", encoded(coding))),
            (End::TooLarge, _) => {
                return Err(format!("is over the limit of {result_bytes} bytes (`max_result_bytes`).{succeeded}"));
            }
            (End::TimedOut, _) => {
                return Err(format!(
                    "did not end within {} ms (`result_timeout`).{unknown}",
                    result_timeout.as_millis()
                ));
            }
            (End::CutOff, _) => return Err(format!("was cut off.{unknown}")),
        };
        self.of_body(response, media, body, extent).ok_or_else(|| format!("{WITHHELD}.{succeeded}"))
    }

    /// There is none for a body that must be withheld.
    fn of_body(
        &self,
        response: &impl Response,
        media: Option<&Mime>,
        body: Bytes,
        extent: Extent,
    ) -> Option<(ToolResult, Extent)> {
        let (status, shaping) = (response.status(), self.shaping());
        let own = match media {
            _ if body.is_empty() && self.is_resource => ToolResult::of_text(String::new()),
            _ if !self.is_resource && rich::is_rich(response, &body) => {
                let read = Some(rich::read(&body)).filter(|_| !shaping.is_guarded())?;
                read.unwrap_or_else(|| ToolResult::of_text(format!("HTTP {status}, with no blocks.")))
            }
            _ if status == 204 => ToolResult::of_text("HTTP 204: done, with no content.".to_owned()),
            _ if body.is_empty() => ToolResult::of_text(format!("HTTP {status}, with an empty body.")),
            _ if media.map_or_else(|| str::from_utf8(&body).is_ok(), is_text) => {
                let text = self.text(body, media, extent)?;
                return Some((ToolResult::of_text(text), extent));
            }
            _ if shaping.is_guarded() => return None,
            _ if self.is_resource => ToolResult::of_block(blob(&body)),
            // A browser would hand its agent the base64 as text.
            Some(media) if self.surface == Surface::Mcp && is_shown_by_hosts(media) => {
                ToolResult::of_block(media_block(media, &body))
            }
            _ if shaping.embeds_file => embedded(response, media, &body),
            _ => ToolResult::of_text(binary_note(status, media, &body)),
        };
        Some((own, Extent::Nothing))
    }

    fn text(&self, body: Bytes, media: Option<&Mime>, extent: Extent) -> Option<String> {
        let shaping = self.shaping();
        if !shaping.leaves_out() && shaping.html_success.is_none() {
            return Some(decode(&body, media));
        }
        let mut text = decode_in_place(body, media);
        if shaping.is_guarded() {
            return hidden::filter_json(&text, shaping, false);
        }
        if extent == Extent::Start {
            // Reading may have stopped within a character.
            text.truncate(text.strip_suffix(char::REPLACEMENT_CHARACTER).map_or(text.len(), str::len));
            if media.is_some_and(is_json) {
                close(&mut text);
            }
        }
        Some(
            html_reader(media, shaping.html_success.filter(|_| !self.is_resource))
                .map(|read| read(&text))
                .unwrap_or(text),
        )
    }

    fn redirect(&self, status: u16) -> ToolResult {
        if self.plan().is_some_and(|plan| plan.redirect_is_success) {
            return ToolResult::of_text(format!("HTTP {status}"));
        }
        let applied = self.of_write(" The write may have been applied.");
        ToolResult::error(format!("HTTP {status}: the route answered with a redirect, which is not followed.{applied}"))
    }

    async fn failure<E: Exchange>(&self, response: &mut E::Response, media: Option<&Mime>) -> String {
        let mut text = format!("HTTP {}", response.status());
        if let Some(coding) = content_encoding(response) {
            text = format!("{text}, and the response {}.", encoded(coding));
        } else if media.is_none_or(|media| is_text(media) && media.subtype() != mime::EVENT_STREAM) {
            text += &self.complaint::<E>(response, media).await;
        }
        if let Some(wait) = header_text(response, "retry-after") {
            text = format!("{text}\nRetry-After: {wait}");
        }
        text
    }

    /// What a failure's body says, as it follows the status.
    async fn complaint<E: Exchange>(&self, response: &mut E::Response, media: Option<&Mime>) -> String {
        let shaping = self.shaping();
        let read_html = html_reader(media, shaping.html_error.or(shaping.html_success));
        let limit = match read_html {
            _ if shaping.is_guarded() => self.limits.result_bytes,
            Some(_) => MAX_HTML_ERROR_BYTES,
            None => MAX_ERROR_BYTES,
        };
        let (body, end) = read_body(response, limit, self.limits.result_timeout, E::sleep).await;
        if body.is_empty() {
            return String::new();
        }
        let raw = decode(&body, media);
        let mut text = read_html.map_or_else(|| raw.clone(), |read| read(&raw));
        if shaping.is_guarded() {
            if Json::parse(&raw).is_some_and(|json| json.starts_with(['{', '[']) || shaping.only.is_empty()) {
                let Some(filtered) = hidden::filter_json(&raw, shaping, true) else {
                    return format!(", and the response {WITHHELD}.");
                };
                text = filtered;
            } else if !hidden::is_safe_text(&text, shaping) {
                return ", and the response is withheld, because it may hold a field that this tool hides.".to_owned();
            }
        }
        if text.len() > MAX_ERROR_BYTES && limit > MAX_ERROR_BYTES {
            return format!(": {}", start_of(&text, MAX_ERROR_BYTES));
        }
        format!(": {text}{}", if end == End::Complete { "" } else { " [cut]" })
    }

    /// The headers that the tool names, and after a success those that an agent needs in order to go on.
    fn shown_headers(&self, response: &impl Response, is_error: bool) -> Vec<(String, String)> {
        // A caller who is turned away must not learn from this that the tool exists.
        let Some(plan) = self.plan().filter(|_| !matches!(response.status(), 401 | 403)) else { return Vec::new() };
        let named = plan.shown_headers.iter().map(|name| (&**name, true));
        let mut shown = Vec::<(String, String)>::new();
        for (name, is_named) in named.chain([("Location", false), ("Link", false)]) {
            let Some(value) = joined_header(response, name) else { continue };
            let is_wanted = is_named || (!is_error && (name == "Location" || is_paging(&value)));
            if is_wanted && !shown.iter().any(|(other, _)| other.eq_ignore_ascii_case(name)) {
                shown.push((name.to_owned(), value));
            }
        }
        shown
    }

    fn of_write(&self, remark: &'static str) -> &'static str {
        if self.tool.map_or_else(|| is_safe(self.method), |tool| tool.hints().read_only) { "" } else { remark }
    }
}

/// Returns the media type that a success should have had, if it has another. A login page often comes with 200.
fn unmet_media_type<'a>(shaping: &'a Shaping, media: Option<&Mime>, body: &[u8]) -> Option<&'a str> {
    if body.is_empty() {
        return None;
    }
    if let Some(expected) = &shaping.expected {
        return (!media.is_some_and(|media| is_of_type(media, expected))).then_some(expected);
    }
    let is_json = || media.is_some_and(is_json) || serde_json::from_slice::<IgnoredAny>(body).is_ok();
    (shaping.returns_json && !is_json()).then_some("application/json")
}

fn html_reader(media: Option<&Mime>, reader: Option<HtmlReader>) -> Option<HtmlReader> {
    reader.filter(|_| media.is_some_and(|media| matches!(media.essence_str(), "text/html" | "application/xhtml+xml")))
}

/// The request asks for no encoding, so only a body that is stored compressed has one.
fn encoded(coding: &str) -> String {
    format!("has the content encoding `{coding}`, which was not asked for and cannot be read")
}
