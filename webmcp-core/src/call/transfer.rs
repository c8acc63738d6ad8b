//! Makes the call that a link stands for, and streams its file into the route or out of it.
//!
//! The request to a link brings nothing but a file. The call has the headers of the agent's own request, and is
//! admitted and prepared again, so it has the rights that the agent has now.

use std::future::{pending, poll_fn};
use std::io;
use std::pin::pin;
use std::sync::OnceLock;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{Either, select};
use futures_util::{StreamExt, stream};
use mime::Mime;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::sync::mpsc;

use super::admit::{admit, refusal_result};
use super::arguments::Arguments;
use super::context::Context;
use super::event::Reason;
use super::exchange::{BodyStream, Exchange, Response};
use super::link::{UnreadFile, bound_values};
use super::linking::Linking;
use super::log::CallLog;
use super::outcome::Outcome;
use super::prepare::{Call, Prepared, missing_scope_result, prepare};
use super::request::FileLabel;
use super::response::file_name_of;
use super::rounds::Client;
use super::run::run;
use super::sign_in::LinkedCall;
use crate::http::media::{JSON, content_encoding, media_type};
use crate::http::{Message, header_text};
use crate::tool::{Surface, Tool, ToolResult};

/// A call's result, with the status of the response to its link.
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) result: ToolResult,
}

impl Answer {
    pub(crate) fn error(status: u16, message: impl Into<String>) -> Self {
        Self {
            status,
            result: ToolResult::error(message),
        }
    }

    fn of(outcome: Outcome, tool: &Tool) -> Self {
        let has_run = matches!(outcome, Outcome::Result(_));
        let result = outcome.into_result(tool);
        let status = match result.status() {
            _ if !result.is_error() => 200,
            // A 401 would ask for credentials, and a link takes none.
            Some(401) => 403,
            Some(status @ 400..) => status,
            Some(_) => 502,
            None if has_run => 500,
            None => 409,
        };
        Self { status, result }
    }
}

/// Turns the request to a link into the agent's own, and prepares its call.
async fn reopen<E: Exchange>(
    linked: LinkedCall,
    request: &mut E,
    context: &mut Context,
) -> Result<Box<Call>, Answer> {
    request.remove_headers(|_| true);
    for (name, value) in &linked.headers {
        request.append_header(name, value);
    }
    request.append_header("content-type", JSON.as_bytes());
    // With HTTP/2 the host is in the URI, where it cannot be replaced, and an app may choose a tenant by it.
    let is_other_host = request.authority().is_some_and(|authority| {
        let public_origin = context
            .config
            .sign_in
            .as_ref()
            .map_or("", |sign_in| sign_in.origin());
        header_text(request, "host") != Some(authority)
            && public_origin
                .split_once("://")
                .is_none_or(|(_, host)| host != authority)
    });
    if is_other_host || request.set_target("POST", linked.target).is_err() {
        CallLog::refused(context, 421);
        return Err(Answer::error(
            421,
            "This link is for another host, so nothing was run.",
        ));
    }
    if let Err(mut refusal) = admit(request, context).await {
        CallLog::refused(context, refusal.status());
        return Err(match refusal.status() {
            401 => Answer::error(403, "The agent's access has ended, so nothing was run."),
            status => Answer {
                status: status.max(400),
                result: refusal_result::<E>(&mut refusal, &context.config.limits).await,
            },
        });
    }

    let mut log = CallLog::new(context);
    let tool = context
        .tools
        .get(&linked.tool)
        .filter(|tool| tool.is_on(Surface::Mcp));
    let (Some(tool), Ok(arguments)) = (
        tool.filter(|_| linked.bound == bound_values(context)),
        Arguments::parse(&linked.arguments),
    ) else {
        log.refuse(Reason::AccessEnded);
        return Err(Answer::error(
            403,
            "The agent's rights have changed since it got this link, so nothing was run.",
        ));
    };
    match prepare(context, tool, &arguments, log) {
        Prepared::Call(mut call) => {
            call.confirmation
                .take_if(|_| linked.has_passed_confirmation);
            call.log.is_confirmed = linked.is_confirmed;
            Ok(call)
        }
        Prepared::Finished(result) => Err(Answer {
            status: 409,
            result,
        }),
        Prepared::MissingScope(scope) => Err(Answer {
            status: 403,
            result: missing_scope_result(scope),
        }),
    }
}

