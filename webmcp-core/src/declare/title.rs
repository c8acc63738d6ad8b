//! Derives a tool's title from its description.

/// A line that is at least this long has probably been wrapped.
const WRAPPED_LINE_CHARS: usize = 60;
const ABBREVIATIONS: [&str; 6] = ["e.g.", "i.e.", "etc.", "vs.", "approx.", "incl."];

/// Returns a text's first sentence on one line, or `None` for an empty text.
pub(super) fn first_sentence(text: &str) -> Option<String> {
    let (mut words, mut previous_line) = (Vec::new(), None::<&str>);
    for line in text.trim().lines().map(str::trim) {
        // A short line with no full stop is a heading, unless the next one clearly goes on with it.
        let goes_on = |previous: &str| {
            let starts_block = line.is_empty()
                || line.starts_with(['-', '*', '#', '|'])
                || line.starts_with("```");
            !starts_block
                && (previous.chars().count() >= WRAPPED_LINE_CHARS
                    || line.starts_with(char::is_lowercase))
        };
        if !previous_line.is_none_or(goes_on) {
            break;
        }
        words.extend(line.split_whitespace());
        previous_line = Some(line);
    }
    let ends_sentence = |word: &&str| {
        word.ends_with(['.', '!', '?']) && !ABBREVIATIONS.contains(&word.trim_start_matches('('))
    };
    let sentence = words[..words
        .iter()
        .position(ends_sentence)
        .map_or(words.len(), |last| last + 1)]
        .join(" ");
    sentence.split_inclusive('。').next().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_title_is_one_sentence() {
        for (text, title) in [
            ("Delete a note. This cannot be undone.", "Delete a note."),
            (
                "Find notes by tag, e.g. `v1.2`, or\nby text. Slow.",
                "Find notes by tag, e.g. `v1.2`, or by text.",
            ),
            ("List users\nNeeds an administrator.", "List users"),
            ("List users:\n- by name", "List users:"),
            ("删除笔记。不可撤销。", "删除笔记。"),
        ] {
            assert_eq!(super::first_sentence(text).as_deref(), Some(title));
        }
        assert_eq!(super::first_sentence(" "), None);
    }
}
