//! Parses route paths with parameters, and fills in their values.

use std::fmt;

use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};

/// The maximum length of a request target, just under the `http` crate's limit for a URI.
pub(crate) const MAX_TARGET_BYTES: usize = 65_000;

/// The characters that `encodeURIComponent` escapes, so that browser and MCP calls send the same
/// path.
const VALUE: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'!')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');
const WILDCARD_VALUE: &AsciiSet = &VALUE.remove(b'/');
/// The characters that a URL parser escapes in a path.
const LITERAL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'`')
    .add(b'{')
    .add(b'}');

/// A route's path template, which supports `{id}`, Axum's `{*rest}`, and Actix's `{id:regex}` and
/// `{rest}*`.
///
/// `Display` writes every parameter as `{name}`, as the manifest does.
#[derive(Debug, Clone, Hash)]
pub struct Template {
    source: String,
    head: String,
    parameters: Vec<Parameter>,
    /// The app's route, if it has a parameter where this path has fixed text.
    wider_route: Option<Box<Template>>,
}

#[derive(Debug, Clone, Hash)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    /// Whether a value keeps its slashes.
    pub(crate) wildcard: bool,
    regex: Option<String>,
    /// The literal text up to the next parameter.
    tail: String,
    /// The text that separates this parameter from others in its segment, such as the dot in
    /// `{name}.{ext}`.
    separators: Vec<String>,
}

impl Template {
    /// Parses a path that starts with `/`. The error says what is wrong with the path.
    pub fn parse(source: &str) -> Result<Self, String> {
        if !source.starts_with('/') {
            return Err(format!("the path `{source}` does not start with `/`"));
        }
        Self::parse_any(source)
    }

    /// Like [`parse`](Self::parse), but also takes a whole URL, and the empty text for the root.
    pub(crate) fn parse_any(source: &str) -> Result<Self, String> {
        let (head, mut rest) = take_literal(source);
        let mut parameters = Vec::new();
        let mut before = None;
        while !rest.is_empty() {
            let end = closing_brace(rest)
                .ok_or_else(|| format!("the path `{source}` has a `{{` that is never closed"))?;
            let (name, regex) = match rest[1..end].split_once(':') {
                Some((name, regex)) => (name, Some(regex)),
                None => (&rest[1..end], None),
            };
            let starred = &rest[end + 1..] == "*";
            let (tail, after) = take_literal(if starred { "" } else { &rest[end + 1..] });
            let crowded = !after.is_empty() && !tail.is_empty() && !tail.contains('/');
            let behind = crowded.then(|| tail.clone());
            parameters.push(Parameter {
                name: name.trim_start_matches('*').to_owned(),
                wildcard: starred || name.starts_with('*') || regex.is_some_and(spans_segments),
                regex: regex.map(str::to_owned),
                separators: before.into_iter().chain(behind.clone()).collect(),
                tail,
            });
            (before, rest) = (behind, after);
        }
        Ok(Self {
            source: source.to_owned(),
            head,
            parameters,
            wider_route: None,
        })
    }

    /// Returns the path as it is written for the framework.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Returns the path with `{}` for each parameter. Routes with the same shape differ at most in
    /// the names of their parameters and in the values that the parameters accept.
    pub fn shape(&self) -> String {
        self.format_with(|_| "{}".to_owned())
    }

    /// Returns the [`shape`](Self::shape) of the path up to the end of this parameter.
    pub(crate) fn shape_up_to(&self, parameter: &str) -> Option<String> {
        let position = self
            .parameters
            .iter()
            .position(|own| own.name == parameter)?;
        Some(
            self.shape()
                .split_inclusive("{}")
                .take(position + 1)
                .collect(),
        )
    }

    /// Returns the path in Actix's syntax, with the parameters named by position. Routes with the
    /// same pattern accept the same paths.
    #[doc(hidden)]
    pub fn pattern(&self) -> String {
        let decode = |literal: &str| percent_decode_str(literal).decode_utf8_lossy().into_owned();
        let rest = self
            .parameters
            .iter()
            .enumerate()
            .map(|(index, parameter)| {
                let regex = parameter
                    .regex
                    .as_deref()
                    .or(parameter.wildcard.then_some(".*"));
                let regex = regex.map(|regex| format!(":{regex}")).unwrap_or_default();
                format!("{{p{index}{regex}}}{}", decode(&parameter.tail))
            });
        std::iter::once(decode(&self.head)).chain(rest).collect()
    }

