//! Stores the text of an OpenAPI document, and parses it at start-up.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::identifiers::resolve_identifiers;
use crate::json::without_byte_order_mark;

/// The parser recurses, so this bounds its use of the stack.
#[cfg(feature = "yaml")]
const MAX_YAML_DEPTH: usize = 64;

/// The text of a document. The parsed tree uses several times as much memory, so it is not kept.
pub(super) struct DocumentSource {
    text: Result<Vec<u8>, String>,
    format: Format,
    /// A hash of the text and its format, which workers use as a cache key to share what they
    /// build.
    pub(super) digest: u64,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Format {
    Json,
    #[cfg(feature = "yaml")]
    Yaml,
}

impl DocumentSource {
    pub(super) fn new(text: Result<Vec<u8>, String>, format: Format) -> Self {
        let mut hasher = DefaultHasher::new();
        (&text, format).hash(&mut hasher);
        Self {
            text,
            format,
            digest: hasher.finish(),
        }
    }

    pub(super) fn parse(&self) -> Result<Value, String> {
        let text = self
            .text
            .as_ref()
            .map_err(|cause| format!("the OpenAPI document cannot be serialised: {cause}"))?;
        let mut document = match self.format {
            Format::Json => from_json(text)?,
            #[cfg(feature = "yaml")]
            Format::Yaml => from_yaml(text)?,
        };
        check_version(&document)?;
        resolve_identifiers(&mut document);
        Ok(document)
    }
}

fn from_json(text: &[u8]) -> Result<Value, String> {
    serde_json::from_slice(without_byte_order_mark(text)).map_err(|error| {
        format!("the OpenAPI document is not JSON in UTF-8: {error}; for YAML, use `OpenApi::from_yaml` and the feature `yaml`")
    })
}

#[cfg(feature = "yaml")]
fn from_yaml(text: &[u8]) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        // Without this, the country code `NO` in an enum would be parsed as `false`. Fields that
        // expect a boolean still accept `no`.
        strict_booleans: true,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 1_000_000 },
        // The default limits are sized for config files. Alias expansion is still limited, both in
        // events and in bytes.
        budget: serde_saphyr::budget! {
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_depth: MAX_YAML_DEPTH,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_reader_with_options(text, options).map_err(|error| match error.location() {
        Some(location) if is_too_deep(&error) => format!(
            "the OpenAPI document is nested more than {MAX_YAML_DEPTH} levels deep at line {}; move the inner \
             schemas to `components`, and refer to them with `$ref`",
            location.line()
        ),
        _ => format!("the OpenAPI document cannot be read as YAML: {error}"),
        })
}

#[cfg(feature = "yaml")]
fn is_too_deep(error: &serde_saphyr::Error) -> bool {
    use serde_saphyr::budget::BudgetBreach;
    use serde_saphyr::granit_parser::ErrorKind;
    use serde_saphyr::{Error, ExternalMessageSource};

    match error.without_snippet() {
        // The parser reads ahead within brackets, and so may reach its own, higher limit first.
        Error::ExternalMessage { source, .. } => matches!(
            &**source,
            ExternalMessageSource::Parser(error) if matches!(error.kind(), ErrorKind::RecursionLimitExceeded)
        ),
        error => matches!(error.budget_breach(), Some(BudgetBreach::Depth { .. })),
    }
}

fn check_version(document: &Value) -> Result<(), String> {
    // YAML reads `3.1` as a number.
    let text = |version: &Value| {
        version
            .as_str()
            .map_or_else(|| version.to_string(), |text| text.trim().to_owned())
    };
    match (document.get("openapi").map(text), document.get("swagger")) {
        (Some(version), _)
            if version == "3"
                || ["3.0", "3.1", "3.2"]
                    .iter()
                    .any(|known| version.starts_with(known)) =>
        {
            Ok(())
        }
        (_, Some(version)) => Err(format!(
            "the document is Swagger {}, and only OpenAPI 3 is read; convert it, as with \
             `npx swagger2openapi swagger.json -o openapi.json`",
            text(version)
        )),
        (Some(version), _) => Err(format!(
            "the document's `openapi` is `{version}`, and not 3.0, 3.1 or 3.2; convert it to one of those"
        )),
        _ if document.is_string() => Err(
            "the OpenAPI document is a string; use `OpenApi::from_json` or `from_yaml` for text"
                .to_owned(),
        ),
        _ => Err(
            "the document has no field `openapi`, so it is not OpenAPI 3.0, 3.1 or 3.2".to_owned(),
        ),
    }
}
