//! Describes the web framework that an adapter supports.

/// The web framework that an adapter supports.
#[derive(Debug, Clone, Copy, Hash)]
#[non_exhaustive]
pub struct Framework {
    /// The framework's name as it appears in the adapter's crate name, such as `axum` in
    /// `webmcp_axum`.
    pub name: &'static str,
    /// Whether a `Path` tuple may take fewer parameters than the route has.
    #[doc(hidden)]
    pub allows_short_path_tuples: bool,
    /// Whether `Form` reads the query of a GET.
    #[doc(hidden)]
    pub reads_get_form_from_query: bool,
}

impl Framework {
    /// Creates a framework with the given name.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            allows_short_path_tuples: false,
            reads_get_form_from_query: false,
        }
    }
}
