//! Writes strings, and finds where they end, several bytes at a time.

use std::io::{self, Write};

const BLOCK: usize = 32;

/// How each byte is written in a string. The last place has the length of that.
static WRITTEN: [[u8; 8]; 256] = {
    let (mut table, mut at) = ([[0; 8]; 256], 0);
    while at < table.len() {
        table[at] = match at as u8 {
            b'\n' => [b'\\', b'n', 0, 0, 0, 0, 0, 2],
            byte @ (b'"' | b'\\') => [b'\\', byte, 0, 0, 0, 0, 0, 2],
            byte @ ..b' ' => [b'\\', b'u', b'0', b'0', b'0' + (byte >> 4), b"0123456789abcdef"[at & 15], 0, 6],
            byte => [byte, 0, 0, 0, 0, 0, 0, 1],
        };
        at += 1;
    }
    table
};

/// Whether a byte cannot stand in a string as it is.
fn is_special(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}

/// The position of the first such byte from `at` on, or else the length.
#[inline]
pub(super) fn next_special(bytes: &[u8], mut at: usize) -> usize {
    const EACH: u64 = u64::MAX / 255;
    while let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk).copied().map(u64::from_le_bytes) {
        // Subtracting sets the high bit of a byte that is lower. What it borrows spoils only later bytes.
        let below = |word: u64, limit: u64| word.wrapping_sub(EACH * limit);
        let equal = |byte: u8| below(word ^ (EACH * u64::from(byte)), 1);
        let found = (below(word, 0x20) | equal(b'"') | equal(b'\\')) & !word & (EACH << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    (at..bytes.len()).find(|&at| is_special(bytes[at])).unwrap_or(bytes.len())
}

/// Appends `text`, which is usually a short name, as a JSON string.
#[inline]
pub(crate) fn push_json(out: &mut Vec<u8>, text: &str) {
    if !text.bytes().any(is_special) {
        out.push(b'"');
        out.extend_from_slice(text.as_bytes());
        return out.push(b'"');
    }
    write_string(out, text.as_bytes()).expect("a vector takes any write");
}

/// `serde_json` looks at one byte at a time, which for a large result cost half as much again as the
/// route that made it. Testing a block at once lets the compiler use vector instructions.
pub(super) fn write_string(out: &mut (impl Write + ?Sized), text: &[u8]) -> io::Result<()> {
    out.write_all(b"\"")?;
    let mut buffer = [0; 256 + 8];
    for block in text.chunks(BLOCK) {
        let is_plain = |block: &[u8; BLOCK]| !block.iter().fold(false, |found, &byte| found | is_special(byte));
        if block.try_into().is_ok_and(is_plain) {
            out.write_all(block)?;
            continue;
        }
        // No index of a `u8` needs a check.
        let mut end = 0_u8;
        for &byte in block {
            let written = &WRITTEN[usize::from(byte)];
            buffer[usize::from(end)..][..8].copy_from_slice(written);
            end += written[7];
        }
        out.write_all(&buffer[..usize::from(end)])?;
    }
    out.write_all(b"\"")
}

#[cfg(test)]
mod tests {
    use crate::http::json::{Text, to_vec};

    #[test]
    fn a_block_of_the_longest_escapes_fits() {
        let text = "\u{1f}".repeat(100);
        assert_eq!(to_vec(&Text(text.clone()), 0), serde_json::to_vec(&text).unwrap());
    }

    #[test]
    fn any_character_at_any_position_reads_back() {
        for character in ('\0'..='\u{ff}').chain(['日', '😀']) {
            for position in 0..70 {
                let text = format!("{}{character}{}", "a".repeat(position), "b".repeat(69 - position));
                let json = to_vec(&Text(text.clone()), 0);
                assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), text);
                let first = text.bytes().position(super::is_special).unwrap_or(text.len());
                assert_eq!(super::next_special(text.as_bytes(), 0), first);
            }
        }
    }
}
