//! Streamable HTTP. The order is the Origin check, the gate, and only then the body, so that a
//! caller without rights learns nothing.

use bytes::Bytes;

use super::answer::{Via, answer};
use super::gate::gate;
use super::head::Head;
use super::origin::Origins;
use super::output::Output;
use super::stream::{Channel, Outlet};
use crate::call::{Exchange, Response};
use crate::http::body::{End, read_body};
use crate::mcp::methods::Server;
use crate::mcp::oauth::{Auth, set_challenges};
use crate::tool::{Limits, ToolSet};

/// The MCP endpoint.
#[derive(Debug)]
pub(crate) struct Endpoint {
    pub(crate) server: Server,
    pub(crate) origins: Origins,
    pub(crate) auth: Auth,
}

impl Endpoint {
    pub(crate) async fn serve<E: Exchange>(
        &self,
        mut exchange: E,
        tools: ToolSet,
        outlet: Option<Outlet<E::Response>>,
    ) -> E::Response {
        let (challenger, limits) = (self.auth.challenger(&exchange), tools.terms().limits);
        let head = Head::read(&exchange);

        let refusal = match head.has_origin.then(|| self.origins.refused(&exchange)).flatten() {
            Some(origin) => {
                let message =
                    format!("the origin `{origin}` may not use this endpoint; the app can list it with `allow_origin`");
                Output::unread(403, message).alone()
            }
            None => match gate(&mut exchange, tools).await {
                Ok((response, tools)) => match read(&mut exchange, &head, &limits).await {
                    Ok(body) => {
                        let mut channel = Channel::over_http(response, outlet.filter(|_| head.takes_stream));
                        let via = Via::Http(&head, &challenger);
                        let output = answer(&self.server, exchange, &tools, body, via, &mut channel).await;
                        return channel.finish(output);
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
        if !head.waits_to_send && refusal.status() != 408 {
            exchange.discard_body(limits.request_timeout);
        }
        refusal
    }
}

async fn read<E: Exchange>(exchange: &mut E, head: &Head, limits: &Limits) -> Result<Bytes, Output> {
    if exchange.method() != "POST" {
        return Err(Output::unread(405, "this endpoint is stateless and takes only POST"));
    }
    // A page of another site can send other types without a preflight.
    if !head.is_json {
        return Err(Output::unread(415, "the `Content-Type` must be `application/json`"));
    }
    let Limits { request_bytes, request_timeout, .. } = *limits;
    let (body, end) = match head.length {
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
