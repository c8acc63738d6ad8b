//! Answers `POST prepare.json`, with which a page has its call's request built.
//!
//! The page then sends that request itself. The server must not run it here: this request has the
//! user's cookies, which the call may not get, and a proxy's rules for the tool's path would be
//! skipped.
//!
//! This is answered outside the app's middleware, so CSRF protection has nothing to refuse. That is
//! safe because it changes nothing, takes only JSON and sends no CORS headers.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::call::{ResultOptions, encode_header};
use crate::call::{
    Arguments, BodyHeaders, Call, CallLog, Context, Exchange, IDEMPOTENCY_KEY, Prepared, Reason,
    Response, admit, bound_status_parameters, contradicted_header, json_response, misrouted_result,
    missing_scope_result, prepare, read_json_body, refusal_result, relayed_call, text_response,
};
use crate::error::excerpt;
use crate::http::Message;
use crate::http::path::split_query;
use crate::json::Object;
use crate::seal::random_uuid;
use crate::tool::{AgentMessage, Surface, Tool, ToolResult};

/// nginx refuses a header line of more than 8 KiB by default.
const MAX_HEADER_BYTES: usize = 8000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PrepareRequest<'a> {
    tool: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    /// Whether the arguments had a number that JavaScript cannot hold exactly.
    #[serde(default)]
    has_unsafe_integer: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Answer<'a> {
    /// The call is over.
    Result(&'a ToolResult),
    /// The page must call this tool instead, which a search has found.
    Relay {
        tool: &'a str,
        input: &'a RawValue,
    },
    Request(PageRequest<'a>),
}

/// The request that the page must send.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageRequest<'a> {
    method: &'a str,
    /// The path and query, as the app knows them.
    url: String,
    headers: Vec<(String, String)>,
    /// The lower-case names of the headers that the provider has bound, which the page must not replace.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bound_headers: Vec<String>,
    /// For each header that an argument has filled in, the error to show if the page has another value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    if_contradicted: BTreeMap<String, String>,
    #[serde(flatten)]
    body: Option<PageBody>,
    /// The question that the user must say yes to first.
    #[serde(skip_serializing_if = "Option::is_none")]
    confirm: Option<String>,
    /// The value for the header `WebMCP-Result`.
    result_options: String,
    /// Whether a response that the server has not turned into a result must be withheld.
    needs_shaping: bool,
    /// The error to show if the server refuses the request because it leads to another route.
    if_misrouted: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum PageBody {
    Body(String),
    BodyBase64(String),
}

/// The provider is asked at the manifest's path, with the query, cookies and headers of this request.
pub(crate) async fn serve_prepare<E: Exchange>(
    mut exchange: E,
    mut context: Context,
) -> E::Response {
    let limits = context.config.limits;
    let manifest_path = context
        .tenant
        .fill(context.config.manifest_path.as_deref().unwrap_or_default());
    let mut posted = exchange.split_off_body();
    let page_query = split_query(posted.target()).1.to_owned();
    exchange.remove_headers(|name| name.starts_with("content-") || name == "origin");
    if posted.method() != "POST"
        || exchange
            .set_target("GET", format!("{manifest_path}{page_query}"))
            .is_err()
    {
        let mut response: E::Response =
            text_response(405, "the runtime prepares a call by posting JSON here");
        response.append_header("allow", b"POST");
        return response;
    }

    let (mut response, provider_response): (E::Response, _) =
        match admit(&mut exchange, &mut context).await {
            Ok(provider_response) => {
                let headers = BodyHeaders::of(&posted);
                let response = match read_json_body(&mut posted, headers, &limits).await {
                    Ok(body) => answer(&context, &body, page_query),
                    Err((status, message)) => text_response(status, message),
                };
                (response, provider_response)
            }
            Err(mut refusal) => {
                CallLog::refused(&context, refusal.status());
                let result = refusal_result::<E>(&mut refusal, &limits).await;
                (json_response(200, &Answer::Result(&result)), refusal)
            }
        };
    posted.discard(limits.request_timeout);
    // Session middleware may have renewed a cookie.
    for (name, value) in provider_response
        .headers()
        .filter(|(name, _)| *name == "set-cookie")
    {
        response.append_header(name, value);
    }
    response
}

fn answer<R: Response>(context: &Context, body: &[u8], page_query: String) -> R {
    let mut log = CallLog::new(context);
    let finished = |result: ToolResult| json_response(200, &Answer::Result(&result));
    let request: PrepareRequest<'_> = match serde_json::from_slice(body) {
        Ok(Object(request)) => request,
        Err(error) => {
            log.refuse(Reason::InvalidRequest);
            return text_response(
                400,
                format!(
                    "the body is not `{{tool, arguments}}`: {}",
                    excerpt(&error.to_string())
                ),
            );
        }
    };
    let Some(tool) = context
        .tools
        .get_with_search(&request.tool)
        .filter(|tool| tool.is_on(Surface::Browser))
    else {
        return finished(ToolResult::error(format!(
            "There is no tool `{}`.",
            excerpt(&request.tool)
        )));
    };
    let mut arguments = match Arguments::parse(request.arguments.map_or("null", RawValue::get)) {
        Ok(arguments) => arguments,
        Err(message) => return finished(log.refuse_arguments(message)),
    };
    arguments.may_be_rounded = request.has_unsafe_integer;

    // Tell the page which tool the search has found, because its hooks need the name, and the tool
    // may run in the page.
    if let Some(Ok((found, json))) = relayed_call(context, tool, &arguments)
        && Arguments::parse(&json).is_ok()
        && let Ok(input) = serde_json::from_str(&json)
    {
        log.discard();
        return json_response(
            200,
            &Answer::Relay {
                tool: found.name(),
                input,
            },
        );
    }
    match prepare(context, tool, &arguments, log) {
        Prepared::Finished(result) => finished(result),
        Prepared::MissingScope(scope) => finished(missing_scope_result(scope)),
        Prepared::Call(call) => {
            let tool = call.tool.clone();
            match page_request(*call, &tool, context, page_query) {
                Ok(request) => json_response(200, &Answer::Request(request)),
                Err(refusal) => finished(*refusal),
            }
        }
    }
}

