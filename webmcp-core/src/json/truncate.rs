//! Shortens valid JSON so that it stays valid.
//!
//! Items are first removed from the ends of the longest arrays. Only if that is not enough are long
//! strings truncated and members removed from the end of a large object.

use std::collections::HashMap;

use super::close::string_start;
use super::scan::{Scanner, name, separate};
use crate::error::excerpt;

/// Bounds the recursion. Arrays and objects that are nested deeper are emptied.
const MAX_DEPTH: usize = 32;
/// A value that is truncated to fewer bytes than this is no longer useful.
const MIN_BYTES: usize = 128;
/// An object with more large members than this is treated as a map: some members are removed,
/// instead of every member being truncated.
const MAX_SHORTENED: usize = 16;

/// What was left out of one value.
#[derive(Debug, PartialEq)]
pub(crate) struct Omission {
    /// The path of the value, which is empty for the root.
    pub(crate) place: String,
    pub(crate) unit: &'static str,
    pub(crate) kept: usize,
    pub(crate) total: usize,
}

/// Truncates JSON to at most `room` bytes, and lists what was omitted. A number is never truncated,
/// even if it is longer than `room`.
pub(crate) fn cut(json: &str, room: usize) -> (String, Vec<Omission>) {
    let scanner = &Scanner::new(json);
    let mut truncator = Truncator {
        scanner,
        least_sizes: HashMap::new(),
        out: String::with_capacity(room.min(json.len())),
        omissions: Vec::new(),
    };
    truncator.value(json, room, "", 0);
    (truncator.out, truncator.omissions)
}

struct Truncator<'a> {
    scanner: &'a Scanner,
    /// Caches the results of [`Truncator::size_without_items`] for large objects, by address.
    least_sizes: HashMap<usize, usize>,
    out: String,
    omissions: Vec<Omission>,
}

impl Truncator<'_> {
    fn value(&mut self, json: &str, room: usize, place: &str, depth: usize) {
        match json.as_bytes().first() {
            _ if json.len() <= room => self.out.push_str(json),
            Some(b'[') => self.array(json, if depth < MAX_DEPTH { room } else { 0 }, place, depth),
            Some(b'{') => self.object(json, if depth < MAX_DEPTH { room } else { 0 }, place, depth),
            Some(b'"') => {
                let start = string_start(json, room.saturating_sub("…\"".len()));
                self.out.extend([start, "…\""]);
                self.record_omission(place, "bytes", start.len() - 1, json.len() - 2);
            }
            _ => self.out.push_str(json),
        }
    }

    fn array(&mut self, json: &str, room: usize, place: &str, depth: usize) {
        let end = self.out.len() + room;
        self.out.push('[');
        let (mut kept, mut total) = (0, 0);
        for item in self.scanner.items(json) {
            let left = end.saturating_sub(self.out.len() + ",]".len());
            // A part of the first item is better than none.
            if kept == total && (item.len() <= left || (kept == 0 && left >= 2 * MIN_BYTES)) {
                separate(&mut self.out);
                self.value(item, left, place, depth + 1);
                kept += 1;
            }
            total += 1;
        }
        self.out.push(']');
        self.record_omission(place, "items", kept, total);
    }

    fn object(&mut self, json: &str, room: usize, place: &str, depth: usize) {
        let end = self.out.len() + room;
        self.out.push('{');
        match self.shares(json, room) {
            Some(shares) => {
                for ((key, value), share) in self.scanner.members(json).zip(shares) {
                    separate(&mut self.out);
                    self.out.extend([key, ":"]);
                    let inner = format!(
                        "{place}{}{}",
                        if place.is_empty() { "" } else { "." },
                        excerpt(&name(key))
                    );
                    self.value(value, share, &inner, depth + 1);
                }
            }
            None => {
                let (mut kept, mut total) = (0, 0);
                for (key, value) in self.scanner.members(json) {
                    if self.out.len() + key.len() + value.len() + ",:}".len() <= end {
                        separate(&mut self.out);
                        self.out.extend([key, ":", value]);
                        kept += 1;
                    }
                    total += 1;
                }
                self.record_omission(place, "members", kept, total);
            }
        }
        self.out.push('}');
    }

    fn record_omission(&mut self, place: &str, unit: &'static str, kept: usize, total: usize) {
        self.omissions.extend((kept < total).then(|| Omission {
            place: place.to_owned(),
            unit,
            kept,
            total,
        }));
    }

    /// Returns how many bytes each member's value may use, or `None` if members must be removed.
    fn shares(&mut self, object: &str, room: usize) -> Option<Vec<usize>> {
        let mut room = room.checked_sub(1)?;
        let (mut lengths, mut least) = (Vec::new(), Vec::new());
        for (key, value) in self.scanner.members(object) {
            room = room.checked_sub(key.len() + ":,".len())?;
            lengths.push(value.len());
            least.push(self.size_without_items(value, 0));
        }
        if let Some(spare) = room.checked_sub(least.iter().sum()) {
            let most = size_limit(
                lengths
                    .iter()
                    .zip(&least)
                    .map(|(length, least)| length - least)
                    .collect(),
                spare,
            );
            return Some(
                least
                    .iter()
                    .map(|least| least.saturating_add(most))
                    .collect(),
            );
        }
        let most = size_limit(lengths.clone(), room);
        (most >= MIN_BYTES
            && lengths.iter().filter(|length| **length > most).count() <= MAX_SHORTENED)
            .then(|| vec![most; lengths.len()])
    }

    /// Returns how long a value is once its arrays are empty.
    fn size_without_items(&mut self, json: &str, depth: usize) -> usize {
        if json.starts_with('[') {
            return "[]".len();
        }
        if !json.starts_with('{') || depth >= MAX_DEPTH {
            return json.len();
        }
        let address = json.as_ptr().addr();
        if let Some(size) = self.least_sizes.get(&address) {
            return *size;
        }
        let mut size = 0;
        for (key, value) in self.scanner.members(json) {
            size += key.len() + ":,".len() + self.size_without_items(value, depth + 1);
        }
        size = size.max(1) + 1;
        if json.len() >= 8 * MIN_BYTES {
            self.least_sizes.insert(address, size);
        }
        size
    }
}

