//! Flattens a handler's inputs into a single object of arguments.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::naming;
use super::output::selector;
use super::path::types_in_template;
use crate::declare::Framework;
use crate::declare::builder::ToolBuilder;
use crate::declare::file::take_file_mark;
use crate::declare::inputs::{HeaderInput, Inputs, Pairs, Part, Source};
use crate::http::header::{is_header_name, is_supplied};
use crate::http::template::Template;
use crate::schema::keywords::{READ_ONLY_NAMES, is_annotation};
use crate::schema::{Field, Schema, fields, is_list, is_scalar, without_null};
use crate::tool::{Argument, Encoding, Place, Style};

#[derive(Default)]
pub(super) struct Layout {
    pub(super) arguments: Vec<(Argument, Value)>,
    pub(super) body: Option<Encoding>,
    /// The names of the body's `readOnly` fields, if the body is flattened into arguments.
    pub(super) read_only: Vec<String>,
    /// The argument name of the body, if `hide` removed that argument.
    pub(super) hidden_body: Option<String>,
    defs: Map<String, Value>,
    pub(super) errors: Vec<String>,
}

impl Layout {
    pub(super) fn new(
        tool: &ToolBuilder,
        method: &str,
        template: &Template,
        framework: &Framework,
    ) -> Self {
        let mut layout = Self::default();
        let inputs = &tool.inputs;
        layout.add_path(template, inputs, framework);
        inputs
            .headers
            .iter()
            .for_each(|header| layout.add_header(header));

        let bodiless = matches!(method, "GET" | "HEAD");
        let mut bodies = Vec::new();
        for part in &inputs.parts {
            layout.defs.extend(part.schema.defs.clone());
            match part.source {
                Source::Path => {}
                // If the tool names a map's keys elsewhere, those keys become the arguments.
                Source::Query(_) if is_map(&part.schema.root) && inputs.has_query_keys() => {}
                Source::Query(pairs) => layout.add_pairs(part, Place::Query, pairs),
                Source::Form(pairs) if bodiless && framework.reads_get_form_from_query => {
                    layout.add_pairs(part, Place::Query, pairs);
                }
                _ => bodies.push(part),
            }
        }
        match bodies[..] {
            [] => {}
            [_] if bodiless => layout.errors.push(format!(
                "it reads a body on {method}, which browsers cannot send; use POST, or take the input as a query"
            )),
            [part] => layout.add_body(tool, part),
            _ => layout.errors.push("it reads the body twice; mark one extractor `#[webmcp(as = ())]`".to_owned()),
        }
        let arguments = layout
            .arguments
            .iter_mut()
            .map(|(argument, _)| argument)
            .collect();
        layout.errors.extend(naming::name(
            arguments,
            &tool.arguments.renames,
            tool.origin.is_from_document,
        ));
        for (name, description) in &tool.arguments.descriptions {
            layout.describe(name, description);
        }
        for path in &tool.arguments.hidden {
            layout.hide(path.as_str());
        }
        selector(&tool.results)
            .into_iter()
            .for_each(|selector| layout.add_selector(selector));
        layout
    }

    /// Moves the arguments' schemas out of the layout, and returns them as one input schema.
    pub(super) fn take_schema(&mut self) -> Schema {
        let required = self
            .arguments
            .iter()
            .filter(|(argument, _)| argument.required);
        let required: Vec<_> = required
            .map(|(argument, _)| argument.name.clone())
            .collect();
        let shown = self
            .arguments
            .iter_mut()
            .filter(|(argument, _)| !argument.hidden);
        let properties = shown.map(|(argument, schema)| (argument.name.clone(), schema.take()));
        let mut root = json!({ "type": "object", "additionalProperties": false });
        root["properties"] = Value::Object(properties.collect());
        if !required.is_empty() {
            root["required"] = required.into();
        }
        Schema {
            root,
            defs: std::mem::take(&mut self.defs),
        }
    }

