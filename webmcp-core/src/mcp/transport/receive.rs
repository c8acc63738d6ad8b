//! Reads one message and runs its method, on any transport.

use serde_json::value::RawValue;

use super::headers::{MessageHeaders, revision_in_body, revision_over_http};
use super::sessions::Session;
use super::sessions::live_client::{LiveSession, WRONG_REPLICA};
use super::sessions::next_round::{Carrier, NextRound};
use super::sessions::waiting::{self, Answer};
use crate::call::{Call, Client, Context, Exchange, Outcome, account_key, caller_key};
use crate::json::scan::text;
use crate::mcp::methods::{Dispatched, Purpose, Server};
use crate::mcp::protocol::message::{self, Received};
use crate::mcp::protocol::reply::{Replier, Reply};
use crate::mcp::protocol::{Code, Revision, RpcError};
use crate::tool::Plan;

/// The transport by which a message has arrived.
#[derive(Clone, Copy)]
pub(super) enum Transport<'a> {
    /// The request's headers say which revision and which session it belongs to.
    Http(&'a MessageHeaders),
    /// There are no headers. The message belongs to this session, if the client has started one.
    Messages(Option<&'a Session>),
}

impl Transport<'_> {
    /// Returns true if the server can send progress and questions before its reply.
    fn can_interrupt(self) -> bool {
        match self {
            Self::Http(headers) => headers.accepts_events,
            Self::Messages(_) => true,
        }
    }
}

/// What the transport must do about a message.
pub(super) enum Action<'a> {
    /// The message needs no reply.
    Accept,
    Reply(Reply),
    /// The reply to `initialize` over HTTP, with the id that the client must send from now on.
    StartSession(Reply, String),
    Run(Box<PendingCall<'a>>),
    /// The message needs no reply, but has answered a question, and so may have to run a round.
    Continue(NextRound),
    /// The caller lacks this scope.
    RefuseScope(&'a str, ReplyTo<'a>),
}

/// A call that the transport must run. It borrows nothing from the message.
pub(super) struct PendingCall<'a> {
    pub(super) call: Box<Call>,
    pub(super) client: Client,
    pub(super) progress_token: Option<Box<RawValue>>,
    /// The session of a client before revision 2026-07-28.
    pub(super) session: Option<LiveSession>,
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

    /// Returns the request's id as JSON.
    pub(super) fn id(&self) -> &str {
        self.replier.id.get()
    }

    pub(super) fn cancelled(&self) -> Reply {
        let error = RpcError::new(Code::Internal, "the client has cancelled this request");
        Reply::unlogged_error(200, Some(&self.replier.id), &error)
    }

    pub(super) fn refuse_scope(&self, scope: &str, challenge: Option<&str>) -> Reply {
        self.purpose.refuse_scope(scope, challenge, &self.replier)
    }
}

