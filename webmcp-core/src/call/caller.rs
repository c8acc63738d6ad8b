//! The caller whom a test or `serve_stdio` names.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use serde_json::Value;
#[cfg(feature = "ask")]
use serde_json::json;

use super::sign_in::GivenUser;

/// The caller in a test or over stdio, as the provider and the middleware see it.
///
/// Give it to the `call_tool`, `mcp_request` or `serve_stdio` of a finished app.
///
/// ```
/// # use webmcp_axum::Caller;
/// let ada = Caller::new().header("Authorization", "Bearer ada").query("org", "a&b").peer(([10, 0, 0, 1], 4000).into());
/// assert_eq!(ada.query, "org=a%26b");
/// ```
#[derive(Clone, Default)]
#[non_exhaustive]
#[must_use]
pub struct Caller {
    /// The headers that the provider and the tool both get.
    pub headers: Vec<(String, String)>,
    /// The query string that the provider gets, percent-encoded.
    pub query: String,
    /// The peer's address.
    pub peer: Option<SocketAddr>,
    /// The answers for `call_tool`, each with its question's key.
    pub(crate) answers: Vec<(String, Value)>,
    pub(crate) path_parameters: BTreeMap<String, String>,
    pub(crate) given_user: Option<Arc<GivenUser>>,
}

/// Leaves out the query and the values of the headers, which may be credentials.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.headers.iter().map(|(name, _)| name).collect();
        f.debug_struct("Caller")
            .field("headers", &names)
            .field("peer", &self.peer)
            .finish_non_exhaustive()
    }
}

impl Caller {
    /// Creates a caller with no headers, query or address.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a pair to the query that the provider sees.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        form_urlencoded::Serializer::for_suffix(&mut self.query, 0).append_pair(name, value);
        self
    }

    /// Sets a parameter of the path that `WebMcp` is mounted at, such as `org` in `/{org}/mcp`.
    pub fn path_parameter(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.path_parameters.insert(name.into(), value.into());
        self
    }

    /// Makes the caller an agent that this user has allowed these scopes, with no OAuth flow. The
    /// app's `act_as` runs, and the scopes hold as they do for a real token.
    ///
    /// ```
    /// # use webmcp_axum::Caller;
    /// let reader = Caller::new().signed_in("ann", ["read"]);
    /// ```
    #[cfg(feature = "sign-in")]
    pub fn signed_in(
        mut self,
        user: impl ToString,
        scopes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.given_user = Some(Arc::new(GivenUser {
            grant_id: None,
            id: user.to_string(),
            scopes: scopes.into_iter().map(Into::into).collect(),
        }));
        self
    }

    /// Says yes or no when `call_tool` calls a tool that has `confirm`. If you give no answer,
    /// webmcp treats the caller as a client that cannot ask its user, and by default refuses the
    /// call.
    #[cfg(feature = "ask")]
    pub fn confirm(self, is_confirmed: bool) -> Self {
        let key = super::rounds::CONFIRMATION;
        if is_confirmed {
            self.answer(key, json!({ "confirm": true }))
        } else {
            self.decline(key)
        }
    }

    /// Fills in the form with this key when `call_tool` is asked for it. To agree to a URL
    /// question, pass `json!({})`.
    ///
    /// Each answer is used once in a call, so give a key twice if the handler asks twice.
    #[cfg(feature = "ask")]
    pub fn answer(mut self, key: impl Into<String>, content: Value) -> Self {
        self.answers.push((
            key.into(),
            json!({ "action": "accept", "content": content }),
        ));
        self
    }

    /// Declines the question with this key when `call_tool` is asked it.
    #[cfg(feature = "ask")]
    pub fn decline(mut self, key: impl Into<String>) -> Self {
        self.answers
            .push((key.into(), json!({ "action": "decline" })));
        self
    }

    /// Sets the peer's address.
    pub fn peer(mut self, address: SocketAddr) -> Self {
        self.peer = Some(address);
        self
    }
}
