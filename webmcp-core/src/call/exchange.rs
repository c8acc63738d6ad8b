//! The framework's requests and responses, as the core sees them.
//!
//! Only text, bytes and numbers cross this line, because frameworks disagree on the version of the
//! `http` crate. Nothing here demands `Send`; a future is `Send` when the adapter's types are.

use std::any::Any;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use serde::Serialize;

use crate::http::Message;
use crate::http::media::{JSON, TEXT};
use crate::json;
use crate::tool::AgentCall;

/// The chunks of a body of server-sent events. Dropping it cancels the call that it reports on.
pub type EventStream = BoxStream<'static, Bytes>;

/// The chunks of a request's body. An error means that the body is not whole.
pub type BodyStream = BoxStream<'static, std::io::Result<Bytes>>;

/// A response of the framework.
pub trait Response: Message + Sized {
    /// Creates a response without headers.
    fn new(status: u16, body: Bytes) -> Self;

    /// Returns the status code.
    fn status(&self) -> u16;

    /// Replaces the status and the body, and keeps the headers.
    fn replace(&mut self, status: u16, body: Bytes);

    /// Replaces the body with a stream.
    fn set_stream(&mut self, events: EventStream);

    /// Stores a value in the response's extensions, out of any client's reach.
    fn insert_extension<T: Clone + Send + Sync + 'static>(&mut self, value: T);

    /// Takes what [`insert_extension`](Self::insert_extension) stored.
    fn take_extension<T: Send + Sync + 'static>(&mut self) -> Option<T>;
}

/// A request that the toolkit answers, together with the app that it can be sent through.
pub trait Exchange: Message + Sized {
    /// The app's responses.
    type Response: Response;

    /// Returns the request's method.
    fn method(&self) -> &str;

    /// Returns the host in the request's URI, which is where HTTP/2 puts it.
    fn authority(&self) -> Option<&str>;

    /// Returns the request's path and query.
    fn target(&self) -> &str;

    /// Replaces the method, the path and the query. Fails if the framework does not accept them.
    fn set_target(&mut self, method: &str, target: String) -> Result<(), Misrouted>;

    /// Replaces the body.
    fn set_body(&mut self, body: Bytes);

    /// Replaces the body with a stream, whose errors the app must see as errors.
    fn set_body_stream(&mut self, chunks: BodyStream);

    /// Returns a request with the same head, peer and extensions, and with no body.
    fn copy_head(&self) -> Self;

    /// Like [`copy_head`](Self::copy_head), but moves the body into the copy.
    fn split_off_body(&mut self) -> Self;

    /// Like [`copy_head`](Self::copy_head), but this request keeps only the headers for whose
    /// (lower-case) name `is_kept` returns true. An adapter can override this to copy just those.
    fn split_off_headers(&mut self, is_kept: impl Fn(&str) -> bool) -> Self {
        let copy = self.copy_head();
        self.remove_headers(|name| !is_kept(name));
        copy
    }

    /// Drops the request. If the server would hang up on its unread body, this reads that in the
    /// background for at most `timeout`, so that a client which is still sending gets the response
    /// and not a broken pipe.
    fn discard(self, timeout: Duration);

    /// Stores a value in the request's extensions.
    fn insert_extension<T: Clone + Send + Sync + 'static>(&mut self, value: T);

    /// Calls `change` with the framework's own map of request extensions.
    fn with_extensions(&mut self, change: impl FnOnce(&mut dyn Any));

    /// Sends the request through the whole app.
    fn send(self) -> impl Future<Output = Self::Response>;

    /// Sends the request through the whole app, with `call` in its extensions.
    ///
    /// If the request would reach any route but the tool's, that route must not run.
    fn send_to_tool(
        self,
        call: AgentCall,
    ) -> impl Future<Output = Result<Self::Response, Misrouted>>;

    /// Waits, on the framework's timer.
    fn sleep(duration: Duration) -> impl Future<Output = ()>;
}

/// The error for a request that does not lead to its tool's route, and so was not run.
#[derive(Debug, Clone, Copy)]
pub struct Misrouted;

/// Returns a JSON response of ours.
pub(crate) fn json_response<R: Response>(status: u16, value: &impl Serialize) -> R {
    let mut response = R::new(status, json::to_vec(value, 256).into());
    response.append_header("content-type", JSON.as_bytes());
    response.append_header("x-content-type-options", b"nosniff");
    response
}

/// Returns a response that says in plain text why a request goes no further.
pub(crate) fn text_response<R: Response>(status: u16, text: impl Into<String>) -> R {
    let mut response = R::new(status, text.into().into());
    response.append_header("content-type", TEXT.as_bytes());
    response.append_header("x-content-type-options", b"nosniff");
    response
}
