//! Recognizes pagination in `Link` headers.

/// Returns true if a `Link` header points to another page of a list. Other `Link` headers carry
/// hints for browsers.
pub(crate) fn is_paging(link: &str) -> bool {
    // A `;` or `,` inside a URL or inside quotes is not a separator.
    let mut closer = None;
    let parameters = link.split(move |mark| {
        match (closer, mark) {
            (None, '<') => closer = Some('>'),
            (None, '"') => closer = Some('"'),
            (None, ';' | ',') => return true,
            _ => closer = closer.filter(|closer| *closer != mark),
        }
        false
    });
    let pairs = parameters.filter_map(|parameter| parameter.split_once('='));
    let relations = pairs.filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"));
    relations
        .flat_map(|(_, words)| words.split(['"', ' ']))
        .any(|word| {
            matches!(
                &*word.to_ascii_lowercase(),
                "next" | "prev" | "previous" | "first" | "last"
            )
        })
}
