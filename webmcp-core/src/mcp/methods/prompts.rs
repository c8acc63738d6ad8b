//! Handles `prompts/list` and `prompts/get`.

use serde::Serialize;
use serde_json::Value;

use super::metadata::EntryMetadata;
use super::{Dispatched, Purpose, call_log, failure};
use crate::call::{Context, Prepared, prepare};
use crate::error::excerpt;
use crate::mcp::protocol::message::Request;
use crate::mcp::protocol::reply::{Caching, Replier, Reply};
use crate::mcp::protocol::{Code, Revision, RpcError};
use crate::tool::{Block, Tool, ToolResult};

pub(super) fn list(
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &Context,
) -> Result<Reply, RpcError> {
    #[derive(Serialize)]
    struct PromptArgument<'a> {
        name: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        description: Option<String>,
        required: bool,
    }

    #[derive(Serialize)]
    struct PromptEntry<'a> {
        #[serde(flatten)]
        about: EntryMetadata<'a>,
        arguments: Vec<PromptArgument<'a>>,
    }

    #[derive(Serialize)]
    struct PromptList<'a> {
        prompts: Vec<PromptEntry<'a>>,
        #[serde(flatten)]
        caching: Option<Caching>,
    }

    request.first_page()?;
    let granted = context
        .tools
        .iter()
        .filter(|tool| tool.is_prompt() && context.is_in_scope(tool));
    let prompts = granted.map(|tool| {
        let schema: Value =
            serde_json::from_str(tool.0.input_schema.json().get()).unwrap_or_default();
        let described = |name: &str| {
            schema["properties"][name]["description"]
                .as_str()
                .map(str::to_owned)
        };
        let arguments = tool.open_arguments(&context.bound);
        let mut arguments: Vec<_> = arguments
            .map(|one| PromptArgument {
                name: &one.name,
                description: described(&one.name),
                required: one.required,
            })
            .collect();
        // Some hosts take arguments by position, so the required arguments come first.
        arguments.sort_by_key(|argument| !argument.required);
        PromptEntry {
            about: EntryMetadata::new(tool, replier.revision),
            arguments,
        }
    });
    Ok(replier.result(&PromptList {
        prompts: prompts.collect(),
        caching: Caching::never(replier.revision),
    }))
}

pub(super) fn named<'a>(context: &'a Context, name: &str) -> Result<&'a Tool, RpcError> {
    let unknown = || {
        RpcError::new(
            Code::InvalidParams,
            format!("there is no prompt `{}`", excerpt(name)),
        )
    };
    context
        .tools
        .get(name)
        .filter(|tool| tool.is_prompt())
        .ok_or_else(unknown)
}

/// Handles `prompts/get`. A prompt's arguments are all strings, which are coerced to the handler's
/// types in the same way as a tool's arguments.
pub(super) fn get<'a>(
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &'a Context,
) -> Result<Dispatched<'a>, RpcError> {
    let log = call_log("prompts/get", request, replier, context);
    let tool = named(context, request.params.name.as_deref().unwrap_or_default())?;
    match prepare(context, tool, &request.params.arguments, log) {
        Prepared::Finished(refusal) if refusal.is_error() => {
            Err(RpcError::new(Code::InvalidParams, refusal.text()))
        }
        prepared => Ok(Purpose::Prompt(tool).dispatch(prepared, replier)),
    }
}

pub(super) fn reply(
    tool: &Tool,
    mut result: ToolResult,
    replier: &Replier<'_>,
) -> Result<Reply, RpcError> {
    #[derive(Serialize)]
    struct PromptMessage<'a> {
        role: &'static str,
        content: &'a Block,
    }

    #[derive(Serialize)]
    struct Prompt<'a> {
        description: &'a str,
        messages: Vec<PromptMessage<'a>>,
    }

    if result.is_error() {
        return Err(failure(&result));
    }
    if replier.revision == Revision::March2025 {
        result.links_as_text();
    }
    let messages = result
        .blocks()
        .map(|(content, is_assistant)| PromptMessage {
            role: if is_assistant { "assistant" } else { "user" },
            content,
        });
    Ok(replier.large_result(
        &Prompt {
            description: tool.description(),
            messages: messages.collect(),
        },
        result.size_hint(),
    ))
}
