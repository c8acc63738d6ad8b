//! Tells MCP clients where to log in with OAuth. The app itself is responsible for checking tokens.

#[cfg(feature = "sign-in")]
pub mod sign_in;

use ::http::Uri;
use bytes::Bytes;
use serde_json::{Value, json};

use crate::call::{Exchange, Response, gate, json_response};
use crate::http::path::split_query;
use crate::http::tenant::Tenant;
use crate::tool::{DefaultScopes, ToolSet};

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
            origin,
            path,
            below_proxy: None,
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

#[derive(Debug)]
pub(crate) struct Metadata {
    /// The origin and the path of the resource, with no slash at the end.
    origin: String,
    path: String,
    /// The prefix that a proxy strips, and the app's own path for the metadata. Challenges name this
    /// address, because the proxy may not pass `/.well-known/`.
    pub(crate) below_proxy: Option<(String, String)>,
    scope: Option<String>,
    document: Value,
}

impl Metadata {
    /// Returns the path of the resource.
    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    fn for_tenant(&self, tenant: &Tenant) -> Self {
        let mut document = self.document.clone();
        let fill = |url: &mut Value| *url = tenant.fill(url.as_str().unwrap_or_default()).into();
        fill(&mut document["resource"]);
        document["authorization_servers"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .for_each(fill);
        Self {
            origin: self.origin.clone(),
            path: tenant.fill(&self.path),
            below_proxy: self
                .below_proxy
                .as_ref()
                .map(|(prefix, path)| (prefix.clone(), tenant.fill(path))),
            scope: self.scope.clone(),
            document,
        }
    }
    /// Returns true if a request is for the metadata.
    pub(crate) fn handles(&self, method: &str, target: &str) -> bool {
        self.trailing_slash(target).is_some() && matches!(method, "GET" | "HEAD" | "OPTIONS")
    }

    /// Returns the slash, if any, at the end of `target`'s path. Returns `None` if `target` is not
    /// the metadata's URL.
    fn trailing_slash<'a>(&self, target: &'a str) -> Option<&'a str> {
        let (path, _) = split_query(target);
        let slash = match path.strip_prefix(WELL_KNOWN) {
            Some("") => "",
            Some(rest) => rest.strip_prefix(&self.path)?,
            None => path.strip_prefix(&self.below_proxy.as_ref()?.1)?,
        };
        matches!(slash, "" | "/").then_some(slash)
    }

    /// Answers a request that this [`handles`](Self::handles).
    ///
    /// Strict clients require `resource` to be exactly the URL that they were given. A trailing
    /// slash is therefore copied from that URL into the challenge's URL, and from there back into
    /// the document. A query is not, because it may hold a key, and clients send `resource` to the
    /// issuer.
    pub(crate) fn serve<R: Response>(&self, method: &str, target: &str) -> R {
        let mut response;
        if method == "OPTIONS" {
            response = R::new(204, Bytes::new());
            response.append_header("access-control-allow-headers", b"*");
        } else {
            let mut document = self.document.clone();
            if self.trailing_slash(target) == Some("/") {
                document["resource"] = format!("{}{}/", self.origin, self.path).into();
            }
            response = json_response(&document);
        }
        response.append_header("access-control-allow-origin", b"*");
        response
    }

    /// Returns the metadata URL for a client that requested `target`.
    fn url_for(&self, target: &str) -> String {
        let (path, _) = split_query(target);
        let slash = if path.ends_with('/') && !self.path.is_empty() {
            "/"
        } else {
            ""
        };
        match &self.below_proxy {
            Some((prefix, path)) => format!("{}{prefix}{path}{slash}", self.origin),
            None => format!("{}{WELL_KNOWN}{}{slash}", self.origin, self.path),
        }
    }
}

/// How the app's callers authenticate.
#[derive(Debug)]
pub(crate) struct Auth {
    pub(crate) metadata: Option<Metadata>,
    /// The names of the headers that carry API keys, in lower case.
    pub(crate) api_key_headers: Vec<String>,
    #[cfg(feature = "sign-in")]
    pub(crate) sign_in: Option<crate::auth::sign_in::AuthorizationServer>,
}

