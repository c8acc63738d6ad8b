//! URI templates for resources. The supported subset of RFC 6570 is `{name}`, `{+path}` and a
//! trailing `{?a,b*}`.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::de::IgnoredAny;
use serde_json::Value;

/// The placeholder in a URI for a variable whose value the client may not see or choose.
const FIXED: &str = "-";
/// The characters that RFC 6570 allows in a variable's name only if they are percent-encoded.
const ENCODED_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_');
/// The characters that may separate the parts of a URI, and so differ from their percent-encoding.
const DELIMITERS: &[u8] = b":/?#[]@!$&'()*+,;=%-._";

#[derive(Debug, Clone, Hash)]
pub(crate) struct UriTemplate {
    head: Literal,
    variables: Vec<Variable>,
    query: Vec<QueryVariable>,
}

#[derive(Debug, Clone, Hash)]
struct Variable {
    name: String,
    keeps_slashes: bool,
    /// The text that follows the variable.
    tail: Literal,
}

#[derive(Debug, Clone, Hash)]
struct QueryVariable {
    name: String,
    /// Whether the template asks clients to repeat the key for each item of a list.
    is_exploded: bool,
}

/// A part of a template that is not a variable.
#[derive(Debug, Clone, Hash)]
struct Literal {
    written: String,
    normalized: String,
}

impl Literal {
    fn new(written: &str) -> Result<Self, &'static str> {
        Ok(Self {
            written: written.to_owned(),
            normalized: normalize(written).ok_or("has percent-encoding that is not UTF-8")?,
        })
    }
}

impl UriTemplate {
    pub(crate) fn parse(source: &str) -> Result<Self, &'static str> {
        let (rest, query) = match source
            .strip_suffix('}')
            .and_then(|rest| rest.rsplit_once("{?"))
        {
            Some((rest, names)) => (rest, names.split(',').map(QueryVariable::parse).collect()),
            None => (source, Vec::new()),
        };
        let mut pieces = rest.split('{');
        let head = pieces.next().unwrap_or_default();
        let is_scheme =
            |scheme: &str| scheme.starts_with(char::is_alphabetic) && !scheme.contains('/');
        if !head
            .split_once(':')
            .is_some_and(|(scheme, _)| is_scheme(scheme))
        {
            return Err("has no scheme, such as `notes://`");
        } else if rest.contains(['?', '#', ' ']) {
            return Err(
                "has a space, a fragment, or a query that is not written as a last `{?a,b}`",
            );
        }
        let variables = pieces.map(Variable::parse).collect::<Result<Vec<_>, _>>()?;
        if variables
            .iter()
            .rev()
            .skip(1)
            .any(|variable| variable.tail.written.is_empty())
        {
            return Err("has two variables with nothing between them");
        }
        let mut head = Literal::new(head)?;
        lower_scheme(&mut head.normalized);
        Ok(Self {
            head,
            variables,
            query,
        })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let in_path = self.variables.iter().map(|variable| &*variable.name);
        in_path.chain(self.query.iter().map(|variable| &*variable.name))
    }

    /// Returns true for the scheme of views, which is `ui://`.
    pub(crate) fn is_ui(&self) -> bool {
        self.head.normalized.starts_with("ui://")
    }

    /// Returns the length of the template's literal text. If two templates match a URI, the one
    /// with more literal text wins.
    pub(crate) fn literal_length(&self) -> usize {
        let tails = self
            .variables
            .iter()
            .map(|variable| variable.tail.normalized.len());
        self.head.normalized.len() + tails.sum::<usize>()
    }

    /// Formats the template with only the variables for which `is_open` returns true. Any other
    /// variable becomes [`FIXED`] in the path, and is omitted from the query.
    pub(crate) fn format(&self, is_open: impl Fn(&str) -> bool) -> String {
        let mut text = self.head.written.clone();
        for variable in &self.variables {
            if is_open(&variable.name) {
                let plus = if variable.keeps_slashes { "+" } else { "" };
                text += &format!("{{{plus}{}}}", encode_name(&variable.name));
            } else {
                text += FIXED;
            }
            text += &variable.tail.written;
        }
        let open = self.query.iter().filter(|variable| is_open(&variable.name));
        let query: Vec<_> = open
            .map(|variable| {
                encode_name(&variable.name) + if variable.is_exploded { "*" } else { "" }
            })
            .collect();
        if query.is_empty() {
            text
        } else {
            format!("{text}{{?{}}}", query.join(","))
        }
    }

    /// Returns the values of the open variables, or `None` if `uri` does not match this template.
    pub(crate) fn read(
        &self,
        uri: &NormalizedUri,
        is_open: impl Fn(&str) -> bool,
        is_list: impl Fn(&str) -> bool,
    ) -> Option<BTreeMap<&str, Value>> {
        let (path, query) = uri.0.split_once('?').unwrap_or((&uri.0, ""));
        let mut encoded = self.read_path(path, &is_open)?;
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let key = decode(&key.replace('+', " "));
            let variable = self
                .query
                .iter()
                .find(|variable| variable.name == key && is_open(&key))?;
            encoded.push((&variable.name, value.replace('+', " ")));
        }
        let mut by_name = BTreeMap::<&str, Vec<String>>::new();
        for (name, value) in encoded {
            by_name.entry(name).or_default().push(value);
        }
        Some(
            by_name
                .into_iter()
                .map(|(name, values)| (name, argument(&values, is_list(name))))
                .collect(),
        )
    }

    /// Returns the values in the path, which are still percent-encoded.
    fn read_path(&self, path: &str, is_open: impl Fn(&str) -> bool) -> Option<Vec<(&str, String)>> {
        let mut rest = path.strip_prefix(&self.head.normalized)?;
        let mut values = Vec::new();
        for (index, variable) in self.variables.iter().enumerate() {
            let tail = &variable.tail.normalized;
            let value;
            (value, rest) = if index + 1 == self.variables.len() {
                (rest.strip_suffix(tail)?, "")
            } else {
                rest.split_once(tail)?
            };
            if value.is_empty() || (value.contains('/') && !variable.keeps_slashes) {
                return None;
            } else if is_open(&variable.name) {
                values.push((&*variable.name, value.to_owned()));
            } else if value != FIXED {
                return None;
            }
        }
        rest.is_empty().then_some(values)
    }
}

