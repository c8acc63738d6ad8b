//! Emits the audit events of sign-in. They hold no tokens and no arguments.

use super::client::document_host;
use super::stored_grant::Authorization;
use crate::call::event::{Event, Hooks, SignInEvent, SignInKind, SignInReason};
use crate::http::tenant::Tenant;

/// Whom an event is about.
pub(super) struct Subject<'a> {
    pub(super) user: &'a str,
    /// This is `None` for a denied consent, which makes no grant.
    pub(super) grant_id: Option<&'a str>,
    pub(super) tenant: &'a Tenant,
    /// This is `None` for a grant in a newer format.
    pub(super) authorization: Option<&'a Authorization>,
    /// The tool whose call the user has allowed or denied.
    pub(super) tool: Option<&'a str>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        user: &'a str,
        grant_id: Option<&'a str>,
        authorization: &'a Authorization,
    ) -> Self {
        Self {
            user,
            grant_id,
            tenant: &authorization.tenant,
            authorization: Some(authorization),
            tool: None,
        }
    }

    pub(super) fn emit(&self, kind: SignInKind, reason: Option<SignInReason>, hooks: &Hooks) {
        let client = self
            .authorization
            .map(|authorization| &*authorization.client_name);
        let client_host = self
            .authorization
            .and_then(|authorization| document_host(&authorization.client_id));
        let scopes = self
            .authorization
            .map(|authorization| &authorization.scopes);
        tracing::event!(
            name: "webmcp.audit.sign_in",
            target: "webmcp::audit",
            tracing::Level::INFO,
            {
                event = kind.as_str(),
                reason = reason.map(SignInReason::as_str),
                gen_ai.tool.name = self.tool,
                user.id = self.user,
                client,
                client_host,
                grant_id = self.grant_id,
                tenant = self.tenant.for_log(),
                scopes = scopes.map(|scopes| scopes.join(" ")),
            },
            "agent sign-in"
        );
        hooks.notify(|| {
            Event::SignIn(SignInEvent {
                kind,
                reason,
                user: self.user.to_owned(),
                grant_id: self.grant_id.map(str::to_owned),
                tenant: self.tenant.decoded(),
                client: client.map(str::to_owned),
                client_host,
                scopes: scopes.cloned().unwrap_or_default(),
                tool: self.tool.map(str::to_owned),
            })
        });
    }
}
