//! Builds the message that the option `confirm` shows to the user.

use super::arguments::Arguments;
use crate::error::on_one_line;
use crate::json::abridge::{abridge, abridge_text};
use crate::json::scan::{canonical, text};
use crate::tool::{Bindings, Tool};

/// The question and the arguments that the user must confirm.
#[derive(Clone)]
pub(crate) struct Confirmation {
    pub(crate) question: String,
    /// The name and the whole JSON of each argument that the agent has given.
    pub(crate) arguments: Vec<(String, String)>,
}

impl Confirmation {
    /// Returns the question, then the tool's title, then a short line for each argument.
    pub(crate) fn message(&self, tool: &Tool) -> String {
        let lines = self
            .arguments
            .iter()
            .map(|(name, json)| format!("\n{name}: {}", on_one_line(&abridge(json))));
        format!(
            "{}\n\n{}{}",
            self.question,
            tool.title(),
            lines.collect::<String>()
        )
    }
}

/// Fills the arguments into the tool's `question`.
pub(super) fn build(
    tool: &Tool,
    question: &str,
    bound: &Bindings,
    arguments: &Arguments<'_>,
) -> Confirmation {
    let all = tool.plan().map_or(&[][..], |plan| &plan.arguments);
    let value = |name: &str| {
        let argument = all.iter().find(|argument| argument.name == name)?;
        let json = bound.value(argument).or_else(|| arguments.get(name))?;
        Some(match text(json) {
            Some(text) => abridge_text(&text),
            None => abridge(json),
        })
    };
    let mut pieces = question.split('{');
    let mut asked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}') {
            Some((name, rest)) => {
                asked.extend([&on_one_line(&value(name).unwrap_or_default()), rest]);
            }
            None => asked.extend(["{", piece]),
        }
    }
    let given = all.iter().filter_map(|argument| {
        // Show the canonical form, because an agent could otherwise hide text behind whitespace or
        // escapes.
        let mut json = String::new();
        canonical(arguments.get(&argument.name)?, &mut json);
        Some((argument.name.clone(), json))
    });
    if asked.is_empty() {
        asked = "Allow this call?".to_owned();
    }
    Confirmation {
        question: asked,
        arguments: given.collect(),
    }
}
