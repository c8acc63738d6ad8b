//! The `WWW-Authenticate` challenges, which tell a client to sign in or to ask for more scopes.

use super::resource::Metadata;
use crate::call::sign_in::sign_in_token;
use crate::call::{Config, Context, Exchange, Response};
use crate::http::header_values;
use crate::http::path::split_query;

/// Writes the challenges for one request.
#[derive(Clone, Copy)]
pub(crate) struct Challenger<'a> {
    metadata: Option<&'a Metadata>,
    /// Such a caller gets no challenge, which would start its OAuth flow and hide the app's error.
    uses_api_key: bool,
    ends_with_slash: bool,
}

impl<'a> Challenger<'a> {
    pub(super) fn new(
        metadata: Option<&'a Metadata>,
        config: &Config,
        request: &impl Exchange,
    ) -> Self {
        // If the app accepts both API keys and OAuth, a caller without a key is offered OAuth.
        let is_used = |name: &String| metadata.is_none() || request.header(name).is_some();
        let has_token = config.sign_in.is_some() && sign_in_token(request).is_some();
        Self {
            metadata,
            uses_api_key: !has_token && config.api_key_headers.iter().any(is_used),
            ends_with_slash: metadata.is_some() && split_query(request.target()).0.ends_with('/'),
        }
    }

    /// Returns the challenge for a caller who lacks `scope`, if there is an issuer that can grant
    /// it.
    pub(crate) fn scope_challenge(self, scope: &str, context: &Context) -> Option<String> {
        let url = self
            .metadata
            .filter(|_| !self.uses_api_key)?
            .url_for(&context.tenant, self.ends_with_slash);
        // Some clients ask for exactly these scopes, and would lose those that they have.
        let granted = context
            .identity
            .signed_in
            .iter()
            .flat_map(|signed_in| &signed_in.scopes);
        let scopes = Vec::from_iter(granted.map(String::as_str).chain([scope])).join(" ");
        Some(format!(
            r#"Bearer error="insufficient_scope", scope="{scopes}", resource_metadata="{url}", error_description="this call needs the scope {scope}""#
        ))
    }

    /// Returns the challenges to send for a response that asks the client to log in (401) or to
    /// request more scopes (403).
    pub(crate) fn challenges(
        self,
        response: &impl Response,
        context: &Context,
    ) -> Option<Vec<String>> {
        let (false, status @ (401 | 403)) = (self.uses_api_key, response.status()) else {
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
        // If the app has no issuer, webmcp adds no challenge, because the client would search for
        // one in vain.
        let Some(metadata) = self.metadata else {
            return Some(challenges);
        };
        let url = &metadata.url_for(&context.tenant, self.ends_with_slash);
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

/// Returns true if a response has challenges, and none is for a bearer token. A route that passes on
/// an upstream's 401 answers like this, and a client would refresh its token and repeat the write.
pub(crate) fn names_only_other_schemes(response: &impl Response) -> bool {
    let mut values = header_values(response, "www-authenticate").peekable();
    values.peek().is_some() && !values.any(has_bearer_challenge)
}

fn has_bearer_challenge(header: &[u8]) -> bool {
    let header = String::from_utf8_lossy(header)
        .replace(r"\\", "")
        .replace(r#"\""#, "");
    // Every second piece is outside quotes.
    let unquoted: String = header.split('"').step_by(2).collect();
    unquoted
        .split(',')
        .filter_map(|piece| piece.split_whitespace().next())
        .any(|word| word.eq_ignore_ascii_case("bearer"))
}

pub(crate) fn set_challenges(response: &mut impl Response, challenges: &[String]) {
    response.remove_headers(|name| name == "www-authenticate");
    challenges
        .iter()
        .for_each(|challenge| response.append_header("www-authenticate", challenge.as_bytes()));
    // Without this header, a client in a web page could not read the challenges.
    response.append_header("access-control-expose-headers", b"WWW-Authenticate");
}
