//! Determines what each handler parameter reads, based on its type.
//!
//! Stable Rust cannot ask "does `T` implement this trait?", but method lookup can, a technique
//! known as autoref specialization. Lookup tries inherent methods first, then trait methods that
//! take `self`, then `&self`, then `&mut self`, and it skips impls whose bounds are not met. A
//! method's position in that order is called its *rank* here. Each classification step is one
//! method name with impls at several ranks.
//!
//! No step has a `JsonSchema` bound, because an input without a schema must be a compile error
//! instead of being silently treated as context.

use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::DeserializeOwned;

use crate::declare::ToolBuilder;
use crate::declare::inputs::{Inputs, UnknownExtractor};
use crate::declare::reads::{self, Need, Reads};

/// Implemented by an adapter for each extractor `T` whose input it knows. `Kind` keeps blanket
/// impls from overlapping.
#[diagnostic::on_unimplemented(
    message = "`{T}` is not an extractor whose input is known",
    note = "write the extractor that this parameter behaves like, such as `Json<T>` or `Query<T>`, or `()` for none"
)]
pub trait Knows<T, Kind> {
    /// A type from [`reads`].
    type Reads;
}

/// The `Kind` of the impls for the marker types in [`reads`], which `#[webmcp(as = ..)]` can name
/// directly.
#[derive(Debug)]
pub struct Itself;

macro_rules! themselves {
    ($($name:ident $(<$generic:ident>)?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<A $(, $generic)?> Knows<reads::$name $(<$generic>)?, Itself> for A {
            type Reads = reads::$name $(<$generic>)?;
        }
    )*};
}

themselves!(
    Path<T>,
    Query<T>,
    QueryWithLists<T>,
    NestedQuery<T>,
    Form<T>,
    FormWithLists<T>,
    NestedForm<T>
);
themselves!(Json<T>, Multipart<T>, Text, Bytes);

/// The trait that an app's `tool_input!` implements for an extractor from another crate. `Marker`
/// is a type local to the app, which satisfies the orphan rule.
pub trait ForeignInput<Marker> {
    /// A type from [`reads`].
    type Reads;
}

/// Implemented by an adapter for each extractor `T` that consumes the body when the state is `S`.
pub trait ConsumesBody<T, S> {}

/// A type-level `Need`, which says how much the handler depends on a parameter.
pub trait NeedOf {
    /// The `Need` that this type represents.
    const NEED: Need;
}

macro_rules! needs {
    ($($need:ident)*) => {$(
        #[derive(Debug)]
        pub struct $need;

        impl NeedOf for $need {
            const NEED: Need = Need::$need;
        }
    )*};
}

needs!(Required Fallible Optional);

/// A probe that classifies the parameter type `P` for adapter `A`. `T` is the type that remains
/// after the wrappers removed so far.
#[derive(Debug)]
pub struct ExtractorProbe<A, P, T, N>(PhantomData<(A, P, T, N)>);

pub fn probe<A, P>() -> ExtractorProbe<A, P, P, Required> {
    ExtractorProbe(PhantomData)
}

impl<A, P, T, N> ExtractorProbe<A, P, Option<T>, N> {
    pub fn peel(self) -> ExtractorProbe<A, P, T, Optional> {
        ExtractorProbe(PhantomData)
    }
}

impl<A, P, T, E> ExtractorProbe<A, P, Result<T, E>, Required> {
    pub fn peel(self) -> ExtractorProbe<A, P, T, Fallible> {
        ExtractorProbe(PhantomData)
    }
}

impl<A, P, T, E> ExtractorProbe<A, P, Result<T, E>, Optional> {
    pub fn peel(self) -> ExtractorProbe<A, P, T, Optional> {
        ExtractorProbe(PhantomData)
    }
}

/// First rank: the adapter knows the type.
pub trait Known<Kind>: Sized {
    type Classified;
    fn peel(self) -> Self {
        self
    }
    fn classify(self) -> Self::Classified;
}

impl<A: Knows<T, Kind>, P, T, N, Kind> Known<Kind> for ExtractorProbe<A, P, T, N> {
    type Classified = Classified<A, P, A::Reads, N>;
    fn classify(self) -> Self::Classified {
        Classified(PhantomData)
    }
}

