//! What the app tells sign-in about its users.

use std::fmt;

use ::http::HeaderValue;

use crate::call::Response;
use crate::http::header::is_header_name;
use crate::tool::InsertExtension;

/// The logged-in user. An adapter's `Account` wraps this type.
#[derive(Debug, Clone)]
pub struct Account {
    /// The id that grants are stored under.
    pub id: String,
    /// The name that pages show.
    pub name: String,
}

impl Account {
    /// Returns the response that the `user` handler sends.
    ///
    /// The account travels in an extension, so no other 200, such as a login page that middleware
    /// serves, can be taken for a user.
    pub fn into_response<R: Response>(self) -> R {
        let mut response = R::new(200, bytes::Bytes::new());
        response.insert_extension(self);
        response
    }
}

/// The headers and extensions by which the app knows a user. An adapter's `UserCredentials` wraps
/// this type.
#[derive(Default)]
pub struct UserCredentials {
    /// Pairs of a name in lower case and a value.
    pub headers: Vec<(String, String)>,
    /// The functions that insert the extensions.
    pub extensions: Vec<InsertExtension>,
}

impl UserCredentials {
    /// Returns the name of a header that cannot be sent, if there is one.
    pub(super) fn invalid_header(&self) -> Option<&str> {
        let (name, _) = self
            .headers
            .iter()
            .find(|(name, value)| !is_header_name(name) || HeaderValue::from_str(value).is_err())?;
        Some(name)
    }
}

/// Prints no values, because they are secrets.
impl fmt::Debug for UserCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UserCredentials").finish_non_exhaustive()
    }
}

/// What the function given to `SignIn::act_as` may return.
///
/// | Value | Effect |
/// |---|---|
/// | `UserCredentials` | The request runs as that user. |
/// | `None` | The user may no longer use the app. The client gets 401, or `invalid_grant` for a refresh. |
/// | `Err` | The error is logged. The client gets 503, and its tokens stay valid. |
#[diagnostic::on_unimplemented(
    message = "`act_as` cannot return `{Self}`",
    note = "return `UserCredentials`, or an `Option` or `Result` of it"
)]
pub trait IntoUserCredentials {
    #[doc(hidden)]
    fn into_user_credentials(self) -> Result<Option<UserCredentials>, String>;
}

impl<T: IntoUserCredentials> IntoUserCredentials for Option<T> {
    fn into_user_credentials(self) -> Result<Option<UserCredentials>, String> {
        self.map_or(Ok(None), T::into_user_credentials)
    }
}

impl<T: IntoUserCredentials, E: fmt::Display> IntoUserCredentials for Result<T, E> {
    fn into_user_credentials(self) -> Result<Option<UserCredentials>, String> {
        self.map_err(|error| error.to_string())?
            .into_user_credentials()
    }
}
