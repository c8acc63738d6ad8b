//! Takes a schema apart into variants, each of which has one type and no reference or union.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::schema::keywords::is_annotation;
use crate::schema::{described_constraints, resolve};

const TYPES: [&str; 7] = [
    "null", "boolean", "integer", "number", "string", "array", "object",
];
const MAX_VARIANTS: usize = 2000;
const MAX_DEPTH: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Variant<'a> {
    pub(super) kind: &'a str,
    /// The only values that it has, if it lists them.
    pub(super) values: Option<Vec<&'a Value>>,
    /// This is `None` for an object that lists no fields, and so takes any.
    pub(super) fields: Option<BTreeMap<&'a str, &'a Value>>,
    pub(super) required: BTreeSet<&'a str>,
    /// Every other keyword that limits a value.
    pub(super) keywords: BTreeMap<&'a str, &'a Value>,
    /// The limits that only the description states.
    pub(super) described: BTreeSet<&'a str>,
}

/// Returns `None` for a schema whose parts contradict each other in a way that is not understood here.
pub(super) fn variants<'a>(document: &'a Value, schema: &'a Value) -> Option<Vec<Variant<'a>>> {
    let any = TYPES.map(|kind| Variant {
        kind,
        ..Variant::default()
    });
    limit(document, schema, any.into(), 0)
}

/// Returns true for the variants of a schema that every value fits.
pub(super) fn is_any(variants: &[Variant<'_>]) -> bool {
    let is_plain = |one: &Variant<'_>| {
        one.values.is_none()
            && one.fields.is_none()
            && one.required.is_empty()
            && one.keywords.is_empty()
            && one.described.is_empty()
    };
    TYPES.iter().all(|kind| {
        variants
            .iter()
            .any(|one| one.kind == *kind && is_plain(one))
    })
}

/// Returns what is left of `found` once a value must fit `schema` too.
fn limit<'a>(
    document: &'a Value,
    schema: &'a Value,
    mut found: Vec<Variant<'a>>,
    depth: usize,
) -> Option<Vec<Variant<'a>>> {
    let Some(keywords) = schema.as_object() else {
        return Some(if *schema == false { Vec::new() } else { found });
    };
    if depth > MAX_DEPTH {
        return None;
    }
    for (keyword, value) in keywords {
        match keyword.as_str() {
            "$ref" => {
                found = limit(
                    document,
                    resolve(document, value.as_str()?).ok()?,
                    found,
                    depth + 1,
                )?;
            }
            "allOf" => {
                for part in value.as_array()? {
                    found = limit(document, part, found, depth + 1)?;
                }
            }
            // serde takes the first variant that fits, so `oneOf` is no stricter than `anyOf`.
            "anyOf" | "oneOf" => {
                let before = std::mem::take(&mut found);
                for branch in value.as_array()? {
                    found.extend(limit(document, branch, before.clone(), depth + 1)?);
                    if found.len() > MAX_VARIANTS {
                        return None;
                    }
                }
            }
            "type" => {
                let has = |kind: &str| {
                    value == kind
                        || value
                            .as_array()
                            .is_some_and(|kinds| kinds.iter().any(|one| one == kind))
                };
                found.retain(|variant| {
                    has(variant.kind) || (variant.kind == "integer" && has("number"))
                });
            }
            "enum" | "const" => {
                let listed = if keyword == "enum" {
                    value.as_array()?.as_slice()
                } else {
                    std::slice::from_ref(value)
                };
                found.retain_mut(|variant| variant.keep_only(listed));
            }
            _ => {
                for variant in &mut found {
                    variant.add(keyword, value)?;
                }
            }
        }
    }
    Some(found)
}

impl<'a> Variant<'a> {
    /// Returns false if no value is left.
    fn keep_only(&mut self, listed: &'a [Value]) -> bool {
        let is_kept = |value: &&Value| {
            kind_of(value) == self.kind
                && self
                    .values
                    .as_ref()
                    .is_none_or(|values| values.contains(value))
        };
        let kept: Vec<_> = listed.iter().filter(is_kept).collect();
        !self.values.insert(kept).is_empty()
    }

