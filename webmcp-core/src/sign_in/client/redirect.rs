//! The rules for redirect URIs.

use url::{Host, Url};

/// Schemes that a browser handles itself, or that wrap another URL. An app's private scheme, such
/// as `cursor:`, is none of these.
const FORBIDDEN_SCHEMES: &[&str] = &[
    "about",
    "blob",
    "data",
    "file",
    "filesystem",
    "ftp",
    "intent",
    "javascript",
    "vbscript",
    "view-source",
    "ws",
    "wss",
];

/// Parts of the schemes by which a browser opens a website, such as `x-safari-https` and
/// `googlechromes`. Such a URI would pass for one that stays on the user's device.
const BROWSER_SCHEME_PARTS: &[&str] = &[
    "-http",
    "+http",
    "brave",
    "chrome",
    "firefox",
    "microsoft-edge",
    "opera",
    "web+",
];

/// Where a redirect URI leads, in terms that a user can judge.
pub(in crate::sign_in) struct ReturnAddress {
    /// The host, or the whole URI if it has an app's private scheme.
    pub(in crate::sign_in) host: String,
    /// Whether the URI leads to a program on the user's own device.
    pub(in crate::sign_in) is_local: bool,
}

pub(in crate::sign_in) fn return_address(redirect_uri: &str) -> ReturnAddress {
    let Ok(url) = Url::parse(redirect_uri) else {
        return ReturnAddress {
            host: redirect_uri.to_owned(),
            is_local: false,
        };
    };
    let host = url.host_str().unwrap_or_default();
    match url.scheme() {
        "http" | "https" => ReturnAddress {
            host: host.to_owned(),
            is_local: is_loopback(&url),
        },
        _ => ReturnAddress {
            host: url.to_string(),
            is_local: true,
        },
    }
}

/// Returns an error that says why a client may not have this redirect URI.
pub(super) fn check(redirect_uri: &str) -> Result<(), &'static str> {
    let url = Url::parse(redirect_uri).map_err(|_| "a redirect URI must be an absolute URL")?;
    let opens_browser = BROWSER_SCHEME_PARTS
        .iter()
        .any(|part| url.scheme().contains(part));
    if FORBIDDEN_SCHEMES.contains(&url.scheme()) || opens_browser || url.cannot_be_a_base() {
        return Err(
            "a redirect URI must use https, http on loopback, or the private scheme of an app",
        );
    }
    if url.scheme() == "http" && !is_loopback(&url) {
        return Err(
            "a redirect URI must use https unless its host is localhost or a loopback address",
        );
    }
    if url.fragment().is_some() || !url.username().is_empty() || url.password().is_some() {
        return Err("a redirect URI must not have a fragment, a user name or a password");
    }
    Ok(())
}

/// Returns true if `requested` is the `registered` URI. The port of a loopback URI may differ,
/// because a native client listens on whichever port is free (RFC 8252).
pub(super) fn matches(registered: &str, requested: &str) -> bool {
    let loopback_without_port = |uri| {
        let mut url = Url::parse(uri)
            .ok()
            .filter(|url| url.scheme() == "http" && is_loopback(url))?;
        url.set_port(None).ok()?;
        Some(url)
    };
    registered == requested
        || loopback_without_port(registered)
            .is_some_and(|url| Some(url) == loopback_without_port(requested))
}

pub(in crate::sign_in) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
