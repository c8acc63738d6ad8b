//! The app-wide settings, and the setters that each adapter's `WebMcp` forwards to them.

// The setters name types by the path that they have in an adapter.
use crate as webmcp_core;
use crate::auth::ProtectedResource;
use crate::call::event::Hooks;
use crate::call::{AskConfig, Limits, ParentSetter};
use crate::declare::ToolBuilder;
use crate::http::Credentials;
use crate::http::path::tidy_path;
use crate::http::tenant::is_mount_path;
use crate::tool::{Indexer, ResultRules};

/// The config that an app provides when it mounts its tools. An adapter's `WebMcp` wraps this type.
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
    pub(crate) description: Option<String>,
    pub(crate) website: Option<String>,
    pub(crate) instructions: Option<String>,
    pub(crate) icons: Vec<String>,
    pub(crate) protected_resource: Option<ProtectedResource>,
    pub(crate) api_key_headers: Vec<String>,
    pub(crate) limits: Limits,
    /// The default result options, which every request tool inherits.
    pub(crate) result_rules: ResultRules,
    pub(crate) indexer: Option<Indexer>,
    pub(crate) asking: AskConfig,
    pub(crate) has_page_views: bool,
    pub(crate) view_domain: Option<String>,
    pub(crate) hooks: Hooks,
    pub(crate) trace_parent: Option<ParentSetter>,
    /// Whether the `state_secret` is too short to be secure.
    pub(crate) is_secret_weak: bool,
    pub(crate) strict: bool,
    pub(crate) names_by_operation_id: bool,
    pub(crate) is_list_public: bool,
    pub(crate) is_tenant_in_credentials: bool,
    /// Whether the app has called `require` or `behind_auth`.
    pub(crate) is_behind_auth: bool,
    pub(crate) providers: usize,
    /// The modules passed to `discover` or `discover_under`, each with the prefix for its handlers'
    /// routes.
    pub(crate) discovered: Vec<(String, String)>,
    pub(crate) tools: Vec<ToolBuilder>,
    #[cfg(feature = "openapi")]
    pub(crate) documents: Vec<crate::declare::openapi::OpenApi>,
    pub(super) has_sign_in: bool,
    #[cfg(feature = "sign-in")]
    pub(super) sign_in: Option<crate::auth::sign_in::SignInSettings>,
}

/// A route that an adapter mounts inside the app's middleware, with the provider as its handler.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct OwnRoute {
    /// The path, relative to the prefix that the routes are mounted under.
    pub path: String,
    /// Whether the route accepts every method instead of only GET.
    pub any_method: bool,
}

