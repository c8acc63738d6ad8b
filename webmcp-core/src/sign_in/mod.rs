//! An OAuth authorization server on top of the app's own login.
//!
//! Apps use the module `sign_in` of their adapter, which re-exports most of these items.
//!
//! A client finds the server through its metadata and gets a client id (`api`, `client`). The user
//! logs in to the app and allows the client (`pages`), which creates a grant (`grant`). The client
//! exchanges the grant's code for tokens (`api`), and each MCP request is then checked and given
//! the user's credentials (`access`).

mod access;
mod account;
mod adapter_macros;
mod api;
mod approval;
mod client;
mod grant;
mod grants;
mod page;
mod pages;
mod parameters;
mod records;
mod routes;
mod secret;
mod server;
mod settings;
mod store;

pub use self::account::IntoUserCredentials;
#[doc(hidden)]
pub use self::account::{Account, UserCredentials};
pub use self::grants::{Grant, Grants};
pub use self::page::{
    AgentsPage, ApprovalPage, ApprovalState, Argument, ConsentPage, ErrorPage, Link, Page, Scope,
};
pub(crate) use self::routes::SignInRoute;
pub(crate) use self::server::{AuthorizationServer, OAUTH_PATH, USER_PATH};
#[doc(hidden)]
pub use self::settings::SignInSettings;
#[cfg(feature = "postgres")]
pub use self::store::PostgresStore;
#[cfg(feature = "sqlite")]
pub use self::store::SqliteStore;
pub use self::store::{MemoryStore, Record, Selection, Store, StoreError, test_store};
