//! Implements the three tools of tool search: one finds tools, and two call what was found.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;

use super::arguments::Arguments;
use super::context::Context;
use crate::error::{excerpt, start_of};
use crate::json::Json;
use crate::json::scan::{text, whole_number};
use crate::tool::AgentMessage;
use crate::tool::{Search, Tool};

const MAX_QUERY_BYTES: usize = 1000;
const MAX_MATCHES: usize = 20;

/// Searches among the caller's tools.
pub(super) fn find(
    context: &Context,
    search: &Search,
    arguments: &Arguments<'_>,
) -> Result<String, AgentMessage> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Match<'a> {
        name: &'a str,
        description: &'a str,
        call_with: &'a str,
        input_schema: Cow<'a, RawValue>,
    }

    #[derive(Serialize)]
    struct Matches<'a> {
        tools: Vec<Match<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<&'a str>,
    }

    let query = start_of(
        &required_text(arguments, "query", "limit")?,
        MAX_QUERY_BYTES,
    );
    let limit = arguments
        .get("limit")
        .and_then(|json| whole_number(json.trim_matches('"'))?.parse().ok());
    let found = context
        .tools
        .found(&query)
        .filter(|tool| context.is_in_scope(tool))
        .take(limit.unwrap_or(5).clamp(1, MAX_MATCHES))
        .map(|tool| Match {
            name: tool.name(),
            description: tool.description(),
            call_with: if context.tools.is_listed(tool) {
                tool
            } else {
                search.caller_of(tool)
            }
            .name(),
            input_schema: context.input_schema(tool),
        });
    let tools: Vec<_> = found.collect();
    let note = tools
        .is_empty()
        .then_some("No tool matches. Try other words, or fewer.");
    Ok(Json::of(&Matches { tools, note }).to_string())
}

/// If `tool` is one of the two that call what a search has found, returns that tool and the JSON of
/// its arguments.
pub(crate) fn relayed_call<'t, 'a>(
    context: &'t Context,
    tool: &Tool,
    arguments: &Arguments<'a>,
) -> Option<Result<(&'t Tool, Cow<'a, str>), AgentMessage>> {
    let search = context
        .tools
        .search()
        .filter(|search| tool.is(&search.read) || tool.is(&search.write))?;
    Some(relay(context, search, tool, arguments))
}

fn relay<'t, 'a>(
    context: &'t Context,
    search: &Search,
    caller: &Tool,
    arguments: &Arguments<'a>,
) -> Result<(&'t Tool, Cow<'a, str>), AgentMessage> {
    let name = required_text(arguments, "name", "arguments")?;
    let Some(tool) = context
        .tools
        .get(&name)
        .filter(|tool| tool.is_on(context.surface) && tool.0.roles.is_for_model())
    else {
        return Err(AgentMessage::new(format!(
            "There is no tool `{}`. Find one with `{}`.",
            excerpt(&name),
            search.find.name()
        )));
    };
    if caller.is(&search.read) && !search.caller_of(tool).is(caller) {
        return Err(AgentMessage::new(format!(
            "`{name}` may change something, so call it with `{}`.",
            search.write.name()
        )));
    }
    // Some models send the object as text.
    let inner = arguments.get("arguments").unwrap_or("null");
    Ok((tool, text(inner).unwrap_or(inner.into())))
}

fn required_text<'a>(
    arguments: &Arguments<'a>,
    name: &str,
    other: &str,
) -> Result<Cow<'a, str>, AgentMessage> {
    let json = arguments.get(name).filter(|json| *json != "null");
    arguments.check(
        [name, other].into_iter(),
        if json.is_none() {
            std::slice::from_ref(&name)
        } else {
            &[]
        },
    )?;
    json.and_then(text)
        .ok_or_else(|| AgentMessage::invalid_argument(name, "must be a string"))
}
