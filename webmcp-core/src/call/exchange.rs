//! The framework's requests and responses, as the core sees them.
//!
//! Only text, bytes and numbers cross this line, because frameworks disagree on the version of the
//! `http` crate. Nothing here demands `Send`; a future is `Send` when the adapter's types are.

use std::time::Duration;

use bytes::Bytes;

use crate::http::Message;
use crate::http::media::TEXT;
use crate::tool::{AgentCall, ToolSet};

/// A response.
pub trait Response: Message + Sized {
    /// A response without headers.
    fn new(status: u16, body: Bytes) -> Self;

    /// The status code.
    fn status(&self) -> u16;

    /// Replaces the status and the body, and keeps the headers.
    fn replace(&mut self, status: u16, body: Bytes);

    /// Stores the caller's tools in the response's extensions, out of any client's reach.
    fn put_tools(&mut self, tools: ToolSet);

    /// Takes what [`put_tools`](Self::put_tools) stored.
    fn take_tools(&mut self) -> Option<ToolSet>;
}

/// A request to the MCP endpoint, and the app that it is for.
pub trait Exchange: Message {
    /// The app's responses.
    type Response: Response;

    /// The request's method.
    fn method(&self) -> &str;

    /// The host in the request's URI, which is where HTTP/2 puts it.
    fn authority(&self) -> Option<&str>;

    /// The request's path and query. An adapter that leaves this out is taken to serve URLs with no query.
    fn target(&self) -> &str {
        ""
    }

    /// Sends a copy of the request's head through the whole app, with no body. Its extensions
    /// gain `tools`, for the provider, and [`Pass::Gate`](crate::Pass::Gate).
    fn gate(&mut self, tools: ToolSet) -> impl Future<Output = Self::Response>;

    /// Sends the request through the whole app, with its headers, peer and extensions, but with
    /// the method, target and body of `request`. Its extensions gain the [`AgentCall`] and
    /// [`Pass::Tool`](crate::Pass::Tool).
    ///
    /// If that would reach any route but the tool's, this answers [`refuse`](crate::adapter::refuse) instead.
    fn call(self, request: ToolRequest) -> impl Future<Output = Self::Response>;

    /// Reads the rest of the body in the background, for at most `timeout`, and throws it away. A
    /// server that hangs up on an unread body needs this, or a client that is still sending gets a
    /// broken pipe in place of the refusal.
    #[doc(hidden)]
    fn discard_body(&mut self, _timeout: Duration) {}

    /// Waits, on the framework's timer.
    fn sleep(duration: Duration) -> impl Future<Output = ()>;
}

/// A request that a page has made for a tool, and the app that it is for.
pub trait BrowserExchange: Exchange + Sized {
    /// Sends the request through the whole app as it is. Its extensions gain `call`.
    ///
    /// If that would reach any route but the tool's, this answers [`refuse`](crate::adapter::refuse) instead.
    fn forward(self, call: AgentCall) -> impl Future<Output = Self::Response>;

    /// A request with this one's headers and peer, but with another method and target and no body.
    /// There is none if the framework takes no such target.
    fn retargeted(&self, method: &str, target: &str) -> Option<Self>;

    /// Puts back a body that has been read, and says whether it could. Only a handler that asks the user needs this.
    fn set_body(&mut self, _body: Bytes) -> bool {
        false
    }
}

/// The request that a tool's arguments make.
#[derive(Debug)]
#[non_exhaustive]
pub struct ToolRequest {
    /// The tool and the surface.
    pub call: AgentCall,
    /// The path and query, percent-encoded.
    pub target: String,
    /// The body, which may be empty.
    pub body: Bytes,
}

impl ToolRequest {
    /// The method.
    pub fn method(&self) -> &str {
        self.call.tool().route().map_or("GET", |(method, _)| method)
    }
}

/// A response of ours that says in plain text why a request goes no further.
pub(crate) fn text_response<R: Response>(status: u16, text: impl Into<String>) -> R {
    let mut response = R::new(status, text.into().into());
    response.append_header("content-type", TEXT.as_bytes());
    response.append_header("x-content-type-options", b"nosniff");
    response
}
