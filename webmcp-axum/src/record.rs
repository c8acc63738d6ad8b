//! The notes that our routers take, because Axum's cannot list their routes.

use axum::routing::MethodFilter;
use webmcp_core::__private::Descriptor;
use webmcp_core::adapter::Settings;

use crate::layers::AppliedLayer;

/// Names a handler's type. An edit to a handler recompiles all code that is generic over its type, so
/// this is a pointer to `type_name`, and generates no code of ours.
pub(crate) type TypeName = fn() -> &'static str;

#[derive(Debug, Clone)]
pub(crate) struct Record {
    /// The full path, or for anything but a route the prefix, which is empty at the root.
    pub(crate) path: String,
    /// The layers around it, innermost first.
    pub(crate) layers: Vec<AppliedLayer>,
    pub(crate) what: RecordKind,
}

#[derive(Debug, Clone)]
pub(crate) enum RecordKind {
    Route {
        methods: Vec<&'static str>,
        descriptor: Option<&'static Descriptor>,
    },
    /// Routes that were made without us.
    Foreign,
    Mount(Box<Settings>),
    /// Something that `finish` must refuse.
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

    /// A handler or service on the methods of `filter`, or on all of them.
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
            })
        }
    }

    /// Joins paths as Axum does.
    pub(crate) fn nest(&mut self, prefix: &str) {
        self.path = match &*self.path {
            path if prefix.ends_with('/') => format!("{prefix}{}", path.trim_start_matches('/')),
            "/" => prefix.to_owned(),
            path => format!("{prefix}{path}"),
        };
    }

    /// Whether this matters to the tools.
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

/// `handler.layer(..)` hides the handler in a `Layered<L, H, ..>` whose fields are private, so only
/// the type's name still shows it. Were that to change, the handler would be reported as unmounted.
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

/// Splits a list of generic arguments after the first.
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
