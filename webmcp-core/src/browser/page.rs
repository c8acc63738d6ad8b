//! The packaged page and its files. They hold no user data, so they are served outside the
//! app's middleware, with security headers of their own.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::sync::{LazyLock, OnceLock};

use bytes::Bytes;
use flate2::Compression;
use flate2::read::GzEncoder;

use crate::call::Response;
use crate::http::{Message, joined_header};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    media-src data:; connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// The policy of the page in which the console shows a view. The view then adds its own.
const FRAME_POLICY: &str = "sandbox allow-scripts; frame-ancestors 'self'";

/// The runtime's and the console's files, by their paths below the page.
static FILES: LazyLock<HashMap<&str, Asset>> = LazyLock::new(|| {
    let files = webmcp_runtime::files();
    let frame = Asset {
        policy: FRAME_POLICY,
        ..Asset::new(
            "text/html; charset=utf-8",
            webmcp_runtime::VIEW_FRAME_HTML.into(),
        )
    };
    files
        .map(|file| (file.path, Asset::new(file.media_type, file.text.into())))
        .chain([("console/view-frame.html", frame)])
        .collect()
});

#[derive(Debug)]
pub(crate) struct Page {
    /// Links are relative, so that they hold behind a proxy. They therefore depend on a trailing
    /// slash.
    html: Asset,
    html_with_slash: Asset,
    origin_trial: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Asset {
    media_type: &'static str,
    policy: &'static str,
    content: Bytes,
    /// This is made for the first request that accepts it.
    gzipped: OnceLock<Bytes>,
    /// It is weak, because it stands for both encodings.
    etag: String,
}

impl Page {
    pub(crate) fn new(path: &str, console: bool, origin_trial: Option<String>) -> Self {
        let template = if console {
            webmcp_runtime::CONSOLE_HTML
        } else {
            webmcp_runtime::PLAIN_HTML
        };
        let folder = path.rsplit('/').next().unwrap_or_default();
        let html = |text: Bytes| Asset::new("text/html; charset=utf-8", text);
        Self {
            html: html(template.replace("\"./", &format!("\"./{folder}/")).into()),
            html_with_slash: html(template.into()),
            origin_trial,
        }
    }

    /// Returns the file for `rest`, which is what follows the page's own path.
    pub(crate) fn asset(&self, rest: &str) -> Option<&Asset> {
        match rest {
            "" => Some(&self.html),
            "/" => Some(&self.html_with_slash),
            _ => FILES.get(rest.strip_prefix('/')?),
        }
    }

    pub(crate) fn serve<R: Response>(&self, asset: &Asset, request: &impl Message) -> R {
        let mut response: R = asset.respond(request);
        let headers = [
            ("etag", &*asset.etag),
            // The browser asks each time, so that a deploy takes effect at once. It then gets a
            // 304.
            ("cache-control", "no-cache"),
            ("vary", "Accept-Encoding"),
            ("content-security-policy", asset.policy),
            // Without this header, Firefox does not let the polyfill register any tool.
            ("origin-agent-cluster", "?1"),
            ("referrer-policy", "same-origin"),
            ("x-content-type-options", "nosniff"),
        ];
        let trial = self
            .origin_trial
            .as_deref()
            .map(|token| ("origin-trial", token));
        for (name, value) in headers.into_iter().chain(trial) {
            response.append_header(name, value.as_bytes());
        }
        response
    }
}

impl Asset {
    fn new(media_type: &'static str, content: Bytes) -> Self {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        Self {
            media_type,
            policy: POLICY,
            content,
            gzipped: OnceLock::new(),
            etag: format!("W/\"{:x}\"", hasher.finish()),
        }
    }

    fn respond<R: Response>(&self, request: &impl Message) -> R {
        let tag = self.etag.trim_start_matches("W/");
        if joined_header(request, "if-none-match").is_some_and(|tags| tags.contains(tag)) {
            return R::new(304, Bytes::new());
        }
        let mut response;
        if accepts_gzip(request) {
            response = R::new(
                200,
                self.gzipped
                    .get_or_init(|| gzip(&self.content, Compression::best()))
                    .clone(),
            );
            response.append_header("content-encoding", b"gzip");
        } else {
            response = R::new(200, self.content.clone());
        }
        response.append_header("content-type", self.media_type.as_bytes());
        response
    }
}

pub(super) fn accepts_gzip(request: &impl Message) -> bool {
    let accepted = joined_header(request, "accept-encoding").unwrap_or_default();
    accepted.split(',').any(|entry| {
        let (coding, weight) = entry.split_once(';').unwrap_or((entry, ""));
        coding.trim().eq_ignore_ascii_case("gzip")
            && weight.trim().trim_start_matches("q=").parse() != Ok(0.0)
    })
}

pub(super) fn gzip(content: &[u8], level: Compression) -> Bytes {
    let mut packed = Vec::new();
    GzEncoder::new(content, level)
        .read_to_end(&mut packed)
        .expect("a slice can be read");
    packed.into()
}
