//! Finds the schema of each type that a handler parameter reads.
//!
//! A schema may come from schemars or from utoipa, and a path parameter needs none. Only code that
//! names the concrete type can choose between these, so the expansion of `#[webmcp_tool]` walks a
//! type-level list, with one call of `next` for each element.
//!
//! The ranks of method lookup are explained in [`classify`](super::classify). Here each [`Step`]
//! derefs to the step of the next rank, so the first `next` whose bounds hold is called.

use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::DeserializeOwned;
use serde_json::json;

use super::classify::{Classified, NeedOf, Optional};
use crate::declare::inputs::{Inputs, Source};
use crate::declare::reads::hidden::TypedPart;
use crate::declare::reads::{self, HasSchema, Need, Reads};
use crate::schema::{Direction, Schema, field_order};

/// The end of a list. Any other list is `(R, N, Tail)`, where `R` is what is read and `N` is the
/// [`NeedOf`] it.
#[derive(Debug)]
pub struct End;

/// The list `L` at one rank. `U` implements the traits of `utoipa` if the app uses
/// that crate.
#[derive(Debug)]
pub struct Step<const RANK: u8, U, L>(PhantomData<(U, L)>);

pub(super) type First<U, L> = Step<0, U, L>;

pub(super) fn rest<U, L>() -> First<U, L> {
    Step(PhantomData)
}

pub fn start<U, A, P, R, N>(_: Classified<A, P, R, N>) -> First<U, (R, N, End)> {
    rest()
}

macro_rules! ranks {
    ($($rank:literal $next:literal,)*) => {$(
        impl<U, L> Deref for Step<$rank, U, L> {
            type Target = Step<$next, U, L>;

            fn deref(&self) -> &Self::Target {
                &Step(PhantomData)
            }
        }
    )*};
}

ranks!(0 1, 1 2, 2 3, 3 4, 4 5, 5 6, 6 7, 7 8, 8 9, 9 10,);

impl<U> First<U, End> {
    pub fn next(&self, _: &mut Inputs) -> Self {
        rest()
    }
}

/// Rank 0: `R` has one type, which implements `JsonSchema` and `Deserialize`.
impl<U, R: Reads + TypedPart<Value: DeserializeOwned>, N: NeedOf, Tail> First<U, (R, N, Tail)> {
    pub fn next(&self, inputs: &mut Inputs) -> First<U, Tail> {
        R::declare(inputs, N::NEED);
        inputs.add_field_order(field_order::<R::Value>());
        rest()
    }
}

/// Rank 1: every type in `R` implements `JsonSchema`.
impl<U, R: Reads, N: NeedOf, Tail> Step<1, U, (R, N, Tail)> {
    pub fn next(&self, inputs: &mut Inputs) -> First<U, Tail> {
        R::declare(inputs, N::NEED);
        rest()
    }
}

/// Rank 2: `R` has several types, and each needs a step of its own.
impl<U, R, N, Tail> Step<2, U, (Option<R>, N, Tail)> {
    pub fn next(&self, _: &mut Inputs) -> First<U, (R, Optional, Tail)> {
        rest()
    }
}

macro_rules! list {
    () => { Tail };
    ($first:ty $(, $other:ty)*) => { ($first, N, list!($($other),*)) };
}

macro_rules! tuples {
    ($(($($member:ident)*))*) => {$(
        impl<U, $($member,)* N, Tail> Step<2, U, (($($member,)*), N, Tail)> {
            pub fn next(&self, _: &mut Inputs) -> First<U, list!($($member),*)> {
                rest()
            }
        }

        impl<U, $($member,)* N: NeedOf, Tail> Step<2, U, (reads::Path<($($member,)*)>, N, Tail)> {
            pub fn next(&self, inputs: &mut Inputs) -> First<U, list!($(PathMember<$member>),*)> {
                let tuple = Schema::plain(json!({ "type": "array", "prefixItems": [] }));
                inputs.add(Source::Path, Ok(tuple), N::NEED == Need::Optional);
                rest()
            }
        }
    )*};
}

tuples!((A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F));

// Ranks 3 to 8 are in the module `utoipa`.

/// Rank 9: a path whose type has no schema. Every parameter of the route is then a string.
impl<U, T, N: NeedOf, Tail> Step<9, U, (reads::Path<T>, N, Tail)> {
    pub fn next(&self, inputs: &mut Inputs) -> First<U, Tail> {
        let strings = json!({ "type": "object", "additionalProperties": { "type": "string" } });
        reads::Path::<T>::add(inputs, Ok(Schema::plain(strings)), N::NEED);
        rest()
    }
}

impl<U, T, N, Tail> Step<9, U, (PathMember<T>, N, Tail)> {
    pub fn next(&self, inputs: &mut Inputs) -> First<U, Tail> {
        inputs.add_path_member(Ok(Schema::plain(json!({ "type": "string" }))));
        rest()
    }
}

/// Last rank: nothing describes `R`. The bound is on the method, so that the compiler reports it.
impl<U, R, N, Tail> Step<10, U, (R, N, Tail)> {
    pub fn next(&self, _: &mut Inputs) -> First<U, Tail>
    where
        R: Reads,
    {
        rest()
    }
}

#[diagnostic::on_unimplemented(
    message = "this extractor reads too many types that lack `JsonSchema`",
    note = "use a struct in place of a tuple"
)]
pub trait Finished {}

impl<U> Finished for First<U, End> {}

/// Checks that the expansion has taken enough steps.
pub fn finish(_: impl Finished) {}

/// One member of the tuple in a `Path`.
#[derive(Debug)]
pub struct PathMember<T>(PhantomData<T>);

impl<T> TypedPart for PathMember<T> {
    type Value = T;
    const SOURCE: Source = Source::Path;

    fn add(inputs: &mut Inputs, schema: Result<Schema, String>, _: Need) {
        inputs.add_path_member(schema);
    }
}

impl<T: HasSchema> Reads for PathMember<T> {
    fn declare(inputs: &mut Inputs, _: Need) {
        inputs.add_path_member(Schema::of::<T::Described>(Direction::Input));
    }
}
