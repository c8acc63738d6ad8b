//! An argument's JSON value, and its conversion to plain text.

use std::borrow::Cow;

use crate::json::scan::{items, text};
use crate::tool::{AgentMessage, Cause};
use crate::tool::{Argument, Style};

/// An argument with its value.
pub(super) struct ArgumentValue<'a> {
    pub(super) argument: &'a Argument,
    pub(super) json: Cow<'a, str>,
}

impl ArgumentValue<'_> {
    /// Formats the value as one text, in which a list's items are joined. Returns `None` for null.
    pub(super) fn text(&self) -> Result<Option<Cow<'_, str>>, AgentMessage> {
        let text = match self.argument.style {
            Style::List(separator) if self.json.starts_with('[') => {
                joined(&self.json, separator).map(|text| text.map(Cow::Owned))
            }
            _ => scalar(&self.json),
        };
        text.map_err(|cause| self.invalid(cause))
    }

    pub(super) fn invalid(&self, cause: impl Into<Cause>) -> AgentMessage {
        AgentMessage::invalid_argument(&self.argument.name, cause)
    }
}

/// Formats a value for a path, a query, a header or a form. Returns `None` for null.
pub(super) fn scalar(json: &str) -> Result<Option<Cow<'_, str>>, Cause> {
    match json.as_bytes().first() {
        Some(b'n') => Ok(None),
        Some(b'{' | b'[') => Err("must be a string, a number or a boolean".into()),
        Some(b'"') => text(json)
            .map(Some)
            .ok_or_else(|| "is not well-formed Unicode".into()),
        _ => Ok(Some(json.into())),
    }
}

/// Formats the items of an array, or the keys and values of an object.
pub(super) fn scalars(json: &str) -> Result<Vec<Cow<'_, str>>, Cause> {
    let texts: Option<_> = items(json)
        .map(|item| scalar(item).ok().flatten())
        .collect();
    texts.ok_or_else(|| "must hold only strings, numbers or booleans".into())
}

/// Joins the [`scalars`] of an array or an object. Returns `None` if it has none.
pub(super) fn joined(json: &str, separator: &str) -> Result<Option<String>, Cause> {
    let texts = scalars(json)?;
    if texts.iter().any(|text| text.contains(separator)) {
        return Err(format!(
            "cannot have an item that contains `{separator}`, which separates the items"
        )
        .into());
    }
    Ok((!texts.is_empty()).then(|| texts.join(separator)))
}
