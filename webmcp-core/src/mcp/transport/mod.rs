//! How messages travel. Statuses, headers and cookies are known here and nowhere else in `mcp`.

mod headers;
mod http;
mod origin;

pub(crate) use self::http::Endpoint;
pub(crate) use self::origin::Origins;