/// Handles a message from a caller who has been admitted.
pub(super) fn receive<'a>(
    server: &'a Server,
    context: &'a Context,
    body: &[u8],
    transport: Transport<'_>,
    exchange: &mut impl Exchange,
) -> Action<'a> {
    let session = match transport {
        Transport::Http(headers) => headers.session.as_ref(),
        Transport::Messages(session) => session,
    };
    let mut request = match (message::read(body), session) {
        (Received::Request(request), _) => request,
        (Received::Notification { cancels: Some(id) }, Some(session)) => {
            waiting::cancel(&session.key(context, exchange), id.get());
            return Action::Accept;
        }
        (
            Received::Response {
                id: Some(id),
                outcome,
            },
            Some(session),
        ) => {
            return deliver_answer(id, outcome, session, context, exchange);
        }
        (other, _) => return without_method(other, transport),
    };
    request.session_client = session.and_then(|session| session.client_name.as_deref());
    request.session_has_views = session.is_some_and(Session::has_views);
    let agreed = session.map_or(Revision::March2025, |session| session.revision);
    let revision = match transport {
        Transport::Http(headers) => revision_over_http(&request, headers, agreed),
        Transport::Messages(_) => revision_in_body(&request).map(|named| named.unwrap_or(agreed)),
    };
    let replier = match revision {
        Ok(revision) => Replier {
            id: request.id.to_owned(),
            revision,
            meta: &server.meta,
        },
        Err(error) => return Action::Reply(Reply::error(400, Some(request.id), &error)),
    };
    let (call, purpose) = match server.dispatch(&request, &replier, context, || {
        caller_key(context, exchange, true)
    }) {
        Ok(Dispatched::Call(call, purpose)) => (call, purpose),
        Ok(Dispatched::MissingScope(scope, purpose)) => {
            return Action::RefuseScope(scope, ReplyTo { purpose, replier });
        }
        Ok(Dispatched::Reply(reply))
            if &*request.method == "initialize" && matches!(transport, Transport::Http(_)) =>
        {
            let session = Session::start(&request.params().unwrap_or_default());
            return Action::StartSession(reply, session.to_id());
        }
        Ok(Dispatched::Reply(reply)) => return Action::Reply(reply),
        Err(error) => return Action::Reply(replier.error(&error)),
    };
    let mut client = Client::default();
    let session = session.filter(|_| replier.revision != Revision::Modern);
    let asks = call.tool.plan().is_some_and(Plan::asks);
    if replier.revision == Revision::Modern {
        let is_task = matches!(purpose, Purpose::Tool(_))
            && call.tool.plan().is_some_and(|plan| plan.task.is_some());
        client.takes_tasks = is_task && request.declares_tasks();
        if asks {
            client.capabilities = request.capabilities();
            client.retry = match request.params() {
                Ok(retry) => retry,
                Err(error) => return Action::Reply(replier.error(&error)),
            };
        }
    } else if asks && transport.can_interrupt() {
        client.capabilities = session.and_then(Session::capabilities);
        client.lacks_lists = matches!(replier.revision, Revision::March2025 | Revision::June2025);
    }
    // The trace context in `_meta` belongs to the call, so it replaces that of the connection.
    if let Some(trace) = &call.log.trace {
        trace.replace_in(exchange);
    }
    let progress_token = request
        .progress_token()
        .filter(|_| transport.can_interrupt())
        .map(RawValue::to_owned);
    Action::Run(Box::new(PendingCall {
        call,
        client,
        progress_token,
        session: session.map(|session| LiveSession {
            key: session.key(context, exchange),
            account: if asks {
                account_key(context, exchange)
            } else {
                Vec::new()
            },
            message_bytes: body.len(),
        }),
        reply_to: ReplyTo { purpose, replier },
    }))
}

/// Hands a client's response to the call that has asked for it.
fn deliver_answer(
    id: &RawValue,
    outcome: Result<&RawValue, &RawValue>,
    session: &Session,
    context: &Context,
    request: &impl Exchange,
) -> Action<'static> {
    let id = text(id.get()).unwrap_or_default();
    if waiting::is_from_another_process(&id) {
        return Action::Reply(Reply::error(
            409,
            None,
            &RpcError::new(Code::InvalidRequest, WRONG_REPLICA),
        ));
    }
    let parse = |json: &RawValue| serde_json::from_str(json.get()).unwrap_or_default();
    let (carrier, next_round) = Carrier::new(context);
    let answer = Answer {
        outcome: outcome.map(parse).map_err(parse),
        carrier,
    };
    waiting::answer(session.key(context, request), &id, answer);
    Action::Continue(next_round)
}

/// Handles a message for which no method runs.
fn without_method(received: Received<'_>, transport: Transport<'_>) -> Action<'static> {
    let named = match transport {
        Transport::Http(headers) => headers.named_revision(),
        Transport::Messages(_) => Ok(None),
    };
    match (received, named) {
        // Older revisions answer invalid parameters with 200, and use 400 only for a malformed
        // message.
        (Received::Invalid(id, error), Ok(named))
            if error.code == Code::InvalidParams && named != Some(Revision::Modern) =>
        {
            Action::Reply(Reply::error(200, id, &error))
        }
        (Received::Invalid(id, error), _) => Action::Reply(Reply::error(400, id, &error)),
        (Received::Notification { .. }, Err(error)) => {
            Action::Reply(Reply::error(400, None, &error))
        }
        _ => Action::Accept,
    }
}
