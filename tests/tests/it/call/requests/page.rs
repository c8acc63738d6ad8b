//! What a page's two requests must and must not do.

use serde_json::{Value, json};
use ureq::http::Response;

use super::server::{JSON, Server};

fn on_both_frameworks(profile: Option<&str>, test: impl Fn(&Server)) {
    for framework in ["axum", "actix"] {
        test(&Server::start(framework, profile));
    }
}

fn header<'a>(response: &'a Response<String>, name: &str) -> Vec<&'a str> {
    response
        .headers()
        .get_all(name)
        .iter()
        .map(|value| value.to_str().unwrap())
        .collect()
}

#[test]
fn preparing_runs_nothing_and_is_closed_to_other_sites() {
    on_both_frameworks(Some("stack"), |server| {
        let origin = ("origin", "https://app.example");
        let prepared = server.send(
            "POST",
            "/agent/prepare.json",
            &[JSON, origin],
            br#"{"tool":"wipe"}"#,
        );
        assert!(
            prepared.body().contains("Allow this call?")
                && prepared.body().contains("idempotency-key")
        );
        assert_eq!(
            server.send("GET", "/wipes", &[], b"").body(),
            r#"{"wipes":0}"#
        );

        let preflight = server.send(
            "OPTIONS",
            "/agent/prepare.json",
            &[origin, ("access-control-request-method", "POST")],
            b"",
        );
        let as_form = server.send(
            "POST",
            "/agent/prepare.json",
            &[("content-type", "text/plain")],
            br#"{"tool":"wipe"}"#,
        );
        for (response, status) in [(prepared, 200), (preflight, 405), (as_form, 415)] {
            assert_eq!(response.status(), status);
            assert_eq!(header(&response, "access-control-allow-origin"), [""; 0]);
            assert_eq!(header(&response, "cache-control"), ["no-store"]);
        }
    });
}

#[test]
fn preparing_knows_only_the_tools_that_the_provider_gives_this_page() {
    on_both_frameworks(Some("session"), |server| {
        for tool in ["get_row", "nothing"] {
            assert!(
                server.prepare("", tool, "{}")["result"]["content"][0]["text"]
                    .as_str()
                    .unwrap()
                    .starts_with("HTTP 401")
            );
        }
    });
    on_both_frameworks(None, |server| {
        assert_eq!(
            server.prepare("", "mcp_only", "{}")["result"]["isError"],
            true
        );
    });
}

#[test]
fn no_cache_may_keep_the_answer_to_a_pages_call() {
    on_both_frameworks(None, |server| {
        let request = &server.prepare("", "respond", r#"{"kind":"edge-cached"}"#)["request"];
        let as_result = server.send_prepared("respond", request, &[]);
        let as_it_is = server.send(
            "GET",
            "/respond/edge-cached",
            &[("webmcp-tool", "respond")],
            b"",
        );
        let refused = server.send(
            "GET",
            "/respond/edge-cached",
            &[("webmcp-tool", "get_row")],
            b"",
        );
        for response in [as_result, as_it_is, refused] {
            assert_eq!(header(&response, "cache-control"), ["no-store"]);
            assert!(
                header(&response, "vary")
                    .join(", ")
                    .contains("WebMCP-Tool, WebMCP-Result")
            );
            assert!(
                ["cdn-cache-control", "surrogate-control", "expires"]
                    .iter()
                    .all(|name| header(&response, name).is_empty())
            );
        }
    });
}

#[test]
fn a_resource_that_varies_with_the_caller_is_private() {
    on_both_frameworks(None, |server| {
        for (kind, scope) in [("cached", "public"), ("edge-cached", "private")] {
            let uri = format!("kinds://{kind}");
            let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
            let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": { "uri": uri, "_meta": meta } });
            let headers = [
                JSON,
                ("mcp-protocol-version", "2026-07-28"),
                ("mcp-method", "resources/read"),
                ("mcp-name", &uri),
            ];
            let reply: Value = server
                .send("POST", "/mcp", &headers, message.to_string().as_bytes())
                .body()
                .parse()
                .unwrap();
            assert_eq!(reply["result"]["cacheScope"], scope);
        }
    });
}
