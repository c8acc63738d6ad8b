//! Parses a stream of server-sent events (SSE) or of JSON lines.

use encoding_rs::{Decoder, Encoding};
use mime::Mime;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Framing {
    Events,
    Lines,
}

impl Framing {
    pub(crate) fn of(media: &Mime) -> Option<Self> {
        let subtype = media.subtype().as_str();
        match subtype.strip_prefix("x-").unwrap_or(subtype) {
            "event-stream" => Some(Self::Events),
            "ndjson" | "jsonl" | "jsonlines" => Some(Self::Lines),
            _ => None,
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Event {
    /// The event's name, which is empty for an unnamed event.
    pub(crate) name: String,
    pub(crate) data: String,
}

pub(crate) struct Splitter {
    framing: Framing,
    decoder: Decoder,
    line: String,
    /// Whether the last byte was a carriage return. A line feed that follows belongs to the same
    /// line break.
    is_after_return: bool,
    name: String,
    data: Option<String>,
}

impl Splitter {
    pub(crate) fn new(framing: Framing, charset: &'static Encoding) -> Self {
        Self {
            framing,
            decoder: charset.new_decoder(),
            line: String::new(),
            is_after_return: false,
            name: String::new(),
            data: None,
        }
    }

    /// Parses a chunk and returns the events that it completes.
    pub(crate) fn push(&mut self, chunk: &[u8]) -> Vec<Event> {
        self.decode(chunk, false)
            .split_inclusive(['\r', '\n'])
            .filter_map(|piece| {
                let was_after_return =
                    std::mem::replace(&mut self.is_after_return, piece.ends_with('\r'));
                if piece == "\n" && was_after_return {
                    return None;
                }
                let text = piece.strip_suffix(['\r', '\n']);
                self.line.push_str(text.unwrap_or(piece));
                text.and_then(|_| self.end_line())
            })
            .collect()
    }

    fn decode(&mut self, chunk: &[u8], is_last: bool) -> String {
        let most = self.decoder.max_utf8_buffer_length(chunk.len());
        let mut text = String::with_capacity(most.unwrap_or_default());
        // The reserved capacity is enough for the decoder to take the whole chunk in one call.
        let _ = self.decoder.decode_to_string(chunk, &mut text, is_last);
        text
    }

    /// Returns any event that is pending when the stream ends, because not every server terminates
    /// its last event.
    pub(crate) fn finish(&mut self) -> Option<Event> {
        let rest = self.decode(&[], true);
        self.line.push_str(&rest);
        self.end_line().or_else(|| self.end_line())
    }

    /// Returns the number of bytes that are buffered for an incomplete event.
    pub(crate) fn held(&self) -> usize {
        self.line.len() + self.name.len() + self.data.as_ref().map_or(0, String::len)
    }

    fn end_line(&mut self) -> Option<Event> {
        let line = &*std::mem::take(&mut self.line);
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match (self.framing, field) {
            (Framing::Lines, _) => {
                return (!line.trim().is_empty()).then(|| Event {
                    data: line.to_owned(),
                    ..Event::default()
                });
            }
            _ if line.is_empty() => {
                let name = std::mem::take(&mut self.name);
                return self.data.take().map(|data| Event { name, data });
            }
            (_, "data") => match &mut self.data {
                Some(data) => data.extend(["\n", value]),
                None => self.data = Some(value.to_owned()),
            },
            (_, "event") if value != "message" => value.clone_into(&mut self.name),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_chunks_end() {
        let streams = [
            (
                Framing::Events,
                "\u{feff}data: é\r\ndata:  b\r\n\r\n: ping\n\nid: 1\revent: done\rdata\r\rdata:last",
                vec![":é\n b", "done:", ":last"],
            ),
            (
                Framing::Lines,
                "{\"a\": 1}\r\n\n2",
                vec![":{\"a\": 1}", ":2"],
            ),
        ];
        for (framing, stream, expected) in streams {
            for size in 1..stream.len() {
                let (mut splitter, mut events) =
                    (Splitter::new(framing, encoding_rs::UTF_8), Vec::new());
                stream
                    .as_bytes()
                    .chunks(size)
                    .for_each(|chunk| events.extend(splitter.push(chunk)));
                events.extend(splitter.finish());
                assert_eq!(
                    events
                        .iter()
                        .map(|Event { name, data }| format!("{name}:{data}"))
                        .collect::<Vec<_>>(),
                    expected
                );
            }
        }
    }
}
