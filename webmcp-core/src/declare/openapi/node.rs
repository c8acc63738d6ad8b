//! Looks up values in an OpenAPI document, following references wherever they appear.

use serde_json::Value;

use crate::schema::resolve;

/// A chain of references that is longer than this is treated as a cycle.
const MAX_HOPS: usize = 64;

/// A value and its location in the document, such as `paths./items.get`.
#[derive(Clone)]
pub(super) struct Located<'a> {
    pub(super) value: &'a Value,
    pub(super) place: String,
}

/// A value whose references have been followed. The value may be absent.
#[derive(Clone)]
pub(super) struct Node<'a> {
    document: &'a Value,
    /// The value, followed by each reference target in turn. A field next to a `$ref` therefore
    /// overrides the same field in the target.
    layers: Vec<Located<'a>>,
}

impl<'a> Located<'a> {
    /// Returns an error message that starts with this location.
    pub(super) fn error(&self, cause: &str) -> String {
        format!("`{}` {cause}", self.place)
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        Self {
            value,
            place: if self.place.is_empty() {
                key.to_owned()
            } else {
                format!("{}.{key}", self.place)
            },
        }
    }

    /// Returns the members of an object, except for `$ref`.
    fn members(&self) -> impl Iterator<Item = (&'a str, Located<'a>)> {
        let members = self.value.as_object().into_iter().flatten();
        let members = members.filter(|(key, _)| *key != "$ref");
        members.map(|(key, value)| (key.as_str(), self.child(key, value)))
    }

    fn field(&self, name: &str) -> Option<Self> {
        let fields = self.value.as_object()?;
        let (key, value) = fields
            .get_key_value(name)
            .or_else(|| fields.iter().find(|(key, _)| is_spelling(key, name)))?;
        Some(self.child(key, value))
    }
}

impl<'a> Node<'a> {
    pub(super) fn root(document: &'a Value) -> Self {
        Self {
            document,
            layers: vec![Located {
                value: document,
                place: String::new(),
            }],
        }
    }

    pub(super) fn follow(&self, mut found: Located<'a>) -> Result<Self, String> {
        let mut layers = Vec::new();
        while let Some(reference) = found.value.get("$ref") {
            if layers.len() == MAX_HOPS {
                return Err(
                    found.error("has a reference that leads back to itself; define its target")
                );
            }
            let target = target(self.document, reference).map_err(|cause| found.error(&cause))?;
            layers.push(std::mem::replace(&mut found, target));
        }
        layers.push(found);
        Ok(Self {
            document: self.document,
            layers,
        })
    }

