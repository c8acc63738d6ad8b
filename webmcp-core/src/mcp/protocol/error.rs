use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::revision::Revision;
use crate::error::{excerpt, start_of};

/// A JSON-RPC error.
#[derive(Debug, Serialize)]
pub(crate) struct RpcError {
    pub(crate) code: Code,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    UnknownMethod = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    /// Only older revisions have this.
    NoResource = -32002,
    HeaderMismatch = -32020,
    MissingCapability = -32021,
    UnsupportedVersion = -32022,
}

impl RpcError {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            data: None,
        }
    }

    pub(crate) fn with_data(self, data: Value) -> Self {
        Self {
            data: Some(data),
            ..self
        }
    }

    pub(crate) fn invalid_params(cause: serde_json::Error) -> Self {
        // serde quotes a value that it did not expect, however long that is.
        let cause = start_of(&cause.to_string(), 200);
        Self::new(
            Code::InvalidParams,
            format!("the parameters are not valid: {cause}"),
        )
    }

    pub(crate) fn unsupported(requested: &str) -> Self {
        let data = json!({ "supported": Revision::ALL.map(Revision::as_str), "requested": excerpt(requested) });
        Self {
            data: Some(data),
            ..Self::new(
                Code::UnsupportedVersion,
                "this protocol version is not served",
            )
        }
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i32(*self as i32)
    }
}
