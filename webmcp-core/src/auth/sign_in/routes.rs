//! The paths of the authorization server.

use super::api::{self, ApiEndpoint};
use super::pages::{self, PageEndpoint, USER_PAGES};
use super::server::AuthorizationServer;
use crate::auth::{Auth, AuthRoute, ProtectedResource};
use crate::call::sign_in::Direction;
use crate::call::{Context, Exchange, Response};
use crate::http::Message;

const WELL_KNOWN: &str = "/.well-known/oauth-authorization-server";
/// The only place below an issuer's own path at which MCP clients look for its metadata.
const OPENID_WELL_KNOWN: &str = "/.well-known/openid-configuration";

/// One of the server's endpoints, together with the server.
#[derive(Debug, Clone)]
pub(crate) struct Route(AuthorizationServer, SignInRoute);

#[derive(Debug, Clone, Copy)]
enum SignInRoute {
    Api(ApiEndpoint),
    Page(PageEndpoint),
    Link(Direction),
    File {
        media_type: &'static str,
        text: &'static str,
    },
}

/// The routes below the server's path, beside the pages for users.
const ROUTES: &[(&str, SignInRoute)] = &[
    ("/login", SignInRoute::Page(PageEndpoint::Login)),
    ("/ticket", SignInRoute::Page(PageEndpoint::Ticket)),
    ("/hand-over", SignInRoute::Page(PageEndpoint::HandOver)),
    ("/upload", SignInRoute::Link(Direction::Upload)),
    ("/download", SignInRoute::Link(Direction::Download)),
    (
        "/upload.js",
        SignInRoute::File {
            media_type: "text/javascript; charset=utf-8",
            text: webmcp_runtime::UPLOAD_JS,
        },
    ),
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

impl AuthorizationServer {
    /// Returns every path that the server answers, as the app sees it.
    fn routes(&self) -> Vec<(String, SignInRoute)> {
        let pages =
            USER_PAGES.map(|(path, page)| (path, SignInRoute::Page(PageEndpoint::ForUser(page))));
        let mut routes = Vec::from_iter(
            pages
                .iter()
                .chain(ROUTES)
                .map(|(path, route)| (format!("{}{path}", self.path), *route)),
        );
        // Clients put the issuer's path after the well-known name. Some put it in front, where a
        // proxy strips it.
        let issuer_path = self.issuer.strip_prefix(&self.origin).unwrap_or_default();
        let has_tenant = issuer_path.contains('{');
        for path in [issuer_path].into_iter().chain((!has_tenant).then_some("")) {
            for slash in ["", "/"] {
                routes.push((
                    format!("{WELL_KNOWN}{path}{slash}"),
                    SignInRoute::Api(ApiEndpoint::Metadata),
                ));
            }
        }
        // A proxy may pass nothing outside its prefix, so the metadata is served inside it too.
        if !self.proxy_prefix.is_empty() {
            let issuer_path = self
                .issuer
                .strip_prefix(&self.public_url)
                .unwrap_or_default();
            routes.push((
                format!("{issuer_path}{OPENID_WELL_KNOWN}"),
                SignInRoute::Api(ApiEndpoint::OpenIdMetadata),
            ));
        }
        routes
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = String> {
        self.routes().into_iter().map(|(path, _)| path)
    }

    /// Returns the auth of an MCP endpoint whose issuer is this server.
    pub(crate) fn auth(&self) -> Result<Auth, String> {
        let resource = ProtectedResource::new(&self.resource, &self.issuer);
        let mut metadata = resource
            .scopes(self.scopes.iter().map(|scope| &scope.name))
            .publish()?;
        let inside_prefix =
            (!self.proxy_prefix.is_empty()).then(|| format!("{}/protected-resource", self.path));
        if let Some(path) = &inside_prefix {
            metadata.own_url = format!("{}{path}", self.public_url);
        }
        let mut auth = Auth::new(metadata)?;
        if let Some(path) = &inside_prefix {
            auth.add_metadata_route(path)?;
        }
        for (path, route) in self.routes() {
            auth.add_route(&path, AuthRoute::SignIn(Route(self.clone(), route)))?;
        }
        Ok(auth)
    }
}

impl Route {
    pub(crate) async fn serve<E: Exchange>(&self, context: Context, exchange: E) -> E::Response {
        let server = self.0.for_tenant(&context.tenant);
        match self.1 {
            SignInRoute::Link(direction) => {
                pages::link::serve(&server, direction, exchange, context).await
            }
            SignInRoute::Api(endpoint) => api::serve(&server, endpoint, exchange).await,
            SignInRoute::Page(endpoint) => pages::serve(&server, endpoint, exchange).await,
            SignInRoute::File { media_type, text } => {
                let mut response = E::Response::new(200, text.into());
                response.append_header("content-type", media_type.as_bytes());
                response.append_header("access-control-allow-origin", b"*");
                response
            }
        }
    }
}
