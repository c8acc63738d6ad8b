//! Checks at compile time that a handler's typed headers and its `headers` option agree.
//!
//! The ranks of method lookup are explained in [`classify`](super::classify).

use std::any::TypeId;
use std::marker::PhantomData;

use serde_json::json;

use super::classify::{Classified, RawBody, Required, Unclassified};
use crate::declare::inputs::HeaderInput;
use crate::declare::{ToolBuilder, reads};
use crate::http::header::NamedHeader;

/// Implemented by a handler's marker type for each header type that its attribute maps.
#[diagnostic::on_unimplemented(
    message = "the header `{H}` is required, but agents have no way to send it",
    label = "this header is not mapped to a tool input",
    note = "map it: `#[webmcp_tool(headers = {{ input_name: {H} }})]`",
    note = "if the client or a proxy supplies it, mark the parameter `#[webmcp(as = ())]`"
)]
pub trait Maps<H> {}

/// The `Kind` of the impls for [`NamedHeader`] types, which keeps them from overlapping with the
/// impls for the framework's header types.
#[derive(Debug)]
pub struct Ours;
#[derive(Debug)]
pub struct Native;

/// Implemented by the [`NamedHeader`] derive. `YES` is true if the transport supplies the header.
pub trait TransportHeader<const YES: bool> {}

/// Implemented by an adapter for each header type `H` that the transport supplies.
pub trait Supplies<H, Kind> {}

impl<A, H: TransportHeader<true>> Supplies<H, Ours> for A {}

/// Implemented by an adapter for each header type `H` whose name it knows.
#[diagnostic::on_unimplemented(
    message = "`{H}` is not a header type",
    note = "name the type inside the extractor, or give the header's name as a string"
)]
pub trait Names<H, Kind> {
    const DESCRIPTION: &'static str = "";
    fn name() -> String;
}

#[diagnostic::do_not_recommend]
impl<A, H: NamedHeader> Names<H, Ours> for A {
    const DESCRIPTION: &'static str = H::DESCRIPTION;
    fn name() -> String {
        H::NAME.to_owned()
    }
}

/// Implemented if the handler's marker type `M` maps every header that `Self` requires.
pub trait MappedBy<M> {}

impl<H, M: Maps<H>> MappedBy<M> for reads::Header<H> {}
impl<M> MappedBy<M> for () {}
impl<M> MappedBy<M> for reads::Text {}
impl<M> MappedBy<M> for reads::Bytes {}
#[cfg(feature = "ask")]
impl<M> MappedBy<M> for reads::Answers {}
impl<M> MappedBy<M> for Unclassified {}

/// Implemented if `Self` reads the header `H`. `At` is the header's position within nested tuples.
#[diagnostic::on_unimplemented(
    message = "the header `{H}` is mapped, but the handler does not take it",
    label = "no parameter extracts this header",
    note = "take it as a parameter, or map the header by name: `input_name: \"X-Name\"`"
)]
pub trait Takes<H, At> {}

#[derive(Debug)]
pub struct At<const MEMBER: usize, Inner>(PhantomData<Inner>);

#[diagnostic::do_not_recommend]
impl<H> Takes<H, ()> for reads::Header<H> {}
#[diagnostic::do_not_recommend]
impl<H, I, R: Takes<H, I>> Takes<H, I> for Option<R> {}
#[diagnostic::do_not_recommend]
impl<H, I, A, P, R: Takes<H, I>, N> Takes<H, I> for Classified<A, P, R, N> {}

macro_rules! headerless {
    ($($part:ty),*) => {$(impl<M, T> MappedBy<M> for $part {})*};
}

headerless!(
    reads::Path<T>,
    reads::Query<T>,
    reads::QueryWithLists<T>,
    reads::Form<T>,
    reads::FormWithLists<T>,
    reads::Json<T>,
    reads::NestedQuery<T>,
    reads::NestedForm<T>,
    reads::Multipart<T>,
    Option<T>,
    RawBody<T>
);

