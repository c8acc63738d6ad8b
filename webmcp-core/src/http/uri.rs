//! URI templates for resources. The supported subset of RFC 6570 is `{name}`, `{+path}` and a
//! trailing `{?a,b}`.

use percent_encoding::percent_decode_str;

/// The placeholder in a URI for a variable whose value the client may not see or choose.
const FIXED: &str = "-";

#[derive(Debug, Clone, Hash)]
pub(crate) struct UriTemplate {
    head: String,
    variables: Vec<Variable>,
    query: Vec<String>,
}

#[derive(Debug, Clone, Hash)]
struct Variable {
    name: String,
    keeps_slashes: bool,
    /// The literal text that follows the variable.
    tail: String,
}

impl UriTemplate {
    pub(crate) fn parse(source: &str) -> Result<Self, &'static str> {
        let (rest, query) = match source
            .strip_suffix('}')
            .and_then(|rest| rest.rsplit_once("{?"))
        {
            Some((rest, names)) => (rest, names.split(',').map(str::to_owned).collect()),
            None => (source, Vec::new()),
        };
        let mut pieces = rest.split('{');
        let head = pieces.next().unwrap_or_default().to_owned();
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
        let variables = pieces.map(|piece| {
            let (name, tail) = piece
                .split_once('}')
                .ok_or("has a `{` that is never closed")?;
            let keeps_slashes = name.starts_with('+');
            Ok(Variable {
                name: name[usize::from(keeps_slashes)..].to_owned(),
                keeps_slashes,
                tail: tail.to_owned(),
            })
        });
        let variables = variables.collect::<Result<Vec<_>, &str>>()?;
        if variables
            .iter()
            .rev()
            .skip(1)
            .any(|variable| variable.tail.is_empty())
        {
            return Err("has two variables with nothing between them");
        }
        Ok(Self {
            head,
            variables,
            query,
        })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.variables
            .iter()
            .map(|variable| &*variable.name)
            .chain(self.query.iter().map(String::as_str))
    }

    /// Returns the length of the template's literal text. If two templates match a URI, the one
    /// with more literal text wins.
    pub(crate) fn literal_length(&self) -> usize {
        self.head.len()
            + self
                .variables
                .iter()
                .map(|variable| variable.tail.len())
                .sum::<usize>()
    }

    /// Formats the template with only the variables for which `is_open` returns true. Any other
    /// variable becomes [`FIXED`] in the path, and is omitted from the query.
    pub(crate) fn spell(&self, is_open: impl Fn(&str) -> bool) -> String {
        let mut text = self.head.clone();
        for Variable {
            name,
            keeps_slashes,
            tail,
        } in &self.variables
        {
            let plus = if *keeps_slashes { "+" } else { "" };
            text += &if is_open(name) {
                format!("{{{plus}{name}}}{tail}")
            } else {
                format!("{FIXED}{tail}")
            };
        }
        let query: Vec<_> = self
            .query
            .iter()
            .map(String::as_str)
            .filter(|name| is_open(name))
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
        uri: &str,
        is_open: impl Fn(&str) -> bool,
    ) -> Option<Vec<(&str, String)>> {
        let (path, query) =
            Some(uri.split_once('?').unwrap_or((uri, ""))).filter(|_| !uri.contains('#'))?;
        let (mut rest, mut values) = (path.strip_prefix(&self.head)?, Vec::new());
        for (
            index,
            Variable {
                name,
                keeps_slashes,
                tail,
            },
        ) in self.variables.iter().enumerate()
        {
            let is_last = index + 1 == self.variables.len();
            let (value, after) = if is_last {
                (rest.strip_suffix(tail)?, "")
            } else {
                rest.split_once(tail)?
            };
            if value.is_empty()
                || (value.contains('/') && !keeps_slashes)
                || (value != FIXED && !is_open(name))
            {
                return None;
            } else if is_open(name) {
                values.push((
                    &**name,
                    percent_decode_str(value).decode_utf8().ok()?.into_owned(),
                ));
            }
            rest = after;
        }
        for (key, value) in form_urlencoded::parse(query.as_bytes()) {
            values.push((
                self.query
                    .iter()
                    .find(|name| **name == key && is_open(name))?,
                value.into_owned(),
            ));
        }
        rest.is_empty().then_some(values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_gives_its_values_or_is_not_the_templates() {
        let template = UriTemplate::parse("app:///{org}/{id}.md/{+rest}{?page,key}").unwrap();
        let is_open = |name: &str| !matches!(name, "org" | "key");
        assert_eq!(template.spell(is_open), "app:///-/{id}.md/{+rest}{?page}");
        let values = template
            .read("app:///-/a%2F%C3%A9.md/b/c?page=1%262", is_open)
            .unwrap();
        assert_eq!(
            values,
            [
                ("id", "a/é".to_owned()),
                ("rest", "b/c".to_owned()),
                ("page", "1&2".to_owned())
            ]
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
            assert_eq!(
                template.read(&format!("app:///{other}"), is_open),
                None,
                "{other}"
            );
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
        ] {
            assert!(UriTemplate::parse(source).is_err(), "{source}");
        }
    }
}
