//! Requests that do not come over HTTP: for tests, and for each line of stdio.

use std::pin::pin;

use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::progress::{Flusher, ProgressSender};
use super::receive::{Action, PendingCall, Transport, receive};
use super::repeat::{Answerer, run_rounds};
use super::sessions::Session;
use super::sessions::live_client::LiveClient;
use crate::call::{
    Arguments, CallLog, Caller, Client, Context, Exchange, Outcome, Prepared, Response, admit,
    missing_scope_result, prepare, refusal_result,
};
use crate::mcp::methods::Server;
use crate::mcp::methods::tools::structured;
use crate::mcp::protocol::message::{self, Received, VIEWS_EXTENSION};
use crate::mcp::protocol::reply::Reply;
use crate::mcp::protocol::{Code, Revision, RpcError};
use crate::tool::ToolResult;

/// Admits a caller. The error is what the app has said in turning the caller away.
async fn admit_or_explain<E: Exchange>(
    exchange: &mut E,
    context: &mut Context,
) -> Result<(), ToolResult> {
    let Err(mut refusal) = admit(exchange, context).await else {
        return Ok(());
    };
    CallLog::refused(context, refusal.status());
    Err(refusal_result::<E>(&mut refusal, &context.config.limits).await)
}

/// Handles a message, which belongs to `session` if the client has started one. Returns the lines
/// that are left to send, of which the last is the reply. A notification has none.
///
/// While a call runs, its progress and its questions go into `notifications`.
pub(super) async fn reply_to<E: Exchange>(
    server: &Server,
    mut exchange: E,
    mut context: Context,
    body: Vec<u8>,
    session: Option<&Session>,
    notifications: Option<&mpsc::Sender<Vec<u8>>>,
) -> Vec<Vec<u8>> {
    if let Err(refusal) = admit_or_explain(&mut exchange, &mut context).await {
        return Vec::from_iter(refusal_reply(&body, &refusal).map(Reply::into_line));
    }
    let action = receive(
        server,
        &context,
        &body,
        Transport::Messages(session),
        &mut exchange,
    );
    drop(body);
    let PendingCall {
        call,
        mut client,
        progress_token,
        session,
        reply_to,
    } = match action {
        Action::Accept => return Vec::new(),
        Action::Reply(reply) | Action::StartSession(reply, _) => return vec![reply.into_line()],
        Action::RefuseScope(scope, reply_to) => {
            return vec![reply_to.refuse_scope(scope, None).into_line()];
        }
        Action::Continue(next_round) => {
            next_round.run(exchange, &context).await;
            return Vec::new();
        }
        Action::Run(pending) => *pending,
    };
    let progress = progress_token.zip(notifications).map(|(token, sender)| {
        ProgressSender::new(token, sender.clone(), context.config.limits.keep_alive)
    });
    client.reporter = progress
        .as_ref()
        .map(ProgressSender::reporter)
        .unwrap_or_default();
    let live_session = session.as_ref().filter(|_| client.may_be_asked(&call));
    let answerer = live_session
        .zip(notifications)
        .map(|(session, sender)| Answerer::Live(LiveClient::in_process(session, sender.clone())));
    let running = pin!(run_rounds(
        call,
        exchange,
        &context,
        client,
        answerer,
        |_| {}
    ));
    let flusher = Flusher::of(progress.as_ref());
    let outcome = flusher.during::<E, _>(running).await.outcome;
    let mut lines = Vec::from_iter(progress.and_then(ProgressSender::finish));
    lines.push(reply_to.reply(outcome).into_line());
    lines
}

fn refusal_reply(body: &[u8], refusal: &ToolResult) -> Option<Reply> {
    let (Received::Request(message::Request { id, .. }) | Received::Invalid(Some(id), _)) =
        message::read(body)
    else {
        return None;
    };
    let error = RpcError::new(
        Code::InvalidRequest,
        format!("the app turns this caller away: {}", refusal.text()),
    );
    Some(Reply::error(
        refusal.status().unwrap_or(500),
        Some(id),
        &error,
    ))
}

/// Returns the capabilities of a client that takes every kind of question, and shows views.
fn all_capabilities() -> Value {
    json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {}, "roots": {}, "extensions": { VIEWS_EXTENSION: {} } })
}

/// Makes a request in the newest revision, as a client that can be asked anything, and returns its
/// result or its error.
pub(crate) async fn request_directly<E: Exchange>(
    server: &Server,
    exchange: E,
    context: Context,
    method: &str,
    mut params: Value,
) -> Result<Value, Value> {
    if params.is_null()
        || params
            .as_object()
            .is_some_and(|params| !params.contains_key("_meta"))
    {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": Revision::Modern.as_str(),
            "io.modelcontextprotocol/clientCapabilities": all_capabilities(),
        });
    }
    let message =
        json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
    let mut lines = reply_to(server, exchange, context, message.into(), None, None).await;
    let reply = lines.pop().unwrap_or_default();
    let mut reply: Value =
        serde_json::from_slice(&reply).map_err(|error| json!({ "message": error.to_string() }))?;
    reply
        .get_mut("result")
        .map(Value::take)
        .ok_or_else(|| reply["error"].take())
}

/// Calls a tool with no JSON-RPC around it, for tests.
pub(crate) async fn call_directly<E: Exchange>(
    mut exchange: E,
    mut context: Context,
    name: &str,
    arguments: &Value,
    caller: &Caller,
) -> ToolResult {
    if let Err(refusal) = admit_or_explain(&mut exchange, &mut context).await {
        return refusal;
    }
    let mut log = CallLog::new(&context);
    let Some(tool) = context
        .tools
        .get_with_search(name)
        .filter(|tool| tool.0.roles.is_callable)
    else {
        return ToolResult::error(format!("There is no tool `{name}`."));
    };
    let prepared = match Arguments::parse(&arguments.to_string()) {
        Ok(arguments) => prepare(&context, tool, &arguments, log),
        Err(message) => return log.refuse_arguments(message),
    };
    let result = match prepared {
        Prepared::Call(call) => {
            let called = call.tool.clone();
            let mut client = Client::default();
            let has_answers = !caller.answers.is_empty();
            client.capabilities = has_answers.then(all_capabilities);
            let answerer = has_answers.then(|| Answerer::Scripted(caller.answers.clone()));
            match run_rounds(call, exchange, &context, client, answerer, |_| {})
                .await
                .outcome
            {
                Outcome::CannotAsk { message, .. } => ToolResult::error(format!(
                    "{message} In a test, answer with `Caller::confirm` or `Caller::answer`."
                )),
                outcome => outcome.into_result(&called),
            }
        }
        Prepared::Finished(result) => result,
        Prepared::MissingScope(scope) => missing_scope_result(scope),
    };
    structured(tool, &result, Revision::Modern).map_or_else(ToolResult::error, |_| result)
}
