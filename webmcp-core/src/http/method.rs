//! Classifies HTTP methods.

/// Returns true if HTTP defines the method as safe, which means that it only reads.
pub(crate) fn is_safe(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS" | "QUERY")
}
