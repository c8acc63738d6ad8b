//! Every annotated handler in the program, by name.
//!
//! A handler is known by its `type_name`. Its type cannot be written down inside an `impl`, and a
//! generic one has many. Tests pin the form of those names.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::declare::ToolBuilder;

/// What starts the name of the constant that the attribute puts beside a handler.
const CONSTANT: &str = "__webmcp_tool_";

/// What `#[webmcp_tool]` emits.
#[doc(hidden)]
#[derive(Debug)]
pub struct Registration {
    pub framework: &'static str,
    /// The name of a type within that constant.
    pub marker: fn() -> &'static str,
    pub declare: fn() -> ToolBuilder,
}

/// What is known of an annotated handler.
///
/// The registry of descriptors only says which one belongs to a handler, and which were never
/// mounted. An app's tools come from its own routes, so two apps in one process stay apart.
#[derive(Debug)]
pub struct Descriptor {
    name: String,
    registration: &'static Registration,
    /// Others with the same name: a module may be in both a library and its program, and functions
    /// in two blocks of one function have one path.
    twins: Vec<&'static Registration>,
}

/// The adapter `Self` declares the tool of the handler whose marker type is `M`.
///
/// The compiler keeps a method's code with its `Self` type, so unlike a closure this is not
/// compiled again whenever the handler's module is edited.
#[doc(hidden)]
pub trait Declares<M> {
    fn declare() -> ToolBuilder;
}

static BY_NAME: LazyLock<HashMap<String, Descriptor>> = LazyLock::new(|| {
    let mut all = HashMap::new();
    for registration in registrations() {
        let marker = plain_name((registration.marker)());
        let (scope, rest) = marker.rsplit_once(CONSTANT).unwrap_or_default();
        let name = format!("{scope}{}", rest.split("::").next().unwrap_or_default());
        all.entry(name.clone())
            .and_modify(|first: &mut Descriptor| first.twins.push(registration))
            .or_insert(Descriptor {
                name,
                registration,
                twins: Vec::new(),
            });
    }
    all
});

impl Descriptor {
    /// The descriptor of the handler whose type has this name, if it has the attribute.
    pub fn of(type_name: &str) -> Option<&'static Self> {
        BY_NAME.get(&plain_name(type_name))
    }

    /// The same, or that of the one annotated handler which the type wraps, as `Logged<list>` does.
    pub fn within(type_name: &str) -> Option<&'static Self> {
        let starts = type_name
            .match_indices(['<', ' ', '('])
            .map(|(at, _)| &type_name[at + 1..]);
        let mut wrapped =
            starts.filter_map(|rest| Self::of(rest.split(['<', '>', ',', ')']).next()?));
        Self::of(type_name).or_else(|| {
            wrapped
                .next()
                .filter(|first| wrapped.all(|other| other.name == first.name))
        })
    }

    /// The descriptors made for a framework, in no set order.
    pub fn all(framework: &str) -> impl Iterator<Item = &'static Self> {
        BY_NAME
            .values()
            .filter(move |descriptor| descriptor.registration.framework == framework)
    }

    /// The handler's path, with no generic arguments.
    pub fn handler_name(&'static self) -> &'static str {
        &self.name
    }

    /// Whether the handler is in this module or one below it.
    pub(crate) fn is_in(&self, module: &str) -> bool {
        self.name
            .strip_prefix(&plain_name(module))
            .is_some_and(|rest| rest.starts_with("::"))
    }

    /// Derives the tool's schemas.
    pub(crate) fn declare(&'static self) -> ToolBuilder {
        let mut tool = (self.registration.declare)();
        // Which of them is on the route cannot be told, and matters only if they differ.
        if self
            .twins
            .iter()
            .any(|twin| (twin.declare)().digest() != tool.digest())
        {
            tool.inputs.errors.push(format!(
                "two annotated functions have the path `{}`; rename one",
                self.name
            ));
        }
        ToolBuilder {
            descriptor: Some(self),
            ..tool
        }
    }
}

impl std::hash::Hash for Descriptor {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// A type's name without generic arguments. The brackets of `<impl Api>` and `<Api as Trait>` stay.
fn plain_name(type_name: &str) -> String {
    let (mut name, mut depth, mut last) = (String::with_capacity(type_name.len()), 0_usize, ' ');
    for mark in type_name.chars() {
        match mark {
            '<' if depth > 0 || last.is_alphanumeric() || last == '_' => depth += 1,
            '>' if depth > 0 && last != '-' => depth -= 1,
            _ if depth == 0 => name.push(mark),
            _ => {}
        }
        last = mark;
    }
    name.replace("r#", "")
}

/// Every registration in the program.
#[cfg(not(feature = "inventory"))]
#[linkme::distributed_slice]
pub static REGISTRATIONS: [Registration];

#[cfg(not(feature = "inventory"))]
fn registrations() -> impl Iterator<Item = &'static Registration> {
    REGISTRATIONS.iter()
}

#[cfg(not(feature = "inventory"))]
#[doc(hidden)]
#[macro_export]
macro_rules! register_handler {
    ($registration:expr) => {
        #[$crate::__private::linkme::distributed_slice($crate::__private::REGISTRATIONS)]
        #[linkme(crate = $crate::__private::linkme)]
        static WEBMCP_REGISTRATION: $crate::__private::Registration = $registration;
    };
}

#[cfg(feature = "inventory")]
inventory::collect!(Registration);

#[cfg(feature = "inventory")]
fn registrations() -> impl Iterator<Item = &'static Registration> {
    inventory::iter::<Registration>.into_iter()
}

#[cfg(feature = "inventory")]
#[doc(hidden)]
#[macro_export]
macro_rules! register_handler {
    ($registration:expr) => {
        $crate::__private::inventory::submit! { $registration }
    };
}
