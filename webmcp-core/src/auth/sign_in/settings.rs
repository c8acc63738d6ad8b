//! The settings of sign-in, and the setters that each adapter's `SignIn` forwards to them.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::account::{IntoUserCredentials, UserCredentials};
use super::grants::Grant;
use super::login_route::LoginRoute;
use super::page_content::Page;
use super::policy::{ConsentDecision, ConsentRequest};
use super::records::{Records, seconds};
use super::store::{Endpoints, MemoryStore, Store};
use super::stored_grant::Lifetimes;

pub(super) type ActAs =
    Arc<dyn Fn(Grant) -> BoxFuture<'static, Result<Option<UserCredentials>, String>> + Send + Sync>;
pub(super) type Policy =
    Arc<dyn Fn(ConsentRequest) -> BoxFuture<'static, ConsentDecision> + Send + Sync>;
pub(super) type Render = Arc<dyn Fn(&Page) -> Option<String> + Send + Sync>;

/// The config of an app's authorization server. An adapter's `SignIn` wraps this type.
#[derive(Clone)]
#[must_use]
pub struct SignInSettings {
    pub(super) public_url: String,
    pub(super) records: Records,
    pub(super) endpoints: Endpoints,
    /// The store, if it is a `MemoryStore`.
    pub(super) memory_store: Option<MemoryStore>,
    pub(super) login_page: Option<String>,
    pub(crate) login_route: Option<LoginRoute>,
    pub(super) policy: Option<Policy>,
    pub(super) keeps_history: bool,
    pub(super) return_parameter: String,
    pub(super) has_user_handler: bool,
    pub(super) act_as: Option<ActAs>,
    pub(super) scope_descriptions: BTreeMap<String, String>,
    pub(super) pinned_clients: Vec<String>,
    pub(super) lifetimes: Lifetimes,
    pub(super) render: Option<Render>,
}

impl SignInSettings {
    /// Creates the settings for an app at `public_url`.
    pub fn new(public_url: String, store: impl Store) -> Self {
        Self {
            public_url,
            endpoints: store.endpoints(),
            memory_store: (&store as &dyn Any).downcast_ref().cloned(),
            records: Records::new(store),
            login_page: None,
            login_route: None,
            policy: None,
            keeps_history: true,
            return_parameter: "next".to_owned(),
            has_user_handler: false,
            act_as: None,
            scope_descriptions: BTreeMap::new(),
            pinned_clients: Vec::new(),
            lifetimes: Lifetimes {
                access_token: 60 * 60,
                refresh_token: 90 * 24 * 60 * 60,
                grant: i64::MAX,
            },
            render: None,
        }
    }

    /// Records that the adapter mounts a handler that returns the logged-in user.
    pub fn with_user_handler(mut self) -> Self {
        self.has_user_handler = true;
        self
    }
}

impl fmt::Debug for SignInSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SignInSettings")
            .field("public_url", &self.public_url)
            .finish_non_exhaustive()
    }
}

setters! {
    for SignInSettings, forwarded by forward_sign_in_settings;

    /// Sets the app's login page, as a path such as `/login` or as a full URL.
    ///
    /// A visitor who is not logged in is sent there, with the address to return to in the query
    /// parameter that [`return_parameter`](Self::return_parameter) names.
    fn login_page(self, address: impl Into<String>) {
        self.login_page = Some(address.into());
    }

    /// Has webmcp show a form for a name and a password, and check them by calling this route of the app. Use it in
    /// place of [`login_page`](Self::login_page) if the app has no front end.
    fn login_route(self, route: LoginRoute) {
        self.login_route = Some(route);
    }

    /// Sets the name of the login page's query parameter that holds the address to return to. The
    /// default is `next`.
    fn return_parameter(self, name: impl Into<String>) {
        self.return_parameter = name.into();
    }

    /// Sets the async function that turns an agent's [`Grant`] into [`UserCredentials`] that the
    /// app's routes accept. The grant has the user's id, the scopes and the tenant.
    ///
    /// It runs once for every MCP request that has a valid access token, and for every refresh, so
    /// it can refuse a user who has been disabled. See [`IntoUserCredentials`] for what it may return.
    fn act_as[Fut: Future<Output: IntoUserCredentials> + Send + 'static](
        self,
        act_as: impl FnOnce(Grant) -> Fut + Clone + Send + Sync + 'static
    ) {
        self.act_as = Some(Arc::new(move |grant| {
            let credentials = act_as.clone()(grant);
            Box::pin(async { credentials.await.into_user_credentials() })
        }));
    }

    /// Sets the words that tell users what a scope allows, such as "Send mail in your name".
    ///
    /// The scopes `read` and `write` have default descriptions. Every other scope needs one.
    fn describe_scope(self, scope: impl Into<String>, description: impl Into<String>) {
        self.scope_descriptions.insert(scope.into(), description.into());
    }

    /// Uses this client ID metadata document, given as JSON text, and never fetches the one at its
    /// `client_id`. Use this if the server cannot reach the internet.
    fn pin_client(self, document: impl Into<String>) {
        self.pinned_clients.push(document.into());
    }

    /// Sets how long an access token is valid. The default is one hour.
    fn access_token_lifetime(self, lifetime: std::time::Duration) {
        self.lifetimes.access_token = seconds(lifetime);
    }

    /// Sets how long an agent stays connected without being used. The default is 90 days.
    fn refresh_token_lifetime(self, lifetime: std::time::Duration) {
        self.lifetimes.refresh_token = seconds(lifetime);
    }

    /// Sets how long after consent a grant ends, however much it is used. The user must then connect the agent
    /// again. By default there is no such limit. It also applies to grants that exist already.
    fn grant_lifetime(self, lifetime: std::time::Duration) {
        self.lifetimes.grant = seconds(lifetime);
    }

    /// Sets the async function that decides whether a user may connect a client, and which scopes they may grant. It
    /// runs before the consent page is shown, and again when the user allows the client. See [`ConsentRequest`].
    fn consent_policy[Fut: Future<Output = ConsentDecision> + Send + 'static](
        self,
        policy: impl FnOnce(ConsentRequest) -> Fut + Clone + Send + Sync + 'static
    ) {
        self.policy = Some(Arc::new(move |request| Box::pin(policy.clone()(request))));
    }

    /// Sets whether each agent's recent writes are recorded, for its user and for `Grants::history`. The default is `true`.
    fn history(self, is_kept: bool) {
        self.keeps_history = is_kept;
    }

    /// Replaces the built-in pages. The function returns a whole HTML document, or `None` to keep
    /// the built-in page. It must escape every text that it takes from the [`Page`].
    fn render(self, render: impl Fn(&Page) -> Option<String> + Send + Sync + 'static) {
        self.render = Some(Arc::new(render));
    }
}
