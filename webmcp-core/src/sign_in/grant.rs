//! A grant, which is what one user has allowed one client, and the rules for its code and tokens.
//!
//! A grant is a single record. Changing it is therefore atomic, and removing it ends all access.

use serde::{Deserialize, Serialize};

use super::records::Stored;
use super::secret::{SecretKind, hash, random_id, random_secret};
use crate::http::tenant::Tenant;

/// How many seconds a client has to exchange its code.
const CODE_LIFETIME: i64 = 300;

/// An authorization request that has passed every check.
#[derive(Serialize, Deserialize)]
pub(super) struct Authorization {
    pub(super) client_id: String,
    pub(super) client_name: String,
    pub(super) redirect_uri: String,
    pub(super) code_challenge: String,
    /// The URL of the MCP endpoint that the tokens are for.
    pub(super) resource: String,
    #[serde(default, skip_serializing_if = "Tenant::is_empty")]
    pub(super) tenant: Tenant,
    pub(super) scopes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredGrant {
    pub(super) id: String,
    pub(super) user: String,
    pub(super) authorization: Authorization,
    pub(super) created_at: i64,
    expires_at: i64,
    code_hash: String,
    /// This is `None` until the code has been exchanged.
    tokens: Option<TokenHashes>,
}

#[derive(Serialize, Deserialize)]
struct TokenHashes {
    /// The hash of the part that all refresh tokens of this grant start with. It identifies a
    /// retired token without a list of them.
    family: String,
    current: HashedPair,
    /// The pair before `current`. It stays valid until the current refresh token is used, because
    /// the client may never have received that one.
    previous: Option<HashedPair>,
}

#[derive(Clone, Serialize, Deserialize)]
struct HashedPair {
    access: String,
    access_expires_at: i64,
    refresh: String,
}

/// How many seconds new tokens are valid for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lifetimes {
    pub(super) access_token: i64,
    pub(super) refresh_token: i64,
}

pub(super) struct Tokens {
    pub(super) access: String,
    pub(super) refresh: String,
}

/// Why a grant issues no tokens.
pub(super) enum Denial {
    /// The request is wrong for this reason, and the grant stays as it is.
    Invalid(&'static str),
    /// The code or token was valid once. Two parties have it, so the grant must be revoked.
    Reused,
}

impl StoredGrant {
    /// Creates a grant, and returns it with its authorization code.
    pub(super) fn new(user: String, authorization: Authorization, now: i64) -> (Self, String) {
        let id = random_id();
        let code = SecretKind::Code.generate(&id);
        let grant = Self {
            id,
            user,
            authorization,
            created_at: now,
            expires_at: now + CODE_LIFETIME,
            code_hash: hash(&code),
            tokens: None,
        };
        (grant, code)
    }

    /// Returns true if the client has exchanged its code.
    pub(super) fn is_connected(&self) -> bool {
        self.tokens.is_some()
    }

    pub(super) fn exchange_code(
        &mut self,
        code: &str,
        verifier: &str,
        redirect_uri: Option<&str>,
        lifetimes: Lifetimes,
        now: i64,
    ) -> Result<Tokens, Denial> {
        if hash(code) != self.code_hash {
            return Err(Denial::Invalid("the code is unknown or has expired"));
        }
        // These checks come first, so that somebody who has only seen the code cannot revoke the
        // grant by sending it.
        if hash(verifier) != self.authorization.code_challenge {
            return Err(Denial::Invalid(
                "the code_verifier does not match the code_challenge",
            ));
        }
        if redirect_uri.is_some_and(|uri| uri != self.authorization.redirect_uri) {
            return Err(Denial::Invalid(
                "the redirect_uri differs from the one that the code was sent to",
            ));
        }
        if self.is_connected() {
            return Err(Denial::Reused);
        }
        let family = SecretKind::RefreshToken.generate(&self.id);
        Ok(self.issue(&family, None, lifetimes, now))
    }

    pub(super) fn refresh(
        &mut self,
        token: &str,
        lifetimes: Lifetimes,
        now: i64,
    ) -> Result<Tokens, Denial> {
        let (Some(family), Some(tokens)) = (self.family_of(token), &self.tokens) else {
            return Err(Denial::Invalid(
                "the refresh token is unknown or has expired",
            ));
        };
        let token_hash = hash(token);
        // If the previous token is used again, the new pair replaces its earlier successor.
        let used = tokens.pairs().find(|pair| pair.refresh == token_hash);
        let used = used.ok_or(Denial::Reused)?.clone();
        Ok(self.issue(family, Some(used), lifetimes, now))
    }

    /// Returns true if this grant has issued the refresh token, even if the token is retired.
    pub(super) fn has_issued_refresh_token(&self, token: &str) -> bool {
        self.family_of(token).is_some()
    }

    pub(super) fn accepts_access_token(&self, token: &str, now: i64) -> bool {
        let token_hash = hash(token);
        let mut pairs = self.tokens.iter().flat_map(TokenHashes::pairs);
        pairs.any(|pair| pair.access == token_hash && now < pair.access_expires_at)
    }

    pub(super) fn revoke_access_token(&mut self, token: &str) {
        let Some(tokens) = &mut self.tokens else {
            return;
        };
        let token_hash = hash(token);
        for pair in std::iter::once(&mut tokens.current).chain(&mut tokens.previous) {
            if pair.access == token_hash {
                pair.access_expires_at = 0;
            }
        }
    }

    fn family_of<'a>(&self, refresh_token: &'a str) -> Option<&'a str> {
        let (family, _) = refresh_token.rsplit_once('.')?;
        (hash(family) == self.tokens.as_ref()?.family).then_some(family)
    }

    fn issue(
        &mut self,
        family: &str,
        previous: Option<HashedPair>,
        lifetimes: Lifetimes,
        now: i64,
    ) -> Tokens {
        let tokens = Tokens {
            access: SecretKind::AccessToken.generate(&self.id),
            refresh: format!("{family}.{}", random_secret()),
        };
        let current = HashedPair {
            access: hash(&tokens.access),
            access_expires_at: now.saturating_add(lifetimes.access_token),
            refresh: hash(&tokens.refresh),
        };
        self.tokens = Some(TokenHashes {
            family: hash(family),
            current,
            previous,
        });
        self.expires_at = now.saturating_add(lifetimes.refresh_token);
        tokens
    }
}

impl TokenHashes {
    fn pairs(&self) -> impl Iterator<Item = &HashedPair> {
        std::iter::once(&self.current).chain(&self.previous)
    }
}

impl Stored for StoredGrant {
    const KEY_PREFIX: &str = "grant:";

    fn id(&self) -> &str {
        &self.id
    }

    fn user(&self) -> &str {
        &self.user
    }

    fn expires_at(&self) -> i64 {
        self.expires_at
    }
}
