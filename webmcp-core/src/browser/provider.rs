//! The response of the app's provider.

use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;

use crate::call::{Response, text_response};
use crate::tool::{Surface, ToolSet};

/// A provider's answer: the caller's tools, and context for the page.
#[derive(Debug)]
#[must_use]
pub struct Manifest {
    tools: ToolSet,
    page_context: Option<PageContext>,
}

/// The context that a provider gives the page's handlers, or the error from serializing it.
#[derive(Debug, Clone)]
pub(super) struct PageContext(pub(super) Result<Value, String>);

impl Manifest {
    /// Creates a manifest of these tools, with an empty context.
    pub fn new(tools: ToolSet) -> Self {
        Self {
            tools,
            page_context: None,
        }
    }

    /// Sets what the page's handlers get as `context`: a struct or a map, with no secrets in it.
    pub fn context(mut self, context: impl Serialize) -> Self {
        if self.tools.surface() == Surface::Browser {
            self.page_context = Some(PageContext(match serde_json::to_value(context) {
                Ok(context) if context.is_object() => Ok(context),
                Ok(_) => Err(
                    "the manifest's `context` is not an object; give it a struct or a map"
                        .to_owned(),
                ),
                Err(error) => Err(format!(
                    "the manifest's `context` cannot be written as JSON: {error}"
                )),
            }));
        }
        self
    }

    /// Returns the response that the provider's route sends. It has no body, because webmcp takes the
    /// manifest from its extensions.
    pub fn into_response<R: Response>(self) -> R {
        let mut response = R::new(200, Bytes::new());
        response.insert_extension(self.tools);
        if let Some(page_context) = self.page_context {
            response.insert_extension(page_context);
        }
        response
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
