//! Compiles a schema into *shapes*, which describe the types of its values and are quick to walk.
//!
//! A shape accepts everything that its schema does, and more, because it ignores bounds, patterns
//! and conditions. The one exception is keys: an object that lists its properties accepts no other
//! keys.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::keywords::READ_ONLY_NAMES;
use super::resolve;
use crate::error::{quoted, start_of};

/// Bounds the work for one shape, which nested unions multiply. A shape that exceeds the limit
/// accepts any value.
const MAX_STEPS: usize = 10_000;
const MAX_COMBINED_SHAPES: usize = 200_000;
const MAX_DEPTH: usize = 16;

/// The shapes of one schema. They refer to each other by position, so they may be recursive.
#[derive(Debug)]
pub(crate) struct Shapes {
    /// The shapes of a document's definitions, which all of its tools share. They come first.
    shared: Arc<[Shape]>,
    /// The shapes of this schema alone. The first is the shape of its root.
    own: Vec<Shape>,
}

/// The shapes of the definitions that many tools refer to, with what is needed to compile those
/// tools' schemas.
#[derive(Debug)]
pub(crate) struct SharedShapes {
    /// The document is boxed so that the addresses in `compiled` stay valid.
    document: Box<Value>,
    shapes: Arc<[Shape]>,
    compiled: Compiled,
}

pub(crate) type ShapeId = usize;

#[derive(Debug, Default)]
pub(crate) struct Shape {
    pub(crate) kinds: Vec<ScalarKind>,
    /// The scalar values that the shape accepts in addition to those of `kinds`.
    pub(crate) values: Vec<Value>,
    /// The format of a string that the shape accepts, such as `uuid`.
    pub(crate) format: Option<Box<str>>,
    pub(crate) arrays: Vec<ArrayShape>,
    pub(crate) objects: Vec<Arc<ObjectShape>>,
    /// A description of the accepted values for error messages, such as "an integer or null".
    pub(crate) takes: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ScalarKind {
    Any,
    Null,
    Boolean,
    /// Written without a fraction or an exponent.
    Integer,
    Number,
    String,
    /// A string with a format. An empty string never matches a format.
    Formatted,
}

#[derive(Debug)]
pub(crate) struct ArrayShape {
    pub(crate) prefix: Vec<ShapeId>,
    pub(crate) rest: ShapeId,
}

#[derive(Debug)]
pub(crate) struct ObjectShape {
    pub(crate) fields: BTreeMap<String, FieldShape>,
    /// Whether the object accepts keys other than its fields, as a map does.
    pub(crate) is_open: bool,
    /// The shape of the values under such keys.
    pub(crate) rest: ShapeId,
    /// The fields that only responses have. A model may echo them.
    pub(crate) read_only: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct FieldShape {
    pub(crate) shape: ShapeId,
    pub(crate) required: bool,
    pub(crate) defaulted: bool,
}

pub(crate) const ANY: ShapeId = 0;

impl Shape {
    /// Returns true if the shape accepts a JSON value without inspecting any items or members.
    #[inline]
    pub(crate) fn accepts(&self, json: &str) -> bool {
        let is_of = |kind: &ScalarKind| match (kind, json.as_bytes().first()) {
            (ScalarKind::Any, _)
            | (ScalarKind::String, Some(b'"'))
            | (ScalarKind::Null, Some(b'n'))
            | (ScalarKind::Boolean, Some(b't' | b'f'))
            | (ScalarKind::Number, Some(b'-' | b'0'..=b'9')) => true,
            (ScalarKind::Integer, Some(b'-' | b'0'..=b'9')) => {
                !json.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'))
            }
            (ScalarKind::Formatted, Some(b'"')) => json.len() > 2,
            _ => false,
        };
        self.kinds.iter().any(is_of) || self.lists(json)
    }

