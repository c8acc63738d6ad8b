//! The browser runtime and the console of webmcp, embedded so that a server can send them.
//!
//! This crate is a part of `webmcp-core`, and has no API of its own to rely on. The same files are
//! the npm package `webmcp-runtime`.

/// The console. Its links start with `./`.
#[doc(hidden)]
pub const CONSOLE_HTML: &str = include_str!("console/console.html");

/// The page that only registers the tools. Its links start with `./`.
#[doc(hidden)]
pub const PLAIN_HTML: &str = include_str!("console/plain.html");

/// The styles that the console and the pages of sign-in share.
#[doc(hidden)]
pub const BASE_CSS: &str = include_str!("console/base.css");

/// The styles of the pages of sign-in.
#[doc(hidden)]
pub const SIGN_IN_CSS: &str = include_str!("console/sign-in.css");

/// The module with which a front end shows the pages of sign-in itself.
#[doc(hidden)]
pub const SIGN_IN_JS: &str = include_str!("src/sign-in.js");

/// The script of the page that an upload link shows.
#[doc(hidden)]
pub const UPLOAD_JS: &str = include_str!("console/upload.js");

/// The script in front of every view.
#[doc(hidden)]
pub const BRIDGE_JS: &str = include_str!("views/bridge.js");

/// The script of the view that shows an app's pages.
#[doc(hidden)]
pub const PAGE_VIEW_JS: &str = include_str!("views/page-view.js");

/// The page in which the console shows a view.
#[doc(hidden)]
pub const VIEW_FRAME_HTML: &str = include_str!("console/view-frame.html");

/// A file that is served below the page.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct File {
    /// The path below the page.
    pub path: &'static str,
    /// The value for `Content-Type`.
    pub media_type: &'static str,
    /// The content.
    pub text: &'static str,
}

macro_rules! files {
    ($($media_type:literal: $($path:literal),*;)*) => {
        /// Returns all files that are served below the page.
        #[doc(hidden)]
        pub fn files() -> impl Iterator<Item = File> {
            let files = [$($(File { path: $path, media_type: $media_type, text: include_str!($path) },)*)*];
            files.into_iter().map(|file| File { path: file.path.trim_start_matches("src/"), ..file })
        }
    };
}

files! {
    "text/javascript; charset=utf-8":
        "src/runtime.js", "src/call.js", "src/manifest.js", "src/registration.js", "src/request.js", "src/ask.js", "src/dialog.js",
        "console/panel.js", "console/blocks.js", "console/call.js", "console/console.js", "console/dom.js",
        "console/entries.js", "console/field.js", "console/form.js", "console/headers.js", "console/json.js",
        "console/kinds.js", "console/mcp.js", "console/plain.js", "console/preview.js", "console/shell.js";
    "text/css; charset=utf-8": "console/base.css", "console/console.css";
    "image/svg+xml": "console/icon.svg";
    "application/schema+json": "manifest.schema.json";
}
