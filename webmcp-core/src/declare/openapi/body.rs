//! Converts an operation's request body into tool inputs.

use mime::Mime;
use serde_json::{Value, json};

use super::annotations::{annotate, share_example};
use super::node::Node;
use super::operation::Operation;
use super::schemas::Schemas;
use super::style::style;
use super::variants::{as_one_struct, is_family};
use crate::declare::inputs::{Inputs, Pairs, Part, Source};
use crate::declare::reads::File;
use crate::error::quoted;
use crate::http::media::{JSON, is_json, is_media_type, is_text, parse_media_type};
use crate::schema::keywords::describe;
use crate::schema::{Direction, Schema, fields, is_nullable, is_scalar, without_null};
use crate::tool::Style;

/// How a body is encoded, in order of preference. If an operation offers several kinds, the
/// earliest variant is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BodyKind {
    Json,
    SpecialJson,
    Form,
    Multipart,
    Text,
    Bytes,
}

fn kind(media: &Mime) -> Option<BodyKind> {
    Some(match media.essence_str() {
        JSON | "*/*" => BodyKind::Json,
        _ if is_json(media) => BodyKind::SpecialJson,
        "application/x-www-form-urlencoded" => BodyKind::Form,
        "multipart/form-data" => BodyKind::Multipart,
        _ if media.type_() == mime::MULTIPART => return None,
        _ if is_text(media) => BodyKind::Text,
        _ => BodyKind::Bytes,
    })
}

pub(super) fn declare<'a>(
    operation: &Operation<'a>,
    schemas: &mut Schemas<'a>,
    inputs: &mut Inputs,
) -> Result<(), String> {
    let body = operation.own.object("requestBody")?;
    let required = body.flag("required")?;
    if matches!(&*operation.method, "GET" | "HEAD") && required != Some(true) {
        return Ok(());
    }
    let content = body.object("content")?;
    if content.members().next().is_none() {
        let says_more = required == Some(true)
            || body.members().any(|(key, found)| {
                key != "content" && !key.starts_with("x-") && found.value.is_object()
            });
        return if says_more {
            Err(body.error("has no media type under `content`; add one, with its `schema`"))
        } else {
            Ok(())
        };
    }
    let offered = content.members().filter_map(|(name, media)| {
        let name = parse_media_type(name)?;
        Some((kind(&name)?, name, media))
    });
    let Some((kind, name, media)) = offered.min_by_key(|(kind, ..)| *kind) else {
        let names = quoted(content.members().map(|(name, _)| name));
        return Err(content.error(&format!(
            "has only {names}, which cannot be sent; offer JSON, a form, text or a file"
        )));
    };
    let media = body.follow(media)?;
    let is_file = name == "*/*"
        && media
            .get("schema")
            .is_ok_and(|schema| is_binary(schema.value()));
    let mut part = match kind {
        BodyKind::Json | BodyKind::SpecialJson if !is_file => {
            json_part(schema(&media, schemas)?, &media)
        }
        BodyKind::Form => form_part(Source::Form(Pairs::Lists), &media, schemas)?,
        BodyKind::Multipart => multipart_part(&media, schemas)?,
        BodyKind::Text => text_part(&name, &media, schemas)?,
        _ => {
            let mut file = file_schema()?;
            add_line(
                &mut file.root,
                format!(
                    "Media type: {}.",
                    quoted(content.members().map(|(name, _)| name))
                ),
            );
            Part::new(Source::Bytes, file)
        }
    };
    let is_parameter = |name: &str| {
        inputs
            .parts
            .iter()
            .any(|part| part.schema.root["properties"].get(name).is_some())
    };
    if matches!(
        part.source,
        Source::Json | Source::Form(_) | Source::Multipart
    ) {
        list_required(&mut part.schema.root, |name| {
            !is_parameter(name) && !schemas.may_be_read_only(name)
        });
    }
    // Many documents omit `required` from a body that is required. utoipa omits it from an optional
    // body, but also makes that body nullable.
    part.optional = required.map_or_else(|| is_nullable(&part.schema.root), |required| !required);
    part.description = body.text("description").map(str::to_owned);
    if matches!(
        kind,
        BodyKind::SpecialJson | BodyKind::Text | BodyKind::Bytes
    ) && !name.essence_str().contains('*')
    {
        let charset = if name.type_() == mime::TEXT && kind == BodyKind::Text {
            "; charset=utf-8"
        } else {
            ""
        };
        inputs
            .media_type
            .get_or_insert_with(|| format!("{}{charset}", name.essence_str()));
    }
    inputs.parts.push(part);
    Ok(())
}

