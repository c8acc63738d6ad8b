//! Runs a call for the HTTP endpoint, and keeps its connection alive.

use std::pin::{Pin, pin};
use std::time::{Duration, Instant};

use futures_util::future::{Either, select};
use tokio::sync::oneshot;

use super::responder::Responder;
use super::response::{with_body, with_reply};
use super::stream::Events;
use crate::auth::{Challenger, names_only_other_schemes, set_challenges};
use crate::call::{AuditOutcome, Completed, Context, Exchange, Outcome, Response};
use crate::error::Problem;
use crate::http::media::TEXT;
use crate::http::{Credentials, Message, header_values};
use crate::mcp::transport::receive::{PendingCall, ReplyTo};
use crate::mcp::transport::repeat::{Answerer, run_rounds};
use crate::mcp::transport::sessions::live_client::LiveClient;
use crate::mcp::transport::sessions::waiting::{expect_cancel, unless_cancelled};
use crate::tool::Tool;

type Cookies = Vec<Vec<u8>>;

/// For how many keep-alive intervals the response waits for the route's cookies. By default that is
/// 25 seconds, which is just under the shortest common timeout of a proxy.
const COOKIE_WAIT_INTERVALS: u32 = 5;

/// The parts from which the HTTP response to a call is made.
pub(super) struct Replying<'a, R> {
    /// The provider's response, whose headers the reply keeps.
    pub(super) head: R,
    pub(super) responder: Responder<R>,
    pub(super) challenger: Challenger<'a>,
}

/// Runs a call and answers it. The response starts early if the call is slow, reports progress or
/// asks an older client a question.
pub(super) async fn run_call<E: Exchange>(
    pending: Box<PendingCall<'_>>,
    exchange: E,
    context: &Context,
    arrived_at: Option<Instant>,
    replying: Replying<'_, E::Response>,
) {
    let PendingCall {
        mut call,
        mut client,
        progress_token,
        session,
        reply_to,
    } = *pending;
    let (tool, keep_alive) = (call.tool.clone(), context.config.limits.keep_alive);
    let mut events = Events::new(progress_token, keep_alive);
    let mut cancel = None;
    if let Some((session, arrived_at)) = session.as_ref().zip(arrived_at) {
        cancel = expect_cancel(&session.key, reply_to.id(), arrived_at);
        if cancel.is_none() {
            call.log.set_outcome(AuditOutcome::Cancelled);
            return Box::pin(replying.after_call(None, events, &reply_to, context)).await;
        }
    }
    client.reporter = events.reporter();
    let live_session = session.as_ref().filter(|_| client.may_be_asked(&call));
    let answerer =
        live_session.map(|session| Answerer::Live(LiveClient::over_http(session, events.sender())));

    // The route's cookies go into the head of our response. That head therefore waits for the route's,
    // unless a question must be sent first.
    let waits_for_cookies = passes_cookies(context)
        && answerer.is_none()
        && tool.plan().is_some_and(|plan| !plan.sets_no_cookies);
    let (mut cookie_sender, cookie_receiver) = waits_for_cookies.then(oneshot::channel).unzip();
    let on_response = |response: &E::Response| {
        if let Some(sender) = cookie_sender.take() {
            let _ = sender.send(cookies_of(response));
        }
    };

    let rounds = pin!(run_rounds(
        call,
        exchange,
        context,
        client,
        answerer,
        on_response
    ));
    let with_progress = pin!(events.flusher().during::<E, _>(rounds));
    let mut running = pin!(unless_cancelled(cancel, with_progress));
    let first = {
        let is_due = pin!(until_response_is_due::<E>(
            &mut events,
            cookie_receiver,
            keep_alive
        ));
        match select(running.as_mut(), is_due).await {
            Either::Left((completed, _)) => Either::Left(completed),
            Either::Right((cookies, _)) => Either::Right(cookies),
        }
    };
    match first {
        Either::Left(completed) => {
            replying
                .after_call(completed, events, &reply_to, context)
                .await;
        }
        Either::Right(cookies) => {
            // The box keeps the future of a quick call small.
            Box::pin(
                replying.during_call::<E, _>(running, events, &cookies, &reply_to, &tool, context),
            )
            .await;
        }
    }
}

