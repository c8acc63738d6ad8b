//! The middleware that covers a tool but not the list of tools.

use std::fmt;

use crate::error::short_type;

/// Middleware that runs before a tool's handler, and that may therefore be the app's auth.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Middleware {
    /// A layer that is known to be present, with its type name.
    Layer(&'static str),
    /// A scope that may have middleware, with its prefix.
    Scope(String),
}

impl fmt::Display for Middleware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Layer(type_name) => f.write_str(&short_type(type_name)),
            Self::Scope(prefix) => write!(f, "any on the scope \"{prefix}\""),
        }
    }
}
