//! Writes a request's body, in each [`Encoding`].

use super::pairs;
use super::value::{Given, whole_number};
use crate::http::json::push_json;
use crate::tool::{Encoding, Place, Plan};

/// The body, or none, which differs from an empty form.
pub(super) fn encode(plan: &Plan, given: &[Given<'_>]) -> Result<Option<Vec<u8>>, String> {
    let Some(encoding) = plan.body else { return Ok(None) };
    let fields = given.iter().filter(|given| given.argument.place == Place::Field);
    let whole = given.iter().find(|given| given.argument.place == Place::Body);
    let takes_whole = plan.arguments.iter().any(|argument| argument.place == Place::Body);
    Ok(match encoding {
        Encoding::Json if takes_whole => whole.map(|whole| json_value(whole).into_owned().into_bytes()),
        Encoding::Json => Some(json_object(fields)),
        Encoding::Form => Some(pairs::encode(fields)?.into_bytes()),
    })
}

fn json_object<'a>(fields: impl Iterator<Item = &'a Given<'a>> + Clone) -> Vec<u8> {
    let size: usize = fields.clone().map(|field| field.argument.wire.len() + field.json.len() + 4).sum();
    let mut json = Vec::with_capacity(size + 2);
    json.push(b'{');
    for (index, field) in fields.enumerate() {
        if index > 0 {
            json.push(b',');
        }
        push_json(&mut json, &field.argument.wire);
        json.push(b':');
        json.extend_from_slice(json_value(field).as_bytes());
    }
    json.push(b'}');
    json
}

/// A value as it was written, except that JSON Schema counts `3.0` as an integer and serde does not.
fn json_value<'a>(given: &'a Given<'_>) -> std::borrow::Cow<'a, str> {
    given.argument.is_integer.then(|| whole_number(&given.json)).flatten().unwrap_or((*given.json).into())
}
