//! Takes apart JSON that is known to be valid, and leaves each part as it was written.
//!
//! A `RawValue` could do this, but parses each part twice more at every level.

use std::borrow::Cow;

use super::Json;
use super::string::next_special;

/// The items of an array. For an object, its keys and values in turn.
pub(crate) fn items(container: &str) -> impl Iterator<Item = &str> {
    let mut rest = container.get(1..).unwrap_or_default();
    std::iter::from_fn(move || {
        let start = rest.bytes().position(|byte| !matches!(byte, b',' | b':' | ..=b' '))?;
        let (item, after) = rest[start..].split_at_checked(length(&rest.as_bytes()[start..]))?;
        rest = after;
        (!item.is_empty()).then_some(item)
    })
}

/// The keys of an object, still in their quotes, each with its value.
pub(crate) fn members(object: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut items = items(object);
    std::iter::from_fn(move || Some((items.next()?, items.next()?)))
}

/// Whether an array holds only strings. This takes a third of the time that [`items`] would.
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

/// What a string says. One that has half a surrogate pair says nothing.
pub(crate) fn text(string: &str) -> Option<Cow<'_, str>> {
    match string.strip_prefix('"')?.strip_suffix('"')? {
        plain if next_special(string.as_bytes(), 1) > plain.len() => Some(plain.into()),
        _ => serde_json::from_str(string).ok().map(Cow::Owned),
    }
}

/// What a key says, or nothing if it has half a surrogate pair.
pub(crate) fn name(key: &str) -> Cow<'_, str> {
    text(key).unwrap_or_default()
}

/// Writes a value in one way, whatever its spacing, escapes and order of members. Numbers keep their text.
pub(crate) fn canonical(json: &str, depth: usize, out: &mut String) {
    match json.as_bytes().first() {
        Some(b'[') if depth > 0 => {
            out.push('[');
            items(json).for_each(|item| canonical(item, depth - 1, out));
            out.push(']');
        }
        Some(b'{') if depth > 0 => {
            let mut members: Vec<_> = members(json).collect();
            members.sort_by_cached_key(|(key, _)| name(key));
            out.push('{');
            members.into_iter().flat_map(<[_; 2]>::from).for_each(|part| canonical(part, depth - 1, out));
            out.push('}');
        }
        Some(b'"') if json.contains('\\') => {
            out.push_str(text(json).map(|text| Json::of(&text)).as_deref().unwrap_or(json));
        }
        _ => out.push_str(json),
    }
    out.push(',');
}

/// Starts the next item or member of the array or object that `out` ends in.
pub(crate) fn separate(out: &mut String) {
    if !out.ends_with(['[', '{']) {
        out.push(',');
    }
}

/// A number with no fraction, such as `3.0` or `3e2`, as integer parsers want it. Nothing is rounded.
pub(crate) fn whole_number(number: &str) -> Option<String> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "-") {
        return Some("0".to_owned());
    }
    let zeros =
        (digits.len() - significant.len()) as i64 - fraction.len() as i64 + i64::from(exponent.parse::<i32>().ok()?);
    let scale = 10_i128.checked_pow(zeros.try_into().ok()?)?;
    Some(significant.parse::<i128>().ok()?.checked_mul(scale)?.to_string())
}

/// Writes an array or an object again from its parts, and copies nothing until one of them differs.
pub(crate) struct Rewrite<'a> {
    original: &'a str,
    /// How many keys and values came before the first change.
    unchanged: usize,
    copy: Option<String>,
}

impl<'a> Rewrite<'a> {
    pub(crate) fn new(original: &'a str) -> Self {
        Self { original, unchanged: 0, copy: None }
    }

    /// Takes the next item or member. A value that is borrowed is the original's, and none leaves it out.
    #[inline]
    pub(crate) fn push(&mut self, key: Option<&str>, value: Option<Cow<'_, str>>) {
        match (&self.copy, &value) {
            (None, Some(Cow::Borrowed(_))) => self.unchanged += 1 + usize::from(key.is_some()),
            _ => self.write(key, value.as_deref()),
        }
    }

    fn write(&mut self, key: Option<&str>, value: Option<&str>) {
        let copy = self.copy.get_or_insert_with(|| {
            let last = items(self.original).take(self.unchanged).last().unwrap_or(&self.original[..1]);
            self.original[..last.as_ptr().addr() + last.len() - self.original.as_ptr().addr()].to_owned()
        });
        let Some(value) = value else { return };
        copy.extend((copy.len() > 1).then_some(","));
        copy.extend(key.into_iter().flat_map(|key| [key, ":"]).chain([value]));
    }

    pub(crate) fn finish(self) -> Cow<'a, str> {
        self.copy.map_or(self.original.into(), |copy| (copy + &self.original[self.original.len() - 1..]).into())
    }
}

/// How long the value is that `json` starts with. At a closing bracket that is 0.
fn length(json: &[u8]) -> usize {
    let (mut at, mut depth) = (0, 0_usize);
    while let Some(&byte) = json.get(at) {
        match byte {
            b'"' => at = string_end(json, at) - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' | b',' | ..=b' ' if depth == 0 => break,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
        if depth == 0 && matches!(byte, b'"' | b']' | b'}') {
            break;
        }
    }
    at
}

/// Where the string that starts at `at` ends.
#[inline]
fn string_end(json: &[u8], mut at: usize) -> usize {
    loop {
        at = next_special(json, at + 1) + 1;
        if json.get(at - 1) != Some(&b'\\') {
            return at.min(json.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_their_text() {
        let parts = [r#""a\\""#, r#""],\"é""#, "1.10", "null", r#"{ "}": [[], "["] }"#, "[]", "-1e5"];
        assert_eq!(items(&format!("[{}]", parts.join(","))).collect::<Vec<_>>(), parts);
        assert_eq!(items(&format!("[\n {} ]", parts.join(" ,\t"))).collect::<Vec<_>>(), parts);
        assert_eq!(members(r#"{"a":1, "b:" : {}}"#).collect::<Vec<_>>(), [(r#""a""#, "1"), (r#""b:""#, "{}")]);
        assert_eq!(items("[ ]").count() + items("{}").count(), 0);
    }

    #[test]
    fn only_strings_are_taken_for_only_strings() {
        let arrays = [r#"["a", "1,["]"#, "[]", r#"["a",1]"#, r#"[",",null]"#, r#"[["a"]]"#, r#"["\"",1,"\""]"#];
        assert_eq!(arrays.map(has_only_strings), [true, true, false, false, false, false]);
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
        for number in ["3.5", "1e-400", "1e400", "1.0000000000000000001", "1e9999999999"] {
            assert_eq!(whole_number(number), None, "{number}");
        }
    }
}
