//! The interface through which start-up inspects an app's routes and middleware.

use crate::catalogue::Middleware;
use crate::http::template::Template;

/// Information that an adapter provides about the routes of the finished app.
pub trait Routes {
    /// Returns the route that serves `method` on a path of this [shape](Template::shape), in the
    /// framework's own syntax. Implementations must not run any of the app's code.
    fn locate(&self, method: &str, path: &Template) -> Option<Template>;

    /// Returns the route that serves `method` on all paths of a template that [`locate`](Self::locate) does not
    /// find, such as `/read/{variant}` for `/read/GetStack`.
    fn covering(&self, _method: &str, _path: &Template) -> Option<Template> {
        None
    }

    /// Returns the paths of all routes, so that a page's link to `/projects/new` is not taken for one to `/projects/{id}`.
    fn paths(&self) -> Vec<Template> {
        Vec::new()
    }

    /// Returns a route with parameters that matches this path, such as `/{slug}` for `/agent`.
    fn taking(&self, path: &str) -> Option<Template>;

    /// Returns the middleware on a route that does not also cover the list of tools.
    fn middleware_beyond_list(&self, method: &str, path: &Template) -> Vec<Middleware>;
}
