//! Reduces a result to the fields that an agent selects.

use serde_json::Value;

use crate::error::{excerpt, quoted};
use crate::json::Json;
use crate::json::path::FieldPath;
use crate::json::select::{MAX_DEPTH, Mismatch, Unselectable, keep};
use crate::schema::paths::has_path;
use crate::tool::Cause;
use crate::tool::{Tool, ToolResult};

const MAX_PATHS: usize = 100;
const MAX_PATH_BYTES: usize = 200;
/// The maximum number of unmatched paths that a result lists.
const MAX_NAMED: usize = 5;

/// Parses the argument that selects fields. Besides an array of paths, this accepts forms that
/// models often write: `"a, b"`, `items[].id` and `$.id`.
pub(crate) fn parse_selection(json: &str) -> Result<Vec<String>, Cause> {
    let written = match serde_json::from_str(json) {
        Ok(Value::String(all)) => vec![all],
        _ => serde_json::from_str::<Vec<String>>(json)
            .map_err(|_| r#"must be an array of paths, such as `["items.id"]`"#)?,
    };
    let written: Vec<_> = written
        .iter()
        .flat_map(|paths| paths.split(','))
        .take(MAX_PATHS + 1)
        .collect();
    if written.len() > MAX_PATHS || written.iter().any(|path| path.len() > MAX_PATH_BYTES) {
        return Err(
            format!("can have at most {MAX_PATHS} paths, of {MAX_PATH_BYTES} bytes each").into(),
        );
    }
    let plain = |path: &&str| {
        let path = path
            .trim()
            .replace("[]", "")
            .replace("[*]", "")
            .replace(".*", "");
        path.strip_prefix("$.")
            .unwrap_or(&path)
            .trim_start_matches('.')
            .to_owned()
    };
    let paths: Vec<_> = written
        .iter()
        .map(plain)
        .filter(|path| !path.is_empty())
        .collect();
    Ok(if paths.iter().any(|path| path == "*") {
        Vec::new()
    } else {
        paths
    })
}

/// Keeps only the selected fields in a result. If `is_whole` is false, the body is incomplete and
/// may lack a field that exists, so unmatched paths are not reported.
pub(super) fn select(result: &mut ToolResult, tool: &Tool, selection: &[String], is_whole: bool) {
    let Some(plan) = tool.plan() else { return };
    let Some(argument) = plan
        .result_rules
        .selector
        .as_deref()
        .filter(|_| !selection.is_empty())
    else {
        return;
    };
    let schema = plan.result_rules.selectable_fields.as_ref();
    let is_declared =
        |path: &str| schema.is_some_and(|schema| has_path(schema, &FieldPath::new(path)));
    // A model that has seen the envelope in an output schema starts its paths with `result.`.
    let selection: Vec<_> = selection
        .iter()
        .map(String::as_str)
        .take(MAX_PATHS)
        .map(|path| match path.strip_prefix("result.") {
            Some(inner) if tool.has_envelope() && !is_declared(path) => inner,
            _ => path,
        })
        .collect();
    let paths: Vec<_> = selection
        .iter()
        .copied()
        .chain(plan.result_rules.always.iter().map(FieldPath::as_str))
        .collect();
    let selected =
        Json::parse(result.text()).map_or(Err(Unselectable::NoFields), |json| keep(&json, &paths));
    let (kept, mut mismatches) = match selected {
        Ok(selected) => selected,
        Err(cause) => {
            let cause = match cause {
                Unselectable::NoFields => "is not a JSON object or array".to_owned(),
                Unselectable::TooDeep => format!("is nested more than {MAX_DEPTH} levels deep"),
            };
            return result.note(format!(
                "`{argument}` was not applied, because the response {cause}."
            ));
        }
    };
    // It is not an error to select a declared field that this response happens to lack.
    mismatches.retain(|mismatch| {
        is_whole && selection.contains(&mismatch.path) && !is_declared(mismatch.path)
    });
    let errors = mismatches
        .iter()
        .take(MAX_NAMED)
        .map(|mismatch| describe(argument, mismatch))
        .collect::<Vec<_>>()
        .join("\n");
    if errors.is_empty() {
        result.set_text(kept);
    } else if tool.hints().read_only {
        result.set_text(errors);
        result.set_error(true);
    } else {
        result.note(format!(
            "{errors}\nThe call itself succeeded, so do not repeat it. This is its whole result."
        ));
    }
}

fn describe(
    argument: &str,
    Mismatch {
        path,
        place,
        existing,
    }: &Mismatch<'_>,
) -> String {
    let place = if place.is_empty() {
        "The result".to_owned()
    } else {
        format!("`{}`", excerpt(place))
    };
    let existing = quoted(existing.iter().map(|name| excerpt(name)));
    format!(
        "`{argument}` has `{}`, which names no field. {place} has: {existing}.",
        excerpt(path)
    )
}
