use webmcp_axum::audit::Event;

/// Give this to `WebMcp::on_call`.
pub fn measure(event: &Event) {
    let Event::Call(call) = event else { return };
    let tool = call.tool.clone().unwrap_or_default();
    let reason = call.reason.map_or("", |reason| reason.as_str());
    metrics::histogram!("agent_call_seconds", "tool" => tool, "outcome" => call.outcome.as_str(), "reason" => reason)
        .record(call.duration);
}
