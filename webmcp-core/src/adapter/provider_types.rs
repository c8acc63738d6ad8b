//! Macros for items that are identical in every adapter. Each adapter defines its own copy, so that
//! it can implement its framework's traits for the items and show them in its documentation.

/// The message that `require_if` sends to a caller that it rejects.
pub const NOT_ALLOWED: &str = "these tools need credentials that this request does not have";

/// Defines `Tools` and `Manifest`.
#[doc(hidden)]
#[macro_export]
macro_rules! provider_types {
    () => {
        /// An extractor that gives a [provider](crate::WebMcp::provider) the app's tools to modify.
        ///
        /// It derefs to [`ToolSet`](crate::ToolSet), which has the methods for doing so. See
        /// [`WebMcp::provider`](crate::WebMcp::provider) for an example.
        #[derive(Debug, Clone)]
        pub struct Tools($crate::ToolSet);

        impl ::std::ops::Deref for Tools {
            type Target = $crate::ToolSet;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl ::std::ops::DerefMut for Tools {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }

        /// The response of a [provider](crate::WebMcp::provider), which holds the tools available
        /// to the caller. It is never cached.
        ///
        /// ```
        #[doc = concat!("use ", env!("CARGO_CRATE_NAME"), "::{Manifest, Tools};")]
        ///
        /// async fn tools_for(tools: Tools) -> Manifest {
        ///     Manifest::new(tools).context(serde_json::json!({ "theme": "dark" }))
        /// }
        /// ```
        #[derive(Debug)]
        #[must_use]
        pub struct Manifest($crate::adapter::Manifest);

        impl Manifest {
            /// Creates a manifest with these tools.
            pub fn new(tools: Tools) -> Self {
                Self($crate::adapter::Manifest::new(tools.0))
            }

            /// Sets the value that the page's handlers receive as `context`. It must be a struct or
            /// a map, and must not contain secrets.
            pub fn context(self, context: impl $crate::__private::Serialize) -> Self {
                Self(self.0.context(context))
            }
        }
    };
}

/// Implements `ForeignInput` with a new local marker type. The adapters export this macro as
/// `tool_input!`.
#[doc(hidden)]
#[macro_export]
macro_rules! foreign_input {
    (impl<$($generic:ident),*> $extractor:ty => $reads:ty $(where $($bound:tt)*)?) => {
        const _: () = {
            #[derive(Debug)]
            #[allow(missing_docs, unreachable_pub)]
            pub enum Marker {}

            impl<$($generic),*> $crate::__private::classify::ForeignInput<Marker> for $extractor $(where $($bound)*)? {
                type Reads = $reads;
            }
        };
    };
    ($extractor:ty => $reads:ty) => {
        $crate::foreign_input!(impl<> $extractor => $reads);
    };
}
