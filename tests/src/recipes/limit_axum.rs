use std::sync::LazyLock;

use axum::response::{IntoResponse, Response};
use axum::{extract::Request, http::StatusCode, middleware::Next};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};
use webmcp_axum::{AgentKey, Pass};

static LIMITER: LazyLock<DefaultKeyedRateLimiter<AgentKey>> =
    LazyLock::new(|| RateLimiter::keyed(Quota::per_minute(30.try_into().unwrap())));

/// Add this around the whole app, with `.layer(from_fn(limit_agents))`.
pub async fn limit_agents(request: Request, next: Next) -> Response {
    if request.extensions().get() != Some(&Pass::Tool)
        && let Some(agent) = request.extensions().get()
        && let Err(denied) = LIMITER.check_key(agent)
    {
        let seconds = denied.wait_time_from(LIMITER.clock().now()).as_secs() + 1;
        return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds)]).into_response();
    }
    next.run(request).await
}
