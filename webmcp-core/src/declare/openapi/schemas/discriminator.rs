//! Says in plain JSON Schema what a `discriminator` means.

use std::collections::{HashMap, HashSet};
use std::ptr;

use serde_json::{Value, json};

use crate::declare::openapi::node::{Node, target};
use crate::schema::keywords::Keywords;

/// The keyword that names the tag of a base type that has been given its subtypes. It is never served.
pub(crate) const TAG_MARK: &str = "webmcp-tag";

const COMPONENTS: &str = "#/components/schemas/";

/// Which of a document's schemas extend which.
pub(super) struct Lineage<'a> {
    document: &'a Value,
    /// By the address of their parent.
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

    /// Gives each variant its value of the tag. If `schema` lists none, they are its subtypes, and it gains
    /// a union of them. `named` is the schema as it stands in the document, if it has a name.
    pub(super) fn spell_out(
        &self,
        schema: &mut Keywords,
        discriminator: &Value,
        named: Option<&'a Value>,
    ) -> Result<(), String> {
        // Swagger 2.0 had only the name.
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

        // Nothing can extend a schema with no name, so its mapping may be meant for a union elsewhere.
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
        // Any value that is left stands for the base itself.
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

    /// A mapping has references, or only names.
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

/// One discriminator.
struct Choice<'a, 'd> {
    document: &'a Value,
    tag: &'d str,
    mapping: Vec<(&'d str, Result<Subtype<'a>, String>)>,
}

impl<'a> Choice<'a, '_> {
    /// The values of the tag that choose a subtype: those that are mapped to it, or else its name. Where its
    /// own schema allows none of them, that schema is right.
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

    /// The strings that a schema or its ancestors limit the tag to. A tag of another type has none.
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
            // What a subtype adds comes after what it inherits.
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

/// Whether a part of `allOf` makes its schema a subtype, which must not again be a choice among all subtypes.
/// `within` is the named schema that it is in, and `has_fields` whether fields are added to the part.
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
