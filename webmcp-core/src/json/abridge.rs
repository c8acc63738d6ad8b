//! Shortens JSON for a person to read, so that one long value cannot push the others out of sight.

use super::scan::{Scanner, separate};

const MAX_SCALAR_BYTES: usize = 200;
const MAX_ITEMS: usize = 50;
const MAX_KEYS: usize = 100;
const MAX_DEPTH: usize = 8;
/// Once the text has this length, no further array or object is opened.
const MAX_BYTES: usize = 4096;

/// Returns valid JSON in a short form, which says what it leaves out and where.
pub(crate) fn abridge(json: &str) -> String {
    let mut text = String::new();
    write(&Scanner::new(json), json, 0, &mut text);
    text
}

/// Returns the start of a long text, and says how much is missing.
pub(crate) fn abridge_text(text: &str) -> String {
    match text.char_indices().find(|(at, _)| *at >= MAX_SCALAR_BYTES) {
        Some((end, _)) => format!("{} [cut: {} more bytes]", &text[..end], text.len() - end),
        None => text.to_owned(),
    }
}

fn write(scanner: &Scanner, json: &str, depth: usize, text: &mut String) {
    let has_room = depth < MAX_DEPTH && text.len() < MAX_BYTES;
    if json.starts_with('[') {
        text.push('[');
        let mut items = scanner.items(json);
        for _ in 0..MAX_ITEMS {
            let Some(item) = (has_room && text.len() < MAX_BYTES)
                .then(|| items.next())
                .flatten()
            else {
                break;
            };
            separate(text);
            write(scanner, item, depth + 1, text);
        }
        note_rest(items.count(), "items", text);
        text.push(']');
    } else if json.starts_with('{') {
        text.push('{');
        let mut members = scanner.members(json);
        for (key, value) in members.by_ref().take(if has_room { MAX_KEYS } else { 0 }) {
            separate(text);
            write(scanner, key, depth + 1, text);
            text.push(':');
            write(scanner, value, depth + 1, text);
        }
        note_rest(members.count(), "keys", text);
        text.push('}');
    } else {
        text.push_str(&abridge_text(json));
    }
}

fn note_rest(count: usize, what: &str, text: &mut String) {
    if count > 0 {
        separate(text);
        text.push_str(&format!("[cut: {count} more {what}]"));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_value_hides_no_other() {
        let long = json!({ "a": "x".repeat(9000), "b": vec!["y".repeat(900); 900], "c": { "d": 1 }, "to": "rival" });
        let text = abridge(&long.to_string());
        assert!(
            text.len() < 2 * MAX_BYTES
                && text.ends_with(r#""c":{[cut: 1 more keys]},"to":"rival"}"#),
            "{text}"
        );
        assert!(
            text.contains("[cut: 8802 more bytes]") && text.contains("more items]"),
            "{text}"
        );
        assert_eq!(abridge(r#"{"a":[1,{}]}"#), r#"{"a":[1,{}]}"#);
    }
}