    /// Returns an example path for this template, with values that are unlikely to equal any
    /// literal segment. Each wildcard is filled with `segments` segments.
    pub fn sample(&self, segments: usize) -> String {
        self.format_with(|parameter| {
            vec!["~webmcp~"; if parameter.wildcard { segments } else { 1 }].join("/")
        })
    }

    pub(crate) fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Returns `route`, the framework's template for this path, with its parameters renamed to the
    /// names that `self` declares. The source text and the wildcards come from `route`.
    pub(crate) fn served_by(self, mut route: Self) -> Self {
        for (actual, declared) in route.parameters.iter_mut().zip(self.parameters) {
            actual.name = declared.name;
        }
        route
    }

    /// Records that `route` serves this path and others, as `/read/{variant}` serves `/read/GetStack`.
    pub(crate) fn within(self, route: Self) -> Self {
        Self {
            wider_route: Some(Box::new(route)),
            ..self
        }
    }

    pub(crate) fn wider_route(&self) -> Option<&Self> {
        self.wider_route.as_deref()
    }

    /// Returns the route that the framework matches for this path.
    pub fn route(&self) -> &Self {
        self.wider_route().unwrap_or(self)
    }

    /// If `route` matches all paths of this template, returns for each of its parameters the position of the one
    /// here that fills it, or `None` where this template has fixed text.
    pub(crate) fn positions_in(&self, route: &Self) -> Option<Vec<Option<usize>>> {
        let values = route.read(&self.format_with(|parameter| format!("~{}~", parameter.name)))?;
        let position = |value: &String| {
            self.parameters
                .iter()
                .position(|own| *value == format!("~{}~", own.name))
        };
        Some(values.iter().map(position).collect())
    }

    /// Returns false if the fixed text has a query, a fragment or a dot segment, which a route's parameter would swallow.
    pub(crate) fn is_plain_path(&self) -> bool {
        let path = self.format_with(|_| "x".to_owned());
        !path.contains("%3F")
            && !path.contains("%23")
            && !path.split('/').any(|segment| matches!(segment, "." | ".."))
    }

    /// Returns true for a route such as `/{*path}`, which matches every path.
    pub(crate) fn is_catch_all(&self) -> bool {
        self.head == "/" && self.parameters.first().is_some_and(|first| first.wildcard)
    }

    /// Appends the path to `path`, and calls `value` to append the value of each parameter.
    pub(crate) fn fill<E>(
        &self,
        path: &mut String,
        mut value: impl FnMut(&Parameter, &mut String) -> Result<(), E>,
    ) -> Result<(), E> {
        path.push_str(&self.head);
        for parameter in &self.parameters {
            value(parameter, path)?;
            path.push_str(&parameter.tail);
        }
        Ok(())
    }

    /// Returns the decoded value of each parameter, if `path` matches this template.
    pub(crate) fn read(&self, path: &str) -> Option<Vec<String>> {
        let mut encoded = Vec::new();
        if !self
            .match_start(path, |parameter, text| encoded.push((parameter, text)))?
            .is_empty()
        {
            return None;
        }
        let decode = |(parameter, text): (&Parameter, &str)| {
            let value = percent_decode_str(text).decode_utf8().ok()?;
            parameter.check(&value).is_ok().then(|| value.into_owned())
        };
        encoded.into_iter().map(decode).collect()
    }

    /// If `path` starts with this template, returns the rest of the path. `found` gets each
    /// parameter with its value, still encoded. This allocates nothing.
    #[inline]
    pub(crate) fn match_start<'t, 'p>(
        &'t self,
        path: &'p str,
        mut found: impl FnMut(&'t Parameter, &'p str),
    ) -> Option<&'p str> {
        let mut rest = path.strip_prefix(&self.head)?;
        for (index, parameter) in self.parameters.iter().enumerate() {
            let value = parameter.value_at_start(rest, index + 1 == self.parameters.len())?;
            rest = rest[value.len()..].strip_prefix(&parameter.tail)?;
            found(parameter, value);
        }
        Some(rest)
    }

    fn format_with(&self, value: impl Fn(&Parameter) -> String) -> String {
        let rest = self
            .parameters
            .iter()
            .map(|parameter| value(parameter) + &parameter.tail);
        std::iter::once(self.head.clone()).chain(rest).collect()
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format_with(|parameter| format!("{{{}}}", parameter.name)))
    }
}

