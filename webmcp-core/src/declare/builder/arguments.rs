//! The builder options that declare a tool's arguments.

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::ToolBuilder;
use crate::declare::inputs::{HeaderInput, Pairs, Source};
use crate::declare::reads::{Need, Reads};
use crate::json::path::FieldPath;
use crate::schema::{Direction, Schema, fields};

/// How a handler's inputs are shown to agents as arguments.
#[derive(Debug, Clone, Default, Hash)]
pub(crate) struct ArgumentOptions {
    /// Pairs of an argument's name and its name in the request.
    pub(crate) renames: Vec<(String, String)>,
    /// Pairs of an argument's name and its description.
    pub(crate) descriptions: Vec<(String, String)>,
    pub(crate) hidden: Vec<FieldPath>,
    pub(crate) nest_body: bool,
    pub(crate) allows_unknown_keys: bool,
    /// The schema to serve in place of the derived one.
    pub(crate) input_schema: Option<Value>,
}

impl ToolBuilder {
    /// Declares what the handler reads from the request. `R` is a type from
    /// [`reads`](crate::reads), or a tuple of such types.
    ///
    /// The fields of all parts are flattened into one object of arguments. A route parameter that
    /// no `Path` covers becomes a string argument.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// #[derive(schemars::JsonSchema)]
    /// struct Paging { page: Option<u32> }
    ///
    /// // For `async fn(Path<(String, u64)>, Query<Paging>)`. Takes `{"org": "acme", "id": 7, "page": 2}`.
    /// let tool = Tool::request("comments", "GET /{org}/posts/{id}/comments")
    ///     .reads::<reads::Path<(String, u64)>>()
    ///     .reads::<reads::Query<Paging>>();
    /// ```
    pub fn reads<R: Reads>(mut self) -> Self {
        R::declare(&mut self.inputs, Need::Required);
        self
    }

    /// Declares a JSON body by its schema, for a type that does not implement `JsonSchema`.
    ///
    /// If the body is an object, its properties become arguments. Any other body becomes a single
    /// argument named `body`.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// let body = serde_json::json!({ "type": "object", "properties": { "text": { "type": "string" } }, "required": ["text"] });
    /// // Takes `{"text": "hi"}`.
    /// let tool = Tool::request("add_note", "POST /notes").reads_json(body);
    /// ```
    pub fn reads_json(self, schema: Value) -> Self {
        self.reads_given(Source::Json, &schema)
    }

    /// Declares a query by its schema, for a type that does not implement `JsonSchema`. The schema
    /// must describe an object.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// let query = serde_json::json!({ "type": "object", "properties": { "tag": { "type": "array", "items": { "type": "string" } } } });
    /// // Takes `{"tag": ["a", "b"]}`, and sends `?tag=a&tag=b`.
    /// let tool = Tool::request("list_notes", "GET /notes").reads_query(query);
    /// ```
    pub fn reads_query(self, schema: Value) -> Self {
        self.reads_given(Source::Query(Pairs::Lists), &schema)
    }

    fn reads_given(mut self, source: Source, schema: &Value) -> Self {
        self.inputs.add(
            source,
            Schema::within(schema, schema, Direction::Input),
            false,
        );
        self
    }

    /// Lets the agent fill in the header named `header` through the optional argument `argument`.
    ///
    /// Credentials and headers that the transport sets cannot be mapped. If the caller also sends
    /// the header, the caller's value takes precedence.
    pub fn header(self, argument: impl Into<String>, header: impl Into<String>) -> Self {
        self.with_header(argument.into(), header.into(), false)
    }

    /// Like [`header`](Self::header), but a call without the argument is refused.
    ///
    /// ```
    /// # use webmcp_core::Tool;
    /// // Takes `{"tenant": "acme", "trace": "1"}` or `{"tenant": "acme"}`.
    /// let tool = Tool::request("report", "GET /report").required_header("tenant", "X-Tenant").header("trace", "X-Trace");
    /// ```
    pub fn required_header(self, argument: impl Into<String>, header: impl Into<String>) -> Self {
        self.with_header(argument.into(), header.into(), true)
    }

