//! The `Blocks` and `Messages` responses, for rich tool results and for prompts.

use axum::response::{IntoResponse, Response};

use crate::response::Outgoing;

webmcp_core::rich_types!();

impl IntoResponse for Blocks {
    fn into_response(self) -> Response {
        self.0.into_response::<Outgoing>("content").0
    }
}

impl IntoResponse for Messages {
    fn into_response(self) -> Response {
        self.0.into_response::<Outgoing>("messages").0
    }
}
