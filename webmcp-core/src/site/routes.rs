//! The interface through which start-up inspects an app's routes and middleware.

use std::fmt;

use crate::error::short_type;
use crate::http::template::Template;

/// Information that an adapter provides about the routes of the finished app.
pub trait Routes {
    /// Returns the route that serves `method` on a path of this [shape](Template::shape), in the
    /// framework's own syntax. Implementations must not run any of the app's code.
    fn locate(&self, method: &str, path: &Template) -> Option<Template>;

    /// Returns a route with parameters that matches this path, such as `/{slug}` for `/agent`.
    fn taking(&self, path: &str) -> Option<Template>;

    /// Returns the middleware on a route that does not also cover the list of tools.
    fn middleware_beyond_list(&self, method: &str, path: &Template) -> Vec<Middleware>;
}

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
