//! The tokens of one grant, and the rules by which refresh tokens rotate.
//!
//! A client refreshes once for each call that gets a 401, so several refreshes with one token are
//! normal. They all get the same new tokens, which are derived from the presented token and a
//! random salt. The store therefore holds only hashes.
//!
//! The slower of those calls find the new token in the client's storage, and refresh with that one.
//! If it rotated too, a still slower call would bring a token that is two rotations old, or would
//! store its tokens over newer ones. So after an expiry, the new refresh token is kept for a while.
//! Where access tokens expire within two minutes, an older token leads to the newest tokens too.
//!
//! All times are in milliseconds since the Unix epoch.

use serde::{Deserialize, Serialize};

use super::secret::{SecretKind, derive_secret, hash, random_secret};

/// How long after a rotation the replaced token counts as a repeat, and not as a stolen token.
const REPEAT_WINDOW: i64 = 2 * 60 * 1000;
/// How many access tokens, and how many retired refresh tokens, a grant remembers.
const MAX_REMEMBERED: usize = 32;

#[derive(Serialize, Deserialize)]
pub(super) struct TokenHashes {
    /// The hash of the part that all refresh tokens of this grant start with. It identifies a
    /// retired token without a list of them.
    pub(super) family: String,
    /// The hash of the current refresh token.
    pub(super) refresh: String,
    /// A rotation does not end these, because a call that is under way may still send one.
    pub(super) access: Vec<AccessToken>,
    /// This is `None` until the first refresh.
    pub(super) rotation: Option<Rotation>,
    pub(super) retired: RetiredTokens,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AccessToken {
    pub(super) hash: String,
    /// This is zero for a token that the client has revoked.
    pub(super) expires_at: i64,
    /// The scopes that the token has, which may be fewer than its grant has.
    pub(super) scopes: Vec<String>,
    /// Whether the token was issued together with the current refresh token.
    pub(super) is_current: bool,
}

/// The refresh that has made the current tokens.
#[derive(Serialize, Deserialize)]
pub(super) struct Rotation {
    /// The hash of the refresh token that was presented.
    pub(super) previous: String,
    /// This is `None` after a refresh in format 1, whose tokens cannot be derived again.
    pub(super) salt: Option<String>,
    /// This is zero after a refresh in format 1, until it has been estimated.
    pub(super) at: i64,
    /// The hash of the token that a refresh in format 1 gave, if a repeat has got another. Both count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) other_successor: Option<String>,
    /// Whether a current access token has been used, which shows that the response has arrived.
    pub(super) is_received: bool,
    /// Until this time, a refresh with the current token does not replace it.
    pub(super) keeps_token_until: i64,
}

/// The refresh tokens before the previous one that were replaced within the [`REPEAT_WINDOW`].
#[derive(Default, Serialize, Deserialize)]
pub(super) struct RetiredTokens {
    /// The oldest comes first.
    tokens: Vec<RetiredToken>,
    /// The time at which the newest token that did not fit into the list was replaced.
    overflowed_at: i64,
}

#[derive(Serialize, Deserialize)]
struct RetiredToken {
    hash: String,
    replaced_at: i64,
    /// The salt of the token's successor, if an expiry has forced the client to replace that one too.
    #[serde(default)]
    salt: Option<String>,
}

/// The tokens for a client, in plain text.
#[derive(Debug, PartialEq)]
pub(super) struct Tokens {
    pub(super) access: String,
    pub(super) refresh: String,
    pub(super) scopes: Vec<String>,
}

/// What a new access token is for.
pub(super) struct AccessTerms<'a> {
    pub(super) grant_id: &'a str,
    pub(super) scopes: Vec<String>,
    pub(super) expires_at: i64,
}

/// Why a grant issues no tokens.
#[derive(Debug, PartialEq)]
pub(super) enum Denial {
    /// The request is wrong for this reason, and the grant stays as it is.
    Invalid(&'static str),
    /// The code or token was valid once. Two parties have it, so the grant must be revoked.
    Reused,
}

pub(super) const UNKNOWN_REFRESH_TOKEN: Denial =
    Denial::Invalid("the refresh token is unknown or has expired");

impl TokenHashes {
    /// Makes a grant's first tokens.
    pub(super) fn first(terms: AccessTerms<'_>) -> (Self, Tokens) {
        let family = SecretKind::RefreshToken.format(terms.grant_id, &random_secret());
        let tokens = Tokens {
            access: SecretKind::AccessToken.format(terms.grant_id, &random_secret()),
            refresh: format!("{family}.{}", random_secret()),
            scopes: terms.scopes,
        };
        let hashes = Self {
            family: hash(&family),
            refresh: hash(&tokens.refresh),
            access: vec![AccessToken::new(&tokens, terms.expires_at)],
            rotation: None,
            retired: RetiredTokens::default(),
        };
        (hashes, tokens)
    }

