use crate::http::template::Template;

/// What an adapter can tell about the finished app's routes.
pub trait Routes {
    /// The route that serves `method` on a path of this [shape](Template::shape), as the framework
    /// spells it. None of the app's own code may run to find out.
    fn locate(&self, method: &str, path: &Template) -> Option<Template>;

    /// The route that takes a GET for this very path, such as `/{slug}` for `/agent`.
    fn taking(&self, _path: &str) -> Option<Template> {
        None
    }

    /// The type names of the layers on a route that do not also cover the tool list.
    fn layers_beyond_list(&self, _method: &str, _path: &Template) -> Vec<&'static str> {
        Vec::new()
    }
}
