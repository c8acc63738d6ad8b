//! Reads one JSON-RPC message, and checks it against its revision's rules.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::reply::{Code, Fault};
use super::revision::Revision;
use crate::call::Arguments;
use crate::http::Message;

/// A message that wants an answer.
pub(super) struct Request<'a> {
    pub(super) id: &'a RawValue,
    pub(super) revision: Revision,
    pub(super) method: Cow<'a, str>,
    pub(super) params: Params<'a>,
}

#[derive(Deserialize)]
struct Envelope<'a, P> {
    #[serde(borrow)]
    jsonrpc: Option<Text<'a>>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<Text<'a>>,
    params: Option<P>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    result: Option<&'a RawValue>,
    error: Option<IgnoredAny>,
}

/// The parameters of every method that is served.
#[derive(Default, Deserialize)]
#[serde(expecting = "`params` to be an object")]
pub(super) struct Params<'a> {
    #[serde(borrow)]
    pub(super) name: Option<Text<'a>>,
    #[serde(borrow)]
    pub(super) arguments: Option<Arguments<'a>>,
    pub(super) cursor: Option<IgnoredAny>,
    #[serde(borrow, rename = "protocolVersion")]
    pub(super) protocol_version: Option<Text<'a>>,
    #[serde(borrow, rename = "_meta")]
    pub(super) meta: Option<Meta<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "`_meta` to be an object")]
pub(super) struct Meta<'a> {
    #[serde(borrow, rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<Text<'a>>,
    #[serde(borrow, rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) traceparent: Option<Text<'a>>,
    #[serde(borrow)]
    pub(super) tracestate: Option<Text<'a>>,
}

/// A string that is copied only if it has escapes. serde does not borrow through `Option<Cow>`.
#[derive(Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// Reads a message. A notification or a response needs no answer, and gives `None`.
pub(super) fn read<'a>(body: &'a [u8], http: &impl Message) -> Result<Option<Request<'a>>, Fault<'a>> {
    let text =
        str::from_utf8(body).map_err(|error| Fault::new(Code::Parse, format!("the body is not UTF-8: {error}")))?;
    let (envelope, bad_params) = parse(text)?;
    let is_id = |id: &&RawValue| {
        id.get().starts_with('"') || id.get().trim_start_matches('-').bytes().all(|b| b.is_ascii_digit())
    };
    let id = envelope.id.filter(is_id);
    let invalid = |message| Err(Fault::new(Code::InvalidRequest, message).to(id));
    if envelope.jsonrpc.is_none_or(|version| version.0 != "2.0") {
        return invalid("`jsonrpc` must be \"2.0\"");
    }
    let (id, method) = match (id, envelope.method) {
        (Some(id), Some(method)) => (id, method.0),
        (None, Some(_)) if envelope.id.is_some() => return invalid("`id` must be a string or an integer"),
        (None, Some(_)) => return named_revision(http).map(|_| None),
        (_, None) if envelope.result.is_some() || envelope.error.is_some() => return Ok(None),
        (_, None) => return invalid("`method` is missing"),
    };

    if let Some(error) = bad_params {
        let fault = Fault::new(Code::InvalidParams, format!("the parameters are not valid: {error}")).to(Some(id));
        let is_legacy = named_revision(http).is_ok_and(|named| named != Some(Revision::Modern));
        return Err(fault.status(if is_legacy { 200 } else { 400 }));
    }
    let params = envelope.params.unwrap_or_default();
    let revision = revision(&method, &params, http).map_err(|fault| fault.to(Some(id)))?;
    Ok(Some(Request { id, revision, method, params }))
}

/// One pass serves a sound message. Only a faulty one is read again, to tell its faults apart.
fn parse(text: &str) -> Result<(Envelope<'_, Params<'_>>, Option<serde_json::Error>), Fault<'static>> {
    // serde would take an array for a struct, too.
    let is_object = text.trim_start().starts_with('{');
    let error = match serde_json::from_str(text) {
        Ok(envelope) if is_object => return Ok((envelope, None)),
        other => other.err(),
    };
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        return Err(Fault::new(Code::Parse, format!("the body is not JSON: {error}")));
    }
    if !is_object {
        return Err(Fault::new(Code::InvalidRequest, "the body must be one JSON-RPC message; batches are not served"));
    }
    let Envelope::<IgnoredAny> { jsonrpc, id, method, result, error: failure, .. } = serde_json::from_str(text)
        .map_err(|error| Fault::new(Code::InvalidRequest, format!("the body is no JSON-RPC message: {error}")))?;
    Ok((Envelope { jsonrpc, id, method, params: None, result, error: failure }, error))
}

/// The revision in the `MCP-Protocol-Version` header.
fn named_revision(http: &impl Message) -> Result<Option<Revision>, Fault<'static>> {
    let Some(named) = http.header("mcp-protocol-version") else { return Ok(None) };
    let named = String::from_utf8_lossy(named);
    Revision::parse(&named).map(Some).ok_or_else(|| Fault::unsupported(&named))
}

fn revision(method: &str, params: &Params<'_>, http: &impl Message) -> Result<Revision, Fault<'static>> {
    let missing =
        |key| Fault::new(Code::InvalidParams, format!("`_meta` must hold `io.modelcontextprotocol/{key}`")).status(400);
    let Some((meta, Text(version))) = params.meta.as_ref().and_then(|meta| Some((meta, meta.version.as_ref()?))) else {
        return match named_revision(http)? {
            Some(Revision::Modern) => Err(missing("protocolVersion")),
            _ if method == "server/discover" => Err(missing("protocolVersion")),
            named => Ok(named.unwrap_or(Revision::March2025)),
        };
    };
    if meta.capabilities.is_none_or(|capabilities| !capabilities.get().starts_with('{')) {
        return Err(missing("clientCapabilities"));
    }
    mirrors(http.header("mcp-protocol-version"), "MCP-Protocol-Version", version)?;
    let revision = Revision::parse(version).ok_or_else(|| Fault::unsupported(version))?;
    if revision == Revision::Modern {
        mirrors(http.header("mcp-method"), "Mcp-Method", method)?;
        if let ("tools/call", Some(Text(name))) = (method, &params.name) {
            mirrors(http.header("mcp-name").and_then(unwrap_base64).as_deref(), "Mcp-Name", name)?;
        }
    }
    Ok(revision)
}

/// A proxy may route by the header while we act on the body, so the two must agree.
fn mirrors(value: Option<&[u8]>, header: &str, expected: &str) -> Result<(), Fault<'static>> {
    match value {
        Some(value) if value.trim_ascii() == expected.as_bytes() => Ok(()),
        _ => {
            Err(Fault::new(Code::HeaderMismatch, format!("the `{header}` header is missing or differs from the body")))
        }
    }
}

fn unwrap_base64(value: &[u8]) -> Option<Cow<'_, [u8]>> {
    match value.strip_prefix(b"=?base64?").and_then(|rest| rest.strip_suffix(b"?=")) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok().map(Cow::Owned),
        None => Some(Cow::Borrowed(value)),
    }
}