fn tool_has_changed(call: &mut Call) -> Answer {
    call.log.refuse(Reason::InvalidArguments);
    Answer::error(
        409,
        "The tool has changed since the agent got this link, so nothing was run.",
    )
}

/// Makes a call with the body of `file`. `request` is the same request without its body.
pub(crate) async fn upload<E: Exchange>(
    linked: LinkedCall,
    mut request: E,
    file: &mut E,
    mut context: Context,
) -> Answer {
    let is_form =
        media_type(file).is_some_and(|media| media.essence_str() == "multipart/form-data");
    if is_form || content_encoding(file).is_some() || file.header("content-range").is_some() {
        CallLog::refused(&context, 415);
        return Answer::error(
            415,
            "Send the whole file as it is, as `curl -T` does: not in a form, and with no `Content-Encoding` and no `Content-Range`. Nothing was run.",
        );
    }
    let mut call = match reopen(linked, &mut request, &mut context).await {
        Ok(call) => call,
        Err(answer) => return answer,
    };
    let tool = call.tool.clone();
    let (Some(plan), Some(to_route)) = (tool.plan(), &mut call.request) else {
        return tool_has_changed(&mut call);
    };
    let Some((content_type, before, after)) = to_route
        .body
        .take()
        .and_then(|body| body.around_gap(plan, label_of(file)))
    else {
        return tool_has_changed(&mut call);
    };
    let length = header_text(file, "content-length").and_then(|length| length.parse::<u64>().ok());
    let framing = match length {
        Some(length) => (
            "content-length",
            length
                .saturating_add((before.len() + after.len()) as u64)
                .to_string(),
        ),
        None => ("transfer-encoding", "chunked".to_owned()),
    };
    to_route.headers.extend(
        [("content-type", content_type), framing].map(|(name, value)| (name.to_owned(), value)),
    );
    to_route.keeps_body = true;
    call.link = Linking::Never;

    let (sender, receiver) = mpsc::channel(4);
    request.set_body_stream(body_of(before.into(), receiver, after.into()));
    let failure = OnceLock::new();
    let feeding = async {
        if let Err(answer) =
            feed(file, length, &sender, context.config.limits.request_timeout).await
        {
            failure.get_or_init(|| answer);
        }
        drop(sender);
        pending().await
    };
    let outcome = {
        let running = pin!(run(call, request, &context, Client::default(), |_| {}));
        let (Either::Left((completed, _)) | Either::Right((completed, _))) =
            select(running, pin!(feeding)).await;
        completed.outcome
    };
    let mut answer = Answer::of(outcome, &tool);
    if let Some((status, cause)) = failure.into_inner() {
        let of_route = if answer.result.is_error() {
            "The route has refused it."
        } else {
            "The route was told so, but has answered with a success, so check what it has kept."
        };
        answer = Answer::error(
            status,
            format!("The upload {cause}, so the file has not arrived whole. {of_route}"),
        );
    }
    answer
}

/// Returns the name and the type that the sender of an upload gives it.
fn label_of(file: &impl Message) -> FileLabel {
    // `curl --data-binary` calls any file a form.
    let media = media_type(file).filter(|media| *media != mime::APPLICATION_WWW_FORM_URLENCODED);
    FileLabel {
        name: file_name_of(file),
        media_type: media.map(|media| media.essence_str().to_owned()),
    }
}

/// One chunk of a file, or `None` to say that it is whole.
type Piece = Option<Bytes>;

