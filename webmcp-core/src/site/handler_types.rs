//! What handlers take and give in order to talk to an agent. Each adapter defines its own, so that it may
//! implement its framework's traits for them.

/// Defines `Lookups`.
#[doc(hidden)]
#[macro_export]
macro_rules! lookups_type {
    () => {
        /// Extracts a way to do a lookup once for an MCP call, which passes the middleware twice.
        ///
        /// What it keeps lasts for that one call, and no client can reach it. For any other request every lookup runs.
        ///
        /// ```
        #[doc = concat!("use ", env!("CARGO_CRATE_NAME"), "::Lookups;")]
        /// # #[derive(Clone)] struct User;
        /// # async fn find_session(_: &str) -> std::io::Result<User> { Ok(User) }
        ///
        /// /// For middleware, or for an extractor.
        /// async fn user_of(token: &str, lookups: &Lookups) -> std::io::Result<User> {
        ///     lookups.once(token, find_session(token)).await
        /// }
        /// ```
        #[derive(Debug, Clone)]
        pub struct Lookups(Option<$crate::__private::LookupCache>);

        impl Lookups {
            /// Awaits `lookup`, unless one with this key and this type has succeeded in this call.
            ///
            /// The key must hold all that the outcome depends on. The passes differ in their paths, and may differ in their
            /// headers, so keep who the caller is, and decide each time what they may do.
            pub async fn once<T: Clone + Send + 'static, E>(
                &self,
                key: impl AsRef<[u8]>,
                lookup: impl Future<Output = Result<T, E>>,
            ) -> Result<T, E> {
                match &self.0 {
                    Some(found) => found.once(key.as_ref(), lookup).await,
                    None => lookup.await,
                }
            }

            fn of(gate: Option<&$crate::ToolSet>, call: Option<&$crate::AgentCall>) -> Self {
                Self(
                    call.and_then($crate::AgentCall::lookups)
                        .or_else(|| gate?.lookups())
                        .cloned(),
                )
            }
        }
    };
}

/// Defines `Progress`.
#[doc(hidden)]
#[macro_export]
macro_rules! progress_type {
    () => {
        /// Extracts a way to say how far a long call is.
        ///
        /// An MCP client that has asked for progress gets each report at once. For any other caller this does
        /// nothing. It never blocks, and a clone works from any task or thread.
        ///
        /// ```
        #[doc = concat!("use ", env!("CARGO_CRATE_NAME"), "::Progress;")]
        ///
        /// async fn reindex(progress: Progress) -> &'static str {
        ///     for done in 1..=10 {
        ///         // Do a tenth of the work.
        ///         progress.report(done, 10);
        ///     }
        ///     "Done."
        /// }
        /// ```
        #[derive(Debug, Clone, Default)]
        pub struct Progress($crate::__private::ProgressReporter);

        impl Progress {
            /// Says that `done` steps are, of a `total` that may be `None`. A report that does not rise is dropped.
            pub fn report(&self, done: u64, total: impl Into<Option<u64>>) {
                self.0.report(Some(done), total.into(), None);
            }

            /// The same, with a few words for the user.
            pub fn report_with(&self, done: u64, total: impl Into<Option<u64>>, message: &str) {
                self.0.report(Some(done), total.into(), Some(message));
            }

            fn of(call: Option<&$crate::AgentCall>) -> Self {
                Self(call.map($crate::AgentCall::reporter).unwrap_or_default())
            }
        }
    };
}

