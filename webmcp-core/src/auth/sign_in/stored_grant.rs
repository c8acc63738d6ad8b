//! A grant, which is what one user has allowed one client, and the rules for its code.
//!
//! A grant is a single record. Changing it is therefore atomic, and removing it ends all access.

use serde::{Deserialize, Serialize};

use super::format_1;
use super::records::Stored;
use super::secret::{hash, random_secret};
use super::tokens::{AccessTerms, Denial, TokenHashes, Tokens, UNKNOWN_REFRESH_TOKEN};
use crate::http::tenant::Tenant;

/// How many seconds a client has to exchange its code.
const CODE_LIFETIME: i64 = 300;
/// A grant that is in use is written to the store at most this often.
const LAST_USE_PRECISION_MS: i64 = 60_000;

/// An authorization request that has passed every check.
#[derive(Clone, Serialize, Deserialize)]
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
    pub(super) created_at_ms: i64,
    pub(super) last_used_at_ms: Option<i64>,
    pub(super) expires_at: i64,
    pub(super) code_hash: String,
    /// Whether the user has pressed Allow twice, so that the client may exchange the code twice.
    pub(super) is_code_sent_twice: bool,
    /// The time at which the client got its first tokens. If this is `None` although there are
    /// `tokens`, the exchange is still under way, or has failed after its write.
    pub(super) connected_at_ms: Option<i64>,
    pub(super) tokens: Option<TokenHashes>,
    /// Whether the app has made this grant with `Grants::issue`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_issued: bool,
}

/// How many seconds new tokens are valid for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lifetimes {
    pub(super) access_token: i64,
    pub(super) refresh_token: i64,
    /// How long after consent a grant ends, however much it is used.
    pub(super) grant: i64,
}

impl Lifetimes {
    fn access_terms(self, grant_id: &str, scopes: Vec<String>, now_ms: i64) -> AccessTerms<'_> {
        AccessTerms {
            grant_id,
            scopes,
            expires_at: now_ms.saturating_add(self.access_token.saturating_mul(1000)),
        }
    }

    fn grant_expiry(self, grant: &StoredGrant, now_ms: i64) -> i64 {
        (now_ms / 1000)
            .saturating_add(self.refresh_token)
            .min(self.end_of(grant))
    }

    /// Returns the time in seconds after which no refresh keeps a grant alive.
    pub(super) fn end_of(self, grant: &StoredGrant) -> i64 {
        if grant.is_issued {
            grant.expires_at
        } else {
            (grant.created_at_ms / 1000).saturating_add(self.grant)
        }
    }
}

impl StoredGrant {
    pub(super) fn new(
        id: String,
        code: &str,
        user: String,
        authorization: Authorization,
        now_ms: i64,
    ) -> Self {
        Self {
            id,
            user,
            authorization,
            created_at_ms: now_ms,
            last_used_at_ms: None,
            expires_at: now_ms / 1000 + CODE_LIFETIME,
            code_hash: hash(code),
            is_code_sent_twice: false,
            connected_at_ms: None,
            tokens: None,
            is_issued: false,
        }
    }

    /// Creates a grant that has one access token and nothing else, and returns it with that token.
    pub(super) fn issued(
        id: String,
        user: String,
        authorization: Authorization,
        lifetime: i64,
        now_ms: i64,
    ) -> (Self, String) {
        let expires_at = (now_ms / 1000).saturating_add(lifetime);
        let terms = AccessTerms {
            grant_id: &id,
            scopes: authorization.scopes.clone(),
            expires_at: expires_at.saturating_mul(1000),
        };
        let (hashes, tokens) = TokenHashes::first(terms);
        // Nobody gets the code or the refresh token.
        let grant = Self {
            expires_at,
            connected_at_ms: Some(now_ms),
            tokens: Some(hashes),
            is_issued: true,
            ..Self::new(id, &random_secret(), user, authorization, now_ms)
        };
        (grant, tokens.access)
    }

    /// Returns true if the client has exchanged its code.
    pub(super) fn is_connected(&self) -> bool {
        self.connected_at_ms.is_some()
    }

    pub(super) fn is_being_exchanged(&self) -> bool {
        self.tokens.is_some() && !self.is_connected()
    }

    /// Fails if the request for an exchange does not come from whoever has started the sign-in.
    /// Somebody who has only seen the code can therefore not revoke the grant by sending it.
    pub(super) fn check_code(
        &self,
        code: &str,
        verifier: &str,
        redirect_uri: Option<&str>,
    ) -> Result<(), Denial> {
        if hash(code) != self.code_hash {
            return Err(Denial::Invalid("the code is unknown or has expired"));
        }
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
        Ok(())
    }

