//! The methods of the endpoint.

use std::pin::pin;

use bytes::Bytes;
use serde_json::Value;

use super::Endpoint;
use super::message::{self, Meta, Request, Text};
use super::oauth::challenges;
use super::reply::{Code, Fault, Reply};
use super::revision::Revision;
use crate::call::{
    Arguments, CallSpan, Exchange, PANICKED, Prepared, Response, ToolRequest, ToolResult, failure, prepare, to_result,
};
use crate::http::Message;
use crate::http::header::{describes_message, is_sendable};
use crate::tool::{AgentCall, Credentials, Kind, Plan, Surface, Tool, ToolSet};

pub(super) enum Answer {
    Accepted,
    Reply(Reply),
    /// The tool's route wants the client to log in, which it learns only from the HTTP status.
    Challenge {
        status: u16,
        challenges: Vec<String>,
        text: String,
    },
}

/// What a call comes to before anything runs.
enum Step<'a> {
    Send(&'a Plan, Prepared),
    Done(ToolResult),
}

/// A call's result, with the status and challenges of a response that asks for credentials.
type Outcome = (ToolResult, Option<(u16, Vec<String>)>);

impl Endpoint {
    pub(super) async fn dispatch<E: Exchange>(
        &self,
        mut exchange: E,
        tools: &ToolSet,
        body: Bytes,
        reply: &mut E::Response,
    ) -> Answer {
        let (id, revision, tool, step) = {
            let request = match message::read(&body, &exchange) {
                Ok(Some(request)) => request,
                Ok(None) => return Answer::Accepted,
                Err(fault) => return Answer::Reply(fault.into()),
            };
            if request.method != "tools/call" {
                return Answer::Reply(self.answer(&request, tools));
            }
            let Request { id, revision, params, .. } = request;
            let name = params.name.as_ref().map(|name| &*name.0);
            let Some(tool) = name.and_then(|name| tools.get(name)).filter(|tool| tool.is_on(Surface::Mcp)) else {
                let message =
                    name.map_or_else(|| "`name` is missing".to_owned(), |name| format!("there is no tool `{name}`"));
                return Answer::Reply(Fault::new(Code::InvalidParams, message).status(200).to(Some(id)).into());
            };
            if let Some(meta) = &params.meta {
                continue_trace(&mut exchange, meta);
            }
            (id.to_owned(), revision, tool, first_step(tool, tools, &params.arguments.unwrap_or_default()))
        };
        // A large request is not held twice while the handler runs.
        drop(body);

        match self.call(exchange, tool, step, revision, reply).await {
            (result, None) => Answer::Reply(self.replies.called(&id, revision, &result)),
            (result, Some((status, challenges))) => {
                Answer::Challenge { status, challenges, text: result.text().to_owned() }
            }
        }
    }

    /// Answers any method but `tools/call`.
    fn answer(&self, request: &Request<'_>, tools: &ToolSet) -> Reply {
        let Request { id, revision, method, params } = request;
        let is_modern = *revision == Revision::Modern;
        match &**method {
            "tools/list" if params.cursor.is_some() => {
                Fault::new(Code::InvalidParams, "the list has one page, so no cursor is valid")
                    .status(200)
                    .to(Some(id))
                    .into()
            }
            "tools/list" => self.replies.list(id, *revision, tools),
            "server/discover" if is_modern => self.replies.discover(id),
            "ping" if !is_modern => self.replies.pong(id, *revision),
            "initialize" if !is_modern => {
                let asked = params.protocol_version.as_ref().and_then(|version| Revision::parse(&version.0));
                self.replies
                    .initialize(id, asked.filter(|asked| *asked != Revision::Modern).unwrap_or(Revision::November2025))
            }
            _ => {
                let fault = Fault::new(Code::UnknownMethod, format!("the method `{method}` is not served"));
                fault.status(if is_modern { 404 } else { 200 }).to(Some(id)).into()
            }
        }
    }

