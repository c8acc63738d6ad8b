//! Derives a handler's output schema from its return type, where possible.

use std::marker::PhantomData;

use schemars::JsonSchema;

use crate::declare::ToolBuilder;
use crate::schema::{Direction, Schema};

/// Implemented by an adapter for each return type `T` whose success response is JSON.
pub trait Returns<T> {
    /// The type that is serialised.
    type Json;
}

/// A probe for the return type `T`. `U` is explained in [`schemas`](super::schemas).
#[derive(Debug)]
pub struct OutputProbe<A, U, T>(PhantomData<(A, U, T)>);

pub fn output<A, U, T>() -> OutputProbe<A, U, T> {
    OutputProbe(PhantomData)
}

/// First rank: typed JSON with a schema. The second rank is in the module `utoipa`.
impl<A: Returns<T, Json: JsonSchema>, U, T> OutputProbe<A, U, T> {
    pub fn describe(self, tool: ToolBuilder) -> ToolBuilder {
        tool.with_output(Schema::of::<A::Json>(Direction::Output))
    }
}

/// Last rank: any other return type has no output schema. This is not an error.
pub trait OpaqueOutput {
    fn describe(&self, tool: ToolBuilder) -> ToolBuilder {
        tool
    }
}

impl<A, U, T> OpaqueOutput for OutputProbe<A, U, T> {}

/// A probe for the type in the option `output`.
#[derive(Debug)]
pub struct NamedOutput<U, T>(PhantomData<(U, T)>);

pub fn named<U, T>() -> NamedOutput<U, T> {
    NamedOutput(PhantomData)
}

impl<U, T: JsonSchema> NamedOutput<U, T> {
    pub fn describe(self, tool: ToolBuilder) -> ToolBuilder {
        tool.output::<T>()
    }
}

/// Last rank: the type has no schema, which the compiler then reports.
pub trait UndescribedOutput<T> {
    fn describe(&self, tool: ToolBuilder) -> ToolBuilder
    where
        T: JsonSchema,
    {
        tool
    }
}

impl<U, T> UndescribedOutput<T> for NamedOutput<U, T> {}
