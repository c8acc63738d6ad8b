//! Writes a request's body, in each [`Encoding`].

use super::pairs;
use super::value::Given;
use crate::http::json::push_json;
use crate::tool::{Encoding, Place, Plan};

/// The body, or none, which differs from an empty form.
pub(super) fn encode(plan: &Plan, given: &[Given<'_>]) -> Result<Option<Vec<u8>>, String> {
    let Some(encoding) = plan.body else { return Ok(None) };
    let fields = given.iter().filter(|given| given.argument.place == Place::Field);
    let whole = given.iter().find(|given| given.argument.place == Place::Body);
    let takes_whole = plan.arguments.iter().any(|argument| argument.place == Place::Body);
    Ok(match encoding {
        Encoding::Json if takes_whole => whole.map(|whole| whole.json.as_bytes().to_vec()),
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
        json.extend_from_slice(field.json.as_bytes());
    }
    json.push(b'}');
    json
}
