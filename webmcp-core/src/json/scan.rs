//! Splits JSON that is known to be valid into parts, and keeps the original text of each part.
//!
//! A `serde_json::Value` would round large numbers, and a `RawValue` parses each part again at
//! every level.

use std::borrow::Cow;

use super::Json;

/// Returns the items of an array, for a caller that looks only one level deep. See
/// [`Scanner::items`].
pub(crate) fn items(container: &str) -> impl Iterator<Item = &str> {
    NO_INDEX.items(container)
}

/// Returns the members of an object, for a caller that looks only one level deep. See
/// [`Scanner::members`].
pub(crate) fn members(object: &str) -> impl Iterator<Item = (&str, &str)> {
    NO_INDEX.members(object)
}

/// Walks a JSON text to any depth in linear time.
///
/// Skipping an array or an object requires finding its end. Searching for the end at every level
/// would read deeply nested text many times, so the scanner indexes the ends of all large arrays
/// and objects in one pass.
pub(crate) struct Scanner {
    /// The address and the length of each large array and object, in the order of their addresses.
    containers: Vec<(usize, usize)>,
}

/// A scanner for a caller that looks only one level deep.
pub(crate) static NO_INDEX: Scanner = Scanner {
    containers: Vec::new(),
};

/// A smaller array or object is quicker to read again than to look up.
const MIN_INDEXED_BYTES: usize = 64;
/// No caller walks deeper than this, so the index need not grow any further.
const MAX_INDEXED_DEPTH: usize = 128;

impl Scanner {
    pub(crate) fn new(json: &str) -> Self {
        let mut containers = Vec::new();
        let mut open = Vec::new();
        let mut depth = 0_usize;
        for (at, bracket) in brackets(json) {
            let address = json.as_ptr().addr() + at;
            if matches!(bracket, b'[' | b'{') {
                depth += 1;
                if depth <= MAX_INDEXED_DEPTH {
                    open.push(containers.len());
                    containers.push((address, 0));
                }
                continue;
            }
            if depth <= MAX_INDEXED_DEPTH
                && let Some(position) = open.pop()
            {
                containers[position].1 = address + 1 - containers[position].0;
                if containers[position].1 < MIN_INDEXED_BYTES {
                    containers.truncate(position);
                }
            }
            depth = depth.saturating_sub(1);
        }
        Self { containers }
    }

    /// Returns the items of an array. For an object, returns the keys and values alternately.
    pub(crate) fn items<'a>(&self, container: &'a str) -> impl Iterator<Item = &'a str> {
        let mut rest = container.get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let start = rest
                .bytes()
                .position(|byte| !matches!(byte, b',' | b':' | ..=b' '))?;
            let (item, after) =
                rest[start..].split_at_checked(self.value_length(&rest[start..]))?;
            rest = after;
            (!item.is_empty()).then_some(item)
        })
    }

    /// Returns the keys of an object, still in their quotes, each with its value.
    pub(crate) fn members<'a>(&self, object: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let mut items = self.items(object);
        std::iter::from_fn(move || Some((items.next()?, items.next()?)))
    }

    /// Returns the length of the value that `json` starts with, or 0 at a closing bracket.
    fn value_length(&self, json: &str) -> usize {
        match json.as_bytes().first() {
            Some(b'"') => string_end(json.as_bytes(), 0),
            Some(b'[' | b'{') => {
                match self
                    .containers
                    .binary_search_by_key(&json.as_ptr().addr(), |(address, _)| *address)
                {
                    Ok(position) => self.containers[position].1,
                    Err(_) => container_length(json),
                }
            }
            _ => json
                .bytes()
                .position(|byte| matches!(byte, b']' | b'}' | b',' | ..=b' '))
                .unwrap_or(json.len()),
        }
    }
}

/// Returns the position of each bracket or brace that is not within a string.
pub(crate) fn brackets(json: &str) -> impl Iterator<Item = (usize, u8)> {
    let (json, mut at) = (json.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let byte = *json.get(at)?;
            at = if byte == b'"' {
                string_end(json, at)
            } else {
                at + 1
            };
            if matches!(byte, b'[' | b'{' | b']' | b'}') {
                return Some((at - 1, byte));
            }
        }
    })
}

