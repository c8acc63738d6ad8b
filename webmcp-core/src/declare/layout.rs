//! Lays a handler's inputs out as one flat object of arguments.

use serde_json::{Map, Value, json};

use super::builder::ToolBuilder;
use super::inputs::{HeaderInput, Part, Source};
use crate::declare::Framework;
use crate::error::quoted;
use crate::http::header::{is_header_name, is_supplied};
use crate::http::template::Template;
use crate::schema::{Field, Schema, fields, is_list, is_scalar, without_null};
use crate::tool::{Argument, Encoding, Place};

#[derive(Default)]
pub(super) struct Layout {
    pub(super) arguments: Vec<(Argument, Value)>,
    pub(super) body: Option<Encoding>,
    /// Only a JSON body can be recursive or large, so only it brings definitions.
    defs: Map<String, Value>,
    pub(super) problems: Vec<String>,
}

impl Layout {
    pub(super) fn new(tool: &ToolBuilder, method: &str, template: &Template, framework: &Framework) -> Self {
        let mut layout = Self::default();
        let inputs = &tool.inputs;
        layout.add_path(template, inputs.parts.iter().filter(|part| part.source == Source::Path), framework);
        inputs.headers.iter().for_each(|header| layout.add_header(header));

        let bodiless = matches!(method, "GET" | "HEAD");
        let mut bodies = Vec::new();
        for part in &inputs.parts {
            match part.source {
                Source::Path => {}
                Source::Query { lists } => layout.add_pairs(tool, part, Place::Query, lists),
                Source::Form { lists } if bodiless && framework.reads_get_form_from_query => {
                    layout.add_pairs(tool, part, Place::Query, lists);
                }
                Source::Form { .. } | Source::Json => bodies.push(part),
            }
        }
        match bodies[..] {
            [] => {}
            [_] if bodiless => layout.problems.push(format!(
                "it reads a body on {method}, which browsers cannot send; use POST, or take the input as a query"
            )),
            [part @ Part { source: Source::Form { lists }, .. }] => {
                layout.body = Some(Encoding::Form);
                layout.add_pairs(tool, part, Place::Field, *lists);
            }
            [part] => layout.add_json(tool, part),
            _ => layout.problems.push("it reads the body twice; mark one extractor `#[webmcp(as = ())]`".to_owned()),
        }
        layout.rename(&tool.renames);
        layout.check_names();
        layout
    }

    /// The input schema that describes these arguments.
    pub(super) fn take_schema(&mut self) -> Schema {
        let required = self.arguments.iter().filter(|(argument, _)| argument.required);
        let required: Vec<_> = required.map(|(argument, _)| argument.name.clone()).collect();
        let properties = self.arguments.iter_mut().map(|(argument, schema)| (argument.name.clone(), schema.take()));
        let mut root = json!({ "type": "object", "additionalProperties": false });
        root["properties"] = Value::Object(properties.collect());
        if !required.is_empty() {
            root["required"] = required.into();
        }
        Schema { root, defs: std::mem::take(&mut self.defs) }
    }

    pub(super) fn add(&mut self, place: Place, field: Field, list: Option<&'static str>) {
        let Field { name, schema, required } = field;
        let argument = Argument { wire: name.clone(), name, place, required, shape: None, list };
        self.arguments.push((argument, schema));
    }

