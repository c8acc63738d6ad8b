use std::fmt;

use crate::error::short_type;
use crate::http::template::Template;

/// What an adapter can tell about the finished app's routes.
pub trait Routes {
    /// The route that serves `method` on a path of this [shape](Template::shape), as the framework
    /// spells it. None of the app's own code may run to find out.
    fn locate(&self, method: &str, path: &Template) -> Option<Template>;

    /// The route that takes a GET for this very path, such as `/{slug}` for `/agent`.
    fn taking(&self, _path: &str) -> Option<Template> {
        None
    }

    /// Returns the middleware on a route that does not also cover the list of tools.
    fn middleware_beyond_list(&self, _method: &str, _path: &Template) -> Vec<Middleware> {
        Vec::new()
    }
}

/// Something that runs before a tool's handler, and so may be the app's auth.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Middleware {
    /// A layer that is known to be there, with the name of its type.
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
