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

/// A file that is served below the page.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct File {
    /// The value for `Content-Type`.
    pub media_type: &'static str,
    text: &'static str,
}

impl File {
    /// The content as it is served. A script loses its comments and indentation, which are a quarter of it, and
    /// keeps its line numbers. So no string in a script may span lines.
    pub fn served(self) -> String {
        if !self.media_type.starts_with("text/javascript") {
            return self.text.to_owned();
        }
        let is_comment = |line: &str| {
            ["//", "/**", "*"].iter().any(|start| line.starts_with(start))
                && line.split_once("*/").is_none_or(|(_, code)| code.is_empty())
        };
        self.text
            .lines()
            .map(str::trim_start)
            .flat_map(|line| [if is_comment(line) { "" } else { line }, "\n"])
            .collect()
    }
}

macro_rules! files {
    ($($media_type:literal: $($path:literal),*;)*) => {
        /// The file with this path below the page.
        #[doc(hidden)]
        pub fn file(name: &str) -> Option<File> {
            const FILES: &[(&str, File)] = &[$($(($path, File { media_type: $media_type, text: include_str!($path) }),)*)*];
            FILES.iter().find(|(path, _)| path.strip_prefix("src/").unwrap_or(path) == name).map(|(_, file)| *file)
        }
    };
}

files! {
    "text/javascript; charset=utf-8":
        "src/runtime.js", "src/call.js", "src/manifest.js", "src/registration.js", "src/request.js", "src/result.js",
        "src/ask.js", "src/bind.js", "src/dialog.js", "src/encode.js", "src/fit.js", "src/rules.js", "src/search.js",
        "console/bench.js", "console/blocks.js", "console/call.js", "console/console.js", "console/dom.js",
        "console/entries.js", "console/field.js", "console/form.js", "console/headers.js", "console/json.js",
        "console/kinds.js", "console/mcp.js", "console/plain.js", "console/shell.js";
    "text/css; charset=utf-8": "console/console.css";
    "image/svg+xml": "console/icon.svg";
    "application/schema+json": "manifest.schema.json";
}
