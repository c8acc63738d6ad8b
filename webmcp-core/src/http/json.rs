//! Writes JSON strings into text that is otherwise joined from ready pieces.

/// Appends `text` as a JSON string.
///
/// `serde_json` looks at one byte at a time, which for a large result cost half as much again as the
/// route that made it. Testing a block at once lets the compiler use vector instructions.
pub(crate) fn push_json(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    let (blocks, rest) = text.as_bytes().as_chunks::<32>();
    for block in blocks {
        if block.iter().fold(false, |found, &byte| found | needs_escape(byte)) {
            push_escaped(out, block);
        } else {
            out.extend_from_slice(block);
        }
    }
    push_escaped(out, rest);
    out.push(b'"');
}

fn needs_escape(byte: u8) -> bool {
    (byte < 0x20) | (byte == b'"') | (byte == b'\\')
}

fn push_escaped(out: &mut Vec<u8>, bytes: &[u8]) {
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            0x20.. => out.push(byte),
            b'\n' => out.extend_from_slice(br"\n"),
            _ => out.extend_from_slice(&[
                b'\\',
                b'u',
                b'0',
                b'0',
                b'0' + (byte >> 4),
                b"0123456789abcdef"[usize::from(byte & 15)],
            ]),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_character_at_any_position_reads_back() {
        for character in ('\0'..='\u{ff}').chain(['日', '😀']) {
            for position in 0..70 {
                let text = format!("{}{character}{}", "a".repeat(position), "b".repeat(69 - position));
                let mut json = Vec::new();
                super::push_json(&mut json, &text);
                assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), text);
            }
        }
    }
}
