//! Paths with no parameters, as an app writes them in its settings.

/// `agent`, `/agent` and `/agent/` all mean `/agent`. The root is the empty path.
pub(crate) fn tidy_path(path: &str) -> String {
    match path.trim().trim_matches('/') {
        "" => String::new(),
        path => format!("/{path}"),
    }
}

/// Whether a tidy path reads the same to every router and in every URL.
pub(crate) fn is_literal_path(path: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~@+".contains(&byte);
    path.split('/').skip(1).all(|segment| !matches!(segment, "" | "." | "..") && segment.bytes().all(is_plain))
}