/// The kind of challenge that a caller receives when the app requires authentication.
pub(crate) enum Challenger<'a> {
    /// No challenge is added. A challenge would start the client's OAuth flow and hide the app's
    /// own error.
    ApiKey,
    /// The app's own challenges. If the app publishes metadata, they name it, by this URL.
    Bearer(Option<(&'a Metadata, String)>),
}

impl Auth {
    /// Returns the paths at which clients look for the metadata.
    pub(crate) fn well_known_paths(&self) -> Vec<String> {
        let paths = self
            .metadata
            .iter()
            .map(|metadata| format!("{WELL_KNOWN}{}", metadata.path));
        #[cfg(feature = "sign-in")]
        let paths = paths.chain(
            self.sign_in
                .iter()
                .map(crate::auth::sign_in::AuthorizationServer::well_known_path),
        );
        paths.collect()
    }

    /// Returns this auth with the tenant's values in every address.
    pub(crate) fn for_tenant(&self, tenant: &Tenant) -> Self {
        Self {
            metadata: self
                .metadata
                .as_ref()
                .map(|metadata| metadata.for_tenant(tenant)),
            api_key_headers: self.api_key_headers.clone(),
            #[cfg(feature = "sign-in")]
            sign_in: self
                .sign_in
                .as_ref()
                .map(|server| server.for_tenant(tenant)),
        }
    }
    /// Sends a copy of the request to the [`gate`], as the user of its access token if it has one.
    pub(crate) async fn gate<E: Exchange>(
        &self,
        request: &mut E,
        tools: &mut ToolSet,
    ) -> Result<(ToolSet, E::Response), E::Response> {
        #[cfg(feature = "sign-in")]
        if let Some(server) = &self.sign_in {
            // The box keeps every other request's future small.
            return Box::pin(server.gate(request, tools)).await;
        }
        gate(request.copy_head(), tools.clone()).await
    }

    fn has_sign_in_token(&self, request: &impl Exchange) -> bool {
        #[cfg(feature = "sign-in")]
        return self.sign_in.is_some() && crate::auth::sign_in::own_token(request).is_some();
        #[cfg(not(feature = "sign-in"))]
        {
            let _ = (self, request);
            false
        }
    }

    pub(crate) fn challenger(&self, request: &impl Exchange) -> Challenger<'_> {
        // If the app accepts both API keys and OAuth, a caller without a key is offered OAuth.
        let is_used = |name: &String| self.metadata.is_none() || request.header(name).is_some();
        if self.api_key_headers.iter().any(is_used) && !self.has_sign_in_token(request) {
            return Challenger::ApiKey;
        }
        Challenger::Bearer(
            self.metadata
                .as_ref()
                .map(|metadata| (metadata, metadata.url_for(request.target()))),
        )
    }
}

impl Challenger<'_> {
    /// Returns the challenge for a caller who lacks `scope`, if there is an issuer that can grant
    /// it.
    pub(crate) fn scope_challenge(&self, scope: &str, tools: &ToolSet) -> Option<String> {
        // Some clients ask for exactly these scopes, and would lose those that they have.
        let granted = tools
            .identity
            .signed_in
            .iter()
            .flat_map(|signed_in| &signed_in.scopes);
        let scopes: Vec<_> = granted.map(String::as_str).chain([scope]).collect();
        let scopes = scopes.join(" ");
        let Self::Bearer(Some((_, url))) = self else {
            return None;
        };
        Some(format!(
            r#"Bearer error="insufficient_scope", scope="{scopes}", resource_metadata="{url}", error_description="this call needs the scope {scope}""#
        ))
    }
    /// Returns the challenges to send for a response that asks the client to log in (401) or to
    /// request more scopes (403).
    pub(crate) fn challenges(&self, response: &impl Response) -> Option<Vec<String>> {
        let (Self::Bearer(published), status @ (401 | 403)) = (self, response.status()) else {
            return None;
        };
        let values = response
            .headers()
            .filter(|(name, _)| *name == "www-authenticate");
        let mut challenges: Vec<_> = values
            .map(|(_, value)| String::from_utf8_lossy(value).into_owned())
            .collect();
        if challenges.is_empty() && status != 401 {
            return None;
        }
        // With no issuer to name, a challenge of ours would only send the client on a futile
        // search.
        let Some((metadata, url)) = published else {
            return Some(challenges);
        };
        let is_bearer = |challenge: &String| {
            challenge
                .split(' ')
                .next()
                .is_some_and(|scheme| scheme.eq_ignore_ascii_case("bearer"))
        };
        let index = challenges.iter().position(is_bearer).unwrap_or_else(|| {
            // Clients read only the first challenge.
            challenges.insert(0, "Bearer".to_owned());
            0
        });
        let own = challenges[index]
            .split_once(' ')
            .map(|(_, parameters)| parameters);
        let lacks = |name: &str| {
            own.is_none_or(|own| {
                own.split([' ', ','])
                    .all(|word| word.split('=').next() != Some(name))
            })
        };
        let ours = [
            ("resource_metadata", Some(url)),
            ("scope", metadata.scope.as_ref()),
        ]
        .into_iter();
        let ours = ours
            .filter(|(name, _)| lacks(name))
            .filter_map(|(name, value)| Some(format!("{name}=\"{}\"", value?)));
        challenges[index] = format!(
            "Bearer {}",
            ours.chain(own.map(str::to_owned))
                .collect::<Vec<_>>()
                .join(", ")
        );
        Some(challenges)
    }
}

pub(crate) fn set_challenges(response: &mut impl Response, challenges: &[String]) {
    response.remove_headers(|name| name == "www-authenticate");
    challenges
        .iter()
        .for_each(|challenge| response.append_header("www-authenticate", challenge.as_bytes()));
    // Without this header, a client in a web page could not read the challenges.
    response.append_header("access-control-expose-headers", b"WWW-Authenticate");
}