/// Returns a body that ends with an error unless the file is said to be whole, so that a route never takes a part for all.
fn body_of(before: Bytes, receiver: mpsc::Receiver<Piece>, after: Bytes) -> BodyStream {
    let rest = stream::unfold(Some((receiver, after)), async |state| {
        let (mut receiver, after) = state?;
        Some(match receiver.recv().await {
            Some(Some(chunk)) => (Ok(chunk), Some((receiver, after))),
            Some(None) => (Ok(after), None),
            None => (
                Err(io::Error::new(
                    io::ErrorKind::UnexpectedEof,
                    "the upload has not arrived whole",
                )),
                None,
            ),
        })
    });
    let chunks = stream::iter([Ok(before)]).chain(rest);
    chunks
        .filter(|chunk| std::future::ready(!chunk.as_ref().is_ok_and(Bytes::is_empty)))
        .fuse()
        .boxed()
}

/// Passes a file on as fast as the route reads it. The error is a status, and what has happened to the upload.
async fn feed<E: Exchange>(
    file: &mut E,
    length: Option<u64>,
    sender: &mpsc::Sender<Piece>,
    timeout: Duration,
) -> Result<(), (u16, &'static str)> {
    let mut received = 0;
    loop {
        // The timer is made only if no chunk is ready.
        let next = match select(
            poll_fn(|cx| file.poll_body(cx)),
            pin!(async { E::sleep(timeout).await }),
        )
        .await
        {
            Either::Left((next, _)) => next,
            Either::Right(_) => return Err((408, "stalled for longer than `request_timeout`")),
        };
        let piece = match next {
            Some(Ok(chunk)) => Some(chunk),
            None if length.is_none_or(|length| length == received) => None,
            _ => return Err((400, "was cut off")),
        };
        received += piece.as_ref().map_or(0, |chunk| chunk.len() as u64);
        let is_last = piece.is_none();
        // A route that has dropped the body has made up its mind.
        if sender.send(piece).await.is_err() || is_last {
            return Ok(());
        }
    }
}

/// Makes a call, and returns its response as an attachment. The error is the result of a call that gives no file.
pub(crate) async fn download<E: Exchange>(
    linked: LinkedCall,
    mut request: E,
    mut context: Context,
) -> Result<E::Response, Answer> {
    let mut call = reopen(linked, &mut request, &mut context).await?;
    if !matches!(call.link, Linking::DownloadIfLarge(_)) {
        return Err(tool_has_changed(&mut call));
    }
    call.link = Linking::Downloading;
    let tool = call.tool.clone();
    let mut completed = run(call, request, &context, Client::default(), |_| {}).await;
    let Some(mut response) = completed
        .response
        .take_if(|response| response.take_extension::<UnreadFile>().is_some())
    else {
        let answer = Answer::of(completed.outcome, &tool);
        return Err(if answer.result.is_error() {
            answer
        } else {
            Answer::error(502, "The route no longer answers with a file.")
        });
    };
    let name = file_name_of(&response).unwrap_or_else(|| "file".to_owned());
    let media = media_type(&response)
        .filter(is_inert)
        .unwrap_or(mime::APPLICATION_OCTET_STREAM);
    response.remove_headers(|name| name != "content-length");
    let plain_name = name.replace(
        |mark: char| !mark.is_ascii_alphanumeric() && !".-_ ".contains(mark),
        "_",
    );
    let disposition = format!(
        "attachment; filename=\"{plain_name}\"; filename*=UTF-8''{}",
        utf8_percent_encode(&name, NON_ALPHANUMERIC)
    );
    for (name, value) in [
        ("content-type", media.as_ref()),
        ("content-disposition", &disposition),
        ("content-security-policy", "sandbox; default-src 'none'"),
        ("x-content-type-options", "nosniff"),
        ("x-accel-buffering", "no"),
    ] {
        response.append_header(name, value.as_bytes());
    }
    Ok(response)
}

/// Returns true for a type that no page can run or apply, even as the source of a `script` or a style sheet.
fn is_inert(media: &Mime) -> bool {
    let subtype = media.subtype().as_str();
    media.suffix() != Some(mime::XML)
        && match media.type_() {
            mime::IMAGE | mime::AUDIO | mime::VIDEO => true,
            mime::TEXT => matches!(subtype, "csv" | "plain"),
            _ => matches!(subtype, "zip" | "gzip" | "pdf" | "json") || subtype.starts_with("vnd."),
        }
}
