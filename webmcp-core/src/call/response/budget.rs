//! Truncates a result to its budget, and adds a note about what was omitted.

use crate::error::{excerpt, quoted};
use crate::json::Json;
use crate::json::truncate::{Omission, cut};
use crate::tool::{Place, Plan, Tool, ToolResult};

/// The part of a budget that is kept for the note.
const NOTE_BYTES: usize = 640;
/// The maximum number of omissions, and of arguments, that the note lists.
const MAX_NAMED: usize = 3;

/// Truncates `result` to `budget` bytes. If the body was too large to read in full, `read_up_to` is
/// the limit at which reading stopped.
pub(super) fn spend(
    result: &mut ToolResult,
    budget: usize,
    tool: &Tool,
    read_up_to: Option<usize>,
) {
    let text = result.text();
    if text.len() <= budget && read_up_to.is_none() {
        return;
    }
    let room = budget.saturating_sub(NOTE_BYTES).max(budget / 2);
    let (kept, omissions) =
        Json::parse(text).map_or_else(|| cut_text(text, room), |json| cut(&json, room));
    let mut lines = Vec::new();
    if !omissions.is_empty() {
        let more = if omissions.len() > MAX_NAMED {
            "; and more"
        } else {
            ""
        };
        let omissions: Vec<_> = omissions.iter().take(MAX_NAMED).map(describe).collect();
        lines.push(format!(
            "Cut to fit {budget} bytes. Left out: {}{more}.",
            omissions.join("; ")
        ));
    }
    lines.extend(read_up_to.map(|limit| {
        format!(
            "The response is over {limit} bytes and only that much was read, so its end is left out too, uncounted."
        )
    }));
    result.set_text(kept);
    if let Some(plan) = tool.plan().filter(|_| !lines.is_empty()) {
        lines.extend((!result.is_error()).then(|| advice(plan, tool.hints().read_only)));
        result.note(lines.join(" "));
    }
}

/// Truncates text at the end of a line, or within the first line if that line is too long.
fn cut_text(text: &str, room: usize) -> (String, Vec<Omission>) {
    if text.len() <= room {
        return (text.to_owned(), Vec::new());
    }
    let start = (0..=room)
        .rev()
        .find_map(|end| text.get(..end))
        .unwrap_or_default();
    let (kept, unit, count): (_, _, fn(&str) -> usize) = match start.rfind('\n') {
        Some(end) => (&start[..=end], "lines", |text| text.lines().count()),
        None => (start, "bytes", str::len),
    };
    (
        kept.to_owned(),
        vec![Omission {
            place: String::new(),
            unit,
            kept: count(kept),
            total: count(text),
        }],
    )
}

fn describe(
    Omission {
        place,
        unit,
        kept,
        total,
    }: &Omission,
) -> String {
    let (which, place) = (
        if *unit == "members" { "" } else { "the last " },
        if place.is_empty() {
            String::new()
        } else {
            format!(" of `{}`", excerpt(place))
        },
    );
    format!("{which}{} of the {total} {unit}{place}", total - kept)
}

fn advice(plan: &Plan, only_reads: bool) -> String {
    if !only_reads {
        return "The call itself succeeded, so do not repeat it; use a tool that reads to get the rest.".to_owned();
    }
    let narrowing = plan.arguments.iter().filter(|argument| {
        !argument.hidden && matches!(argument.place, Place::Query | Place::Field)
    });
    let names: Vec<_> = narrowing
        .map(|argument| &argument.name)
        .take(MAX_NAMED + 1)
        .collect();
    let names = if names.len() > MAX_NAMED {
        "its arguments".to_owned()
    } else {
        quoted(names)
    };
    let fewer = plan
        .result_rules
        .selector
        .as_ref()
        .map(|argument| format!("select fewer fields with `{argument}`"));
    let less = (names != "none").then(|| format!("ask for less at a time with {names}"));
    match fewer
        .into_iter()
        .chain(less)
        .collect::<Vec<_>>()
        .join(", or ")
    {
        ways if ways.is_empty() => {
            "This tool cannot give the rest; look for one that asks for less.".to_owned()
        }
        ways => {
            format!("To get the rest, {ways}. A paging cursor here would skip what was left out.")
        }
    }
}
