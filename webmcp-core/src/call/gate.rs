//! Asks the app who a caller is and which tools they have.

use std::pin::pin;

use bytes::Bytes;

use super::exchange::{Exchange, Response, text_response};
use super::panic::catch_panic;
use super::response::{ReadOptions, Reader};
use crate::error::log_error;
use crate::http::header::{TOOL_HEADER, describes_transfer};
use crate::tool::{
    Limits, LookupCache, PANICKED, Pass, ProgressReporter, Surface, ToolResult, ToolSet,
};

const NO_MANIFEST: &str = "the route of `WebMcp` answered without a manifest; a provider must return its `Manifest`, \
                           and middleware must keep the response's extensions";
const OTHER_TENANT: &str = "the provider has returned the tools of another tenant; it must return the `Tools` of its own request";

/// Sends `request`, which has no body, through the app's middleware to the provider.
///
/// Returns the caller's tools and the provider's response. The error is the response that turns the
/// caller away.
pub(crate) async fn gate<E: Exchange>(
    mut request: E,
    mut tools: ToolSet,
) -> Result<(ToolSet, E::Response), E::Response> {
    request.remove_headers(|name| describes_transfer(name) || name == TOOL_HEADER);
    let is_preflight = request.method() == "OPTIONS";
    let is_mcp = tools.surface() == Surface::Mcp;
    let lookups = is_mcp.then(LookupCache::default);
    tools.lookups.clone_from(&lookups);
    tools.is_for_manifest = false;
    let (signed_in, tenant) = (tools.identity.signed_in.clone(), tools.tenant.clone());

    for insert in tools.identity.extensions() {
        request.with_extensions(insert);
    }
    request.insert_extension(tools);
    if is_mcp {
        request.insert_extension(Pass::Gate);
    }
    let Some(mut response) = catch_panic(pin!(request.send())).await else {
        return Err(text_response(500, PANICKED));
    };
    if !(200..300).contains(&response.status()) {
        return Err(response);
    }
    let Some(mut tools) = response.take_extension::<ToolSet>() else {
        // A preflight is answered by the app's CORS layer, and never reaches the provider.
        if is_preflight {
            return Err(response);
        }
        log_error(NO_MANIFEST);
        return Err(text_response(500, NO_MANIFEST));
    };
    // A provider could answer with a set that it has kept from another request.
    if tools.tenant != tenant {
        log_error(OTHER_TENANT);
        return Err(text_response(500, OTHER_TENANT));
    }
    tools.config().asking.load_key().await;
    tools.lookups = lookups;
    tools.identity.signed_in = signed_in;
    // Middleware may hold a permit until the body is dropped, and the call needs one too.
    response.replace(200, Bytes::new());
    Ok((tools, response))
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
    }
    .read::<E>(response)
    .await
}
