//! The cookies of the pages. Scripts cannot read them, and the app's own routes never get them.

use cookie::{Cookie, SameSite, time};

use crate::auth::sign_in::server::AuthorizationServer;
use crate::http::{Message, header_values};

pub(super) const SESSION: &str = "webmcp_session";
/// Ties the login form to the browser that it was shown in.
pub(super) const LOGIN: &str = "webmcp_login";

/// Returns the value of a request's cookie. Browsers send the cookie with the longest path first.
pub(super) fn read(request: &impl Message, name: &str) -> Option<String> {
    let headers = header_values(request, "cookie").map(String::from_utf8_lossy);
    let mut cookies = headers.flat_map(Cookie::split_parse).flatten();
    cookies
        .find(|cookie| cookie.name() == name)
        .map(|cookie| cookie.value().to_owned())
}

/// Returns the value of a `Set-Cookie` header.
pub(super) fn write(
    server: &AuthorizationServer,
    name: &str,
    value: &str,
    seconds: i64,
) -> Vec<u8> {
    let cookie = Cookie::build((name, value))
        .path(format!("{}{}/", server.proxy_prefix, server.path))
        .max_age(time::Duration::seconds(seconds))
        .http_only(true)
        .secure(server.origin.starts_with("https:"))
        // The user comes to the consent page by a link on the agent's site.
        .same_site(SameSite::Lax);
    cookie.to_string().into_bytes()
}

/// Returns the `Cookie` header that a browser would send after this response, or `None` if it sets no cookie.
pub(super) fn set_by(response: &impl Message) -> Option<String> {
    let cookies = header_values(response, "set-cookie")
        .filter_map(|value| Cookie::parse(str::from_utf8(value).ok()?).ok());
    let pairs: Vec<_> = cookies
        .map(|cookie| cookie.stripped().to_string())
        .collect();
    (!pairs.is_empty()).then(|| pairs.join("; "))
}