fn page_request<'a>(
    mut call: Call,
    tool: &'a Tool,
    context: &Context,
    page_query: String,
) -> Result<PageRequest<'a>, Box<ToolResult>> {
    let (plan, request) = tool
        .plan()
        .zip(call.request)
        .expect("a prepared call has a request");
    let mut headers = request.headers;
    let of_arguments = headers.iter().filter(|(name, _)| name != "accept");
    let if_contradicted = of_arguments
        .map(|(name, _)| (name.clone(), contradicted_header(name).into()))
        .collect();
    // A handler that asks questions gets its idempotency key with each round of answers instead.
    if call.confirmation.is_some()
        && !plan.takes_answers
        && headers.iter().all(|(name, _)| name != IDEMPOTENCY_KEY)
    {
        headers.push((IDEMPOTENCY_KEY.to_owned(), random_uuid()));
    }
    let body = request.body.map(|body| {
        headers.push((
            "content-type".to_owned(),
            body.content_type(plan).to_owned(),
        ));
        match String::from_utf8(body.bytes) {
            Ok(text) => PageBody::Body(text),
            Err(error) => PageBody::BodyBase64(BASE64_STANDARD.encode(error.as_bytes())),
        }
    });
    let options = ResultOptions {
        read: call.read_options,
        page_query: (plan.takes_answers || context.identity.user().is_some()).then_some(page_query),
        is_confirmed: call.confirmation.is_some(),
        tenant: context.tenant.clone(),
        status_parameters: bound_status_parameters(tool, context),
    };
    let result_options = encode_header(&options);
    if result_options.len() > MAX_HEADER_BYTES {
        return Err(call.log.refuse_arguments(AgentMessage::new(format!(
            "The selected fields need {} bytes in a page's request, and the limit is {MAX_HEADER_BYTES}, so nothing was run. \
             Select fewer paths, or the objects that hold them.",
            result_options.len()
        ))).into());
    }
    call.log.discard();
    Ok(PageRequest {
        method: &plan.method,
        url: request.target,
        headers,
        bound_headers: request.bound_headers,
        if_contradicted,
        body,
        confirm: call
            .confirmation
            .map(|confirmation| confirmation.message(tool)),
        result_options,
        needs_shaping: plan.result_rules.needs_shaping(),
        if_misrouted: misrouted_result(tool).text().to_owned(),
    })
}
