//! Detects GET routes whose names suggest that they change state.

use crate::tool::words;

/// Verbs that indicate a write when they start a name or end a path.
const WRITE_VERBS: &[&str] = &[
    "activate",
    "add",
    "approve",
    "ban",
    "cancel",
    "clear",
    "create",
    "deactivate",
    "delete",
    "destroy",
    "disable",
    "enable",
    "erase",
    "insert",
    "mark",
    "publish",
    "purge",
    "regenerate",
    "reject",
    "remove",
    "rename",
    "reset",
    "restart",
    "revoke",
    "send",
    "set",
    "shutdown",
    "subscribe",
    "toggle",
    "unban",
    "unpublish",
    "unsubscribe",
    "update",
    "wipe",
];

/// Words that indicate a write anywhere in a name, as in `note_delete`.
const WRITE_WORDS: &[&str] = &[
    "delete", "destroy", "logout", "purge", "remove", "revoke", "signout",
];

/// Returns true if a tool or handler name suggests a write, such as `delete_note` or `logOut`.
pub(super) fn is_named_like_a_write(name: &str) -> bool {
    let words: Vec<String> = words(name).map(str::to_ascii_lowercase).collect();
    let starts_with_verb = words
        .first()
        .is_some_and(|first| WRITE_VERBS.contains(&first.as_str()));
    let has_write_word = words
        .iter()
        .any(|word| WRITE_WORDS.contains(&word.as_str()));
    let has_split_word = words
        .windows(2)
        .any(|pair| matches!(&*pair.concat(), "logout" | "signout"));
    starts_with_verb || has_write_word || has_split_word
}

/// Returns true if a path ends in a verb that suggests a write, such as `/notes/{id}/delete`.
pub(super) fn ends_like_a_write(path: &str) -> bool {
    let last = path
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let last = last.replace(['-', '_'], "").to_ascii_lowercase();
    WRITE_VERBS.contains(&last.as_str()) || WRITE_WORDS.contains(&last.as_str())
}
