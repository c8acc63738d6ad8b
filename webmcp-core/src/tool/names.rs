//! Reads meaning from the names of fields and functions.

/// A name is a credential's if its last words, joined, are one of these.
const CREDENTIALS: &[&str] = &[
    "accesskey",
    "accesstoken",
    "admintoken",
    "apikey",
    "apisecret",
    "apitoken",
    "authtoken",
    "bearertoken",
    "bottoken",
    "clientsecret",
    "hashedpassword",
    "idtoken",
    "jwt",
    "jwttoken",
    "logintoken",
    "newpassword",
    "newpwd",
    "oauthtoken",
    "passphrase",
    "passwd",
    "password",
    "passwordhash",
    "personaltoken",
    "privatekey",
    "privatetoken",
    "refreshtoken",
    "resettoken",
    "secret",
    "secretkey",
    "secrettoken",
    "sessiontoken",
    "signingkey",
    "usertoken",
];
/// These are credentials only as a whole name, unlike in `next_page_token`.
const WHOLE_NAMES: &[&str] = &["pwd", "token"];
/// No credential's name has more letters than this.
const MAX_WORDS: usize = 14;

/// Returns true if a string under this name is a credential.
pub(crate) fn is_credential(name: &str) -> bool {
    let words: Vec<_> = words(name).map(str::to_ascii_lowercase).collect();
    // An acronym may have been split into its letters.
    let ends_with = |count: usize| CREDENTIALS.contains(&&*words[words.len() - count..].concat());
    WHOLE_NAMES.contains(&&*words.concat()) || (1..=words.len().min(MAX_WORDS)).any(ends_with)
}

/// Returns false if no credential's name ends with these three bytes.
pub(crate) fn may_end_credential(end: [u8; 3]) -> bool {
    matches!(
        &end.map(|byte| byte.to_ascii_lowercase()),
        b"ken" | b"key" | b"ret" | b"ord" | b"jwt" | b"pwd" | b"swd" | b"ase" | b"ash"
    )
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
        for name in CREDENTIALS.iter().chain(WHOLE_NAMES) {
            assert!(
                is_credential(name) && may_end_credential(*name.as_bytes().last_chunk().unwrap()),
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
            "valid_token",
            "key",
            "secretary",
            "password_hint",
            "",
        ] {
            assert!(!is_credential(name), "{name}");
        }
    }
}
