//! One tool call, from its caller and its arguments to its result.
//!
//! Every caller takes the same three steps:
//!
//! 1. [`admit()`] finds out who the caller is, and asks the app which tools they have.
//! 2. [`prepare()`] checks the arguments and builds the HTTP request.
//! 3. [`run()`] gets any confirmation, sends that request through the app, and turns the response
//!    into an [`Outcome`].
//!
//! For an MCP client, all three happen within one request. A page has its call prepared, sends the
//! request to the real route itself, and so arrives at `run` with a second request.

#[cfg(feature = "ask")]
pub(crate) mod ask;
pub(crate) mod event;
pub(crate) mod sign_in;

#[cfg(feature = "sign-in")]
pub(crate) mod transfer;

mod admit;
mod approval;
mod arguments;
mod busy;
mod caller;
mod caller_key;
mod config;
mod confirmation;
mod context;
mod exchange;
mod job;
mod json_body;
mod link;
mod linking;
mod log;
mod outcome;
pub(crate) mod panic;
mod prepare;
mod request;
mod response;
mod rounds;
mod run;
mod search;
mod strangers;
mod trace;
mod used_states;

pub(crate) use self::admit::{admit, refusal_result};
pub(crate) use self::arguments::Arguments;
pub use self::caller::Caller;
pub(crate) use self::caller_key::{account_key, caller_key};
pub(crate) use self::config::{AskConfig, Config, Limits};
pub(crate) use self::context::Context;
pub(crate) use self::event::{Outcome as AuditOutcome, Reason};
pub use self::exchange::{BodyStream, EventStream, Exchange, Misrouted, Response};
pub(crate) use self::exchange::{json_response, text_response};
pub(crate) use self::job::{Job, NewTask, bound_status_parameters};
pub(crate) use self::json_body::{BodyHeaders, read_json_body};
pub(crate) use self::linking::Linking;
pub(crate) use self::log::{CallLog, McpMessage};
pub(crate) use self::outcome::{Outcome, STORE_FAILED, misrouted_result};
pub(crate) use self::prepare::{Call, Prepared, missing_scope_result, prepare};
pub(crate) use self::request::contradicted_header;
pub use self::response::BlockList;
pub(crate) use self::response::{MAX_ERROR_BYTES, ReadOptions};
pub(crate) use self::rounds::{Client, IDEMPOTENCY_KEY, Retry};
pub use self::run::is_success;
pub(crate) use self::run::{Completed, run};
pub(crate) use self::search::relayed_call;
pub(crate) use self::trace::{ParentSetter, TraceContext};
