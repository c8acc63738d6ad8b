//! The extractors and responses that handlers use to communicate with an agent. Each adapter
//! defines its own copy, so that it can implement its framework's traits for them.

/// Defines `Lookups`.
#[doc(hidden)]
#[macro_export]
macro_rules! lookups_type {
    () => {
        /// An extractor that caches lookups during an MCP call. An MCP call passes through the
        /// middleware twice, so a session lookup would otherwise run twice.
        ///
        /// Cached values last for that call only, and clients cannot access them. For any other
        /// request, nothing is cached and every lookup runs.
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
            /// Returns the cached value if a lookup with the same key and type has already
            /// succeeded during this call. Otherwise awaits `lookup`.
            ///
            /// The key must include everything that the result depends on. The two passes have
            /// different paths and may have different headers, so cache the caller's identity, but
            /// check their permissions on each pass.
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

            fn of(
                of_gate: Option<&$crate::__private::LookupCache>,
                call: Option<&$crate::AgentCall>,
            ) -> Self {
                Self(
                    call.and_then($crate::AgentCall::lookups)
                        .or(of_gate)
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
        /// An extractor for reporting the progress of a long call.
        ///
        /// An MCP client that asked for progress receives each report immediately. For any other
        /// caller, reporting does nothing. Reporting never blocks, and a clone can be used from any
        /// task or thread.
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
            /// Reports that `done` of `total` steps are complete. Pass `None` if the total is
            /// unknown.
            ///
            /// A report is dropped if `done` has not increased since the previous report.
            pub fn report(&self, done: u64, total: impl Into<Option<u64>>) {
                self.0.report(Some(done), total.into(), None);
            }

            /// Like [`report`](Self::report), but also sends a short message for the user.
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
        /// An extractor for asking the user for input.
        ///
        /// Each method that asks returns the answer if the user has already given it. Otherwise it
        /// returns a [`Question`] as an error, which the handler must return. The user is then
        /// asked, and **the handler runs again from the start**, so ask before you change anything.
        /// Each question needs a unique `key`, under which its answer is kept for later rounds. All
        /// questions that the handler asks before it returns are sent together.
        ///
        /// Answers come from the client, so trust them no more than arguments. A caller that is not
        /// an agent gets status 428.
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
            /// Asks the user to fill in a form for `T`. Returns `None` if they decline.
            ///
            /// The fields of `T` must be strings, numbers, booleans, unit enums or lists of unit
            /// enums. Never ask for a secret with a form; use [`url`](Self::url) instead.
            pub fn form<T>(&self, key: &str, message: &str) -> Result<Option<T>, Question>
            where
                T: $crate::__private::DeserializeOwned + $crate::__private::JsonSchema,
            {
                self.0.form(key, message).map_err(Question)
            }

            /// Asks the user to open `url`, and returns true if they agreed.
            ///
            /// Agreeing does not mean that they completed the action on that page, so check that
            /// yourself, and return [`url_again`](Self::url_again) if they have not. The page must
            /// also verify who opened it.
            pub fn url(&self, key: &str, message: &str, url: &str) -> Result<bool, Question> {
                self.0.url(key, message, url).map_err(Question)
            }

            /// Forgets the answer to the URL question with this key, and asks it again. Return the
            /// question as the handler's error.
            pub fn url_again(&self, key: &str, message: &str, url: &str) -> Question {
                Question(self.0.url_again(key, message, url))
            }

            /// Makes any MCP input request, such as `roots/list`, and returns its result unchanged.
            pub fn request(
                &self,
                key: &str,
                method: &str,
                params: $crate::__private::Value,
            ) -> Result<$crate::__private::Value, Question> {
                self.0.request(key, method, params).map_err(Question)
            }

            /// Returns true if the caller supports requests with this method. The method for forms
            /// is `elicitation/create`.
            pub fn supports(&self, method: &str) -> bool {
                self.0.supports(method)
            }

            /// Returns true if the caller supports [`url`](Self::url). Some clients show only
            /// forms.
            pub fn supports_url(&self) -> bool {
                self.0.supports_url()
            }

            /// Returns the value that [`set_state`](Self::set_state) stored in this round or an
            /// earlier round.
            pub fn state<S: $crate::__private::DeserializeOwned>(&self) -> Option<S> {
                self.0.state()
            }

            /// Stores a small value for later rounds. The client holds the value in encrypted form,
            /// and can neither read nor change it.
            ///
            /// # Panics
            ///
            /// Panics if `state` cannot be serialized as JSON.
            pub fn set_state(&self, state: &impl $crate::__private::Serialize) {
                self.0.set_state(state);
            }
        }

        /// The error that a handler returns while it is waiting for an answer. See [`Ask`].
        ///
        /// You can convert it into the app's own error type, as long as that type responds with a
        /// 4xx or 5xx status.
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
        /// A response that an agent receives as several content blocks. Any other caller receives
        /// JSON of the form `{"content": [..]}`.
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
            /// Creates a response with no blocks.
            pub fn new() -> Self {
                Self::default()
            }

            /// Adds text.
            pub fn text(mut self, text: impl Into<String>) -> Self {
                self.0.text(text.into());
                self
            }

            /// Adds an image. All hosts support PNG, JPEG, GIF and WebP.
            pub fn image(mut self, media_type: &str, bytes: impl AsRef<[u8]>) -> Self {
                self.0.image(media_type, bytes.as_ref());
                self
            }

            /// Adds an embedded resource. Its content is sent as text if `media_type` is a textual
            /// type.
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

        /// A response that holds a prompt with several messages. A caller that is not an agent
        /// receives JSON of the form `{"messages": [..]}`.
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
            /// Creates a prompt with no messages.
            pub fn new() -> Self {
                Self::default()
            }

            /// Adds a message from the user. `content` is text or [`Blocks`], and each block
            /// becomes a separate message.
            pub fn user(mut self, content: impl Into<Blocks>) -> Self {
                self.0.say("user", content.into().0);
                self
            }

            /// Adds a message from the assistant.
            pub fn assistant(mut self, content: impl Into<Blocks>) -> Self {
                self.0.say("assistant", content.into().0);
                self
            }
        }
    };
}
