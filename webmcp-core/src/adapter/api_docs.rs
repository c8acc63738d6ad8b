//! The reference tables that both adapters show in their API docs.

/// Expands to the documentation of `#[webmcp_tool]`.
#[doc(hidden)]
#[macro_export]
macro_rules! attribute_docs {
    () => {
        r#"Exposes a handler as a tool. The function itself is not changed.

The tool's name is the function's name. Its description is the function's doc comment, and its title
is the first sentence of that comment. Its default hints depend on the route's HTTP method.

The tool's inputs are the route's path parameters, the fields of the `Query`, `Form` and `Json`
extractors, and a `String` or `Bytes` body. The types in `Query`, `Form` and `Json` must implement
`JsonSchema`. With the feature `utoipa`, `ToSchema` and `IntoParams` count too.

A wrapper that derefs to one of these extractors counts as that extractor, and your own extractor can
implement [`ToolInput`]. A typed header needs the option `headers`, and a multipart or streamed body
needs `#[webmcp(as = ..)]`. Any other extractor is context: it runs as usual, but adds no inputs.

Put this attribute above `#[utoipa::path]` or `#[api_v2_operation]`. The tool then takes the
`summary` and the `description` of that attribute.

On a parameter, `#[webmcp(as = Json<T>)]` declares what an extractor of unknown type reads, and
`#[webmcp(as = ())]` declares that the extractor reads nothing from the agent. A doc comment on a
parameter describes a path, a header or the argument `body`.

# Options

Most options are also methods of [`ToolBuilder`], where they have examples. An option that takes no
value also takes `= false`.

| Option | Effect |
|---|---|
| **How agents see the tool** | |
| `name = "..."` | Names the tool, with 1 to 128 of `A-Z a-z 0-9 _ . -`. |
| `title = "..."`, `description = "..."` | Replace the text from the doc comment. |
| `read_only`, `destructive`, `idempotent`, `open_world`, `consequential`, `untrusted_content` | Set a [hint](Hints). |
| `icon = "..."`, `view = "ui://..."`, `meta = json!(...)` | Control how hosts present the tool. |
| `pinned` | Lists the tool even when `tool_search` is on. |
| **Who may call it** | |
| `scope = "admin"` | Names the OAuth scope that the tool needs, in place of `read` or `write`. |
| `tags = ["..."]` | Adds labels that a provider can filter by. Agents never see them. |
| `surface = browser` or `mcp` | Offers the tool only to the browser's agent, or only to MCP clients. |
| `confirm`, or `confirm = "Delete {id}?"` | Runs the route only if the user says yes. It needs the feature `ask`. |
| **Its route** | |
| `route = "PUT /items/{id}"` | Chooses one of the handler's routes by its full path, or names the route or the OpenAPI operation for `discover`. The default is the only route, or GET rather than HEAD. |
| `method = POST` | Chooses one of the handler's routes by its method alone. |
| **Its arguments** | |
| `headers = { input: Type, other: required("X-Name") }` | Lets agents fill in a typed or a named header. A doc comment on an entry describes it. |
| `query = [required(q), page]` | Names the keys of a query that the handler reads by hand or into a map. |
| `rename = { input: "wire[name]" }` | Shows an input under another name. |
| `tenant = { org: "org_id" }`, `no_tenant` | Under a mount such as `/{org}/mcp`, names the input that takes the tenant, or says that none does. |
| `hide = ["debug"]` | Removes optional arguments or nested fields. |
| `nest_body` | Takes the JSON body as one argument, `body`. |
| `content_type = "application/json-patch+json"` | Sets the media type of a JSON, text or file body. |
| `input_schema = json!(...)` | Serves this schema in place of the derived one. |
| **What counts as success** | |
| `redirect_is_success` | Counts a 3xx as success. A redirect to your login page then counts too. |
| `expect = "text/plain"` | Makes a response of any other media type an error. |
| **Its result** | |
| `fields`, or `fields = "select"` | Adds an argument with which agents select the result's fields. |
| `always_fields = ["next"]` | Adds these fields to whatever the agent selects with `fields`. A credential, such as `token`, is shown only if it is listed here or in `only_fields`. |
| `only_fields = ["items.id"]`, `never_fields = ["items.hash"]` | Remove all other fields, or these fields, from every result. |
| `budget = 16 * 1024` | Truncates the result to this many bytes. |
| `html_as_text` | Returns the readable text of an HTML page. It needs the feature `html`. |
| `embed_file` | Sends a binary body as an embedded resource. |
| `show_headers = ["Link", "X-Total-Count"]` | Shows these response headers to the model. |
| `rewrite = function` | Changes the result in any other way. |
| `output_schema` | Publishes the schema of the return type, and sends `structuredContent`. It has no effect with `rewrite`, `redirect_is_success`, `task` or a HEAD route, whose results have another type. |
| `output = Type` | Declares the response's JSON type if the return type does not show it, and turns `output_schema` on. |
| **Long calls** | |
| `stream`, `max_events = 100`, `max_stream_time = Duration::from_secs(5)` | Collect server-sent events or JSON lines into one result. |
| `task = Task::new("GET /jobs/{id}").done("state", "done")` | Follows the job of a route that answers 202. It needs the feature `ask` and the setting `state_secret`. |
| `sets_no_cookies` | Sends progress at once even when cookies are on. |
| **Resources and prompts** | |
| `resource`, `uri = "notes://{id}"`, `prompt` | Also expose the handler as a resource or a prompt. |
| `callable = false` | Exposes the handler only in those roles, and not as a tool. |
| `complete = { city: "GET /cities" }` | Names a route that suggests values for an argument. |"#
    };
}

