use std::sync::LazyLock;

use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::{Error, HttpMessage, HttpResponse, body::BoxBody, middleware::Next};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};
use webmcp_actix::{AgentKey, Pass};

static LIMITER: LazyLock<DefaultKeyedRateLimiter<AgentKey>> =
    LazyLock::new(|| RateLimiter::keyed(Quota::per_minute(30.try_into().unwrap())));

/// Add this around the whole app, with `.wrap(from_fn(limit_agents))`.
pub async fn limit_agents(
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse, Error> {
    let agent = request.extensions().get().cloned();
    if request.extensions().get() != Some(&Pass::Tool)
        && let Some(Err(denied)) = agent.map(|agent| LIMITER.check_key(&agent))
    {
        let seconds = denied.wait_time_from(LIMITER.clock().now()).as_secs() + 1;
        let mut response = HttpResponse::TooManyRequests();
        response.insert_header(("retry-after", seconds));
        return Ok(request.into_response(response));
    }
    next.call(request).await
}
