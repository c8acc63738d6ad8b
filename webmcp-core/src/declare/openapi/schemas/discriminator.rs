//! Translates an OpenAPI `discriminator` into plain JSON Schema.

use std::collections::{HashMap, HashSet};
use std::ptr;

use serde_json::{Value, json};

use crate::declare::openapi::node::{Node, target};
use crate::schema::keywords::Keywords;

/// An internal keyword that holds the name of the tag property, on a base type that has been
/// expanded into a union of its subtypes. It is never served.
pub(crate) const TAG_MARK: &str = "webmcp-tag";

const COMPONENTS: &str = "#/components/schemas/";

/// The inheritance relationships between a document's schemas.
pub(super) struct Lineage<'a> {
    document: &'a Value,
    /// The direct subtypes of each schema, keyed by the address of the parent schema.
    children: HashMap<*const Value, Vec<Subtype<'a>>>,
}

#[derive(Clone)]
struct Subtype<'a> {
    reference: String,
    schema: &'a Value,
}

impl<'a> Lineage<'a> {
    pub(super) fn of(document: &'a Value) -> Self {
        let mut children = HashMap::<_, Vec<_>>::new();
        let all = Node::root(document)
            .get("components")
            .and_then(|components| components.get("schemas"));
        for (name, found) in all.iter().flat_map(Node::members) {
            let child = Subtype {
                reference: format!("{COMPONENTS}{}", name.replace('~', "~0").replace('/', "~1")),
                schema: found.value,
            };
            for parent in list(found.value, "allOf").filter_map(|part| referent(document, part)) {
                children
                    .entry(ptr::from_ref(parent))
                    .or_default()
                    .push(child.clone());
            }
        }
        Self { document, children }
    }

    /// Constrains the tag property of each variant to the values that select that variant.
    ///
    /// If `schema` lists no variants, its subtypes are added to it as a union. `named` is the
    /// original schema in the document, if it is a named schema.
    pub(super) fn spell_out(
        &self,
        schema: &mut Keywords,
        discriminator: &Value,
        named: Option<&'a Value>,
    ) -> Result<(), String> {
        // In Swagger 2.0, `discriminator` was just the property name.
        let Some(tag) = discriminator["propertyName"]
            .as_str()
            .or(discriminator.as_str())
        else {
            return Ok(());
        };
        let mapping = discriminator["mapping"].as_object().into_iter().flatten();
        let mapping =
            mapping.filter_map(|(value, to)| Some((value.as_str(), self.subtype(to.as_str()?))));
        let choice = Choice {
            document: self.document,
            tag,
            mapping: mapping.collect(),
        };

        let union = schema
            .iter_mut()
            .find(|(keyword, _)| matches!(&***keyword, "oneOf" | "anyOf"));
        if let Some(variants) = union.and_then(|(_, variants)| variants.as_array_mut()) {
            for variant in variants {
                let Some(subtype) = variant["$ref"]
                    .as_str()
                    .and_then(|to| self.subtype(to).ok())
                else {
                    continue;
                };
                let values = choice.values(&subtype);
                *variant = choice.tagged(variant.take(), &values);
                if !values.is_empty()
                    && discriminator.get("defaultMapping").is_none()
                    && variant.get("required").is_none()
                {
                    variant["required"] = json!([tag]);
                }
            }
            return Ok(());
        }

        // An unnamed schema cannot have subtypes, so its mapping may be meant for a union
        // elsewhere. Entries that do not resolve are ignored in that case.
        let mapped = choice
            .mapping
            .iter()
            .map(|(_, to)| to.clone())
            .filter(|to| to.is_ok() || named.is_some());
        let mut subtypes = mapped.collect::<Result<Vec<_>, _>>()?;
        subtypes.extend(named.into_iter().flat_map(|base| self.descendants(base)));
        let mut seen = HashSet::new();
        subtypes.retain(|one| {
            seen.insert(ptr::from_ref(one.schema))
                && !named.is_some_and(|base| ptr::eq(base, one.schema))
        });
        if subtypes.is_empty() {
            return Ok(());
        }
        let values: Vec<_> = subtypes
            .iter()
            .map(|subtype| choice.values(subtype))
            .collect();
        let mut variants: Vec<_> = subtypes
            .iter()
            .zip(&values)
            .map(|(subtype, values)| {
                choice.tagged(json!({ "allOf": [{ "$ref": subtype.reference }] }), values)
            })
            .collect();
        // Tag values that select no subtype select the base type itself.
        let known = named
            .and_then(|base| choice.declared(base, 0))
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let known = known.chain(choice.mapping.iter().map(|(value, _)| *value));
        let left: Vec<_> = known
            .filter(|value| !values.iter().flatten().any(|taken| taken == value))
            .map(str::to_owned)
            .collect();
        variants.extend((!left.is_empty()).then(|| choice.tagged(json!({}), &left)));
        schema.remove("additionalProperties");
        schema.insert("anyOf".to_owned(), variants.into());
        schema.insert(TAG_MARK.to_owned(), tag.into());
        Ok(())
    }