/// Converts the percent-encoded values of one variable to an argument.
fn argument(values: &[String], is_list: bool) -> Value {
    if let [only] = values {
        let text = decode(only);
        // Coercion later drops a list that is blank, and parses one that is written as JSON.
        if !is_list || text.is_empty() || serde_json::from_str::<Vec<IgnoredAny>>(&text).is_ok() {
            return text.into();
        }
    }
    // A comma within an item is percent-encoded.
    let items = values
        .iter()
        .flat_map(|value| value.split(|mark| is_list && mark == ','));
    items.map(decode).collect()
}

impl Variable {
    /// Parses the text after a `{`, up to the next one.
    fn parse(piece: &str) -> Result<Self, &'static str> {
        let (name, tail) = piece
            .split_once('}')
            .ok_or("has a `{` that is never closed")?;
        Ok(Self {
            name: decode(name.strip_prefix('+').unwrap_or(name)),
            keeps_slashes: name.starts_with('+'),
            tail: Literal::new(tail)?,
        })
    }
}

impl QueryVariable {
    fn parse(name: &str) -> Self {
        Self {
            name: decode(name.strip_suffix('*').unwrap_or(name)),
            is_exploded: name.ends_with('*'),
        }
    }
}

/// A URI in a form that is the same however a client has percent-encoded it.
pub(crate) struct NormalizedUri(String);

impl NormalizedUri {
    /// Returns `None` for a URI that no template can match.
    pub(crate) fn new(uri: &str) -> Option<Self> {
        let mut normalized = normalize(uri).filter(|_| !uri.contains('#'))?;
        lower_scheme(&mut normalized);
        Some(Self(normalized))
    }
}

/// Decodes everything but [`DELIMITERS`], whose percent-encoding it writes in upper case. Returns
/// `None` if the result is not UTF-8.
fn normalize(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let digits = piece
            .get(..2)
            .filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let (byte, rest) = match digits {
            Some(digits) => (u8::from_str_radix(digits, 16).ok()?, &piece[2..]),
            None => (b'%', piece),
        };
        if DELIMITERS.contains(&byte) {
            bytes.extend(percent_encoding::percent_encode_byte(byte).bytes());
        } else {
            bytes.push(byte);
        }
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}

fn lower_scheme(uri: &mut str) {
    let end = uri.find(':').unwrap_or(0);
    uri[..end].make_ascii_lowercase();
}

/// Returns an argument's name as the name of a template's variable.
pub(crate) fn encode_name(name: &str) -> String {
    utf8_percent_encode(name, ENCODED_IN_NAMES).to_string()
}

pub(crate) fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_uri_gives_its_values_or_is_not_the_templates() {
        let template = UriTemplate::parse("app:///{org}/{id}.md/{+rest}{?page,key}").unwrap();
        let is_open = |name: &str| !matches!(name, "org" | "key");
        let read = |rest| {
            let uri = NormalizedUri::new(&format!("app:///{rest}"))?;
            Some(json!(template.read(&uri, is_open, |_| false)?))
        };
        assert_eq!(template.format(is_open), "app:///-/{id}.md/{+rest}{?page}");
        assert_eq!(
            read("-/a%2F%C3%A9.md/b/%%32%35?page=1%262"),
            Some(json!({ "id": "a/é", "rest": "b/%25", "page": "1&2" }))
        );
        for other in [
            "o/a.md/b",
            "-/a/b.md/c",
            "-/.md/b",
            "-/a.md/",
            "-/%ff.md/b",
            "-/a.md/b?key=1",
            "-/a.md/b?x",
            "-/a.md/b#c",
        ] {
            assert_eq!(read(other), None, "{other}");
        }
    }

    #[test]
    fn what_is_no_template_is_refused() {
        for source in [
            "/notes",
            "{a}://b",
            "a://{b",
            "a://{b}{c}",
            "a://b?c=1",
            "a://b{#c}",
            "a://%ff",
        ] {
            assert!(UriTemplate::parse(source).is_err(), "{source}");
        }
    }
}
