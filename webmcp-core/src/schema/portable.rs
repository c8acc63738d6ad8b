//! Removes the parts of a schema that some host or strict validator rejects. A constraint that a
//! rule removes is explained in the description instead, and the result accepts every value that
//! the original did.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use super::keywords::{Keywords, describe, each_child_mut, is_valid};
use super::pattern::is_portable;
use crate::error::quoted;

/// The formats that validators in JavaScript and Python both know.
const FORMATS: &[&str] = &[
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "json-pointer",
    "regex",
    "relative-json-pointer",
    "time",
    "uri",
    "uri-reference",
    "uri-template",
    "uuid",
];

/// A rule changes one schema, adds lines for its description, and returns true if it changed
/// anything. A rule that makes the schema accept more values must add a line, because that is how
/// the caller detects it.
type Rule = fn(&mut Keywords, &mut Vec<String>) -> bool;

/// The rules in order, each with a description of what it finds.
const RULES: &[(Rule, &str)] = &[
    (
        drop_invalid_keywords,
        "a keyword with a value of the wrong kind",
    ),
    (drop_repeats, "a repeated entry in `required` or `enum`"),
    (convert_const_to_enum, "`const`"),
    (describe_other_values, "an `enum` of anything but strings"),
    (
        describe_patterns,
        "a pattern that JavaScript or Python cannot compile",
    ),
    (describe_format, "a `format` that is not standard"),
    (describe_fractional_step, "a `multipleOf` with a fraction"),
    (describe_huge_numbers, "a bound or a default beyond 2^53"),
    (
        list_required_properties,
        "a required property that `properties` lacks",
    ),
    (give_arrays_items, "an array without `items`"),
];

/// Applies the rules at every depth, and returns descriptions of what they found.
pub(crate) fn make_portable(schema: &mut Value) -> BTreeSet<&'static str> {
    let mut found = BTreeSet::new();
    let (notes, _) = apply_rules(schema, &mut found);
    annotate(schema, &notes);
    found
}

/// Applies the rules to a schema and its subschemas. Returns the lines to add to the schema's
/// description, and whether the schema may now accept more values.
fn apply_rules(schema: &mut Value, found: &mut BTreeSet<&'static str>) -> (Vec<String>, bool) {
    let mut notes = Vec::new();
    let Some(keywords) = schema.as_object_mut() else {
        if !schema.is_boolean() {
            *schema = json!({});
            found.insert("a schema that is not an object");
        }
        return (notes, false);
    };
    keywords.retain(|keyword, value| is_valid(keyword, value).is_some());
    found.extend(
        RULES
            .iter()
            .filter(|(rule, _)| rule(keywords, &mut notes))
            .map(|(_, finding)| finding),
    );
    keywords.extend(implied_type(keywords).map(|kind| ("type".to_owned(), kind.into())));

    // The target of a reference is not known here, so assume that it accepts more too.
    let mut is_wider = !notes.is_empty() || keywords.contains_key("$ref");
    let is_optional = matches!(schema["anyOf"].as_array().map(Vec::as_slice), Some([_, other]) if other["type"] == "null");
    let mut widened = Vec::new();
    each_child_mut(schema, |keyword, child| {
        let (own, wider) = apply_rules(child, found);
        if is_optional && keyword == "anyOf" {
            notes.extend(own);
        } else {
            annotate(child, &own);
        }
        widened.extend(wider.then(|| keyword.to_owned()));
        is_wider |= wider;
    });
    if let Some(keywords) = schema.as_object_mut() {
        widened.iter().for_each(|keyword| loosen(keywords, keyword));
    }
    (notes, is_wider)
}