    /// Lets the agent send the query key `key`, as an optional string.
    ///
    /// Use this for a handler that reads its query by hand, or into a map. The map then takes no
    /// other keys.
    ///
    /// ```
    /// # use webmcp_core::Tool;
    /// // Takes `{"q": "rust", "page": "2"}` or `{"q": "rust"}`.
    /// let tool = Tool::request("search", "GET /search")
    ///     .required_query("q")
    ///     .query("page")
    ///     .describe("page", "The first page is 1.");
    /// ```
    pub fn query(mut self, key: &str) -> Self {
        self.inputs.add_query_key(key, false);
        self
    }

    /// Like [`query`](Self::query), but a call without the argument is refused.
    pub fn required_query(mut self, key: &str) -> Self {
        self.inputs.add_query_key(key, true);
        self
    }

    /// Sets the description of the argument that agents see as `argument`.
    pub fn describe(mut self, argument: impl Into<String>, description: impl Into<String>) -> Self {
        self.arguments
            .descriptions
            .push((argument.into(), description.into()));
        self
    }

    fn with_header(mut self, argument: String, header: String, required: bool) -> Self {
        self.inputs.headers.push(HeaderInput {
            argument,
            header,
            schema: json!({ "type": "string" }),
            required,
        });
        self
    }

    /// Renames an input: agents see `argument`, while the request still uses the name `wire`.
    ///
    /// If two inputs are named `wire`, the later input is renamed. The order is path, header,
    /// query, body.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// // Takes `{"note_id": "7"}`.
    /// let tool = Tool::request("show_note", "GET /notes/{id}").rename("note_id", "id");
    /// ```
    pub fn rename(mut self, argument: impl Into<String>, wire: impl Into<String>) -> Self {
        self.arguments.renames.push((argument.into(), wire.into()));
        self
    }

    /// Hides optional inputs, so that agents can neither see nor set them. A provider can still
    /// [`bind`](crate::ToolSet::bind) them.
    ///
    /// Each entry is a name or a path such as `user.role`, and may start at any depth. A call that
    /// sets a hidden input is rejected, even if the input is inside a map or a `Value`.
    pub fn hide(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments
            .hidden
            .extend(paths.into_iter().map(FieldPath::new));
        self
    }

    /// Takes the JSON body as one argument, `body`. This also happens unasked if one of its fields
    /// has the name of another input.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// #[derive(schemars::JsonSchema)]
    /// struct Note { id: u64, text: String }
    ///
    /// // Takes `{"id": "7", "body": {"id": 8, "text": "hi"}}`.
    /// let tool = Tool::request("move_note", "PUT /notes/{id}").reads::<reads::Json<Note>>().nest_body(true);
    /// ```
    pub fn nest_body(mut self, value: bool) -> Self {
        self.arguments.nest_body = value;
        self
    }

    /// Sets the media type of a JSON, text or file body, such as `application/json-patch+json`. If
    /// a file has its own `type`, that takes precedence.
    pub fn content_type(mut self, media_type: impl Into<String>) -> Self {
        self.inputs.media_type = Some(media_type.into().trim().to_owned());
        self
    }

    /// Derives the input schema of a client tool from the fields of `T`.
    pub fn input<T: JsonSchema>(mut self) -> Self {
        match Schema::of::<T>(Direction::Input) {
            Ok(schema) => self.arguments.input_schema = Some(closed(schema)),
            Err(error) => self.inputs.errors.push(error),
        }
        self
    }

    /// Serves this input schema unchanged, except that `x-mcp-header` keywords are removed.
    ///
    /// For a request tool, each property maps to the path, query or header input with the same
    /// name. Any other property becomes a field of the JSON body.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// let schema = serde_json::json!({ "type": "object", "properties": { "id": { "type": "string", "pattern": "^n[0-9]+$" } } });
    /// let tool = Tool::request("show_note", "GET /notes/{id}").input_schema(schema);
    /// ```
    pub fn input_schema(mut self, schema: Value) -> Self {
        self.arguments.input_schema = Some(schema);
        self
    }
}

/// Makes a derived schema reject unknown arguments, as the schema of a request tool does.
fn closed(mut schema: Schema) -> Value {
    if fields(&schema.root).is_some()
        && let Some(keywords) = schema.root.as_object_mut()
    {
        keywords.entry("properties").or_insert_with(|| json!({}));
        keywords.insert("additionalProperties".to_owned(), false.into());
    }
    schema.into_portable()
}
