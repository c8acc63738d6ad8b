use serde_json::{Map, Value, json};

use super::document::{follow, items};
use super::operation::Operation;
use crate::declare::inputs::{Inputs, Pairs, Part, Source};
use crate::http::header::is_supplied;
use crate::schema::{Direction, Schema, is_list, is_scalar, without_null};
use crate::tool::{Credentials, Style};

/// What the caller sends, and an agent therefore need not.
#[derive(Clone, Copy)]
pub(crate) struct Supplied<'a> {
    pub(crate) credentials: Credentials,
    pub(crate) api_key_headers: &'a [String],
}

/// The parameters of one place, as the fields of a struct.
#[derive(Default)]
struct Fields {
    properties: Map<String, Value>,
    required: Vec<String>,
    styles: std::collections::BTreeMap<String, Style>,
}

impl Fields {
    fn add(&mut self, name: &str, schema: Value, required: bool) {
        self.properties.insert(name.to_owned(), schema);
        self.required.extend(required.then(|| name.to_owned()));
    }

    fn declare(self, source: Source, inputs: &mut Inputs) {
        let root = json!({ "type": "object", "properties": self.properties, "required": self.required });
        inputs.parts.push(Part { styles: self.styles, ..Part::new(source, Schema { root, defs: Map::new() }) });
    }
}

pub(super) fn declare(operation: &Operation<'_>, supplied: Supplied<'_>, inputs: &mut Inputs) {
    let document = operation.document;
    let mut parameters: Vec<&Value> = Vec::new();
    for parameter in items(&operation.item["parameters"]).chain(items(&operation.own["parameters"])) {
        match follow(document, parameter) {
            Ok(parameter) => {
                // The operation's own replaces the one that it inherits.
                parameters.retain(|other| (&other["name"], &other["in"]) != (&parameter["name"], &parameter["in"]));
                parameters.push(parameter);
            }
            Err(problem) => inputs.problems.push(problem),
        }
    }
    for mapped in inputs.headers.iter().filter(|mapped| is_api_key(document, "header", &mapped.header)) {
        let header = &mapped.header;
        inputs
            .problems
            .push(format!("the header `{header}` is a security scheme, which the caller supplies; remove the mapping"));
    }

    let (mut path, mut query) = (Fields::default(), Fields::default());
    for parameter in parameters {
        let (name, place) =
            (parameter["name"].as_str().unwrap_or_default(), parameter["in"].as_str().unwrap_or_default());
        let required = parameter["required"] == true;
        let added = match place {
            _ if name.is_empty() => Err("has no name; give it one".to_owned()),
            _ if is_api_key(document, place, name) => Ok(()),
            "path" => simple_schema(document, parameter).map(|schema| path.add(name, schema, true)),
            "query" => schema(document, parameter).and_then(|schema| {
                query
                    .styles
                    .extend(separator(parameter, &schema)?.map(|separator| (name.to_owned(), Style::List(separator))));
                query.add(name, schema, required);
                Ok(())
            }),
            "header" if supplied.api_key_headers.contains(&name.to_ascii_lowercase()) => Ok(()),
            "header" => add_header(document, parameter, name, inputs),
            "cookie" if required && supplied.credentials == Credentials::Omit => {
                Err("is required, and calls carry no cookies; opt in with `credentials(Credentials::SameOrigin)`"
                    .to_owned())
            }
            "cookie" => Ok(()),
            _ => Err("is not in the path, query, header or cookie; correct its `in`".to_owned()),
        };
        if let Err(cause) = added {
            inputs.problems.push(format!("the {place} parameter `{name}` {cause}"));
        }
    }
    path.declare(Source::Path, inputs);
    query.declare(Source::Query(Pairs::Lists), inputs);
}

fn add_header(document: &Value, parameter: &Value, name: &str, inputs: &mut Inputs) -> Result<(), String> {
    let required = parameter["required"] == true;
    match inputs.headers.iter_mut().find(|mapped| mapped.header.eq_ignore_ascii_case(name)) {
        Some(mapped) => {
            mapped.schema = without_null(simple_schema(document, parameter)?);
            mapped.required |= required;
            Ok(())
        }
        None if required && !is_supplied(name) => Err(format!(
            "is required but not mapped; select the operation with `operation_with(id, |tool| tool.header(\"input_name\", \"{name}\"))`"
        )),
        None => Ok(()),
    }
}

fn is_api_key(document: &Value, place: &str, name: &str) -> bool {
    let mut schemes = document["components"]["securitySchemes"].as_object().into_iter().flat_map(Map::values);
    schemes.any(|scheme| {
        scheme["in"] == place && scheme["name"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(name))
    })
}

fn schema(document: &Value, parameter: &Value) -> Result<Value, String> {
    if parameter.get("content").is_some() {
        return Err("is encoded by `content`, which is not supported; describe it with `schema`".to_owned());
    }
    let given = parameter.get("schema").unwrap_or(&Value::Bool(true));
    let mut schema =
        Schema::within(document, given, Direction::Input).map_err(|cause| format!("cannot be read: {cause}"))?.root;
    if let (Some(keywords), Some(text)) = (schema.as_object_mut(), parameter["description"].as_str()) {
        keywords.insert("description".to_owned(), text.into());
    }
    Ok(schema)
}

/// The schema of a path or header parameter.
fn simple_schema(document: &Value, parameter: &Value) -> Result<Value, String> {
    let schema = schema(document, parameter)?;
    match parameter["style"].as_str() {
        None | Some("simple") if is_scalar(&schema) => Ok(schema),
        None | Some("simple") => Err("is not a scalar, which is not supported; make it a string".to_owned()),
        Some(style) => Err(format!("has the style `{style}`, which is not supported; use `simple`")),
    }
}

/// What joins the items of a query or form field, unless it repeats its key. `encoding` is the
/// object with its `style` and `explode`.
pub(super) fn separator(encoding: &Value, schema: &Value) -> Result<Option<&'static str>, String> {
    let style = encoding["style"].as_str().unwrap_or("form");
    let separator = match style {
        "form" => ",",
        "spaceDelimited" => " ",
        "pipeDelimited" => "|",
        _ => return Err(format!("has the style `{style}`, which is not supported; use `form`")),
    };
    let explodes = encoding["explode"].as_bool().unwrap_or(style == "form");
    Ok((!explodes && is_list(&without_null(schema.clone()))).then_some(separator))
}
