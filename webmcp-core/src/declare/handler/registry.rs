use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::sync::LazyLock;

use crate::declare::ToolBuilder;

/// What `#[webmcp_tool]` records about a handler.
///
/// The registry of descriptors only says which one belongs to a handler, and which were never
/// mounted. An app's tools come from its own routes, so two apps in one process stay apart.
#[derive(Debug)]
pub struct Descriptor {
    framework: &'static str,
    handler: HandlerType,
    declare: fn() -> ToolBuilder,
}

/// Which type a handler has.
///
/// An edit to a handler recompiles all code that is generic over its type, so this is made in
/// constants, and generates no code of ours.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct HandlerType {
    pub id: fn() -> TypeId,
    pub name: fn() -> &'static str,
}

impl HandlerType {
    pub const fn of<H: 'static>() -> Self {
        Self { id: TypeId::of::<H>, name: type_name::<H> }
    }
}

/// The adapter `Self` declares the tool of the handler whose marker type is `M`.
///
/// The compiler keeps a method's code with its `Self` type, so unlike a closure this is not
/// compiled again whenever the handler's module is edited.
#[doc(hidden)]
pub trait Declares<M> {
    fn declare() -> ToolBuilder;
}

impl Descriptor {
    /// Takes the handler as a value, because a function's type cannot be written down.
    #[doc(hidden)]
    pub const fn new<H: 'static>(framework: &'static str, _: &H, declare: fn() -> ToolBuilder) -> Self {
        Self { framework, handler: HandlerType::of::<H>(), declare }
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
        (self.handler.name)()
    }

    pub(crate) fn handler_type(&self) -> TypeId {
        (self.handler.id)()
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
