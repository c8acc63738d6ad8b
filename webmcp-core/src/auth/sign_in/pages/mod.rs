//! The pages that a user visits: consent, connected agents and approval, and the two ways to log in to them.
//!
//! They are served outside the app's middleware and have their own CSRF protection, so the app's
//! needs no exception. A front end that keeps its token in JavaScript gets the same pages as JSON.

mod agents;
mod approve;
mod consent;
mod cookies;
mod decision;
mod form_token;
mod hand_over;
mod html;
pub(super) mod link;
mod login;
mod slow_down;
mod visitor;

use bytes::Bytes;
use serde_json::json;

use self::visitor::{Visitor, identify, login_url};
use super::account::Account;
use super::page_content::{ErrorPage, Page};
use super::parameters::Parameters;
use super::server::{AuthorizationServer, Login};
use super::session::{Carrier, SESSION_LIFETIME};
use crate::call::{Exchange, Response, json_response};
use crate::http::path::split_query;
use crate::http::{Message, header_text};

/// The policy of the built-in pages. It has no `form-action`, because Chromium would apply that to
/// the redirect to the client.
const OWN_POLICY: &str =
    "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'";
/// The policy of the built-in page for uploads, which has a script.
const UPLOAD_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'";
/// The policy of a page that the app has rendered, which may load anything.
const APP_POLICY: &str = "frame-ancestors 'none'";
/// The header by which `sign-in.js` knows that a response is one of these pages.
const PAGE_HEADER: &str = "webmcp-page";

#[derive(Debug, Clone, Copy)]
pub(super) enum PageEndpoint {
    ForUser(UserPage),
    Login,
    Ticket,
    HandOver,
}

/// The pages that only a logged-in user gets.
#[derive(Debug, Clone, Copy)]
pub(super) enum UserPage {
    Consent,
    Agents,
    Approval,
}

/// The paths of those pages, below the server's own.
pub(super) const USER_PAGES: [(&str, UserPage); 3] = [
    ("/authorize", UserPage::Consent),
    ("/agents", UserPage::Agents),
    ("/approve", UserPage::Approval),
];

#[expect(
    clippy::large_enum_variant,
    reason = "it is returned once and taken apart at once"
)]
enum PageOutcome {
    Show(Page),
    Redirect(String),
    Ticket(String),
}

struct Reply {
    outcome: PageOutcome,
    /// The values of `Set-Cookie` headers.
    cookies: Vec<Vec<u8>>,
}

impl Reply {
    /// Starts a session, and leads to `next` if that is one of the pages, or else to the page of agents.
    async fn logged_in(
        server: &AuthorizationServer,
        account: Account,
        next: Option<&str>,
    ) -> Result<Self, ErrorPage> {
        let secret = server.sessions().start(account, Carrier::Cookie).await?;
        let page = next.and_then(|next| {
            let path = next.strip_prefix(&server.origin).unwrap_or(next);
            let page = path
                .strip_prefix(&server.proxy_prefix)?
                .strip_prefix(&server.path)?;
            is_user_page(page).then_some(page)
        });
        Ok(Self {
            outcome: PageOutcome::Redirect(server.url_of(page.unwrap_or("/agents"))),
            cookies: vec![cookies::write(
                server,
                cookies::SESSION,
                &secret,
                SESSION_LIFETIME,
            )],
        })
    }
}

/// Returns true if a path and query below the server's own path are a page for users, and safe in a `Location` header.
pub(super) fn is_user_page(target: &str) -> bool {
    USER_PAGES
        .iter()
        .any(|(path, _)| *path == split_query(target).0)
        && target.bytes().all(|byte| byte.is_ascii_graphic())
}

fn query_of(request: &impl Exchange) -> Parameters {
    Parameters::parse(
        split_query(request.target())
            .1
            .trim_start_matches('?')
            .as_bytes(),
    )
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
        let reply = match (endpoint, &server.login) {
            (PageEndpoint::ForUser(page), _) => {
                for_user(server, page, &mut request, exchange).await
            }
            (PageEndpoint::Login, Login::OwnForm(route)) => {
                login::answer(server, route, &mut request, exchange).await
            }
            (PageEndpoint::Login, Login::AppsPage(_)) => {
                Err(ErrorPage::new(404, "This app has a login page of its own."))
            }
            (PageEndpoint::Ticket, _) => hand_over::ticket(server, &mut request, exchange).await,
            (PageEndpoint::HandOver, _) => hand_over::redeem(server, &mut request).await,
        };
        let Reply { outcome, cookies } = reply.unwrap_or_else(|error| Reply {
            outcome: PageOutcome::Show(Page::Error(error)),
            cookies: Vec::new(),
        });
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

async fn for_user<E: Exchange>(
    server: &AuthorizationServer,
    page: UserPage,
    request: &mut E,
    to_app: E,
) -> Result<Reply, ErrorPage> {
    let Some(visitor) = identify(server, to_app).await? else {
        return Ok(Reply {
            outcome: ask_to_log_in(server, request)?,
            cookies: Vec::new(),
        });
    };
    let outcome = answer(server, page, &visitor, request).await;
    Ok(Reply {
        outcome: outcome.unwrap_or_else(|error| PageOutcome::Show(Page::Error(error))),
        cookies: visitor.cookies,
    })
}

async fn answer<E: Exchange>(
    server: &AuthorizationServer,
    endpoint: UserPage,
    visitor: &Visitor,
    request: &mut E,
) -> Result<PageOutcome, ErrorPage> {
    match request.method() {
        "GET" | "HEAD" => {
            let query = query_of(request);
            match endpoint {
                UserPage::Consent => consent::show(server, visitor, &query).await,
                UserPage::Agents => agents::show(server, visitor, &query).await,
                UserPage::Approval => approve::show(server, visitor, &query).await,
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
                UserPage::Consent => consent::submit(server, visitor, &form).await,
                UserPage::Agents => agents::submit(server, visitor, &form).await,
                UserPage::Approval => approve::submit(server, visitor, &form).await,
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
        Page::Login(login) => login.status,
        _ => 200,
    }
}

fn as_json<R: Response>(outcome: PageOutcome) -> R {
    let mut response: R = match outcome {
        PageOutcome::Show(page) => json_response(status_of(&page), &page),
        PageOutcome::Redirect(url) => {
            json_response(200, &json!({ "page": "redirect", "url": url }))
        }
        PageOutcome::Ticket(ticket) => {
            json_response(200, &json!({ "page": "ticket", "ticket": ticket }))
        }
    };
    response.append_header(PAGE_HEADER, b"1");
    response
}

fn as_html<R: Response>(server: &AuthorizationServer, outcome: PageOutcome) -> R {
    let mut response;
    match outcome {
        PageOutcome::Ticket(_) => return as_json(outcome),
        PageOutcome::Redirect(url) => {
            response = R::new(303, Bytes::new());
            response.append_header("location", url.as_bytes());
        }
        PageOutcome::Show(page) => {
            let (html, policy) = match server.render.as_ref().and_then(|render| render(&page)) {
                Some(html) => (html, APP_POLICY),
                None if matches!(page, Page::Upload(_)) => (html::render(&page), UPLOAD_POLICY),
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
