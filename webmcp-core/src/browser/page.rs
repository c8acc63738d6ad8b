//! The packaged page and its files. They hold no user data, so they are served outside the
//! app's middleware, with security headers of their own.

use bytes::Bytes;

use crate::call::Response;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    media-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Debug)]
pub(crate) struct Page {
    pub(crate) path: String,
    /// Links are relative, so that they hold behind a proxy; so they depend on a trailing slash.
    html: Bytes,
    html_with_slash: Bytes,
    origin_trial: Option<String>,
}

impl Page {
    pub(crate) fn new(path: String, console: bool, origin_trial: Option<String>) -> Self {
        let template = if console { webmcp_runtime::CONSOLE_HTML } else { webmcp_runtime::PLAIN_HTML };
        let folder = path.rsplit('/').next().unwrap_or_default();
        Self {
            html: template.replace("\"./", &format!("\"./{folder}/")).into(),
            html_with_slash: Bytes::from_static(template.as_bytes()),
            path,
            origin_trial,
        }
    }

    /// Answers a GET for `rest`, which is what follows the page's path.
    pub(crate) fn serve<R: Response>(&self, rest: &str) -> Option<R> {
        let (media_type, body) = match rest {
            "" => ("text/html; charset=utf-8", self.html.clone()),
            "/" => ("text/html; charset=utf-8", self.html_with_slash.clone()),
            _ => {
                let file = webmcp_runtime::file(rest.strip_prefix('/')?)?;
                (file.media_type, file.served().into())
            }
        };
        let mut response = R::new(200, body);
        let headers = [
            ("content-type", media_type),
            ("cache-control", "no-cache"),
            ("content-security-policy", POLICY),
            // Without it, Firefox keeps the polyfill from registering anything.
            ("origin-agent-cluster", "?1"),
            ("referrer-policy", "same-origin"),
            ("x-content-type-options", "nosniff"),
        ];
        let trial = self.origin_trial.as_deref().map(|token| ("origin-trial", token));
        for (name, value) in headers.into_iter().chain(trial) {
            response.append_header(name, value.as_bytes());
        }
        Some(response)
    }
}
