//! Writes a request's body, in each [`Encoding`].

use super::file::DecodedFile;
use super::value::ArgumentValue;
use super::{multipart, pairs};
use crate::tool::AgentMessage;
use crate::tool::{Bindings, Encoding, Place, Plan};

#[derive(Debug, Clone)]
pub(crate) struct Body {
    /// The media type, if it is not the one that all of the tool's requests have.
    own_type: Option<String>,
    pub(crate) bytes: Vec<u8>,
}

impl Body {
    pub(crate) fn content_type<'a>(&'a self, plan: &'a Plan) -> &'a str {
        self.own_type
            .as_deref()
            .or(plan.content_type())
            .unwrap_or_default()
    }
}

/// Encodes the request body. Returns `None` for no body, which is not the same as an empty form.
pub(super) fn encode(
    plan: &Plan,
    bound: &Bindings,
    given: &[ArgumentValue<'_>],
) -> Result<Option<Body>, AgentMessage> {
    let (Some(encoding), Some(content_type)) = (plan.body, plan.content_type()) else {
        return Ok(None);
    };
    let fields = given
        .iter()
        .filter(|given| given.argument.place == Place::Field);
    let whole = given
        .iter()
        .find(|given| given.argument.place == Place::Body);
    let (bytes, own_type) = match (encoding, whole) {
        (Encoding::Form, _) => (pairs::encode(plan, bound, fields)?.into_bytes(), None),
        (Encoding::Multipart, _) => {
            let (bytes, boundary) = multipart::encode(plan, bound, fields)?;
            (bytes, Some(format!("{content_type}; boundary={boundary}")))
        }
        (Encoding::Json, Some(whole)) => (whole.json.as_bytes().to_vec(), None),
        (Encoding::Text, Some(whole)) => (
            whole.text()?.unwrap_or_default().into_owned().into_bytes(),
            None,
        ),
        (Encoding::File, Some(whole)) => {
            let file = DecodedFile::read(&whole.json).map_err(|cause| whole.invalid(cause))?;
            (file.content, file.media_type)
        }
        (_, None)
            if plan
                .arguments
                .iter()
                .any(|argument| argument.place == Place::Body) =>
        {
            return Ok(None);
        }
        (_, None) => (json_object(fields), None),
    };
    Ok(Some(Body { own_type, bytes }))
}

fn json_object<'a>(fields: impl Iterator<Item = &'a ArgumentValue<'a>> + Clone) -> Vec<u8> {
    let size: usize = fields
        .clone()
        .map(|field| field.argument.json_key.len() + field.json.len() + 2)
        .sum();
    // A vector with no spare capacity converts to `Bytes` without another allocation.
    let mut json = Vec::with_capacity(size.max(1) + 1);
    json.push(b'{');
    for (index, field) in fields.enumerate() {
        if index > 0 {
            json.push(b',');
        }
        json.extend_from_slice(field.argument.json_key.as_bytes());
        json.push(b':');
        json.extend_from_slice(field.json.as_bytes());
    }
    json.push(b'}');
    json
}