    /// Returns the positions of the arguments: those of the path and the headers, and then the others as the app
    /// declares them. If only a schema is known, it still lists its required fields in that order.
    pub(super) fn declared_order(&self, inputs: &Inputs) -> Vec<usize> {
        let required = inputs
            .parts
            .iter()
            .filter_map(|part| part.schema.root["required"].as_array())
            .flatten();
        let names = inputs
            .field_order
            .iter()
            .map(String::as_str)
            .chain(required.filter_map(Value::as_str));
        let mut order: Vec<_> = (0..self.arguments.len()).collect();
        order.sort_by_cached_key(|&index| match &self.arguments[index].0 {
            Argument {
                place: Place::Path | Place::Header,
                ..
            } => 0,
            argument => names
                .clone()
                .position(|name| name == argument.wire)
                .map_or(usize::MAX, |position| position + 1),
        });
        order
    }

    pub(super) fn add(&mut self, place: Place, field: Field, style: Style) {
        let Field {
            name,
            schema,
            required,
        } = field;
        let argument = Argument {
            wire: name.clone(),
            json_key: String::new(),
            name,
            place,
            required,
            hidden: false,
            tenant: None,
            shape: None,
            style,
            media_type: None,
        };
        self.arguments.push((argument, schema));
    }

    fn describe(&mut self, name: &str, description: &str) {
        match self
            .arguments
            .iter_mut()
            .find(|(argument, _)| argument.name == name)
        {
            Some((_, schema)) => schema["description"] = description.into(),
            None => self.errors.push(format!(
                "`describe` names `{name}`, which is no argument; correct the name"
            )),
        }
    }

    /// Hides the argument with this name, if it exists.
    fn hide(&mut self, name: &str) {
        match self
            .arguments
            .iter()
            .position(|(argument, _)| argument.name == name)
        {
            Some(index) if self.arguments[index].0.required => self.errors.push(format!(
                "`hide` names `{name}`, which the handler needs; let a provider `bind` it instead"
            )),
            Some(index) if self.arguments[index].0.place == Place::Body => {
                self.hidden_body = Some(self.arguments.remove(index).0.name);
                self.body = None;
            }
            Some(index) => self.arguments[index].0.hidden = true,
            None => {}
        }
    }

    fn add_selector(&mut self, selector: Field) {
        if self
            .arguments
            .iter()
            .any(|(other, _)| other.name == selector.name)
        {
            let name = &selector.name;
            self.errors.push(format!(
                "the handler has an input `{name}` of its own; choose another name, as in `fields = \"select\"`"
            ));
        }
        self.add(Place::Result, selector, Style::Plain);
    }

    fn add_path(&mut self, template: &Template, inputs: &Inputs, framework: &Framework) {
        let names: Vec<&str> = template
            .parameters()
            .iter()
            .map(|parameter| &*parameter.name)
            .collect();
        let documented = |name: &str| inputs.documented_path.get(name);
        let mut schemas: Vec<_> = names
            .iter()
            .map(|name| {
                documented(name)
                    .cloned()
                    .unwrap_or_else(|| json!({ "type": "string" }))
            })
            .collect();
        let mut styles = BTreeMap::<String, Style>::new();
        for part in inputs
            .parts
            .iter()
            .filter(|part| part.source == Source::Path)
        {
            styles.extend(part.styles.clone());
            match types_in_template(&part.schema.root, template, framework) {
                Ok(types) => {
                    types
                        .into_iter()
                        .for_each(|(index, schema)| schemas[index] = described(without_null(schema), part));
                }
                // An optional `Path` lets one handler serve routes with and without the parameter.
                Err(_) if part.optional && names.is_empty() => {}
                Err(cause) => self
                    .errors
                    .push(format!("its `Path` does not fit `{template}`: {cause}; make the type and the route agree")),
            }
        }
        for (name, mut schema) in names.into_iter().zip(schemas) {
            if let (Some(keywords), Some(description)) = (
                schema.as_object_mut(),
                documented(name).and_then(|own| own.get("description")),
            ) {
                keywords
                    .entry("description")
                    .or_insert_with(|| description.clone());
            }
            let style = styles.get(name).copied().unwrap_or(Style::Plain);
            if style == Style::Plain && !is_scalar(&schema) {
                self.errors.push(format!(
                    "the path parameter `{name}` is not a scalar; give it a string, number, boolean or unit enum type"
                ));
            }
            self.add(
                Place::Path,
                Field {
                    name: name.to_owned(),
                    schema,
                    required: true,
                },
                style,
            );
        }
    }

