//! Streamable HTTP.
//!
//! The endpoint checks the `Origin`, then asks the gate, and only then reads the body, so that a
//! caller without rights learns nothing.

mod call;
mod origin;
mod responder;
mod response;
mod stream;

use bytes::Bytes;

use self::call::run_call;
pub(crate) use self::origin::Origins;
pub use self::responder::{Responder, respond};
use self::response::{with_body, with_reply};
use crate::auth::{Auth, Challenger, set_challenges};
use crate::call::{CallLog, Exchange, Response, read_json_body};
use crate::http::Message;
use crate::mcp::methods::Server;
use crate::mcp::protocol::reply::Reply;
use crate::mcp::protocol::{Code, RpcError};
use crate::mcp::transport::receive::{Action, Transport, receive};
use crate::mcp::transport::sessions::SESSION_HEADER;
use crate::tool::{Credentials, ToolSet};

/// The MCP endpoint.
#[derive(Debug)]
pub(crate) struct Endpoint {
    pub(crate) server: Server,
    pub(crate) origins: Origins,
}

/// A request that has passed the gate.
struct Admitted<R> {
    tools: ToolSet,
    /// The gate's response, which becomes the reply's.
    head: R,
    body: Bytes,
}

impl Endpoint {
    pub(crate) async fn serve<E: Exchange>(
        &self,
        mut exchange: E,
        auth: &Auth,
        mut tools: ToolSet,
        responder: Responder<E::Response>,
    ) {
        let challenger = auth.challenger(&exchange);
        let Admitted {
            tools,
            mut head,
            body,
        } = match self
            .admit(&mut exchange, auth, &mut tools, &challenger)
            .await
        {
            Ok(admitted) => admitted,
            Err(refusal) => {
                // The message has not been read, so any POST may have been a call.
                if exchange.method() == "POST" {
                    CallLog::refused(&tools, refusal.status());
                }
                // Reading would ask a client that waits to start sending, and one that was too
                // slow has had its time.
                if exchange.header("expect").is_none() && refusal.status() != 408 {
                    exchange.discard(tools.config().limits.request_timeout);
                }
                return responder.send(refusal);
            }
        };
        let action = receive(&self.server, &tools, &body, Transport::Http, &mut exchange);
        // A large request is not held twice while the handler runs.
        drop(body);
        match action {
            Action::Accept => responder.send(with_body(head, 202, None, Bytes::new())),
            Action::Reply(reply) => responder.send(with_reply(head, reply)),
            Action::StartSession(reply, id) => {
                head.append_header(SESSION_HEADER, id.as_bytes());
                head.append_header("access-control-expose-headers", b"Mcp-Session-Id");
                responder.send(with_reply(head, reply));
            }
            Action::RefuseScope(scope, reply_to) => {
                let challenge = challenger.scope_challenge(scope, &tools);
                let mut reply = reply_to.refuse_scope(scope, challenge.as_deref());
                if let Some(challenge) = challenge {
                    reply.status = 403;
                    set_challenges(&mut head, &[challenge]);
                }
                responder.send(with_reply(head, reply));
            }
            Action::Run(pending) => {
                #[cfg(feature = "sign-in")]
                let mut pending = pending;
                #[cfg(feature = "sign-in")]
                if let Err(reply) = Self::get_approval(auth, &mut pending, &tools).await {
                    return responder.send(with_reply(head, reply));
                }
                run_call(pending, exchange, &tools, &challenger, head, responder).await;
            }
        }
    }

    /// Has the user confirm a call by a link, if the agent has signed in and cannot ask them
    /// itself. The error is the reply for a call that is not approved.
    #[cfg(feature = "sign-in")]
    async fn get_approval(
        auth: &Auth,
        pending: &mut crate::mcp::transport::receive::PendingCall<'_>,
        tools: &ToolSet,
    ) -> Result<(), Reply> {
        if let (Some(server), Some(signed_in)) = (&auth.sign_in, &tools.identity.signed_in)
            && crate::call::is_unconfirmable(&pending.call, &pending.client, tools)
        {
            match Box::pin(server.take_approval(signed_in, &mut pending.call, tools)).await {
                Ok(id) => pending.client.approval_id = Some(id),
                Err(result) => {
                    return Err(pending.reply_to.reply(crate::call::Outcome::Result(result)));
                }
            }
        }
        Ok(())
    }

    /// The error is the response that refuses the request.
    async fn admit<E: Exchange>(
        &self,
        exchange: &mut E,
        auth: &Auth,
        tools: &mut ToolSet,
        challenger: &Challenger<'_>,
    ) -> Result<Admitted<E::Response>, E::Response> {
        let refuse = |head, status, message: String| {
            with_reply(
                head,
                Reply::error(status, None, &RpcError::new(Code::InvalidRequest, message)),
            )
        };
        if let Some(origin) = self.origins.refused(exchange) {
            let message = format!(
                "the origin `{origin}` may not use this endpoint; the app can list it with `allow_origin`"
            );
            return Err(refuse(E::Response::new(403, Bytes::new()), 403, message));
        }
        if tools.config().credentials == Credentials::Omit {
            // With OAuth, a 401 is how a client is told to sign in.
            tools.has_lost_cookies = auth.metadata.is_none() && exchange.header("cookie").is_some();
            exchange.remove_headers(|name| name == "cookie");
        }
        let (tools, mut head) = match auth.gate(exchange, tools).await {
            Ok(admitted) => admitted,
            Err(mut refusal) => {
                tools.explain_refusal(refusal.status());
                if let Some(challenges) = challenger.challenges(&refusal) {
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
        match read_json_body(exchange, &tools.config().limits).await {
            Ok(body) => Ok(Admitted { tools, head, body }),
            Err((status, message)) => Err(refuse(head, status, message)),
        }
    }
}
