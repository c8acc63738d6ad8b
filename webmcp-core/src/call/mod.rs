//! One tool call, from its arguments to its result.
//!
//! Every caller takes the same three steps:
//!
//! 1. [`gate()`] asks the app, through its middleware and provider, which tools this caller has.
//! 2. [`prepare()`] checks the arguments and builds the HTTP request.
//! 3. [`run()`] sends that request through the app, and turns the response into an [`Outcome`].
//!
//! For an MCP client, all three happen within one request. A page has its call prepared, sends the
//! request to the real route itself, and so arrives at `run` with a second request.

#[cfg(feature = "ask")]
pub(crate) mod ask;

mod arguments;
mod caller;
mod caller_key;
mod confirmation;
mod exchange;
mod gate;
mod job;
mod log;
mod outcome;
mod panic;
mod prepare;
mod request;
mod response;
mod rounds;
mod run;
mod search;
mod used_states;

pub(crate) use self::arguments::Arguments;
pub use self::caller::Caller;
pub(crate) use self::caller_key::caller_key;
#[cfg(feature = "sign-in")]
pub(crate) use self::exchange::json_response_with_status;
pub use self::exchange::{EventStream, Exchange, Misrouted, Response};
pub(crate) use self::exchange::{json_response, read_json_body, text_response};
pub(crate) use self::gate::{gate, refusal_result};
pub(crate) use self::job::{Job, NewTask};
pub(crate) use self::log::{CallLog, McpMessage};
pub(crate) use self::outcome::{Outcome, Questions, misrouted_result};
#[cfg(feature = "sign-in")]
pub(crate) use self::panic::catch_panic;
pub(crate) use self::prepare::{Call, Prepared, missing_scope_result, prepare};
pub use self::response::BlockList;
pub(crate) use self::response::{MAX_ERROR_BYTES, ReadOptions};
pub(crate) use self::rounds::{Client, IDEMPOTENCY_KEY, Retry, STORE_FAILED};
#[cfg(feature = "sign-in")]
pub(crate) use self::rounds::{DECLINED, is_unconfirmable};
pub use self::run::is_success;
pub(crate) use self::run::{Completed, run, send_unread};
pub(crate) use self::search::relayed_call;