    pub(super) fn refresh(
        &mut self,
        token: &str,
        terms: AccessTerms<'_>,
        now: i64,
    ) -> Result<Tokens, Denial> {
        let family = self.family_of(token).ok_or(UNKNOWN_REFRESH_TOKEN)?;
        self.estimate_time_of_rotation(terms.expires_at - now, now);
        let mut token = token.to_owned();
        while let Some(salt) = self.retired.salt_after(&hash(&token), now) {
            token = successor(family, &token, salt);
        }
        let follows_expiry = self
            .access
            .iter()
            .any(|token| token.is_current && token.expires_at <= now);
        let (refresh, salt) = match &mut self.rotation {
            Some(rotation) if hash(&token) == self.refresh && now < rotation.keeps_token_until => {
                rotation.is_received = true;
                (
                    token.clone(),
                    rotation.salt.get_or_insert_with(random_secret).clone(),
                )
            }
            _ => {
                let salt = self.salt_for(hash(&token), follows_expiry, now)?;
                if follows_expiry && let Some(rotation) = &mut self.rotation {
                    rotation.keeps_token_until = terms.expires_at.min(rotation.at + REPEAT_WINDOW);
                }
                (successor(family, &token, &salt), salt)
            }
        };
        let access_purpose = format!("access {salt} {}", terms.scopes.join(" "));
        let tokens = Tokens {
            access: SecretKind::AccessToken
                .format(terms.grant_id, &derive_secret(&token, &access_purpose)),
            refresh,
            scopes: terms.scopes,
        };
        self.refresh = hash(&tokens.refresh);
        self.add_access_token(AccessToken::new(&tokens, terms.expires_at), now)?;
        Ok(tokens)
    }

    /// Format 1 has no time of the last refresh, but the access token's expiry shows it.
    fn estimate_time_of_rotation(&mut self, access_lifetime: i64, now: i64) {
        if let Some(rotation) = self.rotation.as_mut().filter(|rotation| rotation.at == 0)
            && let Some(token) = self.access.iter().find(|token| token.is_current)
        {
            rotation.at = now.min(token.expires_at - access_lifetime);
        }
    }

    /// Decides whether the refresh token with this hash may be used, and returns the salt of the
    /// tokens that it gets.
    fn salt_for(
        &mut self,
        token_hash: String,
        follows_expiry: bool,
        now: i64,
    ) -> Result<String, Denial> {
        let other_successor = self
            .rotation
            .as_ref()
            .and_then(|rotation| rotation.other_successor.as_ref());
        if token_hash == self.refresh || Some(&token_hash) == other_successor {
            return Ok(self.rotate(token_hash, follows_expiry, now));
        }
        let Some(rotation) = self
            .rotation
            .as_mut()
            .filter(|rotation| rotation.previous == token_hash)
        else {
            if self.retired.may_contain(&token_hash, now) {
                return Err(Denial::Invalid(
                    "the refresh token has just been replaced; use the newest one",
                ));
            }
            return Err(Denial::Reused);
        };
        if now - rotation.at >= REPEAT_WINDOW {
            if rotation.is_received {
                return Err(Denial::Reused);
            }
            // The response was lost, and this retry may itself be one of several.
            rotation.at = now;
        } else if rotation.salt.is_none() {
            rotation.other_successor = Some(self.refresh.clone());
        }
        Ok(rotation.salt.get_or_insert_with(random_secret).clone())
    }

    /// Makes the current refresh token the previous one, and returns the new salt.
    fn rotate(&mut self, previous: String, follows_expiry: bool, now: i64) -> String {
        let salt = random_secret();
        let rotation = Rotation {
            previous,
            salt: Some(salt.clone()),
            at: now,
            other_successor: None,
            is_received: false,
            keeps_token_until: 0,
        };
        if let Some(older) = self.rotation.replace(rotation) {
            let salt = older.salt.filter(|_| follows_expiry);
            self.retired.add(
                RetiredToken {
                    hash: older.previous,
                    replaced_at: older.at,
                    salt,
                },
                now,
            );
        }
        for token in &mut self.access {
            token.is_current = false;
        }
        salt
    }

