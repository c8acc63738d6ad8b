//! Keeps the fields that `never_fields` and `only_fields` hide out of a response.
//!
//! A hidden value is not always under a plain key. It may be in JSON that is encoded as a string,
//! under a key such as `owner.password_hash`, or quoted in an error message. All of those are
//! filtered here.

use std::borrow::Cow;

use crate::json::Json;
use crate::json::path::{FieldPath, PathCursor};
use crate::json::scan::{Scanner, has_only_strings, name, separate, text};
use crate::json::select::keep;
use crate::tool::{ResultRules, fold_name, fold_step};

/// Bounds the recursion. A body that is nested deeper is withheld.
const MAX_DEPTH: usize = 100;
/// The maximum number of times that JSON may be encoded as a string within JSON. A string with more
/// levels of encoding is withheld.
const MAX_ENCODINGS: usize = 8;
/// A name shorter than this, such as `pin`, only matches as a whole word.
const MIN_SUBSTRING_BYTES: usize = 4;

const WITHHELD_VALUE: &str = r#""[withheld, because this tool hides the field]""#;
const WITHHELD_STRING: &str = r#""[withheld, because it mentions a hidden field]""#;

/// Returns a JSON body without its hidden fields, or `None` if the body is not complete JSON.
pub(super) fn filter_json(
    body: &str,
    result_rules: &ResultRules,
    is_error: bool,
) -> Option<String> {
    let mut json = Json::parse(body)?.to_string();
    if !result_rules.never.is_empty() {
        let filter = Filter {
            names: &result_rules.hidden_names,
            is_error,
        };
        json = filter.document(
            &json,
            &PathCursor::at_any_depth(&result_rules.never_in_any_case()),
            Depth::default(),
        )?;
    }
    if !result_rules.only.is_empty() {
        let paths: Vec<_> = result_rules.shown_paths().map(FieldPath::as_str).collect();
        json = keep(&json, &paths).ok()?.0;
    }
    Some(json)
}

/// Returns true if an error that is not JSON may be shown, because it has no sign of a hidden
/// field.
pub(super) fn is_safe_text(message: &str, result_rules: &ResultRules) -> bool {
    // An escape sequence could encode a hidden name, and `only_fields` hides any field that it does
    // not list.
    let may_hold_fields =
        message.contains("\\u00") || (!result_rules.only.is_empty() && message.contains('{'));
    !may_hold_fields && !mentions_name(message, &result_rules.hidden_names)
}

struct Filter<'a> {
    names: &'a [String],
    is_error: bool,
}

#[derive(Clone, Copy, Default)]
struct Depth {
    containers: usize,
    encodings: usize,
    /// Whether the value is that of an error's key `errors`, where a field must not vanish unnoticed.
    is_in_errors: bool,
}

