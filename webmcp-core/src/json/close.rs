//! Turns truncated JSON into valid JSON by closing its open strings, arrays and objects.

/// An array or an object that is still open.
struct Open {
    closer: char,
    start: usize,
    /// The position where its last complete item or member ends.
    whole: Option<usize>,
}

/// The maximum number of open arrays and objects that are tracked, which bounds the memory used.
const MAX_OPEN: usize = 100;

/// Ends the text after the last complete item of its outermost array, or otherwise as late as
/// possible. The result is valid JSON if the text was a prefix of valid JSON.
pub(crate) fn close(json: &mut String) {
    let (mut open, mut string, mut is_escaped) = (Vec::<Open>::new(), None, false);
    for (at, byte) in json.bytes().enumerate() {
        match (byte, string) {
            (_, Some(_)) if is_escaped => is_escaped = false,
            (b'\\', Some(_)) => is_escaped = true,
            (b'"', Some(_)) => string = None,
            (_, Some(_)) => {}
            (b'"', None) => string = Some(at),
            (b'[' | b'{', None) if open.len() == MAX_OPEN => break,
            (b'[' | b'{', None) => {
                open.push(Open {
                    closer: if byte == b'[' { ']' } else { '}' },
                    start: at,
                    whole: None,
                });
            }
            (b']' | b'}', None) => drop(open.pop()),
            (b',', None) => open
                .last_mut()
                .into_iter()
                .for_each(|last| last.whole = Some(at)),
            _ => {}
        }
    }
    let array = open
        .iter()
        .position(|one| one.closer == ']' && one.whole.is_some());
    open.truncate(array.map_or(open.len(), |array| array + 1));
    let is_value = |start: &usize| {
        open.last()
            .is_none_or(|last| last.closer == ']' || json[..*start].trim_end().ends_with(':'))
    };
    match (
        string.filter(|_| array.is_none()).filter(is_value),
        open.last(),
    ) {
        (Some(start), _) => {
            json.truncate(start + string_start(&json[start..], usize::MAX).len());
            json.push_str("…\"");
        }
        (None, Some(last)) => json.truncate(last.whole.unwrap_or(last.start + 1)),
        (None, None) => {}
    }
    json.extend(open.iter().rev().map(|one| one.closer));
}

/// Returns at most `bytes` bytes of a JSON string, starting at its opening quote. The result never
/// ends inside a character or an escape sequence.
pub(super) fn string_start(string: &str, bytes: usize) -> &str {
    let end = string.len().min(bytes);
    let (mut at, all) = (1, string.as_bytes());
    while let Some(&byte) = all.get(at) {
        let length = match (byte, &all[at + 1..]) {
            (
                b'\\',
                [
                    b'u',
                    b'd' | b'D',
                    b'8' | b'9' | b'a' | b'b' | b'A' | b'B',
                    ..,
                ],
            ) => 12,
            (b'\\', [b'u', ..]) => 6,
            (b'\\', _) => 2,
            _ => byte.leading_ones().max(1) as usize,
        };
        if at + length > end || !string.is_char_boundary(at + length) {
            break;
        }
        at += length;
    }
    &string[..at]
}
