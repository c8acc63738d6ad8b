//! Reads the parameters of a query or a form.

use std::time::Duration;

use bytes::Bytes;

use crate::call::Exchange;
use crate::http::body::{End, read_body};
use crate::http::media::media_type;

const MAX_BODY_BYTES: usize = 32 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// The decoded pairs of a query or a form. OAuth treats a parameter with no value as missing.
pub(super) struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub(super) fn parse(encoded: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(encoded).into_owned();
        Self(pairs.filter(|(_, value)| !value.is_empty()).collect())
    }

    /// Reads a request's body, which must be a form.
    pub(super) async fn read_form<E: Exchange>(request: &mut E) -> Result<Self, String> {
        if media_type(request)
            .is_none_or(|media| media.essence_str() != "application/x-www-form-urlencoded")
        {
            return Err("the Content-Type must be application/x-www-form-urlencoded".to_owned());
        }
        Ok(Self::parse(&read_small_body(request).await?))
    }

    pub(super) fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        let pairs = self.0.iter().filter(move |(own, _)| own == name);
        pairs.map(|(_, value)| value.as_str())
    }

    /// Returns true if the parameter `scope` has this name. Some clients separate names by commas.
    pub(super) fn asks_for_scope(&self, name: &str) -> bool {
        self.all("scope")
            .flat_map(|list| list.split([' ', ',']))
            .any(|scope| scope == name)
    }

    /// Returns the value of a parameter that may appear at most once.
    pub(super) fn optional(&self, name: &'static str) -> Result<Option<&str>, String> {
        let mut values = self.all(name);
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            (_, Some(_)) => Err(format!("the parameter {name} is sent more than once")),
        }
    }

    pub(super) fn required(&self, name: &'static str) -> Result<&str, String> {
        self.optional(name)?
            .ok_or_else(|| format!("the parameter {name} is missing"))
    }
}

pub(super) async fn read_small_body<E: Exchange>(request: &mut E) -> Result<Bytes, String> {
    match read_body(request, MAX_BODY_BYTES, BODY_TIMEOUT, E::sleep).await {
        (body, End::Complete) => Ok(body),
        (_, End::TooLarge) => Err(format!(
            "the request is over the limit of {MAX_BODY_BYTES} bytes"
        )),
        (_, End::TimedOut | End::CutOff) => Err("the request did not arrive completely".to_owned()),
    }
}
