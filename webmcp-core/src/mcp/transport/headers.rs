//! The headers that repeat, or stand for, a part of a message.

use std::borrow::Cow;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::sessions::{SESSION_HEADER, Session};
use crate::call::BodyHeaders;
use crate::http::Message;
use crate::mcp::protocol::message::Request;
use crate::mcp::protocol::{Code, Revision, RpcError};

/// The headers that describe an MCP message. They are read before the admission, which takes them.
#[derive(Default)]
pub(super) struct MessageHeaders {
    version: SingleValue,
    method: SingleValue,
    name: SingleValue,
    pub(super) session: Option<Session>,
    /// This is set only with a session, whose client can cancel the request.
    pub(super) arrived_at: Option<Instant>,
    pub(super) accepts_events: bool,
    pub(super) expects_continue: bool,
    pub(super) has_origin: bool,
    pub(super) body: BodyHeaders,
}

impl MessageHeaders {
    pub(super) fn of(request: &impl Message) -> Self {
        let (mut headers, mut session_id) = (Self::default(), None);
        for (name, value) in request.headers() {
            match name {
                "mcp-protocol-version" => headers.version.add(value),
                "mcp-method" => headers.method.add(value),
                "mcp-name" => headers.name.add(value),
                SESSION_HEADER => session_id = session_id.or(Some(value)),
                "accept" => headers.accepts_events |= names_event_stream(value),
                "expect" => headers.expects_continue = true,
                "origin" => headers.has_origin = true,
                _ => headers.body.add(name, value),
            }
        }
        headers.session = session_id.and_then(Session::from_id);
        headers.arrived_at = headers.session.is_some().then(Instant::now);
        headers
    }

    /// Returns the revision in the `MCP-Protocol-Version` header.
    pub(super) fn named_revision(&self) -> Result<Option<Revision>, RpcError> {
        let Some(named) = self.version.get("mcp-protocol-version")? else {
            return Ok(None);
        };
        let named = String::from_utf8_lossy(named);
        Revision::parse(&named)
            .map(Some)
            .ok_or_else(|| RpcError::unsupported(&named))
    }
}

/// A header that must not have two different values, because a proxy may have acted on the other one.
#[derive(Default)]
enum SingleValue {
    #[default]
    Missing,
    One(Vec<u8>),
    Several,
}

impl SingleValue {
    fn add(&mut self, value: &[u8]) {
        match self {
            Self::Missing => *self = Self::One(value.to_vec()),
            Self::One(first) if first == value => {}
            _ => *self = Self::Several,
        }
    }

    fn get(&self, name: &str) -> Result<Option<&[u8]>, RpcError> {
        match self {
            Self::Missing => Ok(None),
            Self::One(value) => Ok(Some(value)),
            Self::Several => Err(RpcError::new(
                Code::HeaderMismatch,
                format!("the `{name}` header is sent twice, with different values"),
            )),
        }
    }
}

/// Returns the version that a request names in its `_meta`. Such a request must also declare its
/// capabilities.
fn claimed<'r>(
    Request { method, params, .. }: &'r Request<'_>,
) -> Result<Option<&'r str>, RpcError> {
    match params
        .meta
        .version
        .as_deref()
        .map(|version| (params.meta.capabilities, version))
    {
        None if &**method == "server/discover" => Err(missing("protocolVersion")),
        None => Ok(None),
        Some((Some(capabilities), version)) if capabilities.get().starts_with('{') => {
            Ok(Some(version))
        }
        Some(_) => Err(missing("clientCapabilities")),
    }
}

fn missing(key: &str) -> RpcError {
    RpcError::new(
        Code::InvalidParams,
        format!("`_meta` must hold `io.modelcontextprotocol/{key}`"),
    )
}

/// Returns the revision that a request names, on a transport with no headers.
pub(super) fn revision_in_body(request: &Request<'_>) -> Result<Option<Revision>, RpcError> {
    claimed(request)?
        .map(|version| Revision::parse(version).ok_or_else(|| RpcError::unsupported(version)))
        .transpose()
}

/// Returns the revision that a request speaks, or `agreed` if it names none. Fails if its headers
/// disagree with its body.
pub(super) fn revision_over_http(
    request: &Request<'_>,
    headers: &MessageHeaders,
    agreed: Revision,
) -> Result<Revision, RpcError> {
    let Request { method, params, .. } = request;
    if params.meta.version.is_none() {
        let named = match headers.named_revision() {
            // An unsupported revision is no error for `initialize`, whose reply offers a supported
            // one.
            Err(error) if error.code == Code::UnsupportedVersion && &**method == "initialize" => {
                None
            }
            named => named?,
        };
        return match named {
            Some(Revision::Modern) => Err(missing("protocolVersion")),
            named => claimed(request).map(|_| named.unwrap_or(agreed)),
        };
    }
    let version = claimed(request)?.unwrap_or_default();
    mirrors(
        headers.version.get("mcp-protocol-version")?,
        "MCP-Protocol-Version",
        version,
    )?;
    let revision = Revision::parse(version).ok_or_else(|| RpcError::unsupported(version))?;
    if revision == Revision::Modern {
        mirrors(headers.method.get("mcp-method")?, "Mcp-Method", method)?;
        let name = match &**method {
            "tools/call" | "prompts/get" => params.name.as_ref(),
            "resources/read" => params.uri.as_ref(),
            "tasks/get" | "tasks/update" | "tasks/cancel" => params.task_id.as_ref(),
            _ => None,
        };
        if let Some(name) = name {
            mirrors(
                headers
                    .name
                    .get("mcp-name")?
                    .and_then(unwrap_base64)
                    .as_deref(),
                "Mcp-Name",
                name,
            )?;
        }
    }
    Ok(revision)
}

/// A proxy may route by the header while we act on the body, so the two must agree.
fn mirrors(value: Option<&[u8]>, header: &str, expected: &str) -> Result<(), RpcError> {
    match value {
        Some(value) if value.trim_ascii() == expected.as_bytes() => Ok(()),
        _ => Err(RpcError::new(
            Code::HeaderMismatch,
            format!("the `{header}` header is missing or differs from the body"),
        )),
    }
}

fn unwrap_base64(value: &[u8]) -> Option<Cow<'_, [u8]>> {
    match value
        .strip_prefix(b"=?base64?")
        .and_then(|rest| rest.strip_suffix(b"?="))
    {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok().map(Cow::Owned),
        None => Some(Cow::Borrowed(value)),
    }
}

fn names_event_stream(accept: &[u8]) -> bool {
    accept
        .split(|byte| matches!(byte, b',' | b';'))
        .any(|media_type| {
            media_type
                .trim_ascii()
                .eq_ignore_ascii_case(b"text/event-stream")
        })
}
