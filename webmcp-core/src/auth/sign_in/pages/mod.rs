//! The pages that a logged-in user visits: consent, connected agents, and approval.
//!
//! They are served outside the app's middleware and have their own CSRF protection, so the app's
//! needs no exception. A front end that keeps its token in JavaScript gets the same pages as JSON.

mod agents;
mod approve;
mod consent;
mod decision;
mod form_token;
mod html;
mod visitor;

use bytes::Bytes;
use serde_json::json;

use self::visitor::{Visitor, identify, login_url};
use super::page_content::{ErrorPage, Page};
use super::parameters::Parameters;
use super::server::AuthorizationServer;
use crate::call::{Exchange, Response, json_response};
use crate::http::path::split_query;
use crate::http::{Message, header_text};

/// The policy of the built-in pages. It has no `form-action`, because Chromium would apply that to
/// the redirect to the client.
const OWN_POLICY: &str =
    "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'";
/// The policy of a page that the app has rendered, which may load anything.
const APP_POLICY: &str = "frame-ancestors 'none'";
/// The header by which `sign-in.js` knows that a response is one of these pages.
const PAGE_HEADER: &str = "webmcp-page";

#[derive(Debug, Clone, Copy)]
pub(super) enum PageEndpoint {
    Consent,
    Agents,
    Approval,
}

#[expect(
    clippy::large_enum_variant,
    reason = "it is returned once and taken apart at once"
)]
enum PageOutcome {
    Show(Page),
    Redirect(String),
}

pub(super) async fn serve<E: Exchange>(
    server: &AuthorizationServer,
    endpoint: PageEndpoint,
    mut exchange: E,
) -> E::Response {
    // The original goes to the app, because only it has what the framework knows about the
    // connection.
    let mut request = exchange.split_off_body();
    let mut response = if request.method() == "OPTIONS" {
        E::Response::new(204, Bytes::new())
    } else {
        let (outcome, cookies) = match identify(server, exchange).await {
            Ok(Some(visitor)) => (
                answer(server, endpoint, &visitor, &mut request).await,
                visitor.cookies,
            ),
            Ok(None) => (ask_to_log_in(server, &request), Vec::new()),
            Err(error) => (Err(error), Vec::new()),
        };
        let outcome = outcome.unwrap_or_else(|error| PageOutcome::Show(Page::Error(error)));
        let mut response: E::Response = if wants_json(&request) {
            as_json(outcome)
        } else {
            as_html(server, outcome)
        };
        for cookie in cookies {
            response.append_header("set-cookie", &cookie);
        }
        response
    };
    // A front end on another origin may read the pages with its own token, but never with cookies.
    if let Some(origin) =
        header_text(&request, "origin").filter(|origin| server.is_front_end(origin))
    {
        response.append_header("access-control-allow-origin", origin.as_bytes());
        response.append_header("access-control-allow-headers", b"*, Authorization");
        response.append_header("access-control-expose-headers", PAGE_HEADER.as_bytes());
    }
    request.discard(std::time::Duration::from_secs(5));
    response
}

async fn answer<E: Exchange>(
    server: &AuthorizationServer,
    endpoint: PageEndpoint,
    visitor: &Visitor,
    request: &mut E,
) -> Result<PageOutcome, ErrorPage> {
    match request.method() {
        "GET" | "HEAD" => {
            let query = split_query(request.target()).1.trim_start_matches('?');
            let query = Parameters::parse(query.as_bytes());
            match endpoint {
                PageEndpoint::Consent => consent::show(server, visitor, &query).await,
                PageEndpoint::Agents => agents::show(server, visitor, &query).await,
                PageEndpoint::Approval => approve::show(server, visitor, &query).await,
            }
        }
        "POST" if is_cross_origin(server, request) => Err(ErrorPage::new(
            403,
            "This form was sent from another site, so nothing was changed.",
        )),
        "POST" => {
            let form = Parameters::read_form(request)
                .await
                .map_err(invalid_request)?;
            match endpoint {
                PageEndpoint::Consent => consent::submit(server, visitor, &form).await,
                PageEndpoint::Agents => agents::submit(server, visitor, &form).await,
                PageEndpoint::Approval => approve::submit(server, visitor, &form).await,
            }
        }
        _ => Err(ErrorPage::new(405, "This page takes only GET and POST.")),
    }
}

fn invalid_request(cause: impl std::fmt::Display) -> ErrorPage {
    ErrorPage::new(400, format!("The request is not valid: {cause}."))
}

fn ask_to_log_in(
    server: &AuthorizationServer,
    request: &impl Exchange,
) -> Result<PageOutcome, ErrorPage> {
    let url = login_url(server, request.target(), &[]);
    if request.method() == "POST" || wants_json(request) {
        return Err(
            ErrorPage::new(401, "You are not logged in, so nothing was changed.")
                .with_link("Log in", url),
        );
    }
    Ok(PageOutcome::Redirect(url))
}

/// Returns true if a browser says that a page of another origin has sent the request. This is a
/// second defence, beside the form token.
fn is_cross_origin(server: &AuthorizationServer, request: &impl Message) -> bool {
    if header_text(request, "sec-fetch-site") == Some("same-origin") {
        return false;
    }
    header_text(request, "origin")
        .is_some_and(|origin| origin != server.origin && !server.is_front_end(origin))
}

fn wants_json(request: &impl Message) -> bool {
    header_text(request, "accept") == Some("application/json")
}

fn status_of(page: &Page) -> u16 {
    match page {
        Page::Error(error) => error.status,
        _ => 200,
    }
}

fn as_json<R: Response>(outcome: PageOutcome) -> R {
    let mut response: R = match outcome {
        PageOutcome::Show(page) => json_response(status_of(&page), &page),
        PageOutcome::Redirect(url) => {
            json_response(200, &json!({ "page": "redirect", "url": url }))
        }
    };
    response.append_header(PAGE_HEADER, b"1");
    response
}

fn as_html<R: Response>(server: &AuthorizationServer, outcome: PageOutcome) -> R {
    let mut response;
    match outcome {
        PageOutcome::Redirect(url) => {
            response = R::new(303, Bytes::new());
            response.append_header("location", url.as_bytes());
        }
        PageOutcome::Show(page) => {
            let (html, policy) = match server.render.as_ref().and_then(|render| render(&page)) {
                Some(html) => (html, APP_POLICY),
                None => (html::render(&page), OWN_POLICY),
            };
            response = R::new(status_of(&page), html.into());
            response.append_header("content-type", b"text/html; charset=utf-8");
            response.append_header("content-security-policy", policy.as_bytes());
            response.append_header("x-frame-options", b"DENY");
            response.append_header("x-content-type-options", b"nosniff");
        }
    }
    response.append_header("referrer-policy", b"same-origin");
    response
}
