//! Builds a tool's request from its arguments.
//!
//! Near misses are coerced, keys are checked, and bound values are put in. The route's own
//! extractors then judge the values.

mod bind;
mod body;
mod check;
mod coerce;
mod file;
mod location;
mod multipart;
mod nested;
mod pairs;
mod value;
mod variants;

use std::borrow::Cow;

use self::bind::Binder;
use self::body::Body;
use self::check::Checker;
use self::coerce::Coercer;
#[cfg(feature = "sign-in")]
pub(crate) use self::file::FileLabel;
use self::value::ArgumentValue;
use super::arguments::Arguments;
use super::exchange::{Exchange, Misrouted};
use super::response::{ReadOptions, parse_selection};
use crate::error::quoted;
use crate::http::header::{describes_sender, is_sendable};
use crate::http::template::{MAX_TARGET_BYTES, Template};
use crate::http::{Message, header_values};
use crate::tool::AgentMessage;
use crate::tool::{Argument, Bindings, Place, Plan, Reach, Style};

/// The longest header that servers and proxies commonly accept.
const MAX_HEADER_BYTES: usize = 8192;

/// The request that a tool's arguments make.
#[derive(Debug, Clone)]
pub(crate) struct ToolRequest {
    /// The path and the query, percent-encoded.
    pub(crate) target: String,
    pub(crate) headers: Vec<(String, String)>,
    /// The headers that a provider has bound, so that the caller's must go.
    pub(crate) bound_headers: Vec<String>,
    pub(crate) body: Option<Body>,
    /// Whether the body is an upload, which the caller's request holds already.
    pub(super) keeps_body: bool,
}

impl ToolRequest {
    /// Fails if an argument goes into a header to which the caller or a proxy has given another value.
    /// Neither may win: the header may be an identity, and the user may have confirmed the argument.
    pub(super) fn check_headers(&self, caller: &impl Message) -> Result<(), AgentMessage> {
        for (name, value) in &self.headers {
            if !self.is_bound(name)
                && describes_sender(name)
                && header_values(caller, name).any(|other| other != value.as_bytes())
            {
                return Err(contradicted_header(name));
            }
        }
        Ok(())
    }

    /// Returns the argument whose file is to come through a link.
    pub(super) fn upload_argument(&self) -> Option<&Argument> {
        Some(&self.body.as_ref()?.gap.as_ref()?.argument)
    }

    fn is_bound(&self, header: &str) -> bool {
        self.bound_headers.iter().any(|bound| header == bound)
    }

    /// Turns an MCP client's request into this one. It keeps its peer, and the headers that
    /// describe its sender.
    pub(super) fn replace(self, plan: &Plan, request: &mut impl Exchange) -> Result<(), Misrouted> {
        request.remove_headers(|name| !describes_sender(name) || self.is_bound(name));
        request.set_target(&plan.method, self.target)?;
        for (name, value) in &self.headers {
            if request.header(name).is_none() {
                request.append_header(name, value.as_bytes());
            }
        }
        if let Some(body) = &self.body {
            request.append_header("content-type", body.content_type(plan).as_bytes());
            request.append_header("content-length", body.bytes.len().to_string().as_bytes());
        }
        if !self.keeps_body {
            request.set_body(self.body.map(|body| body.bytes.into()).unwrap_or_default());
        }
        Ok(())
    }
}

pub(crate) fn contradicted_header(name: &str) -> AgentMessage {
    AgentMessage::new(format!(
        "An argument goes into the header `{name}`, to which this connection gives another value, so nothing was run. \
         Leave the argument out, or give that same value."
    ))
}

