//! Reads one JSON-RPC message.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::error::{Code, RpcError};
use crate::call::{Arguments, TraceContext};
use crate::error::{excerpt, start_of};
use crate::json::{Object, Str, without_byte_order_mark};

pub(crate) const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";
pub(crate) const VIEWS_EXTENSION: &str = "io.modelcontextprotocol/ui";

/// A message from a client.
#[expect(
    clippy::large_enum_variant,
    reason = "it is returned once and taken apart at once"
)]
pub(crate) enum Received<'a> {
    Request(Request<'a>),
    Notification {
        /// The id of the request that it cancels, if it is `notifications/cancelled`.
        cancels: Option<&'a RawValue>,
    },
    /// The `result` or the `error` for a request of the server's.
    Response {
        id: Option<&'a RawValue>,
        outcome: Result<&'a RawValue, &'a RawValue>,
    },
    /// Something that is not a valid message, with its id if that could be read.
    Invalid(Option<&'a RawValue>, RpcError),
}

/// A message that wants an answer.
pub(crate) struct Request<'a> {
    pub(crate) id: &'a RawValue,
    pub(crate) method: Str<'a>,
    pub(crate) params: Params<'a>,
    /// The name that the client has given in `initialize`.
    pub(crate) session_client: Option<&'a str>,
    /// Whether the client has declared views in `initialize`.
    pub(crate) session_has_views: bool,
    /// The whole message.
    json: &'a str,
}

/// The parameters that are read in the same pass as the message, because a call may be large. A
/// method reads any others with [`Request::params`].
///
/// serde refuses a member that is there twice. That matters, because a proxy may have acted on the
/// other one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Params<'a> {
    #[serde(borrow)]
    pub(crate) name: Option<Str<'a>>,
    #[serde(borrow)]
    pub(crate) uri: Option<Str<'a>>,
    #[serde(borrow, rename = "taskId")]
    pub(crate) task_id: Option<Str<'a>>,
    #[serde(borrow, rename = "requestId")]
    request_id: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(crate) arguments: Arguments<'a>,
    #[serde(borrow, rename = "_meta", deserialize_with = "object_or_null")]
    pub(crate) meta: Meta<'a>,
}

#[derive(Default, Deserialize)]
pub(crate) struct Meta<'a> {
    #[serde(borrow, rename = "io.modelcontextprotocol/protocolVersion")]
    pub(crate) version: Option<Str<'a>>,
    #[serde(borrow, rename = "io.modelcontextprotocol/clientCapabilities")]
    pub(crate) capabilities: Option<&'a RawValue>,
    #[serde(borrow, rename = "io.modelcontextprotocol/clientInfo")]
    client_info: Option<&'a RawValue>,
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
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// Reads a member so that `null` differs from a missing one.
fn even_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

fn object_or_null<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::<Object<T>>::deserialize(deserializer)?
        .map(|object| object.0)
        .unwrap_or_default())
}

impl<'a> Request<'a> {
    /// Returns the token for progress. Every notification repeats it, so a long one counts as none.
    pub(crate) fn progress_token(&self) -> Option<&'a RawValue> {
        self.params
            .meta
            .progress_token
            .filter(|token| is_id(token) && token.get().len() <= 1024)
    }

    /// Returns the name that the client gives itself, shortened.
    pub(crate) fn client_name(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct ClientInfo<'a> {
            #[serde(borrow)]
            name: Str<'a>,
        }

        let Some(json) = self.params.meta.client_info else {
            return self.session_client.map(excerpt);
        };
        let info: ClientInfo<'_> = serde_json::from_str(json.get()).ok()?;
        Some(excerpt(&info.name))
    }

    /// Returns the capabilities that a client of the modern revision declares.
    pub(crate) fn capabilities(&self) -> Option<Value> {
        serde_json::from_str(self.params.meta.capabilities?.get()).ok()
    }

    pub(crate) fn trace(&self) -> Option<Arc<TraceContext>> {
        let meta = &self.params.meta;
        TraceContext::new(meta.traceparent.as_deref(), meta.tracestate.as_deref())
    }

    pub(crate) fn declares_tasks(&self) -> bool {
        self.capabilities()
            .is_some_and(|capabilities| capabilities["extensions"][TASKS_EXTENSION].is_object())
    }

    pub(crate) fn declares_views(&self) -> bool {
        self.session_has_views
            || self
                .capabilities()
                .is_some_and(|capabilities| capabilities["extensions"][VIEWS_EXTENSION].is_object())
    }

    /// Refuses a cursor, since every list has one page.
    pub(crate) fn first_page(&self) -> Result<(), RpcError> {
        #[derive(Default, Deserialize)]
        struct Paging {
            cursor: Option<IgnoredAny>,
        }

        match self.params::<Paging>()?.cursor {
            Some(_) => Err(RpcError::new(
                Code::InvalidParams,
                "the list has one page, so no cursor is valid",
            )),
            None => Ok(()),
        }
    }

    /// Reads the parameters again, as the type that one method wants.
    pub(crate) fn params<P: Deserialize<'a> + Default>(&self) -> Result<P, RpcError> {
        let envelope: Envelope<'_, P> =
            serde_json::from_str(self.json).map_err(RpcError::invalid_params)?;
        Ok(envelope.params.unwrap_or_default())
    }
}

