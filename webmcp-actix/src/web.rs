//! A replacement for [`actix_web::web`] whose routes record their handlers.
//!
//! Actix's `web::get().to(handler)` erases the handler's type. Import this module and
//! [`App`](crate::App) instead of Actix's versions, and your routing code works unchanged.
//! Everything that is not about routing is re-exported from Actix.
//!
//! [`Route`] lacks Actix's methods `service` and `app_data`. To use them, build Actix's own route,
//! and convert it with [`Route::from`].
//!
//! ```
//! use webmcp_actix::{App, WebMcp, web, webmcp_tool};
//!
//! /// List the items.
//! #[webmcp_tool]
//! async fn list() -> web::Json<Vec<u32>> {
//!     web::Json(vec![1, 2])
//! }
//!
//! fn routes(config: &mut web::ServiceConfig) {
//!     config.service(web::scope("/v1").route("/items", web::get().to(list)));
//! }
//!
//! let app = webmcp_actix::finish(App::new().service(WebMcp::new().mcp("/mcp")).configure(routes));
//! ```

#[doc(no_inline)]
pub use actix_web::web::*;
use actix_web::{FromRequest, Handler, Responder};

pub use crate::routing::{Resource, Route, delete, get, head, method, patch, post, put, trace};
pub use crate::wrappers::{Scope, ServiceConfig, scope};

/// Like [`actix_web::web::resource`].
pub fn resource(path: impl actix_router::IntoPatterns) -> Resource {
    Resource::new(path)
}

/// Like [`actix_web::web::route`]. A tool has exactly one method, so you may need to set the
/// `method` option in the handler's `#[webmcp_tool]` attribute.
pub fn route() -> Route {
    Route::any()
}

/// Like [`actix_web::web::to`].
pub fn to<F: Handler<Args, Output: Responder + 'static>, Args: FromRequest + 'static>(
    handler: F,
) -> Route {
    route().to(handler)
}
