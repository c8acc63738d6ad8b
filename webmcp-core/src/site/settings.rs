use crate::declare::ToolBuilder;
use crate::http::path::{is_literal_path, tidy_path};
use crate::mcp::ProtectedResource;
use crate::tool::{AskConfig, Credentials, Indexer, Limits, Shaping};

/// What an app chooses when it mounts its tools. An adapter's `WebMcp` wraps this.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Settings {
    pub(crate) page: Option<String>,
    pub(crate) mcp: Option<String>,
    pub(crate) base_path: Option<String>,
    pub(crate) credentials: Credentials,
    pub(crate) hide_console: bool,
    pub(crate) origin_trial: Option<String>,
    pub(crate) origins: Vec<String>,
    pub(crate) server: Option<(String, String)>,
    pub(crate) instructions: Option<String>,
    pub(crate) icons: Vec<String>,
    pub(crate) protected_resource: Option<ProtectedResource>,
    pub(crate) api_key_headers: Vec<String>,
    pub(crate) limits: Limits,
    /// What every request tool inherits.
    pub(crate) shaping: Shaping,
    pub(crate) indexer: Option<Indexer>,
    pub(crate) asking: AskConfig,
    /// Whether the secret for sealing is too short to be one.
    pub(crate) is_secret_weak: bool,
    pub(crate) strict: bool,
    /// Whether the app has said that the list of tools is public, or that it is behind auth.
    pub(crate) is_list_access_decided: bool,
    pub(crate) providers: usize,
    /// The modules whose handlers say their own routes, each with the prefix of those.
    pub(crate) discovered: Vec<(String, String)>,
    pub(crate) tools: Vec<ToolBuilder>,
    #[cfg(feature = "openapi")]
    pub(crate) documents: Vec<crate::declare::openapi::OpenApi>,
}

/// A route that an adapter mounts inside the app's middleware, and answers with the provider.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct OwnRoute {
    /// The path, below the prefix that the routes are mounted under.
    pub path: String,
    /// Whether it takes every method rather than only GET.
    pub any_method: bool,
}

impl Settings {
    /// The routes to mount. A path that is not valid is left out here and reported at start-up.
    pub fn routes(&self) -> Vec<OwnRoute> {
        let mut routes = Vec::new();
        if let Some(page) = self.page.as_ref().filter(|page| is_literal_path(page)) {
            routes.push(OwnRoute {
                path: format!("{page}/manifest.json"),
                any_method: false,
            });
        }
        if let Some(mcp) = self.mcp.as_ref().filter(|mcp| is_literal_path(mcp)) {
            let paths = [mcp.clone(), format!("{mcp}/")]
                .into_iter()
                .filter(|path| !path.is_empty());
            routes.extend(paths.map(|path| OwnRoute {
                path,
                any_method: true,
            }));
        }
        routes
    }

    /// The name from `server_info`, or else the program's.
    pub(super) fn name_for_console(&self) -> Option<String> {
        let program = || {
            Some(
                std::env::current_exe()
                    .ok()?
                    .file_stem()?
                    .to_str()?
                    .to_owned(),
            )
        };
        self.server
            .as_ref()
            .map(|(name, _)| name.clone())
            .or_else(program)
            .filter(|_| !self.hide_console)
    }

    /// Notes that a provider answers these routes, and so decides who may see the tools.
    pub fn provided(mut self) -> Self {
        self.providers += 1;
        self
    }

    /// Adds the selected operations of an OpenAPI document as tools.
    #[cfg(feature = "openapi")]
    pub fn openapi(mut self, document: crate::declare::openapi::OpenApi) -> Self {
        self.documents.push(document);
        self
    }
}

