//! Selects fields of valid JSON by paths such as `items.owner.name`, which pass through arrays.

use std::collections::BTreeSet;

use super::scan::{Scanner, name, separate};

/// Bounds the recursion. A path that leads deeper than this cannot be selected.
pub(crate) const MAX_DEPTH: usize = 100;
/// The maximum number of existing field names that a [`Mismatch`] records.
const MAX_NAMED: usize = 60;

/// Returns the remainder of `path` after the field `name`, or `None` if the path does not start
/// with that field. The name may itself contain dots.
pub(crate) fn after<'p>(path: &'p str, name: &str) -> Option<&'p str> {
    match path.strip_prefix(name)? {
        "" => Some(""),
        rest => rest.strip_prefix('.').filter(|rest| !rest.is_empty()),
    }
}

/// A path that does not match any field.
pub(crate) struct Mismatch<'p> {
    pub(crate) path: &'p str,
    /// The longest prefix of the path that does match a field.
    pub(crate) place: &'p str,
    pub(crate) existing: BTreeSet<String>,
}

/// Why no fields can be selected from a value.
#[derive(Debug)]
pub(crate) enum Unselectable {
    NoFields,
    TooDeep,
}

/// The furthest point at which a path has matched.
#[derive(Clone)]
struct Reach {
    /// The length of the unmatched remainder of the path.
    left: usize,
    /// The fields that exist at that point. This is `None` if only null or an empty array was found
    /// there, because either could stand for a value with any fields.
    existing: Option<BTreeSet<String>>,
}

/// Returns the parts of an object or an array that `paths` select, and the paths that do not match.
pub(crate) fn keep<'p>(
    json: &str,
    paths: &[&'p str],
) -> Result<(String, Vec<Mismatch<'p>>), Unselectable> {
    let reach = paths
        .iter()
        .map(|path| Reach {
            left: path.len(),
            existing: None,
        })
        .collect();
    let mut selector = FieldSelector {
        scanner: &Scanner::new(json),
        out: String::new(),
        reach,
        is_too_deep: false,
    };
    let is_kept = selector.value(
        json,
        &paths.iter().copied().enumerate().collect::<Vec<_>>(),
        0,
    );
    if selector.is_too_deep {
        return Err(Unselectable::TooDeep);
    } else if !is_kept {
        return Err(Unselectable::NoFields);
    }
    let mismatches =
        paths
            .iter()
            .zip(selector.reach)
            .filter_map(|(path, Reach { left, existing })| {
                Some(Mismatch {
                    path,
                    place: path[..path.len() - left].trim_end_matches('.'),
                    existing: existing?,
                })
            });
    Ok((selector.out, mismatches.collect()))
}

struct FieldSelector<'a> {
    scanner: &'a Scanner,
    out: String,
    reach: Vec<Reach>,
    is_too_deep: bool,
}

impl FieldSelector<'_> {
    /// Writes the selected fields of a value, and returns false if the value cannot have fields.
    /// `active` holds the index and the remainder of each path that leads to this value.
    fn value(&mut self, json: &str, active: &[(usize, &str)], depth: usize) -> bool {
        match json.as_bytes().first() {
            Some(b'[' | b'{') if depth >= MAX_DEPTH => self.is_too_deep = true,
            Some(b'n') => self.out.push_str(json),
            Some(b'[') => {
                self.out.push('[');
                self.scanner
                    .items(json)
                    .for_each(|item| self.part(None, item, active, depth));
                self.out.push(']');
            }
            Some(b'{') => {
                self.out.push('{');
                self.scanner
                    .members(json)
                    .for_each(|(key, value)| self.member(key, value, active, depth));
                self.out.push('}');
                self.note_dead_ends(active, json);
            }
            _ => {
                self.note_dead_ends(active, "{}");
                return false;
            }
        }
        true
    }

    fn member(&mut self, key: &str, value: &str, active: &[(usize, &str)], depth: usize) {
        let name = name(key);
        let (mut inner, mut is_whole) = (Vec::new(), false);
        for (index, rest) in active
            .iter()
            .filter_map(|&(index, path)| Some((index, after(path, &name)?)))
        {
            if rest.len() < self.reach[index].left {
                self.reach[index] = Reach {
                    left: rest.len(),
                    existing: None,
                };
            }
            if rest.is_empty() {
                is_whole = true;
            } else {
                inner.push((index, rest));
            }
        }
        let start = self.out.len();
        if !inner.is_empty() {
            self.part(Some(key), value, &inner, depth);
        }
        if is_whole {
            self.out.truncate(start);
            separate(&mut self.out);
            self.out.extend([key, ":", value]);
        }
    }

    fn part(&mut self, key: Option<&str>, value: &str, active: &[(usize, &str)], depth: usize) {
        let start = self.out.len();
        separate(&mut self.out);
        self.out.extend(key.into_iter().flat_map(|key| [key, ":"]));
        if !self.value(value, active, depth + 1) {
            self.out.truncate(start);
        }
    }

    fn note_dead_ends(&mut self, active: &[(usize, &str)], object: &str) {
        for &(index, rest) in active {
            let Reach { left, existing } = &mut self.reach[index];
            if *left == rest.len() {
                let existing = existing.get_or_insert_default();
                let room = MAX_NAMED.saturating_sub(existing.len());
                existing.extend(
                    self.scanner
                        .members(object)
                        .take(room)
                        .map(|(key, _)| name(key).into_owned()),
                );
            }
        }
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
                r#"items.o: {"key", "n"}"#,
                "items.id: {}",
                r#": {"a.b", "items", "none"}"#
            ]
        );
    }
}
