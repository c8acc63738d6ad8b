//! What is particular to one framework, and routers that the app does not build itself.

mod actix;
mod actix_connection;
mod actix_imports;
mod any_router;
mod router;