    fn add_path<'a>(&mut self, template: &Template, parts: impl Iterator<Item = &'a Part>, framework: &Framework) {
        let names: Vec<&str> = template.parameters().iter().map(|parameter| &*parameter.name).collect();
        let mut schemas = vec![json!({ "type": "string" }); names.len()];
        for part in parts {
            match path_types(&part.schema.root, &names, framework) {
                Ok(types) => {
                    types
                        .into_iter()
                        .for_each(|(index, schema)| schemas[index] = described(without_null(schema), part));
                }
                // An optional `Path` is how one handler serves routes with and without the parameter.
                Err(_) if part.optional && names.is_empty() => {}
                Err(cause) => self
                    .problems
                    .push(format!("its `Path` does not fit `{template}`: {cause}; make the type and the route agree")),
            }
        }
        for (name, schema) in names.into_iter().zip(schemas) {
            if !is_scalar(&schema) {
                self.problems.push(format!(
                    "the path parameter `{name}` is not a scalar; give it a string, number, boolean or unit enum type"
                ));
            }
            self.add(Place::Path, Field { name: name.to_owned(), schema, required: true }, None);
        }
    }

    fn add_header(&mut self, input: &HeaderInput) {
        let header = &input.header;
        let is_twin = |other: &Argument| other.place == Place::Header && other.wire.eq_ignore_ascii_case(header);
        if !is_header_name(header) {
            self.problems.push(format!("`{header}` is not a header name; correct it"));
        } else if is_supplied(header) {
            self.problems.push(format!(
                "the header `{header}` is a credential or is set by the transport, so agents cannot fill it in; \
                 remove the mapping, and mark an extractor that reads it `#[webmcp(as = ())]`"
            ));
        } else if self.arguments.iter().any(|(other, _)| is_twin(other)) {
            self.problems.push(format!("the header `{header}` is mapped twice; remove one mapping"));
        }
        let argument = Argument {
            name: input.argument.clone(),
            wire: header.clone(),
            place: Place::Header,
            required: input.required,
            shape: None,
            list: None,
        };
        self.arguments.push((argument, input.schema.clone()));
    }

    /// Adds the fields of a query or a form.
    fn add_pairs(&mut self, tool: &ToolBuilder, part: &Part, place: Place, lists: bool) {
        let what = if place == Place::Query { "query" } else { "form" };
        let Some(fields) = fields(&without_null(part.schema.root.clone())) else {
            return self.problems.push(format!(
                "its {what} is not a struct with known fields, so agents cannot tell what to send; \
                 list the fields in a struct, and name that in `#[webmcp(as = ..)]` on the parameter"
            ));
        };
        for Field { name, schema, required } in fields {
            let schema = without_null(schema);
            let list = is_list(&schema).then(|| {
                let joined = tool.inputs.joined.iter().find(|(other, _)| *other == name);
                joined.map_or("", |(_, separator)| separator)
            });
            if list.is_some() && !lists {
                self.problems.push(format!(
                    "the {what} field `{name}` is an array, which this extractor cannot read; use one that can, \
                     such as `axum_extra`'s, or give the field the schema of the text that it is parsed from"
                ));
            } else if list.is_none() && !is_scalar(&schema) {
                self.problems.push(format!(
                    "the {what} field `{name}` holds an object, which a {what} cannot carry; \
                     flatten it with `#[serde(flatten)]`, or move it to a JSON body"
                ));
            }
            // Two extractors may read one query, and share a field.
            if !self.arguments.iter().any(|(other, _)| other.place == place && other.wire == name) {
                self.add(place, Field { name, schema, required: required && !part.optional }, list);
            }
        }
    }

    fn add_json(&mut self, tool: &ToolBuilder, part: &Part) {
        self.body = Some(Encoding::Json);
        self.defs = part.schema.defs.clone();
        let root = &part.schema.root;
        let clashes = |field: &Field| self.arguments.iter().any(|(other, _)| other.name == field.name);
        // Flat arguments cannot say "either no body, or one with these fields".
        let needs_nesting =
            |field: &Field| (part.optional && field.required) || (tool.nest_body_on_clash && clashes(field));
        match fields(root).filter(|fields| !tool.nest_body && !fields.iter().any(needs_nesting)) {
            Some(fields) => fields.into_iter().for_each(|field| self.add(Place::Field, field, None)),
            None => {
                let required = !part.optional;
                self.add(
                    Place::Body,
                    Field { name: "body".to_owned(), schema: described(root.clone(), part), required },
                    None,
                );
            }
        }
    }

    /// Where two inputs share a name, the later is renamed, so the path keeps its own.
    fn rename(&mut self, renames: &[(String, String)]) {
        for (name, wire) in renames {
            match self.arguments.iter_mut().rfind(|(argument, _)| argument.name == *wire) {
                Some((argument, _)) => argument.name.clone_from(name),
                None => self.problems.push(format!(
                    "`rename` names `{wire}`, which is no input; the inputs are {}",
                    quoted(self.arguments.iter().map(|(argument, _)| &argument.name))
                )),
            }
        }
    }

    fn check_names(&mut self) {
        let mut seen = std::collections::HashMap::new();
        for (argument, _) in &self.arguments {
            let Some(earlier) = seen.insert(&argument.name, argument.place) else { continue };
            let name = &argument.name;
            let fix = match (earlier, argument.place) {
                (Place::Path, Place::Path) => "give the route's parameters different names".to_owned(),
                (_, Place::Field) if self.body == Some(Encoding::Json) => {
                    "add the option `nest_body`, which takes the body as one argument, `body`".to_owned()
                }
                _ => format!("add the option `rename = {{ other_name: \"{name}\" }}`"),
            };
            self.problems.push(format!(
                "the argument `{name}` comes from both the {} and the {}; {fix}",
                earlier.name(),
                argument.place.name()
            ));
        }
    }
}

/// Adds the doc comment of a parameter to an argument that it gives.
fn described(mut schema: Value, part: &Part) -> Value {
    if let (Some(text), Some(keywords)) = (&part.description, schema.as_object_mut()) {
        let own = keywords.get("description").and_then(Value::as_str).map(|own| format!("\n\n{own}"));
        keywords.insert("description".to_owned(), format!("{text}{}", own.unwrap_or_default()).into());
    }
    schema
}

/// Pairs the types in a `Path<T>` with the positions of the template's parameters.
fn path_types(schema: &Value, names: &[&str], framework: &Framework) -> Result<Vec<(usize, Value)>, String> {
    if let Some(fields) = fields(schema) {
        let locate = |field: Field| match names.iter().position(|name| *name == field.name) {
            Some(index) => Some(Ok((index, field.schema))),
            None => field.required.then(|| Err(format!("the route has no parameter `{}`", field.name))),
        };
        return fields.into_iter().filter_map(locate).collect();
    }
    let types = match (schema["type"].as_str(), schema["prefixItems"].as_array()) {
        (_, Some(items)) if framework.allows_short_path_tuples && items.len() < names.len() => {
            return Ok(items.iter().cloned().enumerate().collect());
        }
        (_, Some(items)) => items.clone(),
        // A map of all parameters.
        (Some("object"), _) if schema["additionalProperties"].is_object() => {
            vec![schema["additionalProperties"].clone(); names.len()]
        }
        (Some("null"), _) => return Ok(Vec::new()),
        _ => vec![schema.clone()],
    };
    if types.len() == names.len() {
        Ok(types.into_iter().enumerate().collect())
    } else {
        Err(format!("the type takes {} parameter(s) and the route has {}", types.len(), names.len()))
    }
}