    /// Returns a field as it is written, even if it is null or a reference.
    pub(super) fn written(&self, name: &str) -> Option<Located<'a>> {
        self.layers.iter().find_map(|layer| layer.field(name))
    }

    /// Returns a field with its references followed. A null field is treated as absent.
    pub(super) fn get(&self, name: &str) -> Result<Self, String> {
        match self.written(name).filter(|found| !found.value.is_null()) {
            Some(found) => self.follow(found),
            None => Ok(Self {
                document: self.document,
                layers: Vec::new(),
            }),
        }
    }

    /// Like [`get`](Self::get), but returns an error if the field is present and is not an object.
    pub(super) fn object(&self, name: &str) -> Result<Self, String> {
        self.get(name)?.expect_object()
    }

    pub(super) fn expect_object(self) -> Result<Self, String> {
        match self.layers.last() {
            Some(last) if !last.value.is_object() => {
                Err(last.error("is not an object; write it as key-value pairs"))
            }
            _ => Ok(self),
        }
    }

    /// Returns a non-empty string field. Such fields are only informative, so an invalid value is
    /// ignored instead of reported.
    pub(super) fn text(&self, name: &str) -> Option<&'a str> {
        self.get(name)
            .ok()?
            .value()
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
    }

    pub(super) fn flag(&self, name: &str) -> Result<Option<bool>, String> {
        let field = self.get(name)?;
        let read = |found: &Located<'_>| {
            flag(found.value)
                .ok_or_else(|| found.error("is not `true` or `false`; use one of these two values"))
        };
        field.layers.last().map(read).transpose()
    }

    /// Returns the items of the list field `name`, merged from every layer, starting with the final
    /// reference target. An item that is itself a list, or refers to a list, is flattened.
    pub(super) fn list(&self, name: &str) -> Result<Vec<Self>, String> {
        let mut items = Vec::new();
        for found in self
            .layers
            .iter()
            .rev()
            .filter_map(|layer| layer.field(name))
        {
            let list = self.follow(found)?;
            if !(list.value().is_array() || list.value().is_null()) {
                return Err(
                    list.error("is not a list; start each item with `-`, or put them in `[..]`")
                );
            }
            for item in list.items()? {
                items.extend(if item.value().is_array() {
                    item.items()?
                } else {
                    vec![item]
                });
            }
        }
        Ok(items)
    }

    fn items(&self) -> Result<Vec<Self>, String> {
        let items = self.value().as_array().into_iter().flatten().enumerate();
        items
            .map(|(index, value)| {
                self.follow(Located {
                    value,
                    place: format!("{}[{index}]", self.place()),
                })
            })
            .collect()
    }

    /// Returns the members of an object from all layers. If a name occurs in several layers, the
    /// nearest layer wins.
    pub(super) fn members(&self) -> impl Iterator<Item = (&'a str, Located<'a>)> {
        self.layers
            .iter()
            .enumerate()
            .flat_map(move |(depth, layer)| {
                layer.members().filter(move |(key, _)| {
                    self.layers[..depth]
                        .iter()
                        .all(|nearer| nearer.value.get(key).is_none())
                })
            })
    }

    /// Returns the value at the end of the reference chain, or null if the node is absent.
    pub(super) fn value(&self) -> &'a Value {
        self.layers.last().map_or(&Value::Null, |last| last.value)
    }

    pub(super) fn place(&self) -> &str {
        self.layers.last().map_or("", |last| &last.place)
    }

    pub(super) fn error(&self, cause: &str) -> String {
        format!("`{}` {cause}", self.place())
    }
}

/// Resolves the value of a `$ref`. The pointer may pass through other references on the way to its
/// target.
pub(super) fn target<'a>(document: &'a Value, reference: &Value) -> Result<Located<'a>, String> {
    let Some(written) = reference
        .as_str()
        .map(str::trim)
        .filter(|text| !matches!(*text, "" | "#" | "#/"))
    else {
        return Err(
            "has an empty `$ref`; in YAML, put the reference in quotes, since `#` starts a comment"
                .to_owned(),
        );
    };
    let mut reference = written.to_owned();
    for _ in 0..MAX_HOPS {
        let cause = match resolve(document, &reference) {
            Ok(Value::Null) => {
                format!("the reference `{written}` points at a blank; define its target")
            }
            Ok(value) => {
                return Ok(Located {
                    value,
                    place: place_of(&reference),
                });
            }
            Err(cause) => cause,
        };
        let detour = reference.rmatch_indices('/').find_map(|(at, _)| {
            Some(format!(
                "{}{}",
                resolve(document, &reference[..at]).ok()?["$ref"].as_str()?,
                &reference[at..]
            ))
        });
        reference = detour.ok_or_else(|| format!("cannot be read: {cause}"))?;
    }
    Err(format!(
        "cannot be read: the reference `{written}` leads back to itself; define its target"
    ))
}

fn place_of(reference: &str) -> String {
    reference
        .trim_start_matches("#/")
        .replace('/', ".")
        .replace("~1", "/")
        .replace("~0", "~")
}

/// Returns true if `written` equals `name`, ignoring case and word separators. For example,
/// `request_body` matches `requestBody`, and `GET` matches `get`.
pub(super) fn is_spelling(written: &str, name: &str) -> bool {
    let letters = written
        .bytes()
        .filter(|byte| !matches!(byte, b'_' | b'-' | b' '));
    letters
        .map(|byte| byte.to_ascii_lowercase())
        .eq(name.bytes().map(|byte| byte.to_ascii_lowercase()))
}

/// Parses a boolean, which may be quoted or written as a YAML 1.1 word such as `yes` or `off`.
pub(super) fn flag(value: &Value) -> Option<bool> {
    match value
        .as_str()
        .map(|text| text.trim().to_ascii_lowercase())
        .as_deref()
    {
        Some("true" | "yes" | "y" | "on") => Some(true),
        Some("false" | "no" | "n" | "off") => Some(false),
        _ => value.as_bool(),
    }
}