impl Settings {
    /// Returns the routes that the adapter must mount. Invalid paths are omitted here and reported
    /// at start-up.
    pub fn routes(&self) -> Vec<OwnRoute> {
        let mut routes = Vec::new();
        if let Some(page) = self.page.as_ref().filter(|page| is_mount_path(page)) {
            routes.push(OwnRoute {
                path: format!("{page}/manifest.json"),
                any_method: false,
            });
        }
        if let Some(mcp) = self.mcp.as_ref().filter(|mcp| is_mount_path(mcp)) {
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

    /// Returns the name that the console shows: the name from `server_info`, or else the name of
    /// the executable. Returns `None` if the console is hidden.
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

    /// Returns true if the app has a way to keep strangers from the tool list and the endpoint.
    pub(super) fn is_guarded(&self) -> bool {
        self.is_behind_auth || self.providers > 0
    }

    /// Records that a provider handles these routes, and therefore decides who may see the tools.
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

setters! {
    for Settings, forwarded by forward_settings;

    /// Serves the built-in page at `path`, with `manifest.json` and `runtime.js` below that path.
    fn page(self, path: impl AsRef<str>) {
        self.page = Some(tidy_path(path.as_ref()));
    }

    /// Serves the MCP endpoint at `path`.
    ///
    /// The path may have parameters, as in `/{org}/mcp`, and then the page's path must have the
    /// same ones. Each is bound in every tool that has an input of that name, as by
    /// `ToolSet::bind`. Your app must still check that the caller belongs to that tenant.
    fn mcp(self, path: impl AsRef<str>) {
        self.mcp = Some(tidy_path(path.as_ref()));
    }

    /// Adds a tool that is declared by hand instead of with `#[webmcp_tool]`. See the constructors
    /// of `Tool`.
    fn tool(self, tool: ToolBuilder) {
        self.tools.push(tool);
    }

    /// Creates tools from the annotated handlers in `module` and its submodules, regardless of
    /// which router they are in. Pass `module_path!()`. If the handlers are in several crates, call
    /// this once with the name of each crate.
    ///
    /// Each handler must name its full route, as in `route = "GET /items/{id}"`. If the app has an
    /// OpenAPI document, the route can instead come from the operation whose id equals the
    /// value of `route`, the handler's `operation_id`, the tool's name or the function's name.
    /// Start-up checks that the route exists, but cannot verify that this handler serves it.
    fn discover(self, module: impl Into<String>) {
        self.discovered.push((module.into().replace('-', "_"), String::new()));
    }

    /// Like [`discover`](Self::discover), but adds `prefix` to each handler's `route`. Use this
    /// when the routes are nested under a prefix that is only known at run time.
    fn discover_under(self, module: impl Into<String>, prefix: impl AsRef<str>) {
        self.discovered.push((module.into().replace('-', "_"), tidy_path(prefix.as_ref())));
    }

    /// Names each tool by the `operation_id` in its handler's `#[utoipa::path]` or
    /// `#[api_v2_operation]`, unless the tool has the option `name`.
    fn name_by_operation_id(self) {
        self.names_by_operation_id = true;
    }

    /// Sets the path prefix that a reverse proxy strips, so that browsers can add it to their
    /// requests. By default, browsers infer the prefix from the manifest's URL. Pass `"/"` if there
    /// is no prefix.
    fn base_path(self, prefix: impl AsRef<str>) {
        self.base_path = Some(tidy_path(prefix.as_ref()));
    }

    /// Sets whether tool calls include the caller's cookies. By default they do not.
    fn credentials(self, credentials: Credentials) {
        self.credentials = credentials;
    }

    /// Sets whether the page shows the console. The default is `true`. The page registers the tools
    /// either way.
    fn console(self, shown: bool) {
        self.hide_console = !shown;
    }

    /// Sends a token for the `WebMCP` origin trial with the page.
    fn origin_trial(self, token: impl AsRef<str>) {
        self.origin_trial = Some(token.as_ref().trim().to_owned());
    }

    /// Lets pages or extensions on `origin`, such as `https://app.example`, use the MCP endpoint.
    ///
    /// Clients outside a browser send no `Origin` header, so they do not need to be listed.
    fn allow_origin(self, origin: impl Into<String>) {
        self.origins.push(origin.into());
    }

    /// Sets the server name and version that MCP clients show. The defaults are webmcp's own name
    /// and version.
    fn server_info(self, name: impl Into<String>, version: impl Into<String>) {
        self.server = Some((name.into(), version.into()));
    }

    /// Sets a sentence about the app, which hosts and directories show to people.
    fn server_description(self, text: impl Into<String>) {
        self.description = Some(text.into());
    }

    /// Sets the URL of the app's website, which hosts and directories link to.
    fn website(self, url: impl Into<String>) {
        self.website = Some(url.into());
    }

    /// Adds an icon for MCP clients to show, given as a `data:` URI or as an `https:` URL on the
    /// app's own origin.
    fn icon(self, source: impl Into<String>) {
        self.icons.push(source.into());
    }

    /// Tells MCP clients how the tools are meant to be used together.
    fn instructions(self, text: impl Into<String>) {
        self.instructions = Some(text.into());
    }

    /// Publishes OAuth protected resource metadata (RFC 9728), which tells MCP clients where to get
    /// tokens, and links to it in `WWW-Authenticate` challenges.
    fn protected_resource(self, resource: ProtectedResource) {
        self.protected_resource = Some(resource);
    }

    /// Declares that callers authenticate with an API key in this header, such as `X-API-Key`. Your
    /// app must still check the key.
    ///
    /// A 401 from a tool's route then becomes an error result with the app's message, so that an
    /// MCP client does not start an OAuth flow. No tool can map this header to an input.
    fn api_key_header(self, name: impl AsRef<str>) {
        self.api_key_headers.push(name.as_ref().trim().to_ascii_lowercase());
    }

    /// Limits the size of an MCP request, and of a page's arguments. The default is 4 MiB.
    fn max_request_bytes(self, bytes: usize) {
        self.limits.request_bytes = bytes;
    }

    /// Limits the size of a response that becomes a result. The default is 4 MiB.
    fn max_result_bytes(self, bytes: usize) {
        self.limits.result_bytes = bytes;
    }

    /// Truncates the text of every request tool's result to this many bytes, unless the tool has
    /// its own `budget`.
    fn result_budget(self, bytes: usize) {
        self.result_rules.budget = Some(bytes);
    }

    /// Enables the output schema of every tool whose return type is known, unless the tool sets
    /// `output_schema = false`.
    fn output_schemas(self) {
        self.result_rules.has_output_schema = Some(true);
    }

    /// Limits the time to read an MCP request's body. The default is 30 seconds.
    fn request_timeout(self, timeout: std::time::Duration) {
        self.limits.request_timeout = timeout;
    }

    /// Limits the time to read a response's body after its headers have arrived. The default is 30
    /// seconds.
    fn result_timeout(self, timeout: std::time::Duration) {
        self.limits.result_timeout = timeout;
    }

    /// Sets how long an MCP call may run without sending anything. After that time, the response
    /// starts, and sends a keep-alive at this interval. The default is 5 seconds, and the
    /// minimum is 10 milliseconds.
    ///
    /// With cookies on, the response first waits up to five intervals for the route's cookies.
    fn keep_alive(self, interval: std::time::Duration) {
        self.limits.keep_alive = interval.max(std::time::Duration::from_millis(10));
    }

    /// Returns the readable text of an HTML error page to agents, instead of its markup.
    #[cfg(feature = "html")]
    fn html_errors_as_text(self) {
        self.result_rules.html_error = true;
    }

    /// Shows the app's own pages in hosts that have views, with this style sheet. Every read-only tool with `html_as_text`
    /// gets that view, in which links and forms call the caller's tools. This also turns `html_errors_as_text` on.
    ///
    /// This setting is experimental, because it has not been run in Claude or ChatGPT themselves.
    #[cfg(feature = "html")]
    fn page_views(self, css: impl AsRef<str>) {
        (self.has_page_views, self.result_rules.html_error) = (true, true);
        self.tools.push(crate::declare::page_view(css.as_ref()));
    }

    /// Sets the origin that ChatGPT gives the app's views, such as `https://notes.example`. Its directory requires one.
    fn view_domain(self, origin: impl Into<String>) {
        self.view_domain = Some(origin.into());
    }

    /// Enables tool search. The tool list then has only the `pinned` tools, a tool that searches
    /// the other tools, and two tools that call a tool found by the search.
    #[cfg(feature = "search")]
    fn tool_search(self) {
        self.indexer = Some(crate::tool::rank::index);
    }

    /// Sets the secret that encrypts and authenticates the state of a question and the id of a
    /// task. It must have at least 32 random bytes and be the same on every replica.
    ///
    /// With sign-in, the default is a secret from its store. Otherwise each process generates its
    /// own, so it rejects answers to another process's questions, and an app with a `task` does not
    /// start.
    #[cfg(feature = "ask")]
    fn state_secret(self, secret: impl AsRef<[u8]>) {
        self.is_secret_weak = secret.as_ref().len() < 32;
        self.asking.key = crate::seal::Key::from_secret(secret.as_ref()).into();
    }

    /// Limits the time from a call's first question to its last answer. The default is 10 minutes.
    #[cfg(feature = "ask")]
    fn answer_timeout(self, timeout: std::time::Duration) {
        self.asking.timeout = timeout;
    }

    /// Runs tools that have `confirm` even if the MCP client cannot show the question. This trusts
    /// the client's host to have asked the user for approval.
    #[cfg(feature = "ask")]
    fn rely_on_host_approval(self) {
        self.asking.relies_on_host = true;
    }

    /// Calls `hook` with each event of the audit log: every call, and every change that sign-in makes. You can add
    /// several hooks.
    ///
    /// The hook runs on the request's task, so it must spawn any slow work. If it panics, the call goes on.
    fn on_call(self, hook: impl Fn(&webmcp_core::audit::Event) + Send + Sync + 'static) {
        self.hooks.add(hook);
    }

    /// Calls `set_parent` with each call's span and the caller's `traceparent` and `tracestate`, if the caller has
    /// sent them in the MCP message or as headers. The map is an `Extractor` for OpenTelemetry's propagators.
    fn trace_parent(
        self,
        set_parent: impl Fn(&webmcp_core::__private::Span, &std::collections::HashMap<String, String>) + Send + Sync + 'static
    ) {
        self.trace_parent = Some(ParentSetter::new(Box::new(set_parent)));
    }

    /// Reports an annotated handler that is not mounted as an error instead of a warning.
    fn strict(self) {
        self.strict = true;
    }

    /// Declares that anybody may read the list of tools, although the tools' routes may have auth
    /// of their own.
    fn public_tool_list(self) {
        self.is_list_public = true;
    }

    /// Declares that the app's auth middleware also covers `WebMcp`, for setups where start-up
    /// cannot detect this.
    ///
    /// Use this when the auth middleware wraps the whole Actix `App`, or is the layer passed to
    /// `finish_with`. This method does not add any check itself, so that middleware must reject
    /// strangers. Session middleware does not; use `require` with it.
    fn behind_auth(self) {
        self.is_behind_auth = true;
    }

    /// Declares that a caller's credentials hold only in the tenant of the mount's path, as those
    /// from `act_as` can. A tool then needs no input for the tenant.
    ///
    /// This method does not add any check itself. Your auth must refuse a caller whose credentials
    /// are for another tenant than the path names.
    fn tenant_in_credentials(self) {
        self.is_tenant_in_credentials = true;
    }
}
