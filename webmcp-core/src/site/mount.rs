//! Decides which of webmcp's own paths a request is for.

use crate::auth::{Auth, AuthRoute};
use crate::browser::{Asset, Page};
use crate::http::template::Template;

/// Where the page and the MCP endpoint are, and the auth that goes with those addresses.
#[derive(Debug)]
pub(crate) struct Mount {
    pub(crate) page: Option<(Template, Page)>,
    pub(crate) mcp: Option<Template>,
    pub(crate) auth: Auth,
}

/// A path that webmcp serves itself.
pub(super) enum OwnPath<'a> {
    Mcp,
    Manifest,
    Prepare,
    File(&'a Page, &'a Asset),
    /// An MCP client has been given the page's URL by mistake.
    McpAtPage,
    Auth(&'a AuthRoute),
}

impl Mount {
    pub(super) fn templates(&self) -> impl Iterator<Item = &Template> {
        self.mcp
            .iter()
            .chain(self.page.iter().map(|(template, _)| template))
    }

    /// Returns what a request is for, with the template that its tenant can be read from.
    #[inline]
    pub(super) fn own_path(&self, method: &str, path: &str) -> Option<(OwnPath<'_>, &Template)> {
        let below = |mount: &Template| mount.match_start(path, |_, _| {});
        let below_mcp = self.mcp.as_ref().and_then(below);
        if let (Some(mcp), Some("" | "/")) = (&self.mcp, below_mcp) {
            return Some((OwnPath::Mcp, mcp));
        }
        if let Some((template, page)) = &self.page
            && let Some(rest) = below(template)
        {
            let own = match (method, rest) {
                ("GET" | "HEAD", "/manifest.json") => Some(OwnPath::Manifest),
                (_, "/prepare.json") => Some(OwnPath::Prepare),
                ("POST", "") if self.mcp.is_some() => Some(OwnPath::McpAtPage),
                ("GET" | "HEAD", _) => page.asset(rest).map(|asset| OwnPath::File(page, asset)),
                _ => None,
            };
            if let Some(own) = own {
                return Some((own, template));
            }
        }
        if below_mcp.is_none() && !path.starts_with("/.well-known/") {
            return None;
        }
        let (template, route) = self.auth.route(method, path)?;
        Some((OwnPath::Auth(route), template))
    }
}
