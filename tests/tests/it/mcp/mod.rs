//! The methods of MCP beside `tools/call`.

mod resources;
mod roles;
mod tasks;
