//! The check with which an app's login page keeps from sending its users to another site.

use super::pages::is_user_page;
use super::server::OAUTH_PATH;
use crate::http::path::split_query;
use crate::http::template::Template;
use crate::http::tenant::Tenant;

/// Returns `next` if it is one of the sign-in pages of this MCP endpoint, and so is safe to redirect
/// to. Call this in your login page, with its decoded query parameter `next`.
///
/// `endpoint` is the endpoint's path as a browser sees it, including any proxy prefix, such as `/mcp`
/// or `/notes/{org}/mcp`. For a login page on another origin, pass the endpoint's full URL.
///
/// ```
/// use webmcp_axum::sign_in::checked_next;
///
/// assert_eq!(checked_next("/mcp", "/mcp/oauth/agents"), Some("/mcp/oauth/agents"));
/// assert_eq!(checked_next("/mcp", "//other.example/mcp/oauth/agents"), None);
/// ```
pub fn checked_next<'a>(endpoint: &str, next: &'a str) -> Option<&'a str> {
    let endpoint = Template::parse_any(endpoint.trim().trim_end_matches('/')).ok()?;
    let (path, _) = split_query(next);
    Tenant::read(&endpoint, path).filter(Tenant::is_valid)?;
    let rest = endpoint.match_start(path, |_, _| {})?;
    let page = next[path.len() - rest.len()..].strip_prefix(OAUTH_PATH)?;
    is_user_page(page).then_some(next)
}

#[cfg(test)]
mod tests {
    use super::checked_next;

    #[test]
    fn only_a_page_of_the_endpoint_is_safe() {
        for (endpoint, next) in [
            (
                "/mcp/",
                "/mcp/oauth/authorize?redirect_uri=https://agent.example/../a\\b",
            ),
            ("/notes/{org}/mcp", "/notes/a%20b/mcp/oauth/approve?id=1"),
            (
                "https://api.example/mcp",
                "https://api.example/mcp/oauth/agents",
            ),
            ("/", "/oauth/agents"),
        ] {
            assert_eq!(checked_next(endpoint, next), Some(next));
        }
        for (endpoint, next) in [
            ("/mcp", ""),
            ("/mcp", "/logout"),
            ("/mcp", "/mcp/oauth/../../logout"),
            ("/mcp", "/mcp/oauth/agents/%2e%2e/x"),
            ("/mcp", "/mcp/oauth/token"),
            ("/mcp", "/mcp/oauth/agents?é"),
            ("/mcp", "/mcp/oauth/agents?a b"),
            ("/mcp", "/mcp/oauth/agents?\r\nSet-Cookie: a=b"),
            ("/mcp", "https://other.example/mcp/oauth/agents"),
            ("/{org}/mcp", "//mcp/oauth/agents"),
            ("/{org}/mcp", "/\\other.example/mcp/oauth/agents"),
            ("/{org}/mcp", "/\t/mcp/oauth/agents"),
            ("/{org}/mcp", "/%2e%2e/mcp/oauth/agents"),
            (
                "https://api.example/mcp",
                "https://api.example.other.example/mcp/oauth/agents",
            ),
        ] {
            assert_eq!(checked_next(endpoint, next), None, "{next}");
        }
    }
}
