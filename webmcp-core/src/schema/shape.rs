//! What a schema says about the kinds of its values, in a form that is quick to walk.
//!
//! A shape accepts all that its schema does, and more: it knows nothing of bounds, patterns or
//! conditions. The manifest carries shapes to the runtime, so they are worked out only here.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::Value;

use super::resolve;
use crate::error::{quoted, start_of};

/// Bounds the work for one shape, which unions within unions multiply. Past it any value is accepted.
const MAX_STEPS: usize = 2_000;
const MAX_DEPTH: usize = 16;

/// The shapes of one schema. They refer to each other by position, so they may be recursive.
#[derive(Debug, Serialize)]
pub(crate) struct Shapes(Vec<Shape>);

pub(crate) type ShapeId = usize;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Shape {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) kinds: Vec<Kind>,
    /// The scalars that it accepts besides those of `kinds`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) values: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) arrays: Vec<ArrayShape>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) objects: Vec<ObjectShape>,
    /// The same in words, such as "an integer or null".
    pub(crate) takes: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Any,
    Null,
    Boolean,
    /// Written without a fraction or an exponent.
    Integer,
    Number,
    String,
    /// A string with a format, which empty text never has.
    Formatted,
}

#[derive(Debug, Serialize)]
pub(crate) struct ArrayShape {
    pub(crate) prefix: Vec<ShapeId>,
    pub(crate) rest: ShapeId,
}

#[derive(Debug, Serialize)]
pub(crate) struct ObjectShape {
    pub(crate) fields: BTreeMap<String, FieldShape>,
    pub(crate) rest: ShapeId,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct FieldShape {
    pub(crate) shape: ShapeId,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) required: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) defaulted: bool,
}

pub(crate) const ANY: ShapeId = 0;
const ROOT: ShapeId = 1;

impl Shapes {
    pub(crate) fn of(schema: &Value) -> Self {
        let any = Shape { kinds: vec![Kind::Any], takes: "any value".to_owned(), ..Shape::default() };
        let mut compiler = Compiler { root: schema, schemas: vec![&Value::Null, schema], ids: HashMap::new() };
        let mut shapes = vec![any];
        // A list of work rather than recursion, since a chain of references may be long.
        while let Some(schema) = compiler.schemas.get(shapes.len()) {
            shapes.push(compiler.compile(schema));
        }
        Self(shapes)
    }

    pub(crate) fn get(&self, id: ShapeId) -> &Shape {
        &self.0[id]
    }

    /// These shapes and all that they lead to, each once.
    pub(crate) fn within(&self, mut pending: Vec<ShapeId>) -> impl Iterator<Item = &Shape> {
        let mut seen = vec![false; self.0.len()];
        std::iter::from_fn(move || {
            let id = std::iter::from_fn(|| pending.pop()).find(|id| !std::mem::replace(&mut seen[*id], true))?;
            let shape = self.get(id);
            pending.extend(shape.arrays.iter().flat_map(|array| array.prefix.iter().copied().chain([array.rest])));
            for object in &shape.objects {
                pending.extend(object.fields.values().map(|field| field.shape).chain([object.rest]));
            }
            Some(shape)
        })
    }

    /// A property of the schema itself.
    pub(crate) fn field(&self, name: &str) -> Option<FieldShape> {
        match &self.get(ROOT).objects[..] {
            [only] => only.fields.get(name).copied(),
            _ => None,
        }
    }
}

struct Compiler<'a> {
    root: &'a Value,
    /// The schema of each shape, including those that are still to be made.
    schemas: Vec<&'a Value>,
    /// By the schema's address.
    ids: HashMap<*const Value, ShapeId>,
}

/// Schemas that all apply to a value.
type AllOf<'a> = Vec<&'a Value>;

impl<'a> Compiler<'a> {
    fn id(&mut self, schema: Option<&'a Value>) -> ShapeId {
        let Some(schema) = schema else { return ANY };
        *self.ids.entry(schema).or_insert_with(|| {
            self.schemas.push(schema);
            self.schemas.len() - 1
        })
    }

    fn compile(&mut self, schema: &'a Value) -> Shape {
        let (mut shape, mut words) = (Shape::default(), Vec::new());
        let mut steps = MAX_STEPS;
        for all in self.choices(schema, 0, &mut steps).unwrap_or_else(|| vec![Vec::new()]) {
            self.add(&all, &mut shape, &mut words);
        }
        if !shape.values.is_empty() {
            let values: Vec<_> = shape.values.iter().map(Value::to_string).collect();
            words.insert(0, format!("{}{}", if values.len() > 1 { "one of " } else { "" }, values.join(", ")));
        }
        words.dedup();
        shape.takes = if words.is_empty() { "no value".to_owned() } else { start_of(&words.join(" or "), 400) };
        shape
    }

