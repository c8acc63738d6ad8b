//! Chooses how a query or form value is serialized, based on its `style` and `explode` fields.

use serde_json::Value;

use super::node::{Node, is_spelling};
use crate::schema::{is_list, is_scalar, without_null};
use crate::tool::Style;

/// Returns the serialization style of a value.
///
/// `encoding` is a parameter, or the `encoding` entry of a form field. `by_default` is used for an
/// object if `encoding` has neither `style` nor `explode`.
pub(super) fn style(
    encoding: &Node<'_>,
    schema: &Value,
    by_default: Style,
) -> Result<Style, String> {
    let (name, explode) = (encoding.text("style"), encoding.flag("explode")?);
    let schema = without_null(schema.clone());
    let is_compound = !is_scalar(&schema);
    let separator = match name {
        None if is_compound && encoding.text("contentType").is_some_and(is_json) => {
            return Ok(Style::Json);
        }
        Some(name) if is_spelling(name, "deepObject") => return Ok(Style::Nested),
        Some(name) if is_spelling(name, "spaceDelimited") => " ",
        Some(name) if is_spelling(name, "pipeDelimited") => "|",
        Some(name) if !is_spelling(name, "form") => {
            return Err(encoding.error(&format!(
                "has the style `{name}`, which a query or a form cannot have; use `form` or `deepObject`"
            )));
        }
        _ => ",",
    };
    let separator = if explode.unwrap_or(separator == ",") {
        ""
    } else {
        separator
    };
    Ok(match schema["type"].as_str() {
        _ if is_list(&schema) => Style::List(separator),
        _ if !is_compound => Style::Plain,
        Some("object") if name.is_none() && explode.is_none() => by_default,
        Some("object") => Style::Members(separator),
        // OpenAPI does not define a format for other values, and servers commonly accept the nested
        // format.
        _ => Style::Nested,
    })
}

/// Returns a parameter's style if it is a list whose items are joined into one text, as in `tags=a,b`.
#[cfg(feature = "utoipa")]
pub(super) fn joined_list(parameter: &Value, schema: &Value) -> Option<Style> {
    let style = style(&Node::root(parameter), schema, Style::Plain).ok()?;
    matches!(style, Style::List(separator) if !separator.is_empty()).then_some(style)
}

pub(super) fn is_json(media_type: &str) -> bool {
    media_type
        .parse()
        .is_ok_and(|media| crate::http::media::is_json(&media))
}
