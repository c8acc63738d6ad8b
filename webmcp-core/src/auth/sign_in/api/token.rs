//! The token endpoint, which exchanges a code or a refresh token for new tokens.

use std::time::Duration;

use serde_json::{Value, json};

use super::OAuthError;
use super::client_id::client_id;
use crate::auth::sign_in::client::{ClientMetadata, REGISTERED_PREFIX};
use crate::auth::sign_in::parameters::Parameters;
use crate::auth::sign_in::quota::limit_grants;
use crate::auth::sign_in::records::{
    Loaded, MAX_ATTEMPTS, keeps_changing, log_store_error, now_ms,
};
use crate::auth::sign_in::secret::SecretKind;
use crate::auth::sign_in::server::AuthorizationServer;
use crate::auth::sign_in::stored_grant::StoredGrant;
use crate::auth::sign_in::tokens::{Denial, Tokens, UNKNOWN_REFRESH_TOKEN};
use crate::call::Exchange;
use crate::call::event::{SignInKind, SignInReason};

/// How long an exchange waits for another exchange of the same code, before it takes that one for
/// failed.
const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(2);
const UNKNOWN_GRANT: &str = "the code or token is unknown, expired or revoked";

pub(super) async fn issue<E: Exchange>(
    server: &AuthorizationServer,
    request: &mut E,
) -> Result<Value, OAuthError> {
    let form = Parameters::read_form(request)
        .await
        .map_err(OAuthError::invalid_request)?;
    if !form
        .all("resource")
        .all(|resource| server.is_own_resource(resource))
    {
        return Err(OAuthError::new(
            "invalid_target",
            format!("the only resource is {}", server.resource),
        ));
    }
    let request = TokenRequest {
        server,
        client_id: client_id(request, &form)?,
        form,
    };
    let tokens = match request.required("grant_type")? {
        "authorization_code" => request.exchange_code().await?,
        "refresh_token" => request.refresh().await?,
        _ => {
            return Err(OAuthError::new(
                "unsupported_grant_type",
                "the grant_type must be authorization_code or refresh_token",
            ));
        }
    };
    Ok(json!({
        "access_token": tokens.access,
        "token_type": "Bearer",
        "expires_in": server.lifetimes.access_token.min(server.lifetimes.grant),
        "refresh_token": tokens.refresh,
        "scope": tokens.scopes.join(" "),
    }))
}

struct TokenRequest<'a> {
    server: &'a AuthorizationServer,
    form: Parameters,
    client_id: Option<String>,
}

