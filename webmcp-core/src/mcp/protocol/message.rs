//! Reads one JSON-RPC message.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::fault::{Code, Fault};
use crate::call::Arguments;
use crate::http::json::{Object, Str};

/// What a client has sent.
pub(crate) enum Received<'a> {
    Request(Request<'a>),
    Notification,
    /// An answer to a request of the server's, which makes none.
    Response,
    /// Something that is not a sound message, with its id if that could be read.
    Faulty(Option<&'a RawValue>, Fault),
}

/// A message that wants an answer.
pub(crate) struct Request<'a> {
    pub(crate) id: &'a RawValue,
    pub(crate) method: Cow<'a, str>,
    pub(crate) params: Params<'a>,
    text: &'a str,
}

/// The parameters that are read in the same pass as the message, because a call may be large. A
/// method reads any others with [`Request::params`].
#[derive(Default, Deserialize)]
pub(crate) struct Params<'a> {
    #[serde(borrow)]
    pub(crate) name: Option<Str<'a>>,
    #[serde(borrow)]
    pub(crate) uri: Option<Str<'a>>,
    #[serde(borrow)]
    pub(crate) arguments: Option<Object<Arguments<'a>>>,
    #[serde(borrow, rename = "_meta")]
    pub(crate) meta: Option<Object<Meta<'a>>>,
}

#[derive(Deserialize)]
pub(crate) struct Meta<'a> {
    #[serde(borrow, rename = "io.modelcontextprotocol/protocolVersion")]
    pub(crate) version: Option<Str<'a>>,
    #[serde(borrow, rename = "io.modelcontextprotocol/clientCapabilities")]
    pub(crate) capabilities: Option<&'a RawValue>,
    #[serde(borrow, rename = "progressToken")]
    progress_token: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(crate) traceparent: Option<Str<'a>>,
    #[serde(borrow)]
    pub(crate) tracestate: Option<Str<'a>>,
}

#[derive(Deserialize)]
struct Envelope<'a, P> {
    #[serde(borrow)]
    jsonrpc: Option<Str<'a>>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<Str<'a>>,
    params: Option<P>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    result: Option<&'a RawValue>,
    error: Option<IgnoredAny>,
}

type Parsed<'a> = Envelope<'a, Object<Params<'a>>>;

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

impl<'a> Request<'a> {
    /// Every notification repeats it, so a long one counts as none.
    pub(crate) fn progress_token(&self) -> Option<&'a RawValue> {
        self.params.meta.as_ref()?.progress_token.filter(|token| is_id(token) && token.get().len() <= 1024)
    }

    /// Refuses a cursor, since every list has one page.
    pub(crate) fn first_page(&self) -> Result<(), Fault> {
        #[derive(Default, Deserialize)]
        struct Paging {
            cursor: Option<IgnoredAny>,
        }

        let refusal = |_| Err(Fault::new(Code::InvalidParams, "the list has one page, so no cursor is valid"));
        self.params::<Paging>()?.cursor.map_or(Ok(()), refusal)
    }

    /// Reads the parameters again, as the type that one method wants.
    pub(crate) fn params<P: Deserialize<'a> + Default>(&self) -> Result<P, Fault> {
        let envelope: Envelope<'a, Object<P>> =
            serde_json::from_str(self.text).map_err(|error| Fault::invalid_params(&error))?;
        Ok(envelope.params.map(|params| params.0).unwrap_or_default())
    }
}

/// Whether a value is a string or an integer.
fn is_id(id: &RawValue) -> bool {
    id.get().starts_with('"') || id.get().trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn read(body: &[u8]) -> Received<'_> {
    let text = match str::from_utf8(body) {
        Ok(text) => text,
        Err(error) => {
            return Received::Faulty(None, Fault::new(Code::Parse, format!("the body is not UTF-8: {error}")));
        }
    };
    let (envelope, bad_params) = match parse(text) {
        Ok(parsed) => parsed,
        Err(fault) => return Received::Faulty(None, fault),
    };
    let id = envelope.id.filter(|id| is_id(id));
    let invalid = |message| Received::Faulty(id, Fault::new(Code::InvalidRequest, message));
    if envelope.jsonrpc.is_none_or(|version| &*version != "2.0") {
        return invalid("`jsonrpc` must be \"2.0\"");
    }
    match (id, envelope.method) {
        (Some(id), Some(Str(method))) => match bad_params {
            Some(error) => Received::Faulty(Some(id), Fault::invalid_params(&error)),
            None => Received::Request(Request {
                id,
                method,
                params: envelope.params.map(|params| params.0).unwrap_or_default(),
                text,
            }),
        },
        (None, Some(_)) if envelope.id.is_some() => invalid("`id` must be a string or an integer"),
        (None, Some(_)) => Received::Notification,
        (_, None) if envelope.result.is_some() || envelope.error.is_some() => Received::Response,
        (_, None) => invalid("`method` is missing"),
    }
}

/// One pass serves a sound message. Only a faulty one is read again, to tell its faults apart.
fn parse(text: &str) -> Result<(Parsed<'_>, Option<serde_json::Error>), Fault> {
    let error = match serde_json::from_str(text) {
        Ok(Object(envelope)) => return Ok((envelope, None)),
        Err(error) => Some(error),
    };
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        return Err(Fault::new(Code::Parse, format!("the body is not JSON: {error}")));
    }
    if !text.trim_start().starts_with('{') {
        return Err(Fault::new(Code::InvalidRequest, "the body must be one JSON-RPC message; batches are not served"));
    }
    let Envelope::<IgnoredAny> { jsonrpc, id, method, result, error: failure, .. } = serde_json::from_str(text)
        .map_err(|error| Fault::new(Code::InvalidRequest, format!("the body is no JSON-RPC message: {error}")))?;
    Ok((Envelope { jsonrpc, id, method, params: None, result, error: failure }, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a message with these members, besides `jsonrpc`, is taken for.
    fn kind(members: &str) -> String {
        match read(format!(r#"{{"jsonrpc":"2.0",{members}}}"#).as_bytes()) {
            Received::Request(request) => format!("{} {}", request.id, request.method),
            Received::Notification => "notification".to_owned(),
            Received::Response => "response".to_owned(),
            Received::Faulty(id, fault) => format!("{} {:?}", id.map_or("-", RawValue::get), fault.code),
        }
    }

    #[test]
    fn messages_are_told_apart() {
        for (members, expected) in [
            (r#""id":-9007199254740993,"method":"a\/b""#, "-9007199254740993 a/b"),
            (r#""params":null,"method":"a","id":"x""#, r#""x" a"#),
            (r#""method":"a","params":1"#, "notification"),
            (r#""id":1,"result":null"#, "response"),
            (r#""id":null,"error":{}"#, "response"),
            (r#""id":1"#, "1 InvalidRequest"),
            (r#""id":1e3,"method":"a""#, "- InvalidRequest"),
            (r#""id":1,"method":2"#, "- InvalidRequest"),
            (r#""id":1,"method":"a","params":{"name":2}"#, "1 InvalidParams"),
            (r#""id":1,"method":"a","params":["a",{},null]"#, "1 InvalidParams"),
            (r#""id":1,"method":"a","params":{"_meta":[null,null,null,null]}"#, "1 InvalidParams"),
            (r#""id":1,"method":"a","#, "- Parse"),
        ] {
            assert_eq!(kind(members), expected, "{members}");
        }
    }
}
