//! The authorization server's checked config, which every endpoint reads.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use url::Url;

use super::client::{Documents, is_loopback};
use super::grants::Grants;
use super::history::Recorder;
use super::login_route::LoginRoute;
use super::page_content::Scope;
use super::records::Records;
use super::session::Sessions;
use super::settings::{ActAs, Policy, Render, SignInSettings};
use super::store::{App, MemoryStore};
use super::stored_grant::Lifetimes;
use crate::call::event::Hooks;
use crate::http::tenant::{Tenant, parameter_names};

/// The path below the MCP endpoint under which all of sign-in's endpoints are.
pub(crate) const OAUTH_PATH: &str = "/oauth";
/// The route of the app's `user` handler, below [`OAUTH_PATH`].
pub(crate) const USER_PATH: &str = "/user";

/// An app's OAuth authorization server, with the addresses that it has for one tenant. Until
/// [`for_tenant`](Self::for_tenant) fills them in, those addresses have the tenant's parameters.
#[derive(Clone)]
pub(crate) struct AuthorizationServer {
    /// The app's public URL, or for a tenant the URL of its MCP endpoint.
    pub(super) issuer: String,
    /// The public URL of the MCP endpoint.
    pub(super) resource: String,
    /// The path that the endpoints are under, as the app sees it.
    pub(super) path: String,
    pub(super) tenant: Tenant,
    config: Arc<AssertUnwindSafe<ServerConfig>>,
}

impl Deref for AuthorizationServer {
    type Target = ServerConfig;

    fn deref(&self) -> &ServerConfig {
        &self.config
    }
}

/// The part of the server that all tenants share.
pub(crate) struct ServerConfig {
    /// The app's public URL, with no slash at the end.
    pub(super) public_url: String,
    pub(super) origin: String,
    /// The path of the public URL, which a proxy strips from requests.
    pub(super) proxy_prefix: String,
    pub(super) app_name: String,
    pub(super) login: Login,
    pub(super) return_parameter: String,
    pub(super) scopes: Vec<Scope>,
    pub(super) documents: Documents,
    pub(super) records: Records,
    pub(super) grants: Grants,
    /// The store, if it is a `MemoryStore`.
    pub(super) memory_store: Option<Arc<MemoryStore>>,
    pub(super) lifetimes: Lifetimes,
    pub(super) act_as: ActAs,
    pub(super) policy: Option<Policy>,
    pub(super) history: Option<Recorder>,
    pub(super) hooks: Hooks,
    pub(super) render: Option<Render>,
}

/// Where a visitor logs in.
pub(super) enum Login {
    AppsPage(Url),
    /// webmcp shows a form, and checks it with this route.
    OwnForm(LoginRoute),
}

impl AuthorizationServer {
    /// Checks the settings. `tool_scopes` are the scopes that the app's tools need.
    pub(crate) fn new(
        settings: SignInSettings,
        mcp_path: &str,
        app_name: Option<String>,
        tool_scopes: BTreeSet<&str>,
        hooks: Hooks,
    ) -> Result<Self, String> {
        let url = parse_public_url(&settings.public_url, mcp_path)?;
        let scopes = describe_scopes(&settings, tool_scopes)?;
        let login = match (settings.login_page, settings.login_route) {
            (Some(page), None) => Login::AppsPage(
                url.join(page.trim()).ok().filter(is_secure).ok_or_else(|| format!("`login_page(\"{page}\")` is neither a path nor an https URL"))?,
            ),
            (None, Some(route)) => Login::OwnForm(route),
            (Some(_), Some(_)) => return Err("`SignIn` has both `login_page` and `login_route`; keep one".to_owned()),
            (None, None) => return Err(
                "`SignIn` needs the app's login page; add for example `.login_page(\"/login\")`, or `login_route` if the app has no front end".to_owned()
            ),
        };
        if !settings.has_user_handler {
            return Err("`SignIn` needs to know who is logged in; add `.user(..)` with a handler that returns an `Account`".to_owned());
        }
        let act_as = settings
            .act_as
            .ok_or("`SignIn` needs credentials for an agent's calls; add `.act_as(..)` with a function that returns `UserCredentials`")?;
        let Lifetimes {
            access_token,
            refresh_token,
            grant,
        } = settings.lifetimes;
        if grant < 1 {
            return Err("`grant_lifetime` must be at least a second".to_owned());
        }
        if access_token < 1 || refresh_token < access_token {
            return Err("`access_token_lifetime` must be at least a second, and no longer than `refresh_token_lifetime`".to_owned());
        }
        let mut documents = Documents::default();
        for document in &settings.pinned_clients {
            documents
                .pin(document)
                .map_err(|cause| format!("`pin_client` cannot use a document: {cause}"))?;
        }

        let public_url = url.as_str().trim_end_matches('/').to_owned();
        let resource = format!("{public_url}{mcp_path}");
        let app = App {
            hooks: hooks.clone(),
            scopes: Some(scopes.iter().map(|scope| scope.name.clone()).collect()),
        };
        settings.endpoints.add(resource.clone(), app.clone());
        let has_tenant = !parameter_names(mcp_path).is_empty();
        let issuer = if has_tenant {
            resource.clone()
        } else {
            public_url.clone()
        };
        let config = ServerConfig {
            public_url,
            origin: url.origin().ascii_serialization(),
            proxy_prefix: url.path().trim_end_matches('/').to_owned(),
            app_name: app_name.unwrap_or_else(|| url.host_str().unwrap_or_default().to_owned()),
            login,
            return_parameter: settings.return_parameter,
            scopes,
            documents,
            grants: Grants::of_endpoint(settings.records.clone(), &resource, app),
            records: settings.records,
            memory_store: settings.memory_store.map(Arc::new),
            lifetimes: settings.lifetimes,
            act_as,
            policy: settings.policy,
            history: settings.keeps_history.then(Recorder::default),
            hooks,
            render: settings.render,
        };
        Ok(Self {
            issuer,
            resource,
            path: format!("{mcp_path}{OAUTH_PATH}"),
            tenant: Tenant::default(),
            config: Arc::new(AssertUnwindSafe(config)),
        })
    }

