//! Encrypts and authenticates state, so that a client can hold it but neither read nor change it.

use std::fmt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chacha20poly1305::aead::{Aead, Generate, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce};
use sha2::{Digest, Sha256};

/// A key for XChaCha20-Poly1305, whose nonces are long enough to be chosen at random.
#[derive(Clone)]
pub(crate) struct Key([u8; 32]);

impl Key {
    pub(crate) fn from_secret(secret: &[u8]) -> Self {
        Self(
            Sha256::new_with_prefix("webmcp state")
                .chain_update(secret)
                .finalize()
                .into(),
        )
    }

    /// Returns a random key that all workers of this process share.
    pub(crate) fn of_process() -> Option<Self> {
        static KEY: std::sync::LazyLock<Key> =
            std::sync::LazyLock::new(|| Key(Generate::generate()));
        Some(KEY.clone())
    }

    /// Hashes the key and `parts`. Each part's length is included, so the boundaries count too.
    pub(crate) fn digest<'a>(&self, parts: impl Iterator<Item = &'a [u8]>) -> [u8; 32] {
        let add = |digest: Sha256, part: &[u8]| {
            digest
                .chain_update((part.len() as u64).to_le_bytes())
                .chain_update(part)
        };
        parts
            .fold(Sha256::new_with_prefix(self.0), add)
            .finalize()
            .into()
    }

    /// Encrypts `state`. The result can only be opened with the same `binding`.
    pub(crate) fn seal(&self, state: &[u8], binding: &[u8]) -> Option<String> {
        let nonce = XNonce::generate();
        let sealed = XChaCha20Poly1305::new(&self.0.into())
            .encrypt(
                &nonce,
                Payload {
                    msg: state,
                    aad: binding,
                },
            )
            .ok()?;
        Some(BASE64_URL_SAFE_NO_PAD.encode([&nonce[..], &sealed].concat()))
    }

    pub(crate) fn open(&self, sealed: &str, binding: &[u8]) -> Option<Vec<u8>> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk::<24>()?;
        XChaCha20Poly1305::new(&self.0.into())
            .decrypt(
                nonce.into(),
                Payload {
                    msg: sealed,
                    aad: binding,
                },
            )
            .ok()
    }
}

pub(crate) fn random_uuid() -> String {
    uuid::Builder::from_random_bytes(Generate::generate())
        .into_uuid()
        .to_string()
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}
