//! Checks whether clients can compile a regular expression. A single pattern that a client cannot
//! compile makes the whole tool list fail.
//!
//! The accepted syntax is what Python has in common with JavaScript under the `u` flag, which
//! validators set. A few features that both support, such as back-references, are rejected too. The
//! only cost is that such a pattern moves to the description.

use std::iter::Peekable;
use std::str::Chars;

type Rest<'a> = Peekable<Chars<'a>>;

pub(super) fn is_portable(pattern: &str) -> bool {
    read(&mut pattern.chars().peekable()).is_some()
}

fn read(rest: &mut Rest<'_>) -> Option<()> {
    // `open` records whether each open group can be repeated. A lookahead cannot.
    let (mut open, mut can_repeat) = (Vec::new(), false);
    while let Some(mark) = rest.next() {
        can_repeat = match mark {
            '*' | '+' | '?' | '{' if can_repeat => {
                if mark == '{' {
                    read_counts(rest)?;
                }
                rest.next_if_eq(&'?');
                false
            }
            '*' | '+' | '?' | '{' | '}' | ']' => return None,
            '(' => {
                let kind = rest.next_if_eq(&'?').map_or(Some(':'), |_| rest.next());
                open.push(kind.filter(|kind| ":=!".contains(*kind))? == ':');
                false
            }
            ')' => open.pop()?,
            '[' => read_class(rest).map(|()| true)?,
            '\\' if rest.next_if(|mark| "bB".contains(*mark)).is_some() => false,
            '\\' => read_escape(rest).map(|_| true)?,
            other => !"^$|".contains(other),
        };
    }
    open.is_empty().then_some(())
}

/// Reads what follows the `{` of `{2}`, `{2,}` or `{2,4}`.
fn read_counts(rest: &mut Rest<'_>) -> Option<()> {
    let counts: String =
        std::iter::from_fn(|| rest.next_if(|mark| mark.is_ascii_digit() || *mark == ',')).collect();
    let (least, most) = counts.split_once(',').unwrap_or((&counts, ""));
    let least: u16 = least.parse().ok()?;
    (rest.next() == Some('}') && (most.is_empty() || least <= most.parse().ok()?)).then_some(())
}

fn read_class(rest: &mut Rest<'_>) -> Option<()> {
    let read_member = |rest: &mut Rest<'_>| match rest.next()? {
        '\\' if rest.next_if_eq(&'-').is_some() => Some(Some('-')),
        '\\' => read_escape(rest),
        // In some dialects, a bracket starts a nested class or a named class.
        '[' | ']' => None,
        other => Some(Some(other)),
    };
    rest.next_if_eq(&'^');
    loop {
        let from = read_member(rest)?;
        if rest.next_if_eq(&'-').is_some()
            && rest.peek() != Some(&']')
            && from? > read_member(rest)??
        {
            return None;
        }
        if rest.next_if_eq(&']').is_some() {
            return Some(());
        }
    }
}

/// Reads what follows a backslash. The inner value is the character, or `None` for a set such as
/// `\d`.
fn read_escape(rest: &mut Rest<'_>) -> Option<Option<char>> {
    let digits = match rest.next()? {
        'd' | 'D' | 's' | 'S' | 'w' | 'W' => return Some(None),
        'x' => 2,
        'u' => 4,
        mark if r"^$\.*+?()[]{}|/".contains(mark) => return Some(Some(mark)),
        mark => return char::from_u32(9 + "tnvfr".find(mark)? as u32).map(Some),
    };
    let code = (0..digits).try_fold(0, |code, _| Some(code * 16 + rest.next()?.to_digit(16)?))?;
    char::from_u32(code).map(Some)
}

#[cfg(test)]
mod tests {
    use super::is_portable;

    #[test]
    fn everyday_patterns_stay() {
        let patterns = [
            r"^[a-z0-9_-]{3,16}$",
            r"^-?\d+(\.\d+)?([eE]\d+)?$",
            r"^(?!-)(?:[\w\-.]+?|é){2,}\/\b$",
            r"[^\x00-\x1f\u00e9\t-\r]*",
            "",
        ];
        assert_eq!(patterns.iter().find(|pattern| !is_portable(pattern)), None);
    }

    #[test]
    fn other_dialects_do_not() {
        let patterns = r"(?i)a (?P<a>b) (?<a>b) \Aa a\z \pL \p{Greek} [[:alpha:]] [a&&[b]] \x{41} a++ (?>a) a{,2} a{2,1} a{ } ] \_ \- [\w-.] [z-a] [] ( ) ^* (?=a)+ \ [a";
        assert_eq!(
            patterns.split(' ').find(|pattern| is_portable(pattern)),
            None
        );
    }
}
