//! Paths with no parameters: those of requests, and those that an app writes in its settings.

/// The path, and the query with its `?`.
pub(crate) fn split_query(target: &str) -> (&str, &str) {
    target.split_at(target.find('?').unwrap_or(target.len()))
}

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
    path.split('/')
        .skip(1)
        .all(|segment| !matches!(segment, "" | "." | "..") && segment.bytes().all(is_plain))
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
