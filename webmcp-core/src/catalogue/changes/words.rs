//! Gives each difference between two schemas its effect, and a sentence with the way to keep the old behaviour.

use serde_json::Value;

use super::Effect;
use super::schemas::{ANY_KEY, Difference, Finding};

pub(super) fn input_change(finding: &Finding, all: &[Finding], old: &Value) -> (Effect, String) {
    let path = finding.path();
    let place = if path.is_empty() {
        "its arguments".to_owned()
    } else {
        format!("the input `{path}`")
    };
    match &finding.difference {
        Difference::Removed => {
            let advice = match (finding.new_name(all), &finding.steps[..]) {
                (Some(new), [old]) => format!(
                    " If it is now `{new}`, keep the old name with the option `rename = {{ {old}: \"{new}\" }}`."
                ),
                _ => renaming(finding, all),
            };
            (Effect::Breaks, format!("no longer takes {place}.{advice}"))
        }
        Difference::Added { is_required: true }
            if all
                .iter()
                .any(|other| other.difference == Difference::Removed) =>
        {
            (
                Effect::BreaksAndWidens,
                format!("has the new, required input `{path}`."),
            )
        }
        Difference::Added { is_required: true } => (
            Effect::BreaksAndWidens,
            format!("has the new, required input `{path}`. {MAKE_OPTIONAL}"),
        ),
        Difference::Added { is_required: false } => (
            Effect::Widens,
            format!(
                "has the new input `{path}`. {}",
                hiding("hide", finding, old)
            ),
        ),
        Difference::NowRequired => (
            Effect::Breaks,
            format!("now requires {place}. {MAKE_OPTIONAL}"),
        ),
        Difference::NowNullable => (Effect::Harmless, format!("now accepts null in {place}.")),
        Difference::NowOptional => (Effect::Harmless, format!("no longer requires {place}.")),
        Difference::Narrower(what) => (
            Effect::Breaks,
            format!("no longer accepts {what} in {place}."),
        ),
        Difference::Wider(what) => (Effect::Widens, format!("now accepts {what} in {place}.")),
        Difference::Unjudged(what) => (
            Effect::Breaks,
            format!(
                "has a change of {what} in {place}, which cannot be judged and so counts as breaking."
            ),
        ),
    }
}

const MAKE_OPTIONAL: &str =
    "To keep old calls working, make it an `Option`, or give it `#[serde(default)]`.";

pub(super) fn output_change(finding: &Finding, all: &[Finding], old: &Value) -> (Effect, String) {
    let path = finding.path();
    let place = if path.is_empty() {
        "its result".to_owned()
    } else {
        format!("the result field `{path}`")
    };
    match &finding.difference {
        Difference::Removed => (
            Effect::Breaks,
            format!("no longer has {place}.{}", renaming(finding, all)),
        ),
        Difference::Added { .. } => (
            Effect::Widens,
            format!(
                "has the new result field `{path}`. {}",
                hiding("never_fields", finding, old)
            ),
        ),
        Difference::Narrower(what) => (
            Effect::Breaks,
            format!("no longer gives {what} in {place}."),
        ),
        Difference::Wider(what) => (Effect::Widens, format!("may now give {what} in {place}.")),
        Difference::NowOptional | Difference::NowNullable => {
            (Effect::Breaks, format!("may now give null in {place}."))
        }
        Difference::NowRequired => (Effect::Harmless, format!("now always has {place}.")),
        Difference::Unjudged(_) => (
            Effect::Unchecked,
            format!("has a type in {place} that cannot be compared."),
        ),
    }
}

fn renaming(finding: &Finding, all: &[Finding]) -> String {
    let names = finding.new_name(all).zip(finding.steps.last());
    names
        .map(|(new, old)| {
            format!(
                " If it is now `{new}`, keep the old name with `#[serde(rename = {})]`.",
                Value::from(&**old)
            )
        })
        .unwrap_or_default()
}

/// Says how to keep a new field from agents. The options match at any depth, so a path must not match a field of `old` too.
fn hiding(option: &str, finding: &Finding, old: &Value) -> String {
    let steps = finding
        .steps
        .rsplit(|step| step == ANY_KEY)
        .next()
        .unwrap_or_default();
    match steps {
        [name] if has_field(old, name) => {
            "To keep it from agents, give the handler a type without it.".to_owned()
        }
        _ => format!(
            "To keep it from agents, add the option `{option} = [{}]`.",
            Value::from(steps.join("."))
        ),
    }
}

fn has_field(schema: &Value, name: &str) -> bool {
    match schema {
        Value::Object(members) => {
            schema["properties"].get(name).is_some()
                || members.values().any(|member| has_field(member, name))
        }
        Value::Array(items) => items.iter().any(|item| has_field(item, name)),
        _ => false,
    }
}
