//! The one way in: finds out who a caller is, and asks the app which tools they have.

use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;

use super::config::Limits;
use super::context::Context;
use super::exchange::{Exchange, Response, text_response};
use super::panic::catch_panic;
use super::response::{ReadOptions, Reader};
use super::sign_in::{self, Authenticated, Claim, NotAuthenticated, sign_in_token};
use super::{busy, strangers};
use crate::error::log_error;
use crate::http::Credentials;
use crate::http::header::{TOOL_HEADER, describes_sender, describes_transfer};
use crate::tool::{LookupCache, PANICKED, Pass, ProgressReporter, Surface, ToolResult, ToolSet};

const NO_MANIFEST: &str = "the route of `WebMcp` answered without a manifest; a provider must return its `Manifest`, \
                           and middleware must keep the response's extensions";
const NO_SIGN_IN: &str = "`Caller::signed_in` needs an app that has `sign_in`";

/// Admits the sender of a request to the provider's route, and fills in their `context`.
///
/// Afterwards, an MCP client's request has only the headers that describe its sender. If the client has
/// signed in, those have the user's credentials in place of the client's.
///
/// Returns the provider's response with no body. The error is the response that turns the
/// caller away.
pub(crate) async fn admit<E: Exchange>(
    request: &mut E,
    context: &mut Context,
) -> Result<E::Response, E::Response> {
    context.read_trace(request);
    let mut gate_request;
    if context.surface == Surface::Mcp {
        remove_unwanted_cookies(request, context);
        if context.config.sign_in.is_some() || context.given_user.is_some() {
            // The box keeps the future small for an app without sign-in.
            Box::pin(authenticate(request, context))
                .await
                .map_err(|refusal| sign_in::readable_by(request, refusal))?;
        }
        // The gate gets a copy, because connection data cannot be copied, and the tool's handler
        // needs it.
        let api_key_headers = &context.config.api_key_headers;
        gate_request = request.split_off_headers(|name| {
            describes_sender(name) || api_key_headers.iter().any(|key| key == name)
        });
        gate_request.insert_extension(Pass::Gate);
        gate_request.insert_extension(context.lookups.insert(LookupCache::default()).clone());
    } else {
        let copy = request.copy_head();
        gate_request = std::mem::replace(request, copy);
    }
    gate_request.remove_headers(|name| describes_transfer(name) || name == TOOL_HEADER);
    context.add_agent_extensions(&mut gate_request);
    gate_request.insert_extension(context.tools.clone());

    let Some(mut response) = catch_panic(pin!(gate_request.send())).await else {
        return Err(text_response(500, PANICKED));
    };
    let provided = response.take_extension::<ToolSet>();
    let Some(tools) = provided.filter(|_| (200..300).contains(&response.status())) else {
        if context.surface == Surface::Mcp && matches!(response.status(), 429 | 503) {
            return Err(Box::pin(busy::explain::<E>(response, context)).await);
        }
        return Err(refusal(request, context, response));
    };
    // Middleware may hold a permit until the body is dropped, and the call needs one too.
    response.replace(200, Bytes::new());
    if context.identity.signed_in.is_some() {
        sign_in::remove_credentials(&mut response);
    } else if context.config.sign_in.is_some()
        && let Some(refusal) = Box::pin(strangers::refusal(request, context)).await
    {
        return Err(sign_in::readable_by(request, refusal));
    }
    accept(context, tools);

    if let (Some(sign_in), None) = (&context.config.sign_in, context.config.asking.key.get())
        && let Ok(key) = sign_in.key().await
    {
        context.config.asking.key.get_or_init(|| key);
    }
    Ok(response)
}

fn remove_unwanted_cookies(request: &mut impl Exchange, context: &mut Context) {
    if context.config.credentials == Credentials::Omit && request.header("cookie").is_some() {
        // With OAuth, a 401 is how a client is told to sign in, and needs no explanation.
        context.has_lost_cookies = !context.config.has_oauth;
        request.remove_headers(|name| name == "cookie");
    }
}

/// Replaces the credentials of a client that has signed in with its user's. Any other request stays
/// as it is.
async fn authenticate<E: Exchange>(
    request: &mut E,
    context: &mut Context,
) -> Result<(), E::Response> {
    let config = &context.config;
    let Some(sign_in) = &config.sign_in else {
        return Err(text_response(500, NO_SIGN_IN));
    };
    let token = sign_in_token(request).map(str::to_owned);
    let claim = match (&context.given_user, &token) {
        (Some(user), _) => Claim::Given(user),
        (None, Some(token)) if sign_in::has_bearer_token(request, token) => {
            Claim::AccessToken(token)
        }
        (None, Some(_)) => {
            return Err(NotAuthenticated::InvalidToken(
                "the access token must be sent with the scheme Bearer",
            )
            .into_response());
        }
        (None, None) => return Ok(()),
    };
    let Authenticated { signed_in, headers } = sign_in
        .authenticate(claim, &context.tenant)
        .await
        .map_err(NotAuthenticated::into_response)?;
    request.remove_headers(|name| {
        matches!(name, "authorization" | "cookie")
            || config.api_key_headers.iter().any(|key| key == name)
            || headers.iter().any(|(own, _)| own == name)
    });
    for (name, value) in &headers {
        request.append_header(name, value.as_bytes());
    }
    context.identity.signed_in = Some(Arc::new(signed_in));
    Ok(())
}

/// Takes over what the provider has decided.
fn accept(context: &mut Context, mut tools: ToolSet) {
    context
        .bound
        .extend(std::mem::take(&mut tools.choices.bound));
    context.identity.principal = tools.choices.principal.take();
    context.identity.scopes = tools.choices.scopes.take();
    context.tools = tools;
}

/// Returns the response for a caller whose request has not come back with tools.
fn refusal<E: Exchange>(request: &E, context: &Context, mut response: E::Response) -> E::Response {
    // The app's CORS layer answers a preflight, which therefore never reaches the provider.
    if (200..300).contains(&response.status()) && request.method() != "OPTIONS" {
        log_error(NO_MANIFEST);
        return text_response(500, NO_MANIFEST);
    }
    context.explain_refusal(response.status());
    if context.identity.signed_in.is_some() {
        sign_in::reword_refusal(&mut response);
    } else if context.surface == Surface::Mcp && context.config.sign_in.is_some() {
        sign_in::ask_to_sign_in(request, &context.config.api_key_headers, &mut response);
    }
    response
}

/// Words the response that turned a caller away as an error result.
pub(crate) async fn refusal_result<E: Exchange>(
    response: &mut E::Response,
    limits: &Limits,
) -> ToolResult {
    let (options, reporter) = (&ReadOptions::default(), &ProgressReporter::default());
    Reader {
        tool: None,
        options,
        reporter,
        surface: Surface::Mcp,
        limits,
        place: None,
    }
    .read::<E>(response)
    .await
}
