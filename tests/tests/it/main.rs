//! What needs neither a browser nor an MCP client, in one binary. `tests/js` has the rest.

mod actix;
mod actix_imports;
mod any_router;
mod catalogue;
mod functions;
mod guards;
mod handlers;
mod hidden_fields;
mod hints;
mod keys;
mod layers;
mod lookups;
mod openapi;
mod properties;
mod requests;
mod resources;
mod responses;
mod results;
mod roles;
mod rounds;
mod router;
mod rules;
mod schemas;
mod shaping;
mod startup;
mod support;
