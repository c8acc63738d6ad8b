use std::net::SocketAddr;

/// The caller in a test or over stdio, as the provider and the middleware see it.
///
/// Give it to the `call_tool`, `mcp_request` or `serve_stdio` of a finished app.
///
/// ```
/// use webmcp_axum::Caller;
///
/// let ada = Caller::new().header("Authorization", "Bearer ada").query("org", "a&b").peer(([10, 0, 0, 1], 4000).into());
/// assert_eq!(ada.query, "org=a%26b");
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
#[must_use]
pub struct Caller {
    /// The headers that the provider and the tool both get.
    pub headers: Vec<(String, String)>,
    /// The query string that the provider gets, percent-encoded.
    pub query: String,
    /// The peer's address.
    pub peer: Option<SocketAddr>,
}

impl Caller {
    /// Creates a caller with no headers, query or address.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a pair to the query that the provider sees.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        form_urlencoded::Serializer::for_suffix(&mut self.query, 0).append_pair(name, value);
        self
    }

    /// Sets the peer's address.
    pub fn peer(mut self, address: SocketAddr) -> Self {
        self.peer = Some(address);
        self
    }
}
