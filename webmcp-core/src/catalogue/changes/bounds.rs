//! Compares the limits that two variants of one type put on a value.

use serde_json::Value;

use super::variants::Variant;

/// Each bound, with whether it is a lower one, and the words for the values beyond it.
const BOUNDS: [(&str, bool, &str); 10] = [
    ("minimum", true, "a number below {}"),
    ("maximum", false, "a number above {}"),
    ("exclusiveMinimum", true, "a number of {} or less"),
    ("exclusiveMaximum", false, "a number of {} or more"),
    ("minLength", true, "fewer than {} characters"),
    ("maxLength", false, "more than {} characters"),
    ("minItems", true, "fewer than {} items"),
    ("maxItems", false, "more than {} items"),
    ("minProperties", true, "fewer than {} keys"),
    ("maxProperties", false, "more than {} keys"),
];

/// Returns the values that `looser` accepts and the bounds of `stricter` do not, in words.
pub(super) fn beyond_bounds(stricter: &Variant<'_>, looser: &Variant<'_>) -> Vec<String> {
    let bound = |variant: &Variant<'_>, keyword| {
        variant
            .keywords
            .get(keyword)
            .and_then(|bound| bound.as_f64())
    };
    let tighter = BOUNDS.iter().filter_map(|(keyword, is_lower, words)| {
        let own = bound(stricter, *keyword)?;
        let is_tighter = bound(looser, *keyword)
            .is_none_or(|other| if *is_lower { own > other } else { own < other });
        is_tighter.then(|| words.replace("{}", &own.to_string()))
    });
    tighter.collect()
}

/// Returns the values that `looser` has and the list of `stricter` has not, in words.
pub(super) fn values_left_out(stricter: &Variant<'_>, looser: &Variant<'_>) -> Vec<String> {
    let listed = |variant: &Variant<'_>| -> Option<Vec<String>> {
        let mut lines = variant.described.iter();
        let described = lines.find_map(|line| line.strip_prefix("One of: ")?.strip_suffix('.'));
        let values = variant
            .values
            .as_ref()
            .map(|values| values.iter().map(ToString::to_string).collect());
        values.or_else(|| Some(described?.split(", ").map(str::to_owned).collect()))
    };
    match (listed(stricter), listed(looser)) {
        (Some(own), Some(others)) => others
            .into_iter()
            .filter(|value| !own.contains(value))
            .collect(),
        (Some(own), None) => vec![format!("values other than {}", own.join(", "))],
        (None, _) => Vec::new(),
    }
}

/// Returns the limits of `new` that `old` lacks, and whose effect is not known. A limit with a reference counts unless
/// `has_same_definitions`.
pub(super) fn unjudged(
    old: &Variant<'_>,
    new: &Variant<'_>,
    has_same_definitions: bool,
) -> Vec<String> {
    let is_understood = |keyword: &str| {
        matches!(keyword, "items" | "prefixItems" | "additionalProperties")
            || BOUNDS.iter().any(|(bound, ..)| *bound == keyword)
    };
    let is_same = |keyword: &str, value: &Value| {
        old.keywords.get(keyword) == Some(&value)
            && (has_same_definitions || !value.to_string().contains("\"$ref\""))
    };
    let keywords = new
        .keywords
        .iter()
        .filter(|(keyword, value)| !is_understood(keyword) && !is_same(keyword, value));
    let described = new
        .described
        .difference(&old.described)
        .filter(|line| !line.starts_with("One of: "));
    keywords
        .map(|(keyword, _)| format!("`{keyword}`"))
        .chain(described.map(|line| format!("the rule \"{line}\"")))
        .collect()
}
