//! Makes a schema self-contained by inlining its references, as far as that stays finite and small.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::keywords::{each_child, each_child_mut, reference, references};
use super::{Schema, resolve};

/// If the inlined schema would have more subschemas than this, types that are used more than once
/// stay under `$defs`.
const MAX_INLINED_SIZE: usize = 1_000;
/// A type that nests deeper than this stays under `$defs`, which also bounds our own recursion.
const MAX_INLINED_DEPTH: usize = 32;

pub(crate) const DEFS: &str = "#/$defs/";

/// The target of a `$ref`.
struct Target<'a> {
    schema: &'a Value,
    uses: usize,
    /// Whether the target stays under `$defs` instead of being inlined.
    kept: bool,
}

#[derive(Clone, Copy)]
struct InlinedSize {
    size: usize,
    depth: usize,
}

pub(super) fn bundle(document: &Value, schema: &Value) -> Result<Schema, String> {
    let (mut targets, order) = discover(document, schema)?;
    if plan(schema, &mut targets, &order) > MAX_INLINED_SIZE {
        targets
            .values_mut()
            .for_each(|target| target.kept |= target.uses > 1);
    }

    let mut taken = HashSet::new();
    let kept: Vec<_> = order
        .iter()
        .copied()
        .filter(|key| targets[key].kept)
        .collect();
    let names = kept
        .iter()
        .map(|&key| (key, unique_name(key, &mut taken)))
        .collect();
    let inliner = Inliner { targets, names };
    let defs = kept.iter().map(|key| {
        (
            inliner.names[key].clone(),
            inliner.expand(inliner.targets[key].schema),
        )
    });
    let defs: Map<_, _> = defs.collect();

    // The root is inlined even when it is recursive, because its fields become the arguments.
    let mut root = inliner.expand(schema);
    if let Some(def) = reference(&root).and_then(|to| defs.get(to.strip_prefix(DEFS)?)) {
        replace_reference(&mut root, def.clone());
    }
    Ok(Schema { root, defs })
}

/// Returns the names of the definitions that a bundled schema refers to.
pub(crate) fn def_names(schema: &Value) -> Vec<String> {
    let names = references(schema, false)
        .into_iter()
        .filter_map(|to| to.strip_prefix(DEFS));
    names.map(str::to_owned).collect()
}

type Targets<'a> = HashMap<&'a str, Target<'a>>;

/// Finds every target, ordered so that each follows the targets that it refers to. A target that
/// closes a cycle is marked as kept.
///
/// A chain of references may be as long as the document, so this uses an explicit stack instead of
/// recursion.
fn discover<'a>(
    document: &'a Value,
    schema: &'a Value,
) -> Result<(Targets<'a>, Vec<&'a str>), String> {
    let (mut targets, mut order, mut open) = (Targets::new(), Vec::new(), HashSet::new());
    let mut stack = vec![(None, references(schema, false))];
    while let Some((key, pending)) = stack.last_mut() {
        let Some(next) = pending.pop() else {
            if let Some(key) = *key {
                open.remove(key);
                order.push(key);
            }
            stack.pop();
            continue;
        };
        if let Some(target) = targets.get_mut(next) {
            target.uses += 1;
            target.kept |= open.contains(next);
        } else {
            let schema = resolve(document, next)?;
            targets.insert(
                next,
                Target {
                    schema,
                    uses: 1,
                    kept: false,
                },
            );
            open.insert(next);
            stack.push((Some(next), references(schema, false)));
        }
    }
    Ok((targets, order))
}

/// Marks the targets that nest too deeply as kept, and returns the size of the result with all
/// other targets inlined.
fn plan<'a>(root: &Value, targets: &mut Targets<'a>, order: &[&'a str]) -> usize {
    let mut inlined = HashMap::new();
    let mut total = 0_usize;
    for &key in order {
        let Some(target) = targets.get_mut(key) else {
            continue;
        };
        let extent = measure(target.schema, &inlined);
        target.kept |= extent.depth > MAX_INLINED_DEPTH;
        if target.kept {
            total = total.saturating_add(extent.size);
        } else {
            inlined.insert(key, extent);
        }
    }
    total.saturating_add(measure(root, &inlined).size)
}

