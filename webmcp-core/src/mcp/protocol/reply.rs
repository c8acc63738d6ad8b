//! The JSON-RPC reply to a request.
//!
//! A method's result is a `Serialize` type. What stands round it is joined by hand, since it is JSON already,
//! which `serde_json` would parse again.

use serde::Serialize;

use super::fault::Fault;
use super::revision::Revision;
use crate::http::json::{self, Json};

/// What a method answers.
pub(crate) type Answer<'a> = Result<Success<'a>, Fault>;

/// The result of any method.
pub(crate) struct Success<'a> {
    members: Box<dyn Members + Send + 'a>,
    structured: Option<Box<serde_json::value::RawValue>>,
    size_hint: usize,
    stamp: Option<Stamp>,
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
        Self { stamp: Some(stamp), ..self }
    }

    /// Adds `structuredContent`.
    pub(crate) fn structured(self, structured: Option<Box<serde_json::value::RawValue>>) -> Self {
        Self { structured, ..self }
    }

    /// The reply to the request `id`.
    pub(crate) fn to_json(&self, id: &str, stamp: Option<&Stamp>) -> Vec<u8> {
        let structured = self.structured.as_deref().map(serde_json::value::RawValue::get);
        let mut reply = start(id, self.size_hint + structured.map_or(0, str::len));
        reply.extend_from_slice(br#""result":"#);
        self.members.write(&mut reply);
        reply.pop();
        let mut add = |key: &str, json: &str| {
            if !reply.ends_with(b"{") {
                reply.push(b',');
            }
            reply.extend_from_slice(key.as_bytes());
            reply.extend_from_slice(json.as_bytes());
        };
        self.stamp.as_ref().or(stamp).inspect(|Stamp(members)| add("", members));
        structured.inspect(|json| add(r#""structuredContent":"#, json));
        reply.extend_from_slice(b"}}");
        reply
    }
}

/// The members that every result has in the modern revision, as JSON.
#[derive(Debug)]
pub(crate) struct Stamp(String);

impl Stamp {
    pub(crate) fn new(result_type: &str, server_info: &impl Serialize) -> Self {
        let (result_type, info) = (Json::of(&result_type), Json::of(server_info));
        Self(format!(r#""resultType":{},"_meta":{{"io.modelcontextprotocol/serverInfo":{}}}"#, &*result_type, &*info))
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

/// `Serialize` for an object, in a form that can be a trait object.
trait Members {
    fn write(&self, out: &mut Vec<u8>);
}

impl<T: Serialize> Members for T {
    fn write(&self, out: &mut Vec<u8>) {
        json::push_value(out, self);
    }
}

impl Fault {
    /// The reply to the request `id`, or to one whose id is not known.
    pub(crate) fn to_json(&self, id: Option<&str>) -> Vec<u8> {
        // No client makes such an id, and a refusal stays small.
        let mut reply = start(id.filter(|id| id.len() <= 1024).unwrap_or("null"), 0);
        reply.extend_from_slice(br#""error":"#);
        json::push_value(&mut reply, self);
        reply.push(b'}');
        reply
    }
}

/// A reply up to its last member, with room for about `size` more bytes.
fn start(id: &str, size: usize) -> Vec<u8> {
    let mut reply = Vec::with_capacity(size + 320);
    [r#"{"jsonrpc":"2.0","id":"#, id, ","].iter().for_each(|piece| reply.extend_from_slice(piece.as_bytes()));
    reply
}