    /// Calls a tool with no JSON-RPC around it, for tests.
    pub(crate) async fn call_directly<E: Exchange>(
        &self,
        mut exchange: E,
        tools: ToolSet,
        name: &str,
        arguments: &Value,
    ) -> ToolResult {
        let (mut reply, tools) = match self.gate(&mut exchange, tools).await {
            Ok(passed) => passed,
            Err(mut response) => return failure::<E>(&mut response, &self.limits).await,
        };
        let Some(tool) = tools.get(name) else {
            return ToolResult::error(format!("There is no tool `{name}`."));
        };
        let arguments = arguments.to_string();
        let step = match serde_json::from_str::<Option<Arguments<'_>>>(&arguments) {
            Ok(arguments) => first_step(tool, &tools, &arguments.unwrap_or_default()),
            Err(error) => return ToolResult::error(error.to_string()),
        };
        self.call(exchange, tool, step, Revision::Modern, &mut reply).await.0
    }

    async fn call<E: Exchange>(
        &self,
        mut exchange: E,
        tool: &Tool,
        step: Step<'_>,
        revision: Revision,
        reply: &mut E::Response,
    ) -> Outcome {
        let mut span = CallSpan::new(tool, Surface::Mcp);
        let (plan, prepared) = match step {
            Step::Send(plan, prepared) => (plan, prepared),
            Step::Done(result) => {
                span.finish(if result.is_error() { "refused" } else { "ok" });
                return (result, None);
            }
        };
        let request = address(&mut exchange, tool, plan, prepared);
        let outcome = pin!(async {
            let mut response = exchange.call(request).await;
            // A caller who sends cookies needs their changes too, or a logout would do nothing.
            if self.credentials == Credentials::SameOrigin {
                let cookies = response.headers().filter(|(name, _)| *name == "set-cookie");
                cookies.for_each(|(name, value)| reply.append_header(name, value));
            }
            let challenge = challenges(&response, self.metadata.as_ref()).map(|found| (response.status(), found));
            (to_result::<E>(&mut response, plan, revision.output_schema(tool), &self.limits).await, challenge)
        });
        let Some(outcome) = span.run(outcome).await else {
            return (ToolResult::error(format!("HTTP 500: {PANICKED}")), None);
        };
        span.finish(if outcome.0.is_error() { "error" } else { "ok" });
        outcome
    }
}

fn first_step<'a>(tool: &'a Tool, tools: &ToolSet, arguments: &Arguments<'_>) -> Step<'a> {
    match &tool.0.kind {
        Kind::Request(plan) => match prepare(plan, &tools.bound, arguments) {
            Ok(prepared) => Step::Send(plan, prepared),
            Err(message) => Step::Done(ToolResult::error(message)),
        },
        Kind::Static { text } => Step::Done(ToolResult::of_text(text.clone())),
        Kind::Client { .. } => Step::Done(ToolResult::error("This tool runs only in a page.".to_owned())),
    }
}

/// Turns the headers of the MCP request into those of the tool's.
fn address(exchange: &mut impl Message, tool: &Tool, plan: &Plan, prepared: Prepared) -> ToolRequest {
    exchange.remove_headers(describes_message);
    for (name, value) in &prepared.headers {
        // What the caller or a proxy has set beats what the agent says.
        if exchange.header(name).is_none() {
            exchange.append_header(name, value.as_bytes());
        }
    }
    if let (Some(body), Some(content_type)) = (&prepared.body, plan.content_type()) {
        exchange.append_header("content-type", content_type.as_bytes());
        exchange.append_header("content-length", body.len().to_string().as_bytes());
    }
    let call = AgentCall::new(tool.clone(), Surface::Mcp);
    ToolRequest { call, target: prepared.target, body: prepared.body.unwrap_or_default().into() }
}

/// The trace context in `_meta` belongs to the call, so it replaces that of the connection.
fn continue_trace(exchange: &mut impl Message, meta: &Meta<'_>) {
    let sendable = |text: &&Text<'_>| is_sendable(&text.0) && text.0.len() <= 512;
    let Some(parent) = meta.traceparent.as_ref().filter(sendable) else { return };
    exchange.remove_headers(|name| matches!(name, "traceparent" | "tracestate"));
    exchange.append_header("traceparent", parent.0.as_bytes());
    if let Some(state) = meta.tracestate.as_ref().filter(sendable) {
        exchange.append_header("tracestate", state.0.as_bytes());
    }
}
