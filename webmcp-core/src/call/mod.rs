//! One call, made in-process: arguments to request, response to result.
//!
//! `runtime-js` does the same in the browser. One table of cases, run on both, keeps them equal.

#[cfg(feature = "ask")]
pub(crate) mod ask;

mod arguments;
mod caller;
mod confine;
mod confirmation;
mod exchange;
mod request;
mod response;
mod rounds;
mod run;
mod search;
mod span;

pub(crate) use self::arguments::Arguments;
pub use self::caller::Caller;
pub(crate) use self::confine::{MISROUTED, is_refused, refuse_unnamed};
pub use self::confine::{is_success, refuse};
pub(crate) use self::exchange::text_response;
pub use self::exchange::{BrowserExchange, Exchange, Response, ToolRequest};
pub use self::response::Rich;
pub(crate) use self::response::{MAX_ERROR_BYTES, Reader, parse_selection};
pub(crate) use self::rounds::{Pause, Retry, Rounds, credentials};
pub(crate) use self::run::{Call, Ended, Wanted};
pub(crate) use self::search::find;
pub(crate) use self::span::{CallSpan, catch_panic};
