//! Converts an operation's path, query, header and cookie parameters into tool inputs.

use serde_json::{Value, json};

use super::annotations::annotate;
use super::body;
use super::node::{Located, Node};
use super::operation::Operation;
use super::schemas::Schemas;
use super::style::{is_json, style};
use crate::declare::inputs::{Inputs, Pairs, Part, Source};
use crate::http::Credentials;
use crate::http::header::is_supplied;
use crate::schema::{Schema, is_list, is_scalar, without_null};
use crate::tool::Style;

/// The credentials that the caller sends, which an agent therefore does not need to provide.
#[derive(Debug, Clone, Copy, Hash)]
pub(crate) struct CallerCredentials<'a> {
    pub(crate) credentials: Credentials,
    pub(crate) api_key_headers: &'a [String],
}

struct OperationParameter<'a> {
    node: Node<'a>,
    name: String,
    place: String,
    required: bool,
}

pub(super) fn declare<'a>(
    root: &Node<'a>,
    operation: &Operation<'a>,
    supplied: CallerCredentials<'_>,
    schemas: &mut Schemas<'a>,
    inputs: &mut Inputs,
) -> Result<(), String> {
    let keys = api_keys(root, operation);
    let is_key = |place: &str, name: &str| {
        keys.iter().any(|&(key_place, key)| {
            key_place == place
                && (key == name || (place == "header" && key.eq_ignore_ascii_case(name)))
        })
    };
    for header in inputs
        .headers
        .iter()
        .map(|mapped| &mapped.header)
        .filter(|header| is_key("header", header))
    {
        inputs
            .errors
            .push(format!("the header `{header}` is a security scheme, which the caller supplies; remove the mapping"));
    }

    let (mut path, mut query) = (
        empty_part(Source::Path),
        empty_part(Source::Query(Pairs::Lists)),
    );
    for parameter in all(operation)? {
        let OperationParameter {
            node,
            name,
            place,
            required,
        } = &parameter;
        inputs.field_order.push(name.clone());
        let added = match &**place {
            _ if is_key(place, name) => Ok(()),
            "path" => parameter.simple_schema(schemas).map(|root| {
                if is_list(&root) {
                    path.styles.insert(name.clone(), Style::List(","));
                }
                add(
                    &mut path,
                    name,
                    Schema {
                        root,
                        ..Schema::default()
                    },
                    true,
                );
            }),
            "query" => parameter.add_to_query(schemas, &mut query),
            "querystring" => body::query_string(node, schemas).map(|part| inputs.parts.push(part)),
            "header"
                if supplied
                    .api_key_headers
                    .contains(&name.to_ascii_lowercase()) =>
            {
                Ok(())
            }
            "header" => parameter.add_header(schemas, inputs),
            "cookie" if *required && supplied.credentials == Credentials::Omit => Err(format!(
                "the cookie parameter `{name}` is required, and calls carry no cookies; opt in with \
                 `credentials(Credentials::SameOrigin)`"
            )),
            "cookie" => Ok(()),
            "body" | "formdata" => {
                Err(parameter.error("is written as in Swagger 2.0; make it a `requestBody`"))
            }
            _ => {
                Err(parameter
                    .error("is not in the path, query, header or cookie; correct its `in`"))
            }
        };
        inputs.errors.extend(added.err());
    }
    inputs.parts.extend([path, query]);
    Ok(())
}

fn all<'a>(operation: &Operation<'a>) -> Result<Vec<OperationParameter<'a>>, String> {
    let mut parameters = Vec::<OperationParameter<'_>>::new();
    for node in operation
        .item
        .list("parameters")?
        .into_iter()
        .chain(operation.own.list("parameters")?)
    {
        let node = node.expect_object()?;
        let name = match node.get("name")?.value() {
            Value::String(name) if !name.is_empty() => name.clone(),
            Value::Number(name) => name.to_string(),
            _ => return Err(node.error("has no name; give it one")),
        };
        let place = node.text("in").unwrap_or_default().to_ascii_lowercase();
        // An operation's own parameter overrides the parameter that it inherits from the path item.
        parameters.retain(|other| (&other.name, &other.place) != (&name, &place));
        parameters.push(OperationParameter {
            required: node.flag("required")? == Some(true),
            node,
            name,
            place,
        });
    }
    Ok(parameters)
}

