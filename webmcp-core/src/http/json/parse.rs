//! Checks JSON and takes it apart in one pass, with each value left as it was written.
//!
//! `serde_json` reads a `RawValue` twice, which with its visitors was a fifth of a call. This says only
//! whether text is JSON. Where it is not, `serde_json` says why.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::scan::text;
use super::string::next_special;

/// Bounds the recursion. `serde_json` checks what lies deeper.
const MAX_DEPTH: usize = 128;
const NOT_JSON: &str = "it is not well-formed JSON";

/// A part of some JSON, or what is wrong with it.
pub(crate) type Parsed<T> = Result<T, &'static str>;

pub(crate) struct Parser<'a> {
    json: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    /// Has `read` take one value, which must be all of `json`.
    pub(crate) fn whole<T>(json: &'a str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mut parser = Self { json, at: after_space(json.as_bytes(), 0) };
        let value = read(&mut parser)?;
        if after_space(json.as_bytes(), parser.at) == json.len() { Ok(value) } else { Err(NOT_JSON) }
    }

    /// Takes any value.
    pub(crate) fn value(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        self.at = after_value(self.json.as_bytes(), start, 0).ok_or(NOT_JSON)?;
        Ok(&self.json[start..self.at])
    }

    /// Takes a string, or null for none. For anything else the error is `misfit`.
    #[inline(always)]
    pub(crate) fn string(&mut self, misfit: &'static str) -> Parsed<Option<Cow<'a, str>>> {
        match self.plain_string() {
            Some(plain) => Ok(Some(plain.into())),
            None => self.other_string(misfit),
        }
    }

    #[cold]
    fn other_string(&mut self, misfit: &'static str) -> Parsed<Option<Cow<'a, str>>> {
        self.value().and_then(|json| (json != "null").then(|| text(json).ok_or(misfit)).transpose())
    }

    /// Takes a string if it has no escapes, as nearly all have none.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a str> {
        let (bytes, start) = (self.json.as_bytes(), self.at + 1);
        let end = (bytes.get(self.at) == Some(&b'"')).then(|| next_special(bytes, start))?;
        self.at = (bytes.get(end) == Some(&b'"')).then_some(end + 1)?;
        Some(&self.json[start..end])
    }

    /// Takes an object, or null for an empty one, and gives its text. `member` gets each key, and must take its value.
    pub(crate) fn object(
        &mut self,
        misfit: &'static str,
        mut member: impl FnMut(&mut Self, Cow<'a, str>) -> Parsed<()>,
    ) -> Parsed<&'a str> {
        let (bytes, start) = (self.json.as_bytes(), self.at);
        if bytes.get(start) != Some(&b'{') {
            return self.value().and_then(|other| if other == "null" { Ok(other) } else { Err(misfit) });
        }
        let mut flaw = NOT_JSON;
        let end = after_parts(bytes, start, b'}', |at| {
            self.at = at;
            let key = self.string("").ok()??;
            self.at = after_colon(bytes, self.at)?;
            member(self, key).map_err(|own| flaw = own).ok().map(|()| self.at)
        });
        self.at = end.ok_or(flaw)?;
        Ok(&self.json[start..self.at])
    }
}

// Each of these takes the position of a part, and gives the position after it if it is valid.

fn after_value(json: &[u8], at: usize, depth: usize) -> Option<usize> {
    let after_word = |word: &[u8]| json[at..].starts_with(word).then_some(at + word.len());
    match json.get(at)? {
        b'"' => after_string(json, at),
        b'[' | b'{' => after_container(json, at, depth + 1),
        b't' => after_word(b"true"),
        b'f' => after_word(b"false"),
        b'n' => after_word(b"null"),
        _ => after_number(json, at),
    }
}

#[inline(never)]
fn after_container(json: &[u8], at: usize, depth: usize) -> Option<usize> {
    if depth > MAX_DEPTH {
        let mut values = serde_json::Deserializer::from_slice(&json[at..]).into_iter::<IgnoredAny>();
        values.next()?.ok().map(|_| at + values.byte_offset())
    } else if json[at] == b'[' {
        after_parts(json, at, b']', |item| after_value(json, item, depth))
    } else {
        after_parts(json, at, b'}', |key| after_value(json, after_colon(json, after_string(json, key)?)?, depth))
    }
}

#[inline]
fn after_parts(
    json: &[u8],
    at: usize,
    closer: u8,
    mut after_part: impl FnMut(usize) -> Option<usize>,
) -> Option<usize> {
    let mut at = after_space(json, at + 1);
    if json.get(at) != Some(&closer) {
        loop {
            at = after_space(json, after_part(at)?);
            if json.get(at) != Some(&b',') {
                break;
            }
            at = after_space(json, at + 1);
        }
    }
    (json.get(at) == Some(&closer)).then_some(at + 1)
}

#[inline]
fn after_string(json: &[u8], at: usize) -> Option<usize> {
    let mut at = (json.get(at) == Some(&b'"')).then_some(at + 1)?;
    loop {
        at = next_special(json, at);
        at += match json.get(at..)? {
            [b'"', ..] => return Some(at + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
            _ => return None,
        };
    }
}

fn after_number(json: &[u8], at: usize) -> Option<usize> {
    let after_any = |at: usize, marks: &[u8]| json.get(at).filter(|byte| marks.contains(byte)).map(|_| at + 1);
    let after_digits = |at: usize| {
        Some(at + json[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|end| *end > at)
    };
    let at = after_any(at, b"-").unwrap_or(at);
    let at = after_any(at, b"0").or_else(|| after_digits(at))?;
    let at = after_any(at, b".").map_or(Some(at), after_digits)?;
    after_any(at, b"eE").map_or(Some(at), |at| after_digits(after_any(at, b"+-").unwrap_or(at)))
}

#[inline]
fn after_colon(json: &[u8], at: usize) -> Option<usize> {
    let at = after_space(json, at);
    (json.get(at) == Some(&b':')).then(|| after_space(json, at + 1))
}

#[inline]
fn after_space(json: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\n' | b'\r' | b'\t') = json.get(at) {
        at += 1;
    }
    at
}