/// Second rank: the type derefs to another type.
pub trait Wrapper {
    type Inner;
    fn peel(&self) -> Self::Inner;
}

impl<A, P, T: Deref<Target: Sized>, N> Wrapper for ExtractorProbe<A, P, T, N> {
    type Inner = ExtractorProbe<A, P, T::Target, N>;
    fn peel(&self) -> Self::Inner {
        ExtractorProbe(PhantomData)
    }
}

/// Second rank: the type consumes the body in any app, and its format is unknown.
impl<A: ConsumesBody<P, ()>, P, T, N> ExtractorProbe<A, P, T, N> {
    pub fn classify(&self) -> Classified<A, P, RawBody<P>, N> {
        Classified(PhantomData)
    }
}

/// Third rank: the type does so only in an app with the state `S`.
pub trait Opaque<S> {
    type Classified;
    fn classify(&self) -> Self::Classified;
}

impl<A: ConsumesBody<P, S>, P, T, N, S> Opaque<S> for ExtractorProbe<A, P, T, N> {
    type Classified = Classified<A, P, RawBody<P>, N>;
    fn classify(&self) -> Self::Classified {
        Classified(PhantomData)
    }
}

/// Last rank: anything else is context.
pub trait Unknown {
    type Same;
    type Classified;
    fn peel(&mut self) -> Self::Same;
    fn classify(&mut self) -> Self::Classified;
}

impl<A, P, T, N> Unknown for ExtractorProbe<A, P, T, N> {
    type Same = Self;
    type Classified = Classified<A, P, Unclassified, N>;
    fn peel(&mut self) -> Self {
        ExtractorProbe(PhantomData)
    }
    fn classify(&mut self) -> Self::Classified {
        Classified(PhantomData)
    }
}

/// A parameter type that holds the whole body, such as `String`. An extractor that only derefs to
/// such a type, such as a token, does not count.
pub trait WholeBody {
    type Reads;
}

impl WholeBody for String {
    type Reads = reads::Text;
}

impl WholeBody for bytes::Bytes {
    type Reads = reads::Bytes;
}

impl<T: WholeBody> WholeBody for Option<T> {
    type Reads = T::Reads;
}

impl<T: WholeBody, E> WholeBody for Result<T, E> {
    type Reads = T::Reads;
}

/// First rank: the parameter is the body itself.
pub trait IsBody {
    type Classified;
    fn or_body(self) -> Self::Classified;
}

impl<A, P: WholeBody, T, N> IsBody for ExtractorProbe<A, P, T, N> {
    type Classified = ExtractorProbe<A, P, P::Reads, N>;
    fn or_body(self) -> Self::Classified {
        ExtractorProbe(PhantomData)
    }
}

/// Last rank: any other parameter is left unchanged.
pub trait IsNoBody {
    fn or_body(&self) -> Self;
}

impl<A, P, T, N> IsNoBody for ExtractorProbe<A, P, T, N> {
    fn or_body(&self) -> Self {
        ExtractorProbe(PhantomData)
    }
}

/// The result of classification: the parameter type `P` reads `R`.
#[derive(Debug)]
pub struct Classified<A, P, R, N>(PhantomData<(A, P, R, N)>);

impl<A, P, R, N> Clone for Classified<A, P, R, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, P, R, N> Copy for Classified<A, P, R, N> {}

/// Classifies the type in `#[webmcp(as = ..)]`. An unknown type is a compile error here, instead of
/// being treated as context.
pub fn stand_in<A: Knows<T, Kind>, P, T, N, Kind>(
    _: ExtractorProbe<A, P, T, N>,
) -> Classified<A, P, A::Reads, N> {
    Classified(PhantomData)
}

/// First rank: the type implements `Deserialize`, which suggests that it is an input.
pub trait Deserializable: Sized {
    #[expect(clippy::wrong_self_convention, reason = "the receiver is the rank")]
    fn is_deserializable(self) -> bool {
        true
    }
}

