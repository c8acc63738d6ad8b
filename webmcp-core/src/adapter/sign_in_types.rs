//! The items of the module `sign_in` that are identical in every adapter.

/// Defines `Account`, `UserCredentials` and the framework-independent methods of `SignIn`.
/// `$extensions` is the framework's type for request extensions.
#[doc(hidden)]
#[macro_export]
macro_rules! sign_in_types {
    ($extensions:ty) => {
        /// The logged-in user, which the handler given to [`SignIn::user`] returns.
        #[derive(Debug, Clone)]
        #[must_use]
        pub struct Account($crate::sign_in::Account);

        impl Account {
            /// Creates an account. The id must never pass to another person, so prefer a database
            /// id to an email address.
            pub fn new(id: impl ToString) -> Self {
                let id = id.to_string();
                Self($crate::sign_in::Account {
                    name: id.clone(),
                    id,
                })
            }

            /// Sets the name that the consent page shows. The default is the id.
            pub fn name(mut self, name: impl Into<String>) -> Self {
                self.0.name = name.into();
                self
            }
        }

        /// The headers and request extensions by which the app's routes know a user. The function
        /// given to [`SignIn::act_as`] returns them.
        ///
        /// They are added to the requests that an MCP request makes inside the app, and are never
        /// sent to the client.
        #[derive(Debug, Default)]
        #[must_use]
        pub struct UserCredentials($crate::sign_in::UserCredentials);

        impl UserCredentials {
            /// Creates credentials with no headers and no extensions.
            pub fn new() -> Self {
                Self::default()
            }

            /// Adds a header, such as `Authorization`, `Cookie` or a CSRF token.
            pub fn header(mut self, name: impl AsRef<str>, value: impl Into<String>) -> Self {
                self.0
                    .headers
                    .push((name.as_ref().to_ascii_lowercase(), value.into()));
                self
            }

            /// Adds a request extension, such as the one that your auth middleware sets.
            pub fn extension(mut self, value: impl Clone + Send + Sync + 'static) -> Self {
                self.0.extensions.push(Box::new(move |extensions| {
                    if let Some(extensions) = extensions.downcast_mut::<$extensions>() {
                        extensions.insert(value.clone());
                    }
                }));
                self
            }
        }

        impl IntoUserCredentials for UserCredentials {
            fn into_user_credentials(
                self,
            ) -> Result<Option<$crate::sign_in::UserCredentials>, String> {
                Ok(Some(self.0))
            }
        }
    };
}
