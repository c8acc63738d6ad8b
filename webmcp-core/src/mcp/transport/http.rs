//! Streamable HTTP. The order is the Origin check, the gate, and only then the body, so that a
//! caller without rights learns nothing.

use std::pin::pin;

use bytes::Bytes;
use serde_json::Value;
use serde_json::value::RawValue;

use super::headers::{continue_trace, named_revision, revision};
use super::origin::Origins;
use crate::call::{Arguments, Call, Exchange, PANICKED, Reader, Response, ToolResult, catch_panic};
use crate::http::body::{End, read_body};
use crate::http::header::{describes_body, misleads_gate};
use crate::http::media::{JSON, TEXT, media_type};
use crate::http::{Message, header_text};
use crate::mcp::methods::tools::structured;
use crate::mcp::methods::{Outcome, Server};
use crate::mcp::oauth::{Metadata, challenges, set_challenges};
use crate::mcp::protocol::message::{self, Received};
use crate::mcp::protocol::reply::Answer;
use crate::mcp::protocol::{Code, Fault, Revision};
use crate::tool::{Credentials, Limits, Surface, ToolSet};

/// The MCP endpoint.
#[derive(Debug)]
pub(crate) struct Endpoint {
    pub(crate) server: Server,
    pub(crate) origins: Origins,
    pub(crate) metadata: Option<Metadata>,
}

/// What the endpoint sends.
enum Output {
    Accepted,
    /// A JSON-RPC reply, with its status.
    Reply(u16, Vec<u8>),
    /// The tool's route wants the client to log in, which it learns only from the HTTP status.
    Challenge {
        status: u16,
        challenges: Vec<String>,
        text: String,
    },
}

impl Output {
    fn fault(status: u16, id: Option<&RawValue>, fault: &Fault) -> Self {
        Self::Reply(status, fault.to_json(id))
    }

    /// For a request that is turned away before its message is read.
    fn unread(status: u16, message: impl Into<String>) -> Self {
        let code = if status == 500 { Code::Internal } else { Code::InvalidRequest };
        Self::fault(status, None, &Fault::new(code, message))
    }

    /// It is made outside the middleware. So it takes over the gate's `response`, and with that the
    /// CORS, security and cookie headers that the middleware set.
    fn write<R: Response>(self, mut response: R) -> R {
        response.remove_headers(describes_body);
        match self {
            Self::Accepted => response.replace(202, Bytes::new()),
            Self::Reply(status, json) => {
                response.replace(status, json.into());
                response.append_header("content-type", JSON.as_bytes());
                if status == 405 {
                    response.append_header("allow", b"POST");
                }
            }
            Self::Challenge { status, challenges, text } => {
                response.replace(status, text.into());
                response.append_header("content-type", TEXT.as_bytes());
                set_challenges(&mut response, &challenges);
            }
        }
        response
    }

    /// For when there is no response from the gate.
    fn alone<R: Response>(self) -> R {
        self.write(R::new(200, Bytes::new()))
    }
}

impl Endpoint {
    /// The protected-resource metadata, if this is its path.
    pub(crate) fn metadata<R: Response>(&self, path: &str) -> Option<R> {
        self.metadata.as_ref()?.serve(path)
    }

    pub(crate) async fn serve<E: Exchange>(&self, mut exchange: E, tools: ToolSet) -> E::Response {
        if let Some(origin) = self.origins.refused(&exchange) {
            let message =
                format!("the origin `{origin}` may not use this endpoint; the app can list it with `allow_origin`");
            return Output::unread(403, message).alone();
        }
        let length = header_text(&exchange, "content-length").and_then(|length| length.parse().ok());
        let (mut response, tools) = match self.gate(&mut exchange, tools).await {
            Ok(passed) => passed,
            Err(response) => return response,
        };
        let output = match read(&mut exchange, length, &tools.terms().limits).await {
            Ok(body) => self.answer(exchange, &tools, body, &mut response).await,
            Err(output) => output,
        };
        output.write(response)
    }

    /// Calls a tool with no JSON-RPC around it, for tests.
    pub(crate) async fn call_directly<E: Exchange>(
        &self,
        mut exchange: E,
        tools: ToolSet,
        name: &str,
        arguments: &Value,
    ) -> ToolResult {
        let limits = tools.terms().limits;
        let tools = match self.gate(&mut exchange, tools).await {
            Ok((_, tools)) => tools,
            Err(mut response) => {
                let reader = Reader { method: "GET", plan: None, surface: Surface::Mcp, limits: &limits };
                return reader.read::<E>(&mut response).await;
            }
        };
        let Some(tool) = tools.get(name) else {
            return ToolResult::error(format!("There is no tool `{name}`."));
        };
        let call = match serde_json::from_str::<Option<Arguments<'_>>>(&arguments.to_string()) {
            Ok(arguments) => Call::prepare(tool, &tools.bound, &arguments.unwrap_or_default()),
            Err(error) => return ToolResult::error(error.to_string()),
        };
        let result = call.run(exchange, &limits).await.0.result;
        structured(tool, &result, Revision::Modern).err().unwrap_or(result)
    }

    /// Asks the app who this is and which tools they have. Only a success that carries a set of
    /// tools goes on; the error is the response to send.
    async fn gate<E: Exchange>(&self, exchange: &mut E, tools: ToolSet) -> Result<(E::Response, ToolSet), E::Response> {
        let drops_cookies = tools.terms().credentials == Credentials::Omit;
        exchange.remove_headers(|name| misleads_gate(name) || (drops_cookies && name == "cookie"));
        let is_preflight = exchange.method() == "OPTIONS";
        let Some(mut response) = catch_panic(pin!(exchange.gate(tools))).await else {
            return Err(Output::unread(500, PANICKED).alone());
        };
        if !(200..300).contains(&response.status()) {
            if let Some(challenges) = challenges(&response, self.metadata.as_ref()) {
                set_challenges(&mut response, &challenges);
            }
            return Err(response);
        }
        match response.take_tools() {
            Some(tools) => {
                // Middleware may hold a permit until the body is dropped, and the call needs one too.
                response.replace(200, Bytes::new());
                Ok((response, tools))
            }
            // The app's CORS layer has answered.
            None if is_preflight => Err(response),
            None => {
                let message = "the endpoint's route answered without a manifest; a provider must return its \
                               `Manifest`, and middleware must keep the response's extensions";
                Err(Output::unread(500, message).write(response))
            }
        }
    }

    /// Answers one message. A tool's cookies go to `outgoing`.
    async fn answer<E: Exchange>(
        &self,
        mut exchange: E,
        tools: &ToolSet,
        body: Bytes,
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
            if let Some(challenges) = challenges(&response, self.metadata.as_ref()) {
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
