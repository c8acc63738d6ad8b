//! Helpers for paths without parameters, such as request paths and the paths in an app's config.

/// Splits a request target into the path and the query. The query keeps its `?`.
pub(crate) fn split_query(target: &str) -> (&str, &str) {
    target.split_at(target.find('?').unwrap_or(target.len()))
}

/// Normalizes `agent`, `/agent` and `/agent/` to `/agent`. The root becomes the empty string.
pub(crate) fn tidy_path(path: &str) -> String {
    match path.trim().trim_matches('/') {
        "" => String::new(),
        path => format!("/{path}"),
    }
}

/// Returns true if a path from [`tidy_path`] means the same to every router and in every URL.
pub(crate) fn is_literal_path(path: &str) -> bool {
    path.split('/').skip(1).all(is_literal_segment)
}

pub(super) fn is_literal_segment(segment: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~@+".contains(&byte);
    !matches!(segment, "" | "." | "..") && segment.bytes().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_taken_as_people_write_it() {
        assert_eq!(
            ["a/b", " /a/b/ ", "/", ""].map(tidy_path),
            ["/a/b", "/a/b", "", ""]
        );
    }

    #[test]
    fn a_literal_path_has_nothing_that_a_router_or_a_url_would_read() {
        assert!(["", "/a-b/v1.2/~c"].into_iter().all(is_literal_path));
        assert!(
            !["/{a}", "/a//b", "/a/..", "/a b", "/a%2Fb", "/a?b", "/é"]
                .into_iter()
                .any(is_literal_path)
        );
    }
}