/// Defines each setter on [`Settings`], and a macro that repeats them on an adapter's `WebMcp`, so
/// that both adapters have the same options with the same documentation.
macro_rules! setters {
    ($($(#[$doc:meta])* fn $name:ident($this:ident $(, $argument:ident: $type:ty)*) $body:block)*) => {
        impl Settings {$(
            $(#[$doc])*
            pub fn $name(mut $this $(, $argument: $type)*) -> Self {
                $body
                $this
            }
        )*}

        #[doc(hidden)]
        #[macro_export]
        macro_rules! forward_settings {
            () => {$(
                $(#[$doc])*
                pub fn $name(mut self $(, $argument: $type)*) -> Self {
                    self.settings = self.settings.$name($($argument),*);
                    self
                }
            )*};
        }
    };
}

setters! {
    /// Serves the packaged page at `path`, with `manifest.json` and `runtime.js` below it.
    fn page(self, path: impl AsRef<str>) {
        self.page = Some(tidy_path(path.as_ref()));
    }

    /// Serves the MCP endpoint at `path`.
    fn mcp(self, path: impl AsRef<str>) {
        self.mcp = Some(tidy_path(path.as_ref()));
    }

    /// Adds a tool that has no attribute: see the constructors of `Tool`.
    fn tool(self, tool: ToolBuilder) {
        self.tools.push(tool);
    }

    /// Makes tools of the annotated handlers in `module` and below it, whatever router they are in.
    /// Pass `module_path!()`.
    ///
    /// Each names its full route, as in `route = "GET /items/{id}"`. If the app has given an OpenAPI
    /// document, the route is instead that of the operation whose id is the function's name, the tool's
    /// name, or what `route` says. Start-up checks that the route exists, and takes on trust that this
    /// handler serves it.
    fn discover(self, module: impl Into<String>) {
        self.discovered.push((module.into(), String::new()));
    }

    /// Like [`discover`](Self::discover), for handlers that are nested under `prefix`, which their `route` leaves
    /// out. This is for a prefix that is set at run time.
    fn discover_under(self, module: impl Into<String>, prefix: impl AsRef<str>) {
        self.discovered.push((module.into(), tidy_path(prefix.as_ref())));
    }

    /// Names the prefix that a reverse proxy strips, so that browsers put it back. Without this, they take it from
    /// the URL of the manifest. `"/"` says that there is none.
    fn base_path(self, prefix: impl AsRef<str>) {
        self.base_path = Some(tidy_path(prefix.as_ref()));
    }

    /// Says whether calls carry the caller's cookies. By default they do not.
    fn credentials(self, credentials: Credentials) {
        self.credentials = credentials;
    }

    /// Says whether the page shows the console, as it does by default. It registers the tools either way.
    fn console(self, shown: bool) {
        self.hide_console = !shown;
    }

    /// Sends a token for the `WebMCP` origin trial with the page.
    fn origin_trial(self, token: impl AsRef<str>) {
        self.origin_trial = Some(token.as_ref().trim().to_owned());
    }

    /// Lets pages or extensions on `origin`, such as `https://app.example`, use the MCP endpoint.
    ///
    /// Clients outside a browser send no origin and need no entry.
    fn allow_origin(self, origin: impl Into<String>) {
        self.origins.push(origin.into());
    }

    /// Sets the name and version that MCP clients show. The default is this toolkit's own.
    fn server_info(self, name: impl Into<String>, version: impl Into<String>) {
        self.server = Some((name.into(), version.into()));
    }

    /// Adds an icon for MCP clients to show: a `data:` URI, or an `https:` one on the app's own origin.
    fn icon(self, source: impl Into<String>) {
        self.icons.push(source.into());
    }

    /// Tells MCP clients how the tools are meant to be used together.
    fn instructions(self, text: impl Into<String>) {
        self.instructions = Some(text.into());
    }

    /// Publishes where MCP clients get their tokens (RFC 9728), and names that in challenges.
    fn protected_resource(self, resource: ProtectedResource) {
        self.protected_resource = Some(resource);
    }

    /// Says that callers authenticate with a key in this header, such as `X-API-Key`. Checking it is yours.
    ///
    /// A 401 then gets no `Bearer` challenge, which would send an MCP client into OAuth. One from a
    /// tool's route is an error result with the app's message. No tool can have the header as an input.
    fn api_key_header(self, name: impl AsRef<str>) {
        self.api_key_headers.push(name.as_ref().trim().to_ascii_lowercase());
    }

    /// Limits the size of an MCP request. The default is 4 MiB.
    fn max_request_bytes(self, bytes: usize) {
        self.limits.request_bytes = bytes;
    }

    /// Limits the size of a response that becomes a result. The default is 4 MiB.
    fn max_result_bytes(self, bytes: usize) {
        self.limits.result_bytes = bytes;
    }

    /// Cuts the text of every request tool's result to this many bytes, unless the tool has a `budget` of its own.
    fn result_budget(self, bytes: usize) {
        self.shaping.budget = Some(bytes);
    }

    /// Turns on the output schema of every tool whose return type is known, unless it says `output_schema = false`.
    fn output_schemas(self) {
        self.shaping.has_output_schema = Some(true);
    }

    /// Limits the time to read an MCP request's body. The default is 30 seconds.
    fn request_timeout(self, timeout: std::time::Duration) {
        self.limits.request_timeout = timeout;
    }

    /// Limits the time to read a response's body once its head has come. The default is 30 seconds.
    fn result_timeout(self, timeout: std::time::Duration) {
        self.limits.result_timeout = timeout;
    }

    /// Sets how long an MCP call may be silent. It then becomes an event stream, with a keep-alive at this
    /// interval. The default is 5 seconds.
    fn keep_alive(self, interval: std::time::Duration) {
        self.limits.keep_alive = interval.max(std::time::Duration::from_millis(10));
    }

    /// Gives agents the readable text of an HTML error page, rather than its markup.
    #[cfg(feature = "html")]
    fn html_errors_as_text(self) {
        self.shaping.html_error = Some(crate::http::html::readable_text);
    }

    /// Lists only the tools that are `pinned`, one that searches the rest, and two that call what it found.
    #[cfg(feature = "search")]
    fn tool_search(self) {
        self.indexer = Some(crate::tool::rank::index);
    }

    /// Sets the secret under which the state of a question is sealed: at least 32 random bytes, the same on
    /// every replica. By default each process makes its own, and so refuses answers to another's questions.
    #[cfg(feature = "ask")]
    fn state_secret(self, secret: impl AsRef<[u8]>) {
        self.is_secret_weak = secret.as_ref().len() < 32;
        self.asking.key = Some(crate::http::seal::Key::from_secret(secret.as_ref()));
    }

    /// Limits the time from a call's first question to its last answer. The default is 10 minutes.
    #[cfg(feature = "ask")]
    fn answer_timeout(self, timeout: std::time::Duration) {
        self.asking.timeout = timeout;
    }

    /// Runs a tool with `confirm` for an MCP client that cannot be asked, trusting that its host has asked.
    #[cfg(feature = "ask")]
    fn rely_on_host_approval(self) {
        self.asking.relies_on_host = true;
    }

    /// Makes an annotated handler that is not mounted an error rather than a warning.
    fn strict(self) {
        self.strict = true;
    }

    /// Declares that anybody may read the list of tools, although the tools' routes may have auth of their own.
    fn public_tool_list(self) {
        self.is_list_access_decided = true;
    }

    /// Declares that the app's auth middleware covers `WebMcp` too, where start-up cannot see that.
    ///
    /// Use it when the auth wraps the whole Actix `App`, or is the layer of `finish_with`. It adds no check of its own.
    fn behind_auth(self) {
        self.is_list_access_decided = true;
    }
}