/// Builds the request, and the options for reading its response. The error says which arguments are
/// wrong.
pub(super) fn build(
    plan: &Plan,
    bound: &Bindings,
    arguments: &Arguments<'_>,
    limit: usize,
) -> Result<(ToolRequest, ReadOptions), AgentMessage> {
    let check = |given: &mut [ArgumentValue<'_>], may_be_rounded| {
        let checker = Checker {
            plan,
            bound,
            may_be_rounded,
        };
        given
            .iter_mut()
            .try_for_each(|given| checker.argument(given))
    };
    // A rounded integer must be found before coercion can make a string of it.
    if arguments.may_be_rounded {
        check(&mut sent(plan, bound, arguments)?, true)?;
    }
    let mut given = sent(plan, bound, arguments)?;
    let mut coercer = Coercer::new(
        plan,
        bound,
        given.iter().map(|given| given.json.len()).sum(),
    );
    given.retain_mut(
        |ArgumentValue { argument, json }| match (argument.shape, &*json) {
            (Some(shape), &Cow::Borrowed(sent)) if !is_joined_list(argument, sent) => coercer
                .argument(&argument.name, sent, shape)
                .map(|coerced| *json = coerced)
                .is_some(),
            _ => true,
        },
    );
    check(&mut given, false)?;
    check_companions(plan, &given)?;
    if coercer.would_lose_keys {
        let message = format!(
            "Nothing was run, because the app would ignore a value of the wrong type. {}",
            coercer.notes.join(" ")
        );
        return Err(AgentMessage::new(message).about(coercer.notes));
    }
    // If the coerced arguments cannot be encoded, try the original ones, so that coercion never
    // makes a call fail.
    let request = encode(plan, bound, &given, limit).or_else(|refusal| {
        let mut as_sent = sent(plan, bound, arguments)?;
        check(&mut as_sent, false)
            .and_then(|()| encode(plan, bound, &as_sent, limit))
            .map_err(|_| refusal)
    })?;

    let mut options = ReadOptions {
        type_errors: coercer.notes,
        ..ReadOptions::default()
    };
    if let Some(fields) = given
        .iter()
        .find(|given| given.argument.place == Place::Result)
    {
        options.fields = parse_selection(&fields.json).map_err(|cause| fields.invalid(cause))?;
    }
    Ok((request, options))
}

