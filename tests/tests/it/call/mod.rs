//! How arguments become a request, and how a response becomes a result.

mod bound_fields;
mod hidden_fields;
mod http_rules;
mod keys;
mod lookups;
mod requests;
mod responses;
mod results;
mod rounds;
mod shaping;
mod spans;
mod trace_recipe;
