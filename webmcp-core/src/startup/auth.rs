//! Sets up how MCP clients authenticate, and which scopes the tools need.

use std::collections::BTreeSet;

#[cfg(feature = "sign-in")]
use super::routes::Routes;
use super::settings::Settings;
use crate::auth::Auth;
#[cfg(feature = "sign-in")]
use crate::auth::ProtectedResource;
#[cfg(feature = "sign-in")]
use crate::auth::sign_in::AuthorizationServer;
use crate::catalogue::Catalogue;
use crate::error::Problem;
#[cfg(feature = "sign-in")]
use crate::http::template::Template;
use crate::http::tenant::parameter_names;
use crate::tool::{DefaultScopes, Surface, check_scope};

/// Returns the default scopes, and records each tool's scope in the catalogue.
pub(super) fn assign_scopes(settings: &Settings, catalogue: &mut Catalogue) -> DefaultScopes {
    let defaults = match &settings.protected_resource {
        Some(resource) => resource.tool_scopes.clone(),
        None => DefaultScopes::default(),
    };
    let defaults = DefaultScopes {
        are_published: defaults.are_published || settings.has_sign_in(),
        ..defaults
    };
    let is_enforced = defaults.are_published || settings.providers > 0;
    for entry in &mut catalogue.tools {
        let has_own_scope = entry.tool.0.scope.is_some();
        if defaults.are_published || has_own_scope {
            entry.scope = Some(defaults.of(&entry.tool).to_owned());
        }
        if has_own_scope && !is_enforced {
            catalogue.warnings.push(Problem::of_tool(
                entry.tool.name(),
                "its `scope` has no effect, because no caller has scopes; add `sign_in`, or a provider that calls `set_scopes`",
            ));
        }
    }
    defaults
}

pub(super) fn build(
    settings: &Settings,
    catalogue: &Catalogue,
    mcp_path: Option<&str>,
) -> Result<Auth, String> {
    let mut auth = Auth {
        metadata: None,
        api_key_headers: settings.api_key_headers.clone(),
        #[cfg(feature = "sign-in")]
        sign_in: None,
    };
    if let Some(mut resource) = settings.protected_resource.clone() {
        if resource.tool_scopes.are_published {
            check_scope(&resource.tool_scopes.read)?;
            check_scope(&resource.tool_scopes.write)?;
            if settings.providers == 0 {
                return Err("nothing checks the scopes of `tool_scopes`; add a provider that passes each token's scopes to `set_scopes`".to_owned());
            }
            resource = resource.scopes(needed_scopes(catalogue));
        }
        let metadata = resource.publish()?;
        let mcp_path = mcp_path.unwrap_or_default();
        if parameter_names(metadata.path()) != parameter_names(mcp_path) {
            return Err(format!(
                "the URL in `protected_resource` must have the same parameters as `{mcp_path}`, so that a token is for one tenant; write it like `https://app.example{mcp_path}`"
            ));
        }
        auth.metadata = Some(metadata);
    }
    Ok(auth)
}

/// Adds the app's own authorization server, if it has one, and names it as the endpoint's issuer.
#[cfg(feature = "sign-in")]
pub(super) fn add_sign_in(
    mut auth: Auth,
    settings: &Settings,
    catalogue: &Catalogue,
    mcp_path: Option<&str>,
    routes: &impl Routes,
) -> Result<Auth, String> {
    let Some(sign_in) = settings.sign_in.clone() else {
        return Ok(auth);
    };
    let mcp_path = mcp_path.ok_or("`sign_in` is for MCP clients; add `.mcp(\"/mcp\")`")?;
    if auth.metadata.is_some() {
        return Err("`sign_in` and `protected_resource` each name an issuer, and clients use only one; remove one of them".to_owned());
    }
    if !settings.is_guarded() {
        return Err(
            "`sign_in` does not keep strangers out by itself, and a client signs in only after it is refused; add `.require::<User>()` with your own extractor, or declare `.behind_auth()` if your auth middleware covers `WebMcp`".to_owned(),
        );
    }
    let app_name = settings.server.as_ref().map(|(name, _)| name.clone());
    let mut scopes = needed_scopes(catalogue);
    // A provider may add static tools, which are read-only.
    scopes.insert("read");
    let server = AuthorizationServer::new(sign_in, mcp_path, app_name, scopes)?;
    for path in server.paths() {
        let is_taken = Template::parse(&path).is_ok_and(|path| {
            ["GET", "POST"]
                .iter()
                .any(|method| routes.locate(method, &path).is_some())
        });
        if is_taken {
            return Err(format!(
                "the app has its own route at `{path}`, which `sign_in` needs; if the app is an OAuth server already, use `protected_resource` instead"
            ));
        }
    }
    let resource = ProtectedResource::new(&server.resource, &server.issuer)
        .scopes(server.scopes.iter().map(|scope| &scope.name));
    let mut metadata = resource.publish()?;
    metadata.below_proxy = server.resource_metadata_below_proxy();
    auth.metadata = Some(metadata);
    auth.sign_in = Some(server);
    Ok(auth)
}

/// Returns the scopes of everything that MCP clients can use.
fn needed_scopes(catalogue: &Catalogue) -> BTreeSet<&str> {
    let entries = catalogue
        .tools
        .iter()
        .filter(|entry| entry.tool.0.only != Some(Surface::Browser));
    entries.filter_map(|entry| entry.scope.as_deref()).collect()
}