impl Filter<'_> {
    /// Filters one JSON document, which is at the place of `hidden`.
    fn document(&self, json: &str, hidden: &PathCursor<'_>, depth: Depth) -> Option<String> {
        let mut output = String::with_capacity(json.len());
        self.value(&Scanner::new(json), json, hidden, depth, &mut output)?;
        Some(output)
    }

    fn value(
        &self,
        scanner: &Scanner,
        json: &str,
        hidden: &PathCursor<'_>,
        depth: Depth,
        output: &mut String,
    ) -> Option<()> {
        let inner = Depth {
            containers: depth.containers + 1,
            ..depth
        };
        match json.as_bytes().first() {
            Some(b'[' | b'{') if depth.containers > MAX_DEPTH => return None,
            Some(b'[') => {
                output.push('[');
                for item in scanner.items(json) {
                    separate(output);
                    self.value(scanner, item, hidden, inner, output)?;
                }
                output.push(']');
            }
            Some(b'{') => {
                output.push('{');
                for (key, value) in scanner.members(json) {
                    let name = name(key);
                    let followed = follow_key(&name, hidden);
                    // An error has its own structure and spelling, so its fields also match by name alone.
                    let has_hidden_name = self.is_error
                        && steps(&name).any(|step| self.names.contains(&fold_name(step)));
                    if (followed.is_none() || has_hidden_name) && !depth.is_in_errors {
                        continue;
                    }
                    separate(output);
                    output.extend([key, ":"]);
                    // In `{"errors": {"body": ["is blank"]}}`, the list has messages about the field.
                    let is_message_list =
                        depth.is_in_errors && value.starts_with('[') && has_only_strings(value);
                    match followed.filter(|_| !has_hidden_name || is_message_list) {
                        Some(hidden) => {
                            let inner = Depth {
                                is_in_errors: self.is_error && name == "errors",
                                ..inner
                            };
                            self.value(scanner, value, &hidden, inner, output)?;
                        }
                        None => output.push_str(WITHHELD_VALUE),
                    }
                }
                output.push('}');
            }
            Some(b'"') => output.push_str(
                &self
                    .string(json, hidden, depth)
                    .unwrap_or(WITHHELD_STRING.into()),
            ),
            _ => output.push_str(json),
        }
        Some(())
    }

    /// Returns a string with any JSON in it filtered, or `None` if the string must be withheld.
    fn string<'j>(
        &self,
        json: &'j str,
        hidden: &PathCursor<'_>,
        depth: Depth,
    ) -> Option<Cow<'j, str>> {
        // A string with an unpaired surrogate cannot be decoded, so its raw JSON is searched.
        let content = text(json).unwrap_or(json.into());
        if content.len() < json.len()
            && content.trim_start().starts_with(['{', '[', '"'])
            && let Some(encoded) = Json::parse(&content)
        {
            if depth.encodings == MAX_ENCODINGS {
                return None;
            }
            let filtered = self.document(
                &encoded,
                hidden,
                Depth {
                    encodings: depth.encodings + 1,
                    ..depth
                },
            )?;
            // Filtering removes whitespace. If nothing else changed, keep the app's string.
            let is_unchanged = filtered
                .bytes()
                .filter(u8::is_ascii_graphic)
                .eq(content.bytes().filter(u8::is_ascii_graphic));
            return Some(if is_unchanged {
                json.into()
            } else {
                Json::of(&filtered).to_string().into()
            });
        }
        // The strings in a successful response are the app's data, where the name alone reveals
        // nothing. They are withheld only if they use the name as a key.
        let is_unsafe = if self.is_error {
            mentions_name(&content, self.names)
        } else {
            assigns_name(&content, self.names)
        };
        (!is_unsafe).then_some(json.into())
    }
}

/// Returns the cursor for a key's value, or `None` if the key is hidden.
fn follow_key<'p>(key: &str, hidden: &PathCursor<'p>) -> Option<PathCursor<'p>> {
    let mut hidden = Cow::Borrowed(hidden);
    for step in steps(key) {
        hidden = Cow::Owned(hidden.enter_step(&fold_step(step)));
        if hidden.is_at_end() {
            return None;
        }
    }
    Some(hidden.into_owned())
}

/// Splits a key such as `owners[0].name` into the nested keys that it represents.
fn steps(key: &str) -> impl Iterator<Item = &str> {
    key.split(['.', '[', ']']).filter(|step| !step.is_empty())
}

/// Returns true if the text has one of the names in it, in any case and with or without separators.
pub(super) fn mentions_name(text: &str, names: &[String]) -> bool {
    let folded = fold_name(text);
    names.iter().any(|name| {
        if name.len() >= MIN_SUBSTRING_BYTES {
            folded.contains(name)
        } else {
            text.split(|c: char| !c.is_alphanumeric())
                .any(|word| word.eq_ignore_ascii_case(name))
        }
    })
}

