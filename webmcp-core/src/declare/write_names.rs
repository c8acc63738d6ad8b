//! Detects GET routes that probably change state.

use crate::error::short_type;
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

/// Verbs that may also be nouns or adjectives. They indicate a write at the start or the end of a name,
/// or at the end of a path, unless the name has one of the [`READ_WORDS`].
const LIKELY_WRITE_VERBS: &str = "abort accept acknowledge append apply archive assign attach block boost bump cast change charge \
    checkout claim clone close commit complete confirm connect copy decline decrement demote deny deploy detach discard disconnect \
    dismiss drop duplicate edit empty enqueue evict execute expire favorite favourite finish flag flush follow fork grant hide \
    impersonate import increment install invalidate invite join kick kill leave like lock login merge migrate modify move mute \
    notify pause pay pin promote prune put reboot rebuild redeem refresh refund register reindex release reload renew reopen \
    reorder replace resend reserve resolve restore resume retry revert rollback rotate run save share snooze star start stop submit \
    suspend switch sync terminate transfer trash trigger truncate unarchive unassign unblock undo unfavorite unfollow unhide \
    uninstall unlike unlink unlock unmute unpin unregister unshare unstar unwatch upgrade upload upsert upvote downvote vote \
    verify withdraw write";

/// Words that show that a name is a read's, as in `list_archive` or `import_status`.
const READ_WORDS: &str = "by can check count counts detail details fetch find form get history index info is list load log logs \
    lookup options page preview progress query read report search settings show state stats status summary url view";

/// Words that indicate a write anywhere in a name, as in `note_delete`.
const WRITE_WORDS: &[&str] = &[
    "delete", "destroy", "logout", "purge", "remove", "revoke", "signout",
];

/// Return types that have no content, so that the route must be there for its effect.
const EMPTY_RESPONSES: &[&str] = &["()", "NoContent", "Redirect", "StatusCode"];

/// Returns true if a tool's or its handler's name, or the end of its path, suggests a write.
pub(super) fn is_named_like_a_write(names: &[&str], path: &str) -> bool {
    let split = |name: &&str| words(name).map(str::to_ascii_lowercase).collect::<Vec<_>>();
    let names: Vec<_> = names.iter().map(split).collect();
    let last = path
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let last = last.replace(['-', '_'], "").to_ascii_lowercase();
    if WRITE_VERBS.contains(&&*last)
        || WRITE_WORDS.contains(&&*last)
        || names.iter().any(|words| is_clearly_a_write(words))
    {
        return true;
    }
    let is_in = |list: &str, word: &str| list.split(' ').any(|other| other == word);
    let has_read_word = names.iter().flatten().any(|word| is_in(READ_WORDS, word));
    let ends = names
        .iter()
        .flat_map(|words| words.first().into_iter().chain(words.last()));
    !has_read_word
        && ends
            .chain([&last])
            .any(|word| is_in(LIKELY_WRITE_VERBS, word) || WRITE_VERBS.contains(&&**word))
}

/// Returns true for a name such as `delete_note` or `logOut`.
fn is_clearly_a_write(words: &[String]) -> bool {
    words
        .first()
        .is_some_and(|first| WRITE_VERBS.contains(&first.as_str()))
        || words
            .iter()
            .any(|word| WRITE_WORDS.contains(&word.as_str()))
        || words
            .windows(2)
            .any(|pair| matches!(&*pair.concat(), "logout" | "signout"))
}

/// Returns true if the successful response of a handler with this return type has no content.
pub(super) fn returns_nothing(type_name: &str) -> bool {
    let short = short_type(type_name);
    let success = short.strip_prefix("Result<").unwrap_or(&short);
    // In a tuple, the last item is the body.
    let success = match success
        .strip_prefix('(')
        .and_then(|rest| rest.split_once(')'))
    {
        Some((items, _)) if !items.is_empty() && !items.contains('(') => {
            items.rsplit(", ").next().unwrap_or_default()
        }
        _ => success.split(',').next().unwrap_or_default(),
    };
    EMPTY_RESPONSES.contains(&success)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_is_known_by_its_name_or_its_return_type() {
        for (name, path) in [
            ("archive_note", "/notes/{id}"),
            ("note_archive", "/a"),
            ("note", "/notes/{id}/pin"),
            ("delete_log", "/a"),
        ] {
            assert!(is_named_like_a_write(&[name], path), "{name}");
        }
        for (name, path) in [
            ("list_archive", "/archive"),
            ("import_status", "/a"),
            ("notes", "/notes"),
            ("get_run", "/runs/{id}"),
        ] {
            assert!(!is_named_like_a_write(&[name], path), "{name}");
        }
        for name in [
            "()",
            "core::result::Result<http::StatusCode, a::Error>",
            "Result<(), E>",
            "(a::Jar, a::Redirect)",
        ] {
            assert!(returns_nothing(name), "{name}");
        }
        for name in [
            "Result<String, StatusCode>",
            "(StatusCode, Json<A>)",
            "Json<(A, StatusCode)>",
            "(StatusCode, Json<(A, StatusCode)>)",
        ] {
            assert!(!returns_nothing(name), "{name}");
        }
    }
}
