use std::pin::pin;

use bytes::Bytes;

use super::output::Output;
use crate::call::{Exchange, Response, catch_panic};
use crate::http::header::misleads_gate;
use crate::tool::{Credentials, Found, PANICKED, ToolSet};

/// Asks the app who this is and which tools they have. Only a success that carries a set of
/// tools goes on; the error is the response to send.
pub(super) async fn gate<E: Exchange>(
    exchange: &mut E,
    mut tools: ToolSet,
) -> Result<(E::Response, ToolSet), E::Response> {
    let drops_cookies = tools.terms().credentials == Credentials::Omit;
    exchange.remove_headers(|name| misleads_gate(name) || (drops_cookies && name == "cookie"));
    let is_preflight = exchange.method() == "OPTIONS";
    let lookups = Found::default();
    tools.lookups = Some(lookups.clone());
    let Some(mut response) = catch_panic(pin!(exchange.gate(tools))).await else {
        return Err(Output::unread(500, PANICKED).alone());
    };
    if !(200..300).contains(&response.status()) {
        return Err(response);
    }
    match response.take_tools() {
        Some(mut tools) => {
            // A provider could answer with a set that it has kept from another request.
            tools.lookups = Some(lookups);
            // Middleware may hold a permit until the body is dropped, and the call needs one too.
            response.replace(200, Bytes::new());
            Ok((response, tools))
        }
        // The app's CORS layer has answered.
        None if is_preflight => Err(response),
        None => {
            let message = "the endpoint's route answered without a manifest; a provider must return its \
                               `Manifest`, and middleware must keep the response's extensions";
            Err(Output::unread(500, message).write(response))
        }
    }
}
