//! What Actix knows about a connection reaches the handler in every round of a call.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use actix_web::{HttpRequest, HttpServer};
use serde_json::{Value, json};
use webmcp_actix::{App, WebMcp, web, webmcp_tool};

struct Certificate(&'static str);

/// Erase everything.
#[webmcp_tool(confirm)]
async fn erase(request: HttpRequest) -> &'static str {
    request
        .conn_data::<Certificate>()
        .map_or("no connection data", |certificate| certificate.0)
}

/// Calls `erase` as a client of revision 2025-11-25, says yes, and returns the reply.
fn confirm_and_erase(url: &str) -> Value {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let send = |session: Option<&str>, mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        let mut request = agent
            .post(url)
            .content_type("application/json")
            .header("accept", "application/json, text/event-stream");
        if let Some(session) = session {
            request = request.header("mcp-session-id", session);
        }
        request.send(message.to_string()).unwrap()
    };
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": { "elicitation": {} } });
    let initialized = send(
        None,
        json!({ "id": 1, "method": "initialize", "params": params }),
    );
    let session = Some(initialized.headers()["mcp-session-id"].to_str().unwrap());

    let stream = send(
        session,
        json!({ "id": 2, "method": "tools/call", "params": { "name": "erase" } }),
    );
    let lines = BufReader::new(stream.into_body().into_reader()).lines();
    let mut messages =
        lines.filter_map(|line| line.unwrap().strip_prefix("data: ")?.parse::<Value>().ok());
    loop {
        let message = messages.next().unwrap();
        let result = match message["method"].as_str() {
            Some("ping") => json!({}),
            Some(_) => json!({ "action": "accept", "content": { "confirm": true } }),
            None => return message,
        };
        send(session, json!({ "id": message["id"], "result": result }));
    }
}

#[actix_web::test]
async fn a_later_round_of_an_older_client_has_conn_data() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let app = || {
        let webmcp = WebMcp::new().mcp("/mcp").state_secret([1; 32]);
        webmcp_actix::finish(
            App::new()
                .route("/erase", web::post().to(erase))
                .service(webmcp),
        )
    };
    let server = HttpServer::new(app).on_connect(|_, data| {
        data.insert(Certificate("ann"));
    });
    actix_web::rt::spawn(
        server
            .workers(1)
            .disable_signals()
            .listen(listener)
            .unwrap()
            .run(),
    );

    let reply = actix_web::rt::task::spawn_blocking(move || confirm_and_erase(&url))
        .await
        .unwrap();
    assert_eq!(reply["result"]["content"][0]["text"], "ann", "{reply}");
}
