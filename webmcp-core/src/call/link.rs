//! Gives a signed-in agent a link in place of a file's bytes, which a model could not type or read.
//!
//! Nothing is stored but the call. The request to the link makes that call, in `transfer.rs`.

use std::time::Duration;

use super::context::Context;
use super::event::{Outcome as AuditOutcome, Reason};
use super::exchange::{Exchange, Response};
use super::linking::Linking;
use super::log::CallLog;
use super::outcome::Outcome;
use super::prepare::Call;
use super::response::file_name_of;
use super::rounds::{IDEMPOTENCY_KEY, Rounds};
use super::sign_in::{Direction, LinkedCall, NewLink};
use crate::http::body::{End, read_chunks};
use crate::http::events::Framing;
use crate::http::header::describes_sender;
use crate::http::header_text;
use crate::http::media::{content_encoding, is_json, is_of_type, is_text, media_type};
use crate::json::Json;
use crate::tool::{Reach, Tool, ToolResult};

/// Codex cuts a result that is much longer than this.
const MAX_EMBEDDED_BYTES: usize = 8 << 10;
/// How long a response with no `Content-Length` is read, only to learn its size.
const MAX_TIME_TO_MEASURE: Duration = Duration::from_secs(3);

/// Returns the values that are bound for a caller. A pair from `add_query` is left out, because it may be a key that is renewed.
pub(super) fn bound_values(context: &Context) -> String {
    Json::of(&[Reach::Path, Reach::Everywhere].map(|reach| context.bound.table(reach))).to_string()
}

/// Returns what a link must know of a call that has passed its confirmation. `request` is still the agent's own.
pub(super) fn remember(
    call: &mut Call,
    request: &impl Exchange,
    context: &Context,
    rounds: Option<&Rounds>,
) -> Option<Box<LinkedCall>> {
    let (Linking::Upload(arguments) | Linking::DownloadIfLarge(arguments)) = &call.link else {
        return None;
    };
    let from_act_as = &context.identity.signed_in.as_ref()?.credential_headers;
    let own_headers = request.headers().filter(|(name, _)| {
        describes_sender(name) && from_act_as.iter().all(|other| other != name)
    });
    let mut headers: Vec<_> = own_headers
        .map(|(name, value)| (name.to_owned(), value.to_vec()))
        .collect();
    if let (Some(authority), None) = (request.authority(), request.header("host")) {
        headers.push(("host".to_owned(), authority.into()));
    }
    let mut from_arguments = call.request.iter().flat_map(|request| &request.headers);
    if let Some(id) = rounds.and_then(|rounds| rounds.state_id.clone())
        && from_arguments.all(|(name, _)| name != IDEMPOTENCY_KEY)
    {
        headers.retain(|(name, _)| name != IDEMPOTENCY_KEY);
        headers.push((IDEMPOTENCY_KEY.to_owned(), id.into()));
    }
    call.log.is_confirmed |= rounds.is_some_and(|rounds| rounds.round.notes().kept.is_confirmed);
    Some(Box::new(LinkedCall {
        tool: call.tool.name().to_owned(),
        title: call.tool.title().to_owned(),
        arguments: arguments.clone(),
        target: request.target().to_owned(),
        headers,
        bound: bound_values(context),
        has_passed_confirmation: call.confirmation.is_some(),
        is_confirmed: call.log.is_confirmed,
    }))
}

/// Returns the link's URL, and its lifetime in words.
async fn store(
    call: &LinkedCall,
    direction: Direction,
    context: &Context,
) -> Option<(String, String)> {
    let lifetime = context.config.asking.timeout;
    let link = NewLink {
        agent: context.identity.signed_in.as_ref()?,
        tenant: &context.tenant,
        direction,
        call,
        lifetime,
    };
    let url = context.config.sign_in.as_ref()?.add_link(link).await.ok()?;
    Some(match lifetime.as_secs() {
        seconds @ 120.. => (url, format!("{} minutes", seconds / 60)),
        seconds => (url, format!("{seconds} seconds")),
    })
}

pub(super) async fn offer_upload(
    call: &LinkedCall,
    context: &Context,
    log: &mut CallLog,
) -> Outcome {
    let Some((url, lifetime)) = store(call, Direction::Upload, context).await else {
        log.refuse(Reason::Unavailable);
        return *Outcome::store_failed();
    };
    log.set_outcome(AuditOutcome::Asked);
    Outcome::Result(ToolResult::of_text(format!(
        "Nothing has been uploaded yet, and the call has not run. It runs when the file is sent to this link: {url} \n\
         If you have a shell, run this with the file's path in place of FILE. Its output is the call's result.\n\
         curl -T FILE {} --globoff \n\
         If you have no shell or do not have the file, give the link to the user, who can open it and choose the file. \
         The link works once, within {lifetime}. After a failure, call this tool again for a new one.",
        shell_quoted(&url)
    )))
}

