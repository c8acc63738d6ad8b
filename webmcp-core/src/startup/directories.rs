//! What hosts and their directories want of an app, beyond the protocol.

use serde_json::json;

use super::routes::Routes;
use super::settings::Settings;
use crate::declare::ToolBuilder;
use crate::error::Problem;
use crate::http::template::Template;

/// Claude Code saves a longer result to a file, unless its tool names a higher limit, of which this is the highest.
const CLAUDE_RESULT_CHARS: usize = 50_000;
const CLAUDE_MAX_RESULT_CHARS: usize = 500_000;
/// A result has its headers and notes beside the budget.
const ROOM_FOR_NOTES: usize = 4096;
const CHATGPT_CHALLENGE: &str = "/.well-known/openai-apps-challenge";

/// Adds the members of `_meta` that Claude Code reads, unless the app has set them.
pub(super) fn tell_claude_code(tool: &mut ToolBuilder, relies_on_host: bool) {
    let meta = &mut tool.roles.chosen.meta;
    if let Some(budget) = tool
        .results
        .rules
        .budget
        .filter(|budget| *budget > CLAUDE_RESULT_CHARS)
    {
        let limit = budget
            .saturating_add(ROOM_FOR_NOTES)
            .min(CLAUDE_MAX_RESULT_CHARS);
        meta.entry("anthropic/maxResultSizeChars")
            .or_insert(json!(limit));
    }
    if relies_on_host && tool.calls.confirmation.is_some() {
        meta.entry("anthropic/requiresUserInteraction")
            .or_insert(json!(true));
    }
}

/// Returns what a directory would refuse about the app as a whole.
pub(super) fn problems_of_app(
    settings: &Settings,
    has_oauth: bool,
    routes: &impl Routes,
) -> Vec<Problem> {
    let wants_credentials = settings.is_behind_auth || !settings.api_key_headers.is_empty();
    let has_challenge =
        Template::parse(CHATGPT_CHALLENGE).is_ok_and(|path| routes.locate("GET", &path).is_some());
    let problems = [
        (
            settings.mcp.is_none(),
            "both directories need an MCP endpoint; add `.mcp(\"/mcp\")`".to_owned(),
        ),
        (
            wants_credentials && !has_oauth,
            "both directories take only OAuth or no auth; add `sign_in` or `protected_resource`"
                .to_owned(),
        ),
        (
            settings.server.is_none(),
            "both directories would show the app as \"webmcp\"; name it with `server_info`"
                .to_owned(),
        ),
        (
            !has_challenge,
            format!(
                "ChatGPT looks for its token at `{CHATGPT_CHALLENGE}`; add that route outside your auth, unless a proxy serves it"
            ),
        ),
    ];
    problems
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, message)| Problem::of_app(message))
        .collect()
}
