//! Tokens that the app makes for a user, with no consent page.

use std::io;
use std::time::Duration;

use super::Grants;
use crate::auth::sign_in::records::{keeps_changing, now_ms, seconds};
use crate::auth::sign_in::secret::random_id;
use crate::auth::sign_in::stored_grant::{Authorization, StoredGrant};
use crate::auth::sign_in::visible::make_visible;
use crate::call::event::SignInKind;
use crate::error::on_one_line;

/// How many such tokens a user may have. None is ended to make room, so a further one is refused.
const MAX_TOKENS: usize = 1000;
const MAX_NAME_CHARS: usize = 100;

impl Grants {
    /// Makes a named token for a user, for a nightly job or a host that has no OAuth. The caller sends it to the MCP
    /// endpoint as a bearer token.
    ///
    /// The token is returned only this once. It cannot be refreshed, and is listed, audited and revoked like any
    /// other grant. Neither `consent_policy` nor `grant_lifetime` applies. If the endpoint's path has parameters,
    /// call [`in_tenant`](Self::in_tenant) first.
    ///
    /// ```
    /// # use {std::time::Duration, webmcp_axum::sign_in::Grants};
    /// async fn nightly_token(grants: &Grants, user_id: &str) -> std::io::Result<String> {
    ///     grants.issue(user_id, "Nightly backup", ["read"], Duration::from_secs(90 * 86_400)).await
    /// }
    /// ```
    pub async fn issue(
        &self,
        user: &str,
        name: &str,
        scopes: impl IntoIterator<Item = impl Into<String>>,
        lifetime: Duration,
    ) -> io::Result<String> {
        let invalid = |message: String| Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        let mut scopes: Vec<String> = scopes.into_iter().map(Into::into).collect();
        scopes.sort();
        scopes.dedup();
        let (url, app) = self.filter.only_app()?;
        let tenant = self.filter.tenant_for(&url)?;
        let name = make_visible(&on_one_line(name.trim()));
        if user.is_empty() || scopes.is_empty() || seconds(lifetime) < 1 {
            return invalid(
                "a token needs a user, at least one scope, and a lifetime of at least a second"
                    .to_owned(),
            );
        }
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            return invalid(format!(
                "a token's name must have 1 to {MAX_NAME_CHARS} characters"
            ));
        }
        let is_known = |scope: &String| {
            matches!(&**scope, "read" | "write")
                || app
                    .scopes
                    .as_ref()
                    .is_none_or(|known| known.contains(scope))
        };
        if let Some(unknown) = scopes.iter().find(|scope| !is_known(scope)) {
            return invalid(format!("the app has no scope `{unknown}`"));
        }
        let in_all_tenants = Self::of_endpoint(self.records.clone(), &url, app.clone());
        if in_all_tenants
            .readable(user)
            .await?
            .iter()
            .filter(|grant| grant.is_issued)
            .count()
            >= MAX_TOKENS
        {
            return Err(io::Error::new(
                io::ErrorKind::QuotaExceeded,
                format!("the user has {MAX_TOKENS} tokens already; revoke one"),
            ));
        }

        let authorization = Authorization {
            client_id: String::new(),
            client_name: name,
            redirect_uri: String::new(),
            code_challenge: String::new(),
            resource: tenant.fill(&url),
            tenant,
            scopes,
        };
        let (grant, token) = StoredGrant::issued(
            random_id(),
            user.to_owned(),
            authorization,
            seconds(lifetime),
            now_ms(),
        );
        if !self.records.insert(&grant).await? {
            return Err(keeps_changing());
        }
        grant.subject().emit(SignInKind::Issue, None, &app.hooks);
        Ok(token)
    }
}
