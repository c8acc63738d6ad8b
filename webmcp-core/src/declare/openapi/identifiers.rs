//! Rewrites references that use `$self`, `$id` or `$anchor` as plain JSON pointers, which are all
//! that the rest of the reader follows.

use std::collections::HashMap;

use iri_string::types::{IriAbsoluteStr, IriReferenceStr};
use serde_json::Value;

use crate::http::uri::decode;

/// The base URI of a document that has no `$self`.
const UNNAMED_DOCUMENT: &str = "document:///openapi";

pub(super) fn resolve_identifiers(document: &mut Value) {
    let own_uri = document["$self"]
        .as_str()
        .and_then(|own| join(UNNAMED_DOCUMENT, own));
    let base = own_uri.as_deref().unwrap_or(UNNAMED_DOCUMENT);
    let mut index = Index::default();
    index.targets.insert(base.to_owned(), String::new());
    index.visit(document, base, &mut String::new(), false);
    for reference in &index.references {
        // A reference whose target is not found stays as it is, and is reported where it is used.
        if let Some(target) = index
            .target_of(reference)
            .filter(|target| document.pointer(target).is_some())
            && let Some(written) = document.pointer_mut(&reference.place)
        {
            *written = format!("#{}", target.replace('%', "%25")).into();
        }
    }
}

#[derive(Default)]
struct Index {
    /// The JSON pointer of each `$id` and each anchor, by its absolute URI.
    targets: HashMap<String, String>,
    references: Vec<Reference>,
}

struct Reference {
    /// The JSON pointer of the reference's text.
    place: String,
    uri: String,
    fragment: String,
}

impl Index {
    /// Indexes `value`, which is at the JSON pointer `place`. `is_nested` says whether `base` comes
    /// from an `$id`.
    fn visit(&mut self, value: &Value, base: &str, place: &mut String, is_nested: bool) {
        let id = value["$id"]
            .as_str()
            .filter(|id| !id.starts_with('#'))
            .and_then(|id| join(base, id));
        let (base, is_nested) = id.as_deref().map_or((base, is_nested), |id| (id, true));
        // Before draft 2019-09, an anchor was written as an `$id` that starts with `#`.
        let old_anchor = value["$id"].as_str().and_then(|id| id.strip_prefix('#'));
        let anchors = [
            value["$anchor"].as_str(),
            value["$dynamicAnchor"].as_str(),
            old_anchor,
        ];
        let anchors = anchors
            .into_iter()
            .flatten()
            .map(|anchor| format!("{base}#{anchor}"));
        for uri in id.clone().into_iter().chain(anchors) {
            self.targets.entry(uri).or_insert_with(|| place.clone());
        }

        if let Some(written) = value["$ref"].as_str() {
            self.add_reference(written, base, format!("{place}/$ref"), is_nested);
        }
        for (tag, written) in value["discriminator"]["mapping"]
            .as_object()
            .into_iter()
            .flatten()
        {
            let place = format!("{place}/discriminator/mapping/{}", escape_step(tag));
            // A bare word is the name of a schema, and not a reference.
            if let Some(written) = written
                .as_str()
                .filter(|written| written.contains([':', '/', '#']))
            {
                self.add_reference(written, base, place, is_nested);
            }
        }

        let length = place.len();
        let mut visit_child = |step: &str, child: &Value| {
            if child.is_object() || child.is_array() {
                place.extend(["/", &escape_step(step)]);
                self.visit(child, base, place, is_nested);
                place.truncate(length);
            }
        };
        match value {
            Value::Object(members) => members
                .iter()
                .for_each(|(key, child)| visit_child(key, child)),
            Value::Array(items) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, child)| visit_child(&index.to_string(), child));
            }
            _ => {}
        }
    }

    fn add_reference(&mut self, written: &str, base: &str, place: String, is_nested: bool) {
        let written = written.trim();
        let is_plain_pointer =
            !is_nested && (written.starts_with("#/") || matches!(written, "" | "#"));
        if !is_plain_pointer && let Some(uri) = join(base, written) {
            let fragment = decode(written.split_once('#').map_or("", |(_, fragment)| fragment));
            self.references.push(Reference {
                place,
                uri,
                fragment,
            });
        }
    }

    fn target_of(&self, Reference { uri, fragment, .. }: &Reference) -> Option<String> {
        if fragment.is_empty() || fragment.starts_with('/') {
            Some(format!("{}{fragment}", self.targets.get(uri)?))
        } else {
            self.targets.get(&format!("{uri}#{fragment}")).cloned()
        }
    }
}

/// Returns a key as one step of a JSON pointer.
fn escape_step(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// Resolves a reference against a base URI, and returns the result without a fragment.
fn join(base: &str, reference: &str) -> Option<String> {
    let reference = IriReferenceStr::new(reference.split('#').next()?).ok()?;
    Some(
        reference
            .resolve_against(IriAbsoluteStr::new(base).ok()?)
            .to_string(),
    )
}
