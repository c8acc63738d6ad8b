use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::inputs::{HeaderInput, Inputs, Pairs, Source};
use crate::declare::handler::Descriptor;
use crate::declare::reads::{Need, Reads};
use crate::schema::{Direction, Schema, fields};
use crate::tool::{HintOverrides, Roles, Shaping, Surface};

/// A tool being declared. Mistakes are reported when it is handed over, all at once.
///
/// A method named like an option of `#[webmcp_tool]` does what that option does.
///
/// Start with a constructor of [`Tool`](crate::Tool), and give the result to `WebMcp::tool`.
///
/// ```
/// use webmcp_axum::{Tool, WebMcp, reads};
///
/// #[derive(schemars::JsonSchema)]
/// struct Note { text: String }
///
/// // Takes `{"id": 7, "text": "hi"}`, and sends `PUT /notes/7` with the body `{"text": "hi"}`.
/// let tool = Tool::request("replace_note", "PUT /notes/{id}")
///     .description("Replace a note's text.")
///     .reads::<(reads::Path<u64>, reads::Json<Note>)>()
///     .output::<Note>()
///     .consequential(true);
/// let webmcp: WebMcp = WebMcp::new().mcp("/mcp").tool(tool);
/// ```
#[derive(Debug, Clone, Hash)]
#[must_use]
pub struct ToolBuilder {
    pub(crate) name: String,
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) hints: HintOverrides,
    pub(crate) only: Option<Surface>,
    pub(crate) pinned: bool,
    /// All but its URI, which needs the route.
    pub(crate) roles: Roles,
    pub(crate) is_resource: bool,
    pub(crate) uri: Option<String>,
    pub(crate) kind: DeclaredKind,
    /// `METHOD /path`, when the app has said which route this is.
    pub(crate) route: Option<String>,
    /// The method that picks among its handler's routes.
    pub(crate) method: Option<String>,
    /// The annotated handler that this came from.
    pub(crate) descriptor: Option<&'static Descriptor>,
    pub(crate) inputs: Inputs,
    /// Pairs of an argument's name and its name in the request.
    pub(crate) renames: Vec<(String, String)>,
    pub(crate) hidden: Vec<String>,
    pub(crate) nest_body: bool,
    pub(crate) is_from_document: bool,
    pub(crate) allows_unknown_keys: bool,
    pub(crate) redirect_is_success: bool,
    pub(crate) sets_no_cookies: bool,
    pub(crate) confirmation: Option<String>,
    pub(crate) shown_headers: Vec<String>,
    pub(crate) shaping: Shaping,
    pub(crate) input_schema: Option<Value>,
    pub(crate) output: Option<Schema>,
}

#[derive(Debug, Clone, Default, Hash)]
pub(crate) enum DeclaredKind {
    #[default]
    Request,
    Static {
        text: String,
    },
    Client {
        action: String,
    },
}

macro_rules! hint_methods {
    ($($hint:ident $meaning:literal $default:literal,)*) => {$(
        #[doc = concat!("Tells hosts whether ", $meaning, ". By default that holds ", $default, ".")]
        pub fn $hint(mut self, value: bool) -> Self {
            self.hints.$hint = Some(value);
            self
        }
    )*};
}

impl ToolBuilder {
    pub(crate) fn named(name: String) -> Self {
        Self {
            name,
            title: None,
            description: None,
            tags: Vec::new(),
            hints: HintOverrides::default(),
            only: None,
            pinned: false,
            roles: Roles::default(),
            is_resource: false,
            uri: None,
            kind: DeclaredKind::Request,
            route: None,
            method: None,
            descriptor: None,
            inputs: Inputs::default(),
            renames: Vec::new(),
            hidden: Vec::new(),
            nest_body: false,
            is_from_document: false,
            allows_unknown_keys: false,
            redirect_is_success: false,
            sets_no_cookies: false,
            confirmation: None,
            shown_headers: Vec::new(),
            shaping: Shaping::default(),
            input_schema: None,
            output: None,
        }
    }

    /// Returns a number that is the same for two builders only if they declare the same tool.
    pub(crate) fn digest(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }

