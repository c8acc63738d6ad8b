//! The text of codes and tokens, and their hashes.
//!
//! Each starts with a prefix and the id of its grant, so one lookup finds everything about it.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chacha20poly1305::aead::Generate;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::call::sign_in::TOKEN_PREFIX;

/// The length of what [`random_id`] returns.
pub(super) const ID_LENGTH: usize = 22;

#[derive(Clone, Copy)]
pub(super) enum SecretKind {
    Code,
    AccessToken,
    RefreshToken,
}

impl SecretKind {
    fn label(self) -> &'static str {
        match self {
            Self::Code => "code_",
            Self::AccessToken => "access_",
            Self::RefreshToken => "refresh_",
        }
    }

    /// Returns the code or token of this kind that consists of a grant's id and `secret`.
    pub(super) fn format(self, grant_id: &str, secret: &str) -> String {
        format!("{TOKEN_PREFIX}{}{grant_id}.{secret}", self.label())
    }

    /// Returns the id of the grant that `secret` names, if it has the form of this kind.
    pub(super) fn grant_id(self, secret: &str) -> Option<&str> {
        let rest = secret
            .strip_prefix(TOKEN_PREFIX)?
            .strip_prefix(self.label())?;
        let (id, _) = rest.split_once('.')?;
        is_id(id).then_some(id)
    }
}

/// Returns true if `text` has the form of a [`random_id`], and so is safe to look up in any store.
pub(super) fn is_id(text: &str) -> bool {
    text.len() == ID_LENGTH && BASE64_URL_SAFE_NO_PAD.decode(text).is_ok()
}

/// Returns 128 random bits as text.
pub(super) fn random_id() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(<[u8; 16]>::generate())
}

/// Returns 256 random bits as text.
pub(super) fn random_secret() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(<[u8; 32]>::generate())
}

/// Returns a secret that only somebody who has `source` can work out. It differs for each `purpose`.
pub(super) fn derive_secret(source: &str, purpose: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(derive(source, purpose))
}

/// Like [`derive_secret`], but returns text of the same form as [`random_id`] does.
pub(super) fn derive_id(source: &str, purpose: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(&derive(source, purpose)[..16])
}

fn derive(source: &str, purpose: &str) -> [u8; 32] {
    let hmac =
        Hmac::<Sha256>::new_from_slice(source.as_bytes()).expect("HMAC takes a key of any length");
    hmac.chain_update(purpose).finalize().into_bytes().into()
}

/// Returns the SHA-256 hash of `secret` as text. This is also PKCE's method `S256`.
///
/// Comparing two hashes needs no constant-time comparison, because the time says nothing useful
/// about the secret.
pub(super) fn hash(secret: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(secret))
}
