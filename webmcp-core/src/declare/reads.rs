//! The parts of a request that an extractor can read.
//!
//! These are marker types and are never constructed. Use them to describe an extractor in an
//! adapter's `ToolInput` trait, in `#[webmcp(as = ..)]`, and in
//! [`ToolBuilder::reads`](crate::ToolBuilder::reads). `()` reads nothing, a tuple reads all of its
//! members, and an `Option` makes its part optional.
//!
//! | The extractor reads | Use | Agents send |
//! |---|---|---|
//! | the path | [`Path<T>`] | one argument for each parameter of the route |
//! | the query | [`Query<T>`], [`QueryWithLists<T>`], [`NestedQuery<T>`] | one argument for each field of `T` |
//! | a URL-encoded body | [`Form<T>`], [`FormWithLists<T>`], [`NestedForm<T>`] | one argument for each field of `T` |
//! | a JSON body | [`Json<T>`] | one argument for each field of a struct, otherwise a single `body` argument |
//! | a multipart body | [`Multipart<T>`] | one argument for each field of `T` |
//! | the raw body | [`Text`], [`Bytes`] | a single `body` argument |
//! | a header | [`Header<H>`] | one argument, if the header is mapped |
//!
//! `T` must implement `schemars::JsonSchema`, and its doc comments describe the arguments. In a
//! handler with `#[webmcp_tool]`, a path needs no schema, and the feature `utoipa` also accepts
//! `ToSchema` and `IntoParams`.
//!
//! ```
//! # use webmcp_axum::{ToolInput, reads};
//! #[derive(schemars::JsonSchema)]
//! struct Paging { page: u32 }
//!
//! /// An extractor that looks an organisation up by the path, and reads the query if there is one.
//! struct Members { /* .. */ }
//!
//! impl ToolInput for Members {
//!     type Reads = (reads::Path<String>, Option<reads::Query<Paging>>);
//! }
//! ```

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use crate::declare::inputs::{Inputs, Pairs, Source, TypedHeader};
use crate::schema::{Direction, Schema};

/// Describes what an extractor reads from a request.
///
/// It is implemented for the marker types in this module, for `()`, and for `Option`s and tuples of
/// these types.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say what is read from a request",
    note = "use a type from the `reads` module, such as `reads::Json<T>`"
)]
pub trait Reads {
    #[doc(hidden)]
    fn declare(inputs: &mut Inputs, need: Need);
}

use self::hidden::TypedPart;
pub(crate) use self::hidden::{HasSchema, Need};
pub use super::file::File;

pub(crate) mod hidden {
    use super::{Inputs, Schema, Source};

    /// A part of the request whose content has the type `Value`.
    #[doc(hidden)]
    pub trait TypedPart {
        type Value;
        const SOURCE: Source;

        fn add(inputs: &mut Inputs, schema: Result<Schema, String>, need: Need) {
            inputs.add(Self::SOURCE, schema, need == Need::Optional);
        }
    }
    /// How much a handler depends on an extractor.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub enum Need {
        Required,
        /// The extractor is wrapped in a `Result`. A body is then still required: the handler only
        /// writes the rejection message itself.
        Fallible,
        Optional,
    }

    #[diagnostic::on_unimplemented(
        message = "the tool input `{Self}` has no JSON Schema",
        label = "agents cannot be told what to send here",
        note = "add `#[derive(schemars::JsonSchema)]` to `{Self}`",
        note = "if it has that already, update the `schemars` in Cargo.toml to version 1",
        note = "if it has utoipa's `ToSchema` or `IntoParams`, turn on webmcp's feature `utoipa`",
        note = "for a type of another crate, turn on schemars' feature for it, such as `uuid1` or `chrono04`",
        note = "failing that, repeat the extractor with a stand-in, as in `#[webmcp(as = Json<String>)] id: Json<Id>`"
    )]
    /// An alias for `JsonSchema` that gives a more helpful compile error.
    pub trait HasSchema {
        /// Always `Self`.
        type Described: schemars::JsonSchema;
    }

    #[diagnostic::do_not_recommend]
    impl<T: schemars::JsonSchema> HasSchema for T {
        type Described = T;
    }
}

