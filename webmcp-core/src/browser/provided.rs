use std::borrow::Cow;

use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;

use super::manifest::Document;
use crate::call::{Arguments, Response, find, text_response};
use crate::http::json;
use crate::http::media::JSON;
use crate::tool::{Surface, ToolResult, ToolSet, Written};

/// A provider's answer: the caller's tools, and context for the page.
#[derive(Debug)]
#[must_use]
pub struct Manifest {
    tools: ToolSet,
    page_context: Result<Value, serde_json::Error>,
}

impl Manifest {
    /// A manifest of these tools, with an empty context.
    pub fn new(tools: ToolSet) -> Self {
        Self { tools, page_context: Ok(Value::Object(serde_json::Map::new())) }
    }

    /// Sets what the page's handlers get as `context`: a struct or a map, with no secrets in it.
    pub fn context(mut self, context: impl Serialize) -> Self {
        if self.tools.surface() == Surface::Browser {
            self.page_context = serde_json::to_value(context);
        }
        self
    }

    /// The response of the manifest route or of the gate.
    pub fn into_response<R: Response>(self) -> R {
        if self.tools.surface() == Surface::Mcp {
            let mut response = R::new(200, Bytes::new());
            response.put_tools(self.tools);
            return response;
        }
        if let Some((search, asked)) = self.tools.search().zip(self.tools.asked.as_deref()) {
            let result =
                Arguments::parse(asked).map_or_else(ToolResult::error, |asked| find(&self.tools, search, &asked));
            return json_response(json::to_vec(&Written(Cow::Owned(result)), 0));
        }
        let context = match &self.page_context {
            Ok(context) if context.is_object() => context,
            Ok(_) => return text_response(500, "the manifest's `context` is not an object; give it a struct or a map"),
            Err(error) => {
                return text_response(500, format!("the manifest's `context` cannot be written as JSON: {error}"));
            }
        };
        let json = serde_json::to_vec(&Document::new(&self.tools, context)).expect("a manifest has only text for keys");
        json_response(json)
    }

    /// The answer of our routes to a request that did not come through [`Site::visit`](crate::adapter::Site::visit).
    pub fn unavailable<R: Response>() -> R {
        text_response(
            404,
            "no tools are served at this exact path; if it is the right one, serve the app through `finish`",
        )
    }
}

fn json_response<R: Response>(json: Vec<u8>) -> R {
    let mut response = R::new(200, json.into());
    response.append_header("content-type", JSON.as_bytes());
    response.append_header("cache-control", b"no-store");
    response.append_header("x-content-type-options", b"nosniff");
    response
}
