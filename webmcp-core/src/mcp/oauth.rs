//! How an MCP client learns where to log in. Checking its token is left to the app.

use ::http::Uri;
use bytes::Bytes;
use serde_json::json;

use crate::call::Response;
use crate::http::media::JSON;

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

/// The metadata that tells MCP clients where to get a token for the endpoint (RFC 9728).
///
/// ```
/// use webmcp_axum::{ProtectedResource, WebMcp};
///
/// let resource = ProtectedResource::new("https://app.example/mcp", "https://login.example").scopes(["notes:read"]);
/// let webmcp: WebMcp = WebMcp::new().mcp("/mcp").protected_resource(resource);
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct ProtectedResource {
    resource: String,
    authorization_servers: Vec<String>,
    scopes: Vec<String>,
}

impl ProtectedResource {
    /// `resource` is the MCP endpoint's public URL, and `authorization_server` the issuer of its tokens.
    ///
    /// The URL is given rather than read from `Host`, which a caller can forge and a proxy may change.
    pub fn new(resource: impl Into<String>, authorization_server: impl Into<String>) -> Self {
        Self { resource: resource.into(), authorization_servers: vec![authorization_server.into()], scopes: Vec::new() }
    }

    /// Adds another issuer.
    pub fn authorization_server(mut self, issuer: impl Into<String>) -> Self {
        self.authorization_servers.push(issuer.into());
        self
    }

    /// Lists the scopes that clients should ask for.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    pub(crate) fn publish(&self) -> Result<Metadata, String> {
        self.authorization_servers.iter().try_for_each(|issuer| split_url(issuer).map(drop))?;
        let (origin, path) = split_url(&self.resource)?;
        let mut document = json!({
            "resource": self.resource,
            "authorization_servers": self.authorization_servers,
            "bearer_methods_supported": ["header"],
        });
        if !self.scopes.is_empty() {
            document["scopes_supported"] = json!(self.scopes);
        }
        let parameter = format!(r#"resource_metadata="{origin}{WELL_KNOWN}{path}""#);
        Ok(Metadata { path, parameter, json: document.to_string().into() })
    }
}

/// The origin and the path of a URL.
fn split_url(url: &str) -> Result<(String, String), String> {
    let uri = url.parse::<Uri>().ok().filter(|uri| uri.query().is_none() && !url.contains(['"', '\\', '#']));
    match uri.as_ref().map(|uri| (uri.scheme_str(), uri.authority(), uri.path())) {
        Some((Some(scheme @ ("http" | "https")), Some(host), path)) => {
            Ok((format!("{scheme}://{host}"), path.trim_end_matches('/').to_owned()))
        }
        _ => Err(format!(
            "`{url}` in `protected_resource` is not a URL; write it in full, like `https://app.example/mcp`"
        )),
    }
}

#[derive(Debug)]
pub(crate) struct Metadata {
    /// The path of the resource.
    path: String,
    /// What names the metadata in a challenge.
    parameter: String,
    json: Bytes,
}

impl Metadata {
    pub(super) fn serve<R: Response>(&self, path: &str) -> Option<R> {
        path.strip_prefix(WELL_KNOWN).filter(|rest| rest.is_empty() || *rest == self.path)?;
        let mut response = R::new(200, self.json.clone());
        response.append_header("content-type", JSON.as_bytes());
        response.append_header("access-control-allow-origin", b"*");
        Some(response)
    }
}

/// The challenges to send for a response that asks the client to log in or to get more scope.
pub(super) fn challenges(response: &impl Response, metadata: Option<&Metadata>) -> Option<Vec<String>> {
    let status = response.status();
    if !matches!(status, 401 | 403) {
        return None;
    }
    let values = response.headers().filter(|(name, _)| *name == "www-authenticate");
    let mut challenges: Vec<_> = values.map(|(_, value)| String::from_utf8_lossy(value).into_owned()).collect();
    if challenges.is_empty() {
        (status == 401).then(|| challenges.push("Bearer".to_owned()))?;
    }
    if let Some(Metadata { parameter, .. }) = metadata
        && !challenges.iter().any(|challenge| challenge.contains("resource_metadata="))
    {
        let is_bearer = |challenge: &&mut String| {
            challenge.split(' ').next().is_some_and(|scheme| scheme.eq_ignore_ascii_case("bearer"))
        };
        match challenges.iter_mut().find(is_bearer) {
            Some(challenge) => {
                *challenge = match challenge.split_once(' ') {
                    Some((_, rest)) => format!("Bearer {parameter}, {rest}"),
                    None => format!("Bearer {parameter}"),
                };
            }
            // Clients read only the first.
            None => challenges.insert(0, format!("Bearer {parameter}")),
        }
    }
    Some(challenges)
}

pub(super) fn set_challenges(response: &mut impl Response, challenges: &[String]) {
    response.remove_headers(|name| name == "www-authenticate");
    challenges.iter().for_each(|challenge| response.append_header("www-authenticate", challenge.as_bytes()));
}
