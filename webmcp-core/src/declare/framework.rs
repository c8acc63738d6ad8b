/// The framework that an adapter is for.
#[derive(Debug, Clone, Copy, Hash)]
#[non_exhaustive]
pub struct Framework {
    /// Its name, as in `webmcp_axum`.
    pub name: &'static str,
    /// Whether a `Path` tuple may take fewer parameters than the route has.
    #[doc(hidden)]
    pub allows_short_path_tuples: bool,
    /// Whether `Form` reads the query of a GET.
    #[doc(hidden)]
    pub reads_get_form_from_query: bool,
}

impl Framework {
    /// The framework with this name.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            allows_short_path_tuples: false,
            reads_get_form_from_query: false,
        }
    }
}
