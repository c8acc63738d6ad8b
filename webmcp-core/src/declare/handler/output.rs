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

#[derive(Debug)]
pub struct OutputProbe<A, T>(PhantomData<(A, T)>);

pub fn output<A, T>() -> OutputProbe<A, T> {
    OutputProbe(PhantomData)
}

/// First rank: typed JSON with a schema.
pub trait TypedOutput {
    fn describe(self, tool: ToolBuilder) -> ToolBuilder;
}

impl<A: Returns<T, Json: JsonSchema>, T> TypedOutput for OutputProbe<A, T> {
    fn describe(self, tool: ToolBuilder) -> ToolBuilder {
        tool.with_output(Schema::of::<A::Json>(Direction::Output))
    }
}

/// Last rank: any other return type has no output schema. This is not an error.
pub trait OpaqueOutput {
    fn describe(&self, tool: ToolBuilder) -> ToolBuilder {
        tool
    }
}

impl<A, T> OpaqueOutput for OutputProbe<A, T> {}
