//! An OAuth authorization server on the app's own login, so that hosted assistants such as
//! claude.ai and ChatGPT can sign in as one of its users. Start at [`SignIn`].

use std::fmt;

use actix_web::body::BoxBody;
use actix_web::{FromRequest, Handler, HttpRequest, HttpResponse, Responder, Route, web};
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
/// use actix_web::web::ReqData;
/// use webmcp_actix::WebMcp;
/// use webmcp_actix::sign_in::{Account, MemoryStore, SignIn, UserCredentials};
///
/// /// The extension that the app's auth middleware sets.
/// #[derive(Clone)]
/// struct User { id: String }
///
/// // Create the store once, and give each worker a clone.
/// let store = MemoryStore::new();
/// let sign_in = SignIn::new("https://notes.example", store.clone())
///     .login_page("/login")
///     .user(async |user: ReqData<User>| Account::new(&user.id))
///     .act_as(async |grant| UserCredentials::new().extension(User { id: grant.user }));
/// let webmcp = WebMcp::new().mcp("/mcp").require::<ReqData<User>>().sign_in(sign_in);
/// ```
#[must_use]
pub struct SignIn {
    pub(crate) settings: SignInSettings,
    pub(crate) user: Option<Route>,
}

impl SignIn {
    /// Creates the config for the app whose root is at `public_url`, such as
    /// `https://notes.example`. All workers and replicas must share the `store`.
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
    pub fn user<F: Handler<Args, Output: Responder + 'static>, Args: FromRequest + 'static>(
        self,
        handler: F,
    ) -> Self {
        Self {
            settings: self.settings.with_user_handler(),
            user: Some(web::get().to(handler)),
        }
    }

    webmcp_core::forward_sign_in_settings!();
}

impl fmt::Debug for SignIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SignIn")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

webmcp_core::sign_in_types!(actix_web::dev::Extensions);

impl Responder for Account {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        self.0.into_response::<Outgoing>().into_native()
    }
}