    /// Returns true if a JSON value is one of the shape's `values`.
    pub(crate) fn lists(&self, json: &str) -> bool {
        !self.values.is_empty()
            && !json.starts_with(['[', '{'])
            && serde_json::from_str(json).is_ok_and(|value| self.values.contains(&value))
    }

    pub(crate) fn takes_anything(&self) -> bool {
        self.kinds.contains(&ScalarKind::Any)
    }
}

impl ArrayShape {
    pub(crate) fn item(&self, index: usize) -> ShapeId {
        self.prefix.get(index).copied().unwrap_or(self.rest)
    }
}

fn any_shape() -> Shape {
    Shape {
        kinds: vec![ScalarKind::Any],
        takes: "any value".to_owned(),
        ..Shape::default()
    }
}

#[cfg(feature = "openapi")]
impl SharedShapes {
    /// Compiles the definitions under the `$defs` of `document`.
    pub(super) fn new(document: Value) -> Self {
        let document = Box::new(document);
        let mut compiler = Compiler::new(&document, None, ANY + 1);
        for definition in document["$defs"]
            .as_object()
            .into_iter()
            .flat_map(serde_json::Map::values)
        {
            compiler.id(vec![definition]);
        }
        let shapes = std::iter::once(any_shape()).chain(compiler.run()).collect();
        let compiled = compiler.compiled;
        Self {
            document,
            shapes,
            compiled,
        }
    }
}

impl Shapes {
    /// Compiles the schema of one value of any type, and returns its shape with the others.
    #[cfg(feature = "utoipa")]
    pub(crate) fn of_value(schema: &super::Schema) -> Option<(Self, ShapeId)> {
        let document = serde_json::json!({ "type": "object", "properties": { "value": schema.root }, "$defs": schema.defs });
        let shapes = Self::new(&document, None);
        let root = shapes.field("value")?.shape;
        Some((shapes, root))
    }

    /// Compiles a schema, whose references may lead into `shared`.
    pub(crate) fn new(schema: &Value, shared: Option<&SharedShapes>) -> Self {
        let shared_shapes = shared.map_or_else(
            || Arc::from([any_shape()]),
            |shared| Arc::clone(&shared.shapes),
        );
        let mut compiler = Compiler::new(schema, shared, shared_shapes.len());
        compiler.id(vec![schema]);
        Self {
            shared: shared_shapes,
            own: compiler.run(),
        }
    }

    pub(crate) fn get(&self, id: ShapeId) -> &Shape {
        self.shared
            .get(id)
            .unwrap_or_else(|| &self.own[id - self.shared.len()])
    }

    /// Returns the shapes in `pending` and every shape that is reachable from them, each once.
    pub(crate) fn within(&self, mut pending: Vec<ShapeId>) -> impl Iterator<Item = &Shape> {
        let mut seen = vec![false; self.shared.len() + self.own.len()];
        std::iter::from_fn(move || {
            let id = std::iter::from_fn(|| pending.pop())
                .find(|id| !std::mem::replace(&mut seen[*id], true))?;
            let shape = self.get(id);
            pending.extend(
                shape
                    .arrays
                    .iter()
                    .flat_map(|array| array.prefix.iter().copied().chain([array.rest])),
            );
            for object in &shape.objects {
                pending.extend(
                    object
                        .fields
                        .values()
                        .map(|field| field.shape)
                        .chain([object.rest]),
                );
            }
            Some(shape)
        })
    }

