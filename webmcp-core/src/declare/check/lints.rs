//! Lints that detect likely mistakes in a declaration, using heuristics on names and traits.

use super::hidden_fields;
use crate::declare::builder::ToolBuilder;
use crate::declare::handler::PLACEMENT;
use crate::declare::inputs::{REPLACE_SKIP_SERIALIZING, Source};
use crate::error::{Problem, quoted, short_type};
use crate::schema::make_portable;
use crate::tool::words;

/// Type name fragments which show that an unclassified extractor reads input.
///
/// Extractors are classified by their traits. This list only turns an extractor that was missed
/// into an error, so that it is not silently ignored.
const READS_INPUT: &[&str] = &[
    "Json<",
    "Query<",
    "Form<",
    "Path<",
    "Body<",
    "Payload<",
    "TypedHeader<",
    "Valid<",
    "Validated<",
    "Multipart",
    "RawQuery",
];

/// Words in a type name which suggest that an unclassified extractor reads input. They are less
/// reliable than [`READS_INPUT`], so a match is only a warning.
const HINTS_AT_INPUT: &[&str] = &[
    "Args",
    "Body",
    "Filter",
    "Form",
    "Input",
    "Json",
    "Pagination",
    "Params",
    "Payload",
    "Query",
    "Upload",
];

const SAY_WHAT_IT_READS: &str = "say what it reads with `tool_input!`, or mark the parameter, as in \
    `#[webmcp(as = Json<T>)]` or `reads::Multipart<T>`; `()` says that it reads nothing from the agent";

/// Returns an error for each unclassified extractor that clearly reads input, because agents
/// would not be told about that input.
pub(super) fn undeclared_inputs(tool: &ToolBuilder) -> Vec<String> {
    let names = tool
        .inputs
        .unclassified
        .iter()
        .map(|unknown| unknown.type_name)
        .filter(|name| reads_input(name) && !is_described_elsewhere(tool, name));
    let message = |name| {
        format!(
            "the extractor `{name}` looks as if it reads input, but agents would be told of none; {SAY_WHAT_IT_READS}"
        )
    };
    names.map(message).collect()
}

/// Returns true if an unclassified extractor reads a part of the request that the tool knows
/// from the option `query` or from `#[utoipa::path]`.
fn is_described_elsewhere(tool: &ToolBuilder, type_name: &str) -> bool {
    let parts = tool
        .inputs
        .parts
        .iter()
        .filter(|part| part.is_for_any_extractor);
    parts.map(|part| part.source).any(|source| match source {
        Source::Query(_) => ["Query", "Params", "Filter", "Pagination"]
            .iter()
            .any(|word| type_name.contains(word)),
        _ => ["Json", "Form", "Body", "Payload", "Multipart"]
            .iter()
            .any(|word| type_name.contains(word)),
    })
}

fn has_query(tool: &ToolBuilder) -> bool {
    tool.inputs
        .parts
        .iter()
        .any(|part| matches!(part.source, Source::Query(_)))
}

const NAME_THE_KEYS: &str =
    "name them with the option `query = [q, page]`, or write `query = []` if agents need none";

fn unnamed_query(tool: &ToolBuilder) -> Option<String> {
    (tool.inputs.reads_query_by_hand && !has_query(tool)).then(|| {
        format!(
            "its handler reads the query string, but agents are told of no keys; {NAME_THE_KEYS}"
        )
    })
}

/// Returns an error for a write that may read its query by hand. Without its filter, a DELETE would
/// delete everything.
pub(in crate::declare) fn unnamed_query_of_write(tool: &ToolBuilder) -> Option<String> {
    let inputs = &tool.inputs;
    let takes_uri = inputs
        .context_extractors
        .iter()
        .any(|(name, _)| matches!(&*short_type(name), "Uri" | "OriginalUri"));
    ((inputs.reads_query_by_hand || takes_uri) && !inputs.is_query_closed && !has_query(tool)).then(|| {
        format!("it writes, and its handler may read the query string, but agents are told of no keys; {NAME_THE_KEYS}")
    })
}