impl<A, P, T: DeserializeOwned, N> Deserializable for ExtractorProbe<A, P, T, N> {}

/// Last rank: any other type.
pub trait NotDeserializable {
    fn is_deserializable(&self) -> bool {
        false
    }
}

impl<A, P, T, N> NotDeserializable for ExtractorProbe<A, P, T, N> {}

/// What the macro knows about a handler parameter.
#[derive(Debug)]
pub struct Parameter<'a> {
    /// The name of the parameter's own type, not of the type in `#[webmcp(as = ..)]`.
    pub type_name: &'static str,
    pub doc: &'a [&'a str],
    pub has_stand_in: bool,
    pub is_deserializable: bool,
}

/// Adds a parameter, which reads `read`, to the tool.
pub fn declare(mut tool: ToolBuilder, parameter: &Parameter<'_>, mut read: Inputs) -> ToolBuilder {
    let Parameter {
        type_name,
        doc,
        has_stand_in,
        is_deserializable,
    } = *parameter;
    let description = Some(super::doc_text(doc)).filter(|text| !text.is_empty());
    for part in &mut read.parts {
        part.description.clone_from(&description);
        part.is_stand_in = has_stand_in;
    }
    for header in &mut read.typed_headers {
        header.description.clone_from(&description);
    }
    read.unclassified.fill(UnknownExtractor {
        type_name,
        is_deserializable,
    });

    let inputs = &mut tool.inputs;
    if has_stand_in && read.parts.is_empty() {
        let has_any = |words: &[&str]| words.iter().any(|word| type_name.contains(word));
        inputs.is_query_closed |= has_any(&["Query"]);
        inputs.is_body_closed |= has_any(&[
            "Json",
            "Form",
            "Body",
            "Bytes",
            "Payload",
            "Multipart",
            "String",
            "Request",
        ]);
    }
    if let Some(header) = read.typed_headers.first() {
        inputs.context_extractors.push((type_name, Some(header.id)));
    } else if read.parts.is_empty() {
        inputs.context_extractors.push((type_name, None));
    }
    inputs.parts.append(&mut read.parts);
    inputs.typed_headers.append(&mut read.typed_headers);
    inputs.unclassified.append(&mut read.unclassified);
    inputs.field_order.append(&mut read.field_order);
    inputs.unlisted_fields.append(&mut read.unlisted_fields);
    inputs.companions.append(&mut read.companions);
    inputs.errors.append(&mut read.errors);
    inputs.warnings.append(&mut read.warnings);
    inputs.takes_answers |= read.takes_answers;
    tool
}

/// Adds a parameter with a generic type, which can only be judged by its type name.
pub fn generic(tool: ToolBuilder, type_name: &'static str) -> ToolBuilder {
    let mut read = Inputs::default();
    Unclassified::declare(&mut read, Need::Required);
    declare(
        tool,
        &Parameter {
            type_name,
            doc: &[],
            has_stand_in: false,
            is_deserializable: false,
        },
        read,
    )
}

/// A parameter that no adapter knows.
#[derive(Debug)]
pub struct Unclassified;

impl Reads for Unclassified {
    fn declare(inputs: &mut Inputs, _: Need) {
        inputs.unclassified.push(UnknownExtractor::default());
    }
}

/// A parameter that reads the body in an unknown format.
#[derive(Debug)]
pub struct RawBody<P>(PhantomData<P>);

#[diagnostic::on_unimplemented(
    message = "`{Self}` reads the request body, and agents cannot be told what to send",
    label = "a raw or multipart body",
    note = "say on the parameter what it reads: `#[webmcp(as = reads::Multipart<T>)]` with a struct of its parts, `reads::Json<T>`, `reads::Text` or `reads::Bytes`",
    note = "for every handler at once, say it with `tool_input!`",
    note = "with the feature `utoipa`, a `request_body` in a `#[utoipa::path]` below `#[webmcp_tool]` says it too",
    note = "if the handler needs no body, write `#[webmcp(as = ())]`"
)]
pub trait DescribedBody {}

impl<P: DescribedBody> Reads for RawBody<P> {
    fn declare(_: &mut Inputs, _: Need) {}
}
