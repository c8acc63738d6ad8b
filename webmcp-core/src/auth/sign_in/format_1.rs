//! A grant as format 1 of the store has it. It is rewritten in the current format when it changes.

use serde::Deserialize;

use super::tokens::{AccessToken, RetiredTokens, Rotation, TokenHashes};

#[derive(Deserialize)]
pub(super) struct Grant<Authorization> {
    pub(super) id: String,
    pub(super) user: String,
    pub(super) authorization: Authorization,
    pub(super) created_at: i64,
    pub(super) expires_at: i64,
    pub(super) code_hash: String,
    pub(super) tokens: Option<Tokens>,
}

#[derive(Deserialize)]
pub(super) struct Tokens {
    family: String,
    current: Pair,
    previous: Option<Pair>,
}

#[derive(Deserialize)]
struct Pair {
    access: String,
    access_expires_at: i64,
    refresh: String,
}

impl Tokens {
    pub(super) fn upgrade(self, scopes: &[String]) -> TokenHashes {
        let access_token = |pair: &Pair, is_current| AccessToken {
            hash: pair.access.clone(),
            expires_at: pair.access_expires_at.saturating_mul(1000),
            scopes: scopes.to_vec(),
            is_current,
        };
        let mut access = Vec::from_iter(self.previous.iter().map(|pair| access_token(pair, false)));
        access.push(access_token(&self.current, true));
        TokenHashes {
            family: self.family,
            refresh: self.current.refresh,
            access,
            // Format 1 does not say whether the current tokens have arrived, so they may not have.
            rotation: self.previous.map(|pair| Rotation {
                previous: pair.refresh,
                salt: None,
                at: 0,
                other_successor: None,
                is_received: false,
                keeps_token_until: 0,
            }),
            retired: RetiredTokens::default(),
        }
    }
}
