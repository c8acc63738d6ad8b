//! The browser's surface: the packaged page, the manifest, and the two requests of a page's call.

pub(crate) mod manifest;

mod call;
mod origin_trial;
mod page;
mod prepare;
mod provider;

pub(crate) use self::call::serve_call;
pub(crate) use self::manifest::serve_manifest;
pub(crate) use self::origin_trial::expired_trial;
pub(crate) use self::page::{Asset, Page};
pub(crate) use self::prepare::serve_prepare;
pub use self::provider::Manifest;
