//! `prompts/list` and `prompts/get`.

use serde::Serialize;
use serde_json::Value;

use super::about::About;
use super::outcome::{Outcome, failure};
use crate::call::{Call, Ended};
use crate::error::excerpt;
use crate::mcp::protocol::message::{Params, Request};
use crate::mcp::protocol::reply::{Answer, Caching, Success};
use crate::mcp::protocol::{Code, Fault, Revision};
use crate::tool::{Block, Tool, ToolSet};

pub(super) fn list<'a>(request: &Request<'_>, revision: Revision, tools: &'a ToolSet) -> Answer<'a> {
    #[derive(Serialize)]
    struct Argument<'a> {
        name: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        description: Option<String>,
        required: bool,
    }

    #[derive(Serialize)]
    struct Entry<'a> {
        #[serde(flatten)]
        about: About<'a>,
        arguments: Vec<Argument<'a>>,
    }

    #[derive(Serialize)]
    struct Listed<'a> {
        prompts: Vec<Entry<'a>>,
        #[serde(flatten)]
        caching: Option<Caching>,
    }

    request.first_page()?;
    let prompts = tools.iter().filter(|tool| tool.is_prompt()).map(|tool| {
        let schema: Value = serde_json::from_str(tool.0.input_schema.json().get()).unwrap_or_default();
        let described = |name: &str| schema["properties"][name]["description"].as_str().map(str::to_owned);
        let arguments = tool.open_arguments(&tools.bound);
        let mut arguments: Vec<_> = arguments
            .map(|one| Argument { name: &one.name, description: described(&one.name), required: one.required })
            .collect();
        // Some hosts take arguments by their position.
        arguments.sort_by_key(|argument| !argument.required);
        Entry { about: About::new(tool, revision), arguments }
    });
    Ok(Success::new(Listed { prompts: prompts.collect(), caching: Caching::of_list(revision) }))
}

pub(super) fn named<'a>(tools: &'a ToolSet, name: &str) -> Result<&'a Tool, Fault> {
    let unknown = || Fault::new(Code::InvalidParams, format!("there is no prompt `{}`", excerpt(name)));
    tools.get(name).filter(|tool| tool.is_prompt()).ok_or_else(unknown)
}

/// Its arguments are all strings, which are fitted to the handler's types as any near miss is.
pub(super) fn get<'a>(request: &Request<'_>, tools: &'a ToolSet) -> Outcome<'a> {
    let Params { name, arguments, .. } = &request.params;
    let call = named(tools, name.as_deref().unwrap_or_default()).and_then(|tool| {
        let call = Call::prepare(tool, &tools.bound, arguments);
        call.refusal().map(|cause| Fault::new(Code::InvalidParams, cause)).map_or(Ok(call), Err)
    });
    call.map_or_else(|fault| Outcome::Answered(Err(fault)), |call| Outcome::Call(call, messages))
}

fn messages<'a>(Ended { tool, result, .. }: &'a mut Ended<'_>, revision: Revision) -> Answer<'a> {
    #[derive(Serialize)]
    struct Message<'a> {
        role: &'static str,
        content: &'a Block,
    }

    #[derive(Serialize)]
    struct Prompt<'a> {
        description: &'a str,
        messages: Vec<Message<'a>>,
    }

    if result.is_error() {
        return Err(failure(result));
    } else if revision == Revision::March2025 {
        result.spell_links();
    }
    let messages = result
        .blocks()
        .map(|(content, is_assistant)| Message { role: if is_assistant { "assistant" } else { "user" }, content });
    Ok(Success::new(Prompt { description: tool.description(), messages: messages.collect() }).sized(result.size_hint()))
}
