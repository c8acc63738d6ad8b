//! Arguments to request. Only what is needed to build the request faithfully is checked; the
//! route's own extractors judge the values.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::arguments::{Arguments, scalar, whole_number};
use crate::error::quoted;
use crate::http::header::is_sendable;
use crate::http::json::push_json;
use crate::tool::{Argument, Bindings, Encoding, Place, Plan};

/// Just under what the `http` crate takes for a URI.
const MAX_TARGET_BYTES: usize = 65_000;

/// A request that no longer borrows from the arguments.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub(crate) target: String,
    pub(crate) headers: Vec<(String, String)>,
    /// None where there is no body, which differs from an empty form.
    pub(crate) body: Option<Vec<u8>>,
}

/// Builds the request, or says which arguments are wrong.
pub(crate) fn prepare(plan: &Plan, bound: &Bindings, arguments: &Arguments<'_>) -> Result<Prepared, String> {
    check_names(plan, bound, arguments)?;
    let mut target = path(plan, bound, arguments)?;
    let (mut query, mut headers) = (String::new(), Vec::new());
    let mut body = plan.body.map(|_| Vec::with_capacity(arguments.size()));
    let mut form = String::new();

    for argument in &plan.arguments {
        let value = arguments.get(&argument.name);
        let written = match (argument.place, value, &mut body) {
            (Place::Body, None, body) => {
                *body = None;
                Ok(())
            }
            (Place::Query, Some(value), _) => push_pairs(&mut query, argument, value),
            (Place::Header, Some(value), _) => push_header(&mut headers, argument, value),
            (Place::Field, Some(value), _) if plan.body == Some(Encoding::Form) => {
                push_pairs(&mut form, argument, value)
            }
            (Place::Field, Some(value), Some(json)) => {
                json.push(if json.is_empty() { b'{' } else { b',' });
                push_json(json, &argument.wire);
                json.push(b':');
                push_value(json, argument, value);
                Ok(())
            }
            (Place::Body, Some(value), Some(json)) => {
                push_value(json, argument, value);
                Ok(())
            }
            _ => Ok(()),
        };
        written.map_err(|cause| invalid(&argument.name, &cause))?;
    }

    let is_whole = plan.arguments.iter().any(|argument| argument.place == Place::Body);
    match (&mut body, plan.body) {
        (Some(body), Some(Encoding::Form)) => *body = form.into_bytes(),
        (Some(json), _) if !is_whole => json.extend_from_slice(if json.is_empty() { b"{}" } else { b"}" }),
        _ => {}
    }
    if !query.is_empty() {
        target.push('?');
        target.push_str(&query);
    }
    if target.len() > MAX_TARGET_BYTES {
        let in_url = plan.arguments.iter().filter(|argument| matches!(argument.place, Place::Path | Place::Query));
        let names = quoted(in_url.map(|argument| &argument.name));
        return Err(format!("The arguments {names} make a URL of more than {MAX_TARGET_BYTES} bytes."));
    }
    Ok(Prepared { target, headers, body })
}

fn invalid(name: &str, cause: &str) -> String {
    format!("The argument `{name}` {cause}.")
}

fn check_names(plan: &Plan, bound: &Bindings, arguments: &Arguments<'_>) -> Result<(), String> {
    let open = || plan.arguments.iter().filter(|argument| !argument.is_bound(bound));
    let is_missing = |argument: &&Argument| {
        let keeps_null = plan.body == Some(Encoding::Json) && matches!(argument.place, Place::Field | Place::Body);
        argument.required && arguments.get(&argument.name).is_none_or(|value| !keeps_null && value.get() == "null")
    };
    let unknown: Vec<_> = arguments.names().filter(|name| open().all(|argument| argument.name != *name)).collect();
    let missing: Vec<_> = open().filter(is_missing).map(|argument| &*argument.name).collect();
    if unknown.is_empty() && missing.is_empty() {
        return Ok(());
    }
    let faults = [("Unknown", unknown), ("Missing", missing)].into_iter().filter(|(_, names)| !names.is_empty());
    let faults: String = faults.map(|(kind, names)| format!("{kind} arguments: {}. ", quoted(names))).collect();
    Err(format!("{faults}This tool takes: {}.", quoted(open().map(|argument| &argument.name))))
}

fn path(plan: &Plan, bound: &Bindings, arguments: &Arguments<'_>) -> Result<String, String> {
    let mut path = String::new();
    plan.template.fill(&mut path, |parameter, path| {
        let argument = plan.arguments.iter().find(|one| one.place == Place::Path && one.wire == parameter.name);
        let name = argument.map_or(&parameter.name, |argument| &argument.name);
        let value = match (bound.get(&parameter.name), arguments.get(name)) {
            (Some(value), _) => Some(Cow::from(value)),
            (None, Some(value)) => scalar(value).map_err(|cause| invalid(name, &cause))?,
            (None, None) => None,
        };
        let value = value.unwrap_or_default();
        parameter.check(&value).map_err(|cause| invalid(name, &cause))?;
        parameter.encode(&value, path);
        Ok::<_, String>(())
    })?;
    Ok(path)
}

/// Appends an argument to a JSON body as it was written, except that JSON Schema counts `3.0` as
/// an integer and serde does not.
fn push_value(json: &mut Vec<u8>, argument: &Argument, value: &RawValue) {
    let whole = argument.is_integer.then(|| whole_number(value.get())).flatten();
    json.extend_from_slice(whole.as_deref().unwrap_or(value.get()).as_bytes());
}

/// Appends an argument to a query or a form.
fn push_pairs(target: &mut String, argument: &Argument, value: &RawValue) -> Result<(), String> {
    let mut pairs = form_urlencoded::Serializer::for_suffix(target, 0);
    let (Some(separator), true) = (argument.list, value.get().starts_with('[')) else {
        pairs.extend_pairs(scalar(value)?.map(|text| (&argument.wire, text)));
        return Ok(());
    };
    let items: Vec<&RawValue> = serde_json::from_str(value.get()).map_err(|error| error.to_string())?;
    // Each item repeats the key, which could multiply a request's size many times over.
    if items.len().saturating_mul(argument.wire.len() + 2) > MAX_TARGET_BYTES {
        return Err("has too many items".to_owned());
    }
    let texts = items.into_iter().map(|item| scalar(item).ok().flatten()).collect::<Option<Vec<_>>>();
    let texts = texts.ok_or("must hold only strings, numbers or booleans")?;
    if separator.is_empty() {
        pairs.extend_pairs(texts.iter().map(|text| (&argument.wire, text)));
    } else if texts.iter().any(|text| text.contains(separator)) {
        return Err(format!("cannot have an item that contains `{separator}`, which separates the items"));
    } else if !texts.is_empty() {
        pairs.append_pair(&argument.wire, &texts.join(separator));
    }
    Ok(())
}

fn push_header(headers: &mut Vec<(String, String)>, argument: &Argument, value: &RawValue) -> Result<(), String> {
    let Some(text) = scalar(value)? else { return Ok(()) };
    if !is_sendable(&text) {
        return Err("goes in a header, so it must be printable ASCII with no space at either end".to_owned());
    }
    headers.push((argument.wire.to_ascii_lowercase(), text.into_owned()));
    Ok(())
}
