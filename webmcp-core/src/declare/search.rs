//! Declares the three tools that `tool_search` adds.

use serde_json::json;

use crate::tool::{Indexer, Search, Tool};

/// Creates the search tool and the two tools that call what it finds.
///
/// They are declared as static tools, but `call::search` handles their calls.
pub(crate) fn search(indexer: Indexer, tools: &[Tool]) -> Search {
    let query = json!({ "type": "string", "description": "What you want to do, in a few words; or a tool's name." });
    let limit = json!({ "type": "integer", "minimum": 1, "maximum": 20, "default": 5 });
    let find = Tool::text("search_tools", "")
        .description(
            "Find the tool for a task. This app has many more tools than are listed. Each match has its input \
             schema, and names the tool to call it with. Search once for each step of a task.",
        )
        .input_schema(json!({ "type": "object", "properties": { "query": query, "limit": limit }, "required": ["query"], "additionalProperties": false }));

    let name = json!({ "type": "string", "description": "The name that `search_tools` gave." });
    let arguments = json!({ "type": "object", "additionalProperties": true, "description": "What its input schema asks for." });
    let schema = json!({ "type": "object", "properties": { "name": name, "arguments": arguments }, "required": ["name"], "additionalProperties": false });
    let caller = |name, description| {
        let is_open = tools.iter().any(|tool| tool.hints().open_world);
        Tool::text(name, "")
            .description(description)
            .input_schema(schema.clone())
            .untrusted_content(true)
            .open_world(is_open)
    };
    let read = caller(
        "call_read_only_tool",
        "Call a tool that `search_tools` found, if it only reads.",
    );
    let write = caller(
        "call_tool",
        "Call a tool that `search_tools` found, if it may change something.",
    );
    let write = write
        .destructive(true)
        .consequential(true)
        .idempotent(false);
    Search::new(
        [find, read, write]
            .map(|tool| super::compile_local(tool).expect("these declarations are sound")),
        indexer,
    )
}
