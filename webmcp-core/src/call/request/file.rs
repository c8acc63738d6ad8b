//! Decodes the files that agents send as arguments.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde::Deserialize;

use crate::http::media::is_media_type;
use crate::json::Object;
use crate::tool::Cause;

/// A decoder that is as lenient as a browser's `atob`.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// A file that an agent has sent.
pub(super) struct DecodedFile {
    pub(super) name: Option<String>,
    pub(super) media_type: Option<String>,
    pub(super) content: Vec<u8>,
}

impl DecodedFile {
    /// Parses `{name, type, text}` or `{name, type, base64}`. The error says what is wrong.
    pub(super) fn read(json: &str) -> Result<Self, Cause> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct FileFields {
            name: Option<String>,
            r#type: Option<String>,
            text: Option<String>,
            base64: Option<String>,
        }

        let malformed = || {
            "must be a file: an object with either `text` or `base64`, and if wanted `name` and `type`".to_owned()
        };
        let Object(FileFields {
            name,
            r#type,
            text,
            base64,
        }) = serde_json::from_str(json).map_err(|_| malformed())?;
        // Some models send every field, with an empty string for the fields that they do not use.
        let is_meant = |text: &String| !text.is_empty();
        let content = match (text, base64) {
            (Some(text), None) => text.into_bytes(),
            (Some(text), Some(other)) if other.is_empty() => text.into_bytes(),
            (text, Some(mut base64)) if !text.as_ref().is_some_and(is_meant) => {
                base64.retain(|mark| !mark.is_ascii_whitespace());
                BASE64
                    .decode(base64)
                    .map_err(|_| "has a `base64` that is not base64")?
            }
            _ => return Err(malformed().into()),
        };
        let media_type = r#type.filter(is_meant);
        if !media_type.as_deref().is_none_or(is_media_type) {
            return Err("has a `type` that is not a media type".into());
        }
        Ok(Self {
            name: name.filter(is_meant),
            media_type,
            content,
        })
    }
}
