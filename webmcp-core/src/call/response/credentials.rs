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

/// The names of the fields that have been removed.
pub(super) type Removed = BTreeSet<String>;

/// Returns the text without its credentials, or `None` if it has none.
pub(super) fn remove(json: &str, rules: &ResultRules, removed: &mut Removed) -> Option<String> {
    if !may_have_credential(json) {
        return None;
    }
    let listed: Vec<_> = rules.only.iter().chain(&rules.always).cloned().collect();
    without_credentials(json, PathCursor::at_any_depth(&listed), 0, removed)
}

/// Tells the agent and the app's log what has been removed.
pub(super) fn report(removed: &Removed, tool: Option<&Tool>, result: &mut ToolResult) {
    if removed.is_empty() {
        return;
    }
    result.note(format!(
        "The app has withheld these fields, because they hold credentials: {}.",
        quoted(removed)
    ));
    if let Some(tool) = tool {
        // The names are left out, because a caller may be able to choose them.
        let message = "a field that is named like a credential was removed from its result; hide the field with `never_fields`, \
                       or list it in `always_fields` if the model needs it";
        Problem::of_tool(tool.name(), message).warn_once();
    }
}

/// Looks only at the end of each key, which is much quicker than reading the JSON.
fn may_have_credential(json: &str) -> bool {
    let json = json.as_bytes();
    memchr::memchr_iter(b':', json).any(|colon| {
        let Some(mut key) = json[..colon].trim_ascii_end().strip_suffix(b"\"") else {
            return false;
        };
        while let [start @ .., b'\\' | b'0'..=b'9' | b'_'] = key {
            key = start;
        }
        // A `u` may be what is left of an escape.
        key.last_chunk().is_some_and(|end| {
            may_end_credential(*end) || end.contains(&b'u') || end.iter().any(u8::is_ascii_digit)
        })
    })
}

fn without_credentials<'p>(
    json: &str,
    top: PathCursor<'p>,
    encodings: usize,
    removed: &mut Removed,
) -> Option<String> {
    let (mut output, mut copied_to) = (String::new(), 0);
    // The place of the next value among the listed paths, and that of each open array or object.
    let (mut place, mut open) = (top, Vec::new());
    let mut at = 0;
    while let Some(&byte) = json.as_bytes().get(at) {
        let start = at;
        at += 1;
        match byte {
            b'{' | b'[' => open.push(place.clone()),
            b'}' | b']' => place = open.pop().unwrap_or_else(|| place.restart()),
            b'"' => {
                at = string_end(json.as_bytes(), start);
                let Some(value) = json[at..].trim_ascii_start().strip_prefix(':') else {
                    if let Some(string) =
                        in_encoded_json(&json[start..at], &place, encodings, removed)
                    {
                        output.extend([&json[copied_to..start], &string]);
                        copied_to = at;
                    }
                    continue;
                };
                let key = name(&json[start..at]);
                place = open.last().unwrap_or(&place).enter(&key);
                let value = value.trim_ascii_start();
                if value.starts_with('"')
                    && !value.starts_with("\"\"")
                    && !place.is_at_end()
                    && is_credential(&key)
                {
                    if removed.len() < MAX_NAMED {
                        removed.insert(excerpt(&key));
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

/// Returns a JSON string without the credentials of the JSON that it holds, or `None` if it has none.
fn in_encoded_json(
    string: &str,
    place: &PathCursor<'_>,
    encodings: usize,
    removed: &mut Removed,
) -> Option<String> {
    if encodings == MAX_ENCODINGS || !string.contains("\\\"") {
        return None;
    }
    let content = text(string).filter(|content| starts_like_json(content))?;
    let cleaned = without_credentials(&content, place.clone(), encodings + 1, removed)?;
    Some(Json::of(&cleaned).to_string())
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
                remove(json, &rules, &mut Removed::new()).as_deref(),
                Some(shown)
            );
        }
        let harmless = r#"{"token":7,"secret":"","next_page_token":"a","text":"say \"token\": \"a\"","password":["short"]}"#;
        assert_eq!(remove(harmless, &rules, &mut Removed::new()), None);
    }
}
