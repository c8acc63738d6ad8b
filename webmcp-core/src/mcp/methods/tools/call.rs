use std::borrow::Cow;

use super::structure::structured;
use crate::call::{Call, Ended};
use crate::error::excerpt;
use crate::mcp::methods::outcome::Outcome;
use crate::mcp::protocol::message::{Params, Request};
use crate::mcp::protocol::reply::{Answer, Success};
use crate::mcp::protocol::{Code, Fault, Revision};
use crate::tool::{Surface, Tool, ToolSet, Written};

const LONG_BLOCK_BYTES: usize = 8 << 10;

pub(crate) fn call<'a>(request: &Request<'_>, tools: &'a ToolSet) -> Outcome<'a> {
    let Params { name, arguments, .. } = &request.params;
    let invalid = |message| Outcome::Answered(Err(Fault::new(Code::InvalidParams, message)));
    let Some(name) = name.as_deref() else { return invalid("`name` is missing".to_owned()) };
    let is_offered = |tool: &Tool| tool.is_on(Surface::Mcp);
    match Call::of(tools, name, arguments, is_offered) {
        Some(call) => Outcome::Call(call, answer),
        None => invalid(format!("there is no tool `{}`", excerpt(name))),
    }
}

fn answer<'a>(Ended { tool, result, span, .. }: &'a mut Ended<'_>, revision: Revision) -> Answer<'a> {
    if revision == Revision::March2025 {
        result.spell_links();
    }
    // Codex speaks this revision. It drops the blocks that follow a long one, but keeps the end of a long block.
    if revision == Revision::June2025 && result.text().len() > LONG_BLOCK_BYTES && tool.0.output_schema.is_none() {
        result.join_text_blocks();
    }
    let (result, structure) = match structured(tool, result, revision) {
        Ok(structure) => (Cow::Borrowed(&*result), structure),
        Err(error) => {
            span.set_outcome("error");
            (Cow::Owned(error), None)
        }
    };
    let size = result.size_hint();
    Ok(Success::new(Written(result)).sized(size).structured(structure))
}
