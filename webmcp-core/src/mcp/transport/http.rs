//! The HTTP side of the endpoint. The order is the Origin check, the gate, and only then the
//! body, so that a caller without rights learns nothing.

use std::pin::pin;

use bytes::Bytes;

use super::dispatch::Answer;
use super::oauth::{Metadata, challenges, set_challenges};
use super::origin::Origins;
use super::reply::{Code, Fault, Replies, Reply};
use crate::call::{Exchange, PANICKED, Response, catch_panic};
use crate::http::body::{End, read_body};
use crate::http::header::misleads_gate;
use crate::http::media::{JSON, TEXT, media_type};
use crate::http::{Message, header_text};
use crate::site::Settings;
use crate::tool::{Credentials, Limits, ToolSet};

#[derive(Debug)]
pub(crate) struct Endpoint {
    origins: Origins,
    pub(super) credentials: Credentials,
    pub(super) limits: Limits,
    pub(super) metadata: Option<Metadata>,
    pub(super) replies: Replies,
}

impl Endpoint {
    pub(crate) fn new(settings: &Settings, problems: &mut Vec<String>) -> Self {
        let (name, version) =
            settings.server.as_ref().map_or(("webmcp", env!("CARGO_PKG_VERSION")), |(name, version)| (name, version));
        let metadata = settings.protected_resource.as_ref().map(super::ProtectedResource::publish);
        Self {
            origins: Origins::new(&settings.origins, problems),
            credentials: settings.credentials,
            limits: settings.limits,
            metadata: metadata.and_then(|published| published.map_err(|problem| problems.push(problem)).ok()),
            replies: Replies::new(name, version, settings.instructions.as_deref()),
        }
    }

    /// The protected-resource metadata, if this is its path.
    pub(crate) fn metadata<R: Response>(&self, path: &str) -> Option<R> {
        self.metadata.as_ref()?.serve(path)
    }

    pub(crate) async fn serve<E: Exchange>(&self, mut exchange: E, tools: ToolSet) -> E::Response {
        if let Some(origin) = self.origins.refused(&exchange) {
            let message =
                format!("the origin `{origin}` may not use this endpoint; the app can list it with `allow_origin`");
            return alone(refuse(403, message));
        }
        let length = header_text(&exchange, "content-length").and_then(|length| length.parse().ok());
        let (mut response, tools) = match self.gate(&mut exchange, tools).await {
            Ok(passed) => passed,
            Err(response) => return response,
        };
        let answer = match self.read(&mut exchange, length).await {
            Ok(body) => self.dispatch(exchange, &tools, body, &mut response).await,
            Err(reply) => Answer::Reply(reply),
        };

        // The reply is made outside the middleware. It takes over the gate's response, and with it
        // the CORS, security and cookie headers that the middleware set.
        response.remove_headers(describes_gate_body);
        match answer {
            Answer::Accepted => response.replace(202, Bytes::new()),
            Answer::Reply(Reply { status, json }) => {
                response.replace(status, json.into());
                response.append_header("content-type", JSON.as_bytes());
                if status == 405 {
                    response.append_header("allow", b"POST");
                }
            }
            Answer::Challenge { status, challenges, text } => {
                response.replace(status, text.into());
                response.append_header("content-type", TEXT.as_bytes());
                set_challenges(&mut response, &challenges);
            }
        }
        response
    }

    /// Asks the app who this is and which tools they have. Only a success that carries a set of
    /// tools goes on; the error is the response to send.
    pub(super) async fn gate<E: Exchange>(
        &self,
        exchange: &mut E,
        tools: ToolSet,
    ) -> Result<(E::Response, ToolSet), E::Response> {
        let drops_cookies = self.credentials == Credentials::Omit;
        exchange.remove_headers(|name| misleads_gate(name) || (drops_cookies && name == "cookie"));
        let is_preflight = exchange.method() == "OPTIONS";
        let Some(mut response) = catch_panic(pin!(exchange.gate(tools))).await else {
            return Err(alone(Fault::new(Code::Internal, PANICKED).status(500).into()));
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
                let reply = Reply::from(Fault::new(Code::Internal, message).status(500));
                response.remove_headers(describes_gate_body);
                response.replace(reply.status, reply.json.into());
                response.append_header("content-type", JSON.as_bytes());
                Err(response)
            }
        }
    }

    async fn read<E: Exchange>(&self, exchange: &mut E, length: Option<u64>) -> Result<Bytes, Reply> {
        if exchange.method() != "POST" {
            return Err(refuse(405, "this endpoint is stateless and takes only POST"));
        }
        // A page of another site can send other types without a preflight.
        if media_type(exchange).is_none_or(|media| media.essence_str() != JSON) {
            return Err(refuse(415, "the `Content-Type` must be `application/json`"));
        }
        let Limits { request_bytes, request_timeout, .. } = self.limits;
        let (body, end) = match length {
            Some(length) if length > request_bytes as u64 => (Bytes::new(), End::TooLarge),
            _ => read_body(exchange, request_bytes, request_timeout, E::sleep).await,
        };
        match end {
            End::Complete => Ok(body),
            End::TooLarge => Err(refuse(
                413,
                format!("the request is over the limit of {request_bytes} bytes (`max_request_bytes`)"),
            )),
            End::TimedOut => Err(refuse(
                408,
                format!("the request did not end within {} ms (`request_timeout`)", request_timeout.as_millis()),
            )),
            End::CutOff => Err(refuse(400, "the request was cut off")),
        }
    }
}

fn describes_gate_body(name: &str) -> bool {
    name == "etag" || (name.starts_with("content-") && !name.starts_with("content-security-policy"))
}

fn refuse(status: u16, message: impl Into<String>) -> Reply {
    Fault::new(Code::InvalidRequest, message).status(status).into()
}

/// A reply for which there is no response from the gate.
fn alone<R: Response>(reply: Reply) -> R {
    let mut response = R::new(reply.status, reply.json.into());
    response.append_header("content-type", JSON.as_bytes());
    response
}