/// Returns the lines of a description in which the rules have put a constraint.
pub(crate) fn described_constraints(description: &str) -> impl Iterator<Item = &str> {
    const STARTS: [&str; 10] = [
        "Always ",
        "One of: ",
        "Pattern: ",
        "Format: ",
        "Required: ",
        "A multiple of ",
        "At least ",
        "At most ",
        "More than ",
        "Less than ",
    ];
    let last_paragraph = description.rsplit("\n\n").next().unwrap_or_default();
    // An author's own sentence may start in the same way, but goes on with a word.
    last_paragraph.lines().filter(|line| {
        STARTS.iter().any(|start| {
            let is_value = |rest: &str| {
                !rest.starts_with(char::is_alphabetic)
                    || start.ends_with(": ")
                    || matches!(rest, "true." | "false." | "null.")
            };
            line.strip_prefix(start).is_some_and(is_value)
        })
    })
}

fn annotate(schema: &mut Value, notes: &[String]) {
    if let Some(keywords) = schema.as_object_mut() {
        describe(keywords, notes);
    }
}

/// Adjusts `schema` after a subschema under `keyword` has changed to accept more values. Under
/// `oneOf`, `if` and `not`, such a change could otherwise make `schema` accept fewer values.
pub(super) fn loosen(schema: &mut Keywords, keyword: &str) {
    match keyword {
        "oneOf" => drop(
            schema
                .remove(keyword)
                .map(|branches| schema.entry("anyOf").or_insert(branches)),
        ),
        "if" => schema.retain(|keyword, _| !matches!(keyword.as_str(), "if" | "then" | "else")),
        "not" => drop(schema.remove(keyword)),
        _ => {}
    }
}

/// Returns the type to add to an `enum` that has none, because some model APIs require a type.
fn implied_type(schema: &Keywords) -> Option<&'static str> {
    (schema.contains_key("enum") && !schema.contains_key("type")).then_some("string")
}

fn drop_invalid_keywords(schema: &mut Keywords, _: &mut Vec<String>) -> bool {
    let before = schema.len();
    schema.retain(|keyword, value| is_valid(keyword, value) == Some(true));
    schema.len() < before
}

fn drop_repeats(schema: &mut Keywords, _: &mut Vec<String>) -> bool {
    let mut changed = false;
    for keyword in ["required", "enum"] {
        let Some(Value::Array(list)) = schema.get_mut(keyword) else {
            continue;
        };
        let (before, mut seen) = (list.len(), HashSet::new());
        list.retain(|entry| seen.insert(entry.clone()));
        changed |= list.len() < before;
    }
    changed
}

fn convert_const_to_enum(schema: &mut Keywords, notes: &mut Vec<String>) -> bool {
    let Some(value) = schema.remove("const") else {
        return false;
    };
    let replaced = schema.insert("enum".to_owned(), json!([value]));
    if replaced
        .as_ref()
        .and_then(Value::as_array)
        .is_some_and(|values| !values.contains(&value))
    {
        notes.push(format!("Always {value}."));
    }
    true
}

/// Replaces an `enum` that has non-string values with their type, and with bounds for numbers. An
/// `enum` of mixed types becomes a union.
fn describe_other_values(schema: &mut Keywords, notes: &mut Vec<String>) -> bool {
    let values = match schema.get("enum") {
        Some(Value::Array(values)) if !values.iter().all(Value::is_string) => values.clone(),
        _ => return false,
    };
    schema.remove("enum");
    notes.push(format!(
        "One of: {}.",
        values
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    ));
    let numbers = || values.iter().filter(|value| value.is_number());
    // Different large integers can be equal as floats, so they are compared as integers too.
    let size = |value: &Value| {
        (
            value.as_f64(),
            value
                .as_i64()
                .map(i128::from)
                .or(value.as_u64().map(i128::from)),
        )
    };
    let by_size = |one: &&Value, other: &&Value| {
        size(one)
            .partial_cmp(&size(other))
            .unwrap_or(Ordering::Equal)
    };
    for (keyword, bound) in [
        ("minimum", numbers().min_by(by_size)),
        ("maximum", numbers().max_by(by_size)),
    ] {
        schema.extend(bound.map(|bound| (keyword.to_owned(), bound.clone())));
    }
    let kind = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) if numbers().any(Value::is_f64) => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    match &values
        .iter()
        .map(kind)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect::<Vec<_>>()[..]
    {
        _ if schema.contains_key("type") => {}
        [only] => drop(schema.insert("type".to_owned(), json!(only))),
        kinds => drop(
            schema
                .entry("anyOf")
                .or_insert(kinds.iter().map(|kind| json!({ "type": kind })).collect()),
        ),
    }
    true
}

