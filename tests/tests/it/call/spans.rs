//! A call's span, as a real OpenTelemetry exporter gets it.

use axum::http::StatusCode;
use opentelemetry::Value;
use opentelemetry::trace::{SpanKind, Status, TracerProvider};
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider};
use serde_json::json;
use tracing_subscriber::layer::SubscriberExt;
use webmcp_axum::routing::get;
use webmcp_axum::{Router, Tool};

use super::trace_recipe::continue_trace;
use crate::support::{rpc, webmcp};

#[tokio::test]
async fn a_span_follows_the_conventions_and_continues_the_callers_trace() {
    let exporter = InMemorySpanExporter::default();
    let provider = SdkTracerProvider::builder()
        .with_simple_exporter(exporter.clone())
        .build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("tests"));
    // With a second subscriber alive, `tracing` asks the current one about each span, whichever thread came first.
    let _other = tracing::Dispatch::new(tracing_subscriber::registry());
    let _guard = tracing::subscriber::set_default(tracing_subscriber::registry().with(layer));

    let tool = |name| Tool::request(name, format!("GET /{name}")).description("A tool.");
    let webmcp = webmcp()
        .trace_parent(continue_trace)
        .tool(tool("works"))
        .tool(tool("fails"));
    let router = Router::new()
        .route("/works", get("yes"))
        .route("/fails", get(StatusCode::CONFLICT));
    let app = webmcp_axum::finish(router.webmcp(webmcp)).unwrap();
    let (trace, parent) = ("4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7");
    for (name, traceparent) in [
        ("works", format!("00-{trace}-{parent}-01")),
        ("fails", "nonsense\n".to_owned()),
    ] {
        rpc(
            app.clone(),
            "tools/call",
            json!({ "name": name, "_meta": { "traceparent": traceparent } }),
        )
        .await;
    }

    let [works, fails] = exporter.get_finished_spans().unwrap().try_into().unwrap();
    assert_eq!(
        (&*works.name, &works.span_kind),
        ("tools/call works", &SpanKind::Server)
    );
    assert_eq!(works.span_context.trace_id().to_string(), trace);
    assert_eq!(works.parent_span_id.to_string(), parent);
    for (span, key, value) in [
        (&works, "mcp.method.name", "tools/call"),
        (&works, "gen_ai.tool.name", "works"),
        (&works, "gen_ai.operation.name", "execute_tool"),
        (&works, "mcp.protocol.version", "2025-11-25"),
        (&works, "jsonrpc.request.id", "1"),
        (&fails, "error.type", "tool_error"),
    ] {
        let found = span.attributes.iter().find(|pair| pair.key.as_str() == key);
        assert_eq!(
            found.map(|pair| &pair.value),
            Some(&Value::from(value)),
            "{key}"
        );
    }
    assert_ne!(fails.span_context.trace_id().to_string(), trace);
    assert!(matches!(
        (works.status, fails.status),
        (Status::Unset, Status::Error { .. })
    ));
}
