//! What needs neither a browser nor an MCP client, in one binary. `tests/js` has the rest.

mod adapter;
mod auth;
mod call;
mod declare;
mod layers;
mod mcp;
mod properties;
mod startup;
mod support;
