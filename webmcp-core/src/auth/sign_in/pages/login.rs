//! The form for a name and a password, for an app that has no front end. The app's own login route checks them.

use std::pin::pin;
use std::time::{Duration, Instant};

use super::visitor::ask_app;
use super::{
    PageOutcome, Reply, cookies, form_token, invalid_request, is_cross_origin, query_of, slow_down,
};
use crate::auth::sign_in::account::Account;
use crate::auth::sign_in::login_route::LoginRoute;
use crate::auth::sign_in::page_content::{ErrorPage, LoginPage, Page};
use crate::auth::sign_in::parameters::Parameters;
use crate::auth::sign_in::secret::{hash, random_secret};
use crate::auth::sign_in::server::AuthorizationServer;
use crate::call::panic::catch_panic;
use crate::call::{Exchange, Response};
use crate::error::log_error;
use crate::http::body::read_body;
use crate::http::header::{describes_sender, retry_after};

const MAX_RESPONSE_BYTES: usize = 1 << 20;
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);
/// A route hashes the password only for a name that it knows, so its speed would tell which names exist.
const MIN_TIME_TO_FAIL: Duration = Duration::from_secs(1);

/// Why a login has failed. It says nothing about whether the name exists.
struct Failure {
    status: u16,
    message: String,
}

/// `request` has the form, and `to_app` is the request that goes to the login route.
pub(super) async fn answer<E: Exchange>(
    server: &AuthorizationServer,
    route: &LoginRoute,
    request: &mut E,
    to_app: E,
) -> Result<Reply, ErrorPage> {
    let browser_secret = cookies::read(request, cookies::LOGIN);
    if request.method() != "POST" {
        return Ok(form(
            server,
            route,
            &browser_secret.unwrap_or_else(random_secret),
            "",
            None,
        ));
    }
    let sent = Parameters::read_form(request)
        .await
        .map_err(invalid_request)?;
    // Another site could otherwise log its visitor in to an account of its own.
    let is_own_form = |secret: &String| {
        sent.required("form_token") == Ok(&hash(secret)) && !is_cross_origin(server, request)
    };
    let Some(browser_secret) = browser_secret.filter(is_own_form) else {
        return Err(ErrorPage::new(
            403,
            "This form has expired or was sent from another site, so you are not logged in. Go back and reload the page.",
        ));
    };
    let name = sent.required("name").unwrap_or_default().trim();
    let password = sent.required("password").unwrap_or_default();

    E::sleep(slow_down::start_attempt(&server.resource, name)).await;
    let started = Instant::now();
    match check(server, route, name, password, to_app).await? {
        Ok(account) => {
            slow_down::succeed(&server.resource, name);
            Reply::logged_in(server, account, query_of(request).all("next").next()).await
        }
        Err(failure) => {
            E::sleep(MIN_TIME_TO_FAIL.saturating_sub(started.elapsed())).await;
            Ok(form(server, route, &browser_secret, name, Some(failure)))
        }
    }
}

fn form(
    server: &AuthorizationServer,
    route: &LoginRoute,
    browser_secret: &str,
    name: &str,
    failure: Option<Failure>,
) -> Reply {
    let page = LoginPage {
        app: server.app_name.clone(),
        tenant: server.tenant.decoded(),
        wants_email: route.wants_email(),
        name: name.to_owned(),
        status: failure.as_ref().map_or(200, |failure| failure.status),
        failure: failure.map(|failure| failure.message),
        form_token: hash(browser_secret),
    };
    Reply {
        outcome: PageOutcome::Show(Page::Login(page)),
        cookies: vec![cookies::write(
            server,
            cookies::LOGIN,
            browser_secret,
            form_token::LIFETIME,
        )],
    }
}

/// Sends the name and the password to the app's route, and asks the `user` handler whose credentials have come back.
///
/// A status alone proves nothing. An app may answer a wrong password with 200, or want a second factor.
async fn check<E: Exchange>(
    server: &AuthorizationServer,
    route: &LoginRoute,
    name: &str,
    password: &str,
    mut request: E,
) -> Result<Result<Account, Failure>, ErrorPage> {
    let failure = |status, message: &str| {
        Ok(Err(Failure {
            status,
            message: message.to_owned(),
        }))
    };
    let wrong = || {
        failure(
            401,
            "The name or the password is wrong, or this account cannot log in at the moment.",
        )
    };
    // The visitor's own credentials must not stand in for those that the route gives.
    request.remove_headers(|name| {
        !describes_sender(name) || matches!(name, "authorization" | "cookie")
    });
    let mut as_user = request.copy_head();

    let (media_type, body) = route.body(name, password);
    request.append_header("content-type", media_type.as_bytes());
    request.append_header("content-length", body.len().to_string().as_bytes());
    request.set_body(body.into());
    if request
        .set_target("POST", server.tenant.fill(&route.path))
        .is_err()
    {
        return wrong();
    }
    // Some routes fail for a name that they do not know, so a failure must look like a wrong password.
    let Some(mut response) = catch_panic(pin!(request.send())).await else {
        return wrong();
    };
    match (response.status(), retry_after(&response)) {
        (200..400, _) => {}
        (429, Some(seconds)) => {
            return failure(
                429,
                &format!("There have been too many attempts. Try again in {seconds} seconds."),
            );
        }
        (429, None) => return failure(429, "There have been too many attempts. Try again later."),
        (502..=504, _) => {
            return failure(
                503,
                "The app is not available at the moment. Try again later.",
            );
        }
        (status @ 500.., _) => {
            log_error(&format!(
                "the app's login route has failed with the status {status}"
            ));
            return wrong();
        }
        (status, _) => {
            tracing::info!(target: "webmcp", status, "the app's login route has refused a login; if the password was right, check the fields of `LoginRoute`");
            return wrong();
        }
    }

    let (body, _) = read_body(
        &mut response,
        MAX_RESPONSE_BYTES,
        RESPONSE_TIMEOUT,
        E::sleep,
    )
    .await;
    let credentials: Vec<_> = route
        .credential(&body)
        .into_iter()
        .chain(cookies::set_by(&response).map(|pairs| ("cookie", pairs)))
        .collect();
    for (header, value) in &credentials {
        as_user.remove_headers(|name| name == *header);
        as_user.append_header(header, value.as_bytes());
    }
    let account = if credentials.is_empty() {
        None
    } else {
        ask_app(server, as_user).await?
    };
    if account.is_none() {
        tracing::info!(target: "webmcp", "the app's login route has given no credentials that the `user` handler accepts; if the password was right, correct `LoginRoute::token` or `token_header`");
    }
    account.map_or_else(wrong, |(account, _)| Ok(Ok(account)))
}