    /// Resolves a `mapping` target, which is either a reference or a bare schema name.
    fn subtype(&self, written: &str) -> Result<Subtype<'a>, String> {
        let reference = if written.contains(['#', '/']) {
            written.to_owned()
        } else {
            format!("{COMPONENTS}{written}")
        };
        Ok(Subtype {
            schema: target(self.document, &reference.as_str().into())?.value,
            reference,
        })
    }

    fn descendants(&self, base: &'a Value) -> Vec<Subtype<'a>> {
        let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![base]);
        while let Some(parent) = pending.pop() {
            for child in self
                .children
                .get(&ptr::from_ref(parent))
                .into_iter()
                .flatten()
            {
                if seen.insert(ptr::from_ref(child.schema)) {
                    pending.push(child.schema);
                    found.push(child.clone());
                }
            }
        }
        found
    }
}

/// A parsed discriminator: its tag property and its mapping.
struct Choice<'a, 'd> {
    document: &'a Value,
    tag: &'d str,
    mapping: Vec<(&'d str, Result<Subtype<'a>, String>)>,
}

impl<'a> Choice<'a, '_> {
    /// Returns the tag values that select `subtype`: the values mapped to it, or its name if there
    /// are none. Values that the subtype's own schema does not allow are dropped.
    fn values(&self, subtype: &Subtype<'a>) -> Vec<String> {
        let mapped = self.mapping.iter().filter(|(_, to)| {
            to.as_ref()
                .is_ok_and(|to| ptr::eq(to.schema, subtype.schema))
        });
        let mut values: Vec<_> = mapped.map(|(value, _)| *value).collect();
        values.extend(
            subtype
                .reference
                .rsplit('/')
                .next()
                .filter(|_| values.is_empty()),
        );
        if let Some(declared) = self.declared(subtype.schema, 0) {
            values.retain(|value| declared.iter().any(|other| other == value));
        }
        values.into_iter().map(str::to_owned).collect()
    }

    /// Returns the values that `schema` or its ancestors allow for the tag, or `None` if they do
    /// not restrict it. Returns an empty list if the tag is not a string.
    fn declared(&self, schema: &'a Value, depth: usize) -> Option<&'a [Value]> {
        let field = &schema["properties"][self.tag];
        let field = list(field, "allOf").next().unwrap_or(field);
        let field = referent(self.document, field).unwrap_or(field);
        let own = field
            .get("const")
            .map(std::slice::from_ref)
            .or_else(|| Some(&field["enum"].as_array()?[..]));
        own.or_else(|| {
            field
                .get("type")
                .filter(|kind| *kind != "string")
                .map(|_| &[][..])
        })
        .or_else(|| {
            // Search backwards, because a subtype lists its own fields after the fields that it
            // inherits.
            let parts = list(schema, "allOf")
                .rev()
                .chain(referent(self.document, schema));
            parts
                .take_while(|_| depth < 12)
                .find_map(|part| self.declared(part, depth + 1))
        })
    }

    fn tagged(&self, mut variant: Value, values: &[String]) -> Value {
        if !values.is_empty() && variant.get("properties").is_none() {
            variant["properties"] = json!({ self.tag: { "type": "string", "enum": values } });
        }
        variant
    }
}

/// Returns true if `part`, an entry of `allOf`, refers to a base type that the enclosing schema
/// inherits from. Such a reference must not be expanded into a union of all subtypes again.
///
/// `within` is the named schema that contains `part`. `has_fields` is true if the enclosing schema
/// adds fields to `part`.
pub(super) fn inherits(
    document: &Value,
    part: &Value,
    within: Option<&Value>,
    has_fields: bool,
) -> bool {
    let Some(parent) = referent(document, part) else {
        return false;
    };
    let mut variants = list(parent, "oneOf")
        .chain(list(parent, "anyOf"))
        .peekable();
    if variants.peek().is_none() {
        return parent.get("discriminator").is_some() && (within.is_some() || has_fields);
    }
    within.is_some_and(|within| {
        ptr::eq(within, parent)
            || variants
                .filter_map(|variant| referent(document, variant))
                .any(|one| ptr::eq(one, within))
    })
}

fn referent<'a>(document: &'a Value, schema: &Value) -> Option<&'a Value> {
    target(document, schema.get("$ref")?)
        .ok()
        .map(|found| found.value)
}

fn list<'a>(
    schema: &'a Value,
    keyword: &str,
) -> impl DoubleEndedIterator<Item = &'a Value> + use<'a> {
    schema[keyword].as_array().into_iter().flatten()
}
