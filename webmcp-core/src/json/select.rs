//! Selects fields of valid JSON by paths such as `items.owner.name`, which pass through arrays.

use std::collections::BTreeMap;

use super::path::steps;
use super::scan::{Scanner, name, separate};

/// Bounds the recursion. A path that leads deeper than this cannot be selected.
pub(crate) const MAX_DEPTH: usize = 100;
/// The maximum number of existing field names that a [`Mismatch`] records.
const MAX_NAMED: usize = 60;
/// The position of the value itself among the nodes.
const TOP: usize = 0;

/// A path that does not match any field.
pub(crate) struct Mismatch<'p> {
    pub(crate) path: &'p str,
    /// The longest prefix of the path that does match a field.
    pub(crate) place: &'p str,
    /// The names of the fields at that place, sorted.
    pub(crate) existing: Vec<String>,
}

/// Why no fields can be selected from a value.
#[derive(Debug)]
pub(crate) enum Unselectable {
    NoFields,
    TooDeep,
}

/// A place that a path leads to or through. The paths form a tree of these, so the time for each
/// field of a value does not depend on how many paths there are.
#[derive(Default)]
struct Node<'p> {
    /// The position of the node for each next step.
    children: BTreeMap<&'p str, usize>,
    is_selected: bool,
    /// Whether the value has a field at this place.
    exists: bool,
    /// The keys that have been found at this place, each with the node that it leads to. This stays
    /// `None` for null and for an empty array, either of which could stand for a value with any fields.
    keys: Option<BTreeMap<String, Option<usize>>>,
}

/// Returns the parts of an object or an array that `paths` select, and the paths that do not match.
pub(crate) fn keep<'p>(
    json: &str,
    paths: &[&'p str],
) -> Result<(String, Vec<Mismatch<'p>>), Unselectable> {
    let mut selector = FieldSelector {
        scanner: &Scanner::new(json),
        out: String::new(),
        nodes: vec![Node::default()],
        is_too_deep: false,
    };
    for path in paths {
        selector.add_path(path);
    }
    let has_fields = selector.value(json, TOP, 0);
    if selector.is_too_deep {
        return Err(Unselectable::TooDeep);
    }
    if !has_fields {
        return Err(Unselectable::NoFields);
    }
    let mismatches = paths
        .iter()
        .filter_map(|path| selector.mismatch(path))
        .collect();
    Ok((selector.out, mismatches))
}

struct FieldSelector<'a, 'p> {
    scanner: &'a Scanner,
    out: String,
    nodes: Vec<Node<'p>>,
    is_too_deep: bool,
}

impl<'p> FieldSelector<'_, 'p> {
    fn add_path(&mut self, path: &'p str) {
        let mut node = TOP;
        for step in steps(path) {
            let next = self.nodes.len();
            node = *self.nodes[node].children.entry(step).or_insert(next);
            if node == next {
                self.nodes.push(Node::default());
            }
        }
        self.nodes[node].is_selected = true;
    }

    /// Writes the selected fields of the value at `node`. Returns false if it cannot have fields.
    fn value(&mut self, json: &str, node: usize, depth: usize) -> bool {
        match json.as_bytes().first() {
            Some(b'[' | b'{') if depth >= MAX_DEPTH => self.is_too_deep = true,
            Some(b'n') => self.out.push_str(json),
            Some(b'[') => {
                self.out.push('[');
                for item in self.scanner.items(json) {
                    self.part(None, item, node, depth);
                }
                self.out.push(']');
            }
            Some(b'{') => {
                self.nodes[node].keys.get_or_insert_default();
                self.out.push('{');
                for (key, value) in self.scanner.members(json) {
                    if let Some(field) = self.field(node, &name(key)) {
                        self.member(key, value, field, depth);
                    }
                }
                self.out.push('}');
            }
            _ => {
                self.nodes[node].keys.get_or_insert_default();
                return false;
            }
        }
        true
    }

    /// Returns the node that a key of the object at `node` leads to, if it is on a path.
    fn field(&mut self, node: usize, name: &str) -> Option<usize> {
        if let Some(known) = self.nodes[node].keys.as_ref()?.get(name) {
            return *known;
        }
        let field = steps(name).try_fold(node, |node, step| {
            self.nodes[node].children.get(step).copied()
        });
        if let Some(field) = field {
            self.nodes[field].exists = true;
        }
        let keys = self.nodes[node].keys.as_mut()?;
        if keys.len() < MAX_NAMED {
            keys.insert(name.to_owned(), field);
        }
        field
    }

    fn member(&mut self, key: &str, value: &str, node: usize, depth: usize) {
        let start = self.out.len();
        // Even a field that is selected whole is entered, so that longer paths are checked.
        if !self.nodes[node].children.is_empty() {
            self.part(Some(key), value, node, depth);
        }
        if self.nodes[node].is_selected {
            self.out.truncate(start);
            separate(&mut self.out);
            self.out.extend([key, ":", value]);
        }
    }

    fn part(&mut self, key: Option<&str>, value: &str, node: usize, depth: usize) {
        let start = self.out.len();
        separate(&mut self.out);
        if let Some(key) = key {
            self.out.extend([key, ":"]);
        }
        if !self.value(value, node, depth + 1) {
            self.out.truncate(start);
        }
    }

    fn mismatch(&self, path: &'p str) -> Option<Mismatch<'p>> {
        let (mut node, mut length) = (TOP, 0);
        let (mut furthest, mut place) = (TOP, "");
        for step in steps(path) {
            node = self.nodes[node].children[step];
            length += step.len();
            if self.nodes[node].exists {
                (furthest, place) = (node, &path[..length]);
            }
            length += ".".len();
        }
        let keys = self.nodes[furthest]
            .keys
            .as_ref()
            .filter(|_| furthest != node)?;
        Some(Mismatch {
            path,
            place,
            existing: keys.keys().cloned().collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = r#"{"items": [{"id": 1.10, "o": null}, {"id": 2, "o": {"n": "a", "k\u0065y": "s"}}, 3], "none": [], "a.b": 1}"#;

    #[test]
    fn paths_pass_through_arrays_and_values_keep_their_text() {
        let (kept, mismatches) = keep(PAGE, &["items.id", "items.o.n", "none.x.y", "a.b"]).unwrap();
        assert_eq!(
            kept,
            r#"{"items":[{"id":1.10,"o":null},{"id":2,"o":{"n":"a"}}],"none":[],"a.b":1}"#
        );
        assert!(mismatches.is_empty());
        assert_eq!(
            keep(r#"{"a": {"b": 1, "c": 2}}"#, &["a.b", "a"]).unwrap().0,
            r#"{"a":{"b": 1, "c": 2}}"#
        );
    }

    #[test]
    fn a_mismatch_has_the_fields_at_its_furthest() {
        let (_, mismatches) = keep(PAGE, &["items.o.x", "items.id.x", "item"]).unwrap();
        let found: Vec<_> = mismatches
            .iter()
            .map(|one| format!("{}: {:?}", one.place, one.existing))
            .collect();
        assert_eq!(
            found,
            [
                r#"items.o: ["key", "n"]"#,
                "items.id: []",
                r#": ["a.b", "items", "none"]"#
            ]
        );
    }
}
