//! The audit events of sign-in. They hold no tokens and no arguments.

use super::client::document_host;
use super::stored_grant::Authorization;
use crate::http::tenant::Tenant;

#[derive(Clone, Copy)]
pub(super) enum Event<'a> {
    /// The user has allowed a client to connect.
    Consent,
    /// The user has not allowed a client to connect, or has not allowed one call of this tool.
    Denial {
        tool: Option<&'a str>,
    },
    /// The user has allowed one call of this tool.
    Approval {
        tool: &'a str,
    },
    Revocation(RevocationReason),
    /// A code or a retired refresh token was used again.
    TokenReuse,
}

/// Who or what has ended a grant.
#[derive(Clone, Copy)]
pub(super) enum RevocationReason {
    User,
    App,
    Client,
    TokenReuse,
    /// The user had too many grants.
    Limit,
}

/// Whom an event is about.
pub(super) struct Subject<'a> {
    pub(super) user: &'a str,
    /// This is `None` for a denied consent, which makes no grant.
    pub(super) grant_id: Option<&'a str>,
    pub(super) tenant: &'a Tenant,
    /// This is `None` for a grant in a newer format.
    pub(super) authorization: Option<&'a Authorization>,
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
        }
    }
}

impl Event<'_> {
    pub(super) fn emit(self, subject: &Subject<'_>) {
        let (event, tool, reason) = match self {
            Self::Consent => ("consent", None, None),
            Self::Denial { tool } => ("denial", tool, None),
            Self::Approval { tool } => ("approval", Some(tool), None),
            Self::Revocation(reason) => ("revocation", None, Some(reason.as_str())),
            Self::TokenReuse => ("token_reuse", None, None),
        };
        let authorization = subject.authorization;
        tracing::event!(
            name: "webmcp.audit.sign_in",
            target: "webmcp::audit",
            tracing::Level::INFO,
            {
                event,
                reason,
                gen_ai.tool.name = tool,
                user.id = subject.user,
                client = authorization.map(|authorization| &*authorization.client_name),
                client_host = authorization.and_then(|authorization| document_host(&authorization.client_id)),
                grant_id = subject.grant_id,
                tenant = subject.tenant.for_log(),
                scopes = authorization.map(|authorization| authorization.scopes.join(" ")),
            },
            "agent sign-in"
        );
    }
}

impl RevocationReason {
    fn as_str(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::App => "app",
            Self::Client => "client",
            Self::TokenReuse => "token_reuse",
            Self::Limit => "limit",
        }
    }
}