/// Returns the location (`in`) and the name of each API key that secures an operation.
fn api_keys<'a>(root: &Node<'a>, operation: &Operation<'a>) -> Vec<(&'a str, &'a str)> {
    let requirements = [&operation.own, root].into_iter().find_map(|level| {
        level
            .written("security")
            .filter(|found| !found.value.is_null())?;
        level.list("security").ok()
    });
    let schemes = root
        .get("components")
        .and_then(|components| components.get("securitySchemes"));
    let as_key = |(scheme_name, scheme)| {
        let scheme = root.follow(scheme).ok()?;
        let (place, name) = scheme.text("in").zip(scheme.text("name"))?;
        let applies = match &requirements {
            Some(requirements) => requirements
                .iter()
                .any(|one| one.value().get::<&str>(scheme_name).is_some()),
            // Many documents define a scheme and never say where it applies. A header or a cookie
            // of that name is still the credential, but a query's `key` may be anything.
            None => place != "query",
        };
        applies.then_some((place, name))
    };
    schemes
        .iter()
        .flat_map(Node::members)
        .filter_map(as_key)
        .collect()
}

/// Creates an empty object part. The parameters of one location are added to it as fields.
fn empty_part(source: Source) -> Part {
    Part::new(
        source,
        Schema {
            root: json!({ "type": "object", "properties": {}, "required": [] }),
            ..Schema::default()
        },
    )
}

fn add(part: &mut Part, name: &str, schema: Schema, required: bool) {
    part.schema.defs.extend(schema.defs);
    part.schema.root["properties"][name] = schema.root;
    if let Some(names) = part.schema.root["required"]
        .as_array_mut()
        .filter(|_| required)
    {
        names.push(name.into());
    }
}

impl<'a> OperationParameter<'a> {
    fn add_to_query(&self, schemas: &mut Schemas<'a>, query: &mut Part) -> Result<(), String> {
        let (schema, style) = match self.node.object("content")?.members().next() {
            Some((media_type, media)) => {
                let schema = self.schema(&self.node.follow(media)?, schemas)?;
                if !is_json(media_type) && !is_scalar(&schema.root) {
                    return Err(self.error(&format!(
                        "is encoded as `{media_type}`, which cannot be written; use JSON"
                    )));
                }
                (
                    schema,
                    if is_json(media_type) {
                        Style::Json
                    } else {
                        Style::Plain
                    },
                )
            }
            None => {
                let schema = self.schema(&self.node, schemas)?;
                let style = style(&self.node, &schema.root, Style::Members(""))?;
                (schema, style)
            }
        };
        query.styles.insert(self.name.clone(), style);
        add(query, &self.name, schema, self.required);
        Ok(())
    }

    fn add_header(&self, schemas: &mut Schemas<'a>, inputs: &mut Inputs) -> Result<(), String> {
        let name = &self.name;
        match inputs
            .headers
            .iter_mut()
            .find(|mapped| mapped.header.eq_ignore_ascii_case(name))
        {
            Some(mapped) => {
                mapped.schema = without_null(self.simple_schema(schemas)?);
                mapped.required |= self.required;
                Ok(())
            }
            None if self.required && !is_supplied(name) => Err(format!(
                "the header parameter `{name}` is required but not mapped; select the operation with \
                 `operation_with(id, |tool| tool.header(\"input_name\", \"{name}\"))`"
            )),
            None => Ok(()),
        }
    }

    /// Returns the schema of a path or header parameter, which must be a scalar or a list of
    /// scalars.
    fn simple_schema(&self, schemas: &mut Schemas<'a>) -> Result<Value, String> {
        if self.node.object("content")?.members().next().is_some() {
            return Err(self.error(
                "is encoded by `content`, which only a query can be; describe it with `schema`",
            ));
        }
        let schema = self.schema(&self.node, schemas)?.root;
        match self.node.text("style") {
            None | Some("simple") if is_scalar(&schema) || is_list(&schema) => Ok(schema),
            None | Some("simple") => Err(self.error(
                "is not a scalar or a list of scalars, which is not supported; make it a string",
            )),
            Some(style) => Err(self.error(&format!(
                "has the style `{style}`, which is not supported; use `simple`"
            ))),
        }
    }

    fn schema(&self, holder: &Node<'a>, schemas: &mut Schemas<'a>) -> Result<Schema, String> {
        let mut schema = match holder
            .written("schema")
            .filter(|schema| !schema.value.is_null())
        {
            Some(schema) => schemas.read(&schema)?,
            // Swagger 2.0 had the keywords on the parameter itself, and people still put them
            // there.
            None => {
                let mut keywords = holder.value().as_object().cloned().unwrap_or_default();
                keywords.retain(|keyword, _| {
                    !matches!(&**keyword, "required" | "schema" | "examples" | "content")
                });
                schemas.read(&Located {
                    value: &keywords.into(),
                    place: holder.place().to_owned(),
                })?
            }
        };
        annotate(&mut schema.root, &self.node);
        Ok(schema)
    }

    fn error(&self, cause: &str) -> String {
        format!(
            "the parameter `{}`, at `{}`, {cause}",
            self.name,
            self.node.place()
        )
    }
}
