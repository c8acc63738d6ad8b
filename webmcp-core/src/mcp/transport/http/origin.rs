//! The defence against pages of other sites, and against DNS rebinding.

use std::net::IpAddr;

use ::http::Uri;
use ::http::uri::Authority;

use crate::call::Exchange;
use crate::error::excerpt;
use crate::http::header_text;

/// The origins that the app has listed, as browsers write them.
#[derive(Debug)]
pub(crate) struct Origins(Vec<String>);

impl Origins {
    pub(crate) fn new(listed: &[String], errors: &mut Vec<String>) -> Self {
        let parsed = listed.iter().filter_map(|text| {
            let origin = normalise(text);
            if origin.is_none() {
                errors.push(format!(
                    "`allow_origin(\"{text}\")` is not an origin; write one scheme and host with no path or \
                     wildcard, such as `https://app.example`"
                ));
            }
            origin
        });
        Self(parsed.collect())
    }

    /// Adds the app's own public origin.
    pub(crate) fn with(mut self, origin: Option<String>) -> Self {
        self.0.extend(origin);
        self
    }

    /// Returns the request's origin, shortened, if it is not allowed.
    pub(super) fn refused(&self, request: &impl Exchange) -> Option<String> {
        let origin = String::from_utf8_lossy(request.header("origin")?);
        let host = request.authority().or_else(|| header_text(request, "host"));
        // After DNS rebinding, an attacker's page has the same origin as the endpoint. That cannot
        // happen over HTTPS, because this server has no certificate for the attacker's name.
        let is_own_secure_page = origin.starts_with("https://")
            && header_text(request, "sec-fetch-site") == Some("same-origin");
        let is_local = || {
            origin.parse::<Uri>().is_ok_and(|uri| {
                matches!(uri.scheme_str(), Some("http" | "https"))
                    && uri.host().is_some_and(is_loopback)
            }) && host
                .and_then(|host| host.parse::<Authority>().ok())
                .is_some_and(|host| is_loopback(host.host()))
        };
        let is_listed = normalise(&origin).is_some_and(|origin| self.0.contains(&origin));
        (!is_listed && !is_own_secure_page && !is_local()).then(|| excerpt(&origin))
    }
}

fn normalise(text: &str) -> Option<String> {
    let uri: Uri = text.trim().to_ascii_lowercase().parse().ok()?;
    let (scheme, authority) = (uri.scheme_str()?, uri.authority()?);
    if uri.path() != "/" || uri.query().is_some() || authority.as_str().contains(['*', '@']) {
        return None;
    }
    let is_default_port = matches!(
        (scheme, uri.port_u16()),
        ("http", Some(80)) | ("https", Some(443))
    );
    Some(format!(
        "{scheme}://{}",
        if is_default_port {
            authority.host()
        } else {
            authority.as_str()
        }
    ))
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|ip: IpAddr| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_spelt_as_browsers_spell_it() {
        assert_eq!(
            normalise(" HTTPS://App.Example:443/ ").unwrap(),
            "https://app.example"
        );
        assert_eq!(
            normalise("https://app.example:80").unwrap(),
            "https://app.example:80"
        );
        for text in [
            "*",
            "null",
            "app.example",
            "https://*.example",
            "https://a@b.example",
            "https://a.example/b",
            "https://a.example?b",
        ] {
            assert_eq!(normalise(text), None, "{text}");
        }
    }

    #[test]
    fn only_loopback_is_loopback() {
        let hosts = [
            "LocalHost",
            "127.0.0.2",
            "[::1]",
            "localhost.example",
            "127.0.0.1.example",
            "0.0.0.0",
        ];
        assert_eq!(
            hosts.map(is_loopback),
            [true, true, true, false, false, false]
        );
    }
}
