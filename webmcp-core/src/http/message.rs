//! Framework-independent access to the headers and the body of a request or a response.

use std::task::{Context, Poll};

use bytes::Bytes;

/// An HTTP request or response, seen as its headers and its body.
pub trait Message {
    /// Returns every header with its name in lower case. A header appears once for each value.
    fn headers(&self) -> impl Iterator<Item = (&str, &[u8])>;

    /// Removes each header for whose (lower-case) name `unwanted` returns true.
    fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool);

    /// Adds a value to a header. The core passes only valid names and values.
    fn append_header(&mut self, name: &str, value: &[u8]);

    /// Polls for the body's next chunk. An error means that the body was cut off.
    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<std::io::Result<Bytes>>>;

    /// Returns the first value of the header with this lower-case name.
    ///
    /// The default compares the names, which for a few headers is quicker than a lookup in the map
    /// of `http`. An adapter whose map is quicker can override it.
    fn header(&self, name: &str) -> Option<&[u8]> {
        self.headers()
            .find_map(|(other, value)| (other == name).then_some(value))
    }
}

pub(crate) fn header_text<'a>(message: &'a impl Message, name: &str) -> Option<&'a str> {
    str::from_utf8(message.header(name)?).ok()
}

/// Returns each value of the header with this lower-case name.
pub(crate) fn header_values<'a>(
    message: &'a impl Message,
    name: &str,
) -> impl Iterator<Item = &'a [u8]> {
    message
        .headers()
        .filter(move |(other, _)| *other == name)
        .map(|(_, value)| value)
}

/// Returns all values of a header, joined with commas as in a browser.
pub(crate) fn joined_header(message: &impl Message, name: &str) -> Option<String> {
    let values = message
        .headers()
        .filter(|(other, _)| other.eq_ignore_ascii_case(name));
    values
        .map(|(_, value)| String::from_utf8_lossy(value).into_owned())
        .reduce(|all, next| all + ", " + &next)
}