    fn add(&mut self, keyword: &'a str, value: &'a Value) -> Option<()> {
        let set = |map: &mut BTreeMap<&'a str, &'a Value>, key, value: &'a Value| {
            map.insert(key, value)
                .is_none_or(|other| other == value)
                .then_some(())
        };
        match keyword {
            "description" if self.kind != "null" => self
                .described
                .extend(described_constraints(value.as_str()?)),
            _ if is_annotation(keyword)
                || keyword.starts_with(['$', 'x'])
                || keyword == "definitions"
                || !applies_to(keyword, self.kind) => {}
            "required" => self
                .required
                .extend(value.as_array()?.iter().filter_map(Value::as_str)),
            "properties" => {
                let fields = self.fields.get_or_insert_default();
                value
                    .as_object()?
                    .iter()
                    .try_for_each(|(name, field)| set(fields, name, field))?;
            }
            _ => set(&mut self.keywords, keyword, value)?,
        }
        Some(())
    }

    /// Returns the schema of the keys that an object does not list, or `None` if it takes none.
    pub(super) fn rest(&self) -> Option<&'a Value> {
        // A map with numbers as keys has one pattern for them.
        let patterns = self
            .keywords
            .get("patternProperties")
            .and_then(|patterns| patterns.as_object());
        if let Some(patterns) = patterns.filter(|patterns| patterns.len() == 1) {
            return patterns.values().next();
        }
        match self.keywords.get("additionalProperties") {
            Some(Value::Bool(false)) => None,
            // webmcp refuses a key that a struct's schema does not list.
            None if self.fields.is_some() => None,
            rest => Some(rest.copied().unwrap_or(&Value::Bool(true))),
        }
    }

    pub(super) fn in_words(&self) -> String {
        let tags =
            self.fields.iter().flatten().filter_map(|(name, field)| {
                Some(format!(" with `{name}` as {}", only_value(field)?))
            });
        let article = if self.kind == "null" {
            ""
        } else if self.kind.starts_with(['a', 'i', 'o']) {
            "an "
        } else {
            "a "
        };
        let first_field = self.names().map(|name| format!(" with `{name}`"));
        format!(
            "{article}{}{}",
            self.kind,
            tags.chain(first_field).take(1).collect::<String>()
        )
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> {
        self.fields.iter().flat_map(BTreeMap::keys).copied()
    }

    /// Returns true if two variants are probably the same variant of an enum.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.has_tag_of(other) && self.names().eq(other.names())
    }

    /// Returns false for two objects that are different variants of a tagged enum.
    pub(super) fn has_tag_of(&self, other: &Self) -> bool {
        self.fields.iter().flatten().all(|(name, field)| {
            let theirs = other
                .fields
                .as_ref()
                .and_then(|fields| only_value(fields.get(name)?));
            only_value(field)
                .zip(theirs)
                .is_none_or(|(ours, theirs)| ours == theirs)
        })
    }
}

fn only_value(schema: &Value) -> Option<&Value> {
    match schema["enum"].as_array().map(Vec::as_slice) {
        Some([only]) => Some(only),
        _ => schema.get("const"),
    }
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn applies_to(keyword: &str, kind: &str) -> bool {
    match keyword {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            matches!(kind, "integer" | "number")
        }
        "minLength" | "maxLength" | "pattern" | "format" | "contentEncoding"
        | "contentMediaType" => kind == "string",
        "items" | "prefixItems" | "minItems" | "maxItems" | "uniqueItems" | "contains" => {
            kind == "array"
        }
        "required"
        | "properties"
        | "additionalProperties"
        | "propertyNames"
        | "patternProperties"
        | "minProperties"
        | "maxProperties" => kind == "object",
        _ => true,
    }
}
