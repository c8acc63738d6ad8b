//! [`actix_web::web`], with routes that take note of their handlers.
//!
//! `web::get().to(handler)` forgets which handler it was given. Import this module and
//! [`App`](crate::App) in place of Actix's, and no line that routes has to change. All that is not
//! about routing is Actix's own.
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

/// Like [`actix_web::web::route`]. A tool has one method, so its attribute may need the option `method`.
pub fn route() -> Route {
    Route::any()
}

/// Like [`actix_web::web::to`].
pub fn to<F: Handler<Args, Output: Responder + 'static>, Args: FromRequest + 'static>(
    handler: F,
) -> Route {
    route().to(handler)
}
