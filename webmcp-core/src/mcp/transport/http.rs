//! Streamable HTTP. The order is the Origin check, the gate, and only then the body, so that a
//! caller without rights learns nothing.

use bytes::Bytes;
use serde_json::value::RawValue;

use super::gate::gate;
use super::headers::{continue_trace, named_revision, revision};
use super::origin::Origins;
use super::output::Output;
use crate::call::{Exchange, Response};
use crate::http::body::{End, read_body};
use crate::http::media::{JSON, media_type};
use crate::http::{Message, header_text};
use crate::mcp::methods::{Outcome, Server};
use crate::mcp::oauth::{Auth, Challenger, set_challenges};
use crate::mcp::protocol::message::{self, Received};
use crate::mcp::protocol::reply::Answer;
use crate::mcp::protocol::{Code, Revision};
use crate::tool::{Credentials, Limits, ToolSet};

/// The MCP endpoint.
#[derive(Debug)]
pub(crate) struct Endpoint {
    pub(crate) server: Server,
    pub(crate) origins: Origins,
    pub(crate) auth: Auth,
}

impl Endpoint {
    pub(crate) async fn serve<E: Exchange>(&self, mut exchange: E, tools: ToolSet) -> E::Response {
        let (challenger, limits) = (self.auth.challenger(&exchange), tools.terms().limits);
        // The gate takes these two headers away.
        let length = header_text(&exchange, "content-length").and_then(|length| length.parse().ok());
        let waits_to_send = exchange.header("expect").is_some();

        let refusal = match self.origins.refused(&exchange) {
            Some(origin) => {
                let message =
                    format!("the origin `{origin}` may not use this endpoint; the app can list it with `allow_origin`");
                Output::unread(403, message).alone()
            }
            None => match gate(&mut exchange, tools).await {
                Ok((mut response, tools)) => match read(&mut exchange, length, &limits).await {
                    Ok(body) => {
                        return self.answer(exchange, &tools, body, &challenger, &mut response).await.write(response);
                    }
                    Err(output) => output.write(response),
                },
                Err(mut response) => {
                    challenger.challenges(&response).inspect(|challenges| set_challenges(&mut response, challenges));
                    response
                }
            },
        };
        // Reading would ask such a client to start, and one that was too slow has had its time.
        if !waits_to_send && refusal.status() != 408 {
            exchange.discard_body(limits.request_timeout);
        }
        refusal
    }

    /// Answers one message. A tool's cookies go to `outgoing`.
    async fn answer<E: Exchange>(
        &self,
        mut exchange: E,
        tools: &ToolSet,
        body: Bytes,
        challenger: &Challenger<'_>,
        outgoing: &mut E::Response,
    ) -> Output {
        let (id, revision, call, answer) = {
            let request = match message::read(&body) {
                Received::Request(request) => request,
                other => return without_method(other, &exchange),
            };
            let revision = match revision(&request, &exchange) {
                Ok(revision) => revision,
                Err(fault) => return Output::fault(400, Some(request.id), &fault),
            };
            if let Some(meta) = &request.params.meta {
                continue_trace(&mut exchange, meta);
            }
            match self.server.dispatch(&request, revision, tools) {
                Outcome::Answered(answer) => return self.reply(request.id, revision, answer),
                Outcome::Call(call, answer) => (request.id.to_owned(), revision, call, answer),
            }
        };
        // A large request is not held twice while the handler runs.
        drop(body);

        let (mut ended, response) = call.run(exchange, &tools.terms().limits).await;
        if let Some(response) = response {
            // A caller who sends cookies needs their changes too, or a logout would do nothing.
            if tools.terms().credentials == Credentials::SameOrigin {
                let cookies = response.headers().filter(|(name, _)| *name == "set-cookie");
                cookies.for_each(|(name, value)| outgoing.append_header(name, value));
            }
            if let Some(challenges) = challenger.challenges(&response) {
                return Output::Challenge {
                    status: response.status(),
                    challenges,
                    text: ended.result.text().to_owned(),
                };
            }
        }
        self.reply(&id, revision, answer(&mut ended, revision))
    }

    fn reply(&self, id: &RawValue, revision: Revision, answer: Answer<'_>) -> Output {
        match answer {
            Ok(success) => Output::Reply(200, success.to_json(id, self.server.stamp(revision))),
            Err(fault) => {
                let is_not_found = fault.code == Code::UnknownMethod && revision == Revision::Modern;
                Output::fault(if is_not_found { 404 } else { 200 }, Some(id), &fault)
            }
        }
    }
}

async fn read<E: Exchange>(exchange: &mut E, length: Option<u64>, limits: &Limits) -> Result<Bytes, Output> {
    if exchange.method() != "POST" {
        return Err(Output::unread(405, "this endpoint is stateless and takes only POST"));
    }
    // A page of another site can send other types without a preflight.
    if media_type(exchange).is_none_or(|media| media.essence_str() != JSON) {
        return Err(Output::unread(415, "the `Content-Type` must be `application/json`"));
    }
    let Limits { request_bytes, request_timeout, .. } = *limits;
    let (body, end) = match length {
        Some(length) if length > request_bytes as u64 => (Bytes::new(), End::TooLarge),
        _ => read_body(exchange, request_bytes, request_timeout, E::sleep).await,
    };
    let (status, fault) = match end {
        End::Complete => return Ok(body),
        End::TooLarge => (413, format!("is over the limit of {request_bytes} bytes (`max_request_bytes`)")),
        End::TimedOut => (408, format!("did not end within {} ms (`request_timeout`)", request_timeout.as_millis())),
        End::CutOff => (400, "was cut off".to_owned()),
    };
    Err(Output::unread(status, format!("the request {fault}")))
}

/// Answers a message for which no method runs.
fn without_method(received: Received<'_>, http: &impl Message) -> Output {
    match (received, named_revision(http)) {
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