fn describe_patterns(schema: &mut Keywords, notes: &mut Vec<String>) -> bool {
    let before = notes.len();
    if let Some(pattern) = schema
        .get("pattern")
        .and_then(Value::as_str)
        .filter(|pattern| !is_portable(pattern))
    {
        notes.push(format!("Pattern: `{pattern}`."));
        schema.remove("pattern");
    }
    if let Some(Value::Object(patterns)) = schema.get("patternProperties")
        && !patterns.keys().all(|pattern| is_portable(pattern))
    {
        notes.extend(
            patterns
                .keys()
                .map(|pattern| format!("Pattern of keys: `{pattern}`.")),
        );
        // Without `patternProperties`, the other two keywords would apply to the matching keys.
        schema.retain(|keyword, _| {
            !matches!(
                &**keyword,
                "patternProperties" | "additionalProperties" | "unevaluatedProperties"
            )
        });
    }
    notes.len() > before
}

fn describe_format(schema: &mut Keywords, notes: &mut Vec<String>) -> bool {
    let format = schema
        .get("format")
        .and_then(Value::as_str)
        .filter(|format| !FORMATS.contains(format));
    notes.push(match format {
        None => return false,
        // These formats are specific to schemars, and their names alone say too little.
        Some("partial-date-time") => {
            "Format: a date-time with no zone, as in `2026-01-31T09:30:00`.".to_owned()
        }
        Some("partial-time") => "Format: a time with no zone, as in `09:30:00`.".to_owned(),
        Some("ip") => "Format: an IP address.".to_owned(),
        Some(format) => format!("Format: `{format}`."),
    });
    schema.remove("format").is_some()
}

/// Moves a fractional `multipleOf` to the description. Validators divide floats, and so conclude
/// that 0.07 is not a multiple of 0.01.
fn describe_fractional_step(schema: &mut Keywords, notes: &mut Vec<String>) -> bool {
    let step = schema
        .get("multipleOf")
        .and_then(Value::as_f64)
        .filter(|step| step.fract() != 0.0);
    notes.extend(step.map(|step| format!("A multiple of {step}.")));
    step.is_some() && schema.remove("multipleOf").is_some()
}

/// JavaScript rounds such a number, and one model provider refuses every request that has one.
fn describe_huge_numbers(schema: &mut Keywords, notes: &mut Vec<String>) -> bool {
    const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
    let phrases = [
        ("minimum", "At least {}."),
        ("maximum", "At most {}."),
        ("exclusiveMinimum", "More than {}."),
        ("exclusiveMaximum", "Less than {}."),
        ("multipleOf", "A multiple of {}."),
        ("maxLength", "At most {} characters."),
        ("maxItems", "At most {} items."),
        ("maxProperties", "At most {} members."),
        ("default", "The default is {}."),
    ];
    let before = schema.len();
    for (keyword, phrase) in phrases {
        let number = schema.get(keyword).and_then(Value::as_f64);
        if number.is_some_and(|number| number.abs() > MAX_SAFE_INTEGER) {
            notes.extend(
                schema
                    .remove(keyword)
                    .map(|number| phrase.replace("{}", &number.to_string())),
            );
        }
    }
    schema.len() < before
}

