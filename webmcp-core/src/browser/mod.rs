//! The browser's surface: the manifest, the packaged page, and the calls that come from a page.

pub(crate) mod manifest;

mod call;
mod page;
mod provided;

pub(crate) use self::call::serve;
pub use self::call::watch;
pub(crate) use self::page::Page;
pub use self::provided::Manifest;
