//! Takes schemas from utoipa's traits.
//!
//! An app may have any version of utoipa, so this crate does not depend on it. The expansion of
//! `#[webmcp_tool]` implements the traits below with the app's version, and they return JSON.

use serde::Serialize;
use serde_json::{Value, json};

use super::classify::{NeedOf, RawBody};
use super::output::{NamedOutput, OutputProbe, Returns};
use super::schemas::{First, Step, rest};
use crate::declare::ToolBuilder;
use crate::declare::inputs::{Inputs, Source};
use crate::declare::openapi::{Fragment, parameters_schema};
use crate::declare::reads::hidden::TypedPart;
use crate::schema::Direction;

/// Implemented for each `T` that has `ToSchema`.
pub trait ToSchema<T> {
    fn describe() -> Fragment;
}

/// Implemented for each `T` that has `IntoParams`.
pub trait IntoParams<T> {
    /// Returns an array of OpenAPI parameters.
    fn parameters() -> Value;
}

/// Implemented if the handler's `#[utoipa::path]` says what its body is.
pub trait DocumentsBody {}

pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

/// Rank 2: the type has `ToSchema`. It comes before `IntoParams`, which cannot list the schemas
/// that it refers to.
impl<U: ToSchema<R::Value>, R: TypedPart, N: NeedOf, Tail> Step<2, U, (R, N, Tail)> {
    pub fn next(&self, inputs: &mut Inputs) -> First<U, Tail> {
        let mut fragment = U::describe();
        if R::SOURCE == Source::Multipart {
            fragment.mark_files();
        }
        let schema = fragment.into_schema(Direction::Input, &mut inputs.warnings);
        R::add(inputs, schema, N::NEED);
        rest()
    }
}

/// Rank 3: the type has `IntoParams`.
impl<U: IntoParams<R::Value>, R: TypedPart, N: NeedOf, Tail> Step<3, U, (R, N, Tail)> {
    pub fn next(&self, inputs: &mut Inputs) -> First<U, Tail> {
        let parameters = U::parameters();
        let root = parameters_schema(parameters.as_array().into_iter().flatten());
        let fragment = Fragment::new(root, json!([]));
        let schema = fragment.into_schema(Direction::Input, &mut inputs.warnings);
        R::add(inputs, schema, N::NEED);
        rest()
    }
}

/// Rank 4: the handler reads the raw body, whose inputs are added later from its attribute.
impl<U: DocumentsBody, P, N, Tail> Step<4, U, (RawBody<P>, N, Tail)> {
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
        match U::describe().into_schema(Direction::Output, &mut Vec::new()) {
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
        tool.with_named_output(U::describe().into_schema(Direction::Output, &mut Vec::new()))
    }
}
