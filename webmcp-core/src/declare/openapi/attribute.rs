//! Adds the inputs that a handler's `#[utoipa::path]` lists, wherever its types say nothing.

use serde_json::{Value, json};

use super::body;
use super::corrections::OptionalGroups;
use super::fragment::Fragment;
use super::node::Node;
use super::operation::Operation;
use super::schemas::Schemas;
use super::style::{joined_list, style};
use crate::declare::ToolBuilder;
use crate::declare::inputs::{Inputs, Pairs, Part, Source};
use crate::http::template::Template;
use crate::schema::{Direction, Field, Schema, fields, is_nullable, is_scalar, without_null};
use crate::tool::Style;

impl ToolBuilder {
    pub(crate) fn add_inputs_of_attribute(&mut self, method: &str, route: &Template) {
        let Some(operation) = self.origin.neighbour.operation.take() else {
            return;
        };
        // The attribute's path may have other names for the route's parameters.
        let own_path = self
            .origin
            .neighbour
            .path
            .as_deref()
            .and_then(|path| Template::parse(path).ok());
        let in_path: Vec<_> = own_path
            .iter()
            .chain([route])
            .flat_map(Template::parameters)
            .map(|parameter| &*parameter.name)
            .collect();
        let added = add_parameters(&operation, &in_path, &mut self.inputs)
            .and_then(|()| add_body(&operation, method, &mut self.inputs));
        self.inputs.errors.extend(
            added
                .err()
                .map(|cause| format!("its `#[utoipa::path]` cannot be used: {cause}")),
        );
    }
}

fn add_parameters(
    operation: &Fragment,
    in_path: &[&str],
    inputs: &mut Inputs,
) -> Result<(), String> {
    let is_in_route = |parameter: &Value| in_path.iter().any(|name| parameter["name"] == *name);
    // utoipa puts a parameter into the path if nothing says where it is.
    let place_of = |parameter: &'_ Value| match parameter["in"].as_str() {
        Some("path") if is_in_route(parameter) => "path",
        Some("path" | "query" | "querystring") => "query",
        Some("header") => "header",
        _ => "cookie",
    };
    let parameters = || {
        operation.root["parameters"]
            .as_array()
            .into_iter()
            .flatten()
    };
    let read = |place: &str, warnings: &mut Vec<String>| {
        let in_place = parameters().filter(|parameter| place_of(parameter) == place);
        operation
            .of_parameters(in_place, |parameter| parameter["in"] == "querystring")?
            .schema(Direction::Input, OptionalGroups::Flat, warnings)
    };
    let fields_of = |schema: &Schema| fields(&schema.root).unwrap_or_default();

    inputs.documented_path = fields_of(&read("path", &mut Vec::new())?)
        .into_iter()
        .filter(|field| is_scalar(&field.schema))
        .map(|field| (field.name, without_null(field.schema)))
        .collect();
    for Field {
        name,
        schema,
        required,
    } in fields_of(&read("header", &mut Vec::new())?)
    {
        for mapped in inputs
            .headers
            .iter_mut()
            .filter(|mapped| mapped.header.eq_ignore_ascii_case(&name))
        {
            mapped.required |= required;
            if let (None, Some(description)) =
                (mapped.schema.get("description"), schema.get("description"))
            {
                mapped.schema["description"] = description.clone();
            }
        }
    }
    for part in inputs
        .parts
        .iter_mut()
        .filter(|part| matches!(part.source, Source::Query(_)))
    {
        for parameter in parameters().filter(|parameter| place_of(parameter) == "query") {
            let name = parameter["name"].as_str().unwrap_or_default();
            if let Some(joined) = joined_list(parameter, &part.schema.root["properties"][name]) {
                part.styles.entry(name.to_owned()).or_insert(joined);
            }
        }
    }
    if !inputs.has_query_keys() && !inputs.is_query_closed {
        let mut query = read("query", &mut inputs.warnings)?;
        // utoipa requires every parameter that it takes for a part of the path, even an `Option`.
        let required = fields_of(&query)
            .into_iter()
            .filter(|field| field.required && !is_nullable(&field.schema));
        query.root["required"] = required.map(|field| field.name).collect();
        if !fields_of(&query).is_empty() {
            let mut part = Part::new(Source::Query(Pairs::Lists), query);
            for parameter in parameters().filter(|parameter| parameter["in"] == "query") {
                let name = parameter["name"].as_str().unwrap_or_default();
                let schema = without_null(part.schema.root["properties"][name].clone());
                part.styles.insert(
                    name.to_owned(),
                    style(&Node::root(parameter), &schema, Style::Members(""))?,
                );
            }
            inputs.add_for_any_extractor(part);
        }
    }
    Ok(())
}

fn add_body(operation: &Fragment, method: &str, inputs: &mut Inputs) -> Result<(), String> {
    let typed = inputs
        .parts
        .iter()
        .position(|part| !matches!(part.source, Source::Path | Source::Query(_)));
    let body = &operation.root["requestBody"];
    // A body on a GET is a mistake in the attribute, because the handler's types would show a real
    // one.
    if body.is_null()
        || inputs.is_body_closed
        || matches!(method, "GET" | "HEAD")
        || typed.is_some_and(|index| !says_nothing(&inputs.parts[index]))
    {
        return Ok(());
    }
    let body = operation
        .with_root(body.clone())
        .corrected(OptionalGroups::AllOrNone);
    let mut document = body.document(&mut inputs.warnings)?;
    document["requestBody"] = body.root;
    let root = Node::root(&document);
    let operation = Operation {
        item: root.clone(),
        own: root,
        method: method.to_owned(),
        path: "",
    };
    let (mut schemas, mut documented) = (Schemas::new(&document), Inputs::default());
    body::declare(&operation, &mut schemas, &mut documented)?;
    let Some(mut part) = documented.parts.pop() else {
        return Ok(());
    };

    // Apps write `content = String` for JSON of which they know nothing.
    if part.source == Source::Json && part.schema.root["type"] == "string" {
        part.schema.root = json!({});
    }
    if let Some(index) = typed {
        let own = &inputs.parts[index];
        let is_readable = match own.source {
            Source::Json => part.source == Source::Json,
            Source::Form(_) => matches!(part.source, Source::Form(_)),
            _ => true,
        };
        if !is_readable || says_nothing(&part) && part.source == own.source {
            return Ok(());
        }
        part.description = own.description.clone().or(part.description);
        inputs.parts.remove(index);
    }
    inputs.add_for_any_extractor(part);
    inputs.media_type = inputs.media_type.take().or(documented.media_type);
    inputs.shared = Some(schemas.share());
    Ok(())
}

/// Returns true if a body's type leaves its content open, as `Bytes` and `Json<Value>` do.
fn says_nothing(part: &Part) -> bool {
    let root = &part.schema.root;
    let is_open = match part.source {
        Source::Text | Source::Bytes => true,
        _ => {
            ["properties", "items", "anyOf", "oneOf", "$ref"]
                .iter()
                .all(|keyword| root.get(keyword).is_none())
                && matches!(root["type"].as_str(), None | Some("object"))
        }
    };
    is_open && !part.is_stand_in
}
