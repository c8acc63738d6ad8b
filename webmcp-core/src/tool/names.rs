//! Reads meaning from the names of fields and functions.

/// A name is a credential's if its last words, joined, are one of these.
const CREDENTIALS: &[&str] = &[
    "accesskey",
    "apikey",
    "apisecret",
    "authorization",
    "clientsecret",
    "hashedpassword",
    "jwt",
    "newpwd",
    "passphrase",
    "passwd",
    "password",
    "passwordconfirmation",
    "passworddigest",
    "passwordhash",
    "privatekey",
    "privatekeypem",
    "secret",
    "secretkey",
    "signingkey",
];
/// No entry of that list has more letters than this.
const MAX_LETTERS: usize = 20;
/// Every credential's name ends with one of these.
const ENDINGS: &[&str] = &[
    "authorization",
    "confirmation",
    "digest",
    "hash",
    "jwt",
    "key",
    "passphrase",
    "passwd",
    "password",
    "pem",
    "pwd",
    "secret",
    "token",
];

/// The words that show that a token is a position in a list, a marker of a request, a piece of text
/// or a currency. Any other token is taken for a credential.
const OTHER_TOKENS: &str = "after base before bos change continuation continue cursor delta end eos first forward backward from \
    idempotency input last mask next output pad page pagination paging per prev previous quote resume resumption scroll skip start \
    stop sync to unk";

/// Returns true if a string under this name is a credential.
pub(crate) fn is_credential(name: &str) -> bool {
    let words: Vec<_> = words(name).map(str::to_ascii_lowercase).collect();
    if words
        .first()
        .is_some_and(|first| matches!(&**first, "has" | "is"))
    {
        return false;
    }
    if let Some(kind) = words.concat().strip_suffix("token") {
        let is_other = |word: &str| OTHER_TOKENS.split(' ').any(|other| other == word);
        let last_word = words.iter().rfind(|word| *word != "token");
        return !(is_other(kind)
            || last_word.is_some_and(|word| is_other(word))
            || kind == "nextpage");
    }
    // An acronym may have been split into its letters.
    let ends_with = |count: usize| CREDENTIALS.contains(&&*words[words.len() - count..].concat());
    words == ["pwd"] || (1..=words.len().min(MAX_LETTERS)).any(ends_with)
}

/// Returns false if no credential's name ends as this text does.
pub(crate) fn may_end_credential(text: &[u8]) -> bool {
    let [.., before, last] = text else {
        return false;
    };
    // The last two letters rule out most names.
    matches!(
        &[before.to_ascii_lowercase(), last.to_ascii_lowercase()],
        b"em" | b"en" | b"et" | b"ey" | b"on" | b"rd" | b"se" | b"sh" | b"st" | b"wd" | b"wt"
    ) && ENDINGS.iter().any(|ending| {
        text[text.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes())
    })
}

/// Splits a name into words. It handles any case convention, such as `snake_case` and `camelCase`.
pub(crate) fn words(name: &str) -> impl Iterator<Item = &str> {
    let is_all_capitals = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let chunks = name.as_bytes().chunk_by(move |before, next| {
        before.is_ascii_alphabetic()
            && (next.is_ascii_lowercase() || is_all_capitals && next.is_ascii_uppercase())
    });
    chunks
        .filter(|chunk| chunk[0].is_ascii_alphabetic())
        .filter_map(|word| str::from_utf8(word).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_known_by_the_end_of_its_name() {
        for name in CREDENTIALS
            .iter()
            .chain(&["pwd", "token", "github_token", "accesstoken"])
        {
            assert!(
                is_credential(name) && may_end_credential(name.as_bytes()),
                "{name}"
            );
        }
        for name in [
            "Token",
            "githubAccessToken",
            "X-API-Key",
            "APIKey",
            "webhook_secret",
            "DB_PASSWORD",
        ] {
            assert!(is_credential(name), "{name}");
        }
        for name in [
            "next_page_token",
            "token_count",
            "nextToken",
            "has_password",
            "key",
            "secretary",
            "password_hint",
            "",
        ] {
            assert!(!is_credential(name), "{name}");
        }
    }
}
