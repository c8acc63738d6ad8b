//! The tools, resources and prompts that the official conformance suite asks for, as ordinary
//! annotated handlers.
//!
//! `conformance axum|actix PORT`

mod on_actix;
mod on_axum;

use std::io;
use std::net::TcpListener;

use serde_json::{Value, json};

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
