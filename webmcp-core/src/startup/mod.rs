//! Start-up, which turns an app's routes and settings into a [`Site`](crate::site::Site), or reports
//! all of their errors.

mod auth;
mod collect;
mod directories;
mod discover;
#[cfg(feature = "openapi")]
mod documents;
#[cfg(feature = "openapi")]
mod drift;
mod route_choice;
mod routes;
mod settings;
mod setup;
#[cfg(feature = "sign-in")]
mod sign_in;
mod tenants;
mod validate;
mod views;

pub use self::routes::Routes;
pub use self::settings::{OwnRoute, Settings};
pub use self::setup::Setup;