/// Returns true if a response is a file that may bypass the rules for results.
///
/// JSON and HTML are usually a result or a login page, so they count only as an attachment. No text counts if the
/// tool rewrites its results, because it may do so to hide something.
pub(super) fn is_file(tool: &Tool, response: &impl Response) -> bool {
    let Some(rules) = tool.plan().map(|plan| &plan.result_rules) else {
        return false;
    };
    let is_attachment = header_text(response, "content-disposition").is_some_and(|disposition| {
        disposition
            .trim_start()
            .to_ascii_lowercase()
            .starts_with("attachment")
    });
    let is_file_type = match media_type(response) {
        Some(media)
            if rules
                .expected
                .as_ref()
                .is_some_and(|expected| !is_of_type(&media, expected)) =>
        {
            false
        }
        Some(media) if !is_text(&media) => true,
        _ if rules.rewriter.is_some() => false,
        Some(media)
            if !is_json(&media)
                && media.subtype() != mime::HTML
                && Framing::of(&media).is_none() =>
        {
            true
        }
        _ => is_attachment && rules.stream.is_none(),
    };
    response.status() == 200 && is_file_type && content_encoding(response).is_none()
}

/// Returns the outcome for a response that is a file, or `None` if it is small enough to be embedded. With no `call`, the
/// request has come through a link, and the response is left as it is.
pub(super) async fn offer_download<E: Exchange>(
    call: Option<&LinkedCall>,
    response: &mut E::Response,
    context: &Context,
    log: &mut CallLog,
) -> Option<Outcome> {
    let declared_size =
        header_text(response, "content-length").and_then(|length| length.parse().ok());
    let Some(call) = call else {
        log.set_outcome(AuditOutcome::Ok);
        log.result_bytes = declared_size.unwrap_or_default();
        response.insert_extension(UnreadFile);
        return Some(Outcome::Result(ToolResult::of_text(String::new())));
    };
    let size = match declared_size {
        Some(size) if size > MAX_EMBEDDED_BYTES => Ok(format!("{size} bytes")),
        Some(_) => return None,
        None => measure::<E>(response, context).await.transpose()?,
    };
    let result = match size {
        Ok(size) => describe(call, response, &size, context).await,
        Err(cause) => ToolResult::error(format!("HTTP 200, but the response {cause}.")),
    };
    log.set_result(&result, &[]);
    Some(Outcome::Result(result))
}

/// The response extension that marks a file which is to be sent on.
#[derive(Clone)]
pub(super) struct UnreadFile;

/// Reads a body to learn its size. Returns `None` for a small one, and then puts it back.
async fn measure<E: Exchange>(
    response: &mut E::Response,
    context: &Context,
) -> Result<Option<String>, &'static str> {
    let (mut start, timeout) = (Vec::new(), context.config.limits.result_timeout);
    let mut size = 0;
    let mut end = read_chunks(response, timeout, E::sleep, |chunk| {
        size += chunk.len();
        start.push(chunk);
        size <= MAX_EMBEDDED_BYTES
    })
    .await;
    if end == End::TooLarge {
        end = read_chunks(
            response,
            timeout.min(MAX_TIME_TO_MEASURE),
            E::sleep,
            |chunk| {
                size = size.saturating_add(chunk.len());
                true
            },
        )
        .await;
    }
    match (end, size > MAX_EMBEDDED_BYTES) {
        (End::CutOff, _) => Err("was cut off"),
        (End::Complete, false) => {
            response.replace(200, start.concat().into());
            Ok(None)
        }
        (End::Complete, true) => Ok(Some(format!("{size} bytes"))),
        (_, true) => Ok(Some(format!("more than {size} bytes"))),
        (_, false) => Err("did not end within `result_timeout`"),
    }
}

fn describe(
    call: &LinkedCall,
    response: &impl Response,
    size: &str,
    context: &Context,
) -> impl Future<Output = ToolResult> {
    let name = file_name_of(response).unwrap_or_else(|| "file".to_owned());
    let media = media_type(response).map_or_else(
        || "an unknown type".to_owned(),
        |media| media.essence_str().to_owned(),
    );
    let about = format!("The file {name:?} has {size} of {media}");
    async move {
        let Some((url, lifetime)) = store(call, Direction::Download, context).await else {
            return ToolResult::error(format!(
                "{about}, but the server cannot make a link to it at the moment. Try again later."
            ));
        };
        ToolResult::of_text(format!(
            "{about}. It is too large to include here, and has not been downloaded yet. This link serves it for {lifetime}: {url} \n\
             If you have a shell, run this with a path in place of FILE. Otherwise, give the link to the user.\n\
             curl --fail -o FILE {} ",
            shell_quoted(&url)
        ))
    }
}

/// A URL may have an apostrophe in its path, which would end the quotes.
fn shell_quoted(url: &str) -> String {
    format!("'{}'", url.replace('\'', "%27"))
}
