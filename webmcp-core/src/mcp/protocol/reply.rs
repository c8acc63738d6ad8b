//! Writes JSON-RPC replies. They are joined from pieces of JSON text, most of them made at start-up.

use serde_json::json;
use serde_json::value::RawValue;

use super::revision::Revision;
use crate::call::ToolResult;
use crate::tool::{Hints, ToolSet};

/// The status and JSON body of an answer.
pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) json: Vec<u8>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    UnknownMethod = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    HeaderMismatch = -32020,
    UnsupportedVersion = -32022,
}

/// A JSON-RPC error.
pub(super) struct Fault<'a> {
    status: u16,
    code: Code,
    id: Option<&'a RawValue>,
    message: String,
    /// The revision that was asked for and is not served.
    requested: Option<String>,
}

impl Fault<'_> {
    pub(super) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { status: 400, code, id: None, message: message.into(), requested: None }
    }

    pub(super) fn unsupported(requested: &str) -> Self {
        let fault = Self::new(Code::UnsupportedVersion, "this protocol version is not served");
        Self { requested: Some(requested.to_owned()), ..fault }
    }

    pub(super) fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub(super) fn to(self, id: Option<&RawValue>) -> Fault<'_> {
        Fault { id, status: self.status, code: self.code, message: self.message, requested: self.requested }
    }
}

impl From<Fault<'_>> for Reply {
    fn from(fault: Fault<'_>) -> Self {
        let mut error = json!({ "code": fault.code as i32, "message": fault.message });
        if let Some(requested) = fault.requested {
            error["data"] = json!({ "supported": Revision::ALL.map(Revision::as_str), "requested": requested });
        }
        let id = fault.id.map_or("null", RawValue::get);
        Self { status: fault.status, json: format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#).into_bytes() }
    }
}

/// A list may depend on the caller and change at any time.
const UNCACHED: &str = r#""ttlMs":0,"cacheScope":"private""#;

/// The parts of results that depend only on the app's settings.
#[derive(Debug)]
pub(super) struct Replies {
    /// The members that end every modern result.
    modern: String,
    /// The members that `initialize` and `server/discover` share.
    offer: String,
    server: String,
}

impl Replies {
    pub(super) fn new(name: &str, version: &str, instructions: Option<&str>) -> Self {
        let server = json!({ "name": name, "version": version }).to_string();
        let instructions = instructions.map(|text| format!(r#","instructions":{}"#, json!(text))).unwrap_or_default();
        Self {
            modern: format!(r#","resultType":"complete","_meta":{{"io.modelcontextprotocol/serverInfo":{server}}}"#),
            offer: format!(r#""capabilities":{{"tools":{{}}}}{instructions}"#),
            server,
        }
    }

    pub(super) fn initialize(&self, id: &RawValue, agreed: Revision) -> Reply {
        let members = format!(r#""protocolVersion":"{}","serverInfo":{},{}"#, agreed.as_str(), self.server, self.offer);
        self.result(id, agreed, members.len(), |out| out.extend_from_slice(members.as_bytes()))
    }

    pub(super) fn discover(&self, id: &RawValue) -> Reply {
        let members =
            format!(r#""supportedVersions":{},{},{UNCACHED}"#, json!(Revision::ALL.map(Revision::as_str)), self.offer);
        self.result(id, Revision::Modern, members.len(), |out| out.extend_from_slice(members.as_bytes()))
    }

    pub(super) fn pong(&self, id: &RawValue, revision: Revision) -> Reply {
        self.result(id, revision, 0, |_| {})
    }

    pub(super) fn list(&self, id: &RawValue, revision: Revision, tools: &ToolSet) -> Reply {
        const OUTPUT: &str = r#","outputSchema":"#;
        let sizes = tools.offered().map(|tool| {
            let output = revision.output_schema(tool).map_or(0, |schema| OUTPUT.len() + schema.json.get().len());
            tool.0.listing.len() + tool.0.input_schema.get().len() + output + 2
        });
        self.result(id, revision, sizes.sum(), |out| {
            out.extend_from_slice(br#""tools":["#);
            for (index, tool) in tools.offered().enumerate() {
                if index > 0 {
                    out.push(b',');
                }
                out.extend_from_slice(tool.0.listing.as_bytes());
                out.extend_from_slice(tool.input_schema(&tools.bound).get().as_bytes());
                if let Some(schema) = revision.output_schema(tool) {
                    out.extend_from_slice(OUTPUT.as_bytes());
                    out.extend_from_slice(schema.json.get().as_bytes());
                }
                out.push(b'}');
            }
            out.push(b']');
            if revision == Revision::Modern {
                out.push(b',');
                out.extend_from_slice(UNCACHED.as_bytes());
            }
        })
    }

    pub(super) fn called(&self, id: &RawValue, revision: Revision, result: &ToolResult) -> Reply {
        self.result(id, revision, result.size_hint(), |out| result.write(out))
    }

    fn result(&self, id: &RawValue, revision: Revision, size: usize, members: impl FnOnce(&mut Vec<u8>)) -> Reply {
        let mut json = Vec::with_capacity(size + id.get().len() + self.modern.len() + 128);
        json.extend_from_slice(br#"{"jsonrpc":"2.0","id":"#);
        json.extend_from_slice(id.get().as_bytes());
        json.extend_from_slice(br#","result":{"#);
        members(&mut json);
        if revision == Revision::Modern {
            json.extend_from_slice(self.modern.as_bytes());
        }
        json.extend_from_slice(b"}}");
        Reply { status: 200, json }
    }
}

/// A tool's entry in `tools/list`, up to where its input schema goes.
pub(crate) fn listing_head(name: &str, title: &str, description: &str, hints: Hints) -> String {
    let annotations = json!({
        "title": title,
        "readOnlyHint": hints.read_only,
        "destructiveHint": hints.destructive,
        "idempotentHint": hints.idempotent,
        "openWorldHint": hints.open_world,
    });
    let (name, title, description) = (json!(name), json!(title), json!(description));
    format!(r#"{{"name":{name},"title":{title},"description":{description},"annotations":{annotations},"inputSchema":"#)
}
