use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;

use super::structure::structured;
use crate::call::{Arguments, Call, Ended, ToolResult};
use crate::mcp::methods::Outcome;
use crate::mcp::protocol::message::{Params, Request};
use crate::mcp::protocol::reply::{Answer, Success};
use crate::mcp::protocol::{Code, Fault, Revision};
use crate::tool::{Surface, ToolSet};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Called<'a> {
    #[serde(flatten, serialize_with = "ToolResult::serialize_members")]
    result: Cow<'a, ToolResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_content: Option<&'a RawValue>,
}

pub(crate) fn call<'a>(request: &Request<'_>, tools: &'a ToolSet) -> Outcome<'a> {
    let Params { name, arguments, .. } = &request.params;
    let invalid = |message| Outcome::Answered(Err(Fault::new(Code::InvalidParams, message)));
    let Some(name) = name.as_deref() else { return invalid("`name` is missing".to_owned()) };
    let Some(tool) = tools.get(name).filter(|tool| tool.is_on(Surface::Mcp)) else {
        return invalid(format!("there is no tool `{name}`"));
    };
    Outcome::Call(Call::prepare(tool, &tools.bound, arguments.as_ref().unwrap_or(&Arguments::default())), answer)
}

fn answer<'a>(Ended { tool, result, span }: &'a mut Ended<'_>, revision: Revision) -> Answer<'a> {
    let called = match structured(tool, result, revision) {
        Ok(structured_content) => Called { result: Cow::Borrowed(result), structured_content },
        Err(error) => {
            span.set_outcome("error");
            Called { result: Cow::Owned(error), structured_content: None }
        }
    };
    let size = called.result.size_hint() + called.structured_content.map_or(0, |json| json.get().len());
    Ok(Success::new(called).sized(size))
}
