//! Decides which of webmcp's own paths a request is for.

use std::sync::Arc;

use crate::auth::{Auth, Metadata};
use crate::browser::{Asset, Page};
use crate::http::path::split_query;
use crate::http::tenant::{Tenant, parameter_names};

/// Where the page and the MCP endpoint are, and the auth that goes with those addresses.
#[derive(Debug)]
pub(crate) struct Mount {
    pub(crate) page: Option<(String, Arc<Page>)>,
    pub(crate) mcp_path: Option<String>,
    pub(crate) auth: Auth,
}

/// A path that webmcp serves itself.
pub(super) enum OwnPath<'a> {
    Mcp,
    Manifest,
    Prepare,
    File(&'a Page, &'a Asset),
    /// An MCP client has been given the page's URL by mistake.
    McpAtPage(&'a str),
    OAuthMetadata(&'a Metadata),
    #[cfg(feature = "sign-in")]
    SignIn(
        &'a crate::auth::sign_in::AuthorizationServer,
        crate::auth::sign_in::SignInRoute,
    ),
}

impl Mount {
    /// Returns the paths that a request's tenant can be read from. There are none if the mount has
    /// no parameters.
    pub(crate) fn tenant_paths(&self) -> Vec<String> {
        let own = self
            .mcp_path
            .iter()
            .chain(self.page.iter().map(|(path, _)| path));
        let mut paths = self.auth.well_known_paths();
        paths.extend(own.cloned());
        paths.retain(|path| !parameter_names(path).is_empty());
        paths
    }

    /// Returns this mount as if it had been made for one tenant, with no parameters.
    pub(super) fn for_tenant(&self, tenant: &Tenant) -> Self {
        Self {
            page: self
                .page
                .as_ref()
                .map(|(path, page)| (tenant.fill(path), Arc::clone(page))),
            mcp_path: self.mcp_path.as_deref().map(|path| tenant.fill(path)),
            auth: self.auth.for_tenant(tenant),
        }
    }

    #[inline]
    pub(super) fn own_path(&self, method: &str, target: &str) -> Option<OwnPath<'_>> {
        let below = |prefix: &str| Some(split_query(target.strip_prefix(prefix)?).0);
        if matches!(self.mcp_path.as_deref().and_then(below), Some("" | "/")) {
            return Some(OwnPath::Mcp);
        }
        if let Some((path, page)) = &self.page
            && let Some(rest) = below(path)
        {
            match (method, rest, &self.mcp_path) {
                ("GET" | "HEAD", "/manifest.json", _) => return Some(OwnPath::Manifest),
                (_, "/prepare.json", _) => return Some(OwnPath::Prepare),
                ("POST", "", Some(mcp_path)) => return Some(OwnPath::McpAtPage(mcp_path)),
                _ => {}
            }
            if let ("GET" | "HEAD", Some(asset)) = (method, page.asset(rest)) {
                return Some(OwnPath::File(page, asset));
            }
        }
        let metadata = self.auth.metadata.as_ref()?;
        #[cfg(feature = "sign-in")]
        if let Some(server) = &self.auth.sign_in
            && let Some(route) = server.route(target)
        {
            return Some(OwnPath::SignIn(server, route));
        }
        metadata
            .handles(method, target)
            .then_some(OwnPath::OAuthMetadata(metadata))
    }
}
