//! What the endpoint needs of a request's headers. They are read in one pass, and before the gate, which takes some away.

use std::ops::Range;

use crate::http::Message;
use crate::http::media::{JSON, parse_media_type};

/// Of a header that is there twice, the first counts.
pub(super) struct Head {
    pub(super) length: Option<u64>,
    pub(super) has_origin: bool,
    pub(super) is_json: bool,
    pub(super) takes_stream: bool,
    pub(super) waits_to_send: bool,
    /// The values of the [`Mirror`]s, and where each stands.
    mirrored: Vec<u8>,
    mirrors: [Option<Range<usize>>; 3],
}

/// A header that repeats a part of the message.
#[derive(Clone, Copy)]
pub(super) enum Mirror {
    Version,
    Method,
    Name,
}

impl Head {
    pub(super) fn read(request: &impl Message) -> Self {
        let (mut length, mut media, mut accepted, mut has_origin, mut waits_to_send) = (None, None, None, false, false);
        let (mut mirrored, mut mirrors) = (Vec::with_capacity(96), [const { None }; 3]);
        let mut keep = |mirror: Mirror, value: &[u8]| {
            mirrors[mirror as usize].get_or_insert(mirrored.len()..mirrored.len() + value.len());
            mirrored.extend_from_slice(value);
        };
        for (name, value) in request.headers() {
            match name {
                "accept" => accepted = accepted.or(Some(value)),
                "content-length" => length = length.or(Some(value)),
                "content-type" => media = media.or(Some(value)),
                "expect" => waits_to_send = true,
                "mcp-method" => keep(Mirror::Method, value),
                "mcp-name" => keep(Mirror::Name, value),
                "mcp-protocol-version" => keep(Mirror::Version, value),
                "origin" => has_origin = true,
                _ => {}
            }
        }
        let text = |value| str::from_utf8(value).ok();
        Self {
            length: length.and_then(|length| text(length)?.parse().ok()),
            has_origin,
            is_json: media.and_then(parse_media_type).is_some_and(|media| media.essence_str() == JSON),
            takes_stream: accepted.and_then(text).is_some_and(|types| types.contains("text/event-stream")),
            waits_to_send,
            mirrored,
            mirrors,
        }
    }

    pub(super) fn get(&self, mirror: Mirror) -> Option<&[u8]> {
        self.mirrored.get(self.mirrors[mirror as usize].clone()?)
    }
}
