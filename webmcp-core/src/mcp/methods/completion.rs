//! Handles `completion/complete`, for the arguments of prompts and resource templates.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Dispatched, Purpose, call_log, failure, prompts, resources};
use crate::call::{Arguments, Context, Outcome, Prepared, prepare};
use crate::error::excerpt;
use crate::http::uri::decode;
use crate::json::Json;
use crate::json::scan::{items, text};
use crate::mcp::protocol::message::Request;
use crate::mcp::protocol::reply::{Replier, Reply};
use crate::mcp::protocol::{Code, RpcError};
use crate::schema::shape::ScalarKind;
use crate::tool::{Argument, Bindings, Place, Tool};

/// The maximum number of values that the protocol allows in a reply.
const MAX_VALUES: usize = 100;

#[derive(Default, Deserialize)]
struct CompleteParams {
    r#ref: PromptOrTemplate,
    argument: TypedArgument,
    #[serde(default)]
    context: Option<OtherArguments>,
}

#[derive(Default, Deserialize)]
struct PromptOrTemplate {
    name: Option<String>,
    uri: Option<String>,
}

#[derive(Default, Deserialize)]
struct TypedArgument {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
struct OtherArguments {
    arguments: Option<BTreeMap<String, String>>,
}

/// A call of the route that suggests values.
pub(in crate::mcp) struct CompletionRequest<'a> {
    route: &'a Tool,
    /// Whether the user has yet to fill in another argument, which the route may need.
    has_blanks: bool,
}

/// Returns true if any of a tool's arguments can be completed.
pub(super) fn completes(tool: &Tool) -> bool {
    let has_values = |argument| known_values(tool, argument).next().is_some();
    (tool.is_prompt() || tool.is_resource())
        && (!tool.0.roles.completers.is_empty()
            || tool.open_arguments(&Bindings::default()).any(has_values))
}

pub(super) fn complete<'a>(
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &'a Context,
) -> Result<Dispatched<'a>, RpcError> {
    let CompleteParams {
        r#ref: reference,
        argument: mut typed,
        context: others,
    } = request.params()?;
    // A template has a name such as `page-size` in percent-encoding.
    typed.name = decode(&typed.name);
    let owner = match reference {
        PromptOrTemplate { uri: Some(uri), .. } => resources::all(context)
            .find_map(|(tool, template, is_open)| (template.format(is_open) == uri).then_some(tool))
            .ok_or_else(|| {
                RpcError::new(
                    Code::InvalidParams,
                    format!("there is no template `{}`", excerpt(&uri)),
                )
            })?,
        PromptOrTemplate { name, .. } => prompts::named(context, &name.unwrap_or_default())?,
    };
    if !context.is_in_scope(owner) {
        return Ok(Dispatched::Reply(values(std::iter::empty(), replier)));
    }
    let argument = owner
        .open_arguments(&context.bound)
        .find(|argument| argument.name == typed.name);
    let completer = argument.and_then(|_| {
        owner
            .0
            .roles
            .completers
            .iter()
            .find(|completer| completer.argument == typed.name)
    });
    // The provider has allowed this caller the prompt or resource, so the completer is looked up
    // among all of the app's tools, even if the provider removed it from the set.
    let Some(route) =
        completer.and_then(|completer| context.tools.of_app_named(&completer.name(owner.name())))
    else {
        let start = typed.value.to_lowercase();
        let known = argument
            .into_iter()
            .flat_map(|argument| known_values(owner, argument));
        return Ok(Dispatched::Reply(values(
            known.filter(|value| value.to_lowercase().starts_with(&start)),
            replier,
        )));
    };

    // Clients send an empty string for an argument that the user has not filled in.
    let others = others
        .and_then(|others| others.arguments)
        .unwrap_or_default();
    let filled = others
        .into_iter()
        .filter(|(_, value)| !value.trim().is_empty());
    let mut given: BTreeMap<_, _> = filled.map(|(name, value)| (decode(&name), value)).collect();
    given.insert(typed.name, typed.value);
    for argument in owner.plan().into_iter().flat_map(|plan| &plan.arguments) {
        if argument.place == Place::Path
            && let Some(value) = context.bound.text(argument)
        {
            given.insert(argument.name.clone(), value.into_owned());
        }
    }
    given.retain(|name, _| {
        route
            .open_arguments(&context.bound)
            .any(|argument| argument.name == *name)
    });
    let has_blanks = route
        .open_arguments(&context.bound)
        .any(|argument| !given.contains_key(&argument.name));
    Ok(
        match prepare(
            context,
            route,
            &Arguments::parse(&Json::of(&given)).unwrap_or_default(),
            call_log("completion/complete", request, replier, context),
        ) {
            Prepared::Call(call) => Dispatched::Call(
                call,
                Purpose::Completion(CompletionRequest { route, has_blanks }),
            ),
            // The user has yet to choose a value that the route's path needs.
            Prepared::Finished(_) | Prepared::MissingScope(_) => {
                Dispatched::Reply(values(std::iter::empty(), replier))
            }
        },
    )
}

/// Returns the possible values of an enum or boolean argument.
fn known_values(tool: &Tool, argument: &Argument) -> impl Iterator<Item = String> {
    tool.plan()
        .zip(argument.shape)
        .into_iter()
        .flat_map(|(plan, field)| {
            let shape = plan.shapes.get(field.shape);
            let flags = ["true", "false"]
                .into_iter()
                .filter(|_| shape.kinds.contains(&ScalarKind::Boolean))
                .map(str::to_owned);
            let to_text = |value: &Value| {
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned)
            };
            shape
                .values
                .iter()
                .filter(|value| !value.is_null())
                .map(to_text)
                .chain(flags)
        })
}

/// Builds the reply from the response of the route that suggests values.
pub(super) fn reply(
    wanted: &CompletionRequest<'_>,
    outcome: Outcome,
    replier: &Replier<'_>,
) -> Result<Reply, RpcError> {
    let result = outcome.into_result(wanted.route);
    if wanted.has_blanks && matches!(result.status(), Some(400 | 422)) {
        return Ok(values(std::iter::empty(), replier));
    }
    if result.is_error() {
        return Err(failure(&result));
    }
    let is_list = |json: &Json<'_>| {
        json.starts_with('[') && items(json).all(|item| !item.starts_with(['[', '{']))
    };
    let Some(json) = Json::parse(result.text()).filter(is_list) else {
        return Err(RpcError::new(
            Code::Internal,
            "the route that suggests values did not answer with a JSON array of them",
        ));
    };
    Ok(values(
        items(&json).map(|item| text(item).unwrap_or(item.into()).into_owned()),
        replier,
    ))
}

fn values(mut all: impl Iterator<Item = String>, replier: &Replier<'_>) -> Reply {
    let values: Vec<_> = all.by_ref().take(MAX_VALUES).collect();
    let more = all.count();
    replier.result(&json!({ "completion": { "total": values.len() + more, "hasMore": more > 0, "values": values } }))
}