/// Returns true if the caller needs the route's cookies, without which a logout would do nothing. An
/// agent that has signed in gets none, because they are a whole login.
fn passes_cookies(context: &Context) -> bool {
    context.config.credentials == Credentials::SameOrigin && context.identity.signed_in.is_none()
}

/// Waits until the response must start although the call has not ended. Returns the route's cookies.
async fn until_response_is_due<E: Exchange>(
    events: &mut Events,
    cookie_receiver: Option<oneshot::Receiver<Cookies>>,
    keep_alive: Duration,
) -> Cookies {
    let mut cookies = Vec::new();
    if let Some(receiver) = cookie_receiver {
        let longest_wait = pin!(E::sleep(keep_alive.saturating_mul(COOKIE_WAIT_INTERVALS)));
        match select(receiver, longest_wait).await {
            Either::Left((received, _)) => cookies = received.unwrap_or_default(),
            Either::Right(_) => return cookies,
        }
    }
    events.wait_for_first::<E>().await;
    cookies
}

impl<R: Response> Replying<'_, R> {
    /// Answers a call that has ended, or that is `None` because its client has cancelled it.
    async fn after_call(
        mut self,
        completed: Option<Completed<R>>,
        events: Events,
        reply_to: &ReplyTo<'_>,
        context: &Context,
    ) {
        let Some(Completed { outcome, response }) = completed else {
            return Box::pin(
                events
                    .start(self.head, self.responder)
                    .cancel(reply_to.cancelled()),
            )
            .await;
        };
        if let Some(response) = response {
            context.explain_refusal(response.status());
            if passes_cookies(context) {
                set_cookies(&mut self.head, &cookies_of(&response));
            }
            // Only the HTTP status can tell a client that the route wants it to log in. A client
            // that has signed in gets a tool error instead, because signing in again would not
            // help.
            if let (Outcome::Result(result), None) = (&outcome, &context.identity.signed_in)
                && !names_only_other_schemes(&response)
                && let Some(challenges) = self.challenger.challenges(&response, context)
            {
                set_challenges(&mut self.head, &challenges);
                let text = result.text().to_owned().into();
                return self.responder.send(with_body(
                    self.head,
                    response.status(),
                    Some(TEXT),
                    text,
                ));
            }
        }
        let reply = reply_to.reply(outcome);
        if reply.status != 200 || !events.has_messages() {
            return self.responder.send(with_reply(self.head, reply));
        }
        Box::pin(events.start(self.head, self.responder).finish(reply)).await;
    }

    /// Starts the response to a call that is still running, and ends it with the call's reply.
    async fn during_call<E: Exchange, F: Future<Output = Option<Completed<R>>>>(
        mut self,
        running: Pin<&mut F>,
        events: Events,
        sent_cookies: &Cookies,
        reply_to: &ReplyTo<'_>,
        tool: &Tool,
        context: &Context,
    ) {
        set_cookies(&mut self.head, sent_cookies);
        let stream = events.start(self.head, self.responder);
        let Some(completed) = stream.keep_alive_during::<E, _>(running).await else {
            return;
        };
        let Some(Completed {
            mut outcome,
            response,
        }) = completed
        else {
            return stream.cancel(reply_to.cancelled()).await;
        };
        let sets_cookie = response.is_some_and(|response| response.header("set-cookie").is_some());
        if passes_cookies(context) && sets_cookie && sent_cookies.is_empty() {
            report_lost_cookie(tool, &mut outcome);
        }
        stream.finish(reply_to.reply(outcome)).await;
    }
}

fn report_lost_cookie(tool: &Tool, outcome: &mut Outcome) {
    let message = "its route has set a cookie after the response had started, so the client did not get that cookie";
    Problem::of_tool(tool.name(), message).warn_once();
    // A read-only tool needs no note, because its cookie only renews the session.
    if let (Outcome::Result(result), false) = (outcome, tool.hints().read_only) {
        result.note("The route set a cookie, which could not be passed on. A change that the app keeps only in that cookie has not taken effect.".to_owned());
    }
}

fn cookies_of(response: &impl Message) -> Cookies {
    header_values(response, "set-cookie")
        .map(<[u8]>::to_vec)
        .collect()
}

fn set_cookies(response: &mut impl Message, cookies: &[Vec<u8>]) {
    for cookie in cookies {
        response.append_header("set-cookie", cookie);
    }
}