/// Expands to the table of the settings of `WebMcp`. A setting that needs a feature has no link,
/// because the link would be broken without that feature.
#[doc(hidden)]
#[macro_export]
macro_rules! settings_docs {
    () => {
        r#"
# Settings

| Setting | Effect |
|---|---|
| **Where the tools are served** | |
| [`mcp`](Self::mcp) | Serves the MCP endpoint at a path. |
| [`page`](Self::page) | Serves the page, the manifest and the runtime for browsers at a path. |
| [`console`](Self::console) | Shows or hides the console on that page. |
| [`base_path`](Self::base_path) | Names the prefix that a reverse proxy strips. |
| [`origin_trial`](Self::origin_trial) | Sends a token for Chrome's origin trial with the page. |
| **Which tools there are** | |
| [`tool`](Self::tool) | Adds a tool that is declared by hand. |
| [`discover`](Self::discover), [`discover_under`](Self::discover_under) | Find annotated handlers that are in another crate's router. |
| `openapi` | Adds operations of an OpenAPI document. It needs the feature `openapi`. |
| [`name_by_operation_id`](Self::name_by_operation_id) | Names each tool by its handler's `operation_id`. |
| [`strict`](Self::strict) | Makes an annotated handler that is on no route an error. |
| **Who may use them** | |
| [`require`](Self::require), [`require_if`](Self::require_if) | Guard the tool list and the endpoint with an extractor. |
| [`provider`](Self::provider) | Chooses each caller's tools and bound values. |
| [`behind_auth`](Self::behind_auth), [`public_tool_list`](Self::public_tool_list) | Declare that middleware guards the list, or that the list is public. |
| [`tenant_in_credentials`](Self::tenant_in_credentials) | Declares that credentials limit each call to the tenant in the path. |
| `sign_in` | Adds an OAuth server on the app's own login. It needs the feature `sign-in`. |
| [`protected_resource`](Self::protected_resource) | Tells clients about an outside OAuth issuer. |
| [`api_key_header`](Self::api_key_header) | Names the header that holds the caller's API key. |
| [`credentials`](Self::credentials) | Passes the caller's cookies to the tools. |
| [`allow_origin`](Self::allow_origin) | Lets pages of another origin use the endpoint. |
| **What hosts show** | |
| [`server_info`](Self::server_info), [`icon`](Self::icon) | Set the server's name, version and icon. |
| [`server_description`](Self::server_description), [`website`](Self::website) | Describe the app to people. |
| [`instructions`](Self::instructions) | Tells models how to use the tools together. |
| [`view_domain`](Self::view_domain) | Gives ChatGPT the domain of the app's views. |
| `page_views` | Shows the app's own pages as views. It needs the feature `html`. |
| **Results and lists** | |
| [`result_budget`](Self::result_budget) | Truncates the result of every tool that has no `budget` of its own. |
| [`output_schemas`](Self::output_schemas) | Turns the output schema on for every tool. |
| `html_errors_as_text` | Shows an HTML error page as its text. It needs the feature `html`. |
| `tool_search` | Lists a search tool in place of all tools. It needs the feature `search`. |
| **Questions**, with the feature `ask` | |
| `state_secret` | Sets the secret that all replicas seal questions and task ids with. |
| `answer_timeout` | Limits how long the user has to answer. |
| `rely_on_host_approval` | Runs a `confirm` tool for a client that cannot ask the user. |
| **Logs** | |
| [`on_call`](Self::on_call), [`trace_parent`](Self::trace_parent) | Get each audit event, and continue the caller's trace. |
| **Limits** | |
| [`max_request_bytes`](Self::max_request_bytes), [`request_timeout`](Self::request_timeout) | Limit the size of a request, and the time to read it. |
| [`max_result_bytes`](Self::max_result_bytes), [`result_timeout`](Self::result_timeout) | Limit the size of a route's response, and the time to read it. |
| [`keep_alive`](Self::keep_alive) | Sets how often a slow call sends something. |"#
    };
}
