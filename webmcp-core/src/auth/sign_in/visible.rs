//! Makes an agent's text safe for a user to judge.

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory};
use icu_properties::{CodePointMapData, CodePointSetData};

/// Writes each character that a page would hide, or that would reorder its text, as an escape.
pub(super) fn make_visible(text: &str) -> String {
    let mut visible = String::with_capacity(text.len());
    for character in text.chars() {
        if is_invisible(character) {
            visible.extend(character.escape_unicode());
        } else {
            visible.push(character);
        }
    }
    visible
}

fn is_invisible(character: char) -> bool {
    use GeneralCategory::{
        Control, Format, LineSeparator, ParagraphSeparator, PrivateUse, SpaceSeparator, Unassigned,
    };

    // Unicode counts these as symbols or marks, but fonts draw nothing for them.
    const BLANKS: [char; 4] = ['\u{2800}', '\u{fffc}', '\u{16fe4}', '\u{1d159}'];
    match CodePointMapData::<GeneralCategory>::new().get(character) {
        Control | Format | LineSeparator | ParagraphSeparator | PrivateUse | Unassigned => true,
        SpaceSeparator => character != ' ',
        _ => {
            CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
                || BLANKS.contains(&character)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::make_visible;

    #[test]
    fn invisible_characters_are_escaped_and_every_script_is_kept() {
        for hidden in "\0\u{a0}\u{ad}\u{34f}\u{61c}\u{115f}\u{180e}\u{200b}\u{202e}\u{2800}\u{3164}\u{fe0f}\u{ffa0}\u{fff9}\u{e0041}\u{e0100}".chars() {
            assert_eq!(make_visible(&format!("a{hidden}b")), format!("a{}b", hidden.escape_unicode()));
        }
        let text = "café e\u{301} 日本語 हिन्दी עברית 😀";
        assert_eq!(make_visible(text), text);
    }
}
