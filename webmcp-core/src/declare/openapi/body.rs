use mime::Mime;
use serde_json::Value;

use super::document::follow;
use super::operation::Operation;
use super::parameters::separator;
use crate::declare::inputs::{Inputs, Pairs, Part, Source};
use crate::error::quoted;
use crate::http::media::JSON;
use crate::schema::{Direction, Schema};

pub(super) fn declare(operation: &Operation<'_>, inputs: &mut Inputs) -> Result<(), String> {
    let body = follow(operation.document, &operation.own["requestBody"])?;
    let Some(content) = body["content"].as_object().filter(|content| !content.is_empty()) else { return Ok(()) };
    if matches!(operation.method, "get" | "head") && body["required"] != true {
        return Ok(());
    }
    let offered: Vec<(Mime, &Value)> =
        content.iter().filter_map(|(name, media)| Some((name.parse().ok()?, media))).collect();
    let find = |wanted: fn(&Mime) -> bool| offered.iter().find(|(name, _)| wanted(name));
    let json = find(|name| matches!(name.essence_str(), JSON | "*/*"))
        .or_else(|| find(|name| name.suffix() == Some(mime::JSON)));
    let Some((name, media)) = json.or_else(|| find(|name| name.subtype() == mime::WWW_FORM_URLENCODED)) else {
        return Err(format!(
            "its body is {}, and only JSON and URL-encoded forms can be sent; offer one of those, or leave it out",
            quoted(content.keys())
        ));
    };

    let mut schema =
        Schema::within(operation.document, media.get("schema").unwrap_or(&Value::Bool(true)), Direction::Input)?;
    // Many documents leave `required` out of a body that is required, so only a written `false` counts.
    let optional = body["required"] == false;
    if json.is_none() {
        let mut styles = std::collections::BTreeMap::new();
        for (field, encoding) in media["encoding"].as_object().into_iter().flatten() {
            let found = separator(encoding, &schema.root["properties"][field])
                .map_err(|cause| format!("the form field `{field}` {cause}"))?;
            styles.extend(found.map(|separator| (field.clone(), crate::tool::Style::List(separator))));
        }
        inputs.parts.push(Part { optional, styles, ..Part::new(Source::Form(Pairs::Lists), schema) });
        return Ok(());
    }
    // Here an object with no properties is free-form, where schemars would mean an empty struct.
    if schema.root["type"] == "object"
        && let Some(keywords) = schema.root.as_object_mut().filter(|keywords| !keywords.contains_key("properties"))
    {
        keywords.entry("additionalProperties").or_insert(true.into());
    }
    let own_type =
        (name.suffix() == Some(mime::JSON) && name.subtype() != mime::STAR).then(|| name.essence_str().to_owned());
    inputs.media_type = inputs.media_type.take().or(own_type);
    inputs.add(Source::Json, Ok(schema), optional);
    Ok(())
}