pub(crate) fn warnings(tool: &ToolBuilder) -> Vec<Problem> {
    let is_only_resource = !tool.roles.chosen.is_callable && !tool.roles.chosen.is_prompt;
    let undescribed = (!tool.listing.has_description() && !is_only_resource).then(|| {
        let placement = tool.origin.descriptor.filter(|_| !tool.origin.neighbour.is_seen).map(|_| format!(". {PLACEMENT}")).unwrap_or_default();
        format!("it has no description, which is what agents choose by; add a doc comment or `description`{placement}")
    });
    let warnings = undescribed
        .into_iter()
        .chain(tool.inputs.warnings.iter().cloned())
        .chain(unlisted_fields(tool))
        .chain(unnamed_query(tool))
        .chain(unmapped_headers(tool, false))
        .chain(unportable_schema(tool))
        .chain(hidden_fields::warnings(&tool.results));
    let warnings = warnings.chain(possible_inputs(tool));
    warnings
        .map(|message| Problem::of_tool(&tool.name, message))
        .collect()
}

fn unlisted_fields(tool: &ToolBuilder) -> Option<String> {
    let is_hidden = |name: &str| {
        tool.arguments
            .hidden
            .iter()
            .any(|path| path.as_str() == name)
    };
    let names: Vec<_> = tool
        .inputs
        .unlisted_fields
        .iter()
        .filter(|name| !is_hidden(name))
        .collect();
    (!names.is_empty()).then(|| {
        format!(
            "serde reads the optional {}, but utoipa does not list that, so agents cannot send it. If they should not, \
             add the option `hide = {names:?}`. {REPLACE_SKIP_SERIALIZING}",
            quoted(&names)
        )
    })
}

fn possible_inputs(tool: &ToolBuilder) -> impl Iterator<Item = String> {
    let names = tool
        .inputs
        .unclassified
        .iter()
        .map(|unknown| (short_type(unknown.type_name), unknown.is_deserializable));
    let names = names.filter(|(name, _)| !is_described_elsewhere(tool, name));
    names.filter(|(name, is_deserializable)| *is_deserializable || hints_at_input(name)).map(|(name, _)| {
        format!("the extractor `{name}` is taken for context, but may read input; {SAY_WHAT_IT_READS}")
    })
}

fn unportable_schema(tool: &ToolBuilder) -> Option<String> {
    let found: Vec<_> = make_portable(&mut tool.arguments.input_schema.clone()?)
        .into_iter()
        .collect();
    (!found.is_empty()).then(|| {
        format!(
            "its input schema is served as given, and some hosts refuse {}; rewrite those parts of the schema",
            found.join(", and ")
        )
    })
}

/// Returns a message if the handler reads more headers than the tool maps. If `only_required`
/// is true, only required headers are counted.
///
/// `#[webmcp_tool]` checks this at compile time. For a tool that is declared by hand, a
/// header's name cannot be derived from its type, so only the counts can be compared.
pub(super) fn unmapped_headers(tool: &ToolBuilder, only_required: bool) -> Option<String> {
    let read: Vec<_> = tool
        .inputs
        .typed_headers
        .iter()
        .filter(|header| header.required || !only_required)
        .collect();
    let mapped = tool.inputs.headers.len();
    (tool.origin.descriptor.is_none() && read.len() > mapped).then(|| {
        format!(
            "it reads the header types {} and maps {mapped}, but only a mapped header is an input; add \
             `.required_header(\"input_name\", \"X-Name\")` or `.header(..)` for each, or leave it out of `reads`",
            quoted(read.iter().map(|header| short_type(header.type_name)))
        )
    })
}

fn reads_input(type_name: &str) -> bool {
    READS_INPUT.iter().any(|marker| type_name.contains(marker))
}

fn hints_at_input(short_name: &str) -> bool {
    let own = short_name
        .split('<')
        .find(|name| !matches!(*name, "Option" | "Result"))
        .unwrap_or_default();
    own != "RawPathParams" && words(own).any(|word| HINTS_AT_INPUT.contains(&word))
}