/// Rejects a key of an optional group that comes without the group's required keys, because serde would drop it.
fn check_companions(plan: &Plan, given: &[ArgumentValue<'_>]) -> Result<(), AgentMessage> {
    let is_given = |wire: &String| given.iter().any(|given| given.argument.wire == *wire);
    for ArgumentValue { argument, .. } in given {
        if let Some(companions) = plan.keys.companions.get(&argument.wire)
            && !companions.iter().all(is_given)
        {
            let cause = format!("can be sent only together with {}", quoted(companions));
            return Err(AgentMessage::invalid_argument(&argument.name, cause));
        }
    }
    Ok(())
}

/// Returns true for text such as `"a,b"` that is already written as this list is sent.
fn is_joined_list(argument: &Argument, json: &str) -> bool {
    let Style::List(separator) = argument.style else {
        return false;
    };
    !separator.is_empty()
        && json.starts_with('"')
        && !json.starts_with("\"[")
        && json.contains(separator)
}

fn encode(
    plan: &Plan,
    bound: &Bindings,
    given: &[ArgumentValue<'_>],
    limit: usize,
) -> Result<ToolRequest, AgentMessage> {
    let with_bound = if !bound.has_fields() {
        None
    } else {
        let size: usize = given.iter().map(|given| given.json.len()).sum();
        Some(Binder::new(plan, bound, limit.saturating_sub(size)).apply(given)?)
    };
    let given = with_bound.as_deref().unwrap_or(given);
    let at = |place| {
        given
            .iter()
            .filter(move |given| given.argument.place == place)
    };
    let mut target = path(&plan.template, at(Place::Path))?;
    let mut query = pairs::encode(plan, bound, at(Place::Query))?;
    if !bound.is_empty() {
        form_urlencoded::Serializer::for_suffix(&mut query, 0)
            .extend_pairs(bound.table(Reach::Query));
    }
    if !query.is_empty() {
        target.push('?');
        target.push_str(&query);
    }
    if target.len() > MAX_TARGET_BYTES {
        let in_url = plan
            .arguments
            .iter()
            .filter(|argument| matches!(argument.place, Place::Path | Place::Query));
        let names = quoted(in_url.map(|argument| &argument.name));
        return Err(AgentMessage::new(format!(
            "The arguments {names} make a URL of more than {MAX_TARGET_BYTES} bytes."
        )));
    }
    let mut headers = at(Place::Header)
        .filter_map(|given| header(given).transpose())
        .collect::<Result<Vec<_>, _>>()?;
    if let Some(expected) = &plan.result_rules.expected {
        headers.push(("accept".to_owned(), expected.clone()));
    }
    let bound_headers = plan
        .arguments
        .iter()
        .filter(|argument| argument.place == Place::Header && bound.covers(argument));
    let bound_headers = bound_headers
        .map(|argument| argument.wire.to_ascii_lowercase())
        .collect();
    Ok(ToolRequest {
        target,
        headers,
        bound_headers,
        body: body::encode(plan, bound, given)?,
        keeps_body: false,
    })
}

/// Returns each argument that has a value, bound or given. The error names those that are unknown
/// or missing.
fn sent<'a>(
    plan: &'a Plan,
    bound: &'a Bindings,
    given: &Arguments<'a>,
) -> Result<Vec<ArgumentValue<'a>>, AgentMessage> {
    let is_open = |argument: &&Argument| !argument.hidden && !bound.covers(argument);
    let (mut sent, mut missing, mut known) =
        (Vec::with_capacity(plan.arguments.len()), Vec::new(), 0);
    for argument in &plan.arguments {
        let json = if is_open(&argument) {
            given.get(&argument.name).inspect(|_| known += 1)
        } else {
            bound.value(argument)
        };
        match json.filter(|json| *json != "null" || plan.sends_null(argument)) {
            Some(json) => sent.push(ArgumentValue {
                argument,
                json: json.into(),
            }),
            None if argument.required && is_open(&argument) => missing.push(&*argument.name),
            None => {}
        }
    }
    if known < given.count() || !missing.is_empty() {
        let names = plan
            .arguments
            .iter()
            .filter(is_open)
            .map(|argument| &*argument.name);
        given
            .without(&plan.keys.ignored_arguments)
            .check(names, &missing)?;
    }
    Ok(sent)
}

fn path<'a>(
    template: &Template,
    given: impl Iterator<Item = &'a ArgumentValue<'a>> + Clone,
) -> Result<String, AgentMessage> {
    let mut path = String::new();
    template.fill(&mut path, |parameter, path| {
        let given = given
            .clone()
            .find(|given| given.argument.wire == parameter.name);
        let (name, value) = match given {
            Some(given) => (&given.argument.name, given.text()?),
            None => (&parameter.name, None),
        };
        let value = value.unwrap_or_default();
        parameter
            .check(&value)
            .map_err(|cause| AgentMessage::invalid_argument(name, cause))?;
        // The commas between a list's items are not percent-encoded.
        let is_list = given.is_some_and(|given| matches!(given.argument.style, Style::List(_)));
        for (index, item) in value
            .splitn(if is_list { usize::MAX } else { 1 }, ',')
            .enumerate()
        {
            if index > 0 {
                path.push(',');
            }
            parameter.encode(item, path);
        }
        Ok::<_, AgentMessage>(())
    })?;
    Ok(path)
}

fn header(given: &ArgumentValue<'_>) -> Result<Option<(String, String)>, AgentMessage> {
    let Some(text) = given.text()? else {
        return Ok(None);
    };
    if !is_sendable(&text) {
        return Err(given.invalid(
            "goes in a header, so it must be printable ASCII with no space at either end",
        ));
    }
    if text.len() > MAX_HEADER_BYTES {
        return Err(given.invalid(format!(
            "goes in a header, so it cannot be over {MAX_HEADER_BYTES} bytes"
        )));
    }
    Ok(Some((
        given.argument.wire.to_ascii_lowercase(),
        text.into_owned(),
    )))
}