    /// Returns a top-level property of the schema.
    pub(crate) fn field(&self, name: &str) -> Option<FieldShape> {
        match &self.own[0].objects[..] {
            [only] => only.fields.get(name).copied(),
            _ => None,
        }
    }
}

struct Compiler<'a> {
    root: &'a Value,
    shared: Option<&'a SharedShapes>,
    /// The id of the first shape that this compiler makes.
    first_id: ShapeId,
    /// The schemas of each shape, including the shapes that are not compiled yet.
    schemas: Vec<AllOf<'a>>,
    compiled: Compiled,
}

/// A cache of compiled shapes, keyed by the addresses of the schemas that they were compiled from.
#[derive(Debug, Default)]
struct Compiled {
    ids: HashMap<Vec<usize>, ShapeId>,
    objects: HashMap<Vec<usize>, Arc<ObjectShape>>,
}

/// Schemas that all apply to a value.
type AllOf<'a> = Vec<&'a Value>;

fn addresses(schemas: &[&Value]) -> Vec<usize> {
    schemas
        .iter()
        .map(|schema| std::ptr::from_ref(*schema).addr())
        .collect()
}

impl<'a> Compiler<'a> {
    fn new(root: &'a Value, shared: Option<&'a SharedShapes>, first_id: ShapeId) -> Self {
        Self {
            root,
            shared,
            first_id,
            schemas: Vec::new(),
            compiled: Compiled::default(),
        }
    }

    /// Compiles all pending shapes. This uses a work list rather than recursion, because a chain of
    /// references may be long.
    fn run(&mut self) -> Vec<Shape> {
        let mut shapes = Vec::new();
        while let Some(schemas) = self.schemas.get(shapes.len()).cloned() {
            shapes.push(self.compile(&schemas));
        }
        shapes
    }

    /// Returns the id of the shape for a value that must match all of these schemas.
    fn id(&mut self, mut schemas: AllOf<'a>) -> ShapeId {
        // Recursive types that extend each other could otherwise produce endless combinations.
        if schemas.len() > 1 && self.schemas.len() > MAX_COMBINED_SHAPES {
            return ANY;
        }
        let mut seen = std::collections::HashSet::new();
        schemas.retain(|schema| seen.insert(std::ptr::from_ref(*schema)));
        if schemas.is_empty() {
            return ANY;
        }
        let key = addresses(&schemas);
        if let Some(id) = self.shared.and_then(|shared| shared.compiled.ids.get(&key)) {
            return *id;
        }
        *self.compiled.ids.entry(key).or_insert_with(|| {
            self.schemas.push(schemas);
            self.first_id + self.schemas.len() - 1
        })
    }

    fn compile(&mut self, schemas: &[&'a Value]) -> Shape {
        let (mut shape, mut words) = (Shape::default(), Vec::new());
        let mut steps = MAX_STEPS;
        let choices = schemas
            .iter()
            .try_fold(vec![Vec::new()], |choices, schema| {
                let options = self.choices(schema, 0, &mut steps)?;
                combine(&choices, &options, &mut steps)
            });
        for all in choices.unwrap_or_else(|| vec![Vec::new()]) {
            self.add(&all, &mut shape, &mut words);
        }
        if !shape.values.is_empty() {
            let values: Vec<_> = shape.values.iter().map(Value::to_string).collect();
            words.insert(
                0,
                format!(
                    "{}{}",
                    if values.len() > 1 { "one of " } else { "" },
                    values.join(", ")
                ),
            );
        }
        words.dedup();
        shape.takes = if words.is_empty() {
            "no value".to_owned()
        } else {
            start_of(&words.join(" or "), 400)
        };
        shape
    }

    /// Expands references and unions into a list of alternatives. A value matches the schema if it
    /// matches one of the alternatives.
    fn choices(
        &self,
        schema: &'a Value,
        depth: usize,
        steps: &mut usize,
    ) -> Option<Vec<AllOf<'a>>> {
        let mut choices = if *schema == false {
            Vec::new()
        } else {
            vec![vec![schema]]
        };
        let target = schema["$ref"].as_str().and_then(|reference| {
            resolve(self.root, reference)
                .ok()
                .or_else(|| resolve(&self.shared?.document, reference).ok())
        });
        let parts = target
            .into_iter()
            .chain(list(schema, "allOf"))
            .map(std::slice::from_ref);
        // Unions at the root of an input schema only say which arguments go together.
        let unions = ["anyOf", "oneOf"]
            .map(|union| list(schema, union))
            .into_iter();
        let unions =
            unions.filter(|branches| !branches.is_empty() && !std::ptr::eq(schema, self.root));
        for branches in parts.chain(unions) {
            let mut options = Vec::new();
            for branch in branches {
                options.extend(self.choices(
                    branch,
                    Some(depth + 1).filter(|depth| *depth < MAX_DEPTH)?,
                    steps,
                )?);
            }
            choices = combine(&choices, &options, steps)?;
        }
        Some(choices)
    }

