//! The app's say in which clients a user may connect, and with which scopes.

use std::collections::BTreeMap;

/// A user's wish to connect a client, which the function given to `SignIn::consent_policy` decides on.
///
/// ```
/// # use webmcp_axum::sign_in::{MemoryStore, SignIn};
/// # let sign_in: SignIn = SignIn::new("https://notes.example", MemoryStore::new());
/// # async fn is_admin(_: &str) -> bool { false }
/// let sign_in = sign_in.consent_policy(async |mut request| {
///     if request.client_host.as_deref() != Some("claude.ai") {
///         return request.deny("Only Claude may connect to this app.");
///     }
///     if !is_admin(&request.user).await {
///         request.scopes.retain(|scope| scope != "admin");
///     }
///     request.allow()
/// });
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ConsentRequest {
    /// The id of the logged-in user.
    pub user: String,
    /// The parameters in the path of the MCP endpoint, such as `org`.
    pub tenant: BTreeMap<String, String>,
    /// The name that the client has given itself. Any client can choose any name, so do not decide by it.
    pub client: String,
    /// The host that publishes the client's metadata document, such as `claude.ai`. It is `None` for a client that
    /// has registered itself.
    pub client_host: Option<String>,
    /// The host that will receive access. It is a loopback address for a program on the user's device.
    pub return_host: String,
    /// The scopes that the client asks for. Remove those that the user may not grant.
    pub scopes: Vec<String>,
}

/// What a `consent_policy` has decided. [`ConsentRequest`] makes one.
#[derive(Debug, Clone)]
#[must_use]
pub struct ConsentDecision(pub(super) Result<Vec<String>, String>);

impl ConsentRequest {
    /// Lets the user decide on the scopes that are left in [`scopes`](Self::scopes).
    pub fn allow(self) -> ConsentDecision {
        ConsentDecision(Ok(self.scopes))
    }

    /// Refuses the client. The user is shown `reason`.
    pub fn deny(self, reason: impl Into<String>) -> ConsentDecision {
        ConsentDecision(Err(reason.into()))
    }
}
