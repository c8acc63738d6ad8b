//! Answers the request that a page sends to a tool's real route, with the tool's name in
//! `WebMCP-Tool`.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::call::{
    Call, CallLog, Client, Completed, Context, Exchange, Linking, Outcome, ReadOptions, Response,
    Retry, admit, refusal_result, run, text_response,
};
use crate::http::body::{End, read_body};
use crate::http::header::{ANSWERS_HEADER, RESULT_HEADER, TOOL_HEADER, describes_body};
use crate::http::header_text;
use crate::http::media::JSON;
use crate::http::path::split_query;
use crate::http::template::Template;
use crate::http::tenant::Tenant;
use crate::json::{Json, to_vec};
use crate::tool::{Reach, Surface, Tool, ToolResult};

/// The answer to HEAD has no body, so its result travels in this header, as percent-encoded JSON.
const BODY_HEADER: &str = "webmcp-body";

/// What `prepare.json` puts into the header `WebMCP-Result`. The page could change it, which would
/// affect only itself.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ResultOptions {
    #[serde(flatten)]
    pub(super) read: ReadOptions,
    /// The query that the provider expects, if it must be asked who the caller is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) page_query: Option<String>,
    /// Whether the page sends the request only after its user has confirmed it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_confirmed: bool,
    /// The tenant of the page, at whose path the provider is asked.
    #[serde(default, skip_serializing_if = "Tenant::is_empty")]
    pub(super) tenant: Tenant,
    /// The bound parameters of a task's status route, which the agent must not be told to send.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) status_parameters: BTreeMap<String, String>,
}

/// Answers a request that has the header `WebMCP-Tool`.
///
/// `provider_route` is the method and the path at which the provider is asked.
pub(crate) async fn serve_call<E: Exchange>(
    mut exchange: E,
    provider_route: (&str, &str),
    mut context: Context,
) -> E::Response {
    let options = exchange
        .header(RESULT_HEADER)
        .and_then(decode_header::<ResultOptions>)
        .unwrap_or_default();
    if options.tenant.is_valid() && !names_another_tenant(&exchange, &context, &options.tenant) {
        context.tenant = options.tenant.clone();
    }
    context.read_trace(&exchange);
    let tool = named_tool(&exchange, &context);
    let answers = exchange.header(ANSWERS_HEADER).map(decode_answers);
    exchange.remove_headers(|name| matches!(name, RESULT_HEADER | ANSWERS_HEADER));
    let mut provider = Provider {
        request: exchange.copy_head(),
        route: provider_route,
        context: &context,
    };

    let is_head = exchange.method() == "HEAD";
    let Completed {
        mut outcome,
        mut response,
    } = match tool {
        Some(tool) => run_call(tool, exchange, options, answers, &mut provider).await,
        None => {
            // Dropping the log records the call as refused.
            drop(CallLog::new(&context));
            Completed {
                outcome: Outcome::Misrouted,
                response: None,
            }
        }
    };
    // These two outcomes arise before any middleware runs. A caller whom the app keeps out gets the
    // app's refusal instead, and so cannot tell which tools exist.
    if matches!(outcome, Outcome::Misrouted | Outcome::InvalidState(_))
        && let Some(mut refusal) = provider.refusal().await
    {
        outcome = Outcome::Result(refusal_result::<E>(&mut refusal, &context.config.limits).await);
        response = Some(refusal);
    }
    let json = match outcome {
        Outcome::Misrouted => return misrouted_response(),
        Outcome::Questions(questions) => to_vec(&questions, 256),
        Outcome::Result(result) => to_vec(&result, result.size_hint() + 128),
        Outcome::Task(_) | Outcome::NeedsApproval(_) => {
            unreachable!("a page takes no tasks, and has no grant")
        }
        Outcome::Refused(_, message) => to_vec(&ToolResult::error(message), 256),
        Outcome::CannotAsk { message, .. } => to_vec(&ToolResult::error(message), 256),
        Outcome::InvalidState(reason) => to_vec(&ToolResult::error(reason), 256),
    };
    replace_body(
        response.unwrap_or_else(|| E::Response::new(500, Bytes::new())),
        json,
        is_head,
    )
}

/// Returns true if the request's own path has another value for a parameter of `tenant`. The call
/// would then be logged as that of a user in the wrong tenant.
fn names_another_tenant(request: &impl Exchange, context: &Context, tenant: &Tenant) -> bool {
    let Some(plan) = named_tool(request, context)
        .and_then(Tool::plan)
        .filter(|_| !tenant.is_empty())
    else {
        return false;
    };
    let values = plan.template.read(split_query(request.target()).0);
    let parameters = plan.template.parameters().iter();
    let claimed = tenant.decoded();
    for (parameter, value) in parameters.zip(values.unwrap_or_default()) {
        // The argument may have the tenant's name although the route's parameter has another.
        let is_tenant = |name: &str| {
            let mut arguments = plan.arguments.iter();
            arguments.any(|argument| argument.wire == parameter.name && argument.takes_tenant(name))
        };
        if claimed
            .iter()
            .any(|(name, own)| is_tenant(name) && *own != value)
        {
            return true;
        }
    }
    false
}

/// Returns the tool that a request names, if pages have it and the method is its route's.
fn named_tool<'a>(request: &impl Exchange, context: &'a Context) -> Option<&'a Tool> {
    let tool = context
        .tools
        .of_app_named(header_text(request, TOOL_HEADER)?)?;
    let plan = tool.plan()?;
    // The adapter checks only the route, which may serve other tools too.
    let has_own_path = plan.template.wider_route().is_none()
        || plan
            .template
            .read(split_query(request.target()).0)
            .is_some();
    (tool.is_on(Surface::Browser) && plan.method == request.method() && has_own_path)
        .then_some(tool)
}

