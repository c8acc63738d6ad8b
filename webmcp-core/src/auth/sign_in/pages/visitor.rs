//! Asks the app who is visiting a page.

use std::pin::pin;

use super::cookies;
use crate::auth::sign_in::account::Account;
use crate::auth::sign_in::page_content::ErrorPage;
use crate::auth::sign_in::server::{AuthorizationServer, Login, USER_PATH};
use crate::auth::sign_in::session::Carrier;
use crate::call::panic::catch_panic;
use crate::call::sign_in::sign_in_token;
use crate::call::{Exchange, Response};
use crate::error::log_error;
use crate::http::header::describes_transfer;
use crate::http::header_values;

pub(super) struct Visitor {
    pub(super) account: Account,
    /// The `Set-Cookie` values with which the app has renewed the session.
    pub(super) cookies: Vec<Vec<u8>>,
    /// The address at which the visitor logs in as somebody else, and then comes back.
    pub(super) switch_user_url: String,
}

impl Visitor {
    /// Returns the page for a refusal that may be due to the visitor's account.
    pub(super) fn wrong_user(&self, status: u16, message: &str) -> ErrorPage {
        let message = format!("You are logged in as {}. {message}", self.account.name);
        ErrorPage::new(status, message)
            .with_link("Log in as somebody else", self.switch_user_url.clone())
    }
}

/// Returns the user whom the app knows, or else the one whose session the visitor has. Returns `None` if the visitor is
/// not logged in.
pub(super) async fn identify<E: Exchange>(
    server: &AuthorizationServer,
    request: E,
) -> Result<Option<Visitor>, ErrorPage> {
    let switch_user_url = login_url(server, request.target(), &[("prompt", "login")]);
    let session = cookies::read(&request, cookies::SESSION);
    let found = match (ask_app(server, request).await?, session) {
        (None, Some(secret)) => server
            .sessions()
            .account_of(&secret, Carrier::Cookie)
            .await?
            .map(|account| (account, Vec::new())),
        (known, _) => known,
    };
    Ok(found.map(|(account, cookies)| Visitor {
        account,
        cookies,
        switch_user_url,
    }))
}

/// Sends a request, as a GET with no body, through the app's middleware to the `user` handler. Returns the account and
/// the `Set-Cookie` values of the response, or `None` if the app knows no user.
pub(super) async fn ask_app<E: Exchange>(
    server: &AuthorizationServer,
    mut request: E,
) -> Result<Option<(Account, Vec<Vec<u8>>)>, ErrorPage> {
    let failed = |cause: &str| {
        log_error(&format!("the `user` handler of `SignIn` failed: {cause}"));
        ErrorPage::new(
            500,
            "The app could not tell who you are. Its log has the cause.",
        )
    };
    // An agent's token is never a login.
    if sign_in_token(&request).is_some() {
        request.remove_headers(|name| name == "authorization");
    }
    request.remove_headers(|name| {
        describes_transfer(name)
            || name.starts_with("content-")
            || name.starts_with("if-")
            || name == "origin"
    });
    request
        .set_target("GET", format!("{}{USER_PATH}", server.path))
        .map_err(|_| failed("its path is not valid"))?;

    let mut response = catch_panic(pin!(request.send()))
        .await
        .ok_or_else(|| failed("it panicked"))?;
    match (response.status(), response.take_extension::<Account>()) {
        (200..300, Some(account)) if account.id.is_empty() => {
            Err(failed("the account's id is empty"))
        }
        (200..300, Some(account)) => {
            let cookies = header_values(&response, "set-cookie")
                .map(<[u8]>::to_vec)
                .collect();
            Ok(Some((account, cookies)))
        }
        (200..300, None) => Err(failed(
            "it must return an `Account`, and middleware must keep the response's extensions",
        )),
        (429, _) => Err(ErrorPage::new(
            429,
            "There have been too many requests. Try again later.",
        )),
        (300..400 | 401, _) => Ok(None),
        (status @ (400 | 402..404 | 406..500), _) => {
            // If the user is in fact logged in, the login page sends them back here for ever.
            tracing::info!(target: "webmcp", status, "the `user` handler of `SignIn` refused a visitor, who is sent to the login page");
            Ok(None)
        }
        (status, _) => Err(failed(&format!("it answered with the status {status}"))),
    }
}

/// Returns the address of the app's login page, with the way back to `target` in its query.
pub(super) fn login_url(
    server: &AuthorizationServer,
    target: &str,
    more: &[(&str, &str)],
) -> String {
    // Login pages accept a path more readily than a URL, so a path is used where it is enough.
    let start = if server.is_front_end(&server.origin) {
        &server.proxy_prefix
    } else {
        &server.public_url
    };
    let (page, return_parameter) = match &server.login {
        Login::AppsPage(page) => (page.to_string(), &*server.return_parameter),
        Login::OwnForm(_) => (server.url_of("/login"), "next"),
    };
    let parameters = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(more)
        .append_pair(return_parameter, &format!("{start}{target}"))
        .finish();
    // The parameters go at the very end, where a router that uses the fragment finds them too.
    let separator = if page.rsplit('#').next().is_some_and(|end| end.contains('?')) {
        '&'
    } else {
        '?'
    };
    format!("{page}{separator}{parameters}")
}
