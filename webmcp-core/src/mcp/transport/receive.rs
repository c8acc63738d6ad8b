//! Reads one message and runs its method, on any transport.

use serde_json::value::RawValue;

use super::headers::{continue_trace, named_revision, revision_in_body, revision_over_http};
use crate::call::{Call, Client, Exchange, Outcome};
use crate::mcp::methods::{Dispatched, Purpose, Server};
use crate::mcp::protocol::message::{self, Received, Request};
use crate::mcp::protocol::reply::{Replier, Reply};
use crate::mcp::protocol::{Code, Revision, RpcError};
use crate::tool::{Plan, ToolSet};

/// How a message came.
#[derive(Clone, Copy)]
pub(super) enum Transport {
    /// The request's headers say which revision it speaks.
    Http,
    /// There are no headers. The message speaks this revision, unless it names its own.
    Messages(Revision),
}

/// What the transport must do about a message.
#[expect(
    clippy::large_enum_variant,
    reason = "it is returned once and taken apart at once"
)]
pub(super) enum Action<'a> {
    /// The message needs no reply.
    Accept,
    Reply(Reply),
    Run(PendingCall<'a>),
    /// The caller lacks this scope.
    RefuseScope(&'a str, ReplyTo<'a>),
}

/// A call that the transport must run. It borrows nothing from the message.
pub(super) struct PendingCall<'a> {
    pub(super) call: Call<'a>,
    pub(super) client: Client,
    pub(super) progress_token: Option<Box<RawValue>>,
    pub(super) reply_to: ReplyTo<'a>,
}

/// The request that waits for a call's outcome.
pub(super) struct ReplyTo<'a> {
    purpose: Purpose<'a>,
    replier: Replier<'a>,
}

impl ReplyTo<'_> {
    pub(super) fn reply(&self, outcome: Outcome) -> Reply {
        self.purpose.reply(outcome, &self.replier)
    }

    pub(super) fn refuse_scope(&self, scope: &str, challenge: Option<&str>) -> Reply {
        self.purpose.refuse_scope(scope, challenge, &self.replier)
    }
}

/// Handles a message from a caller who has passed the gate, and so has `tools`.
pub(super) fn receive<'a>(
    server: &'a Server,
    tools: &'a ToolSet,
    body: &[u8],
    transport: Transport,
    exchange: &mut impl Exchange,
) -> Action<'a> {
    let request = match message::read(body) {
        Received::Request(request) => request,
        other => return without_method(other, transport, exchange),
    };
    let revision = match transport {
        Transport::Http => revision_over_http(&request, exchange),
        Transport::Messages(agreed) => {
            revision_in_body(&request).map(|named| named.unwrap_or(agreed))
        }
    };
    let replier = match revision {
        Ok(revision) => Replier {
            id: request.id.to_owned(),
            revision,
            meta: &server.meta,
        },
        Err(error) => return Action::Reply(Reply::error(400, Some(request.id), &error)),
    };
    let (call, purpose) = match server.dispatch(&request, &replier, tools) {
        Ok(Dispatched::Call(call, purpose)) => (call, purpose),
        Ok(Dispatched::MissingScope(scope, purpose)) => {
            return Action::RefuseScope(scope, ReplyTo { purpose, replier });
        }
        Ok(Dispatched::Reply(reply)) => return Action::Reply(reply),
        Err(error) => return Action::Reply(replier.error(&error)),
    };
    let client = match client(&request, &call, replier.revision) {
        Ok(client) => client,
        Err(error) => return Action::Reply(replier.error(&error)),
    };
    continue_trace(exchange, &request.params.meta);
    let progress_token = request.progress_token().map(RawValue::to_owned);
    Action::Run(PendingCall {
        call,
        client,
        progress_token,
        reply_to: ReplyTo { purpose, replier },
    })
}

/// Only a client of the modern revision can be asked, since older ones declare their capabilities
/// when they connect.
fn client(request: &Request<'_>, call: &Call<'_>, revision: Revision) -> Result<Client, RpcError> {
    let mut client = Client::default();
    if revision == Revision::Modern && call.tool.plan().is_some_and(Plan::asks) {
        client.capabilities = request
            .params
            .meta
            .capabilities
            .and_then(|json| serde_json::from_str(json.get()).ok());
        client.retry = request.params()?;
    }
    Ok(client)
}

/// Handles a message for which no method runs.
fn without_method(
    received: Received<'_>,
    transport: Transport,
    exchange: &impl Exchange,
) -> Action<'static> {
    let named = if let Transport::Http = transport {
        named_revision(exchange)
    } else {
        Ok(None)
    };
    match (received, named) {
        // Older revisions keep 400 for what is no request at all.
        (Received::Invalid(id, error), Ok(named))
            if error.code == Code::InvalidParams && named != Some(Revision::Modern) =>
        {
            Action::Reply(Reply::error(200, id, &error))
        }
        (Received::Invalid(id, error), _) => Action::Reply(Reply::error(400, id, &error)),
        (Received::Notification, Err(error)) => Action::Reply(Reply::error(400, None, &error)),
        _ => Action::Accept,
    }
}
