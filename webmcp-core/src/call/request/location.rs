//! The position of a value within a call's arguments, for error messages.

use std::fmt;

use crate::error::excerpt;

/// A path such as `items[2].name`. Each step borrows its parent, so nothing is copied until the
/// path is formatted.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    parent: Option<&'a Location<'a>>,
    step: Step<'a>,
    pub(super) depth: usize,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Location<'a> {
    pub(super) fn argument(name: &'a str) -> Self {
        Self {
            parent: None,
            step: Step::Key(name),
            depth: 0,
        }
    }

    pub(super) fn key(&'a self, key: &'a str) -> Self {
        Self {
            parent: Some(self),
            step: Step::Key(key),
            depth: self.depth + 1,
        }
    }

    pub(super) fn index(&'a self, index: usize) -> Self {
        Self {
            parent: Some(self),
            step: Step::Index(index),
            depth: self.depth + 1,
        }
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(parent) = self.parent {
            parent.fmt(f)?;
        }
        match self.step {
            Step::Key(key) if self.parent.is_some() => write!(f, ".{}", excerpt(key)),
            Step::Key(key) => f.write_str(&excerpt(key)),
            Step::Index(index) => write!(f, "[{index}]"),
        }
    }
}