fn list_required_properties(schema: &mut Keywords, notes: &mut Vec<String>) -> bool {
    let is_listed = |name: &&str| {
        schema
            .get("properties")
            .is_some_and(|listed| listed.get(name).is_some())
    };
    let required = schema
        .get("required")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let missing: Keywords = required
        .filter(|name| !is_listed(name))
        .map(|name| (name.to_owned(), json!({})))
        .collect();
    // Without a type, this schema is only a condition on an object that is described elsewhere.
    if missing.is_empty() || !has_type(schema, "object") {
        return false;
    }
    // Once these properties are listed, the constraints on unlisted properties no longer apply to
    // them, so the schema may accept more.
    if ["additionalProperties", "unevaluatedProperties"]
        .into_iter()
        .any(|keyword| schema.contains_key(keyword))
    {
        notes.push(format!("Required: {}.", quoted(missing.keys())));
    }
    if let Value::Object(properties) = schema.entry("properties").or_insert_with(|| json!({})) {
        properties.extend(missing);
    }
    true
}

fn give_arrays_items(schema: &mut Keywords, _: &mut Vec<String>) -> bool {
    let lacks_items = has_type(schema, "array") && !schema.contains_key("items");
    schema.extend(lacks_items.then(|| ("items".to_owned(), json!({}))));
    lacks_items
}

fn has_type(schema: &Keywords, name: &str) -> bool {
    schema.get("type").is_some_and(|kind| {
        kind == name
            || kind
                .as_array()
                .is_some_and(|all| all.contains(&name.into()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(mut schema: Value, expected: Value) {
        assert!(!make_portable(&mut schema).is_empty());
        assert_eq!(schema, expected);
        assert!(make_portable(&mut schema).is_empty());
    }

    #[test]
    fn values_become_an_enum_of_strings_or_else_bounds() {
        check(
            json!({ "const": "a" }),
            json!({ "type": "string", "enum": ["a"] }),
        );
        check(
            json!({ "enum": [10, -1, 9, 9], "description": "A level." }),
            json!({ "type": "integer", "minimum": -1, "maximum": 10, "description": "A level.\n\nOne of: 10, -1, 9." }),
        );
        check(
            json!({ "enum": ["a", null, []] }),
            json!({
                "anyOf": [{ "type": "array", "items": {} }, { "type": "null" }, { "type": "string" }],
                "description": r#"One of: "a", null, []."#,
            }),
        );
    }

    #[test]
    fn a_note_on_an_optional_value_stands_on_the_whole() {
        check(
            json!({ "anyOf": [{ "type": "string", "format": "byte", "pattern": "(?i)a" }, { "type": "null" }] }),
            json!({ "anyOf": [{ "type": "string" }, { "type": "null" }], "description": "Pattern: `(?i)a`.\nFormat: `byte`." }),
        );
    }

    #[test]
    fn a_part_that_accepts_more_never_makes_the_whole_accept_less() {
        let flag =
            |value: bool| json!({ "type": "boolean", "description": format!("One of: {value}.") });
        check(
            json!({ "oneOf": [{ "const": true }, { "const": false }] }),
            json!({ "anyOf": [flag(true), flag(false)] }),
        );
        check(json!({ "not": { "enum": ["a"], "const": "b" } }), json!({}));
        check(
            json!({ "not": { "enum": [1, 3] }, "if": { "multipleOf": 0.5 }, "then": false }),
            json!({}),
        );
        check(
            json!({ "patternProperties": { r"\A.": {} }, "additionalProperties": false }),
            json!({ "description": r"Pattern of keys: `\A.`." }),
        );
        check(
            json!({ "not": { "type": "object", "required": ["a"], "additionalProperties": { "type": "string" } } }),
            json!({}),
        );
    }

    #[test]
    fn what_is_not_valid_goes() {
        check(
            json!({ "type": "object", "id": "a", "minimum": "1", "anyOf": [], "properties": { "id": null }, "required": ["b", "b"] }),
            json!({ "type": "object", "properties": { "id": {}, "b": {} }, "required": ["b"] }),
        );
    }
}