/// Returns true for a string or an integer.
fn is_id(id: &RawValue) -> bool {
    id.get().starts_with('"')
        || id
            .get()
            .trim_start_matches('-')
            .bytes()
            .all(|byte| byte.is_ascii_digit())
}

pub(crate) fn read(body: &[u8]) -> Received<'_> {
    let json = match str::from_utf8(without_byte_order_mark(body)) {
        Ok(json) => json,
        Err(error) => {
            return Received::Invalid(
                None,
                RpcError::new(Code::Parse, format!("the body is not UTF-8: {error}")),
            );
        }
    };
    let params_error = match serde_json::from_str::<Object<Envelope<'_, Object<Params<'_>>>>>(json)
    {
        Ok(Object(mut envelope)) => {
            let params = envelope
                .params
                .take()
                .map(|object| object.0)
                .unwrap_or_default();
            return classify(envelope, Ok(params), json);
        }
        Err(error) => RpcError::invalid_params(error),
    };
    // Only an invalid message is read again, to tell which part of it is wrong.
    match serde_json::from_str::<Object<Envelope<'_, IgnoredAny>>>(json) {
        Ok(Object(envelope)) => classify(envelope, Err(params_error), json),
        Err(error) => Received::Invalid(None, envelope_error(json, &error)),
    }
}

fn classify<'a, P>(
    envelope: Envelope<'a, P>,
    params: Result<Params<'a>, RpcError>,
    json: &'a str,
) -> Received<'a> {
    let id = envelope.id.filter(|id| is_id(id));
    let invalid = |message| Received::Invalid(id, RpcError::new(Code::InvalidRequest, message));
    if envelope.jsonrpc.as_deref() != Some("2.0") {
        return invalid("`jsonrpc` must be \"2.0\"");
    }
    match (id, envelope.method, params) {
        (Some(id), Some(method), Ok(params)) => Received::Request(Request {
            id,
            method,
            params,
            session_client: None,
            session_has_views: false,
            json,
        }),
        (Some(id), Some(_), Err(error)) => Received::Invalid(Some(id), error),
        (None, Some(_), _) if envelope.id.is_some() => {
            invalid("`id` must be a string or an integer")
        }
        (None, Some(method), params) => {
            let named = params.ok().and_then(|params| params.request_id);
            Received::Notification {
                cancels: named.filter(|_| &*method == "notifications/cancelled"),
            }
        }
        (_, None, _) => match (envelope.error, envelope.result) {
            (Some(error), _) => Received::Response {
                id,
                outcome: Err(error),
            },
            (None, Some(result)) => Received::Response {
                id,
                outcome: Ok(result),
            },
            (None, None) => invalid("`method` is missing"),
        },
    }
}

fn envelope_error(json: &str, error: &serde_json::Error) -> RpcError {
    if let Err(error) = serde_json::from_str::<IgnoredAny>(json) {
        return RpcError::new(Code::Parse, format!("the body is not JSON: {error}"));
    }
    if !json.trim_start().starts_with('{') {
        return RpcError::new(
            Code::InvalidRequest,
            "the body must be one JSON-RPC message; batches are not served",
        );
    }
    RpcError::new(
        Code::InvalidRequest,
        format!(
            "the body is no JSON-RPC message: {}",
            start_of(&error.to_string(), 200)
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a message with these members, besides `jsonrpc`, is taken for.
    fn kind(members: &str) -> String {
        match read(format!(r#"{{"jsonrpc":"2.0",{members}}}"#).as_bytes()) {
            Received::Request(request) => format!("{} {}", request.id, &*request.method),
            Received::Notification { .. } => "notification".to_owned(),
            Received::Response { .. } => "response".to_owned(),
            Received::Invalid(id, error) => {
                format!("{} {:?}", id.map_or("-", RawValue::get), error.code)
            }
        }
    }

    #[test]
    fn messages_are_told_apart() {
        for (members, expected) in [
            (
                r#""id":-9007199254740993,"method":"a\/b""#,
                "-9007199254740993 a/b",
            ),
            (r#""params":null,"method":"a","id":"x""#, r#""x" a"#),
            (r#""method":"a","params":1"#, "notification"),
            (r#""id":1,"result":null"#, "response"),
            (r#""id":null,"error":{}"#, "response"),
            (r#""id":1"#, "1 InvalidRequest"),
            (r#""id":1e3,"method":"a""#, "- InvalidRequest"),
            (r#""id":1,"method":2"#, "- InvalidRequest"),
            (
                r#""id":1,"method":"a","params":{"name":2}"#,
                "1 InvalidParams",
            ),
            (
                r#""id":1,"method":"a","params":["a",{},null]"#,
                "1 InvalidParams",
            ),
            (
                r#""id":1,"method":"a","params":{"_meta":[null,null,null,null]}"#,
                "1 InvalidParams",
            ),
            (
                r#""id":1,"method":"a","params":{"name":null,"n\u0061me":"b"}"#,
                "1 InvalidParams",
            ),
            (r#""id":1,"method":"a","method":"b""#, "- InvalidRequest"),
            (r#""id":1,"method":"a","#, "- Parse"),
        ] {
            assert_eq!(kind(members), expected, "{members}");
        }
    }
}
