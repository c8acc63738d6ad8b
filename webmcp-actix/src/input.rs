//! Describes what Actix's extractors read, and which return types are JSON.

use actix_web::http::{StatusCode, header};
use actix_web::web::{self, Data, Form, Json, Path, Payload, Query, ReqData, ThinData};
use webmcp_core::__private::classify::{ConsumesBody, ForeignInput, Knows};
use webmcp_core::__private::headers::{Names, Native, Supplies};
use webmcp_core::__private::output::Returns;
use webmcp_core::adapter::Framework;
use webmcp_core::reads;

/// Describes what an extractor reads from the request, so that this data becomes a tool's input.
///
/// You don't need to implement this trait for an extractor that only provides context, such as the
/// current user, or for a wrapper that derefs to a known extractor. For a type from another crate,
/// use [`tool_input!`](macro.tool_input.html).
///
/// Actix uses one trait for all extractors, so a custom extractor that reads the body is treated as
/// context until you implement `ToolInput` for it. The [`Catalogue`](crate::Catalogue) lists the
/// extractors that were treated as context.
///
/// ```
/// use webmcp_actix::{ToolInput, reads};
///
/// /// Like `Json`, with the app's own validation.
/// struct Checked<T>(T);
///
/// impl<T> ToolInput for Checked<T> {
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
    web::Header<T> => reads::Header<T>,
    crate::header::Header<T> => reads::Header<T>,
    // `ThinData`, `Data` and `ReqData` deref to their contents, which must not be mistaken for an
    // input.
    ThinData<T> => (),
}

impl<T: ?Sized> ToolInput for Data<T> {
    type Reads = ();
}

impl<T: Clone> ToolInput for ReqData<T> {
    type Reads = ();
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
    let mut framework = Framework::new("actix");
    framework.allows_short_path_tuples = true;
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

impl ConsumesBody<Payload, ()> for Adapter {}
impl<T> ConsumesBody<Option<T>, ()> for Adapter where Self: ConsumesBody<T, ()> {}
impl<T, E> ConsumesBody<Result<T, E>, ()> for Adapter where Self: ConsumesBody<T, ()> {}

impl<T> Returns<Json<T>> for Adapter {
    type Json = T;
}

impl<T, E> Returns<Result<T, E>> for Adapter
where
    Self: Returns<T>,
{
    type Json = <Self as Returns<T>>::Json;
}

impl<T> Returns<(Json<T>, StatusCode)> for Adapter {
    type Json = T;
}

#[diagnostic::do_not_recommend]
impl<H: header::Header> Names<H, Native> for Adapter {
    fn name() -> String {
        H::name().to_string()
    }
}

macro_rules! supplied {
    ($($header:ident)*) => {$(impl Supplies<header::$header, Native> for Adapter {})*};
}

supplied!(Accept AcceptCharset AcceptEncoding AcceptLanguage ContentLength ContentType Date);
