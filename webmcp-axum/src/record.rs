//! The records that our routers keep, because Axum's routers cannot list their routes.

use axum::routing::MethodFilter;
use webmcp_core::__private::Descriptor;
use webmcp_core::adapter::Settings;

use crate::layers::AppliedLayer;

/// A function that returns the name of a handler's type. Editing a handler recompiles all code that
/// is generic over its type. Passing a pointer to `type_name` avoids instantiating any of our code
/// for each handler.
pub(crate) type TypeName = fn() -> &'static str;

#[derive(Debug, Clone)]
pub(crate) struct Record {
    /// The full path of a route. For other kinds of record this is the prefix, which is empty at
    /// the root.
    pub(crate) path: String,
    /// The layers that wrap the recorded item, innermost first.
    pub(crate) layers: Vec<AppliedLayer>,
    pub(crate) what: RecordKind,
}

#[derive(Debug, Clone)]
pub(crate) enum RecordKind {
    Route {
        methods: Vec<&'static str>,
        descriptor: Option<&'static Descriptor>,
        #[cfg(feature = "openapi")]
        type_name: &'static str,
    },
    /// The routes of a plain Axum router, which were not recorded.
    Foreign,
    Mount(Box<Settings>),
    /// An error for `finish` to return.
    Problem(String),
}

const METHODS: [(&str, MethodFilter); 9] = [
    ("GET", MethodFilter::GET),
    ("POST", MethodFilter::POST),
    ("PUT", MethodFilter::PUT),
    ("PATCH", MethodFilter::PATCH),
    ("DELETE", MethodFilter::DELETE),
    ("HEAD", MethodFilter::HEAD),
    ("OPTIONS", MethodFilter::OPTIONS),
    ("TRACE", MethodFilter::TRACE),
    ("CONNECT", MethodFilter::CONNECT),
];

impl Record {
    pub(crate) fn new(what: RecordKind) -> Self {
        Self {
            path: String::new(),
            layers: Vec::new(),
            what,
        }
    }

    /// Creates a record for a handler or service that serves the methods in `filter`, or all
    /// methods if `filter` is `None`.
    pub(crate) fn route(handler: TypeName, filter: Option<MethodFilter>) -> Self {
        let methods = METHODS
            .into_iter()
            .filter(|(_, one)| filter.is_none_or(|filter| filter.or(*one) == filter));
        let methods = methods.map(|(method, _)| method).collect();
        let (inner, layers) = unwrap_layered(handler());
        let descriptor = Descriptor::of(inner);
        Self {
            layers,
            ..Self::new(RecordKind::Route {
                methods,
                descriptor,
                #[cfg(feature = "openapi")]
                type_name: inner,
            })
        }
    }

    /// Prepends `prefix` to the path, in the same way as Axum's `nest`.
    pub(crate) fn nest(&mut self, prefix: &str) {
        self.path = match &*self.path {
            path if prefix.ends_with('/') => format!("{prefix}{}", path.trim_start_matches('/')),
            "/" => prefix.to_owned(),
            path => format!("{prefix}{path}"),
        };
    }

    /// Returns true if this record is a `#[webmcp_tool]` handler or a mounted `WebMcp`.
    pub(crate) fn is_ours(&self) -> bool {
        matches!(
            self.what,
            RecordKind::Route {
                descriptor: Some(_),
                ..
            } | RecordKind::Mount(_)
        )
    }
}

pub(crate) fn add_layer<L: 'static>(records: &mut [Record]) {
    let layer = AppliedLayer::new::<L>();
    records
        .iter_mut()
        .for_each(|record| record.layers.push(layer));
}

/// Returns the type name of the handler inside any `Layered` wrappers, and the layers around it.
///
/// `handler.layer(..)` wraps the handler in a `Layered<L, H, ..>` whose fields are private, so the
/// handler is visible only in the type's name. If Axum changes that name, the handler is reported
/// as unmounted.
fn unwrap_layered(mut name: &'static str) -> (&'static str, Vec<AppliedLayer>) {
    let mut layers = Vec::new();
    while let Some((layer, rest)) = name
        .strip_prefix("axum::handler::Layered<")
        .and_then(first_argument)
        && let Some((handler, _)) = first_argument(rest)
    {
        layers.push(AppliedLayer::on_handler(layer));
        name = handler;
    }
    (name, layers)
}

/// Splits a list of generic arguments into the first argument and the rest.
fn first_argument(list: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let comma = list.char_indices().find(|&(at, mark)| {
        match mark {
            '<' | '(' | '[' => depth += 1,
            '>' if list[..at].ends_with('-') => {}
            '>' | ')' | ']' => depth -= 1,
            _ => {}
        }
        mark == ',' && depth == 0
    })?;
    Some((&list[..comma.0], list[comma.0 + 1..].trim_start()))
}