impl TokenRequest<'_> {
    fn required(&self, name: &'static str) -> Result<&str, OAuthError> {
        self.form
            .required(name)
            .map_err(OAuthError::invalid_request)
    }

    /// Exchanges a code in two writes: the first stores the tokens, and the second uses the code up.
    ///
    /// A write that times out may still commit. If that happens to the first, the client gets no
    /// tokens and can try again. If it happens to the second, the client gets its tokens anyway,
    /// and their first use completes the exchange.
    async fn exchange_code(&self) -> Result<Tokens, OAuthError> {
        let server = self.server;
        let (mut loaded, tokens) = self.start_exchange().await?;
        let finish =
            |grant: &mut StoredGrant| grant.finish_exchange(&tokens, server.lifetimes, now_ms());
        let finished = match server.records.update(&mut loaded, finish).await {
            Ok(Some(true)) => limit_grants(server, &loaded.value.user).await,
            Ok(Some(false)) => {
                return Err(OAuthError::invalid_grant("the code has been used before"));
            }
            Ok(None) => return Err(OAuthError::invalid_grant(UNKNOWN_GRANT)),
            Err(error) => Err(error),
        };
        if let Err(error) = finished {
            log_store_error(&error);
        }
        Ok(tokens)
    }

    async fn start_exchange(&self) -> Result<(Loaded<StoredGrant>, Tokens), OAuthError> {
        let (code, verifier) = (self.required("code")?, self.required("code_verifier")?);
        if !(43..=128).contains(&verifier.len()) {
            return Err(OAuthError::invalid_grant(
                "the code_verifier must have 43 to 128 characters",
            ));
        }
        let redirect_uri = self
            .form
            .optional("redirect_uri")
            .map_err(OAuthError::invalid_request)?;
        if self.client_id.is_none() {
            self.required("client_id")?;
        }
        for _ in 0..MAX_ATTEMPTS {
            let mut loaded = self.load_grant(SecretKind::Code.grant_id(code)).await?;
            let grant = &mut loaded.value;
            let started = grant
                .check_code(code, verifier, redirect_uri)
                .and_then(|()| grant.start_exchange(self.server.lifetimes, now_ms()));
            let tokens = match started {
                Ok(tokens) => tokens,
                Err(denial) => return Err(self.deny(grant, denial).await?),
            };
            if self.server.records.save(&mut loaded).await? {
                return Ok((loaded, tokens));
            }
        }
        Err(keeps_changing().into())
    }

    async fn refresh(&self) -> Result<Tokens, OAuthError> {
        let (server, token) = (self.server, self.required("refresh_token")?);
        let mut loaded = self
            .load_grant(SecretKind::RefreshToken.grant_id(token))
            .await?;
        if !loaded.value.has_issued_refresh_token(token) {
            return Err(self.deny(&loaded.value, UNKNOWN_REFRESH_TOKEN).await?);
        }
        let scopes = self.scopes_for_refresh(&loaded.value)?;
        let mut grant = loaded.value.to_grant();
        grant.scopes.clone_from(&scopes);
        match server.credentials_for(grant).await {
            Ok(Some(_)) => {}
            Ok(None) => {
                return Err(OAuthError::invalid_grant(
                    "the user can no longer use this app",
                ));
            }
            Err(_) => return Err(OAuthError::unavailable()),
        }
        let refresh = |grant: &mut StoredGrant| {
            grant.refresh(token, scopes.clone(), server.lifetimes, now_ms())
        };
        match server.records.update(&mut loaded, refresh).await? {
            Some(Ok(tokens)) => Ok(tokens),
            Some(Err(denial)) => Err(self.deny(&loaded.value, denial).await?),
            None => Err(OAuthError::invalid_grant(UNKNOWN_GRANT)),
        }
    }

    /// Returns the granted scopes that the client asks for. Asking for more is no error, because
    /// clients repeat what they first asked for, even if the user granted less.
    fn scopes_for_refresh(&self, grant: &StoredGrant) -> Result<Vec<String>, OAuthError> {
        let granted = &grant.authorization.scopes;
        let asked = Vec::from_iter(
            granted
                .iter()
                .filter(|scope| self.form.asks_for_scope(scope))
                .cloned(),
        );
        if !asked.is_empty() {
            return Ok(asked);
        }
        if self
            .server
            .scopes
            .iter()
            .any(|scope| self.form.asks_for_scope(&scope.name))
        {
            return Err(OAuthError::new(
                "invalid_scope",
                format!("the user has granted only: {}", granted.join(" ")),
            ));
        }
        Ok(granted.clone())
    }

    /// Loads the grant that a code or token names, if it is this client's and this resource's.
    async fn load_grant(&self, id: Option<&str>) -> Result<Loaded<StoredGrant>, OAuthError> {
        let records = &self.server.records;
        let loaded = match id {
            Some(id) => {
                records
                    .load_when_finished(id, EXCHANGE_TIMEOUT, StoredGrant::is_being_exchanged)
                    .await?
            }
            None => None,
        };
        let Some(loaded) = loaded else {
            return Err(self.unknown_grant().await?);
        };
        let authorization = &loaded.value.authorization;
        if self
            .client_id
            .as_ref()
            .is_some_and(|id| *id != authorization.client_id)
        {
            return Err(OAuthError::invalid_grant(
                "the code or token was issued to another client",
            ));
        }
        if authorization.resource != self.server.resource {
            return Err(OAuthError::invalid_grant(
                "the code or token was issued for another resource",
            ));
        }
        if self.server.end_if_too_old(&loaded.value).await {
            return Err(OAuthError::invalid_grant(UNKNOWN_GRANT));
        }
        Ok(loaded)
    }

    /// Returns the error for a denial, and ends the grant if its code or token was reused.
    async fn deny(&self, grant: &StoredGrant, denial: Denial) -> std::io::Result<OAuthError> {
        if let Denial::Invalid(cause) = denial {
            return Ok(OAuthError::invalid_grant(cause));
        }
        grant
            .subject()
            .emit(SignInKind::TokenReuse, None, &self.server.hooks);
        tracing::warn!(target: "webmcp", { user.id = grant.user, grant_id = grant.id }, "a code or a retired refresh token was used again, so its grant is revoked");
        self.server
            .grants
            .end(grant, SignInReason::TokenReuse)
            .await?;
        Ok(OAuthError::invalid_grant(
            "the code or token has been used before, so the grant is revoked",
        ))
    }

    /// Returns the error for a grant that does not exist. If the store has been replaced, the
    /// client's id is dead too, and only `invalid_client` makes it register again.
    async fn unknown_grant(&self) -> std::io::Result<OAuthError> {
        if let Some(client_id) = &self.client_id
            && client_id.starts_with(REGISTERED_PREFIX)
            && ClientMetadata::from_client_id(client_id, &self.server.records.sealing_key().await?)
                .is_none()
        {
            return Ok(OAuthError::new(
                "invalid_client",
                "the client_id is unknown; register again",
            ));
        }
        Ok(OAuthError::invalid_grant(UNKNOWN_GRANT))
    }
}
