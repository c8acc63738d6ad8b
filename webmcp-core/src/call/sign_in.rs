//! What a call needs from sign-in, and the rules that keep an agent's token and the app's credentials
//! on their own sides of the endpoint.

#![cfg_attr(
    not(feature = "sign-in"),
    allow(dead_code, reason = "only sign-in implements the trait")
)]

use std::fmt;
use std::net::SocketAddr;
use std::panic::RefUnwindSafe;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::confirmation::Confirmation;
use super::event::Outcome;
use super::exchange::{Exchange, Response, text_response};
use crate::error::{Problem, log_error};
use crate::http::header::describes_body;
use crate::http::media::TEXT;
use crate::http::tenant::Tenant;
use crate::http::{Message, header_values};
use crate::seal::Key;
use crate::tool::{Bindings, SignedIn, Tool};

/// The start of every code and token of sign-in. It tells them from the app's own bearer tokens.
pub(crate) const TOKEN_PREFIX: &str = "webmcp_";

/// The response headers that a signed-in client may get from the app's middleware. Any other header
/// could hold a credential, such as a renewed cookie, JWT or CSRF token.
const HARMLESS_HEADERS: &[&str] = &[
    "content-security-policy",
    "referrer-policy",
    "retry-after",
    "strict-transport-security",
    "vary",
    "x-content-type-options",
    "x-frame-options",
    "x-request-id",
];
const HARMLESS_PREFIXES: &[&str] = &[
    "access-control-",
    "cross-origin-",
    "ratelimit",
    "x-ratelimit-",
];

type StoreFuture<'a, T> = BoxFuture<'a, Result<T, StoreFailed>>;

/// The app's authorization server, as a call sees it.
pub(crate) trait SignIn: fmt::Debug + RefUnwindSafe + Send + Sync {
    /// Returns the origin of the app's public URL.
    fn origin(&self) -> &str;

    /// Finds out who a caller is, and gets their credentials from the app's `act_as`.
    fn authenticate<'a>(
        &'a self,
        claim: Claim<'a>,
        tenant: &'a Tenant,
    ) -> BoxFuture<'a, Result<Authenticated, NotAuthenticated>>;

    /// Uses up the user's approval of a call, or else makes sure that a link waits for it.
    fn approval<'a>(&'a self, request: ApprovalRequest<'a>) -> StoreFuture<'a, Verdict>;

    /// Stores a call, and returns the URL of its link.
    fn add_link<'a>(&'a self, link: NewLink<'a>) -> StoreFuture<'a, String>;

    /// Returns the key for an app that has no `state_secret`.
    fn key(&self) -> StoreFuture<'_, Key>;

    /// Records a sealed state as used, for all replicas. Returns false if it has been used before.
    fn use_once<'a>(&'a self, id: &'a str, expires_ms: u64) -> StoreFuture<'a, bool>;

    /// Returns false if a grant has ended.
    fn has_grant<'a>(&'a self, id: &'a str) -> StoreFuture<'a, bool>;

    /// Starts to add a write to its user's history. The receiver is ready when that is over. Returns `None` if
    /// nothing is recorded.
    fn record_write(&self, write: &FinishedWrite<'_>) -> Option<oneshot::Receiver<()>>;

    /// Returns false if another worker of the server at `address` has a store of its own.
    fn shares_store_with_workers(&self, address: SocketAddr) -> bool;
}

/// The error for a store that has failed. Its cause has been logged.
pub(crate) struct StoreFailed;

/// Who a caller says that they are.
#[derive(Clone, Copy)]
pub(crate) enum Claim<'a> {
    AccessToken(&'a str),
    /// The app's own code or a stored link has named the user.
    Given(&'a GivenUser),
}

/// The user and the scopes from `Caller::signed_in`, or from a link.
#[derive(Debug, Clone)]
pub(crate) struct GivenUser {
    pub(crate) id: String,
    pub(crate) scopes: Vec<String>,
    /// The grant that a link belongs to, which must still exist.
    pub(crate) grant_id: Option<String>,
}

pub(crate) struct Authenticated {
    pub(crate) signed_in: SignedIn,
    /// The headers from `act_as`, with their names in lower case.
    pub(crate) headers: Vec<(String, String)>,
}

pub(crate) enum NotAuthenticated {
    InvalidToken(&'static str),
    /// The store or `act_as` has failed, and the cause has been logged.
    Unavailable,
    /// The app's own code has named a scope that the app does not have.
    UnknownScope(String),
}

/// A call that needs the user's approval by link.
pub(crate) struct ApprovalRequest<'a> {
    pub(crate) grant_id: &'a str,
    pub(crate) user: &'a str,
    pub(crate) tenant: &'a Tenant,
    pub(crate) tool: &'a Tool,
    pub(crate) bound: &'a Bindings,
    /// The bytes that tell this call from one with other arguments.
    pub(crate) fingerprint: &'a [u8],
    pub(crate) confirmation: &'a Confirmation,
    pub(crate) timeout: Duration,
}

/// A call whose file is to go through a link.
pub(crate) struct NewLink<'a> {
    pub(crate) agent: &'a SignedIn,
    pub(crate) tenant: &'a Tenant,
    pub(crate) direction: Direction,
    pub(crate) call: &'a LinkedCall,
    pub(crate) lifetime: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Direction {
    Upload,
    Download,
}

/// All that is needed to make an agent's call again, from a request that is trusted with nothing but its file.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LinkedCall {
    pub(crate) tool: String,
    pub(crate) title: String,
    /// The arguments as the agent has sent them, as JSON.
    pub(crate) arguments: String,
    /// The path and the query of the agent's MCP request, and its own headers. The app may choose a tenant by them.
    pub(crate) target: String,
    pub(crate) headers: Vec<(String, Vec<u8>)>,
    /// The values that were bound, as JSON.
    pub(crate) bound: String,
    /// Whether the call needed confirmation and has passed that step, and whether it was the user who said yes.
    pub(crate) has_passed_confirmation: bool,
    pub(crate) is_confirmed: bool,
}

