//! Runs a call for the HTTP endpoint, and keeps its connection alive.

use std::future::pending;
use std::pin::pin;

use bytes::Bytes;
use futures_util::future::{Either, select};
use tokio::sync::oneshot;

use super::responder::Responder;
use super::response::{with_body, with_reply};
use super::stream::Events;
use crate::auth::{Challenger, set_challenges};
use crate::call::{Completed, Exchange, Outcome, Response};
use crate::error::Problem;
use crate::http::media::TEXT;
use crate::http::{Message, header_values};
use crate::mcp::transport::headers::accepts_event_stream;
use crate::mcp::transport::receive::PendingCall;
use crate::mcp::transport::repeat::{Answerer, LiveClient, run_rounds};
use crate::mcp::transport::sessions::waiting;
use crate::tool::{Credentials, Tool, ToolSet};

/// For how many keep-alive intervals the response waits for the route's cookies. By default that is
/// 25 seconds, which is just under the shortest common timeout of a proxy.
const COOKIE_WAIT_INTERVALS: u32 = 5;

/// Runs a call and answers it. The response starts early if the call is slow, reports progress or
/// asks an older client a question.
pub(super) async fn run_call<E: Exchange>(
    pending_call: PendingCall<'_>,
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
        session,
        reply_to,
    } = pending_call;
    let (tool, keep_alive) = (call.tool, tools.config().limits.keep_alive);
    let progress_token = progress_token.filter(|_| accepts_event_stream(&exchange));
    let mut events = Events::new(progress_token, keep_alive);
    client.reporter = events.reporter();
    let live_session = session.as_ref().filter(|_| client.may_be_asked(&call));
    let answerer =
        live_session.map(|session| Answerer::Live(LiveClient::over_http(session, events.sender())));

    // A caller who sends cookies needs their changes too, or a logout would do nothing. They go
    // into the head of our response, so that waits for the head of the route's, unless a question
    // must be sent first. An agent that has signed in gets none, because they are a whole login.
    let passes_cookies =
        tools.config().credentials == Credentials::SameOrigin && tools.identity.signed_in.is_none();
    let waits_for_cookies = passes_cookies
        && answerer.is_none()
        && tool.plan().is_some_and(|plan| !plan.sets_no_cookies);
    let (mut cookie_sender, cookie_receiver) = waits_for_cookies.then(oneshot::channel).unzip();
    let on_response = |response: &E::Response| {
        if let Some(sender) = cookie_sender.take() {
            let _ = sender.send(cookies_of(response));
        }
    };

    let flusher = events.flusher();
    // The box keeps the future of every other request small.
    let rounds = Box::pin(run_rounds(
        call,
        exchange,
        tools,
        client,
        answerer,
        on_response,
    ));
    // The result is `None` if the client cancels the call, which is then dropped at once.
    let mut running = pin!(async {
        let mut rounds = rounds;
        let cancelled = pin!(async {
            match &session {
                Some(session) => waiting::cancellation(session, reply_to.id()).await,
                None => pending().await,
            }
        });
        match select(pin!(flusher.during::<E, _>(rounds.as_mut())), cancelled).await {
            Either::Left((completed, _)) => Some(completed),
            Either::Right(_) => None,
        }
    });
    let first = {
        let stream_is_due = pin!(async {
            let mut cookies = Vec::new();
            if let Some(receiver) = cookie_receiver {
                match select(
                    receiver,
                    pin!(E::sleep(keep_alive.saturating_mul(COOKIE_WAIT_INTERVALS))),
                )
                .await
                {
                    Either::Left((received, _)) => cookies = received.unwrap_or_default(),
                    Either::Right(_) => return cookies,
                }
            }
            events.wait_for_first::<E>().await;
            cookies
        });
        match select(running.as_mut(), stream_is_due).await {
            Either::Left((completed, _)) => Either::Left(completed),
            Either::Right((cookies, _)) => Either::Right(cookies),
        }
    };

    match first {
        Either::Left(None) => responder.send(with_body(head, 202, None, Bytes::new())),
        Either::Left(Some(Completed { outcome, response })) => {
            if let Some(response) = &response {
                tools.explain_refusal(response.status());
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
                    let text = result.text().to_owned();
                    return responder.send(with_body(
                        head,
                        response.status(),
                        Some(TEXT),
                        text.into(),
                    ));
                }
            }
            drop(response);
            let reply = reply_to.reply(outcome);
            if reply.status != 200 || !events.has_messages() {
                return responder.send(with_reply(head, reply));
            }
            events.start(head, responder).finish(reply).await;
        }
        Either::Right(sent_cookies) => {
            set_cookies(&mut head, &sent_cookies);
            let stream = events.start(head, responder);
            match stream.keep_alive_during::<E, _>(running).await {
                None => {}
                Some(None) => stream.cancel(reply_to.cancelled()).await,
                Some(Some(Completed {
                    mut outcome,
                    response,
                })) => {
                    let sets_cookie =
                        response.is_some_and(|response| response.header("set-cookie").is_some());
                    if passes_cookies && sets_cookie && sent_cookies.is_empty() {
                        report_lost_cookie(tool, &mut outcome);
                    }
                    stream.finish(reply_to.reply(outcome)).await;
                }
            }
        }
    }
}

fn report_lost_cookie(tool: &Tool, outcome: &mut Outcome) {
    let message = "its route has set a cookie after the response had started, so the client did not get that cookie";
    Problem::of_tool(tool.name(), message).warn_once();
    // A read only renews its session.
    if let (Outcome::Result(result), false) = (outcome, tool.hints().read_only) {
        result.note("The route set a cookie, which could not be passed on. A change that the app keeps only in that cookie has not taken effect.".to_owned());
    }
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
