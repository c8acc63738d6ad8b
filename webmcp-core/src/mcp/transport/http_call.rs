//! Runs a call for the HTTP endpoint, and keeps its connection alive.

use std::pin::pin;

use futures_util::future::{Either, select};
use tokio::sync::oneshot;

use super::receive::PendingCall;
use super::responder::Responder;
use super::response::{with_body, with_reply};
use super::stream::Events;
use crate::call::{Completed, Exchange, Outcome, Response, run};
use crate::error::Problem;
use crate::http::media::TEXT;
use crate::http::{Message, header_values};
use crate::mcp::oauth::{Challenger, set_challenges};
use crate::tool::{Credentials, ToolSet};

/// Runs a call, and answers with JSON. If the call is slow or reports progress, it answers with an
/// event stream.
pub(super) async fn run_call<E: Exchange>(
    pending: PendingCall<'_>,
    exchange: E,
    tools: &ToolSet,
    challenger: &Challenger<'_>,
    mut head: E::Response,
    responder: Responder<E::Response>,
) {
    let PendingCall {
        call,
        mut client,
        progress_token,
        reply_to,
    } = pending;
    let accepts_stream = accepts_event_stream(&exchange);
    let mut events = Events::new(
        progress_token.filter(|_| accepts_stream),
        tools.config().limits.keep_alive,
    );
    client.reporter = events.reporter();

    // A caller who sends cookies needs their changes too, or a logout would do nothing. They go
    // into the head of our response, so a stream must wait for the head of the route's.
    // An agent that has signed in gets none, because its cookies are the user's whole login.
    let passes_cookies =
        tools.config().credentials == Credentials::SameOrigin && tools.identity.signed_in.is_none();
    let waits_for_cookies =
        passes_cookies && call.tool.plan().is_some_and(|plan| !plan.sets_no_cookies);
    let (cookie_sender, cookie_receiver) = waits_for_cookies.then(oneshot::channel).unzip();
    let on_response = |response: &E::Response| {
        if let Some(sender) = cookie_sender {
            let _ = sender.send(cookies_of(response));
        }
    };

    let running = pin!(run(call, exchange, tools, client, on_response));
    let mut running = pin!(events.flusher().during::<E, _>(running));
    let first = {
        let stream_is_due = pin!(async {
            if !accepts_stream {
                std::future::pending::<()>().await;
            }
            let cookies = match cookie_receiver {
                Some(receiver) => receiver.await.unwrap_or_default(),
                None => Vec::new(),
            };
            events.wait_for_first::<E>().await;
            cookies
        });
        match select(running.as_mut(), stream_is_due).await {
            Either::Left((completed, _)) => Either::Left(completed),
            Either::Right((cookies, _)) => Either::Right(cookies),
        }
    };

    match first {
        Either::Left(Completed { outcome, response }) => {
            if let Some(response) = &response {
                if passes_cookies {
                    set_cookies(&mut head, &cookies_of(response));
                }
                // A client learns only from the HTTP status that the route wants it to log in. One
                // that has signed in would gain nothing by doing so again.
                if let (Some(challenges), Outcome::Result(result)) =
                    (challenger.challenges(response), &outcome)
                    && tools.identity.signed_in.is_none()
                {
                    set_challenges(&mut head, &challenges);
                    return responder.send(with_body(
                        head,
                        response.status(),
                        Some(TEXT),
                        result.text().to_owned().into(),
                    ));
                }
            }
            drop(response);
            let reply = reply_to.reply(outcome);
            if reply.status != 200 || !events.has_progress() {
                return responder.send(with_reply(head, reply));
            }
            events.start(head, responder).finish(reply).await;
        }
        Either::Right(cookies) => {
            set_cookies(&mut head, &cookies);
            let stream = events.start(head, responder);
            let Some(Completed { outcome, response }) =
                stream.keep_alive_during::<E, _>(running).await
            else {
                return;
            };
            if passes_cookies
                && !waits_for_cookies
                && response.is_some_and(|response| response.header("set-cookie").is_some())
            {
                Problem::of_app(
                    "a tool with `sets_no_cookies` has set one, which is lost; remove the option",
                )
                .warn_once();
            }
            stream.finish(reply_to.reply(outcome)).await;
        }
    }
}

fn accepts_event_stream(request: &impl Message) -> bool {
    let wanted = b"text/event-stream";
    header_values(request, "accept")
        .flat_map(|line| line.split(|byte| matches!(byte, b',' | b';')))
        .any(|media_type| media_type.trim_ascii().eq_ignore_ascii_case(wanted))
}

fn cookies_of(response: &impl Message) -> Vec<Vec<u8>> {
    header_values(response, "set-cookie")
        .map(<[u8]>::to_vec)
        .collect()
}

fn set_cookies(response: &mut impl Message, cookies: &[Vec<u8>]) {
    for cookie in cookies {
        response.append_header("set-cookie", cookie);
    }
}
