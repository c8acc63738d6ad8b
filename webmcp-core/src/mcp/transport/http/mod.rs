//! Streamable HTTP.
//!
//! The endpoint checks the `Origin`, then admits the caller, and only then reads the body, so that a
//! caller without rights learns nothing.

mod call;
mod origin;
mod responder;
mod response;
mod stream;

use bytes::Bytes;

use self::call::{Replying, run_call};
pub(crate) use self::origin::Origins;
pub use self::responder::{Responder, Responding, respond};
use self::response::{with_body, with_reply};
use super::headers::MessageHeaders;
use super::receive::{Action, Transport, receive};
use super::sessions::SESSION_HEADER;
use crate::auth::{Auth, Challenger, set_challenges};
use crate::call::{CallLog, Context, Exchange, Response, admit, read_json_body};
use crate::http::Message;
use crate::mcp::methods::Server;
use crate::mcp::protocol::reply::Reply;
use crate::mcp::protocol::{Code, RpcError};

/// The MCP endpoint.
#[derive(Debug)]
pub(crate) struct Endpoint {
    pub(crate) server: Server,
    pub(crate) origins: Origins,
}

impl Endpoint {
    pub(crate) async fn serve<E: Exchange>(
        &self,
        mut exchange: E,
        auth: &Auth,
        mut context: Context,
        responder: Responder<E::Response>,
    ) {
        let challenger = auth.challenger(&context.config, &exchange);
        let headers = MessageHeaders::of(&exchange);
        let (mut head, body) = match self
            .read(&mut exchange, &headers, &mut context, challenger)
            .await
        {
            Ok(admitted) => admitted,
            Err(refusal) => {
                // The message has not been read, so any POST may have been a call.
                if exchange.method() == "POST" {
                    CallLog::refused(&context, refusal.status());
                }
                // Do not drain the body after `Expect: 100-continue`, which would make the client
                // send it, or after a 408.
                if !headers.expects_continue && refusal.status() != 408 {
                    exchange.discard(context.config.limits.request_timeout);
                }
                return responder.send(refusal);
            }
        };
        let action = receive(
            &self.server,
            &context,
            &body,
            Transport::Http(&headers),
            &mut exchange,
        );
        // A large request is not held twice while the handler runs.
        drop(body);
        match action {
            Action::Accept => responder.send(with_body(head, 202, None, Bytes::new())),
            Action::Continue(next_round) => {
                responder.send(with_body(head, 202, None, Bytes::new()));
                Box::pin(next_round.run(exchange, &context)).await;
            }
            Action::Reply(reply) => responder.send(with_reply(head, reply)),
            Action::StartSession(reply, id) => {
                head.append_header(SESSION_HEADER, id.as_bytes());
                head.append_header("access-control-expose-headers", b"Mcp-Session-Id");
                responder.send(with_reply(head, reply));
            }
            Action::RefuseScope(scope, reply_to) => {
                let challenge = challenger.scope_challenge(scope, &context);
                let mut reply = reply_to.refuse_scope(scope, challenge.as_deref());
                if let Some(challenge) = challenge {
                    reply.status = 403;
                    set_challenges(&mut head, &[challenge]);
                }
                responder.send(with_reply(head, reply));
            }
            Action::Run(pending) => {
                let replying = Replying {
                    head,
                    responder,
                    challenger,
                };
                run_call(pending, exchange, &context, headers.arrived_at, replying).await;
            }
        }
    }

    /// Admits the caller, and reads their message. Returns the provider's response, which becomes the
    /// head of the reply, and the message. The error is the response that refuses the request.
    async fn read<E: Exchange>(
        &self,
        exchange: &mut E,
        headers: &MessageHeaders,
        context: &mut Context,
        challenger: Challenger<'_>,
    ) -> Result<(E::Response, Bytes), E::Response> {
        let refuse = |head, status, message: String| {
            with_reply(
                head,
                Reply::error(status, None, &RpcError::new(Code::InvalidRequest, message)),
            )
        };
        if headers.has_origin
            && let Some(origin) = self.origins.refused(exchange)
        {
            let message = format!(
                "the origin `{origin}` may not use this endpoint; the app can list it with `allow_origin`"
            );
            return Err(refuse(E::Response::new(403, Bytes::new()), 403, message));
        }
        let mut head = match admit(exchange, context).await {
            Ok(head) => head,
            Err(mut refusal) => {
                if let Some(challenges) = challenger.challenges(&refusal, context) {
                    set_challenges(&mut refusal, &challenges);
                }
                return Err(refusal);
            }
        };
        if exchange.method() != "POST" {
            head.append_header("allow", b"POST");
            // Clients routinely try GET and DELETE, so this is not logged as a refusal.
            let error = RpcError::new(
                Code::InvalidRequest,
                "this endpoint is stateless and takes only POST",
            );
            return Err(with_reply(head, Reply::unlogged_error(405, None, &error)));
        }
        match read_json_body(exchange, headers.body, &context.config.limits).await {
            Ok(body) => Ok((head, body)),
            Err((status, message)) => Err(refuse(head, status, message)),
        }
    }
}
