//! Answers the requests to upload and download links. A link is its own credential, so nobody logs in.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::{PageOutcome, as_html, query_of};
use crate::auth::sign_in::approval::Argument;
use crate::auth::sign_in::links::{self, StoredLink};
use crate::auth::sign_in::page_content::{ErrorPage, Page, UploadPage};
use crate::auth::sign_in::records::{Stored, log_store_error};
use crate::auth::sign_in::server::AuthorizationServer;
use crate::auth::sign_in::visible::make_visible;
use crate::call::sign_in::{Direction, LinkedCall};
use crate::call::transfer::{Answer, download, upload};
use crate::call::{CallLog, Context, Exchange, Response, STORE_FAILED, json_response};
use crate::http::{Message, header_text};
use crate::json::scan::canonical;

const NO_SUCH_LINK: &str = "This link has expired, has been used, or is not complete, so nothing was run. The agent can call its tool again for a new one.";
const USED_UP: &str =
    "The link is used up. To try again, the agent must call the tool again for a new one.";

pub(in crate::auth::sign_in) async fn serve<E: Exchange>(
    server: &AuthorizationServer,
    direction: Direction,
    mut exchange: E,
    context: Context,
) -> E::Response {
    // The original goes to the app, because only it has what the framework knows about the connection.
    let mut request = exchange.split_off_body();
    let timeout = context.config.limits.request_timeout;
    let mut response = answer(server, direction, &mut request, exchange, context)
        .await
        .unwrap_or_else(|Answer { status, result }| {
            let is_browser =
                header_text(&request, "accept").is_some_and(|accept| accept.contains("text/html"));
            if is_browser && request.method() != "PUT" {
                as_html(
                    server,
                    PageOutcome::Show(Page::Error(ErrorPage::new(status, result.text()))),
                )
            } else {
                json_response(status, &result)
            }
        });
    response.remove_headers(|name| name == "referrer-policy");
    response.append_header("referrer-policy", b"no-referrer");
    response.append_header("x-robots-tag", b"noindex");
    // A client that is still sending would otherwise get a broken pipe in place of the response.
    if response.status() != 408 {
        request.discard(timeout);
    }
    response
}

async fn answer<E: Exchange>(
    server: &AuthorizationServer,
    direction: Direction,
    request: &mut E,
    to_app: E,
    mut context: Context,
) -> Result<E::Response, Answer> {
    let is_use = match (direction, request.method()) {
        (Direction::Upload, "PUT") | (Direction::Download, "GET" | "HEAD") => true,
        (Direction::Upload, "GET" | "HEAD") => false,
        (Direction::Upload, _) => {
            return Err(Answer::error(
                405,
                "Send the file as the body of a PUT, as `curl -T FILE` does. The link still works.",
            ));
        }
        (Direction::Download, _) => return Err(Answer::error(405, "This link takes only GET.")),
    };
    let id = query_of(request)
        .all("id")
        .next()
        .unwrap_or_default()
        .to_owned();
    let (link, call) = match open(server, &id, direction, is_use).await {
        Ok(found) => found,
        Err(answer) => {
            if is_use {
                CallLog::refused_link(&context, answer.status);
            }
            return Err(answer);
        }
    };
    let user = link.given_user();
    // A refusal's audit event then names the user too.
    context.identity.principal = Some(user.id.as_str().into());
    context.given_user = Some(Arc::new(user));
    match (direction, is_use) {
        (Direction::Download, _) => download(call, to_app, context).await,
        (Direction::Upload, false) => Ok(as_html(
            server,
            PageOutcome::Show(Page::Upload(page(server, link, call))),
        )),
        (Direction::Upload, true) => {
            let mut answer = upload(call, to_app, request, context).await;
            if answer.result.is_error() {
                answer.result.note(USED_UP.to_owned());
            }
            Ok(json_response(answer.status, &answer.result))
        }
    }
}

/// Finds a link. Only one request on any replica gets to use an upload link.
async fn open(
    server: &AuthorizationServer,
    id: &str,
    direction: Direction,
    is_use: bool,
) -> Result<(StoredLink, LinkedCall), Answer> {
    let unavailable = |error| {
        log_store_error(&error);
        Answer::error(503, STORE_FAILED)
    };
    let found = links::find(&server.records, id, direction, &server.resource)
        .await
        .map_err(unavailable)?;
    let (link, call) = found.ok_or_else(|| Answer::error(404, NO_SUCH_LINK))?;
    if is_use
        && direction == Direction::Upload
        && !server
            .records
            .remove::<StoredLink>(link.id())
            .await
            .map_err(unavailable)?
    {
        return Err(Answer::error(404, NO_SUCH_LINK));
    }
    Ok((link, call))
}

fn page(server: &AuthorizationServer, link: StoredLink, call: LinkedCall) -> UploadPage {
    let arguments: BTreeMap<String, &RawValue> =
        serde_json::from_str(&call.arguments).unwrap_or_default();
    let arguments = arguments.iter().map(|(name, value)| {
        let mut json = String::new();
        canonical(value.get(), &mut json);
        Argument {
            name: make_visible(name),
            json: make_visible(&json),
        }
    });
    UploadPage {
        app: server.app_name.clone(),
        tenant: server.tenant.decoded(),
        client: link.client_name,
        client_host: link.client_host,
        arguments: arguments.collect(),
        tool: call.tool,
        title: call.title,
    }
}
