/// Bounds the time, since a parser of HTML may take the square of a page's nesting.
const MAX_BYTES: usize = 1 << 20;

/// The text that a reader of the page would see, with headings and lists as in Markdown.
pub(crate) fn readable_text(html: &str) -> String {
    let start = crate::error::start_of(html, MAX_BYTES);
    let config = html2text::config::plain_no_decorate().raw_mode(true).allow_width_overflow().link_footnotes(true);
    match config.string_from_read(start.as_bytes(), 100_000) {
        Ok(text) => text.trim().to_owned(),
        Err(error) => format!("a page that cannot be read as text ({error})"),
    }
}