    pub(super) fn for_tenant(&self, tenant: &Tenant) -> Cow<'_, Self> {
        if tenant.is_empty() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self {
            issuer: tenant.fill(&self.issuer),
            resource: tenant.fill(&self.resource),
            path: tenant.fill(&self.path),
            tenant: tenant.clone(),
            config: Arc::clone(&self.config),
        })
    }

    pub(super) fn sessions(&self) -> Sessions<'_> {
        Sessions {
            records: &self.records,
            resource: &self.resource,
            tenant: &self.tenant,
        }
    }

    /// Returns the public URL of an endpoint, given its path below [`OAUTH_PATH`].
    pub(super) fn url_of(&self, endpoint: &str) -> String {
        format!("{}{}{endpoint}", self.public_url, self.path)
    }

    /// Returns true if a client's `resource` parameter names the MCP endpoint. Clients send the URL
    /// as their user typed it, so a query and a trailing slash are ignored.
    pub(super) fn is_own_resource(&self, resource: &str) -> bool {
        let Ok(mut url) = Url::parse(resource) else {
            return false;
        };
        url.set_query(None);
        url.as_str().trim_end_matches('/') == self.resource
    }

    /// Returns true if the app's login page is on this origin.
    pub(super) fn is_front_end(&self, origin: &str) -> bool {
        match &self.login {
            Login::AppsPage(page) => page.origin().ascii_serialization() == origin,
            Login::OwnForm(_) => self.origin == origin,
        }
    }

    /// Returns each of these scopes with its description.
    pub(super) fn describe(&self, names: &[String]) -> Vec<Scope> {
        let describe = |name: &String| match self.scopes.iter().find(|scope| scope.name == *name) {
            Some(scope) => scope.clone(),
            // The app has removed this scope since it was granted.
            None => Scope {
                name: name.clone(),
                description: name.clone(),
            },
        };
        names.iter().map(describe).collect()
    }
}

impl fmt::Debug for AuthorizationServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AuthorizationServer")
            .field("issuer", &self.issuer)
            .finish_non_exhaustive()
    }
}

fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

fn parse_public_url(text: &str, mcp_path: &str) -> Result<Url, String> {
    let is_plain = |url: &Url| {
        url.query().is_none() && url.fragment().is_none() && !url.authority().contains('@')
    };
    let Some(url) = Url::parse(text).ok().filter(is_plain) else {
        return Err(format!(
            "`SignIn::new` needs the app's public URL, such as `https://app.example`, but has `{text}`"
        ));
    };
    if !is_secure(&url) {
        return Err(format!(
            "the public URL `{text}` of `SignIn` must use https, unless its host is localhost or a loopback address"
        ));
    }
    if !mcp_path.is_empty() && url.path().trim_end_matches('/').ends_with(mcp_path) {
        return Err(format!(
            "`SignIn::new` needs the URL of the app, not of its MCP endpoint; remove `{mcp_path}` from `{text}`"
        ));
    }
    Ok(url)
}

/// Returns every scope that a tool needs or the app has described, with `read` and `write` first.
fn describe_scopes(
    settings: &SignInSettings,
    tool_scopes: BTreeSet<&str>,
) -> Result<Vec<Scope>, String> {
    let mut names: BTreeSet<&str> = settings
        .scope_descriptions
        .keys()
        .map(String::as_str)
        .collect();
    names.extend(tool_scopes);
    let mut scopes = Vec::new();
    for name in names {
        crate::tool::check_scope(name)?;
        let description = match (settings.scope_descriptions.get(name), name) {
            (Some(description), _) => description,
            (None, "read") => "See your data",
            (None, "write") => "Add, change and delete your data",
            (None, _) => {
                return Err(format!(
                    "the consent page cannot tell users what the scope `{name}` allows; add `.describe_scope(\"{name}\", \"..\")` to `SignIn`"
                ));
            }
        };
        scopes.push(Scope {
            name: name.to_owned(),
            description: description.to_owned(),
        });
    }
    scopes.sort_by_key(|scope| (scope.name != "read", scope.name != "write"));
    Ok(scopes)
}
