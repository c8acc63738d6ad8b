//! Hands a user over from a front end that keeps its token in JavaScript to the built-in pages.
//!
//! The front end first gets a ticket with its token. It then posts the ticket in a form, because a browser accepts a cookie
//! from another site only when it navigates there.

use super::visitor::ask_app;
use super::{PageOutcome, Reply, invalid_request, is_cross_origin};
use crate::auth::sign_in::page_content::ErrorPage;
use crate::auth::sign_in::parameters::Parameters;
use crate::auth::sign_in::server::AuthorizationServer;
use crate::auth::sign_in::session::Carrier;
use crate::call::Exchange;

/// Only the app's own login counts here, so that a session cannot renew itself.
pub(super) async fn ticket<E: Exchange>(
    server: &AuthorizationServer,
    request: &mut E,
    to_app: E,
) -> Result<Reply, ErrorPage> {
    check_sender(server, request)?;
    let (account, cookies) = ask_app(server, to_app)
        .await?
        .ok_or_else(|| ErrorPage::new(401, "You are not logged in."))?;
    Ok(Reply {
        outcome: PageOutcome::Ticket(server.sessions().start(account, Carrier::Ticket).await?),
        cookies,
    })
}

pub(super) async fn redeem<E: Exchange>(
    server: &AuthorizationServer,
    request: &mut E,
) -> Result<Reply, ErrorPage> {
    check_sender(server, request)?;
    let form = Parameters::read_form(request)
        .await
        .map_err(invalid_request)?;
    let account = server
        .sessions()
        .account_of(
            form.required("ticket").map_err(invalid_request)?,
            Carrier::Ticket,
        )
        .await?;
    let account = account.ok_or_else(|| {
        ErrorPage::new(
            403,
            "This login has expired or has been used. Go back and try again.",
        )
    })?;
    Reply::logged_in(server, account, form.all("next").next()).await
}

/// Another site could otherwise log its visitor in to an account of its own, with a ticket of its own.
fn check_sender(server: &AuthorizationServer, request: &impl Exchange) -> Result<(), ErrorPage> {
    if request.method() != "POST" {
        return Err(ErrorPage::new(405, "This address takes only POST."));
    }
    if is_cross_origin(server, request) {
        return Err(ErrorPage::new(
            403,
            "This request was not sent from the app's login page, so you are not logged in.",
        ));
    }
    Ok(())
}
