//! Answers one message, once the gate has passed, on any transport.

use std::pin::pin;

use bytes::Bytes;
use serde_json::json;

use super::head::Head;
use super::headers::{continue_trace, named_revision, revision, revision_in_body};
use super::output::Output;
use super::stream::Channel;
use crate::call::{Call, Exchange, Pause, Response, Retry};
use crate::error::Problem;
use crate::mcp::methods::{Outcome, Server};
use crate::mcp::oauth::Challenger;
use crate::mcp::protocol::message::{self, Received, Request};
use crate::mcp::protocol::reply::{Answer, Success};
use crate::mcp::protocol::{Code, Fault, Revision};
use crate::tool::{Credentials, ToolSet};

/// How a message came.
#[derive(Clone, Copy)]
pub(super) enum Via<'a> {
    Http(&'a Head, &'a Challenger<'a>),
    /// With no headers. It speaks this revision unless it names its own.
    Messages(Revision),
}

pub(super) async fn answer<E: Exchange>(
    server: &Server,
    mut exchange: E,
    tools: &ToolSet,
    body: Bytes,
    via: Via<'_>,
    channel: &mut Channel<E::Response>,
) -> Output {
    let (id, revision, call, conclude, reporter) = {
        let request = match message::read(&body) {
            Received::Request(request) => request,
            other => return without_method(other, via),
        };
        let revision = match via {
            Via::Http(head, _) => revision(&request, head),
            Via::Messages(agreed) => revision_in_body(&request).map(|named| named.unwrap_or(agreed)),
        };
        let revision = match revision {
            Ok(revision) => revision,
            Err(fault) => return Output::fault(400, Some(request.id), &fault),
        };
        continue_trace(&mut exchange, &request.params.meta);
        match server.dispatch(&request, revision, tools) {
            Outcome::Answered(answer) => return reply(server, request.id, revision, answer),
            Outcome::Call(mut call, conclude) => {
                if call.asks()
                    && let Err(fault) = resume(&mut call, &request, revision, tools, &exchange)
                {
                    return Output::fault(200, Some(request.id), &fault);
                }
                (request.id.to_owned(), revision, call, conclude, channel.reporter(request.progress_token()))
            }
        }
    };
    // A large request is not held twice while the handler runs.
    drop(body);

    let (limits, has_cookies) = (&tools.terms().limits, tools.terms().credentials == Credentials::SameOrigin);
    let may_start = !(has_cookies && call.may_set_cookies());
    let Some(sent) =
        channel.wait::<E, _>(pin!(call.send(exchange, tools, reporter)), may_start, limits.keep_alive).await
    else {
        return Output::Accepted;
    };
    let challenges = sent.response().and_then(|response| pass_on(response, has_cookies, via, channel));
    let Some(mut ended) = channel.wait::<E, _>(pin!(sent.read::<E>(limits)), true, limits.keep_alive).await else {
        return Output::Accepted;
    };
    match (challenges, ended.pause.take().filter(|_| revision == Revision::Modern).map(|pause| *pause)) {
        (_, Some(Pause::Ask(questions))) => {
            Output::Reply(200, Success::new(questions).to_json(&id, Some(&server.asking_stamp)))
        }
        (_, Some(Pause::Unable(lacking, text))) => {
            let fault = Fault::new(Code::MissingCapability, text).with_data(json!({ "requiredCapabilities": lacking }));
            Output::fault(400, Some(&id), &fault)
        }
        (Some((status, challenges)), None) => {
            Output::Challenge { status, challenges, text: ended.result.text().to_owned() }
        }
        (None, None) => reply(server, &id, revision, conclude(&mut ended, revision)),
    }
}

/// Older clients declare what they can do only when they connect, and would answer on another request.
fn resume<'a>(
    call: &mut Call<'a>,
    request: &Request<'_>,
    revision: Revision,
    tools: &'a ToolSet,
    caller: &impl Exchange,
) -> Result<(), Fault> {
    let declared = request.params.meta.capabilities.filter(|_| revision == Revision::Modern);
    let retry = if declared.is_some() { request.params()? } else { Retry::default() };
    let capabilities = declared.and_then(|json| serde_json::from_str(json).ok());
    call.resume(tools, caller, retry, capabilities).map_err(|cause| Fault::new(Code::InvalidParams, cause))
}

/// Passes on the cookies of a route's response, and gives its challenges. Both need a head that is not sent yet.
fn pass_on<R: Response>(
    response: &R,
    has_cookies: bool,
    via: Via<'_>,
    channel: &mut Channel<R>,
) -> Option<(u16, Vec<String>)> {
    let Via::Http(_, challenger) = via else { return None };
    // A caller who sends cookies needs their changes too, or a logout would do nothing.
    for (name, value) in
        has_cookies.then(|| response.headers()).into_iter().flatten().filter(|(name, _)| *name == "set-cookie")
    {
        match &mut channel.head {
            Some(head) => head.append_header(name, value),
            None => Problem::of_app("a tool with `sets_no_cookies` has set one, which is lost; remove the option")
                .warn_once(),
        }
    }
    let challenges = challenger.challenges(response).filter(|_| channel.head.is_some())?;
    channel.keep_whole();
    Some((response.status(), challenges))
}

fn reply(server: &Server, id: &str, revision: Revision, answer: Answer<'_>) -> Output {
    match answer {
        Ok(success) => Output::Reply(200, success.to_json(id, server.stamp(revision))),
        Err(fault) => {
            let is_not_found = fault.code == Code::UnknownMethod && revision == Revision::Modern;
            Output::fault(if is_not_found { 404 } else { 200 }, Some(id), &fault)
        }
    }
}

/// Answers a message for which no method runs.
fn without_method(received: Received<'_>, via: Via<'_>) -> Output {
    let named = if let Via::Http(head, _) = via { named_revision(head) } else { Ok(None) };
    match (received, named) {
        // Older revisions keep 400 for what is no request at all.
        (Received::Faulty(id, fault), Ok(named))
            if fault.code == Code::InvalidParams && named != Some(Revision::Modern) =>
        {
            Output::fault(200, id, &fault)
        }
        (Received::Faulty(id, fault), _) => Output::fault(400, id, &fault),
        (Received::Notification, Err(fault)) => Output::fault(400, None, &fault),
        _ => Output::Accepted,
    }
}
