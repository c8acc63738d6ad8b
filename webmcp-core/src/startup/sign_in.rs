//! Sets up the app's own authorization server.

use super::auth::needed_scopes;
use super::routes::Routes;
use super::settings::Settings;
use crate::auth::sign_in::{AuthorizationServer, OAUTH_PATH, SignInSettings, USER_PATH};
use crate::catalogue::Catalogue;
use crate::http::template::Template;
use crate::http::tenant::{is_mount_path, parameter_names};

impl Settings {
    /// Adds an authorization server.
    pub fn sign_in(mut self, sign_in: SignInSettings) -> Self {
        self.has_sign_in = true;
        self.sign_in = Some(sign_in);
        self
    }

    /// Returns the path at which the adapter must mount the `user` handler of sign-in, for GET.
    pub fn user_route(&self) -> Option<String> {
        let mcp = self.mcp.as_ref().filter(|mcp| is_mount_path(mcp))?;
        Some(format!("{mcp}{OAUTH_PATH}{USER_PATH}"))
    }

    /// Returns the full path of the app's route to which sign-in posts a name and a password.
    pub fn login_route(&self) -> Option<&str> {
        Some(&self.sign_in.as_ref()?.login_route.as_ref()?.path)
    }
}

/// Returns the app's authorization server, if it has one.
pub(super) fn build(
    settings: &Settings,
    catalogue: &Catalogue,
    mcp_path: Option<&str>,
    routes: &impl Routes,
) -> Result<Option<AuthorizationServer>, String> {
    let Some(sign_in) = settings.sign_in.clone() else {
        return Ok(None);
    };
    let mcp_path = mcp_path.ok_or("`sign_in` is for MCP clients; add `.mcp(\"/mcp\")`")?;
    if settings.protected_resource.is_some() {
        return Err("`sign_in` and `protected_resource` each name an issuer, and clients use only one; remove one of them".to_owned());
    }
    if !settings.is_guarded() {
        return Err(
            "`sign_in` does not keep strangers out by itself, and a client signs in only after it is refused; add `.require::<User>()` with your own extractor, or declare `.behind_auth()` if your auth middleware covers `WebMcp`".to_owned(),
        );
    }
    if let Some(login) = &sign_in.login_route {
        login.check()?;
        let has_only_tenant = parameter_names(&login.path)
            .iter()
            .all(|name| parameter_names(mcp_path).contains(name));
        if !has_only_tenant
            || routes
                .locate("POST", &Template::parse(&login.path)?)
                .is_none()
        {
            return Err(format!(
                "`login_route` names `POST {}`, which is no route of the app; give the full path, with no parameters but those of `{mcp_path}`",
                login.path
            ));
        }
    }
    let app_name = settings.server.as_ref().map(|(name, _)| name.clone());
    let mut scopes = needed_scopes(catalogue);
    // A provider may add static tools, which are read-only.
    scopes.insert("read");
    let server =
        AuthorizationServer::new(sign_in, mcp_path, app_name, scopes, settings.hooks.clone())?;
    for path in server.paths() {
        let has_route = |path: Template| {
            ["GET", "POST"]
                .iter()
                .any(|method| routes.locate(method, &path).is_some())
        };
        if Template::parse(&path).is_ok_and(has_route) {
            return Err(format!(
                "the app has its own route at `{path}`, which `sign_in` needs; if the app is an OAuth server already, use `protected_resource` instead"
            ));
        }
    }
    Ok(Some(server))
}
