//! Decides which endpoint of the authorization server a request is for.

use super::api::{self, ApiEndpoint};
use super::pages::{self, PageEndpoint};
use super::server::AuthorizationServer;
use crate::call::{Exchange, Response};
use crate::http::Message;
use crate::http::path::split_query;

const WELL_KNOWN: &str = "/.well-known/oauth-authorization-server";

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
        let (path, _) = split_query(target.strip_prefix(&self.path)?);
        let (_, route) = ROUTES.iter().find(|(own, _)| *own == path)?;
        Some(*route)
    }

    fn issuer_path(&self) -> &str {
        self.issuer.strip_prefix(&self.origin).unwrap_or_default()
    }

    pub(crate) fn well_known_path(&self) -> String {
        format!("{WELL_KNOWN}{}", self.issuer_path())
    }

    /// Returns every path that the server answers.
    pub(crate) fn paths(&self) -> impl Iterator<Item = String> {
        let own = ROUTES
            .iter()
            .map(|(path, _)| format!("{}{path}", self.path));
        own.chain([WELL_KNOWN.to_owned()])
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
