//! The JSON-RPC reply to a request.

use serde::Serialize;
use serde_json::value::RawValue;

use super::fault::Fault;
use super::revision::Revision;
use crate::http::json::{self, Json};

/// What a method answers.
pub(crate) type Answer<'a> = Result<Success<'a>, Fault>;

/// The result of any method.
pub(crate) struct Success<'a> {
    members: Box<dyn Members + Send + 'a>,
    structured: Option<Json<'a>>,
    size_hint: usize,
    stamp: Option<Box<Stamp>>,
}

impl<'a> Success<'a> {
    pub(crate) fn new(members: impl Serialize + Send + 'a) -> Self {
        Self { members: Box::new(members), structured: None, size_hint: 0, stamp: None }
    }

    /// Says about how long it is as JSON, so that a large one is not copied as it is written.
    pub(crate) fn sized(self, size_hint: usize) -> Self {
        Self { size_hint, ..self }
    }

    /// Gives it another stamp than the usual one.
    pub(crate) fn stamped(self, stamp: Stamp) -> Self {
        Self { stamp: Some(Box::new(stamp)), ..self }
    }

    /// Adds `structuredContent`.
    pub(crate) fn structured(self, structured: Option<Json<'a>>) -> Self {
        Self { structured, ..self }
    }

    /// The reply to the request `id`.
    pub(crate) fn to_json(&self, id: &RawValue, stamp: Option<&Stamp>) -> Vec<u8> {
        let structured = self.structured.as_deref();
        let mut reply = self.members.reply(
            id,
            self.stamp.as_deref().or(stamp),
            self.size_hint + structured.map_or(0, str::len) + 256,
        );
        // This one member is joined by hand. As a `RawValue` it would be parsed twice, for 8% of a large call.
        if let Some(json) = structured {
            reply.truncate(reply.len() - "}}".len());
            reply.extend_from_slice(br#","structuredContent":"#);
            reply.extend_from_slice(json.as_bytes());
            reply.extend_from_slice(b"}}");
        }
        reply
    }
}

/// The members that every result has in the modern revision.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stamp {
    result_type: &'static str,
    #[serde(rename = "_meta")]
    meta: Box<RawValue>,
}

impl Stamp {
    pub(crate) fn new(result_type: &'static str, server_info: &impl Serialize) -> Self {
        let meta = serde_json::json!({ "io.modelcontextprotocol/serverInfo": server_info });
        Self { result_type, meta: json::to_raw(&meta) }
    }
}

/// How long, and by whom, a result of the modern revision may be kept.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Caching {
    ttl_ms: u64,
    cache_scope: &'static str,
}

impl Caching {
    /// For what may depend on the caller, and change at any time.
    pub(crate) const NEVER: Self = Self { ttl_ms: 0, cache_scope: "private" };

    /// What a list says, in a revision that has these fields.
    pub(crate) fn of_list(revision: Revision) -> Option<Self> {
        (revision == Revision::Modern).then_some(Self::NEVER)
    }

    /// What a `Cache-Control` header says. It is private unless that says otherwise and it `may_share`.
    pub(crate) fn of_header(header: &str, may_share: bool) -> Self {
        let header = header.to_ascii_lowercase();
        let directives = || {
            header
                .split(',')
                .map(|one| one.split_once('=').unwrap_or((one, "")))
                .map(|(name, value)| (name.trim(), value.trim()))
        };
        let has = |wanted| directives().any(|(name, _)| name == wanted);
        let age = directives()
            .find(|(name, _)| *name == "max-age")
            .and_then(|(_, age)| age.trim_matches('"').parse::<u32>().ok());
        Self {
            ttl_ms: age.filter(|_| !has("no-store") && !has("no-cache")).map_or(0, |seconds| u64::from(seconds) * 1000),
            cache_scope: if may_share && has("public") && !has("private") { "public" } else { "private" },
        }
    }
}

/// `Serialize`, in a form that can be a trait object.
trait Members {
    fn reply(&self, id: &RawValue, stamp: Option<&Stamp>, capacity: usize) -> Vec<u8>;
}

impl<T: Serialize> Members for T {
    fn reply(&self, id: &RawValue, stamp: Option<&Stamp>, capacity: usize) -> Vec<u8> {
        #[derive(Serialize)]
        struct Reply<'a, T> {
            jsonrpc: &'static str,
            id: &'a RawValue,
            result: Stamped<'a, T>,
        }

        #[derive(Serialize)]
        struct Stamped<'a, T> {
            #[serde(flatten)]
            members: &'a T,
            #[serde(flatten)]
            stamp: Option<&'a Stamp>,
        }

        json::to_vec(&Reply { jsonrpc: "2.0", id, result: Stamped { members: self, stamp } }, capacity)
    }
}

impl Fault {
    /// The reply to the request `id`, or to one whose id is not known.
    pub(crate) fn to_json(&self, id: Option<&RawValue>) -> Vec<u8> {
        #[derive(Serialize)]
        struct Reply<'a> {
            jsonrpc: &'static str,
            id: Option<&'a RawValue>,
            error: &'a Fault,
        }

        // No client makes such an id, and a refusal stays small.
        let id = id.filter(|id| id.get().len() <= 1024);
        json::to_vec(&Reply { jsonrpc: "2.0", id, error: self }, 256)
    }
}
