/// Whether a `Link` header leads to another page of a list. Others carry hints for browsers.
pub(crate) fn is_paging(link: &str) -> bool {
    // What stands in a URL or in quotes parts nothing.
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
