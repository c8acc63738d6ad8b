//! The metadata that tells MCP clients where to get a token (RFC 9728).

use ::http::Uri;
use bytes::Bytes;
use serde_json::{Value, json};

use crate::call::{Response, json_response};
use crate::http::tenant::Tenant;
use crate::tool::DefaultScopes;

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

/// The metadata that tells MCP clients where to get a token for the endpoint (RFC 9728).
///
/// ```
/// # use webmcp_axum::{ProtectedResource, WebMcp};
/// let resource = ProtectedResource::new("https://app.example/mcp", "https://login.example").scopes(["notes:read"]);
/// let webmcp: WebMcp = WebMcp::new().mcp("/mcp").protected_resource(resource);
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct ProtectedResource {
    resource: String,
    authorization_servers: Vec<String>,
    scopes: Vec<String>,
    pub(crate) tool_scopes: DefaultScopes,
}

impl ProtectedResource {
    /// Creates the metadata. `resource` is the MCP endpoint's public URL, and
    /// `authorization_server` is the issuer of its tokens.
    ///
    /// You pass the URL explicitly because a caller can forge the `Host` header, and a proxy may
    /// change it.
    pub fn new(resource: impl Into<String>, authorization_server: impl Into<String>) -> Self {
        Self {
            resource: resource.into(),
            authorization_servers: vec![authorization_server.into()],
            scopes: Vec::new(),
            tool_scopes: DefaultScopes::default(),
        }
    }

    /// Adds another issuer.
    pub fn authorization_server(mut self, issuer: impl Into<String>) -> Self {
        self.authorization_servers.push(issuer.into());
        self
    }

    /// Adds scopes that clients should request. They are also added to any `WWW-Authenticate`
    /// challenge that has no `scope` of its own.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        for scope in scopes.into_iter().map(Into::into) {
            if !self.scopes.contains(&scope) {
                self.scopes.push(scope);
            }
        }
        self
    }

    /// Declares that the issuer's tokens have a scope for each tool, and names the scopes of the
    /// tools that lack the option `scope`: `read` for read-only tools, and `write` for the others.
    ///
    /// Clients are then told every scope that a tool needs. Your provider must pass each token's
    /// scopes to [`set_scopes`](crate::ToolSet::set_scopes).
    pub fn tool_scopes(mut self, read: impl Into<String>, write: impl Into<String>) -> Self {
        self.tool_scopes = DefaultScopes {
            read: read.into(),
            write: write.into(),
            are_published: true,
        };
        self
    }

    pub(crate) fn publish(&self) -> Result<Metadata, String> {
        self.authorization_servers
            .iter()
            .try_for_each(|issuer| split_url(issuer).map(drop))?;
        let (origin, path) = split_url(&self.resource)?;
        let mut document = json!({
            "resource": self.resource,
            "authorization_servers": self.authorization_servers,
            "bearer_methods_supported": ["header"],
        });
        if !self.scopes.is_empty() {
            document["scopes_supported"] = json!(self.scopes);
        }
        // A challenge puts the scopes in quotes and separates them with spaces.
        let is_token = |scope: &String| {
            scope
                .bytes()
                .all(|byte| matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte))
        };
        let scope = (!self.scopes.is_empty() && self.scopes.iter().all(is_token))
            .then(|| self.scopes.join(" "));
        Ok(Metadata {
            own_url: format!("{origin}{WELL_KNOWN}{path}"),
            origin,
            path,
            scope,
            document,
        })
    }
}

/// Splits a URL into its origin and its path.
fn split_url(url: &str) -> Result<(String, String), String> {
    let uri = url
        .parse::<Uri>()
        .ok()
        .filter(|uri| uri.query().is_none() && !url.contains(['"', '\\', '#']));
    match uri
        .as_ref()
        .map(|uri| (uri.scheme_str(), uri.authority(), uri.path()))
    {
        Some((Some(scheme @ ("http" | "https")), Some(host), path)) => Ok((
            format!("{scheme}://{host}"),
            path.trim_end_matches('/').to_owned(),
        )),
        _ => Err(format!(
            "`{url}` in `protected_resource` is not a URL; write it in full, like `https://app.example/mcp`"
        )),
    }
}

/// A checked [`ProtectedResource`]. Its addresses may have a tenant's parameters.
#[derive(Debug)]
pub(crate) struct Metadata {
    /// The URL of the metadata itself, which challenges name.
    pub(super) own_url: String,
    /// The origin and the path of the resource, with no slash at the end.
    origin: String,
    pub(crate) path: String,
    /// The scopes as a challenge has them.
    pub(super) scope: Option<String>,
    document: Value,
}

impl Metadata {
    /// Returns the paths at which clients look for the metadata.
    pub(super) fn well_known_paths(&self) -> [String; 2] {
        [format!("{WELL_KNOWN}{}", self.path), WELL_KNOWN.to_owned()]
    }

    /// Returns the metadata's URL for a client whose own URL may end with a slash.
    ///
    /// Strict clients require `resource` to be exactly the URL that they were given. A trailing
    /// slash is therefore copied from that URL into this one, and from there back into the document.
    /// A query is not, because it may hold a key, and clients send `resource` to the issuer.
    pub(super) fn url_for(&self, tenant: &Tenant, ends_with_slash: bool) -> String {
        let slash = if ends_with_slash && !self.path.is_empty() {
            "/"
        } else {
            ""
        };
        tenant.fill(&self.own_url) + slash
    }

    pub(super) fn serve<R: Response>(
        &self,
        method: &str,
        tenant: &Tenant,
        ends_with_slash: bool,
    ) -> R {
        let mut response;
        if method == "OPTIONS" {
            response = R::new(204, Bytes::new());
            response.append_header("access-control-allow-headers", b"*");
        } else {
            let mut document = self.document.clone();
            if ends_with_slash {
                document["resource"] = format!("{}{}/", self.origin, self.path).into();
            }
            let fill =
                |url: &mut Value| *url = tenant.fill(url.as_str().unwrap_or_default()).into();
            fill(&mut document["resource"]);
            document["authorization_servers"]
                .as_array_mut()
                .into_iter()
                .flatten()
                .for_each(fill);
            response = json_response(200, &document);
        }
        response.append_header("access-control-allow-origin", b"*");
        response
    }
}