    fn add_header(&mut self, input: &HeaderInput) {
        let header = &input.header;
        let is_twin = |other: &Argument| {
            other.place == Place::Header && other.wire.eq_ignore_ascii_case(header)
        };
        if !is_header_name(header) {
            self.errors.push(format!(
                "`{header}` is not a header name; use letters, digits and `-`"
            ));
        } else if is_supplied(header) {
            self.errors.push(format!(
                "the header `{header}` is a credential or is set by the transport, so agents cannot fill it in; \
                 remove the mapping, and mark an extractor that reads it `#[webmcp(as = ())]`"
            ));
        } else if self.arguments.iter().any(|(other, _)| is_twin(other)) {
            self.errors.push(format!(
                "the header `{header}` is mapped twice; remove one mapping"
            ));
        }
        let argument = Argument {
            name: input.argument.clone(),
            wire: header.clone(),
            json_key: String::new(),
            place: Place::Header,
            required: input.required,
            hidden: false,
            tenant: None,
            shape: None,
            style: if is_list(&input.schema) {
                Style::List(",")
            } else {
                Style::Plain
            },
            media_type: None,
        };
        self.arguments.push((argument, input.schema.clone()));
    }

    /// Adds the fields of a query or a form.
    fn add_pairs(&mut self, part: &Part, place: Place, pairs: Pairs) {
        let what = if place == Place::Query {
            "query"
        } else {
            "form"
        };
        let mut root = without_null(part.schema.root.clone());
        let other_keys = take_other_keys(&mut root);
        let Some(fields) = fields(&root) else {
            return self.errors.push(format!(
                "its {what} is not a struct with known fields, so agents cannot tell what to send; \
                 list the fields in a struct, and name that in `#[webmcp(as = ..)]` on the parameter"
            ));
        };
        for Field {
            name,
            schema,
            required,
        } in fields
        {
            let schema = without_null(schema);
            let style = match pairs {
                _ if part.styles.contains_key(&name) => part.styles[&name],
                _ if is_scalar(&schema) && !is_list(&schema) => Style::Plain,
                Pairs::Nested => Style::Nested,
                Pairs::Lists if is_list(&schema) => Style::List(""),
                _ if is_list(&schema) => {
                    self.errors.push(format!(
                        "the {what} field `{name}` is an array, which this extractor cannot read; use one that can, \
                         such as `axum_extra`'s, or give the field the schema of the text that it is parsed from"
                    ));
                    Style::Plain
                }
                _ => {
                    self.errors.push(format!(
                        "the {what} field `{name}` holds an object, which this extractor cannot read; flatten it with \
                         `#[serde(flatten)]`, or use one that can, such as serde_qs's, with `reads::NestedQuery` or `NestedForm`"
                    ));
                    Style::Plain
                }
            };
            // Two extractors may read the same query and have a field in common.
            if !self
                .arguments
                .iter()
                .any(|(other, _)| other.place == place && other.wire == name)
            {
                self.add(
                    place,
                    Field {
                        name,
                        schema,
                        required: required && !part.optional,
                    },
                    style,
                );
            }
        }
        if let Some(value) = other_keys {
            let description = format!("Any other keys of the {what}, each with its value.");
            let schema = json!({ "type": "object", "additionalProperties": value, "description": part.description.clone().unwrap_or(description) });
            self.add(
                place,
                Field {
                    name: what.to_owned(),
                    schema,
                    required: false,
                },
                Style::Members(""),
            );
        }
    }