/// Defines `Ask` and `Question`.
#[doc(hidden)]
#[macro_export]
macro_rules! ask_types {
    () => {
        /// Extracts a way to ask the user for something.
        ///
        /// A method gives the answer if there is one. If not it gives a [`Question`], which the handler returns.
        /// The user is then asked, and **the handler runs again from its start**, so ask before you change
        /// anything. Each question has a `key` of its own, and its answer is kept for later rounds. Questions that
        /// are put before one is returned go out together.
        ///
        /// An answer is the client's word, like an argument. A caller who is no agent gets 428.
        ///
        /// ```
        #[doc = concat!("use ", env!("CARGO_CRATE_NAME"), "::{Ask, Question};")]
        ///
        /// #[derive(serde::Deserialize, schemars::JsonSchema)]
        /// struct Address { street: String }
        ///
        /// async fn ship(ask: Ask) -> Result<String, Question> {
        ///     Ok(match ask.form::<Address>("address", "Where should it go?")? {
        ///         Some(address) => format!("Sent to {}.", address.street),
        ///         None => "Not sent.".to_owned(),
        ///     })
        /// }
        /// ```
        #[derive(Debug, Clone)]
        pub struct Ask($crate::__private::Asker);

        impl Ask {
            /// Asks the user to fill in `T`, and gives `None` if they will not.
            ///
            /// Its fields are strings, numbers, booleans, unit enums and lists of those enums. Never ask for a
            /// secret so; use [`url`](Self::url).
            pub fn form<T>(&self, key: &str, message: &str) -> Result<Option<T>, Question>
            where
                T: $crate::__private::DeserializeOwned + $crate::__private::JsonSchema,
            {
                self.0.form(key, message).map_err(Question)
            }

            /// Asks the user to open `url`, and gives whether they agreed. That is not yet to have done what
            /// the page is for, so check that yourself. The page must check who opens it.
            pub fn url(&self, key: &str, message: &str, url: &str) -> Result<bool, Question> {
                self.0.url(key, message, url).map_err(Question)
            }

            /// Makes any input request of MCP, such as `roots/list`, and gives its result as it came.
            pub fn request(
                &self,
                key: &str,
                method: &str,
                params: $crate::__private::Value,
            ) -> Result<$crate::__private::Value, Question> {
                self.0.request(key, method, params).map_err(Question)
            }

            /// Whether the caller takes requests of this method. Forms are `elicitation/create`.
            pub fn supports(&self, method: &str) -> bool {
                self.0.supports(method)
            }

            /// What [`set_state`](Self::set_state) has kept, in this round or an earlier one.
            pub fn state<S: $crate::__private::DeserializeOwned>(&self) -> Option<S> {
                self.0.state()
            }

            /// Keeps a small value for later rounds. The client holds it, sealed, and can neither read nor change it.
            ///
            /// # Panics
            ///
            /// If it cannot be written as JSON.
            pub fn set_state(&self, state: &impl $crate::__private::Serialize) {
                self.0.set_state(state);
            }
        }

        /// What a handler returns while it lacks an answer. See [`Ask`].
        ///
        /// It may be turned into the app's own error type, as long as that answers with 4xx or 5xx.
        #[derive(Debug)]
        pub struct Question($crate::__private::OpenQuestion);

        impl ::std::fmt::Display for Question {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl ::std::error::Error for Question {}
    };
}

/// Defines `Blocks` and `Messages`.
#[doc(hidden)]
#[macro_export]
macro_rules! rich_types {
    () => {
        /// A response that an agent gets as several blocks. Any other caller gets JSON: `{"content": [..]}`.
        ///
        /// ```
        #[doc = concat!("use ", env!("CARGO_CRATE_NAME"), "::Blocks;")]
        ///
        /// async fn report() -> Blocks {
        ///     # let png = [0];
        ///     Blocks::new().text("Sales are up.").image("image/png", png).link("app:///reports/7", "The whole report")
        /// }
        /// ```
        #[derive(Debug, Clone, Default)]
        #[must_use]
        pub struct Blocks($crate::__private::BlockList);

        impl Blocks {
            /// None yet.
            pub fn new() -> Self {
                Self::default()
            }

            /// Adds text.
            pub fn text(mut self, text: impl Into<String>) -> Self {
                self.0.text(text.into());
                self
            }

            /// Adds an image. All hosts take PNG, JPEG, GIF and WebP.
            pub fn image(mut self, media_type: &str, bytes: impl AsRef<[u8]>) -> Self {
                self.0.image(media_type, bytes.as_ref());
                self
            }

            /// Adds a resource with its content, which is sent as text if its type is a kind of text.
            pub fn resource(
                mut self,
                uri: &str,
                media_type: &str,
                content: impl AsRef<[u8]>,
            ) -> Self {
                self.0.resource(uri, media_type, content.as_ref());
                self
            }

            /// Adds a link to a resource.
            pub fn link(mut self, uri: &str, name: &str) -> Self {
                self.0.link(uri, name);
                self
            }
        }

        impl From<&str> for Blocks {
            fn from(text: &str) -> Self {
                Self::new().text(text)
            }
        }

        impl From<String> for Blocks {
            fn from(text: String) -> Self {
                Self::new().text(text)
            }
        }

        /// A response that is a prompt of several messages. Any other caller gets JSON: `{"messages": [..]}`.
        ///
        /// ```
        #[doc = concat!("use ", env!("CARGO_CRATE_NAME"), "::{Blocks, Messages};")]
        ///
        /// async fn review() -> Messages {
        ///     let code = Blocks::new().resource("app:///main.rs", "text/x-rust", "fn main() {}");
        ///     Messages::new().user(code).user("Review this.").assistant("First, what should it do?")
        /// }
        /// ```
        #[derive(Debug, Clone, Default)]
        #[must_use]
        pub struct Messages($crate::__private::BlockList);

        impl Messages {
            /// None yet.
            pub fn new() -> Self {
                Self::default()
            }

            /// Adds what the user says: text, or [`Blocks`], each of which is a message.
            pub fn user(mut self, content: impl Into<Blocks>) -> Self {
                self.0.say("user", content.into().0);
                self
            }

            /// Adds what the assistant says.
            pub fn assistant(mut self, content: impl Into<Blocks>) -> Self {
                self.0.say("assistant", content.into().0);
                self
            }
        }
    };
}
