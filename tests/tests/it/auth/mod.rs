//! Who may do what: scopes, tenants and sign-in.

mod callers;
mod grants;
mod scopes;
mod sign_in;
mod tenants;
