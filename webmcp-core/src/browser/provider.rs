use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;

use super::manifest::Document;
use crate::call::{Response, json_response, text_response};
use crate::tool::ToolSet;

/// A provider's answer: the caller's tools, and context for the page.
#[derive(Debug)]
#[must_use]
pub struct Manifest {
    tools: ToolSet,
    page_context: Result<Value, serde_json::Error>,
}

impl Manifest {
    /// Creates a manifest of these tools, with an empty context.
    pub fn new(tools: ToolSet) -> Self {
        Self {
            tools,
            page_context: Ok(Value::Object(serde_json::Map::new())),
        }
    }

    /// Sets what the page's handlers get as `context`: a struct or a map, with no secrets in it.
    pub fn context(mut self, context: impl Serialize) -> Self {
        if self.tools.is_for_manifest {
            self.page_context = serde_json::to_value(context);
        }
        self
    }

    /// Returns the response that the provider's route sends.
    pub fn into_response<R: Response>(self) -> R {
        if !self.tools.is_for_manifest {
            let mut response = R::new(200, Bytes::new());
            response.insert_extension(self.tools);
            return response;
        }
        let context = match &self.page_context {
            Ok(context) if context.is_object() => context,
            Ok(_) => {
                return text_response(
                    500,
                    "the manifest's `context` is not an object; give it a struct or a map",
                );
            }
            Err(error) => {
                return text_response(
                    500,
                    format!("the manifest's `context` cannot be written as JSON: {error}"),
                );
            }
        };
        json_response(&Document::new(&self.tools, context))
    }

    /// Returns the response for a request that did not come through
    /// [`Site::serve`](crate::adapter::Site::serve).
    pub fn unavailable<R: Response>() -> R {
        text_response(
            404,
            "no tools are served at this exact path; if it is the right one, serve the app through `finish`",
        )
    }
}
