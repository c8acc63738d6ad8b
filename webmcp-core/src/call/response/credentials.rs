//! Removes credentials from the JSON in a result, whether or not the response's type is known.
//!
//! The text is read from left to right, so it may be cut off, nested to any depth, or several lines of
//! JSON.

use std::collections::BTreeSet;

use crate::error::{Problem, excerpt, quoted};
use crate::json::Json;
use crate::json::path::PathCursor;
use crate::json::scan::{name, string_end, text};
use crate::tool::{ResultRules, Tool, ToolResult, is_credential, may_end_credential};

/// How many times JSON may be encoded as a string within JSON, and still be searched.
const MAX_ENCODINGS: usize = 4;
/// How many names of removed fields a note lists.
const MAX_NAMED: usize = 10;

/// How far before a key's end an escape could spell its last letters.
const ESCAPE_REACH: usize = 12;

/// Removes the credentials from the texts of one result.
pub(super) struct Remover<'a> {
    rules: &'a ResultRules,
    is_error: bool,
    /// The names of the first few fields that have been removed.
    removed: BTreeSet<String>,
}

/// Where a value is.
#[derive(Clone)]
struct Place<'p> {
    listed: PathCursor<'p>,
    /// Whether the value is that of an error's key `errors`, whose members are messages about fields.
    is_messages: bool,
}

impl<'a> Remover<'a> {
    pub(super) fn new(rules: &'a ResultRules, is_error: bool) -> Self {
        Self {
            rules,
            is_error,
            removed: BTreeSet::new(),
        }
    }

    /// Returns the text without its credentials, or `None` if it has none.
    pub(super) fn clean(&mut self, json: &str) -> Option<String> {
        if !may_have_credential(json) {
            return None;
        }
        let listed: Vec<_> = self
            .rules
            .only
            .iter()
            .chain(&self.rules.always)
            .cloned()
            .collect();
        self.document(
            json,
            Place {
                listed: PathCursor::at_any_depth(&listed),
                is_messages: false,
            },
            0,
        )
    }

    /// Tells the agent and the app's log what has been removed.
    pub(super) fn report(&self, tool: Option<&Tool>, result: &mut ToolResult) {
        if self.removed.is_empty() {
            return;
        }
        result.note(format!(
            "The app has withheld these fields, because they hold credentials: {}.",
            quoted(&self.removed)
        ));
        if let Some(tool) = tool {
            // The names are left out, because a caller may be able to choose them.
            let message = "a field that is named like a credential was removed from its result; hide the field with `never_fields`, \
                           or list it in `always_fields` if the model needs it";
            Problem::of_tool(tool.name(), message).warn_once();
        }
    }

    fn document(&mut self, json: &str, top: Place<'_>, encodings: usize) -> Option<String> {
        let (mut output, mut copied_to) = (String::new(), 0);
        // The place of the next value, and that of each open array or object.
        let (mut place, mut open) = (top.clone(), Vec::new());
        let mut at = 0;
        while let Some(&byte) = json.as_bytes().get(at) {
            let start = at;
            at += 1;
            match byte {
                b'{' | b'[' => open.push(place.clone()),
                b'}' | b']' => place = open.pop().unwrap_or_else(|| top.clone()),
                b'"' => {
                    at = string_end(json.as_bytes(), start);
                    let Some(value) = json[at..].trim_ascii_start().strip_prefix(':') else {
                        if let Some(string) = self.string(&json[start..at], &place, encodings) {
                            output.extend([&json[copied_to..start], &string]);
                            copied_to = at;
                        }
                        continue;
                    };
                    let (key, value, object) = (
                        name(&json[start..at]),
                        value.trim_ascii_start(),
                        open.last().unwrap_or(&top),
                    );
                    place = Place {
                        listed: object.listed.enter(&key),
                        is_messages: self.is_error && key == "errors",
                    };
                    let is_text = value.starts_with('"') && !value.starts_with("\"\"");
                    if is_text
                        && !object.is_messages
                        && !place.listed.is_at_end()
                        && is_credential(&key)
                    {
                        if self.removed.len() < MAX_NAMED {
                            self.removed.insert(excerpt(&key));
                        }
                        output.push_str(&json[copied_to..start]);
                        at = after_member(json, json.len() - value.len(), &mut output);
                        copied_to = at;
                    }
                }
                _ => {}
            }
        }
        (copied_to > 0).then(|| output + &json[copied_to..])
    }

