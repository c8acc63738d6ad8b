//! The servers that the benchmark compares, each on one thread and doing the same work.
//!
//! `webmcp-bench axum|actix bare|webmcp|filtered|stack|stack-once TOOLS`,
//! `webmcp-bench axum rmcp|search|signed-in TOOLS`, `webmcp-bench axum shaped RECORDS`,
//! `webmcp-bench axum awkward-KIND PIECES`, or `webmcp-bench openapi FILE WORKERS`

mod awkward;
mod documented;
mod on_actix;
mod on_axum;
mod on_rmcp;
mod stack;

use std::io;
use std::net::TcpListener;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use webmcp_axum::ToolSet;

/// Room for the largest MCP request, in the frameworks' own extractors.
const BODY_LIMIT: usize = 8 << 20;

/// How often `pack_item` reports progress.
const STEPS: u32 = 10;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Item {
    /// What the item is called.
    name: String,
    price: f64,
    quantity: u32,
    tags: Vec<String>,
    note: Option<String>,
}

/// The paths and names of the tools besides `create_item`, `pack_item` and `measure`.
fn others(tools: usize) -> impl Iterator<Item = (String, String)> {
    (3..tools).map(|number| (format!("/other/{number}"), format!("other_{number}")))
}

fn filter(tools: &mut ToolSet) {
    tools.retain(|tool| !tool.hints().consequential);
}

fn main() -> io::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [framework, mode, tools] = &arguments[..] else {
        return Err(io::Error::other(
            "usage: webmcp-bench axum|actix|openapi MODE COUNT",
        ));
    };
    let tools = tools.parse().map_err(io::Error::other)?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    println!("http://{}", listener.local_addr()?);
    if let Some(kind) = mode.strip_prefix("awkward-") {
        return awkward::serve(listener, kind, tools);
    }
    match &**framework {
        "actix" => on_actix::serve(listener, mode.clone(), tools),
        "openapi" => documented::serve(listener, mode.clone(), tools),
        _ => on_axum::serve(listener, mode, tools),
    }
}
