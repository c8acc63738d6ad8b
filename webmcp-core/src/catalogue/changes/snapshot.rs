//! Reads a catalogue's JSON. Apps commit such files, so the JSON of every release since 0.2 must stay readable.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, io};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::catalogue::options::Options;
use crate::json::{Object, without_byte_order_mark};

#[derive(Deserialize)]
pub(super) struct Snapshot {
    tools: Vec<Entry>,
    pub(super) endpoints: Option<BTreeSet<String>>,
    /// This tells a catalogue from a manifest or a list of tools.
    #[serde(rename = "unmounted")]
    _unmounted: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) title: String,
    pub(super) description: String,
    pub(super) route: Option<String>,
    pub(super) input_schema: Value,
    pub(super) output_schema: Option<Value>,
    result_schema: Option<Value>,
    pub(super) annotations: Annotations,
    pub(super) scope: Option<String>,
    pub(super) only_on: Option<String>,
    /// This is `None` in a snapshot of 0.2, which also lacks `options`, `only_for_views` and `result_schema`.
    pub(super) needs_confirmation: Option<bool>,
    pub(super) options: Option<Options>,
    #[serde(default)]
    pub(super) only_for_views: bool,
    #[serde(default)]
    pub(super) schema_cut_at: Vec<String>,
    #[serde(default)]
    offered_as: Vec<String>,
    #[serde(default)]
    result: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Annotations {
    pub(super) read_only_hint: bool,
    pub(super) destructive_hint: bool,
    pub(super) consequential_hint: bool,
    pub(super) untrusted_content_hint: bool,
}

/// What an agent asks for by one name or URI.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Offer {
    Tool(String),
    Resource(String),
    Prompt(String),
}

impl Snapshot {
    pub(super) fn parse(json: &str) -> io::Result<Self> {
        let Object(snapshot) = serde_json::from_slice(without_byte_order_mark(json.as_bytes())).map_err(|error| {
            let message = format!("the snapshot is not the JSON of a catalogue, as `serde_json::to_string(app.catalogue())` gives it: {error}");
            io::Error::new(io::ErrorKind::InvalidData, message)
        })?;
        Ok(snapshot)
    }

    pub(super) fn offers(&self) -> BTreeMap<Offer, &Entry> {
        self.tools
            .iter()
            .flat_map(|entry| entry.offers().map(move |offer| (offer, entry)))
            .collect()
    }
}

impl Entry {
    fn offers(&self) -> impl Iterator<Item = Offer> {
        let roles = self
            .offered_as
            .iter()
            .map(String::as_str)
            .chain(self.offered_as.is_empty().then_some("a tool"));
        roles.filter_map(|role| match role.strip_prefix("the resource ") {
            // The variables of the query are compared as inputs.
            Some(uri) => Some(Offer::Resource(uri.split("{?").next()?.to_owned())),
            None if role == "a prompt" => Some(Offer::Prompt(self.name.clone())),
            None => role
                .starts_with("a tool")
                .then(|| Offer::Tool(self.name.clone())),
        })
    }

    /// Returns the route without the names of its parameters.
    pub(super) fn route_shape(&self) -> Option<Vec<&str>> {
        let parts = self.route.as_deref()?.split(['{', '}']).enumerate();
        Some(
            parts
                .map(|(index, part)| {
                    if index % 2 == 0 {
                        part
                    } else {
                        part.get(..1)
                            .filter(|first| *first == "*")
                            .unwrap_or_default()
                    }
                })
                .collect(),
        )
    }

    pub(super) fn known_result(&self) -> Option<&Value> {
        self.result_schema.as_ref().or(self.output_schema.as_ref())
    }

    /// Returns the paths of one of the options that hide fields, by the word that they are listed with.
    pub(super) fn paths_of(&self, word: &str) -> BTreeSet<&str> {
        self.result
            .iter()
            .filter_map(|choice| choice.strip_prefix(word))
            .collect()
    }
}

impl Offer {
    pub(super) fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    /// Returns the option that gives a handler this name or URI.
    pub(super) fn option(&self) -> String {
        match self {
            Self::Tool(name) | Self::Prompt(name) => format!("`name = \"{name}\"`"),
            Self::Resource(uri) => format!("`uri = \"{uri}\"`"),
        }
    }
}

impl fmt::Display for Offer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(name) => write!(f, "The tool `{name}`"),
            Self::Resource(uri) => write!(f, "The resource `{uri}`"),
            Self::Prompt(name) => write!(f, "The prompt `{name}`"),
        }
    }
}
