//! Writes a request's body, in each [`Encoding`].

use super::file::{DecodedFile, Gap};
use super::value::ArgumentValue;
use super::{multipart, pairs};
use crate::tool::AgentMessage;
use crate::tool::{Bindings, Encoding, Place, Plan};

#[derive(Debug, Clone)]
pub(crate) struct Body {
    /// The media type, if it is not the one that all of the tool's requests have.
    own_type: Option<String>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) gap: Option<Box<Gap>>,
}

impl Body {
    pub(crate) fn content_type<'a>(&'a self, plan: &'a Plan) -> &'a str {
        self.own_type
            .as_deref()
            .or(plan.content_type())
            .unwrap_or_default()
    }

    /// Returns the body's media type, the bytes before its gap and those after it. The label of the upload
    /// counts only where neither the agent nor the tool gives one.
    #[cfg(feature = "sign-in")]
    pub(crate) fn around_gap(
        mut self,
        plan: &Plan,
        uploaded: super::FileLabel,
    ) -> Option<(String, Vec<u8>, Vec<u8>)> {
        let Gap {
            position,
            argument,
            mut label,
        } = *self.gap.take()?;
        let is_multipart = plan.body == Some(Encoding::Multipart);
        let declared = if is_multipart {
            &argument.media_type
        } else {
            &plan.media_type
        };
        label.name = label.name.or(uploaded.name);
        label.media_type = label
            .media_type
            .or_else(|| declared.clone())
            .or(uploaded.media_type);
        let after = self.bytes.split_off(position);
        if is_multipart {
            self.bytes
                .extend(multipart::file_head(&argument, &label).into_bytes());
        } else {
            self.own_type = label.media_type;
        }
        Some((self.content_type(plan).to_owned(), self.bytes, after))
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
    let mut gap = None;
    let (bytes, own_type) = match (encoding, whole) {
        (Encoding::Form, _) => (pairs::encode(plan, bound, fields)?.into_bytes(), None),
        (Encoding::Multipart, _) => {
            let (bytes, boundary);
            (bytes, boundary, gap) = multipart::encode(plan, bound, fields)?;
            (bytes, Some(format!("{content_type}; boundary={boundary}")))
        }
        (Encoding::Json, Some(whole)) => (whole.json.as_bytes().to_vec(), None),
        (Encoding::Text, Some(whole)) => (
            whole.text()?.unwrap_or_default().into_owned().into_bytes(),
            None,
        ),
        (Encoding::File, Some(whole)) => {
            let file = DecodedFile::read(&whole.json).map_err(|cause| whole.invalid(cause))?;
            if file.content.is_none() {
                gap = Some(Gap {
                    position: 0,
                    argument: whole.argument.clone(),
                    label: file.label.clone(),
                });
            }
            (file.content.unwrap_or_default(), file.label.media_type)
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
    Ok(Some(Body {
        own_type,
        bytes,
        gap: gap.map(Box::new),
    }))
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