    /// Sets the name: 1 to 128 of `A-Z a-z 0-9 _ . -`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Sets a short name for people. The default is the name.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// Says what the tool does. Agents choose tools by this.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.description = Some(description.into());
        self
    }

    /// Adds tags, by which a provider can pick tools.
    ///
    /// A provider asks [`Tool::has_tag`](crate::Tool::has_tag). Agents never see them.
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    hint_methods! {
        read_only "the tool changes nothing" "for GET, HEAD, OPTIONS and QUERY, unless the tool is named like a write",
        destructive "it may overwrite or remove, rather than only add" "for PUT, PATCH and DELETE",
        idempotent "repeating a call has no further effect" "for PUT, DELETE and whatever only reads",
        open_world "it reaches beyond this app" "for no tool",
        consequential "its effect is hard to undo, so that the user should confirm it" "for DELETE",
        untrusted_content "its result may hold text that other people wrote" "for all but static tools",
    }

    /// Offers the tool on this surface only. By default it is on both.
    pub fn surface(mut self, surface: Surface) -> Self {
        self.only = Some(surface);
        self
    }

    /// Keeps the tool in the list when the app has turned on `tool_search`.
    pub fn pinned(mut self, value: bool) -> Self {
        self.pinned = value;
        self
    }

    /// Adds what the handler reads from the request: a type from [`reads`](crate::reads), or a tuple of them.
    ///
    /// The fields of all parts become one flat object of arguments. A parameter of the route that no
    /// `Path` covers is a string.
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

    /// Adds a JSON body whose type has no `JsonSchema`.
    ///
    /// The properties of an object become arguments; any other body is the one argument `body`.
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

    /// Adds a query whose type has no `JsonSchema`. The schema is that of an object.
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
    /// Credentials and the transport's own headers cannot be mapped. If the caller sends the header
    /// too, theirs wins.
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

    fn with_header(mut self, argument: String, header: String, required: bool) -> Self {
        self.inputs.headers.push(HeaderInput {
            argument,
            header,
            schema: json!({ "type": "string" }),
            required,
        });
        self
    }

    /// Shows the input that the request calls `wire` to agents as `argument`.
    ///
    /// Where two inputs share a name, this takes the later, in the order path, header, query, body.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// // Takes `{"note_id": "7"}`.
    /// let tool = Tool::request("show_note", "GET /notes/{id}").rename("note_id", "id");
    /// ```
    pub fn rename(mut self, argument: impl Into<String>, wire: impl Into<String>) -> Self {
        self.renames.push((argument.into(), wire.into()));
        self
    }

    /// Hides optional inputs. Agents then neither see nor set them, though a provider can [`bind`](crate::ToolSet::bind) them.
    ///
    /// Each is a name or a path such as `user.role`, and may start at any depth. A call that has one is refused,
    /// even within a map or a `Value`.
    pub fn hide(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.hidden.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Takes the JSON body as one argument, `body`, so that its fields cannot clash with other inputs.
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
        self.nest_body = value;
        self
    }

    /// Sends a JSON, text or file body with this media type, such as `application/json-patch+json`. A
    /// file's own `type` comes first.
    pub fn content_type(mut self, media_type: impl Into<String>) -> Self {
        self.inputs.media_type = Some(media_type.into().trim().to_owned());
        self
    }

    /// Counts a redirect as success, as after a form post. It is still not followed.
    ///
    /// The result is the status and `Location`. A redirect to your login page then counts too.
    pub fn redirect_is_success(mut self, value: bool) -> Self {
        self.redirect_is_success = value;
        self
    }

    /// Runs the route only if the user says yes to this question, in which `{name}` stands for an argument.
    ///
    /// The user is shown the tool's title and arguments too, so the question may be empty. This guards against
    /// a mistaken model, and not against a hostile client. It makes the tool `consequential`.
    #[cfg(feature = "ask")]
    pub fn confirm(mut self, question: impl Into<String>) -> Self {
        self.confirmation = Some(question.into());
        self.hints.consequential.get_or_insert(true);
        self
    }

    /// Promises that the route sets no cookie, so that a slow call may become an event stream although cookies are on.
    ///
    /// A stream's head is sent before the route's, and so could not pass a cookie on.
    pub fn sets_no_cookies(mut self, value: bool) -> Self {
        self.sets_no_cookies = value;
        self
    }

    /// Shows these response headers to the model, after the body. `Set-Cookie` cannot be one of them.
    ///
    /// If the tool has an output schema, its `structuredContent` becomes `{"result": .., "headers": {..}}`.
    ///
    /// ```
    /// # use webmcp_core::Tool;
    /// let tool = Tool::request("list_notes", "GET /notes").show_headers(["Link", "X-Total-Count"]);
    /// ```
    pub fn show_headers(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.shown_headers.extend(names.into_iter().map(Into::into));
        self
    }

    /// Takes the input schema of a client tool from the fields of `T`.
    pub fn input<T: JsonSchema>(mut self) -> Self {
        match Schema::of::<T>(Direction::Input) {
            Ok(schema) => self.input_schema = Some(closed(schema)),
            Err(error) => self.inputs.errors.push(error),
        }
        self
    }

    /// Serves this input schema as given, less any `x-mcp-header`.
    ///
    /// On a request tool, each property is the path, query or header input of that name, or else a
    /// field of the JSON body.
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// let schema = serde_json::json!({ "type": "object", "properties": { "id": { "type": "string", "pattern": "^n[0-9]+$" } } });
    /// let tool = Tool::request("show_note", "GET /notes/{id}").input_schema(schema);
    /// ```
    pub fn input_schema(mut self, schema: Value) -> Self {
        self.input_schema = Some(schema);
        self
    }

    /// Says that the route answers with `T` as JSON, and turns on the tool's [output schema](Self::output_schema).
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// let tool = Tool::request("list_ids", "GET /ids").output::<Vec<u32>>();
    /// ```
    pub fn output<T: JsonSchema>(mut self) -> Self {
        self.shaping.has_output_schema.get_or_insert(true);
        self.with_output(Schema::of::<T>(Direction::Output))
    }

    /// Says whether MCP clients are promised the schema of the output type. By default they are not.
    ///
    /// With a schema, a client gets each result as `structuredContent` too, and fails the call if the result
    /// does not fit. So turn it on only for a type that is serialized as its `JsonSchema` says.
    pub fn output_schema(mut self, value: bool) -> Self {
        self.shaping.has_output_schema = Some(value);
        self
    }

    pub(super) fn with_output(mut self, schema: Result<Schema, String>) -> Self {
        match schema {
            Ok(schema) => self.output = Some(schema),
            Err(error) => self.inputs.errors.push(error),
        }
        self
    }
}

/// A derived schema, closed to unknown arguments like that of a request tool.
fn closed(mut schema: Schema) -> Value {
    if fields(&schema.root).is_some()
        && let Some(keywords) = schema.root.as_object_mut()
    {
        keywords.entry("properties").or_insert_with(|| json!({}));
        keywords.insert("additionalProperties".to_owned(), false.into());
    }
    schema.into_portable()
}
