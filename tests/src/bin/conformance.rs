//! The tools that the official conformance suite asks for, as ordinary annotated handlers.
//!
//! `conformance axum|actix PORT`

use std::io;
use std::net::TcpListener;

use serde_json::{Value, json};

const TEXT: &str = "This is a simple text response for testing.";
const FAILURE: &str = "This tool intentionally returns an error for testing";

/// The suite checks that each of these keywords reaches the client.
fn contact_schema() -> Value {
    let text = json!({ "type": "string" });
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": { "address": { "$anchor": "addressDef", "type": "object", "properties": { "street": text, "city": text } } },
        "properties": {
            "name": { "type": "string", "x-mcp-header": "Name" },
            "address": { "$ref": "#/$defs/address" },
            "contactMethod": { "type": "string", "enum": ["phone", "email"] },
            "phone": text,
            "email": text,
        },
        "allOf": [{ "anyOf": [{ "required": ["phone"] }, { "required": ["email"] }] }],
        "if": { "properties": { "contactMethod": { "const": "phone" } }, "required": ["contactMethod"] },
        "then": { "required": ["phone"] },
        "else": { "required": ["email"] },
        "additionalProperties": false,
    })
}

mod on_axum {
    use axum::Json;
    use axum::http::StatusCode;
    use axum::response::IntoResponse;
    use serde_json::Value;
    use webmcp_axum::routing::{get, post};
    use webmcp_axum::{Router, WebMcp, webmcp_tool};

    /// Gives text.
    #[webmcp_tool]
    async fn test_simple_text() -> &'static str {
        super::TEXT
    }

    /// Gives an image.
    #[webmcp_tool]
    async fn test_image_content() -> impl IntoResponse {
        ([("content-type", "image/png")], &b"\x89PNG"[..])
    }

    /// Gives audio.
    #[webmcp_tool]
    async fn test_audio_content() -> impl IntoResponse {
        ([("content-type", "audio/wav")], "RIFF")
    }

    /// Fails.
    #[webmcp_tool]
    async fn test_error_handling() -> impl IntoResponse {
        (StatusCode::INTERNAL_SERVER_ERROR, super::FAILURE)
    }

    /// Has a schema of its own.
    #[webmcp_tool(input_schema = super::contact_schema())]
    async fn json_schema_2020_12_tool(contact: Json<Value>) -> Json<Value> {
        contact
    }

    #[tokio::main]
    pub(super) async fn serve(listener: std::net::TcpListener) -> std::io::Result<()> {
        let app = Router::new()
            .route("/text", get(test_simple_text))
            .route("/image", get(test_image_content))
            .route("/audio", get(test_audio_content))
            .route("/error", get(test_error_handling))
            .route("/contacts", post(json_schema_2020_12_tool))
            .webmcp(WebMcp::new().mcp("/mcp").strict());
        axum::serve(tokio::net::TcpListener::from_std(listener)?, webmcp_axum::finish(app)?).await
    }
}

mod on_actix {
    use actix_web::web::Json;
    use actix_web::{App, HttpResponse, HttpServer, get, post};
    use serde_json::Value;
    use webmcp_actix::{WebMcp, webmcp_tool};

    /// Gives text.
    #[webmcp_tool]
    #[get("/text")]
    async fn test_simple_text() -> &'static str {
        super::TEXT
    }

    /// Gives an image.
    #[webmcp_tool]
    #[get("/image")]
    async fn test_image_content() -> HttpResponse {
        HttpResponse::Ok().content_type("image/png").body(&b"\x89PNG"[..])
    }

    /// Gives audio.
    #[webmcp_tool]
    #[get("/audio")]
    async fn test_audio_content() -> HttpResponse {
        HttpResponse::Ok().content_type("audio/wav").body("RIFF")
    }

    /// Fails.
    #[webmcp_tool]
    #[get("/error")]
    async fn test_error_handling() -> HttpResponse {
        HttpResponse::InternalServerError().body(super::FAILURE)
    }

    /// Has a schema of its own.
    #[webmcp_tool(input_schema = super::contact_schema())]
    #[post("/contacts")]
    async fn json_schema_2020_12_tool(contact: Json<Value>) -> Json<Value> {
        contact
    }

    #[actix_web::main]
    pub(super) async fn serve(listener: std::net::TcpListener) -> std::io::Result<()> {
        let app = || {
            let tools = (
                test_simple_text,
                test_image_content,
                test_audio_content,
                test_error_handling,
                json_schema_2020_12_tool,
            );
            webmcp_actix::finish(App::new().service(WebMcp::new().mcp("/mcp").strict()).service(tools))
        };
        HttpServer::new(app).listen(listener)?.run().await
    }
}

fn main() -> io::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (serve, port): (fn(_) -> _, _) = match &arguments[..] {
        [framework, port] if framework == "axum" => (on_axum::serve, port),
        [framework, port] if framework == "actix" => (on_actix::serve, port),
        _ => return Err(io::Error::other("usage: conformance axum|actix PORT")),
    };
    let listener = TcpListener::bind(format!("127.0.0.1:{port}"))?;
    listener.set_nonblocking(true)?;
    println!("listening on http://{}", listener.local_addr()?);
    serve(listener)
}