/// Returns the largest per-value size limit at which the sizes in `wants` total at most `room`.
fn size_limit(mut wants: Vec<usize>, mut room: usize) -> usize {
    wants.sort_unstable();
    for (index, want) in wants.iter().enumerate() {
        let even = room / (wants.len() - index);
        if *want > even {
            return even;
        }
        room -= want;
    }
    wants.last().copied().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::json::close::close;

    fn shortened(value: &Value, room: usize) -> (Value, Vec<String>) {
        let (json, omissions) = cut(&value.to_string(), room);
        assert!(json.len() <= room, "{} of {room}", json.len());
        let omissions = omissions.iter().map(
            |Omission {
                 place,
                 unit,
                 kept,
                 total,
             }| format!("{place} {kept}/{total} {unit}"),
        );
        (serde_json::from_str(&json).unwrap(), omissions.collect())
    }

    #[test]
    fn the_longest_arrays_lose_items_and_the_rest_stays() {
        let page = json!({ "data": { "few": [1, 2], "many": vec![[1, 2]; 900] }, "next": "n".repeat(600), "other": vec![10; 900] });
        let (kept, omissions) = shortened(&page, 1000);
        assert_eq!(
            (&kept["next"], &kept["data"]["few"]),
            (&page["next"], &json!([1, 2]))
        );
        assert_eq!(omissions, ["data.many 28/900 items", "other 58/900 items"]);
    }

    #[test]
    fn without_arrays_a_string_or_a_map_is_cut() {
        let (kept, omissions) = shortened(&json!([{ "id": 1, "text": "é".repeat(900) }, 2]), 400);
        assert_eq!(
            (&kept[0]["id"], omissions),
            (
                &json!(1),
                vec!["text 376/1800 bytes".to_owned(), " 1/2 items".to_owned()]
            )
        );
        let map: Value = (100..900)
            .map(|number| (number.to_string(), json!(number)))
            .collect();
        assert_eq!(
            shortened(&json!({ "map": map, "next": 1 }), 400).1,
            ["map 38/800 members"]
        );
    }

    #[test]
    fn any_room_and_any_start_give_valid_json() {
        let text = format!(
            r#"{{"a\"": [{{"b": "{}", "c": [[1, 2], {{}}]}}, -1.5], "d": {{"e": null}}}}"#,
            r#"é\\\"\ud83d\ude00\u00e9😀"#.repeat(20)
        );
        for end in (8..text.len()).filter(|end| text.is_char_boundary(*end)) {
            let mut start = text[..end].to_owned();
            close(&mut start);
            let (kept, omissions) = cut(&text, end);
            assert!(
                kept.len() <= end && (!omissions.is_empty() || end > text.len() - 20),
                "{kept}"
            );
            for json in [start, kept] {
                assert!(serde_json::from_str::<Value>(&json).is_ok(), "{json}");
            }
        }
    }
}
