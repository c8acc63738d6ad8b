use std::borrow::Cow;

use crate::http::json::Str;
use crate::tool::Argument;

/// An argument with its value.
pub(super) struct Given<'a> {
    pub(super) argument: &'a Argument,
    pub(super) json: Cow<'a, str>,
}

impl Given<'_> {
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

/// A value as it is written in a path, a query, a header or a form. Null is nothing.
pub(super) fn scalar(json: &str) -> Result<Option<Cow<'_, str>>, String> {
    match json.as_bytes().first() {
        Some(b'n') => Ok(None),
        Some(b'{' | b'[') => Err("must be a string, a number or a boolean".to_owned()),
        Some(b'"') => match serde_json::from_str::<Str<'_>>(json) {
            Ok(text) => Ok(Some(text.0)),
            Err(_) => Err("is not well-formed Unicode".to_owned()),
        },
        _ => Ok(Some(whole_number(json).unwrap_or(Cow::Borrowed(json)))),
    }
}

/// `3.0` and `3e2` as integer parsers want them.
pub(super) fn whole_number(json: &str) -> Option<Cow<'_, str>> {
    const EXACT: f64 = (1_u64 << 53) as f64;
    if json.contains(['e', 'E']) {
        let number: f64 = json.parse().ok()?;
        (number.fract() == 0.0 && number.abs() < EXACT).then(|| number.to_string().into())
    } else {
        let (whole, fraction) = json.split_once('.')?;
        fraction.bytes().all(|digit| digit == b'0').then_some(whole.into())
    }
}