/// Reads an OpenAPI 3.2 `querystring` parameter, which describes the whole query as a form.
pub(super) fn query_string<'a>(
    parameter: &Node<'a>,
    schemas: &mut Schemas<'a>,
) -> Result<Part, String> {
    let content = parameter.object("content")?;
    let form = content
        .members()
        .find(|(name, _)| name.parse().ok().and_then(|name| kind(&name)) == Some(BodyKind::Form));
    let (_, media) = form.ok_or_else(|| {
        parameter.error("is a query that is not URL-encoded, which cannot be sent")
    })?;
    form_part(
        Source::Query(Pairs::Lists),
        &parameter.follow(media)?,
        schemas,
    )
}

fn schema<'a>(media: &Node<'a>, schemas: &mut Schemas<'a>) -> Result<Schema, String> {
    match (
        media.written("schema"),
        ["properties", "items", "allOf"]
            .into_iter()
            .find_map(|key| media.written(key)),
    ) {
        (_, Some(stray)) => Err(stray.error("stands outside `schema`; move it there")),
        (Some(blank), _) if blank.value.is_null() => Err(blank
            .error("is blank, so the inputs are unknown; fill it in, or write `{}` for any value")),
        (Some(schema), _) => schemas.read(&schema),
        (None, None) => Ok(Schema {
            root: json!({}),
            ..Schema::default()
        }),
    }
}

fn json_part(mut schema: Schema, media: &Node<'_>) -> Part {
    if is_family(&schema.root)
        && let Some(flat) = as_one_struct(&schema)
    {
        schema.root = flat;
    }
    // In OpenAPI, an object without `properties` is free-form. In schemars output, it is an empty
    // struct.
    if schema.root["type"] == "object"
        && let Some(keywords) = schema
            .root
            .as_object_mut()
            .filter(|keywords| !keywords.contains_key("properties"))
    {
        keywords
            .entry("additionalProperties")
            .or_insert(true.into());
    }
    annotate(&mut schema.root, media);
    if fields(&schema.root).is_some() {
        share_example(&mut schema.root);
    }
    Part::new(Source::Json, schema)
}

/// Adds a property for each name that appears in `required` but not in `properties`. Such a name is
/// often a mistake in the document, so the new property is optional.
fn list_required(schema: &mut Value, may_be_input: impl Fn(&str) -> bool) {
    let Some(listed) = fields(schema).filter(|listed| !listed.is_empty()) else {
        return;
    };
    let Some(Value::Array(required)) = schema.get_mut("required") else {
        return;
    };
    let is_unlisted =
        |name: &str| listed.iter().all(|field| field.name != name) && may_be_input(name);
    let unlisted: Vec<_> = required
        .extract_if(.., |name| name.as_str().is_some_and(is_unlisted))
        .collect();
    unlisted
        .iter()
        .filter_map(Value::as_str)
        .for_each(|name| schema["properties"][name] = json!({}));
}

/// Returns the schema of a form or multipart body, or an error if its fields are unknown.
fn struct_schema<'a>(media: &Node<'a>, schemas: &mut Schemas<'a>) -> Result<Schema, String> {
    let mut schema = schema(media, schemas)?;
    schema.root = without_null(schema.root);
    if fields(&schema.root).is_none() {
        schema.root = as_one_struct(&schema).ok_or_else(|| {
            media.error("is a form whose fields are unknown; list them under `schema.properties`")
        })?;
    }
    annotate(&mut schema.root, media);
    share_example(&mut schema.root);
    Ok(schema)
}

fn form_part<'a>(
    source: Source,
    media: &Node<'a>,
    schemas: &mut Schemas<'a>,
) -> Result<Part, String> {
    let (mut part, encodings) = (
        Part::new(source, struct_schema(media, schemas)?),
        media.object("encoding")?,
    );
    for (name, field) in part.schema.root["properties"]
        .as_object()
        .into_iter()
        .flatten()
    {
        part.styles.insert(
            name.clone(),
            style(&encodings.get(name)?, field, Style::Nested)?,
        );
    }
    Ok(part)
}

