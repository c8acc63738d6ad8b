//! A registry of every annotated handler in the program, keyed by name.
//!
//! Handlers are identified by `type_name`, because a function's type cannot be named in an `impl`
//! and a generic function has many types. Tests check the format of these names.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::declare::ToolBuilder;

/// The name prefix of the constant that `#[webmcp_tool]` emits next to a handler.
const CONSTANT: &str = "__webmcp_tool_";

/// The registry entry that `#[webmcp_tool]` emits for a handler.
#[doc(hidden)]
#[derive(Debug)]
pub struct Registration {
    pub framework: &'static str,
    /// Returns the name of a marker type that is defined inside the emitted constant.
    pub marker: fn() -> &'static str,
    pub declare: fn() -> ToolBuilder,
}

/// The registered information about an annotated handler.
///
/// The registry is only used to find a handler's descriptor and to list the handlers that were
/// never mounted. An app's tools come from its own routes, so two apps in one process do not share
/// tools.
#[derive(Debug)]
pub struct Descriptor {
    name: String,
    registration: &'static Registration,
    /// Other registrations with the same name. This happens when a module is compiled into both a
    /// library and its binary, or when two blocks of one function define handlers with the same
    /// name.
    twins: Vec<&'static Registration>,
}

/// Implemented by an adapter to declare the tool of the handler whose marker type is `M`.
///
/// The compiler puts a method in the codegen unit of its `Self` type. Unlike a closure, this method
/// is therefore not recompiled every time the handler's module is edited.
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
    /// Returns the descriptor of the handler with this type name, or `None` if the handler is not
    /// annotated.
    pub fn of(type_name: &str) -> Option<&'static Self> {
        BY_NAME.get(&plain_name(type_name))
    }

    /// Like [`of`](Self::of), but also finds a handler inside a wrapper type such as
    /// `Logged<list>`, provided that the type wraps exactly one annotated handler.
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

    /// Returns all descriptors for a framework, in unspecified order.
    pub fn all(framework: &str) -> impl Iterator<Item = &'static Self> {
        BY_NAME
            .values()
            .filter(move |descriptor| descriptor.registration.framework == framework)
    }

    /// Returns the handler's path, without generic arguments.
    pub fn handler_name(&'static self) -> &'static str {
        &self.name
    }

    pub(crate) fn function_name(&'static self) -> &'static str {
        self.name.rsplit("::").next().unwrap_or_default()
    }

    pub(crate) fn crate_name(&'static self) -> &'static str {
        crate_of(&self.name)
    }

    /// Returns true if the handler is in `module` or one of its submodules.
    pub(crate) fn is_in(&self, module: &str) -> bool {
        self.name
            .strip_prefix(&plain_name(module))
            .is_some_and(|rest| rest.starts_with("::"))
    }

    /// Creates the handler's tool builder, which includes deriving its schemas.
    pub(crate) fn declare(&'static self) -> ToolBuilder {
        let mut tool = (self.registration.declare)();
        // There is no way to tell which of the same-named handlers is on the route. That only
        // matters if they declare different tools.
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
        tool.origin.descriptor = Some(self);
        tool
    }
}

impl std::hash::Hash for Descriptor {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// Returns the name of the crate that a handler's path starts with.
pub(crate) fn crate_of(handler_name: &str) -> &str {
    handler_name
        .trim_start_matches('<')
        .split("::")
        .next()
        .unwrap_or_default()
}

/// Returns a type name without its generic arguments. The brackets in `<impl Api>` and
/// `<Api as Trait>` are kept.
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