/// `answers` is `Some(None)` if the page has sent answers that cannot be read.
async fn run_call<E: Exchange>(
    tool: &Tool,
    mut exchange: E,
    options: ResultOptions,
    answers: Option<Option<Retry>>,
    provider: &mut Provider<'_, E>,
) -> Completed<E::Response> {
    let invalid = |reason| Completed {
        outcome: Outcome::InvalidState(reason),
        response: None,
    };
    // The server must be able to read the response.
    exchange.remove_headers(|name| name == "accept-encoding");
    let mut context = provider.context.clone();
    let takes_answers = tool.plan().is_some_and(|plan| plan.takes_answers);
    if (takes_answers || options.page_query.is_some())
        && let Some(Ok(admitted)) = provider.ask(&options.page_query.unwrap_or_default()).await
    {
        context.identity = admitted.identity;
    }
    for (name, value) in options.status_parameters {
        context
            .bound
            .insert(Reach::Path, name, Json::of(&value).to_string());
    }
    let mut log = CallLog::new(&context);
    log.set_tool(tool);
    log.is_confirmed = options.is_confirmed;
    let mut call = Box::new(Call {
        tool: tool.clone(),
        request: None,
        read_options: options.read,
        confirmation: None,
        fingerprint: Vec::new(),
        link: Linking::Never,
        log,
    });
    let mut client = Client::default();

    if takes_answers {
        // The fingerprint ties the answers to this request's URL and body.
        let limits = &context.config.limits;
        let (body, end) = read_body(
            &mut exchange,
            limits.request_bytes,
            limits.request_timeout,
            E::sleep,
        )
        .await;
        if end != End::Complete {
            return invalid(
                "the request's body could not be read within `max_request_bytes` and `request_timeout`",
            );
        }
        call.fingerprint = [exchange.target().as_bytes(), b" ", &body].concat();
        exchange.set_body(body);
        client.capabilities = Some(json!({ "elicitation": { "form": {}, "url": {} } }));
        match answers {
            Some(Some(retry)) => client.retry = retry,
            Some(None) => {
                return invalid(
                    "the answers cannot be read; the page's `webmcp-runtime` must have the server's version",
                );
            }
            None => {}
        }
    }
    run(call, exchange, &context, client, |_| {}).await
}

/// Asks the app's provider about the sender of a page's request.
struct Provider<'a, E> {
    request: E,
    route: (&'a str, &'a str),
    context: &'a Context,
}

impl<E: Exchange> Provider<'_, E> {
    async fn ask(&mut self, query: &str) -> Option<Result<Context, E::Response>> {
        let (method, path) = self.route;
        let mut request = self.request.copy_head();
        if !query.is_empty() && !query.starts_with('?') {
            return None;
        }
        // If the request names no tenant, ask with a made-up one. The answer still shows whether
        // the app keeps this caller out.
        let path = Template::parse(&self.context.tenant.fill(path))
            .ok()?
            .sample(1);
        request.set_target(method, format!("{path}{query}")).ok()?;
        let mut context = self.context.clone();
        Some(admit(&mut request, &mut context).await.map(|_| context))
    }

    /// Returns the response with which the app turns this caller away, if it does.
    async fn refusal(&mut self) -> Option<E::Response> {
        // The app's auth may read the query.
        let query = split_query(self.request.target()).1.to_owned();
        // A 400 is not a refusal of the caller. It means that the provider needs the page's query,
        // which this request lacks.
        self.ask(&query)
            .await?
            .err()
            .filter(|response| response.status() != 400)
    }
}

/// Says nothing about the app's tools, not even whether the named one exists. The runtime words the
/// error.
fn misrouted_response<R: Response>() -> R {
    let mut response: R = text_response(
        400,
        "the `WebMCP-Tool` header does not name a tool of this route",
    );
    response.append_header(TOOL_HEADER, b"refused");
    response
}

/// Puts a result or a question in place of the route's response, whose cookies and other headers
/// stay.
fn replace_body<R: Response>(mut response: R, json: Vec<u8>, is_head: bool) -> R {
    let status = response.status().to_string();
    response.remove_headers(|name| {
        describes_body(name) || matches!(name, "location" | RESULT_HEADER | BODY_HEADER)
    });
    if is_head {
        response.append_header(
            BODY_HEADER,
            percent_encode(&json, NON_ALPHANUMERIC)
                .to_string()
                .as_bytes(),
        );
    }
    response.replace(200, json.into());
    response.append_header("content-type", JSON.as_bytes());
    response.append_header(RESULT_HEADER, status.as_bytes());
    response
}

/// Base64 needs four bytes for a Chinese character, where percent-encoding needs nine.
pub(super) fn encode_header(value: &impl Serialize) -> String {
    BASE64_STANDARD.encode(to_vec(value, 64))
}

fn decode_header<T: DeserializeOwned>(value: &[u8]) -> Option<T> {
    serde_json::from_slice(&BASE64_STANDARD.decode(value).ok()?).ok()
}

/// Reads the header `WebMCP-Answers`: the encoded answers, a space, and the state, which is text already.
fn decode_answers(value: &[u8]) -> Option<Retry> {
    let (answers, state) = str::from_utf8(value).ok()?.split_once(' ')?;
    Some(Retry::new(
        decode_header(answers.as_bytes())?,
        Some(state.to_owned()),
    ))
}
