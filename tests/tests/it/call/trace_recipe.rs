use std::collections::HashMap;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// Give this to `WebMcp::trace_parent`.
pub(crate) fn continue_trace(span: &tracing::Span, headers: &HashMap<String, String>) {
    let _ = span.set_parent(TraceContextPropagator::new().extract(headers));
}