fn container_length(json: &str) -> usize {
    let mut depth = 0_usize;
    for (at, bracket) in brackets(json) {
        depth = if matches!(bracket, b'[' | b'{') {
            depth + 1
        } else {
            depth - 1
        };
        if depth == 0 {
            return at + 1;
        }
    }
    json.len()
}

/// Returns the position after the string whose opening quote is at `start`.
pub(crate) fn string_end(json: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(offset) = json
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if json[at + offset] == b'"' {
            return at + offset + 1;
        }
        at += offset + 2;
    }
    json.len()
}

/// Returns true if an array contains only strings. This takes a third of the time that [`items`]
/// would.
pub(crate) fn has_only_strings(array: &str) -> bool {
    let (array, mut at) = (array.as_bytes(), 1);
    loop {
        match array.get(at) {
            Some(b'"') => at = string_end(array, at),
            Some(b',' | ..=b' ') => at += 1,
            other => return other == Some(&b']'),
        }
    }
}

/// Returns true if the JSON has an integer beyond 2^53, which JavaScript would round.
pub(crate) fn has_unsafe_integer(json: &str) -> bool {
    let (bytes, mut at) = (json.as_bytes(), 0);
    while let Some(&byte) = bytes.get(at) {
        if byte == b'"' {
            at = string_end(bytes, at);
        } else if byte.is_ascii_digit() {
            let number = &json[at..at + NO_INDEX.value_length(&json[at..])];
            let is_integer = number.bytes().all(|byte| byte.is_ascii_digit());
            if is_integer && !number.parse::<u64>().is_ok_and(|integer| integer < 1 << 53) {
                return true;
            }
            at += number.len();
        } else {
            at += 1;
        }
    }
    false
}

/// Decodes a JSON string. Returns `None` if the value is not a string or has an unpaired surrogate.
pub(crate) fn text(string: &str) -> Option<Cow<'_, str>> {
    match string.strip_prefix('"')?.strip_suffix('"')? {
        plain if !plain.contains('\\') => Some(plain.into()),
        _ => serde_json::from_str(string).ok().map(Cow::Owned),
    }
}

/// Decodes an object key. Returns an empty string if the key has an unpaired surrogate.
pub(crate) fn name(key: &str) -> Cow<'_, str> {
    text(key).unwrap_or_default()
}

/// Writes a value as canonical JSON, which does not depend on whitespace, escapes or the order of
/// members. Numbers keep their original text.
pub(crate) fn canonical(json: &str, out: &mut String) {
    write_canonical(&Scanner::new(json), json, 64, out);
}

fn write_canonical(scanner: &Scanner, json: &str, levels: usize, out: &mut String) {
    match json.as_bytes().first() {
        Some(b'[') if levels > 0 => {
            out.push('[');
            for item in scanner.items(json) {
                separate(out);
                write_canonical(scanner, item, levels - 1, out);
            }
            out.push(']');
        }
        Some(b'{') if levels > 0 => {
            let mut members: Vec<_> = scanner.members(json).collect();
            members.sort_by_cached_key(|(key, _)| name(key));
            out.push('{');
            for (key, value) in members {
                separate(out);
                write_canonical(scanner, key, levels - 1, out);
                out.push(':');
                write_canonical(scanner, value, levels - 1, out);
            }
            out.push('}');
        }
        Some(b'"') if json.contains('\\') => {
            out.push_str(
                text(json)
                    .map(|text| Json::of(&text))
                    .as_deref()
                    .unwrap_or(json),
            );
        }
        _ => out.push_str(json),
    }
}

/// Appends a comma, unless `out` ends with the opening bracket of an array or an object.
pub(crate) fn separate(out: &mut String) {
    if !out.ends_with(['[', '{']) {
        out.push(',');
    }
}

/// Formats a whole number such as `3.0` or `3e2` as plain digits, which integer parsers accept.
/// Returns `None` rather than rounding.
pub(crate) fn whole_number(number: &str) -> Option<String> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "-") {
        return Some("0".to_owned());
    }
    let zeros = (digits.len() - significant.len()) as i64 - fraction.len() as i64
        + i64::from(exponent.parse::<i32>().ok()?);
    let scale = 10_i128.checked_pow(zeros.try_into().ok()?)?;
    Some(
        significant
            .parse::<i128>()
            .ok()?
            .checked_mul(scale)?
            .to_string(),
    )
}