/// Returns true if the text has one of the names as a key, as in `"name": ..` or `name=..`.
pub(super) fn assigns_name(text: &str, names: &[String]) -> bool {
    let mut before_signs = text.rsplit([':', '=']).skip(1);
    before_signs.any(|before| {
        let before = before.trim_end_matches(['"', '\'', '\\', ']', ' ']);
        let key = before
            .rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
            .next();
        names.contains(&fold_name(key.unwrap_or_default()))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn hiding(path: &str) -> ResultRules {
        let path = FieldPath::new(path);
        let name = fold_name(path.name());
        ResultRules {
            never: vec![path],
            hidden_names: vec![name],
            ..ResultRules::default()
        }
    }

    #[test]
    fn a_hidden_field_is_removed_however_it_is_written() {
        let cases = [
            (
                r#"[{"id": 1.10, "owner": {"p\u0069n": 7}, "pin": 2}]"#,
                r#"[{"id":1.10,"owner":{},"pin":2}]"#,
            ),
            (
                r#"{"owner.pin": 7, "a.owner[0][pin]": 7, "owner.pin.x": 7, "b.pin": 2}"#,
                r#"{"b.pin":2}"#,
            ),
            (r#""{\"owner\": {\"pin\": 7}}""#, r#""{\"owner\":{}}""#),
            (
                r#"{"owner": "\"{\\\"pin\\\": 7}\""}"#,
                r#"{"owner":"\"{}\""}"#,
            ),
            (
                r#"["got {\"pin\": 7} back"]"#,
                &format!("[{WITHHELD_STRING}]"),
            ),
            (
                r#"["a pin: 7", "a pin", "spin: 1"]"#,
                &format!(r#"[{WITHHELD_STRING},"a pin","spin: 1"]"#),
            ),
        ];
        for (body, shown) in cases {
            assert_eq!(
                filter_json(body, &hiding("owner.pin"), false).unwrap(),
                shown
            );
        }
    }

    #[test]
    fn a_hidden_field_is_removed_in_any_case_convention() {
        let body = r#"{"homeAddress":1,"Home-Address":2,"_home_address":3}"#;
        assert_eq!(
            filter_json(body, &hiding("home_address"), false).unwrap(),
            r#"{"_home_address":3}"#
        );
    }

    #[test]
    fn an_error_about_a_hidden_field_does_not_vanish() {
        let body = r#"{"errors":{"body":["is blank"]},"current":{"body":"x"}}"#;
        let shown = |path| filter_json(body, &hiding(path), true).unwrap();
        assert_eq!(
            shown("articles.body"),
            format!(r#"{{"errors":{{"body":["is blank"]}},"current":{{}}}}"#)
        );
        assert_eq!(
            shown("body"),
            format!(r#"{{"errors":{{"body":{WITHHELD_VALUE}}},"current":{{}}}}"#)
        );
    }

    #[test]
    fn a_string_of_json_that_hides_nothing_is_left_as_it_is() {
        let body = json!({ "settings": "{ \"a\": [1, 2] }" }).to_string();
        assert_eq!(filter_json(&body, &hiding("pin"), false).unwrap(), body);
    }

    #[test]
    fn what_is_too_deep_to_search_is_withheld() {
        assert_eq!(
            filter_json(&("[".repeat(200) + &"]".repeat(200)), &hiding("pin"), false),
            None
        );
        let encoded = (0..12).fold(r#"{"pin":7777}"#.to_owned(), |json, _| {
            json!(json).to_string()
        });
        assert!(
            !filter_json(&encoded, &hiding("pin"), false)
                .unwrap()
                .contains("7777")
        );
    }

    #[test]
    fn a_plain_error_is_shown_unless_it_mentions_a_hidden_name() {
        let result_rules = hiding("password_hash");
        assert!(is_safe_text("name is taken", &result_rules));
        for message in [
            "PasswordHash(x) is bad",
            "bad password-hash",
            r#"{"p\u0061ssword_hash": "x"#,
        ] {
            assert!(!is_safe_text(message, &result_rules), "{message}");
        }
    }
}