    /// Returns a JSON string without the credentials of the JSON in it, or `None` if it has none. An
    /// error may quote JSON in the middle of a message.
    fn string(&mut self, string: &str, place: &Place<'_>, encodings: usize) -> Option<String> {
        if encodings == MAX_ENCODINGS || !string.contains("\\\"") {
            return None;
        }
        let content = text(string)?;
        let start = if starts_like_json(&content) {
            0
        } else {
            content.find('{').filter(|_| self.is_error)?
        };
        let cleaned = self.document(&content[start..], place.clone(), encodings + 1)?;
        Some(Json::of(&format!("{}{cleaned}", &content[..start])).to_string())
    }
}

/// Returns true if a header's value has a URL with a credential in its query.
pub(super) fn is_in_url(header: &str) -> bool {
    let pairs = header.split(['?', '&', '#']).skip(1);
    pairs
        .filter_map(|pair| pair.split_once('='))
        .any(|(key, _)| is_credential(key))
}

/// Looks only at the end of each key, which is much quicker than reading the JSON.
fn may_have_credential(json: &str) -> bool {
    let json = json.as_bytes();
    let has_any_escape = memchr::memchr(b'\\', json).is_some();
    memchr::memchr_iter(b':', json).any(|colon| {
        let Some(mut key) = json[..colon].trim_ascii_end().strip_suffix(b"\"") else {
            return false;
        };
        let has_escape =
            has_any_escape && key[key.len().saturating_sub(ESCAPE_REACH)..].contains(&b'\\');
        while let [start @ .., b'0'..=b'9' | b'_'] = key {
            key = start;
        }
        has_escape || may_end_credential(key)
    })
}

/// Returns the position after the member whose string value starts at `value`. One comma goes with the
/// member: the one after it, or else the one at the end of `output`.
fn after_member(json: &str, value: usize, output: &mut String) -> usize {
    let end = string_end(json.as_bytes(), value);
    if let Some(rest) = json[end..].trim_ascii_start().strip_prefix(',') {
        return json.len() - rest.trim_ascii_start().len();
    }
    if let Some(before) = output.trim_ascii_end().strip_suffix(',') {
        output.truncate(before.len());
    }
    end
}

pub(super) fn starts_like_json(text: &str) -> bool {
    text.trim_ascii_start().starts_with(['{', '[', '"'])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::path::FieldPath;

    #[test]
    fn only_a_string_under_a_credentials_name_is_removed() {
        let rules = ResultRules {
            always: vec![FieldPath::new("invite.token")],
            ..ResultRules::default()
        };
        for (json, shown) in [
            (r#"{"token":"x"}"#, "{}"),
            (r#"{"a":1, "jwt" : "x\"", "apiKey":"é" }"#, r#"{"a":1 }"#),
            (
                r#"[{"user":{"toke\u006e":"x","id":1.10}}]"#,
                r#"[{"user":{"id":1.10}}]"#,
            ),
            (
                r#"{"invite":[{"token":"a"},{"token":"b"}],"token":"x"}"#,
                r#"{"invite":[{"token":"a"},{"token":"b"}]}"#,
            ),
            (r#"{"raw":"{\"password2\":\"x\"}"}"#, r#"{"raw":"{}"}"#),
            (
                "{\"secret\":\"x\"}\n{\"a\":1,\"secret\":\"cut",
                "{}\n{\"a\":1",
            ),
        ] {
            assert_eq!(
                Remover::new(&rules, false).clean(json).as_deref(),
                Some(shown)
            );
        }
        let harmless = r#"{"token":7,"secret":"","next_page_token":"a","text":"say \"token\": \"a\"","password":["short"]}"#;
        assert_eq!(Remover::new(&rules, false).clean(harmless), None);
    }

    #[test]
    fn an_error_keeps_its_messages_and_loses_the_credentials_that_it_quotes() {
        let error =
            r#"{"errors":{"password":"is too short"},"cause":"upstream said {\"jwt\":\"x\"}"}"#;
        assert_eq!(
            Remover::new(&ResultRules::PLAIN, true)
                .clean(error)
                .unwrap(),
            r#"{"errors":{"password":"is too short"},"cause":"upstream said {}"}"#
        );
        assert!(
            is_in_url("</a?b=1&access_token=x>; rel=next") && !is_in_url("/token=a?page_token=2")
        );
    }
}
