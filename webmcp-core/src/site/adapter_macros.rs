//! Macros for items that are identical in every adapter. Each adapter defines its own copy, so that
//! it can implement its framework's traits for the items and show them in its documentation.

/// The message that `require_if` sends to a caller that it rejects.
pub const NOT_ALLOWED: &str = "these tools need credentials that this request does not have";

/// Defines `Tools` and `Manifest`.
#[doc(hidden)]
#[macro_export]
macro_rules! provider_types {
    () => {
        /// An extractor that gives a [provider](crate::WebMcp::provider) the app's tools to modify.
        ///
        /// It derefs to [`ToolSet`](crate::ToolSet), which has the methods for doing so. See
        /// [`WebMcp::provider`](crate::WebMcp::provider) for an example.
        #[derive(Debug, Clone)]
        pub struct Tools($crate::ToolSet);

        impl ::std::ops::Deref for Tools {
            type Target = $crate::ToolSet;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl ::std::ops::DerefMut for Tools {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }

        /// The response of a [provider](crate::WebMcp::provider), which holds the tools available
        /// to the caller. It is never cached.
        ///
        /// ```
        #[doc = concat!("use ", env!("CARGO_CRATE_NAME"), "::{Manifest, Tools};")]
        ///
        /// async fn tools_for(tools: Tools) -> Manifest {
        ///     Manifest::new(tools).context(serde_json::json!({ "theme": "dark" }))
        /// }
        /// ```
        #[derive(Debug)]
        #[must_use]
        pub struct Manifest($crate::adapter::Manifest);

        impl Manifest {
            /// Creates a manifest with these tools.
            pub fn new(tools: Tools) -> Self {
                Self($crate::adapter::Manifest::new(tools.0))
            }

            /// Sets the value that the page's handlers receive as `context`. It must be a struct or
            /// a map, and must not contain secrets.
            pub fn context(self, context: impl $crate::__private::Serialize) -> Self {
                Self(self.0.context(context))
            }
        }
    };
}

/// Implements `ForeignInput` with a new local marker type. The adapters export this macro as
/// `tool_input!`.
#[doc(hidden)]
#[macro_export]
macro_rules! foreign_input {
    (impl<$($generic:ident),*> $extractor:ty => $reads:ty $(where $($bound:tt)*)?) => {
        const _: () = {
            #[derive(Debug)]
            #[allow(missing_docs, unreachable_pub)]
            pub enum Marker {}

            impl<$($generic),*> $crate::__private::classify::ForeignInput<Marker> for $extractor $(where $($bound)*)? {
                type Reads = $reads;
            }
        };
    };
    ($extractor:ty => $reads:ty) => {
        $crate::foreign_input!(impl<> $extractor => $reads);
    };
}

/// Expands to the documentation of `#[webmcp_tool]`.
#[doc(hidden)]
#[macro_export]
macro_rules! attribute_docs {
    () => {
        r#"Exposes a handler as a tool. The function itself is not changed.

The tool's name is the function's name. Its description is the function's doc comment, and its title
is the first line of that comment. Its default hints depend on the route's HTTP method.

The tool's inputs are the fields of the `Path`, `Query`, `Form` and `Json` extractors, whose types
must implement `JsonSchema`, and a `String` or `Bytes` body. Any other extractor is context: it runs
as usual, but adds no inputs. With the feature `utoipa`, `ToSchema` and `IntoParams` count too.

Put this attribute above `#[utoipa::path]` or `#[api_v2_operation]`. The tool then takes the
`summary` and the `description` of that attribute.

| Option | Effect |
|---|---|
| `name = "..."`, `title = "..."`, `description = "..."` | replace the defaults |
| `read_only`, `destructive`, `idempotent`, `open_world`, `consequential`, `untrusted_content` | set a [hint](Hints); each also takes `= false` |
| `headers = { input: Type, other: required("X-Name") }` | let agents fill in a typed or a named header; a doc comment on an entry describes it |
| `query = [required(q), page]` | name the keys of a query that the handler reads by hand or into a map |
| `rename = { input: "wire[name]" }` | show an input under another name |
| `nest_body` | take the JSON body as one argument, `body` |
| `content_type = "application/json-patch+json"` | set the media type of a JSON, text or file body |
| `tags = ["..."]` | add labels that a provider can filter by |
| `scope = "admin"` | name the OAuth scope that the tool needs, in place of `read` or `write` |
| `surface = browser` or `mcp` | offer the tool on that surface only |
| `route = "PUT /items/{id}"` | choose among the handler's routes |
| `method = POST` | choose among the handler's routes by method alone |
| `redirect_is_success` | count a 3xx as success |
| `show_headers = ["Link", "X-Total-Count"]` | show these response headers to the model |
| `fields`, or `fields = "select"` | add an argument that lets agents select the result's fields |
| `always_fields`, `only_fields`, `never_fields = ["items.hash"]` | keep or remove result fields, regardless of what the agent selects |
| `budget = 16 * 1024` | truncate the result to this many bytes |
| `html_as_text` | return the readable text of an HTML page (feature `html`) |
| `expect = "text/plain"` | make any other media type an error |
| `embed_file` | send a binary body as an embedded resource |
| `rewrite = function` | change the result in any other way |
| `hide = ["debug"]` | remove optional arguments |
| `pinned` | list the tool even when `tool_search` is enabled |
| `stream`, `max_events = 100`, `max_stream_time = ..` | collect server-sent events or JSON lines |
| `sets_no_cookies` | send progress at once even when cookies are enabled |
| `task = Task::new("GET /jobs/{id}").done("state", "done")` | follow the job of a route that answers 202 (feature `ask`) |
| `confirm`, or `confirm = "Delete {id}?"` | run only if the user says yes (feature `ask`) |
| `resource`, `uri = "notes://{id}"`, `prompt` | also expose the handler as a resource or a prompt |
| `complete = { city: "GET /cities" }` | set a route that suggests values for an argument of a resource or a prompt |
| `icon = "..."`, `view = "ui://..."`, `meta = json!(...)` | control how hosts present the tool |
| `output_schema` | publish the schema of the return type to MCP clients, and send `structuredContent` |
| `output = Type` | declare the JSON response type if the return type does not show it; this enables `output_schema` |
| `input_schema = json!(...)` | serve this schema as given |

On a parameter, `#[webmcp(as = Json<T>)]` declares what an extractor of unknown type reads, and
`#[webmcp(as = ())]` declares that the extractor reads nothing from the agent. A doc comment on a
parameter describes a path or header argument."#
    };
}
