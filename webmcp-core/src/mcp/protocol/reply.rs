//! Writes the JSON-RPC reply to a request.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::error::{Code, RpcError};
use super::revision::Revision;
use crate::http::cache::Freshness;
use crate::json;

/// A JSON-RPC reply, with the status that it has over HTTP.
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) json: Vec<u8>,
}

#[derive(Serialize)]
struct ReplyEnvelope<'a, T> {
    jsonrpc: &'static str,
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    body: ReplyBody<'a, T>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum ReplyBody<'a, T> {
    Result(T),
    Error(&'a RpcError),
}

impl Reply {
    /// Returns an error reply to the request `id`, or to a message whose id is not known.
    ///
    /// This is logged, because the app's access log has seen only the gate, which answered 200.
    pub(crate) fn error(status: u16, id: Option<&RawValue>, error: &RpcError) -> Self {
        tracing::info!(target: "webmcp", status, code = error.code as i32, cause = error.message, "MCP request refused");
        Self::unlogged_error(status, id, error)
    }

    pub(crate) fn unlogged_error(status: u16, id: Option<&RawValue>, error: &RpcError) -> Self {
        // A very long id is left out, which keeps the refusal small. No real client sends one.
        let id = id.filter(|id| id.get().len() <= 1024);
        Self {
            status,
            json: json::to_vec(
                &ReplyEnvelope::<()> {
                    jsonrpc: "2.0",
                    id,
                    body: ReplyBody::Error(error),
                },
                256,
            ),
        }
    }

    /// Returns the reply as one line. Structured content may have line breaks, which in JSON are
    /// only ever spaces.
    pub(crate) fn into_line(mut self) -> Vec<u8> {
        for byte in self
            .json
            .iter_mut()
            .filter(|byte| matches!(byte, b'\r' | b'\n'))
        {
            *byte = b' ';
        }
        self.json
    }
}

/// Writes the reply to one request, in that request's revision.
pub(crate) struct Replier<'a> {
    pub(crate) id: Box<RawValue>,
    pub(crate) revision: Revision,
    /// The `_meta` that every result has in the modern revision.
    pub(crate) meta: &'a RawValue,
}

impl Replier<'_> {
    pub(crate) fn result(&self, result: &impl Serialize) -> Reply {
        self.large_result(result, 0)
    }

    /// Like [`result`](Self::result), but reserves about `size` bytes, so that the reply is not
    /// copied as it grows.
    pub(crate) fn large_result(&self, result: &impl Serialize, size: usize) -> Reply {
        self.write("complete", result, None, size)
    }

    /// Like [`result`](Self::result), but with one more member in the result's `_meta`.
    pub(crate) fn result_with_meta(
        &self,
        result: &impl Serialize,
        key: &str,
        value: Value,
    ) -> Reply {
        let mut meta = Map::new();
        if self.revision == Revision::Modern {
            meta = serde_json::from_str(self.meta.get()).unwrap_or_default();
        }
        meta.insert(key.to_owned(), value);
        self.write("complete", result, Some(&json::to_raw(&meta)), 0)
    }

    /// Returns a reply that asks the client for answers.
    pub(crate) fn questions(&self, questions: &impl Serialize) -> Reply {
        self.write("input_required", questions, None, 0)
    }

    /// Returns a reply that gives the client a task to poll.
    pub(crate) fn task(&self, task: &impl Serialize) -> Reply {
        self.write("task", task, None, 0)
    }

    pub(crate) fn error(&self, error: &RpcError) -> Reply {
        let status = match error.code {
            Code::UnknownMethod if self.revision == Revision::Modern => 404,
            Code::MissingCapability => 400,
            _ => 200,
        };
        Reply::error(status, Some(&self.id), error)
    }

    fn write(
        &self,
        result_type: &str,
        result: &impl Serialize,
        meta: Option<&RawValue>,
        size: usize,
    ) -> Reply {
        #[derive(Serialize)]
        struct Stamped<'a, T> {
            #[serde(flatten)]
            result: T,
            #[serde(rename = "resultType", skip_serializing_if = "Option::is_none")]
            result_type: Option<&'a str>,
            #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
            meta: Option<&'a RawValue>,
        }

        let is_modern = self.revision == Revision::Modern;
        let result = Stamped {
            result,
            result_type: is_modern.then_some(result_type),
            meta: meta.or(is_modern.then_some(self.meta)),
        };
        let envelope = ReplyEnvelope {
            jsonrpc: "2.0",
            id: Some(&self.id),
            body: ReplyBody::Result(result),
        };
        Reply {
            status: 200,
            json: json::to_vec(&envelope, size + 320),
        }
    }
}

/// Returns the `_meta` that names the server.
pub(crate) fn server_meta(info: &impl Serialize) -> Box<RawValue> {
    json::to_raw(&serde_json::json!({ "io.modelcontextprotocol/serverInfo": info }))
}

/// How long, and by whom, a result of the modern revision may be kept.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Caching {
    ttl_ms: u64,
    cache_scope: &'static str,
}

impl Caching {
    /// Returns the fields for a result, if the revision has them.
    pub(crate) fn new(freshness: Freshness, revision: Revision) -> Option<Self> {
        let cache_scope = if freshness.is_public {
            "public"
        } else {
            "private"
        };
        (revision == Revision::Modern).then_some(Self {
            ttl_ms: u64::from(freshness.seconds) * 1000,
            cache_scope,
        })
    }

    /// Returns the fields for a result that may depend on the caller and change at any time.
    pub(crate) fn never(revision: Revision) -> Option<Self> {
        Self::new(Freshness::default(), revision)
    }
}
