//! An OAuth authorization server on top of the app's own login.
//!
//! Apps use the module `sign_in` of their adapter, which re-exports most of these items.
//!
//! A client finds the server through its metadata and gets a client id (`api`, `client`). The user
//! logs in to the app and allows the client (`pages`), which creates a grant (`stored_grant`). The client
//! exchanges the grant's code for tokens (`api`), and each MCP request is then checked and given
//! the user's credentials (`access`).

mod access;
mod account;
mod api;
mod approval;
mod audit;
mod client;
mod for_calls;
mod format_1;
mod grants;
mod history;
mod links;
mod login_route;
mod next;
mod page_content;
mod pages;
mod parameters;
mod policy;
mod quota;
mod records;
mod routes;
mod secret;
mod server;
mod session;
mod settings;
mod store;
mod stored_grant;
mod tokens;
mod visible;

pub use self::account::IntoUserCredentials;
#[doc(hidden)]
pub use self::account::{Account, UserCredentials};
pub use self::approval::{ApprovalState, Argument};
pub use self::grants::{Grant, GrantPage, Grants};
pub use self::history::RecordedWrite;
pub use self::login_route::LoginRoute;
pub use self::next::checked_next;
pub use self::page_content::{
    AgentsPage, ApprovalPage, ConsentPage, ErrorPage, Link, LoginPage, NoticePage, Page, Scope,
    UploadPage,
};
pub use self::policy::{ConsentDecision, ConsentRequest};
pub(crate) use self::routes::Route;
pub(crate) use self::server::{AuthorizationServer, OAUTH_PATH, USER_PATH};
#[doc(hidden)]
pub use self::settings::SignInSettings;
#[cfg(feature = "postgres")]
pub use self::store::PostgresStore;
#[cfg(feature = "sqlite")]
pub use self::store::SqliteStore;
pub use self::store::{MemoryStore, Record, Selection, Store, StoreError, test_store};
