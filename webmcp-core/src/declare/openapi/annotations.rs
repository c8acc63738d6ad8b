//! Reads the annotations that a document puts outside an input's schema: `description`, examples
//! and `deprecated`.

use serde_json::{Value, json};

use super::node::Node;

/// Copies the annotations of `holder` (a parameter, request body or media type) into `schema`.
pub(super) fn annotate(schema: &mut Value, holder: &Node<'_>) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    keywords.extend(
        holder
            .text("description")
            .map(|text| ("description".to_owned(), text.into())),
    );
    keywords.extend(example(holder).map(|example| ("examples".to_owned(), json!([example]))));
    if holder.flag("deprecated") == Ok(Some(true)) {
        keywords.insert("deprecated".to_owned(), true.into());
    }
}

/// Returns the first example. One example is enough to show the format, and each one costs the
/// model tokens.
fn example<'a>(holder: &Node<'a>) -> Option<&'a Value> {
    let named = || {
        let examples = holder.get("examples").ok()?;
        let mut examples = examples
            .members()
            .filter_map(|(_, example)| holder.follow(example).ok());
        examples.find_map(|example| {
            example
                .written("dataValue")
                .or_else(|| example.written("value"))
        })
    };
    holder
        .written("example")
        .or_else(named)
        .map(|found| found.value)
        .filter(|value| !value.is_null())
}

/// Copies each member of an object's example to the schema of the matching field. The object's own
/// example is lost when its fields are flattened into arguments.
pub(super) fn share_example(schema: &mut Value) {
    let Some(Value::Object(example)) = schema.pointer("/examples/0").cloned() else {
        return;
    };
    for (name, value) in example {
        if let Some(Value::Object(field)) = schema
            .get_mut("properties")
            .and_then(|fields| fields.get_mut(&name))
        {
            field.entry("examples").or_insert_with(|| json!([value]));
        }
    }
}