macro_rules! parts {
    ($($(#[$doc:meta])* $name:ident => $source:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T>(PhantomData<T>);

        impl<T> TypedPart for $name<T> {
            type Value = T;
            const SOURCE: Source = $source;
        }

        impl<T: HasSchema> Reads for $name<T> {
            fn declare(inputs: &mut Inputs, need: Need) {
                Self::add(inputs, Schema::of::<T::Described>(Direction::Input), need);
            }
        }
    )*};
}

parts! {
    /// The path parameters. A tuple matches them by position, a struct matches them by field name,
    /// and a scalar matches a single parameter.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// // Takes `{"org": "acme", "id": 7}`.
    /// let tool = Tool::request("tool", "GET /{org}/notes/{id}").reads::<reads::Path<(String, u64)>>();
    /// ```
    Path => Source::Path;
    /// The query string, as a struct of scalars.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// #[derive(schemars::JsonSchema)]
    /// struct Search { q: String }
    ///
    /// // Takes `{"q": "a b"}`, and sends `?q=a+b`.
    /// let tool = Tool::request("tool", "GET /notes").reads::<reads::Query<Search>>();
    /// ```
    Query => Source::Query(Pairs::Scalars);
    /// The query string, where a repeated key is an array.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// #[derive(schemars::JsonSchema)]
    /// struct Tags { tag: Vec<String> }
    ///
    /// // Takes `{"tag": ["a", "b"]}`, and sends `?tag=a&tag=b`.
    /// let tool = Tool::request("tool", "GET /notes").reads::<reads::QueryWithLists<Tags>>();
    /// ```
    QueryWithLists => Source::Query(Pairs::Lists);
    /// A URL-encoded form, as a struct of scalars.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// #[derive(schemars::JsonSchema)]
    /// struct Search { q: String }
    ///
    /// // Takes `{"q": "a b"}`, and sends the body `q=a+b`.
    /// let tool = Tool::request("tool", "POST /searches").reads::<reads::Form<Search>>();
    /// ```
    Form => Source::Form(Pairs::Scalars);
    /// A URL-encoded form, where a repeated key is an array.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// #[derive(schemars::JsonSchema)]
    /// struct Tags { tag: Vec<String> }
    ///
    /// // Takes `{"tag": ["a", "b"]}`, and sends the body `tag=a&tag=b`.
    /// let tool = Tool::request("tool", "POST /tags").reads::<reads::FormWithLists<Tags>>();
    /// ```
    FormWithLists => Source::Form(Pairs::Lists);
    /// A JSON body.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// // Takes `{"body": [1, 2]}`, and sends the body `[1, 2]`.
    /// let tool = Tool::request("tool", "DELETE /notes").reads::<reads::Json<Vec<u64>>>();
    /// ```
    Json => Source::Json;
    /// The query string, with objects and arrays in brackets, as `serde_qs` reads it.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// #[derive(schemars::JsonSchema)]
    /// struct Search { filter: Filter }
    /// #[derive(schemars::JsonSchema)]
    /// struct Filter { tags: Vec<String> }
    ///
    /// // Takes `{"filter": {"tags": ["a"]}}`, and sends `?filter[tags][0]=a`.
    /// let tool = Tool::request("tool", "GET /notes").reads::<reads::NestedQuery<Search>>();
    /// ```
    NestedQuery => Source::Query(Pairs::Nested);
    /// A URL-encoded form that uses the same bracket syntax as [`NestedQuery`].
    NestedForm => Source::Form(Pairs::Nested);
    /// A `multipart/form-data` body, with a part for each field of a struct.
    ///
    /// A [`File`] is sent as a file part, a scalar as text, an array as a repeated part, and an
    /// object as JSON. File parts are sent last.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// #[derive(schemars::JsonSchema)]
    /// struct Upload { caption: String, file: reads::File }
    ///
    /// // Takes `{"caption": "Notes", "file": {"name": "a.txt", "text": "hi"}}`.
    /// let tool = Tool::request("tool", "POST /uploads").reads::<reads::Multipart<Upload>>();
    /// ```
    Multipart => Source::Multipart;
}

macro_rules! whole_bodies {
    ($($(#[$doc:meta])* $name:ident => $value:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        #[non_exhaustive]
        pub struct $name;

        impl Reads for $name {
            fn declare(inputs: &mut Inputs, need: Need) {
                inputs.add(Source::$name, Schema::of::<$value>(Direction::Input), need == Need::Optional);
            }
        }
    )*};
}

whole_bodies! {
    /// The body as text. A `String` parameter reads this.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// // Takes `{"body": "hi"}`, and sends `hi`.
    /// let tool = Tool::request("tool", "PUT /readme").reads::<reads::Text>();
    /// ```
    Text => String;
    /// The body as bytes, which agents send as a [`File`]. A `Bytes` parameter reads this.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// // Takes `{"body": {"type": "image/png", "base64": "iVBORw=="}}`.
    /// let tool = Tool::request("tool", "PUT /logo").reads::<reads::Bytes>();
    /// ```
    Bytes => File;
}

/// The header of type `H`. It only becomes an input when it is mapped to an argument.
///
/// With `#[webmcp_tool]`, map the header with the `headers` option; leaving a required header
/// unmapped is a compile error. With a builder, call
/// [`required_header`](crate::ToolBuilder::required_header) or
/// [`header`](crate::ToolBuilder::header). If you call neither, start-up reports an error for a
/// required header and a warning for an optional header.
///
/// ```
/// # use webmcp_axum::{NamedHeader, ToolInput, reads};
/// #[derive(NamedHeader)]
/// #[header("X-Tenant")]
/// struct TenantName(String);
///
/// /// An extractor that looks the tenant up. Its handlers say `headers = { tenant: TenantName }`.
/// struct Tenant { /* .. */ }
///
/// impl ToolInput for Tenant {
///     type Reads = reads::Header<TenantName>;
/// }
/// ```
#[derive(Debug)]
pub struct Header<H>(PhantomData<H>);

impl<H: 'static> Reads for Header<H> {
    fn declare(inputs: &mut Inputs, need: Need) {
        let required = need == Need::Required;
        inputs.typed_headers.push(TypedHeader {
            id: TypeId::of::<H>(),
            type_name: type_name::<H>(),
            description: None,
            required,
        });
    }
}

/// The user's answers, which the `Ask` extractor reads. They do not add any arguments.
#[cfg(feature = "ask")]
#[derive(Debug)]
#[non_exhaustive]
pub struct Answers;

#[cfg(feature = "ask")]
impl Reads for Answers {
    fn declare(inputs: &mut Inputs, _: Need) {
        inputs.takes_answers = true;
    }
}

impl<R: Reads> Reads for Option<R> {
    fn declare(inputs: &mut Inputs, _: Need) {
        R::declare(inputs, Need::Optional);
    }
}

impl Reads for () {
    fn declare(_: &mut Inputs, _: Need) {}
}

macro_rules! tuples {
    ($(($($member:ident)*))*) => {$(
        impl<$($member: Reads),*> Reads for ($($member,)*) {
            fn declare(inputs: &mut Inputs, need: Need) {
                $($member::declare(inputs, need);)*
            }
        }
    )*};
}

tuples!((A B) (A B C) (A B C D));
