//! Finds a handler's output schema from its return type, if that shows one.

use std::marker::PhantomData;

use schemars::JsonSchema;

use crate::declare::ToolBuilder;
use crate::schema::{Direction, Schema};

/// Under the adapter `Self`, a handler that returns `T` succeeds with JSON.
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

/// Last rank: anything else has no output schema, which is no error.
pub trait OpaqueOutput {
    fn describe(&self, tool: ToolBuilder) -> ToolBuilder {
        tool
    }
}

impl<A, T> OpaqueOutput for OutputProbe<A, T> {}
