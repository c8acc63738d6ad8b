//! The content of the pages that users see.

use std::collections::BTreeMap;

use serde::Serialize;

use super::approval::{ApprovalState, Argument};
use super::grants::Grant;
use super::history::RecordedWrite;
use super::records::log_store_error;

/// A page of sign-in, which a function given to `SignIn::render` can turn into HTML.
///
/// Every form must use the method `post`, have no `action`, and have the page's `form_token` in a
/// hidden field of that name.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "page", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Page {
    /// Asks the user whether an agent may connect.
    Consent(ConsentPage),
    /// Lists the user's connected agents.
    Agents(AgentsPage),
    /// Asks the user whether one call may run.
    Approval(ApprovalPage),
    /// Asks for a name and a password, if `SignIn` has a `login_route`.
    Login(LoginPage),
    /// Asks for the file of an upload link.
    Upload(UploadPage),
    /// Says that a form has been sent before, and what became of it.
    Notice(NoticePage),
    /// Says why a request was refused.
    Error(ErrorPage),
}

/// The page that asks the user whether an agent may connect.
///
/// Its form sends a field `scope` for each scope that the user grants, and the field `decision`
/// with the value `allow` or `deny`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ConsentPage {
    /// The name from `server_info`, or else the app's host.
    pub app: String,
    /// The name of the logged-in user.
    pub user: String,
    /// The parameters in the path of the MCP endpoint, such as `org`. The page must show them.
    pub tenant: BTreeMap<String, String>,
    /// The name that the client has given itself. A client can choose any name.
    pub client: String,
    /// The host that publishes the client's name. It is `None` for a client that registered itself.
    pub client_host: Option<String>,
    /// The host that will receive access. The page must show it.
    pub return_host: String,
    /// Whether access goes to a program on the user's own device, which could be any program.
    pub returns_to_device: bool,
    /// Whether access goes to whichever program opens links with the scheme of `return_host`. That
    /// program need not keep it on the user's device.
    pub has_private_scheme: bool,
    /// The scopes that the client asks for.
    pub scopes: Vec<Scope>,
    /// The names of the scopes that the form has ticked at first. These are at most `read` and `write`.
    pub ticked_scopes: Vec<String>,
    /// Whether the user has connected this client before, or one that they could not tell from it.
    pub is_already_connected: bool,
    /// The address of the page of connected agents.
    pub agents_url: String,
    /// The address of the login page, for a user who is logged in to the wrong account.
    pub switch_user_url: String,
    /// The value for the form's hidden field.
    pub form_token: String,
}

/// The page that lists the user's connected agents.
///
/// Its form sends the field `revoke` with the id of a grant.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AgentsPage {
    /// The name from `server_info`, or else the app's host.
    pub app: String,
    /// The name of the logged-in user.
    pub user: String,
    /// The parameters in the path of the MCP endpoint, such as `org`. The page must show them.
    pub tenant: BTreeMap<String, String>,
    /// What the user's last revocation did, if they have just made one.
    pub notice: Option<String>,
    /// The user's grants, newest first.
    pub grants: Vec<Grant>,
    /// The recent writes of the user's agents, newest first, including those of agents that have been revoked.
    pub history: Vec<RecordedWrite>,
    /// The description of every scope that the grants have.
    pub scopes: Vec<Scope>,
    /// The address of the login page, for a user who is logged in to the wrong account.
    pub switch_user_url: String,
    /// The value for the form's hidden field.
    pub form_token: String,
}

/// The page that asks the user whether one call may run.
///
/// While the state is `Waiting`, its form sends the field `decision` with the value `allow` or
/// `deny`. While the state is `Allowed`, `deny` withdraws the approval.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ApprovalPage {
    /// The name from `server_info`, or else the app's host.
    pub app: String,
    /// The name of the logged-in user.
    pub user: String,
    /// The parameters in the path of the MCP endpoint, such as `org`. The page must show them.
    pub tenant: BTreeMap<String, String>,
    /// The name that the client has given itself.
    pub client: String,
    /// The host that publishes the client's name. It is `None` for a client that registered itself.
    pub client_host: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// The tool's title.
    pub title: String,
    /// The question of the option `confirm`.
    pub question: String,
    /// Every argument of the call, uncut. The list is empty once the agent has had the decision.
    pub arguments: Vec<Argument>,
    /// What the user has decided.
    pub state: ApprovalState,
    /// The address of the login page, for a user who is logged in to the wrong account.
    pub switch_user_url: String,
    /// The value for the form's hidden field.
    pub form_token: String,
}

/// The page that asks for a name and a password.
///
/// Its form sends the fields `name` and `password`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LoginPage {
    /// The name from `server_info`, or else the app's host.
    pub app: String,
    /// The parameters in the path of the MCP endpoint, such as `org`.
    pub tenant: BTreeMap<String, String>,
    /// Whether the login route takes an email address as the name.
    pub wants_email: bool,
    /// The name of the attempt that has failed, to fill the form with.
    pub name: String,
    /// Why the last attempt has failed.
    pub failure: Option<String>,
    /// The HTTP status of the response.
    pub status: u16,
    /// The value for the form's hidden field.
    pub form_token: String,
}

/// The page that asks for the file of an upload link. Anybody who has the link may see it.
///
/// It has no form. A script must send the file as the body of a `PUT` to the page's own address.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UploadPage {
    /// The name from `server_info`, or else the app's host.
    pub app: String,
    /// The parameters in the path of the MCP endpoint, such as `org`. The page must show them.
    pub tenant: BTreeMap<String, String>,
    /// The name that the client has given itself.
    pub client: String,
    /// The host that publishes the client's name. It is `None` for a client that registered itself.
    pub client_host: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// The tool's title.
    pub title: String,
    /// Every argument of the call, uncut.
    pub arguments: Vec<Argument>,
}

/// The page that says what became of a consent form which the user has sent before.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct NoticePage {
    /// The page's heading.
    pub title: String,
    /// One or two sentences for the user.
    pub message: String,
    /// Where the user can go from here.
    pub link: Option<Link>,
}

/// The page that says why a request was refused.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ErrorPage {
    /// The HTTP status of the response.
    pub status: u16,
    /// One or two sentences for the user.
    pub message: String,
    /// Where the user can go from here.
    pub link: Option<Link>,
}

/// A link on a [`NoticePage`] or an [`ErrorPage`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// The link's text.
    pub text: String,
    /// The link's target.
    pub url: String,
}

/// A scope, with the words that tell users what it allows.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Scope {
    /// The name in OAuth requests, such as `read`.
    pub name: String,
    /// What the scope allows, such as "See your data".
    pub description: String,
}

impl ErrorPage {
    pub(super) fn new(status: u16, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            link: None,
        }
    }

    pub(super) fn with_link(self, text: impl Into<String>, url: String) -> Self {
        Self {
            link: Some(Link {
                text: text.into(),
                url,
            }),
            ..self
        }
    }
}

/// Only the store fails with an I/O error.
#[doc(hidden)]
impl From<std::io::Error> for ErrorPage {
    fn from(error: std::io::Error) -> Self {
        log_store_error(&error);
        Self::new(
            503,
            "Sign-in is not available at the moment. Try again later.",
        )
    }
}
