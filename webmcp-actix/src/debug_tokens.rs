//! Splits the `Debug` output of a value into words, strings and groups.

use std::str::Chars;

pub(crate) enum Token {
    Word(String),
    Text(String),
    /// The tokens between a pair of brackets of any kind.
    Group(Vec<Token>),
}

impl Token {
    pub(crate) fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub(crate) fn as_group(&self) -> Option<&[Self]> {
        if let Self::Group(group) = self {
            Some(group)
        } else {
            None
        }
    }
}

/// Returns the tokens that follow `word`.
pub(crate) fn after<'a>(tokens: &'a [Token], word: &str) -> Option<&'a [Token]> {
    let at = tokens
        .iter()
        .position(|token| matches!(token, Token::Word(own) if own == word))?;
    Some(&tokens[at + 1..])
}

/// Returns the group that follows `word`.
pub(crate) fn group<'a>(tokens: &'a [Token], word: &str) -> Option<&'a [Token]> {
    match after(tokens, word)? {
        [Token::Group(group), ..] => Some(group),
        _ => None,
    }
}

/// Reads tokens up to the bracket that closes the current group, or to the end of the input.
pub(crate) fn tokens(chars: &mut Chars<'_>) -> Option<Vec<Token>> {
    let (mut found, mut word) = (Vec::new(), String::new());
    loop {
        let next = chars.next();
        if let Some(letter) = next.filter(|c| c.is_alphanumeric() || *c == '_') {
            word.push(letter);
            continue;
        }
        if !word.is_empty() {
            found.push(Token::Word(std::mem::take(&mut word)));
        }
        match next {
            None | Some(')' | ']' | '}') => return Some(found),
            Some('(' | '[' | '{') => found.push(Token::Group(tokens(chars)?)),
            Some('"') => found.push(Token::Text(text(chars)?)),
            Some(_) => {}
        }
    }
}

fn text(chars: &mut Chars<'_>) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match chars.next()? {
            '"' => return Some(text),
            '\\' => match chars.next()? {
                'u' => {
                    let digits: String = chars.skip(1).take_while(|c| *c != '}').collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                escaped => Some(escaped).filter(char::is_ascii_punctuation)?,
            },
            other => other,
        });
    }
}