fn multipart_part<'a>(media: &Node<'a>, schemas: &mut Schemas<'a>) -> Result<Part, String> {
    let (mut part, encodings) = (
        Part::new(Source::Multipart, struct_schema(media, schemas)?),
        media.object("encoding")?,
    );
    let Some(Value::Object(fields)) = part.schema.root.get_mut("properties") else {
        return Err(
            media.error("is a form whose fields are unknown; list them under `schema.properties`")
        );
    };
    for (name, field) in fields {
        let encoding = encodings.get(name)?;
        let media_type = encoding.text("contentType");
        let kind = media_type
            .and_then(|all| all.split(',').next()?.trim().parse().ok())
            .and_then(|first| kind(&first));
        *field = without_null(field.take());
        let has_items = field["type"] == "array" && field.get("items").is_some();
        // utoipa describes `Vec<u8>` as an array of integers, and puts a media type on the array.
        let is_whole = is_binary(field)
            || (kind == Some(BodyKind::Bytes) && field["items"]["type"] == "integer");
        let item = if has_items && !is_whole {
            &mut field["items"]
        } else {
            &mut *field
        };
        let declared = media_type
            .or(item["contentMediaType"].as_str())
            .and_then(first_exact_type);
        part.media_types
            .extend(declared.map(|declared| (name.clone(), declared)));
        // Since OpenAPI 3.1, bytes have no type.
        let is_untyped = ["type", "anyOf", "oneOf", "allOf", "$ref", "enum"]
            .iter()
            .all(|key| item.get(key).is_none());
        if is_whole
            || is_binary(item)
            || (is_untyped && matches!(kind, None | Some(BodyKind::Bytes)))
        {
            let mut file = file_schema()?.root;
            let media_type = media_type
                .or(item["contentMediaType"].as_str())
                .map(|name| format!("Media type: `{name}`."));
            item["description"]
                .as_str()
                .map(str::to_owned)
                .into_iter()
                .chain(media_type)
                .for_each(|line| add_line(&mut file, line));
            *item = file;
        } else if encoding.text("style").is_some() || encoding.flag("explode")?.is_some() {
            // A list of objects has no style but `deepObject`, so it stays one JSON part for each
            // item.
            let style = style(&encoding, field, Style::Plain)?;
            if style != Style::Nested || encoding.text("style").is_some() {
                part.styles.insert(name.clone(), style);
            }
        } else if matches!(kind, Some(BodyKind::Json | BodyKind::SpecialJson)) && !is_scalar(field)
        {
            part.styles.insert(name.clone(), Style::Json);
        }
    }
    Ok(part)
}

/// Returns the first media type in a list such as `image/*, text/csv` that has no wildcard.
fn first_exact_type(list: &str) -> Option<String> {
    let mut all = list
        .split(',')
        .filter_map(parse_media_type)
        .map(|media| media.to_string());
    all.find(|media| !media.contains('*') && is_media_type(media))
}

fn text_part<'a>(name: &Mime, media: &Node<'a>, schemas: &mut Schemas<'a>) -> Result<Part, String> {
    let mut schema = schema(media, schemas)?;
    let is_optional = is_nullable(&schema.root);
    schema.root = without_null(schema.root);
    if is_binary(&schema.root) || (schema.root.get("type").is_none() && is_scalar(&schema.root)) {
        schema.root = json!({ "type": "string" });
    } else if !is_scalar(&schema.root) {
        // The agent writes other structured formats, such as XML, as a string.
        schema.root = json!({ "type": "string", "contentMediaType": name.essence_str(), "contentSchema": schema.root });
    }
    annotate(&mut schema.root, media);
    if name.essence_str() != "text/plain" {
        add_line(
            &mut schema.root,
            format!("Media type: `{}`.", name.essence_str()),
        );
    }
    if is_optional {
        schema.root = json!({ "anyOf": [schema.root, { "type": "null" }] });
    }
    Ok(Part::new(Source::Text, schema))
}

fn is_binary(schema: &Value) -> bool {
    schema["format"] == "binary"
        || (schema.get("contentMediaType").is_some() && schema.get("contentEncoding").is_none())
}

fn file_schema() -> Result<Schema, String> {
    Schema::of::<File>(Direction::Input)
}

fn add_line(schema: &mut Value, line: String) {
    if let Some(keywords) = schema.as_object_mut() {
        describe(keywords, &[line]);
    }
}