    /// Adds one alternative to `shape`. If several of its schemas have a keyword, the first is
    /// enough, because a shape may accept more than its schema does.
    fn add(&mut self, all: &[&'a Value], shape: &mut Shape, words: &mut Vec<String>) {
        let first = |keyword| all.iter().find_map(|schema| schema.get(keyword));
        let values = first("const")
            .map(std::slice::from_ref)
            .or_else(|| Some(first("enum")?.as_array()?));
        if let Some(values) = values.filter(|values| {
            !values
                .iter()
                .any(|value| value.is_array() || value.is_object())
        }) {
            return shape.values.extend_from_slice(values);
        }
        let types = match first("type") {
            Some(Value::Array(types)) => types,
            one => std::slice::from_ref(one.unwrap_or(&Value::Null)),
        };
        for name in types {
            let (kind, word) = match (name.as_str(), first("format").and_then(Value::as_str)) {
                (Some("null"), _) => (Some(ScalarKind::Null), "null".to_owned()),
                (Some("boolean"), _) => (Some(ScalarKind::Boolean), "a boolean".to_owned()),
                (Some("integer"), _) => (Some(ScalarKind::Integer), "an integer".to_owned()),
                (Some("number"), _) => (Some(ScalarKind::Number), "a number".to_owned()),
                (Some("string"), None) => (Some(ScalarKind::String), "a string".to_owned()),
                (Some("string"), Some(format)) => {
                    shape.format = Some(format.into());
                    (
                        Some(ScalarKind::Formatted),
                        format!("a string in the format `{format}`"),
                    )
                }
                (Some("array"), _) => (None, self.add_array(all, shape)),
                (Some("object"), _) => (None, self.add_object(all, shape)),
                (None, _) if first("properties").is_some() => (None, self.add_object(all, shape)),
                _ => (Some(ScalarKind::Any), "any value".to_owned()),
            };
            shape.kinds.extend(kind);
            words.push(word);
        }
    }

    fn add_array(&mut self, all: &[&'a Value], shape: &mut Shape) -> String {
        let schema = all
            .iter()
            .find(|schema| schema.get("items").or(schema.get("prefixItems")).is_some());
        let schema = schema.copied().unwrap_or(&Value::Null);
        let prefix = list(schema, "prefixItems")
            .iter()
            .map(|item| self.id(vec![item]))
            .collect();
        let items = all
            .iter()
            .filter(|other| other.get("prefixItems") == schema.get("prefixItems"));
        shape.arrays.push(ArrayShape {
            prefix,
            rest: self.id(items.filter_map(|other| other.get("items")).collect()),
        });
        "an array".to_owned()
    }

    fn add_object(&mut self, all: &[&'a Value], shape: &mut Shape) -> String {
        // Every use of a definition has its own description, but they all share one shape.
        let mut all = all.to_vec();
        all.retain(|schema| {
            OBJECT_KEYWORDS
                .iter()
                .any(|keyword| schema.get(keyword).is_some())
        });
        let key = addresses(&all);
        let known = self
            .shared
            .and_then(|shared| shared.compiled.objects.get(&key));
        let object = match known.or_else(|| self.compiled.objects.get(&key)) {
            Some(object) => Arc::clone(object),
            None => Arc::new(self.object(&all)),
        };
        self.compiled.objects.insert(key, Arc::clone(&object));
        shape.objects.push(object);
        let required = names(&all, "required");
        if required.is_empty() {
            "an object".to_owned()
        } else {
            format!("an object with {}", quoted(required))
        }
    }

    fn object(&mut self, all: &[&'a Value]) -> ObjectShape {
        let mut properties = BTreeMap::<&str, AllOf<'a>>::new();
        for (name, schema) in all
            .iter()
            .filter_map(|schema| schema["properties"].as_object())
            .flatten()
        {
            properties.entry(name).or_default().push(schema);
        }
        let read_only: Vec<_> = names(all, READ_ONLY_NAMES)
            .into_iter()
            .map(str::to_owned)
            .collect();
        let values_of = |keyword| all.iter().filter_map(move |schema| schema.get(keyword));
        let other_keys =
            || values_of("additionalProperties").chain(values_of("unevaluatedProperties"));
        let lists_keys = !properties.is_empty()
            || !read_only.is_empty()
            || other_keys().any(|rest| *rest == false);
        let takes_other_keys = other_keys().any(|rest| *rest != false)
            || ["patternProperties", "if", "dependentSchemas"]
                .iter()
                .any(|keyword| values_of(keyword).next().is_some());

        let required = names(all, "required");
        for name in required
            .iter()
            .filter(|name| !read_only.iter().any(|other| other == *name))
        {
            properties.entry(name).or_default();
        }
        let fields = properties.into_iter().map(|(name, schemas)| {
            let defaulted = schemas.iter().any(|schema| schema.get("default").is_some());
            (
                name.to_owned(),
                FieldShape {
                    shape: self.id(schemas),
                    required: required.contains(&name),
                    defaulted,
                },
            )
        });
        let fields = fields.collect();
        let unpatterned = all
            .iter()
            .filter(|schema| schema.get("patternProperties").is_none());
        let rest = unpatterned
            .filter_map(|schema| schema.get("additionalProperties"))
            .take(1)
            .collect();
        ObjectShape {
            fields,
            is_open: takes_other_keys || !lists_keys,
            rest: self.id(rest),
            read_only,
        }
    }
}

/// The keywords that say something about an object's keys.
const OBJECT_KEYWORDS: &[&str] = &[
    "properties",
    "required",
    "additionalProperties",
    "unevaluatedProperties",
    "patternProperties",
    "if",
    "dependentSchemas",
    READ_ONLY_NAMES,
];

/// Returns every combination of one of `choices` with one of `options`, or `None` if that would use
/// up `steps`.
fn combine<'a>(
    choices: &[AllOf<'a>],
    options: &[AllOf<'a>],
    steps: &mut usize,
) -> Option<Vec<AllOf<'a>>> {
    *steps = steps.checked_sub(1 + choices.len() * options.len())?;
    Some(
        choices
            .iter()
            .flat_map(|own| options.iter().map(move |more| [&own[..], more].concat()))
            .collect(),
    )
}

/// Returns the names that the schemas list under a keyword such as `required`.
fn names<'a>(all: &[&'a Value], keyword: &str) -> Vec<&'a str> {
    all.iter()
        .flat_map(|schema| list(schema, keyword))
        .filter_map(Value::as_str)
        .collect()
}

fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn takes(schema: &Value) -> String {
        let shapes = Shapes::new(
            &json!({ "type": "object", "properties": { "a": schema } }),
            None,
        );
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
            takes(
                &json!({ "anyOf": [{ "const": 1 }, { "enum": ["x"] }, { "type": ["boolean", "null"] }] })
            ),
            r#"one of 1, "x" or a boolean or null"#
        );
        assert_eq!(takes(&json!(false)), "no value");
    }

    #[test]
    fn what_has_no_end_accepts_anything() {
        let itself = json!({ "$ref": "#/properties/a" });
        assert_eq!(
            takes(&json!({ "type": "string", "allOf": [itself, itself, itself] })),
            "any value"
        );
    }
}
