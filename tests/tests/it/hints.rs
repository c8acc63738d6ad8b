//! What MCP hosts are told, which decides whether they ask the user first.

use serde_json::{Value, json};
use webmcp_axum::routing::any;
use webmcp_axum::{Router, Tool};

use crate::support::{rpc, webmcp};

#[tokio::test]
async fn no_default_waives_a_hosts_approval() {
    let tool = |method| Tool::request("tool", format!("{method} /"));
    // The tool, then its `readOnlyHint` and `destructiveHint`.
    let cases = [
        (tool("GET"), true, json!(false)),
        (tool("GET").read_only(false), false, Value::Null),
        (tool("GET").consequential(true), false, json!(true)),
        (tool("POST"), false, Value::Null),
        (tool("POST").read_only(true), true, json!(false)),
        (tool("POST").destructive(false), false, json!(false)),
        (tool("POST").consequential(true), false, json!(true)),
        (tool("POST").consequential(true).destructive(false), false, json!(true)),
        (tool("PUT"), false, json!(true)),
        (tool("DELETE").destructive(false), false, json!(false)),
    ];
    for (index, (tool, read_only, destructive)) in cases.into_iter().enumerate() {
        let app = webmcp_axum::finish(Router::new().route("/", any(())).webmcp(webmcp().tool(tool))).unwrap();
        let hints = &rpc(app, "tools/list", json!({})).await["result"]["tools"][0]["annotations"];
        assert_eq!(
            (&hints["readOnlyHint"], &hints["destructiveHint"]),
            (&json!(read_only), &destructive),
            "case {index}"
        );
    }
}