    fn add_access_token(&mut self, new: AccessToken, now: i64) -> Result<(), Denial> {
        if let Some(same) = self.access.iter_mut().find(|token| token.hash == new.hash) {
            if same.expires_at == 0 {
                return Err(Denial::Invalid(
                    "the access token that this refresh token gave has been revoked",
                ));
            }
            // The response promises a whole lifetime. Repeats within a second need no write for that.
            if new.expires_at - same.expires_at >= 1000 || same.expires_at <= now + 1000 {
                same.expires_at = new.expires_at;
            }
            return Ok(());
        }
        self.access
            .retain(|token| token.is_current || now < token.expires_at);
        if self.access.len() >= MAX_REMEMBERED {
            self.access.remove(0);
        }
        self.access.push(new);
        Ok(())
    }

    /// Returns true if this grant has issued the refresh token, even if the token is retired.
    pub(super) fn has_issued_refresh_token(&self, token: &str) -> bool {
        self.family_of(token).is_some()
    }

    /// Returns the access token's entry, if the token is valid.
    pub(super) fn access_token(&self, token: &str, now: i64) -> Option<&AccessToken> {
        let token_hash = hash(token);
        self.access
            .iter()
            .find(|own| own.hash == token_hash && now < own.expires_at)
    }

    /// Returns true if a use of this token is the first sign that the last refresh has succeeded.
    pub(super) fn is_first_receipt(&self, token: &AccessToken) -> bool {
        token.is_current
            && self
                .rotation
                .as_ref()
                .is_some_and(|rotation| !rotation.is_received)
    }

    pub(super) fn record_use(&mut self, token: &str, now: i64) {
        let is_current = self
            .access_token(token, now)
            .is_some_and(|token| token.is_current);
        if is_current && let Some(rotation) = &mut self.rotation {
            rotation.is_received = true;
        }
    }

    pub(super) fn revoke_access_token(&mut self, token: &str, now: i64) {
        self.record_use(token, now);
        let token_hash = hash(token);
        for own in self.access.iter_mut().filter(|own| own.hash == token_hash) {
            own.expires_at = 0;
        }
    }

    fn family_of<'a>(&self, refresh_token: &'a str) -> Option<&'a str> {
        let (family, _) = refresh_token.rsplit_once('.')?;
        (hash(family) == self.family).then_some(family)
    }
}

impl AccessToken {
    fn new(tokens: &Tokens, expires_at: i64) -> Self {
        Self {
            hash: hash(&tokens.access),
            expires_at,
            scopes: tokens.scopes.clone(),
            is_current: true,
        }
    }
}

impl RetiredTokens {
    fn add(&mut self, token: RetiredToken, now: i64) {
        self.tokens.push(token);
        self.tokens
            .retain(|token| now - token.replaced_at < REPEAT_WINDOW);
        if self.tokens.len() > MAX_REMEMBERED {
            self.overflowed_at = self.tokens.remove(0).replaced_at;
        }
    }

    fn find(&self, token_hash: &str, now: i64) -> Option<&RetiredToken> {
        self.tokens
            .iter()
            .find(|token| token.hash == token_hash && now - token.replaced_at < REPEAT_WINDOW)
    }

    fn salt_after(&self, token_hash: &str, now: i64) -> Option<&str> {
        self.find(token_hash, now)?.salt.as_deref()
    }

    fn may_contain(&self, token_hash: &str, now: i64) -> bool {
        now - self.overflowed_at < REPEAT_WINDOW || self.find(token_hash, now).is_some()
    }
}