/// Rebuilds an array or an object from its parts, and copies nothing until a part has changed.
pub(crate) struct Rewrite<'a> {
    original: &'a str,
    /// The position where the last value before the first change ends.
    unchanged_bytes: usize,
    copy: Option<String>,
}

impl<'a> Rewrite<'a> {
    pub(crate) fn new(original: &'a str) -> Self {
        Self {
            original,
            unchanged_bytes: 1,
            copy: None,
        }
    }

    /// Adds the next item or member. A borrowed value must be a slice of the original, and `None`
    /// omits the item or member.
    pub(crate) fn push(&mut self, key: Option<&str>, value: Option<Cow<'_, str>>) {
        if let (None, Some(Cow::Borrowed(value))) = (&self.copy, &value) {
            self.unchanged_bytes =
                value.as_ptr().addr() + value.len() - self.original.as_ptr().addr();
            return;
        }
        let copy = self
            .copy
            .get_or_insert_with(|| self.original[..self.unchanged_bytes].to_owned());
        let Some(value) = value else { return };
        if copy.len() > 1 {
            copy.push(',');
        }
        if let Some(key) = key {
            copy.extend([key, ":"]);
        }
        copy.push_str(&value);
    }

    pub(crate) fn finish(self) -> Cow<'a, str> {
        self.copy.map_or(self.original.into(), |copy| {
            (copy + &self.original[self.original.len() - 1..]).into()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_their_text() {
        let parts = [
            r#""a\\""#,
            r#""],\"é""#,
            "1.10",
            "null",
            r#"{ "}": [[], "["] }"#,
            "[]",
            "-1e5",
        ];
        assert_eq!(
            items(&format!("[{}]", parts.join(","))).collect::<Vec<_>>(),
            parts
        );
        assert_eq!(
            items(&format!("[\n {} ]", parts.join(" ,\t"))).collect::<Vec<_>>(),
            parts
        );
        assert_eq!(
            members(r#"{"a":1, "b:" : {}}"#).collect::<Vec<_>>(),
            [(r#""a""#, "1"), (r#""b:""#, "{}")]
        );
        assert_eq!(items("[ ]").count() + items("{}").count(), 0);
    }

    #[test]
    fn the_index_finds_the_same_parts_as_a_search() {
        let long = format!(
            r#"{{"a": ["{}", {{}}], "b": [[1], "]"]}}"#,
            "\\\"[".repeat(40)
        );
        let json = format!("{}{long}, [], {long}{}", "[".repeat(200), "]".repeat(200));
        let scanner = Scanner::new(&json);
        let mut pending = vec![&*json];
        while let Some(container) = pending.pop() {
            assert!(scanner.items(container).eq(items(container)), "{container}");
            pending.extend(items(container).filter(|part| part.starts_with(['[', '{'])));
        }
    }

    #[test]
    fn only_strings_are_taken_for_only_strings() {
        let arrays = [
            r#"["a", "1,["]"#,
            "[]",
            r#"["a",1]"#,
            r#"[",",null]"#,
            r#"[["a"]]"#,
            r#"["\"",1,"\""]"#,
        ];
        assert_eq!(
            arrays.map(has_only_strings),
            [true, true, false, false, false, false]
        );
    }

    #[test]
    fn a_whole_number_is_exact() {
        let whole = [
            ("3.0", "3"),
            ("-1.50E+1", "-15"),
            ("1200e-2", "12"),
            ("-0.0e9999999999", "0"),
            ("9007199254740993.0", "9007199254740993"),
        ];
        for (number, expected) in whole {
            assert_eq!(whole_number(number).unwrap(), expected);
        }
        for number in [
            "3.5",
            "1e-400",
            "1e400",
            "1.0000000000000000001",
            "1e9999999999",
        ] {
            assert_eq!(whole_number(number), None, "{number}");
        }
    }
}