    fn add_body(&mut self, tool: &ToolBuilder, part: &Part) {
        self.body = Some(match part.source {
            Source::Form(_) => Encoding::Form,
            Source::Text => Encoding::Text,
            Source::Bytes => Encoding::File,
            Source::Multipart => Encoding::Multipart,
            _ => Encoding::Json,
        });
        match part.source {
            Source::Form(pairs) => self.add_pairs(part, Place::Field, pairs),
            Source::Text | Source::Bytes => self.add_whole(part),
            Source::Multipart => self.add_parts(part),
            _ => self.add_json(tool, part),
        }
        if self
            .arguments
            .iter()
            .all(|(argument, _)| argument.place != Place::Body)
        {
            let names = part.schema.root[READ_ONLY_NAMES]
                .as_array()
                .into_iter()
                .flatten();
            self.read_only
                .extend(names.filter_map(Value::as_str).map(str::to_owned));
        }
    }

    fn add_whole(&mut self, part: &Part) {
        let mut schema = described(part.schema.root.clone(), part);
        let style = if take_file_mark(&mut schema) {
            Style::File
        } else {
            Style::Plain
        };
        self.add(
            Place::Body,
            Field {
                name: "body".to_owned(),
                schema,
                required: !part.optional,
            },
            style,
        );
    }

    fn add_parts(&mut self, part: &Part) {
        let Some(fields) = fields(&part.schema.root) else {
            return self.errors.push(
                "its multipart body is not a struct with known fields; list the parts in one"
                    .to_owned(),
            );
        };
        for Field {
            name,
            schema,
            required,
        } in fields
        {
            let mut schema = without_null(schema);
            let is_file =
                take_file_mark(&mut schema) || schema.get_mut("items").is_some_and(take_file_mark);
            let style = if is_file {
                Style::File
            } else {
                part.styles.get(&name).copied().unwrap_or(Style::Plain)
            };
            let media_type = part.media_types.get(&name).cloned();
            self.add(
                Place::Field,
                Field {
                    name,
                    schema,
                    required: required && !part.optional,
                },
                style,
            );
            if let Some((argument, _)) = self.arguments.last_mut() {
                argument.media_type = media_type;
            }
        }
    }

    fn add_json(&mut self, tool: &ToolBuilder, part: &Part) {
        let root = &part.schema.root;
        let clashes = |field: &Field| {
            self.arguments
                .iter()
                .any(|(other, _)| other.name == field.name)
                && !tool
                    .arguments
                    .renames
                    .iter()
                    .any(|(_, wire)| *wire == field.name)
        };
        // Flat arguments cannot express an optional body that has required fields.
        let needs_nesting = |field: &Field| (part.optional && field.required) || clashes(field);
        match fields(root)
            .filter(|fields| !tool.arguments.nest_body && !fields.iter().any(needs_nesting))
        {
            Some(fields) => fields
                .into_iter()
                .for_each(|field| self.add(Place::Field, field, Style::Plain)),
            None => self.add_whole(part),
        }
    }
}

/// Returns true if a query or a form has only keys that are not known.
fn is_map(schema: &Value) -> bool {
    let mut schema = without_null(schema.clone());
    take_other_keys(&mut schema).is_some() && schema.get("properties").is_none()
}

/// If a query or a form takes keys that it does not list, makes its schema that of a struct with
/// the listed keys, and returns the schema of the other keys' values.
fn take_other_keys(schema: &mut Value) -> Option<Value> {
    let is_list_of_pairs = schema["items"]["prefixItems"]
        .as_array()
        .is_some_and(|pair| pair.len() == 2);
    let is_anything = schema
        .as_object()?
        .keys()
        .all(|keyword| is_annotation(keyword));
    if is_list_of_pairs || is_anything {
        *schema = json!({ "type": "object", "additionalProperties": true });
    }
    if schema.get("additionalProperties")? == false {
        return None;
    }
    let value = std::mem::replace(&mut schema["additionalProperties"], false.into());
    Some(if value["type"].is_string() {
        value
    } else {
        json!({ "type": "string" })
    })
}

/// Prepends the doc comment of a handler parameter to the description in an argument's schema.
fn described(mut schema: Value, part: &Part) -> Value {
    if let (Some(text), Some(keywords)) = (&part.description, schema.as_object_mut()) {
        let own = keywords
            .get("description")
            .and_then(Value::as_str)
            .map(|own| format!("\n\n{own}"));
        keywords.insert(
            "description".to_owned(),
            format!("{text}{}", own.unwrap_or_default()).into(),
        );
    }
    schema
}