/// Returns the refresh token that replaces `token`.
fn successor(family: &str, token: &str, salt: &str) -> String {
    format!(
        "{family}.{}",
        derive_secret(token, &format!("refresh {salt}"))
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: i64 = 1_800_000_000_000;
    const LATER: i64 = START + REPEAT_WINDOW;
    const LIFETIME: i64 = 10_000;

    fn terms(now: i64) -> AccessTerms<'static> {
        AccessTerms {
            grant_id: "id",
            scopes: vec!["read".to_owned()],
            expires_at: now + LIFETIME,
        }
    }

    fn refresh(hashes: &mut TokenHashes, with: &Tokens, now: i64) -> Result<Tokens, Denial> {
        hashes.refresh(&with.refresh, terms(now), now)
    }

    /// Returns a grant's hashes after one refresh, with its first and second tokens.
    fn refreshed() -> (TokenHashes, Tokens, Tokens) {
        let (mut hashes, first) = TokenHashes::first(terms(START));
        let second = refresh(&mut hashes, &first, START).unwrap();
        (hashes, first, second)
    }

    #[test]
    fn a_repeat_gets_the_same_tokens_for_two_minutes_and_is_reuse_after_that() {
        let (mut hashes, first, second) = refreshed();
        hashes.record_use(&second.access, START);
        assert!(hashes.access_token(&second.access, LATER - 1).is_none());
        assert_eq!(
            refresh(&mut hashes, &first, LATER - 1).as_ref(),
            Ok(&second)
        );
        assert!(hashes.access_token(&second.access, LATER).is_some());
        assert_eq!(refresh(&mut hashes, &first, LATER), Err(Denial::Reused));
    }

    #[test]
    fn a_lost_response_can_be_fetched_much_later_by_several_calls() {
        let (mut hashes, first, second) = refreshed();
        hashes.record_use(&first.access, START);
        let next_day = START + 86_400_000;
        assert_eq!(refresh(&mut hashes, &first, next_day).as_ref(), Ok(&second));
        hashes.record_use(&second.access, next_day);
        assert_eq!(refresh(&mut hashes, &first, next_day + 1), Ok(second));
        assert_eq!(
            refresh(&mut hashes, &first, next_day + REPEAT_WINDOW),
            Err(Denial::Reused)
        );
    }

    #[test]
    fn an_older_token_is_refused_at_first_and_is_reuse_after_two_minutes() {
        for rotations in [1, 2 * MAX_REMEMBERED] {
            let (mut hashes, first, mut newest) = refreshed();
            for _ in 0..rotations {
                newest = refresh(&mut hashes, &newest, START).unwrap();
            }
            assert!(matches!(
                refresh(&mut hashes, &first, LATER - 1),
                Err(Denial::Invalid(_))
            ));
            assert_eq!(refresh(&mut hashes, &first, LATER), Err(Denial::Reused));
            assert!(hashes.access.len().max(hashes.retired.tokens.len()) <= MAX_REMEMBERED);
        }
    }

    #[test]
    fn the_refreshes_after_an_expiry_rotate_once_in_whatever_order_they_come() {
        let (mut hashes, first) = TokenHashes::first(terms(START));
        let expiry = START + LIFETIME;
        let second = refresh(&mut hashes, &first, expiry).unwrap();
        for presented in [&second, &first, &second, &first] {
            let tokens = refresh(&mut hashes, presented, expiry + 1).unwrap();
            assert_eq!(tokens.refresh, second.refresh);
            assert!(hashes.access_token(&tokens.access, expiry + 2).is_some());
        }
        let third = refresh(&mut hashes, &second, expiry + LIFETIME).unwrap();
        assert_ne!(third.refresh, second.refresh);
    }

    #[test]
    fn a_token_that_missed_several_expiries_gets_the_newest_tokens_for_two_minutes() {
        let (mut hashes, first, mut newest) = refreshed();
        for expiries in 1..=3 {
            newest = refresh(&mut hashes, &newest, START + expiries * LIFETIME).unwrap();
        }
        assert_eq!(refresh(&mut hashes, &first, LATER - 1), Ok(newest));
        assert_eq!(refresh(&mut hashes, &first, LATER), Err(Denial::Reused));
    }

    #[test]
    fn a_refresh_in_format_1_can_be_repeated_and_both_successors_work() {
        let in_format_1 = || {
            let (mut hashes, first, second) = refreshed();
            let rotation = hashes.rotation.as_mut().unwrap();
            (rotation.at, rotation.salt) = (0, None);
            hashes.record_use(&second.access, START);
            (hashes, first, second)
        };
        for keeps_first_response in [true, false] {
            let (mut hashes, first, second) = in_format_1();
            let repeated = refresh(&mut hashes, &first, LATER - 1).unwrap();
            let kept = if keeps_first_response {
                second
            } else {
                repeated
            };
            assert!(refresh(&mut hashes, &kept, LATER + REPEAT_WINDOW).is_ok());
        }
        let (mut hashes, first, _) = in_format_1();
        assert_eq!(refresh(&mut hashes, &first, LATER), Err(Denial::Reused));
    }

    #[test]
    fn a_repeat_does_not_revive_a_revoked_access_token() {
        let (mut hashes, first, second) = refreshed();
        hashes.revoke_access_token(&second.access, START);
        assert!(matches!(
            refresh(&mut hashes, &first, START),
            Err(Denial::Invalid(_))
        ));
        assert!(hashes.access_token(&second.access, START).is_none());
        assert!(refresh(&mut hashes, &second, START).is_ok());
    }
}
