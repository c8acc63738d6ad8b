//! Sets up how MCP clients authenticate, and which scopes the tools need.

use std::collections::BTreeSet;

use super::settings::Settings;
use crate::auth::Auth;
use crate::catalogue::Catalogue;
use crate::error::Problem;
use crate::http::tenant::parameter_names;
use crate::tool::{DefaultScopes, Surface, check_scope};

/// Returns the default scopes, and records each tool's scope in the catalogue.
pub(super) fn assign_scopes(settings: &Settings, catalogue: &mut Catalogue) -> DefaultScopes {
    let defaults = match &settings.protected_resource {
        Some(resource) => resource.tool_scopes.clone(),
        None => DefaultScopes::default(),
    };
    let defaults = DefaultScopes {
        are_published: defaults.are_published || settings.has_sign_in,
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
    let Some(mut resource) = settings.protected_resource.clone() else {
        return Ok(Auth::default());
    };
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
    if parameter_names(&metadata.path) != parameter_names(mcp_path) {
        return Err(format!(
            "the URL in `protected_resource` must have the same parameters as `{mcp_path}`, so that a token is for one tenant; write it like `https://app.example{mcp_path}`"
        ));
    }
    Auth::new(metadata)
}

/// Returns the scopes of everything that MCP clients can use.
pub(super) fn needed_scopes(catalogue: &Catalogue) -> BTreeSet<&str> {
    let entries = catalogue
        .tools
        .iter()
        .filter(|entry| entry.tool.0.only != Some(Surface::Browser));
    entries.filter_map(|entry| entry.scope.as_deref()).collect()
}
