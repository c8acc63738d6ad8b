//! What is the same in every adapter but must be defined in each, so that the adapter may
//! implement its framework's traits for it, or so that its documentation shows it.

/// What `require_if` tells a caller whom it turns away.
pub const NOT_ALLOWED: &str = "these tools need credentials that this request does not have";

/// Defines `Tools` and `Manifest`.
#[doc(hidden)]
#[macro_export]
macro_rules! provider_types {
    () => {
        /// Extracts, in a [provider](crate::WebMcp::provider), the app's tools for it to change.
        ///
        /// It derefs to a [`ToolSet`](crate::ToolSet), which has the methods. The provider's own page has an example.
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

        /// What a [provider](crate::WebMcp::provider) returns: the caller's tools. It is never cached.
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
            /// A manifest of these tools.
            pub fn new(tools: Tools) -> Self {
                Self($crate::adapter::Manifest::new(tools.0))
            }

            /// Sets what the page's handlers get as `context`: a struct or a map, with no secrets in it.
            pub fn context(self, context: impl $crate::__private::Serialize) -> Self {
                Self(self.0.context(context))
            }
        }
    };
}

/// Implements `ForeignInput` with a marker of its own. The adapters export it as `tool_input!`.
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

/// The documentation of `#[webmcp_tool]`.
#[doc(hidden)]
#[macro_export]
macro_rules! attribute_docs {
    () => {
        r#"Makes a handler a tool. The function stays as it is.

The name is the function's, the description its doc comment, and the title that comment's first
line. The inputs are the fields of its `Path`, `Query`, `Form` and `Json` extractors, whose types
need `JsonSchema`, and a `String` or `Bytes` body. Any other extractor is context. The hints follow from the route's method.

| Option | Effect |
|---|---|
| `name = "..."`, `title = "..."`, `description = "..."` | replace the defaults |
| `read_only`, `destructive`, `idempotent`, `open_world`, `consequential`, `untrusted_content` | set a [hint](Hints); each also takes `= false` |
| `headers = { input: Type, other: "X-Name" }` | let agents fill in a typed or a named header |
| `rename = { input: "wire[name]" }` | show an input under another name |
| `nest_body` | take the JSON body as one argument, `body` |
| `content_type = "application/json-patch+json"` | the media type of a JSON, text or file body |
| `tags = ["..."]` | labels for a provider to filter by |
| `surface = browser` or `mcp` | offer it there only |
| `route = "PUT /items/{id}"` | choose among the handler's routes |
| `method = POST` | the same, by the method alone |
| `redirect_is_success` | count a 3xx as success |
| `show_headers = ["Link", "X-Total-Count"]` | response headers that the model is sure to see |
| `fields`, or `fields = "select"` | an argument by which agents select the result's fields |
| `always_fields`, `only_fields`, `never_fields = ["items.hash"]` | fields that a result has, or lacks, whatever is selected |
| `budget = 16 * 1024` | cut the result to this many bytes |
| `html_as_text` | give a page's readable text (feature `html`) |
| `expect = "text/plain"` | make any other media type an error |
| `embed_file` | send a binary body as an embedded resource |
| `rewrite = function` | change the result in any other way |
| `hide = ["debug"]` | remove optional arguments |
| `pinned` | list it even where there is a tool search |
| `stream`, `max_events = 100`, `max_stream_time = ..` | collect server-sent events or JSON lines |
| `sets_no_cookies` | let a slow call stream although cookies are on |
| `confirm`, or `confirm = "Delete {id}?"` | run only if the user says yes (feature `ask`) |
| `resource`, `uri = "notes://{id}"`, `prompt` | make it a resource or a prompt as well |
| `complete = { city: "GET /cities" }` | a route that suggests values for those |
| `icon = "..."`, `view = "ui://..."`, `meta = json!(...)` | how hosts present it |
| `output_schema` | promise MCP clients the schema of the return type, and send `structuredContent` |
| `output = Type` | the JSON that it answers with, where its return type does not say; it turns on `output_schema` |
| `input_schema = json!(...)` | serve this schema as given |

On a parameter, `#[webmcp(as = Json<T>)]` says what an extractor of unknown type reads, and
`#[webmcp(as = ())]` that it reads nothing from the agent. A doc comment there describes a path
or header argument."#
    };
}