/// A call that may have changed something.
pub(crate) struct FinishedWrite<'a> {
    pub(crate) agent: &'a SignedIn,
    pub(crate) tenant: &'a Tenant,
    pub(crate) tool: &'a Tool,
    /// The method and the path.
    pub(crate) route: &'a str,
    pub(crate) outcome: Outcome,
    pub(crate) status: Option<u16>,
}

/// How a call's approval stands.
pub(crate) enum Verdict {
    Allowed { idempotency_key: String },
    Denied,
    Waiting { link: String },
    TooManyWaiting,
    Revoked,
}

impl NotAuthenticated {
    pub(super) fn into_response<R: Response>(self) -> R {
        match self {
            Self::InvalidToken(cause) => {
                let mut response: R = text_response(401, cause);
                let challenge =
                    format!(r#"Bearer error="invalid_token", error_description="{cause}""#);
                response.append_header("www-authenticate", challenge.as_bytes());
                response
            }
            Self::Unavailable => text_response(
                503,
                "the access token cannot be checked at the moment; try again later",
            ),
            Self::UnknownScope(scope) => text_response(
                500,
                format!(
                    "`Caller::signed_in` names the scope `{scope}`, which this app does not have"
                ),
            ),
        }
    }
}

/// Returns the code or token of sign-in that is in the request's `Authorization` header, under any
/// scheme, so that a token with a wrong scheme does not reach the app.
pub(crate) fn sign_in_token(request: &impl Message) -> Option<&str> {
    header_values(request, "authorization").find_map(|value| {
        let mut words = str::from_utf8(value).ok()?.split_ascii_whitespace();
        words.find(|word| word.starts_with(TOKEN_PREFIX))
    })
}

pub(super) fn has_bearer_token(request: &impl Message, token: &str) -> bool {
    header_values(request, "authorization").any(|value| {
        let parts = str::from_utf8(value)
            .ok()
            .and_then(|value| value.trim().split_once(' '));
        parts.is_some_and(|(scheme, rest)| {
            scheme.eq_ignore_ascii_case("bearer") && rest.trim() == token
        })
    })
}

/// Removes every header that might give a signed-in client one of the app's credentials.
pub(super) fn remove_credentials(response: &mut impl Message) {
    response.remove_headers(|name| {
        !HARMLESS_HEADERS.contains(&name)
            && !HARMLESS_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix))
    });
}

/// Keeps only the status with which the app has refused a signed-in client, because the body may
/// quote a credential.
pub(super) fn reword_refusal(refusal: &mut impl Response) {
    let mut status = refusal.status();
    if status == 401 || (300..400).contains(&status) {
        log_error(&format!(
            "the app does not accept the credentials that `act_as` has returned, and answers {status}; make your auth \
             middleware or extractor accept them"
        ));
        // A 401 would only make the client sign in again, with the same outcome.
        status = 403;
    } else if status == 403 {
        Problem::of_app(
            "the app has answered 403 to an agent that has signed in. If that is your CSRF protection, let it skip \
             requests that have the extension from `act_as`, or have `act_as` return a CSRF token",
        )
        .warn_once();
    }
    remove_credentials(refusal);
    refusal.replace(
        status,
        "the access token is valid, but the app has refused its user's request".into(),
    );
    refusal.append_header("content-type", TEXT.as_bytes());
}

/// Lets a client in a web page read a refusal that the app's CORS layer has not seen, so that it
/// can refresh its token. The endpoint has already checked the origin.
pub(super) fn readable_by<R: Response>(request: &impl Message, mut refusal: R) -> R {
    if let Some(origin) = request.header("origin") {
        refusal.append_header("access-control-allow-origin", origin);
        refusal.append_header("vary", b"Origin");
    }
    refusal
}

/// Turns the app's refusal into a 401 if signing in would help, because clients start sign-in on no
/// other status. Apps also refuse a stranger with a redirect to their login page, or with a CSRF
/// error.
pub(super) fn ask_to_sign_in<E: Exchange>(
    request: &E,
    api_key_headers: &[String],
    refusal: &mut E::Response,
) {
    let has_credentials = request.header("authorization").is_some()
        || api_key_headers
            .iter()
            .any(|name| request.header(name).is_some());
    let would_help = match refusal.status() {
        300..400 => true,
        401 | 429 => false,
        400..500 => !has_credentials,
        _ => false,
    };
    if would_help && request.method() != "OPTIONS" {
        refusal.remove_headers(|name| name == "location" || describes_body(name));
        refusal.replace(401, "sign in to use these tools".into());
        refusal.append_header("content-type", TEXT.as_bytes());
    }
}
