//! Paths to the fields of a JSON value, such as `items.owner.name`.
//!
//! A path joins names with dots, and passes through arrays with no step of its own. A field's name
//! may itself contain dots. Everything that reads such a path does so through this module.

use std::fmt;

use serde_json::Value;

/// A path as an app has written it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct FieldPath(String);

impl FieldPath {
    pub(crate) fn new(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn steps(&self) -> impl DoubleEndedIterator<Item = &str> {
        steps(&self.0)
    }

    /// Returns the name of the field that the path ends at.
    pub(crate) fn name(&self) -> &str {
        self.steps().next_back().unwrap_or_default()
    }

    /// Returns the path with each step changed.
    pub(crate) fn map_steps(&self, change: impl Fn(&str) -> String) -> Self {
        Self(self.steps().map(change).collect::<Vec<_>>().join("."))
    }

    /// Returns false for an empty step, and for the syntax of other kinds of path.
    pub(crate) fn is_well_formed(&self) -> bool {
        !self.steps().any(str::is_empty) && !self.0.contains(['[', '*', ','])
    }

    /// Returns the value at this path. Here an array needs a step, which is the index of an item.
    pub(crate) fn find<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        find(&self.0, value)
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub(super) fn steps(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('.')
}

fn find<'v>(path: &str, value: &'v Value) -> Option<&'v Value> {
    match value {
        _ if path.is_empty() => Some(value),
        Value::Object(members) => members
            .iter()
            .find_map(|(name, member)| find(after(path, name)?, member)),
        Value::Array(items) => {
            let index = steps(path).next()?;
            find(
                after(path, index)?,
                items.get(index.parse::<usize>().ok()?)?,
            )
        }
        _ => None,
    }
}

/// Returns the rest of `path` after the field `name`, or `None` if it does not start with that field.
fn after<'p>(path: &'p str, name: &str) -> Option<&'p str> {
    match path.strip_prefix(name)? {
        "" => Some(""),
        rest => rest.strip_prefix('.').filter(|rest| !rest.is_empty()),
    }
}

/// Follows several paths at once, while its user walks down a value or a schema.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct PathCursor<'p> {
    /// The paths that may start at any depth.
    floating: &'p [FieldPath],
    /// The rest of each path that leads to this place. It is empty for a path that ends here.
    rests: Vec<&'p str>,
}

impl<'p> PathCursor<'p> {
    /// Starts at the top of a value, where each of the paths must start too.
    pub(crate) fn from_top(paths: impl IntoIterator<Item = &'p FieldPath>) -> Self {
        Self {
            floating: &[],
            rests: paths.into_iter().map(FieldPath::as_str).collect(),
        }
    }

    /// Starts at the top of a value, for paths that may start at any depth.
    pub(crate) fn at_any_depth(paths: &'p [FieldPath]) -> Self {
        Self {
            floating: paths,
            rests: Vec::new(),
        }
    }

    /// Returns a cursor for a value whose place is not known, such as a shared definition.
    pub(crate) fn restart(&self) -> Self {
        Self::at_any_depth(self.floating)
    }

    /// Returns the cursor for a field of the value at this place.
    pub(crate) fn enter(&self, name: &str) -> Self {
        let paths = self
            .floating
            .iter()
            .map(FieldPath::as_str)
            .chain(self.rests.iter().copied());
        let rests = paths
            .filter(|path| !path.is_empty())
            .filter_map(|path| after(path, name));
        Self {
            floating: self.floating,
            rests: rests.collect(),
        }
    }

    /// Like [`enter`](Self::enter), but a number may also be an array's index, which paths leave out.
    pub(crate) fn enter_step(&self, step: &str) -> Self {
        let mut inner = self.enter(step);
        if step.bytes().all(|byte| byte.is_ascii_digit()) {
            inner.rests.extend(&self.rests);
            inner.rests.sort_unstable();
            inner.rests.dedup();
        }
        inner
    }

    /// Returns true if a path ends at this place.
    pub(crate) fn is_at_end(&self) -> bool {
        self.rests.contains(&"")
    }

    /// Returns true if a path ends at this place or leads on from it.
    pub(crate) fn is_on_a_path(&self) -> bool {
        !self.rests.is_empty()
    }

    /// Returns true if a path ends at the field `field`, or at a field that contains it.
    pub(crate) fn covers(mut self, field: &FieldPath) -> bool {
        field.steps().any(|step| {
            self = self.enter_step(step);
            self.is_at_end()
        })
    }
}
