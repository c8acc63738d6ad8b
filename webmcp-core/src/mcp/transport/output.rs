//! What the endpoint sends over HTTP.

use bytes::Bytes;

use crate::call::Response;
use crate::http::header::describes_body;
use crate::http::media::{JSON, TEXT};
use crate::mcp::oauth::set_challenges;
use crate::mcp::protocol::{Code, Fault};

pub(super) enum Output {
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
    /// This is logged, because the app's access log has seen only the gate, which answered 200.
    pub(super) fn fault(status: u16, id: Option<&str>, fault: &Fault) -> Self {
        tracing::info!(target: "webmcp", status, code = fault.code as i32, cause = fault.message, "MCP request refused");
        Self::Reply(status, fault.to_json(id))
    }

    /// For a request that is turned away before its message is read.
    pub(super) fn unread(status: u16, message: impl Into<String>) -> Self {
        let code = if status == 500 { Code::Internal } else { Code::InvalidRequest };
        Self::fault(status, None, &Fault::new(code, message))
    }

    /// It is made outside the middleware. So it takes over the gate's `response`, and with that the
    /// CORS, security and cookie headers that the middleware set.
    pub(super) fn write<R: Response>(self, mut response: R) -> R {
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

    /// For a transport that has no statuses.
    pub(super) fn into_reply(self) -> Option<Vec<u8>> {
        if let Self::Reply(_, reply) = self { Some(reply) } else { None }
    }

    /// For when there is no response from the gate.
    pub(super) fn alone<R: Response>(self) -> R {
        self.write(R::new(200, Bytes::new()))
    }
}
