//! Decodes the files that agents send as arguments.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde::Deserialize;
use serde_json::Value;

use crate::http::media::is_media_type;
use crate::json::Object;
use crate::tool::{Argument, Cause};

/// A decoder that is as lenient as a browser's `atob`.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// A file's name and media type, as far as they are known.
#[derive(Debug, Clone)]
pub(crate) struct FileLabel {
    pub(crate) name: Option<String>,
    pub(crate) media_type: Option<String>,
}

/// The place in a body at which the file from an upload link goes.
#[derive(Debug, Clone)]
#[cfg_attr(
    not(feature = "sign-in"),
    expect(dead_code, reason = "only sign-in has links")
)]
pub(crate) struct Gap {
    pub(super) position: usize,
    pub(crate) argument: Argument,
    pub(super) label: FileLabel,
}

/// A file that an agent has sent.
pub(super) struct DecodedFile {
    pub(super) label: FileLabel,
    /// This is `None` if the agent has asked for a link to upload the content to.
    pub(super) content: Option<Vec<u8>>,
}

impl DecodedFile {
    /// Parses `{name, type}` with one of `text`, `base64` and `upload`. The error says what is wrong.
    pub(super) fn read(json: &str) -> Result<Self, Cause> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct FileFields {
            name: Option<String>,
            r#type: Option<String>,
            text: Option<String>,
            base64: Option<String>,
            upload: Option<Value>,
        }

        let malformed = || {
            "must be a file: an object with either `text` or `base64`, and if wanted `name` and `type`. It takes no path and no other key. \
             An agent that has signed in can give `\"upload\": true` in place of the content".to_owned()
        };
        let Object(FileFields {
            name,
            r#type,
            text,
            base64,
            upload,
        }) = serde_json::from_str(json).map_err(|_| malformed())?;
        // Some models send every field, with an empty string for the fields that they do not use.
        let is_meant = |text: &String| !text.is_empty();
        let is_upload = upload.is_some_and(|flag| flag == true || flag == "true");
        let content = match (text, base64) {
            (text, base64) if is_upload => {
                if text.iter().chain(&base64).any(is_meant) {
                    return Err("has `upload`, so it must have neither `text` nor `base64`".into());
                }
                None
            }
            (Some(text), None) => Some(text.into_bytes()),
            (Some(text), Some(other)) if other.is_empty() => Some(text.into_bytes()),
            (text, Some(mut base64)) if !text.as_ref().is_some_and(is_meant) => {
                base64.retain(|mark| !mark.is_ascii_whitespace());
                Some(
                    BASE64
                        .decode(base64)
                        .map_err(|_| "has a `base64` that is not base64")?,
                )
            }
            _ => return Err(malformed().into()),
        };
        let media_type = r#type.filter(is_meant);
        if !media_type.as_deref().is_none_or(is_media_type) {
            return Err("has a `type` that is not a media type".into());
        }
        Ok(Self {
            label: FileLabel {
                name: name.filter(is_meant),
                media_type,
            },
            content,
        })
    }
}
