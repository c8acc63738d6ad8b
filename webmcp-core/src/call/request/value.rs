//! An argument's JSON value, and its conversion to plain text.

use std::borrow::Cow;

use crate::http::json::scan::text;
use crate::tool::Argument;

/// An argument with its value.
pub(super) struct ArgumentValue<'a> {
    pub(super) argument: &'a Argument,
    pub(super) json: Cow<'a, str>,
}

impl ArgumentValue<'_> {
    pub(super) fn scalar(&self) -> Result<Option<Cow<'_, str>>, String> {
        scalar(&self.json).map_err(|cause| self.invalid(&cause))
    }

    pub(super) fn invalid(&self, cause: &str) -> String {
        invalid(&self.argument.name, cause)
    }
}

pub(super) fn invalid(name: &str, cause: &str) -> String {
    format!("The argument `{name}` {cause}.")
}

/// Formats a value for a path, a query, a header or a form. Returns `None` for null.
pub(super) fn scalar(json: &str) -> Result<Option<Cow<'_, str>>, String> {
    match json.as_bytes().first() {
        Some(b'n') => Ok(None),
        Some(b'{' | b'[') => Err("must be a string, a number or a boolean".to_owned()),
        Some(b'"') => text(json)
            .map(Some)
            .ok_or_else(|| "is not well-formed Unicode".to_owned()),
        _ => Ok(Some(json.into())),
    }
}
