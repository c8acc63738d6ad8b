//! Rules for which headers an agent may set, and which headers are forwarded with a call.

/// The header in which the browser runtime names the tool that it is calling.
pub const TOOL_HEADER: &str = "webmcp-tool";

/// On a page's request, this header asks for a finished tool result and carries the options that
/// `prepare.json` returned. On the response, it carries the route's status.
pub(crate) const RESULT_HEADER: &str = "webmcp-result";

/// The header that carries the user's answers and the state that came with the questions.
pub(crate) const ANSWERS_HEADER: &str = "webmcp-answers";

/// A request header with a fixed name, read by an adapter's `Header<T>` extractor.
///
/// Derive it on a newtype of anything that implements [`FromStr`](std::str::FromStr).
///
/// ```
/// # use webmcp_axum::NamedHeader;
/// /// The page's number. (This comment is what agents are told.)
/// #[derive(NamedHeader)]
/// #[header("X-Page")]
/// struct Page(u32);
///
/// assert_eq!(Page::NAME, "X-Page");
/// assert_eq!(Page::parse("2").map(|page| page.0), Ok(2));
/// ```
pub trait NamedHeader: Sized + 'static {
    /// The header's name.
    const NAME: &'static str;

    /// The description of the value that agents see.
    const DESCRIPTION: &'static str = "";

    /// Parses the header's value. The error says what is wrong with the value.
    fn parse(value: &str) -> Result<Self, String>;
}

/// Parses `H` from its raw value, for an adapter's `Header<T>` extractor. The error is the body of
/// a 400 response.
pub fn read_header<H: NamedHeader>(value: Option<&[u8]>) -> Result<H, String> {
    let value = value.ok_or_else(|| format!("the header `{}` is missing", H::NAME))?;
    str::from_utf8(value)
        .map_err(|error| error.to_string())
        .and_then(H::parse)
        .map_err(|cause| format!("the header `{}` is invalid: {cause}", H::NAME))
}

/// Headers that carry credentials, that the Fetch standard forbids a page to set, or that every
/// client sets itself.
const SUPPLIED: &[&str] = &[
    "accept",
    "accept-charset",
    "accept-encoding",
    "accept-language",
    "access-control-request-headers",
    "access-control-request-method",
    "authorization",
    "connection",
    "content-length",
    "content-type",
    "cookie",
    "cookie2",
    "date",
    "dnt",
    "expect",
    "host",
    "keep-alive",
    "origin",
    "referer",
    "set-cookie",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "user-agent",
    "via",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    ANSWERS_HEADER,
    RESULT_HEADER,
    TOOL_HEADER,
];
const SUPPLIED_PREFIXES: &[&str] = &["mcp-", "proxy-", "sec-"];

/// Returns true if the transport supplies this header, so that an agent may never set it.
pub const fn is_supplied(name: &str) -> bool {
    let mut i = 0;
    while i < SUPPLIED.len() {
        if name.eq_ignore_ascii_case(SUPPLIED[i]) {
            return true;
        }
        i += 1;
    }
    i = 0;
    while i < SUPPLIED_PREFIXES.len() {
        if let Some((start, _)) = name.split_at_checked(SUPPLIED_PREFIXES[i].len())
            && start.eq_ignore_ascii_case(SUPPLIED_PREFIXES[i])
        {
            return true;
        }
        i += 1;
    }
    false
}

/// Returns true if `name` is an HTTP token, as header names must be.
pub const fn is_header_name(name: &str) -> bool {
    let mut rest = name.as_bytes();
    while let [byte, tail @ ..] = rest {
        let mark = matches!(byte, b'!' | b'#'..=b'\'' | b'*' | b'+' | b'-' | b'.' | b'^'..=b'`' | b'|' | b'~');
        if !(mark || byte.is_ascii_alphanumeric()) {
            return false;
        }
        rest = tail;
    }
    !name.is_empty()
}

/// Returns true if a result may show this response header. Cookies are meant for the client, and
/// must not reach the model.
pub const fn is_showable(name: &str) -> bool {
    is_header_name(name)
        && !name.eq_ignore_ascii_case("set-cookie")
        && !name.eq_ignore_ascii_case("set-cookie2")
}

/// Returns true if a header value reaches a handler unchanged, both from a browser and over MCP.
/// Browsers trim whitespace, and frameworks read only visible ASCII as text.
pub(crate) fn is_sendable(value: &str) -> bool {
    value.trim_matches(' ') == value && value.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// Returns true if a (lower-case) header describes how a body is transferred. Such a header does
/// not apply to an internal request, which has a different body and whose response must not be
/// compressed.
pub(crate) fn describes_transfer(name: &str) -> bool {
    matches!(
        name,
        "content-length" | "content-encoding" | "transfer-encoding" | "expect" | "accept-encoding"
    )
}

/// Returns true if a (lower-case) header of an MCP request also holds for the tool's request.
pub(crate) fn describes_sender(name: &str) -> bool {
    !(describes_message(name) || describes_transfer(name) || name == TOOL_HEADER)
}

fn describes_message(name: &str) -> bool {
    matches!(
        name,
        "accept"
            | "connection"
            | "keep-alive"
            | "proxy-authorization"
            | "proxy-connection"
            | "te"
            | "trailer"
            | "upgrade"
            | "range"
            | "last-event-id"
    ) || ["content-", "if-", "mcp-"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// Returns true if a (lower-case) response header becomes invalid when the body is replaced.
pub(crate) fn describes_body(name: &str) -> bool {
    name == "etag" || (name.starts_with("content-") && !name.starts_with("content-security-policy"))
}

/// Returns the number of seconds in a response's `Retry-After` header.
pub(crate) fn retry_after(response: &impl super::Message) -> Option<u32> {
    super::header_text(response, "retry-after")?
        .trim()
        .parse()
        .ok()
}