    /// Makes the first tokens, in place of any that a failed exchange has left.
    pub(super) fn start_exchange(
        &mut self,
        lifetimes: Lifetimes,
        now_ms: i64,
    ) -> Result<Tokens, Denial> {
        if self.is_connected() && self.is_code_sent_twice {
            return Err(Denial::Invalid("the code has been used before"));
        }
        if self.is_connected() {
            return Err(Denial::Reused);
        }
        let scopes = self.authorization.scopes.clone();
        let (hashes, tokens) = TokenHashes::first(lifetimes.access_terms(&self.id, scopes, now_ms));
        self.tokens = Some(hashes);
        Ok(tokens)
    }

    /// Uses the code up. Returns false if another exchange has replaced these tokens.
    pub(super) fn finish_exchange(
        &mut self,
        tokens: &Tokens,
        lifetimes: Lifetimes,
        now_ms: i64,
    ) -> bool {
        let is_own = self.has_issued_refresh_token(&tokens.refresh);
        if is_own {
            self.connect(lifetimes, now_ms);
        }
        is_own
    }

    fn connect(&mut self, lifetimes: Lifetimes, now_ms: i64) {
        if !self.is_connected() {
            self.connected_at_ms = Some(now_ms);
            self.expires_at = lifetimes.grant_expiry(self, now_ms);
        }
    }

    pub(super) fn refresh(
        &mut self,
        token: &str,
        scopes: Vec<String>,
        lifetimes: Lifetimes,
        now_ms: i64,
    ) -> Result<Tokens, Denial> {
        let hashes = self.tokens.as_mut().ok_or(UNKNOWN_REFRESH_TOKEN)?;
        let tokens = hashes.refresh(
            token,
            lifetimes.access_terms(&self.id, scopes, now_ms),
            now_ms,
        )?;
        self.connect(lifetimes, now_ms);
        self.expires_at = lifetimes.grant_expiry(self, now_ms);
        Ok(tokens)
    }

    pub(super) fn has_issued_refresh_token(&self, token: &str) -> bool {
        self.tokens
            .as_ref()
            .is_some_and(|hashes| hashes.has_issued_refresh_token(token))
    }

    /// Returns the scopes of an access token, if it is valid.
    pub(super) fn scopes_of(&self, token: &str, now_ms: i64) -> Option<&[String]> {
        Some(&self.tokens.as_ref()?.access_token(token, now_ms)?.scopes)
    }

    /// Returns true if this use of an access token must be written to the store. Few are.
    pub(super) fn must_record_use(&self, token: &str, now_ms: i64) -> bool {
        let is_first_receipt = |hashes: &TokenHashes| {
            hashes
                .access_token(token, now_ms)
                .is_some_and(|token| hashes.is_first_receipt(token))
        };
        self.last_used_at_ms
            .is_none_or(|last| now_ms - last >= LAST_USE_PRECISION_MS)
            || self.tokens.as_ref().is_some_and(is_first_receipt)
    }

    pub(super) fn record_use(&mut self, token: &str, lifetimes: Lifetimes, now_ms: i64) {
        if self.scopes_of(token, now_ms).is_some()
            && self.must_record_use(token, now_ms)
            && let Some(hashes) = &mut self.tokens
        {
            hashes.record_use(token, now_ms);
            self.last_used_at_ms = Some(now_ms);
            self.connect(lifetimes, now_ms);
        }
    }

    pub(super) fn revoke_access_token(&mut self, token: &str, now_ms: i64) {
        if let Some(hashes) = &mut self.tokens {
            hashes.revoke_access_token(token, now_ms);
        }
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

    fn from_format_1(json: &str) -> serde_json::Result<Self> {
        let old: format_1::Grant<Authorization> = serde_json::from_str(json)?;
        let created_at_ms = old.created_at.saturating_mul(1000);
        Ok(Self {
            id: old.id,
            user: old.user,
            created_at_ms,
            last_used_at_ms: None,
            expires_at: old.expires_at,
            code_hash: old.code_hash,
            is_code_sent_twice: false,
            connected_at_ms: old.tokens.is_some().then_some(created_at_ms),
            tokens: old
                .tokens
                .map(|tokens| tokens.upgrade(&old.authorization.scopes)),
            authorization: old.authorization,
            is_issued: false,
        })
    }
}
