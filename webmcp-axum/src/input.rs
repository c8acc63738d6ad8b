//! Describes what Axum's extractors read, and which return types are JSON.

use axum::extract::{ConnectInfo, Extension, Form, FromRequest, Json, Path, Query, State};
use webmcp_core::__private::classify::{ConsumesBody, ForeignInput, Knows};
use webmcp_core::__private::output::Returns;
use webmcp_core::adapter::Framework;
use webmcp_core::reads;

/// Describes what an extractor reads from the request, so that this data becomes a tool's input.
///
/// You don't need to implement this trait for an extractor that only provides context, such as the
/// current user, or for a wrapper that derefs to a known extractor. For a type from another crate,
/// use [`tool_input!`](macro.tool_input.html).
///
/// ```
/// use webmcp_axum::{ToolInput, reads};
///
/// /// Like `Json`, with the app's own rejection.
/// struct AppJson<T>(T);
///
/// impl<T> ToolInput for AppJson<T> {
///     type Reads = reads::Json<T>;
/// }
/// ```
///
/// A handler that takes this extractor now has the fields of `T` as inputs, as if it took
/// `Json<T>`. The impl is only a description. The extractor still parses the request, so `Reads`
/// must match what it really reads. The [`reads`] module lists the types to choose from, and has an
/// example of an extractor that reads two parts of the request.
pub trait ToolInput {
    /// A type from [`reads`], a tuple of them, or `()`.
    type Reads;
}

macro_rules! inputs {
    ($($extractor:ty => $reads:ty,)*) => {$(
        impl<T> ToolInput for $extractor {
            type Reads = $reads;
        }
    )*};
}

inputs! {
    Path<T> => reads::Path<T>,
    Query<T> => reads::Query<T>,
    Form<T> => reads::Form<T>,
    Json<T> => reads::Json<T>,
    crate::header::Header<T> => reads::Header<T>,
    // These extractors deref to their contents, which must not be mistaken for an input.
    State<T> => (),
    Extension<T> => (),
    ConnectInfo<T> => (),
}

#[cfg(feature = "typed-header")]
inputs! {
    axum_extra::TypedHeader<T> => reads::Header<T>,
}

#[cfg(feature = "extra")]
inputs! {
    axum_extra::extract::Query<T> => reads::QueryWithLists<T>,
    axum_extra::extract::Form<T> => reads::FormWithLists<T>,
}

impl ToolInput for () {
    type Reads = ();
}

/// The marker type for this framework, on which the core's traits are implemented.
#[doc(hidden)]
#[derive(Debug)]
pub struct Adapter;

#[doc(hidden)]
pub const FRAMEWORK: Framework = {
    let mut framework = Framework::new("axum");
    framework.reads_get_form_from_query = true;
    framework
};

#[diagnostic::do_not_recommend]
impl<T: ToolInput> Knows<T, ()> for Adapter {
    type Reads = T::Reads;
}

#[diagnostic::do_not_recommend]
impl<T: ForeignInput<Marker>, Marker> Knows<T, (Marker,)> for Adapter {
    type Reads = T::Reads;
}

// This does not match extractors that only read the request's head, because they implement
// `FromRequest` with a different marker type.
impl<T: FromRequest<()>> ConsumesBody<T, ()> for Adapter {}
impl<T: FromRequest<S>, S> ConsumesBody<T, (S,)> for Adapter {}
// The second parameter was the body's type until Axum 0.7, and many extractors still name it.
impl<T: FromRequest<S, axum::body::Body>, S> ConsumesBody<T, (S, axum::body::Body)> for Adapter {}

impl<T> Returns<Json<T>> for Adapter {
    type Json = T;
}

macro_rules! wrappers {
    ($($wrapper:ty: $($other:ident)*;)*) => {$(
        impl<T, $($other),*> Returns<$wrapper> for Adapter where Self: Returns<T> {
            type Json = <Self as Returns<T>>::Json;
        }
    )*};
}

wrappers! {
    Result<T, E>: E;
    (A, T): A;
    (A, B, T): A B;
    (A, B, C, T): A B C;
}

#[cfg(feature = "typed-header")]
mod typed_header {
    use axum_extra::headers::{self, authorization::Credentials};
    use webmcp_core::__private::headers::{Names, Native, Supplies};

    use crate::input::Adapter;

    #[diagnostic::do_not_recommend]
    impl<H: headers::Header> Names<H, Native> for Adapter {
        fn name() -> String {
            H::name().to_string()
        }
    }

    impl<C: Credentials> Supplies<headers::Authorization<C>, Native> for Adapter {}
    impl<C: Credentials> Supplies<headers::ProxyAuthorization<C>, Native> for Adapter {}

    macro_rules! supplied {
        ($($header:ident)*) => {$(impl Supplies<headers::$header, Native> for Adapter {})*};
    }

    supplied! {
        AccessControlRequestHeaders AccessControlRequestMethod Connection ContentLength ContentType Cookie Date
        Expect Host Origin Referer SecWebsocketKey SecWebsocketVersion SetCookie Te TransferEncoding Upgrade UserAgent
    }
}