    /// Multiplies references and unions out: a value fits the schema if it fits one of these.
    fn choices(&self, schema: &'a Value, depth: usize, steps: &mut usize) -> Option<Vec<AllOf<'a>>> {
        let mut choices = if *schema == false { Vec::new() } else { vec![vec![schema]] };
        let target = schema["$ref"].as_str().and_then(|reference| resolve(self.root, reference).ok());
        let parts = target.into_iter().chain(list(schema, "allOf")).map(std::slice::from_ref);
        // An input's own unions only say which of its arguments go together.
        let unions = ["anyOf", "oneOf"].map(|union| list(schema, union)).into_iter();
        let unions = unions.filter(|branches| !branches.is_empty() && !std::ptr::eq(schema, self.root));
        for branches in parts.chain(unions) {
            let mut options = Vec::new();
            for branch in branches {
                options.extend(self.choices(branch, Some(depth + 1).filter(|depth| *depth < MAX_DEPTH)?, steps)?);
            }
            *steps = steps.checked_sub(1 + choices.len() * options.len())?;
            choices =
                choices.iter().flat_map(|own| options.iter().map(move |more| [&own[..], more].concat())).collect();
        }
        Some(choices)
    }

    /// Of the schemas that have a keyword, the first is enough, since a shape may accept more.
    fn add(&mut self, all: &[&'a Value], shape: &mut Shape, words: &mut Vec<String>) {
        let first = |keyword| all.iter().find_map(|schema| schema.get(keyword));
        let values = first("const").map(std::slice::from_ref).or_else(|| Some(first("enum")?.as_array()?));
        if let Some(values) = values.filter(|values| !values.iter().any(|value| value.is_array() || value.is_object()))
        {
            return shape.values.extend_from_slice(values);
        }
        let types = match first("type") {
            Some(Value::Array(types)) => types,
            one => std::slice::from_ref(one.unwrap_or(&Value::Null)),
        };
        for name in types {
            let (kind, word) = match (name.as_str(), first("format").and_then(Value::as_str)) {
                (Some("null"), _) => (Some(Kind::Null), "null".to_owned()),
                (Some("boolean"), _) => (Some(Kind::Boolean), "a boolean".to_owned()),
                (Some("integer"), _) => (Some(Kind::Integer), "an integer".to_owned()),
                (Some("number"), _) => (Some(Kind::Number), "a number".to_owned()),
                (Some("string"), None) => (Some(Kind::String), "a string".to_owned()),
                (Some("string"), Some(format)) => (Some(Kind::Formatted), format!("a string in the format `{format}`")),
                (Some("array"), _) => (None, self.add_array(all, shape)),
                (Some("object"), _) => (None, self.add_object(all, shape)),
                _ => (Some(Kind::Any), "any value".to_owned()),
            };
            shape.kinds.extend(kind);
            words.push(word);
        }
    }

    fn add_array(&mut self, all: &[&'a Value], shape: &mut Shape) -> String {
        let schema = all.iter().find(|schema| schema.get("items").or(schema.get("prefixItems")).is_some());
        let schema = schema.copied().unwrap_or(&Value::Null);
        let prefix = list(schema, "prefixItems").iter().map(|item| self.id(Some(item))).collect();
        shape.arrays.push(ArrayShape { prefix, rest: self.id(schema.get("items")) });
        "an array".to_owned()
    }

    fn add_object(&mut self, all: &[&'a Value], shape: &mut Shape) -> String {
        let required: Vec<_> =
            all.iter().flat_map(|schema| list(schema, "required")).filter_map(Value::as_str).collect();
        let mut fields = BTreeMap::new();
        for (name, schema) in all.iter().filter_map(|schema| schema["properties"].as_object()).flatten() {
            fields.entry(name.clone()).or_insert_with(|| FieldShape {
                shape: self.id(Some(schema)),
                required: required.contains(&&**name),
                defaulted: schema.get("default").is_some(),
            });
        }
        let mut unpatterned = all.iter().filter(|schema| schema.get("patternProperties").is_none());
        let rest = self.id(unpatterned.find_map(|schema| schema.get("additionalProperties")));
        shape.objects.push(ObjectShape { fields, rest });
        if required.is_empty() { "an object".to_owned() } else { format!("an object with {}", quoted(required)) }
    }
}

fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn takes(schema: &Value) -> String {
        let shapes = Shapes::of(&json!({ "type": "object", "properties": { "a": schema } }));
        shapes.get(shapes.field("a").unwrap().shape).takes.clone()
    }

    #[test]
    fn unions_are_multiplied_out() {
        let either = json!([{ "required": ["b"] }, { "required": ["c"] }]);
        assert_eq!(
            takes(&json!({ "type": "object", "required": ["a"], "oneOf": either })),
            "an object with `a`, `b` or an object with `a`, `c`"
        );
        assert_eq!(
            takes(&json!({ "anyOf": [{ "const": 1 }, { "enum": ["x"] }, { "type": ["boolean", "null"] }] })),
            r#"one of 1, "x" or a boolean or null"#
        );
        assert_eq!(takes(&json!(false)), "no value");
    }

    #[test]
    fn what_has_no_end_accepts_anything() {
        let itself = json!({ "$ref": "#/properties/a" });
        assert_eq!(takes(&json!({ "type": "string", "allOf": [itself, itself, itself] })), "any value");
    }
}