impl Parameter {
    /// Returns this parameter's value, given the rest of a path that starts with that value.
    fn value_at_start<'p>(&self, rest: &'p str, is_last: bool) -> Option<&'p str> {
        let first_segment = |text: &'_ str| text.find('/').unwrap_or(text.len());
        let (within, tail) = if self.wildcard {
            (rest, &*self.tail)
        } else {
            (
                &rest[..first_segment(rest)],
                &self.tail[..first_segment(&self.tail)],
            )
        };
        let reaches_end = is_last || tail.len() < self.tail.len();
        let value = if reaches_end {
            within.strip_suffix(tail)?
        } else {
            within.split_once(tail)?.0
        };
        (!value.is_empty()).then_some(value)
    }

    /// Returns an error if `value` would not reach the handler unchanged.
    pub(crate) fn check(&self, value: &str) -> Result<(), String> {
        // URL parsers collapse these segments, even when they are percent-encoded.
        let collapses = |segment: &str| matches!(segment, "" | "." | "..");
        if self.wildcard && value.split('/').any(collapses) {
            Err("cannot have a segment that is empty, `.` or `..`".to_owned())
        } else if collapses(value) {
            Err("cannot be empty, `.` or `..`".to_owned())
        } else if let Some(separator) = self.separators.iter().find(|text| value.contains(*text)) {
            Err(format!(
                "cannot contain `{separator}`, which separates it from another parameter"
            ))
        } else {
            Ok(())
        }
    }

    pub(crate) fn encode(&self, value: &str, path: &mut String) {
        path.extend(utf8_percent_encode(
            value,
            if self.wildcard { WILDCARD_VALUE } else { VALUE },
        ));
    }
}

/// Splits off the text before the next parameter. `{{` and `}}` stand for braces.
fn take_literal(text: &str) -> (String, &str) {
    let mut end = 0;
    while let Some(offset) = text[end..].find('{') {
        end += offset;
        if !text[end..].starts_with("{{") {
            return (encode_literal(&text[..end]), &text[end..]);
        }
        end += 2;
    }
    (encode_literal(text), "")
}

fn encode_literal(text: &str) -> String {
    utf8_percent_encode(&text.replace("{{", "{").replace("}}", "}"), LITERAL).to_string()
}

/// Finds the end of the parameter that `text` starts with. A regex may nest braces: `{id:\d{4}}`.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    text.bytes().position(|byte| {
        match byte {
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}

/// Returns true if a regex is meant to match slashes. A false negative is harmless, because `%2F`
/// is decoded later.
fn spans_segments(regex: &str) -> bool {
    regex.contains(".*") || regex.contains(".+") || (regex.contains('/') && !regex.contains("[^"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_syntax_of_both_frameworks() {
        for (source, plain, wildcard) in [
            ("/files/{*path}", "/files/{path}", true),
            ("/files/{path:.*}", "/files/{path}", true),
            ("/files/{path}*", "/files/{path}", true),
            (r"/years/{year:\d{4}}/all", "/years/{year}/all", false),
            ("/a/{name:[^/]+}", "/a/{name}", false),
            ("/{{x}}/é/{id}", "/%7Bx%7D/%C3%A9/{id}", false),
        ] {
            let template = Template::parse(source).unwrap();
            assert_eq!(template.to_string(), plain);
            assert_eq!(template.parameters()[0].wildcard, wildcard, "{source}");
        }
    }

    #[test]
    fn a_value_that_would_not_arrive_is_refused_and_any_other_is_encoded() {
        let template = Template::parse("/{name}.{ext}/{*rest}").unwrap();
        let fill = |values: [&str; 3]| {
            let (mut path, mut values) = (String::new(), values.into_iter());
            let filled = template.fill(&mut path, |parameter, path| {
                let value = values.next().unwrap();
                parameter
                    .check(value)
                    .map(|()| parameter.encode(value, path))
            });
            filled.map(|()| path)
        };
        assert_eq!(
            fill(["a/b", "é%", "c/d?e"]).unwrap(),
            "/a%2Fb.%C3%A9%25/c/d%3Fe"
        );
        for values in [
            ["a.b", "c", "d"],
            ["a", "b.c", "d"],
            ["", "b", "c"],
            ["a", "b", "c/../d"],
            ["a", "b", "c/"],
        ] {
            assert!(fill(values).is_err(), "{values:?}");
        }
    }

    #[test]
    fn names_what_is_wrong_with_a_path() {
        assert!(
            Template::parse("items")
                .unwrap_err()
                .contains("does not start with `/`")
        );
        assert!(
            Template::parse("/items/{id")
                .unwrap_err()
                .contains("never closed")
        );
    }
}
