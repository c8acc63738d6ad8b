//! Decides which endpoint of the authorization server a request is for.

use super::api::{self, ApiEndpoint};
use super::pages::{self, PageEndpoint};
use super::server::AuthorizationServer;
use crate::call::{Exchange, Response};
use crate::http::Message;
use crate::http::path::split_query;

const WELL_KNOWN: &str = "/.well-known/oauth-authorization-server";
/// The only place below an issuer's own path at which MCP clients look for its metadata.
const OPENID_WELL_KNOWN: &str = "/.well-known/openid-configuration";

#[derive(Clone, Copy)]
pub(crate) enum SignInRoute {
    Api(ApiEndpoint),
    Page(PageEndpoint),
    File {
        media_type: &'static str,
        text: &'static str,
    },
}

/// The routes below the server's path.
const ROUTES: &[(&str, SignInRoute)] = &[
    ("/authorize", SignInRoute::Page(PageEndpoint::Consent)),
    ("/agents", SignInRoute::Page(PageEndpoint::Agents)),
    ("/approve", SignInRoute::Page(PageEndpoint::Approval)),
    ("/register", SignInRoute::Api(ApiEndpoint::Register)),
    ("/token", SignInRoute::Api(ApiEndpoint::Token)),
    ("/revoke", SignInRoute::Api(ApiEndpoint::Revoke)),
    (
        "/jwks",
        SignInRoute::File {
            media_type: "application/json",
            text: r#"{"keys":[]}"#,
        },
    ),
    (
        "/base.css",
        SignInRoute::File {
            media_type: "text/css; charset=utf-8",
            text: webmcp_runtime::BASE_CSS,
        },
    ),
    (
        "/sign-in.css",
        SignInRoute::File {
            media_type: "text/css; charset=utf-8",
            text: webmcp_runtime::SIGN_IN_CSS,
        },
    ),
    (
        "/sign-in.js",
        SignInRoute::File {
            media_type: "text/javascript; charset=utf-8",
            text: webmcp_runtime::SIGN_IN_JS,
        },
    ),
];

/// Returns true if this path below the server's own is a page for users.
pub(super) fn is_page(path: &str) -> bool {
    ROUTES
        .iter()
        .any(|(own, route)| *own == path && matches!(route, SignInRoute::Page(_)))
}

impl AuthorizationServer {
    /// Returns the route for a request's path and query.
    pub(crate) fn route(&self, target: &str) -> Option<SignInRoute> {
        if let Some(rest) = target.strip_prefix(WELL_KNOWN) {
            // Clients put the issuer's path after the well-known name. Some put it in front, where
            // the proxy strips it.
            let issuer_path = split_query(rest).0.trim_end_matches('/');
            return (issuer_path.is_empty() || issuer_path == self.issuer_path())
                .then_some(SignInRoute::Api(ApiEndpoint::Metadata));
        }
        if self
            .issuer_below_proxy()
            .and_then(|issuer| split_query(target).0.strip_prefix(issuer))
            == Some(OPENID_WELL_KNOWN)
        {
            return Some(SignInRoute::Api(ApiEndpoint::OpenIdMetadata));
        }
        let (path, _) = split_query(target.strip_prefix(&self.path)?);
        let (_, route) = ROUTES.iter().find(|(own, _)| *own == path)?;
        Some(*route)
    }

    fn issuer_path(&self) -> &str {
        self.issuer.strip_prefix(&self.origin).unwrap_or_default()
    }

    /// Returns the issuer's path as the app sees it, if a proxy strips a prefix. That proxy may pass
    /// nothing outside its prefix, so the metadata must be served inside it too.
    fn issuer_below_proxy(&self) -> Option<&str> {
        self.issuer
            .strip_prefix(&self.public_url)
            .filter(|_| !self.proxy_prefix.is_empty())
    }

    /// Returns the proxy's prefix, and the path at which the app serves the resource's metadata
    /// inside it. Returns `None` if there is no prefix.
    pub(crate) fn resource_metadata_below_proxy(&self) -> Option<(String, String)> {
        self.issuer_below_proxy()?;
        Some((
            self.proxy_prefix.clone(),
            format!("{}/protected-resource", self.path),
        ))
    }

    pub(crate) fn well_known_path(&self) -> String {
        format!("{WELL_KNOWN}{}", self.issuer_path())
    }

    /// Returns every path that the server answers.
    pub(crate) fn paths(&self) -> impl Iterator<Item = String> {
        let own = ROUTES
            .iter()
            .map(|(path, _)| format!("{}{path}", self.path));
        let openid = self
            .issuer_below_proxy()
            .map(|issuer| format!("{issuer}{OPENID_WELL_KNOWN}"));
        own.chain([WELL_KNOWN.to_owned()]).chain(openid)
    }

    pub(crate) async fn serve<E: Exchange>(&self, route: SignInRoute, exchange: E) -> E::Response {
        match route {
            SignInRoute::Api(endpoint) => api::serve(self, endpoint, exchange).await,
            SignInRoute::Page(endpoint) => pages::serve(self, endpoint, exchange).await,
            SignInRoute::File { media_type, text } => {
                let mut response = E::Response::new(200, text.into());
                response.append_header("content-type", media_type.as_bytes());
                response.append_header("access-control-allow-origin", b"*");
                response
            }
        }
    }
}