fn measure(schema: &Value, inlined: &HashMap<&str, InlinedSize>) -> InlinedSize {
    let mut total = InlinedSize { size: 1, depth: 1 };
    let mut add = |part: InlinedSize| {
        total.size = total.size.saturating_add(part.size);
        total.depth = total.depth.max(part.depth + 1);
    };
    if let Some(&target) = reference(schema).and_then(|to| inlined.get(to)) {
        add(target);
    }
    each_child(schema, false, |child| add(measure(child, inlined)));
    total
}

pub(super) fn unique_name(reference: &str, taken: &mut HashSet<String>) -> String {
    let last = reference.rsplit_once('/').map_or("Root", |(_, last)| last);
    let mut name = last.replace(
        |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.',
        "_",
    );
    while !taken.insert(name.clone()) {
        name = format!("{name}_{}", taken.len());
    }
    name
}

struct Inliner<'a> {
    targets: Targets<'a>,
    names: HashMap<&'a str, String>,
}

impl Inliner<'_> {
    fn expand(&self, schema: &Value) -> Value {
        let mut copy = schema.clone();
        self.expand_in_place(&mut copy);
        copy
    }

    fn expand_in_place(&self, schema: &mut Value) {
        if let Some(map) = schema.as_object_mut() {
            map.retain(|keyword, _| !matches!(keyword.as_str(), "$defs" | "definitions"));
        }
        each_child_mut(schema, |_, child| self.expand_in_place(child));
        let Some(to) = reference(schema) else { return };
        if let Some(name) = self.names.get(to) {
            schema["$ref"] = format!("{DEFS}{name}").into();
        } else if let Some(target) = self.targets.get(to) {
            replace_reference(schema, self.expand(target.schema));
        }
    }
}

/// Replaces the `$ref` in `schema` with `target`. Keywords next to a reference also apply, so if
/// there are any, the target goes under `allOf`.
pub(super) fn replace_reference(schema: &mut Value, target: Value) {
    let Some(siblings) = schema.as_object_mut() else {
        return;
    };
    siblings.remove("$ref");
    if siblings.is_empty() {
        *schema = target;
    } else if let Value::Array(parts) = siblings.entry("allOf").or_insert_with(|| json!([])) {
        parts.push(target);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn to(name: &str) -> Value {
        json!({ "$ref": format!("#/all/{name}") })
    }

    #[test]
    fn a_reference_is_inlined_and_keeps_what_stands_beside_it() {
        let document = json!({ "all": { "a/b c": { "type": "string" } } });
        let schema =
            json!({ "items": to("a~1b%20c"), "not": { "$ref": "#/all/a~1b%20c", "title": "T" } });
        let Schema { root, defs } = bundle(&document, &schema).unwrap();
        assert_eq!(
            root,
            json!({ "items": { "type": "string" }, "not": { "title": "T", "allOf": [{ "type": "string" }] } })
        );
        assert!(defs.is_empty());
    }

    #[test]
    fn a_circle_keeps_one_definition_and_its_root_is_spelt_out() {
        let document = json!({ "all": { "A": { "items": to("B") }, "B": { "not": to("A") } } });
        let Schema { root, defs } = bundle(&document, &to("A")).unwrap();
        assert_eq!(root, json!({ "items": { "not": { "$ref": "#/$defs/A" } } }));
        assert_eq!(Value::Object(defs), json!({ "A": root }));
    }

    #[test]
    fn definitions_with_one_name_stay_apart() {
        let document = json!({ "all": { "x": { "A": { "items": to("x/A") } }, "y": { "A": { "not": to("y/A") } } } });
        assert_eq!(
            bundle(&document, &json!({ "anyOf": [to("x/A"), to("y/A")] }))
                .unwrap()
                .defs
                .len(),
            2
        );
    }

    #[test]
    fn a_reference_that_cannot_be_followed_is_named() {
        assert!(
            bundle(&json!({}), &to("Gone"))
                .unwrap_err()
                .contains("`#/all/Gone` points at nothing")
        );
        assert!(
            bundle(&json!({}), &json!({ "$ref": "a.json" }))
                .unwrap_err()
                .contains("`a.json` is external")
        );
    }
}
