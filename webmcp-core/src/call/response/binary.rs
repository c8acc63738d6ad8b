//! Converts response bodies that are not text into content blocks.

use base64::prelude::{BASE64_STANDARD, Engine};
use mime::Mime;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::error::start_of;
use crate::http::Message;
use crate::tool::{Block, Embedded, ToolResult};

/// The image types that hosts display. Other image types break some hosts.
const SHOWN_IMAGES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// Returns the type of an image's bytes, which may differ from its label. A model provider that
/// gets a wrong label refuses the rest of the conversation.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    let found = infer::get(bytes)?.mime_type();
    found.starts_with("image/").then_some(found)
}

/// Returns the block for audio, or for an image that hosts display.
pub(super) fn media_block(media: &Mime, body: &[u8]) -> Option<Block> {
    match media.type_() {
        mime::IMAGE => {
            let found = image_type(body).filter(|found| SHOWN_IMAGES.contains(found))?;
            Some(Block::Image {
                mime_type: found.to_owned(),
                data: BASE64_STANDARD.encode(body),
            })
        }
        mime::AUDIO => {
            // Raw samples may start like an MP3 frame, so any other declared type is kept.
            let is_mp3_or_wav = matches!(
                media.subtype().as_str(),
                "mpeg" | "mp3" | "wav" | "wave" | "x-wav" | "vnd.wave"
            );
            let found = match infer::get(body)
                .filter(|_| is_mp3_or_wav)
                .map(|found| found.extension())
            {
                Some("mp3") => "audio/mpeg",
                Some("wav") => "audio/wav",
                _ => media.essence_str(),
            };
            Some(Block::Audio {
                mime_type: found.to_owned(),
                data: BASE64_STANDARD.encode(body),
            })
        }
        _ => None,
    }
}

/// Returns `label`, corrected if it names another type of image than `bytes` hold.
pub(super) fn corrected_label<'a>(label: &'a str, bytes: &[u8]) -> &'a str {
    let found = label.starts_with("image/").then(|| image_type(bytes));
    found.flatten().unwrap_or(label)
}

pub(super) fn binary_note(status: u16, media: Option<&Mime>, body: &[u8]) -> String {
    let media_type = media.map_or("an unknown type", Mime::essence_str);
    format!(
        "HTTP {status}: {} bytes of {media_type}, which cannot be shown.",
        body.len()
    )
}

/// Returns the body as an embedded resource, after a line of text for hosts that do not display
/// embedded resources.
pub(super) fn embedded(response: &impl Message, media: Option<&Mime>, body: &[u8]) -> ToolResult {
    let label = media.map_or("application/octet-stream", Mime::essence_str);
    let mime_type = corrected_label(label, body).to_owned();
    let name = file_name_of(response).unwrap_or_else(|| "file".to_owned());
    let mut result = ToolResult::of_text(format!(
        "The file {name:?} is attached: {} bytes of {mime_type}.",
        body.len()
    ));
    const SPECIAL: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    let uri = format!("attachment:///{}", utf8_percent_encode(&name, SPECIAL));
    let resource = Embedded {
        uri,
        mime_type,
        text: None,
        blob: Some(BASE64_STANDARD.encode(body)),
    };
    result.push(Block::Resource {
        resource: Box::new(resource),
    });
    result
}

/// Returns a block with a resource's bytes. The caller fills in the URI and the media type.
pub(super) fn blob(body: &[u8]) -> Block {
    let blob = Some(BASE64_STANDARD.encode(body));
    Block::Resource {
        resource: Box::new(Embedded {
            uri: String::new(),
            mime_type: String::new(),
            text: None,
            blob,
        }),
    }
}

pub(in crate::call) fn file_name_of(message: &impl Message) -> Option<String> {
    file_name(&String::from_utf8_lossy(
        message.header("content-disposition")?,
    ))
}

/// Returns the file name in a `Content-Disposition` header. Directories are removed from the name,
/// because a host may save the file.
fn file_name(disposition: &str) -> Option<String> {
    // The header's parameters have the same syntax as the parameters of a media type.
    let parsed: Mime = format!("disposition/{}", disposition.trim()).parse().ok()?;
    let extended = parsed
        .get_param("filename*")
        .and_then(|value| value.as_str().splitn(3, '\'').nth(2));
    let extended = extended.and_then(|encoded| percent_decode_str(encoded).decode_utf8().ok());
    let name = extended.or_else(|| Some(parsed.get_param("filename")?.as_str().into()))?;
    let name = name.rsplit(['/', '\\']).next()?.trim_start_matches('.');
    (!name.is_empty()).then(|| start_of(name, 200))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_mp3_and_wav_are_corrected() {
        for (declared, expected) in [
            ("audio/wav", "audio/mpeg"),
            ("audio/aac", "audio/aac"),
            ("audio/l16", "audio/l16"),
        ] {
            let block = super::media_block(&declared.parse().unwrap(), b"ID3\x04\0\0");
            assert!(
                matches!(block, Some(super::Block::Audio { mime_type, .. }) if mime_type == expected),
                "{declared}"
            );
        }
    }

    #[test]
    fn a_name_is_read_in_either_form_and_has_no_folders() {
        for (disposition, name) in [
            (r#"attachment; filename="a; é.pdf""#, Some("a; é.pdf")),
            ("inline;FILENAME=a.pdf", Some("a.pdf")),
            (
                r#"attachment; filename="e.pdf"; filename*=UTF-8''%C3%A9%20.pdf"#,
                Some("é .pdf"),
            ),
            (r#"attachment; filename="../../.profile""#, Some("profile")),
            (r#"attachment; filename="..""#, None),
            ("attachment", None),
        ] {
            assert_eq!(
                super::file_name(disposition).as_deref(),
                name,
                "{disposition}"
            );
        }
    }
}
