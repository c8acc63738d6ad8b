//! Takes schemas from utoipa's traits.
//!
//! An app may have any version of utoipa, so this crate does not depend on it. The expansion of
//! `#[webmcp_tool]` implements the traits below with the app's version, and they return JSON.

use std::any::type_name;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::classify::{NeedOf, RawBody};
use super::output::{NamedOutput, OutputProbe, Returns};
use super::schemas::{First, Step, rest};
use crate::declare::ToolBuilder;
use crate::declare::inputs::{Inputs, Source};
use crate::declare::openapi::{Fragment, TypedInput};
use crate::declare::reads::Need;
use crate::declare::reads::hidden::TypedPart;
use crate::declare::serde_check::Probe;
use crate::schema::Schema;

/// Implemented for each `T` that has `ToSchema`.
pub trait ToSchema<T> {
    fn describe() -> Fragment;
}

/// Implemented for each `T` that has `IntoParams`.
pub trait IntoParams<T> {
    /// Returns OpenAPI parameters.
    fn parameters() -> Vec<Value>;
}

/// Implemented if the handler's `#[utoipa::path]` says what its body is.
pub trait DocumentsBody {}

pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

/// Defines the steps for a type with utoipa's traits. Each line is one rank, with the bounds that it needs and
/// what those give.
macro_rules! typed_steps {
    ($($rank:literal: U: [$($utoipa:ident)*] $(, Value: $serde:ident)? => $($field:ident: $value:expr),*;)*) => {$(
        impl<U: $($utoipa<R::Value> +)*, R: TypedPart $(<Value: $serde>)?, N: NeedOf, Tail> Step<$rank, U, (R, N, Tail)> {
            pub fn next(&self, inputs: &mut Inputs) -> First<U, Tail> {
                let mut input = TypedInput { type_name: type_name::<R::Value>(), ..TypedInput::default() };
                $(input.$field = Some($value);)*
                add(&input, R::SOURCE, N::NEED, R::add, inputs);
                rest()
            }
        }
    )*};
}

typed_steps! {
    3: U: [ToSchema IntoParams], Value: DeserializeOwned => fragment: U::describe(), parameters: U::parameters(), probe: Probe::of::<R::Value>();
    4: U: [ToSchema], Value: DeserializeOwned => fragment: U::describe(), probe: Probe::of::<R::Value>();
    5: U: [IntoParams], Value: DeserializeOwned => parameters: U::parameters(), probe: Probe::of::<R::Value>();
    6: U: [ToSchema IntoParams] => fragment: U::describe(), parameters: U::parameters();
    7: U: [ToSchema] => fragment: U::describe();
    8: U: [IntoParams] => parameters: U::parameters();
}

/// The non-generic part of those steps, which an app compiles once rather than for each type.
fn add(
    input: &TypedInput,
    source: Source,
    need: Need,
    add_part: fn(&mut Inputs, Result<Schema, String>, Need),
    inputs: &mut Inputs,
) {
    let (schema, earlier_parts) = (input.schema(source, inputs), inputs.parts.len());
    add_part(inputs, schema, need);
    if let Some(part) = inputs.parts.get_mut(earlier_parts) {
        input.add_styles(part);
    }
    inputs.add_field_order(input.probe.and_then(Probe::field_names).unwrap_or_default());
}

/// Rank 9: the handler reads the raw body, whose inputs are added later from its attribute.
impl<U: DocumentsBody, P, N, Tail> Step<9, U, (RawBody<P>, N, Tail)> {
    pub fn next(&self, _: &mut Inputs) -> First<U, Tail> {
        rest()
    }
}

/// Second rank of an output: the type has `ToSchema`.
pub trait UtoipaOutput {
    fn describe(self, tool: ToolBuilder) -> ToolBuilder;
}

impl<A: Returns<T>, U: ToSchema<A::Json>, T> UtoipaOutput for OutputProbe<A, U, T> {
    fn describe(self, mut tool: ToolBuilder) -> ToolBuilder {
        // An output needs no schema, so one that cannot be read does not stop the app.
        match U::describe().output_schema() {
            Ok(schema) => tool.results.output = Some(schema),
            Err(cause) => tool
                .inputs
                .warnings
                .push(format!("its output has no schema, because {cause}")),
        }
        tool
    }
}

impl<U: ToSchema<T>, T> UtoipaOutput for NamedOutput<U, T> {
    fn describe(self, tool: ToolBuilder) -> ToolBuilder {
        tool.with_named_output(U::describe().output_schema())
    }
}
