use std::any::TypeId;
use std::collections::HashMap;
use std::sync::LazyLock;

use crate::ToolBuilder;

/// What `#[webmcp_tool]` records about a handler.
///
/// The registry of descriptors only says which one belongs to a handler, and which were never
/// mounted. An app's tools come from its own routes, so two apps in one process stay apart.
#[derive(Debug)]
pub struct Descriptor {
    framework: &'static str,
    handler: fn() -> (TypeId, &'static str),
    declare: fn() -> ToolBuilder,
}

impl Descriptor {
    #[doc(hidden)]
    pub const fn new(
        framework: &'static str,
        handler: fn() -> (TypeId, &'static str),
        declare: fn() -> ToolBuilder,
    ) -> Self {
        Self { framework, handler, declare }
    }

    /// The descriptor of the handler with this type, if it has the attribute.
    pub fn of(handler: TypeId) -> Option<&'static Self> {
        static BY_TYPE: LazyLock<HashMap<TypeId, &Descriptor>> =
            LazyLock::new(|| all().map(|descriptor| (descriptor.handler_type(), descriptor)).collect());
        BY_TYPE.get(&handler).copied()
    }

    /// The descriptors made for a framework, in no set order.
    pub fn all(framework: &str) -> impl Iterator<Item = &'static Self> {
        all().filter(move |descriptor| descriptor.framework == framework)
    }

    /// The handler's name, as [`std::any::type_name`] gives it.
    pub fn handler_name(&self) -> &'static str {
        (self.handler)().1
    }

    pub(crate) fn handler_type(&self) -> TypeId {
        (self.handler)().0
    }

    /// Derives the tool's schemas.
    pub(crate) fn declare(&'static self) -> ToolBuilder {
        ToolBuilder { descriptor: Some(self), ..(self.declare)() }
    }
}

/// Every descriptor in the program.
#[cfg(not(feature = "inventory"))]
#[linkme::distributed_slice]
pub static DESCRIPTORS: [Descriptor];

#[cfg(not(feature = "inventory"))]
fn all() -> impl Iterator<Item = &'static Descriptor> {
    DESCRIPTORS.iter()
}

// Registers a descriptor. A macro cannot tell that it stands inside an `impl`, so the advice for
// that mistake is in this name, which the compiler's error shows.
#[cfg(not(feature = "inventory"))]
#[doc(hidden)]
#[macro_export]
macro_rules! needs_a_free_function_else_use_tool_request {
    ($descriptor:expr) => {
        const _: () = {
            #[$crate::__private::linkme::distributed_slice($crate::__private::DESCRIPTORS)]
            #[linkme(crate = $crate::__private::linkme)]
            static WEBMCP_DESCRIPTOR: $crate::__private::Descriptor = $descriptor;
        };
    };
}

#[cfg(feature = "inventory")]
inventory::collect!(Descriptor);

#[cfg(feature = "inventory")]
fn all() -> impl Iterator<Item = &'static Descriptor> {
    inventory::iter::<Descriptor>.into_iter()
}

#[cfg(feature = "inventory")]
#[doc(hidden)]
#[macro_export]
macro_rules! needs_a_free_function_else_use_tool_request {
    ($descriptor:expr) => {
        $crate::__private::inventory::submit! { $descriptor }
    };
}
