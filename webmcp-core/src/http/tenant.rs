//! The parameters in the path that `WebMcp` is mounted at, such as `org` in `/{org}/mcp`.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::path::is_literal_segment;
use super::template::Template;

/// The characters that a literal path segment cannot have.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'@')
    .remove(b'+');

/// The value of each parameter, as the URL spells it. It is empty if the path has no parameters.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tenant(BTreeMap<String, String>);

impl Tenant {
    /// Reads the parameters of `mount` from a path that starts with it.
    pub(crate) fn read(mount: &Template, path: &str) -> Option<Self> {
        let mut values = BTreeMap::new();
        mount.match_start(path, |parameter, value| {
            drop(values.insert(parameter.name.clone(), value.to_owned()));
        })?;
        Some(Self(values))
    }

    pub(crate) fn insert(&mut self, name: String, value: &str) {
        self.0
            .insert(name, utf8_percent_encode(value, ENCODED).to_string());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns true if every value is UTF-8, and is safe to repeat in a URL and in a quoted header
    /// value.
    pub(crate) fn is_valid(&self) -> bool {
        self.0.values().all(|value| {
            is_literal_segment(&value.replace('%', "-"))
                && percent_decode_str(value).decode_utf8().is_ok_and(|text| {
                    !matches!(&*text, "." | "..") && !text.contains(char::is_control)
                })
        })
    }

    /// Returns each parameter's name with its decoded value.
    pub(crate) fn decoded(&self) -> BTreeMap<String, String> {
        let decode = |value: &str| percent_decode_str(value).decode_utf8_lossy().into_owned();
        self.0
            .iter()
            .map(|(name, value)| (name.clone(), decode(value)))
            .collect()
    }

    /// Returns text such as `org=acme&team=red`, or `None` if there is no tenant.
    pub(crate) fn for_log(&self) -> Option<String> {
        let pairs: Vec<_> = self
            .0
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        (!pairs.is_empty()).then(|| pairs.join("&"))
    }

    /// Replaces each segment of a URL that is one of the values with its `{name}`.
    #[cfg(feature = "sign-in")]
    pub(crate) fn unfill(&self, url: &str) -> String {
        let open = |segment: &str| match self.0.iter().find(|(_, value)| *value == segment) {
            Some((name, _)) => format!("{{{name}}}"),
            None => segment.to_owned(),
        };
        url.split('/').map(open).collect::<Vec<_>>().join("/")
    }

    /// Replaces each `{name}` in a path or a URL with its value.
    pub(crate) fn fill(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (name, value)| {
            text.replace(&format!("{{{name}}}"), value)
        })
    }
}

/// Returns the names of the parameters in a mount's path, sorted.
pub(crate) fn parameter_names(mount: &str) -> Vec<&str> {
    let mut names: Vec<_> = mount.split('/').filter_map(parameter_name).collect();
    names.sort_unstable();
    names
}

fn parameter_name(segment: &str) -> Option<&str> {
    let name = segment.strip_prefix('{')?.strip_suffix('}')?;
    let is_word = !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word.then_some(name)
}

/// Returns true if each segment of a path is either literal or one parameter.
pub(crate) fn is_mount_path(path: &str) -> bool {
    path.split('/')
        .skip(1)
        .all(|segment| is_literal_segment(segment) || parameter_name(segment).is_some())
}

/// Returns true for a name that says nothing about whose value it is. The `id` of
/// `/workspaces/{id}/mcp` is not the `id` of `/notes/{id}`.
pub(crate) fn is_general_name(name: &str) -> bool {
    const GENERAL: [&str; 14] = [
        "code",
        "guid",
        "handle",
        "id",
        "identifier",
        "key",
        "name",
        "number",
        "path",
        "pk",
        "ref",
        "slug",
        "uid",
        "uuid",
    ];
    GENERAL
        .iter()
        .any(|general| name.trim_matches('_').eq_ignore_ascii_case(general))
}
