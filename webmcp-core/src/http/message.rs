use std::task::{Context, Poll};

use bytes::Bytes;

/// Headers and a body.
pub trait Message {
    /// Every header, with its name in lower case, and once for each value.
    fn headers(&self) -> impl Iterator<Item = (&str, &[u8])>;

    /// Removes the headers with the (lower-case) names that `unwanted` picks.
    fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool);

    /// Adds a value to a header. The core passes only valid names and values.
    fn append_header(&mut self, name: &str, value: &[u8]);

    /// Polls for the body's next chunk. An error means that it was cut off.
    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<std::io::Result<Bytes>>>;

    /// The first value of the header with this lower-case name.
    fn header(&self, name: &str) -> Option<&[u8]>;
}

pub(crate) fn header_text<'a>(message: &'a impl Message, name: &str) -> Option<&'a str> {
    str::from_utf8(message.header(name)?).ok()
}

/// All values of a header, as a browser joins them.
pub(crate) fn joined_header(message: &impl Message, name: &str) -> Option<String> {
    let values = message
        .headers()
        .filter(|(other, _)| other.eq_ignore_ascii_case(name));
    values
        .map(|(_, value)| String::from_utf8_lossy(value).into_owned())
        .reduce(|all, next| all + ", " + &next)
}
