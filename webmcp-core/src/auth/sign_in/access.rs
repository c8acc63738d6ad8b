//! Checks the access token of an MCP request, and gets its user's credentials from the app.

use std::panic::AssertUnwindSafe;

use super::account::UserCredentials;
use super::grants::Grant;
use super::records::{Loaded, log_store_error, now, now_ms};
use super::secret::SecretKind;
use super::server::AuthorizationServer;
use super::stored_grant::StoredGrant;
use crate::call::event::SignInReason;
use crate::call::panic::catch_panic;
use crate::call::sign_in::{Authenticated, Claim, GivenUser, NotAuthenticated};
use crate::error::log_error;
use crate::tool::SignedIn;

impl AuthorizationServer {
    pub(super) async fn check_claim(
        &self,
        claim: Claim<'_>,
    ) -> Result<Authenticated, NotAuthenticated> {
        let grant = match claim {
            Claim::AccessToken(token) => self.use_access_token(token).await?,
            Claim::Given(user) => match &user.grant_id {
                Some(id) => self.grant_of_link(id, &user.scopes).await?,
                None => self.grant_for(user)?,
            },
        };
        let credentials = match self.credentials_for(grant.clone()).await {
            Ok(Some(credentials)) => credentials,
            Ok(None) => {
                return Err(NotAuthenticated::InvalidToken(
                    "the user can no longer use this app",
                ));
            }
            Err(ActAsFailed) => return Err(NotAuthenticated::Unavailable),
        };
        let signed_in = SignedIn {
            grant_id: (!matches!(claim, Claim::Given(GivenUser { grant_id: None, .. })))
                .then_some(grant.id),
            user: grant.user,
            client: grant.client,
            client_host: grant.client_host,
            scopes: grant.scopes,
            credential_headers: credentials
                .headers
                .iter()
                .map(|(name, _)| name.clone())
                .collect(),
            extensions: AssertUnwindSafe(credentials.extensions),
        };
        Ok(Authenticated {
            signed_in,
            headers: credentials.headers,
        })
    }

    /// Returns the grant that `act_as` gets for a user from `Caller::signed_in`.
    fn grant_for(&self, user: &GivenUser) -> Result<Grant, NotAuthenticated> {
        // With a misspelt scope, a test that a call is refused would pass for the wrong reason.
        let is_known = |name: &str| {
            matches!(name, "read" | "write") || self.scopes.iter().any(|scope| scope.name == name)
        };
        if let Some(unknown) = user.scopes.iter().find(|name| !is_known(name)) {
            return Err(NotAuthenticated::UnknownScope(unknown.clone()));
        }
        Ok(Grant {
            id: "caller".to_owned(),
            user: user.id.clone(),
            client: "Caller".to_owned(),
            client_host: None,
            return_host: "localhost".to_owned(),
            tenant: self.tenant.decoded(),
            scopes: user.scopes.clone(),
            created_at: now(),
            last_used_at: None,
            is_connected: true,
            is_issued: false,
            expires_at: i64::MAX,
        })
    }

    async fn load_grant(&self, id: &str) -> Result<Option<Loaded<StoredGrant>>, NotAuthenticated> {
        self.records.load(id).await.map_err(|error| {
            log_store_error(&error);
            NotAuthenticated::Unavailable
        })
    }

    /// Returns a grant with only those of its scopes that the link's token had.
    async fn grant_of_link(&self, id: &str, scopes: &[String]) -> Result<Grant, NotAuthenticated> {
        match self.load_grant(id).await? {
            Some(loaded) if !self.end_if_too_old(&loaded.value).await => {
                let mut grant = loaded.value.to_grant();
                grant.scopes.retain(|scope| scopes.contains(scope));
                Ok(grant)
            }
            _ => Err(NotAuthenticated::InvalidToken("the grant has ended")),
        }
    }

    /// Returns the grant of a valid access token, with the token's scopes, and records the use.
    async fn use_access_token(&self, token: &str) -> Result<Grant, NotAuthenticated> {
        let invalid =
            || NotAuthenticated::InvalidToken("the access token is invalid, expired or revoked");
        let grant_id = SecretKind::AccessToken
            .grant_id(token)
            .ok_or_else(invalid)?;
        let mut loaded = self.load_grant(grant_id).await?.ok_or_else(invalid)?;
        let now = now_ms();
        let scopes = loaded
            .value
            .scopes_of(token, now)
            .ok_or_else(invalid)?
            .to_vec();
        if loaded.value.authorization.resource != self.resource {
            return Err(NotAuthenticated::InvalidToken(
                "the access token is for another resource",
            ));
        }
        if self.end_if_too_old(&loaded.value).await {
            return Err(invalid());
        }
        if loaded.value.must_record_use(token, now) {
            let record_use = |grant: &mut StoredGrant| grant.record_use(token, self.lifetimes, now);
            match Box::pin(self.records.update(&mut loaded, record_use)).await {
                Ok(Some(())) => {}
                Ok(None) => return Err(invalid()),
                // The token is valid, so the call goes on.
                Err(error) => log_store_error(&error),
            }
        }
        Ok(Grant {
            scopes,
            ..loaded.value.to_grant()
        })
    }

    /// Returns true for a grant that has outlived `grant_lifetime`, and ends it. Such a grant is from before the
    /// app had that setting, since any other expires in time.
    pub(super) async fn end_if_too_old(&self, grant: &StoredGrant) -> bool {
        let is_too_old = self.lifetimes.end_of(grant) <= now();
        if is_too_old
            && let Err(error) = Box::pin(self.grants.end(grant, SignInReason::Lifetime)).await
        {
            log_store_error(&error);
        }
        is_too_old
    }

    /// Runs the app's `act_as`. Returns `None` if it refuses the user.
    pub(super) async fn credentials_for(
        &self,
        grant: Grant,
    ) -> Result<Option<UserCredentials>, ActAsFailed> {
        let acting = std::pin::pin!(async { (self.act_as)(grant).await });
        let cause = match catch_panic(acting).await {
            Some(Ok(None)) => return Ok(None),
            Some(Ok(Some(credentials))) => match credentials.invalid_header() {
                Some(name) => format!("the header `{name}` has an invalid name or value"),
                None => return Ok(Some(credentials)),
            },
            Some(Err(cause)) => cause,
            None => "it panicked".to_owned(),
        };
        log_error(&format!("`act_as` failed: {cause}"));
        Err(ActAsFailed)
    }
}

/// The error for an `act_as` that has failed. The cause has been logged.
pub(super) struct ActAsFailed;
