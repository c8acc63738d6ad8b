//! Builds the message that the option `confirm` shows to the user.

use super::arguments::Arguments;
use crate::error::{on_one_line, start_of};
use crate::http::json::scan::text;
use crate::tool::{Bindings, Tool};

/// How much of one value the user is shown.
const MAX_VALUE_BYTES: usize = 500;

/// Returns the question, then the tool's title, then a line for each argument.
pub(super) fn message(
    tool: &Tool,
    question: &str,
    bound: &Bindings,
    arguments: &Arguments<'_>,
) -> String {
    let all = tool.plan().map_or(&[][..], |plan| &plan.arguments);
    let value = |name: &str| {
        let argument = all.iter().find(|argument| argument.name == name)?;
        bound.path_text(argument).map(str::to_owned).or_else(|| {
            let json = bound.value(argument).or_else(|| arguments.get(name))?;
            Some(text(json).unwrap_or(json.into()).into_owned())
        })
    };
    let mut pieces = question.split('{');
    let mut asked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}') {
            Some((name, rest)) => asked.extend([&shown(&value(name).unwrap_or_default()), rest]),
            None => asked.extend(["{", piece]),
        }
    }
    let given = all.iter().filter_map(|argument| {
        Some(format!(
            "\n{}: {}",
            argument.name,
            shown(arguments.get(&argument.name)?)
        ))
    });
    let asked = if asked.is_empty() {
        "Allow this call?"
    } else {
        &asked
    };
    format!("{asked}\n\n{}{}", tool.title(), given.collect::<String>())
}

fn shown(value: &str) -> String {
    on_one_line(&start_of(value, MAX_VALUE_BYTES))
}
