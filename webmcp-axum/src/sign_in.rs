//! An OAuth authorization server on the app's own login, so that hosted assistants such as
//! claude.ai and ChatGPT can sign in as one of its users. Start at [`SignIn`].

use axum::handler::Handler;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
#[cfg(feature = "postgres")]
pub use webmcp_core::sign_in::PostgresStore;
use webmcp_core::sign_in::SignInSettings;
#[cfg(feature = "sqlite")]
pub use webmcp_core::sign_in::SqliteStore;
pub use webmcp_core::sign_in::{
    AgentsPage, ApprovalPage, ApprovalState, Argument, ConsentDecision, ConsentPage,
    ConsentRequest, ErrorPage, Grant, GrantPage, Grants, IntoUserCredentials, Link, LoginPage,
    LoginRoute, MemoryStore, NoticePage, Page, Record, RecordedWrite, Scope, Selection, Store,
    StoreError, UploadPage, checked_next, test_store,
};

use crate::response::Outgoing;

/// Configures sign-in. Pass it to [`WebMcp::sign_in`](crate::WebMcp::sign_in).
///
/// It needs a [`login_page`](Self::login_page) or a [`login_route`](Self::login_route), a [`user`](Self::user) handler and an
/// [`act_as`](Self::act_as) function.
///
/// ```
/// use axum::Extension;
/// use webmcp_axum::WebMcp;
/// use webmcp_axum::sign_in::{Account, MemoryStore, SignIn, UserCredentials};
///
/// /// The extension that the app's auth middleware sets.
/// #[derive(Clone)]
/// struct User { id: String }
///
/// let sign_in = SignIn::new("https://notes.example", MemoryStore::new())
///     .login_page("/login")
///     .user(async |Extension(user): Extension<User>| Account::new(user.id))
///     .act_as(async |grant| UserCredentials::new().extension(User { id: grant.user }));
/// let webmcp: WebMcp = WebMcp::new().mcp("/mcp").require::<Extension<User>>().sign_in(sign_in);
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct SignIn<S = ()> {
    pub(crate) settings: SignInSettings,
    pub(crate) user: Option<MethodRouter<S>>,
}

impl<S: Clone + Send + Sync + 'static> SignIn<S> {
    /// Creates the config for the app whose root is at `public_url`, such as
    /// `https://notes.example`. All replicas must share the `store`.
    pub fn new(public_url: impl Into<String>, store: impl Store) -> Self {
        Self {
            settings: SignInSettings::new(public_url.into(), store),
            user: None,
        }
    }

    /// Sets the handler that says who is logged in. It takes any extractors, runs behind the app's
    /// middleware, and returns an [`Account`].
    ///
    /// A redirect or a 4xx response means that nobody is logged in. Whoever this handler accepts
    /// can grant every scope, so it should not accept a restricted API key.
    pub fn user<H: Handler<T, S>, T: 'static>(self, handler: H) -> Self {
        Self {
            settings: self.settings.with_user_handler(),
            user: Some(get(handler)),
        }
    }

    webmcp_core::forward_sign_in_settings!();
}

webmcp_core::sign_in_types!(axum::http::Extensions);

impl IntoResponse for Account {
    fn into_response(self) -> Response {
        self.0.into_response::<Outgoing>().0
    }
}
