//! The rules for redirect URIs.

use ::http::Uri;
use url::{Host, Url};

/// The schemes that a browser handles itself, or by which other apps make a browser open a website.
const BROWSER_SCHEMES: &str = "about blob brave chrome chrome-extension chrome-untrusted data devtools edge filesystem \
    firefox firefox-focus firefox-private googlechrome googlechromes intent jar javascript microsoft-edge \
    moz-extension ms-browser-extension opera resource safari-extension safari-web-extension vbscript view-source vivaldi web";

/// The schemes of network protocols, and of programs that would send the code to another machine.
const NETWORK_SCHEMES: &str = "afp cifs coap coaps dav davs dict feed feeds file ftp ftps gemini git gopher imap imaps ipfs \
    ipns ipp ipps irc ircs ldap ldaps mailto mms mqtt mqtts news nfs nntp pop pop3 pop3s rdp rsync rtmp rtmps rtsp rtsps \
    scp sftp sip sips smb smbs sms smtp smtps snews ssh svn tel telnet tftp vnc webcal webcals webdav webdavs ws wss xmpp";

/// Where a redirect URI leads, in terms that a user can judge.
pub(in crate::auth::sign_in) struct ReturnAddress {
    /// The host, or the whole URI if it has an app's private scheme.
    pub(in crate::auth::sign_in) host: String,
    pub(in crate::auth::sign_in) kind: ReturnKind,
}

#[derive(PartialEq, Eq)]
pub(in crate::auth::sign_in) enum ReturnKind {
    Website,
    /// A program on the user's own device.
    Loopback,
    /// Whichever program has registered the scheme. It may pass the code on to another machine.
    PrivateScheme,
}

pub(in crate::auth::sign_in) fn return_address(redirect_uri: &str) -> ReturnAddress {
    match Url::parse(redirect_uri) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => ReturnAddress {
            host: url.host_str().unwrap_or_default().to_owned(),
            kind: if is_loopback(&url) {
                ReturnKind::Loopback
            } else {
                ReturnKind::Website
            },
        },
        parsed => ReturnAddress {
            host: parsed.map_or_else(|_| redirect_uri.to_owned(), String::from),
            kind: ReturnKind::PrivateScheme,
        },
    }
}

/// Returns true if a scheme belongs to one app, as `cursor` and `com.example.app` do.
fn is_private_scheme(scheme: &str) -> bool {
    let is_known = |name: &str| {
        let mut known = BROWSER_SCHEMES.split(' ').chain(NETWORK_SCHEMES.split(' '));
        // Browsers on phones take websites as `x-safari-https:`, `touch-http:` and the like.
        known.any(|known| known == name)
            || matches!(name.rsplit('-').next(), Some("http" | "https"))
    };
    // A plus joins the names of two schemes, as in `svn+ssh` and `web+mail`.
    !scheme.split('+').any(is_known)
}

/// Returns an error that says why a client may not have this redirect URI.
pub(super) fn check(redirect_uri: &str) -> Result<(), &'static str> {
    let url = Url::parse(redirect_uri).map_err(|_| "a redirect URI must be an absolute URL")?;
    let is_web = matches!(url.scheme(), "http" | "https");
    if !(is_web || is_private_scheme(url.scheme())) || url.cannot_be_a_base() {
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
    let is_http_on_loopback =
        Url::parse(registered).is_ok_and(|url| url.scheme() == "http" && is_loopback(&url));
    registered == requested
        || (is_http_on_loopback
            && without_port(registered).is_some_and(|uri| Some(uri) == without_port(requested)))
}

/// `Url` is not used here, because it would also remove dot segments and rewrite the host.
fn without_port(text: &str) -> Option<String> {
    let uri: Uri = text.parse().ok()?;
    if !text.starts_with("http://") || uri.authority()?.as_str().contains('@') {
        return None;
    }
    let query = uri
        .query()
        .map(|query| format!("?{query}"))
        .unwrap_or_default();
    Some(format!("{}{}{query}", uri.host()?, uri.path()))
}

pub(in crate::auth::sign_in) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