macro_rules! tuple {
    ($tuple:ty, $generics:tt, $($index:literal $member:ident)*) => {
        impl<M, $($member: MappedBy<M>),*> MappedBy<M> for $tuple {}
        $(tuple!(@takes $tuple, $generics, $index $member);)*
    };
    (@takes $tuple:ty, [$($generic:ident)*], $index:literal $member:ident) => {
        #[diagnostic::do_not_recommend]
        impl<H, I, $($generic),*> Takes<H, At<$index, I>> for $tuple where $member: Takes<H, I> {}
    };
}

tuple!((A, B), [A B], 0 A 1 B);
tuple!((A, B, C), [A B C], 0 A 1 B 2 C);
tuple!((A, B, C, D), [A B C D], 0 A 1 B 2 C 3 D);

/// First rank: a header that the transport supplies needs no mapping.
pub trait FromTransport<Kind>: Sized {
    fn demands(self) -> PhantomData<()> {
        PhantomData
    }
}

impl<A: Supplies<H, Kind>, P, H, N, Kind> FromTransport<Kind>
    for Classified<A, P, reads::Header<H>, N>
{
}

/// Second rank: a required parameter needs a mapping for each header that it reads.
pub trait FromAgent<R> {
    fn demands(&self) -> PhantomData<R> {
        PhantomData
    }
}

impl<A, P, R> FromAgent<R> for Classified<A, P, R, Required> {}

/// Last rank: any other parameter needs no mapping.
pub trait Dispensable {
    fn demands(&mut self) -> PhantomData<()> {
        PhantomData
    }
}

impl<A, P, R, N> Dispensable for Classified<A, P, R, N> {}

pub fn check_mapped<M, R: MappedBy<M>>(_: PhantomData<R>) {}

/// A probe for the header type `H`, which the `headers` option names, for adapter `A`.
#[derive(Debug)]
pub struct Mapping<A, H>(PhantomData<(A, H)>);

pub fn mapping<A, H>() -> Mapping<A, H> {
    Mapping(PhantomData)
}

#[diagnostic::on_unimplemented(
    message = "the header `{Self}` is a credential or is set by the transport, so agents cannot fill it in",
    label = "remove this mapping",
    note = "the handler receives the caller's own value without one"
)]
pub trait Mappable {}

/// First rank: mapping a header that the transport supplies is an error.
pub trait Forbidden<H, Kind>: Sized {
    fn allowed(self) -> Self
    where
        H: Mappable,
    {
        self
    }
}

impl<A: Supplies<H, Kind>, H, Kind> Forbidden<H, Kind> for Mapping<A, H> {}

/// Last rank: any other header may be mapped.
pub trait Permitted<A, H> {
    fn allowed(&self) -> Mapping<A, H> {
        mapping()
    }
}

impl<A, H> Permitted<A, H> for Mapping<A, H> {}

/// Maps the header `H` to the input named `argument`. The bound on `_parameters` checks that the
/// handler extracts this header.
pub fn map_header<A: Names<H, Kind>, H: 'static, Kind, At>(
    _: Mapping<A, H>,
    _parameters: impl Takes<H, At>,
    argument: &str,
    mut tool: ToolBuilder,
) -> ToolBuilder {
    let id = TypeId::of::<H>();
    let inputs = &mut tool.inputs;
    inputs
        .context_extractors
        .retain(|(_, header)| *header != Some(id));
    let mut schema = json!({ "type": "string" });
    let own = inputs
        .typed_headers
        .iter()
        .filter(|header| header.id == id)
        .find_map(|header| header.description.as_deref());
    if let Some(description) = own.or(Some(A::DESCRIPTION)).filter(|text| !text.is_empty()) {
        schema["description"] = description.into();
    }
    let required = inputs
        .typed_headers
        .iter()
        .any(|header| header.id == id && header.required);
    inputs.headers.push(HeaderInput {
        argument: argument.to_owned(),
        header: A::name(),
        schema,
        required,
    });
    tool
}
