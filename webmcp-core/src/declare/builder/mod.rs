//! The builder that collects a tool's declaration.

mod constructors;
mod feature_stubs;
pub(super) mod results;
pub(super) mod roles;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::declare::handler::{Descriptor, Neighbour};
use crate::declare::inputs::{HeaderInput, Inputs, Pairs, Source};
use crate::declare::reads::{Need, Reads};
use crate::json::path::FieldPath;
use crate::schema::{Direction, Schema, fields};
use crate::tool::{HintOverrides, Roles, Shaping, Surface, Task};

/// A builder for a tool. Errors are reported together when the tool is built, usually at start-up.
///
/// A method with the same name as an option of `#[webmcp_tool]` has the same effect as that option.
///
/// Create a builder with one of the constructors of [`Tool`](crate::Tool), and pass it to
/// `WebMcp::tool`.
///
/// ```
/// # use webmcp_axum::{Tool, WebMcp, reads};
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
    /// Whether the name is that of the handler's function, and not one that the app has chosen.
    pub(crate) has_default_name: bool,
    pub(crate) neighbour: Neighbour,
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) scope: Option<String>,
    pub(crate) hints: HintOverrides,
    pub(crate) only: Option<Surface>,
    pub(crate) pinned: bool,
    /// The tool's roles. The resource URI is filled in later, because it depends on the route.
    pub(crate) roles: Roles,
    pub(crate) is_resource: bool,
    pub(crate) uri: Option<String>,
    pub(crate) kind: DeclaredKind,
    /// The route as `METHOD /path`, if the app specified it.
    pub(crate) route: Option<String>,
    /// The HTTP method that selects one of the handler's routes.
    pub(crate) method: Option<String>,
    /// The annotated handler that this builder was created from.
    pub(crate) descriptor: Option<&'static Descriptor>,
    pub(crate) inputs: Inputs,
    /// Pairs of an argument's name and its name in the request.
    pub(crate) renames: Vec<(String, String)>,
    /// Pairs of an argument's name and its description.
    pub(crate) argument_descriptions: Vec<(String, String)>,
    pub(crate) hidden: Vec<FieldPath>,
    pub(crate) nest_body: bool,
    pub(crate) is_from_document: bool,
    pub(crate) allows_unknown_keys: bool,
    pub(crate) redirect_is_success: bool,
    pub(crate) sets_no_cookies: bool,
    pub(crate) confirmation: Option<String>,
    pub(crate) task: Option<Task>,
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
        #[doc = concat!("Tells hosts whether ", $meaning, ". By default this is true ", $default, ".")]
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
            has_default_name: false,
            neighbour: Neighbour::default(),
            argument_descriptions: Vec::new(),
            title: None,
            description: None,
            tags: Vec::new(),
            scope: None,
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
            task: None,
            shown_headers: Vec::new(),
            shaping: Shaping::default(),
            input_schema: None,
            output: None,
        }
    }

    /// Returns a hash of the declaration, used to check whether two builders declare the same tool.
    pub(crate) fn digest(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }

    /// Sets the tool's name, which must be 1 to 128 characters from `A-Z a-z 0-9 _ . -`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self.has_default_name = false;
        self
    }

    /// Sets a short, human-readable title. The default is the tool's name.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// Sets the description of what the tool does. Agents use it to choose between tools.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.description = Some(description.into());
        self
    }

    /// Adds tags that a provider can use to filter tools.
    ///
    /// A provider checks for a tag with [`Tool::has_tag`](crate::Tool::has_tag). Agents never see
    /// tags.
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Sets the OAuth scope that a caller needs for this tool. By default a read-only tool needs
    /// `read`, and any other tool needs `write`.
    ///
    /// Scopes apply to agents that have signed in, and to callers for whom a provider calls
    /// [`set_scopes`](crate::ToolSet::set_scopes).
    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        self.scope = Some(scope.into());
        self
    }

    hint_methods! {
        read_only "the tool changes nothing" "for GET, HEAD, OPTIONS and QUERY, unless the tool is named like a write",
        destructive "the tool may overwrite or remove data, instead of only adding data" "for every tool that is not read-only",
        idempotent "repeating a call has no further effect" "for PUT, DELETE and read-only tools",
        open_world "the tool interacts with systems outside this app" "for no tool",
        consequential "the tool's effect is hard to undo, so the user should confirm it" "for DELETE",
        untrusted_content "the tool's result may contain text that other people wrote" "for all tools except static tools",
    }

    /// Offers the tool on this surface only. By default it is offered in the browser and over MCP.
    pub fn surface(mut self, surface: Surface) -> Self {
        self.only = Some(surface);
        self
    }

    /// Keeps the tool in the list when the app has turned on `tool_search`.
    pub fn pinned(mut self, value: bool) -> Self {
        self.pinned = value;
        self
    }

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
        self.argument_descriptions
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
        self.renames.push((argument.into(), wire.into()));
        self
    }

    /// Hides optional inputs, so that agents can neither see nor set them. A provider can still
    /// [`bind`](crate::ToolSet::bind) them.
    ///
    /// Each entry is a name or a path such as `user.role`, and may start at any depth. A call that
    /// sets a hidden input is rejected, even if the input is inside a map or a `Value`.
    pub fn hide(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.hidden.extend(paths.into_iter().map(FieldPath::new));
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
        self.nest_body = value;
        self
    }

    /// Sets the media type of a JSON, text or file body, such as `application/json-patch+json`. If
    /// a file has its own `type`, that takes precedence.
    pub fn content_type(mut self, media_type: impl Into<String>) -> Self {
        self.inputs.media_type = Some(media_type.into().trim().to_owned());
        self
    }

    /// Treats a redirect as success, which is common after a form post. The redirect is not
    /// followed.
    ///
    /// The result contains the status and the `Location` header. Note that a redirect to your login
    /// page also counts as success.
    pub fn redirect_is_success(mut self, value: bool) -> Self {
        self.redirect_is_success = value;
        self
    }

    /// Asks the user this question, and runs the route only if they agree. `{name}` in the question
    /// is replaced with the value of that argument.
    ///
    /// The user also sees the tool's title and arguments, so the question may be empty.
    /// Confirmation protects against a model's mistakes, not against a hostile client. It also
    /// makes the tool `consequential` by default.
    #[cfg(feature = "ask")]
    pub fn confirm(mut self, question: impl Into<String>) -> Self {
        self.confirmation = Some(question.into());
        self.hints.consequential.get_or_insert(true);
        self
    }

    /// Declares that the route starts a job and answers 202 with its `Location`.
    ///
    /// A client that supports MCP tasks then waits for the job. Any other agent is told which tool
    /// reports on it. The app needs a `state_secret`, and the tool has no output schema.
    #[cfg(feature = "ask")]
    pub fn task(mut self, task: Task) -> Self {
        self.task = Some(task);
        self
    }

    /// Declares that the route never sets a cookie, so that its progress is sent at once even when
    /// cookies are enabled.
    ///
    /// Otherwise the response waits for the route's headers, because a cookie cannot be passed on
    /// once the response has started. It waits for at most five times `keep_alive`, which is 25
    /// seconds by default.
    pub fn sets_no_cookies(mut self, value: bool) -> Self {
        self.sets_no_cookies = value;
        self
    }

    /// Shows these response headers to the model, after the body. `Set-Cookie` is not allowed.
    ///
    /// If the tool has an output schema, its `structuredContent` becomes
    /// `{"result": .., "headers": {..}}`.
    ///
    /// ```
    /// # use webmcp_core::Tool;
    /// let tool = Tool::request("list_notes", "GET /notes").show_headers(["Link", "X-Total-Count"]);
    /// ```
    pub fn show_headers(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.shown_headers.extend(names.into_iter().map(Into::into));
        self
    }

    /// Derives the input schema of a client tool from the fields of `T`.
    pub fn input<T: JsonSchema>(mut self) -> Self {
        match Schema::of::<T>(Direction::Input) {
            Ok(schema) => self.input_schema = Some(closed(schema)),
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
        self.input_schema = Some(schema);
        self
    }

    /// Declares that the route responds with `T` as JSON, and enables the tool's [output
    /// schema](Self::output_schema).
    ///
    /// ```
    /// # use webmcp_core::{Tool, reads};
    /// let tool = Tool::request("list_ids", "GET /ids").output::<Vec<u32>>();
    /// ```
    pub fn output<T: JsonSchema>(self) -> Self {
        self.with_named_output(Schema::of::<T>(Direction::Output))
    }

    pub(crate) fn with_named_output(mut self, schema: Result<Schema, String>) -> Self {
        self.shaping.has_output_schema.get_or_insert(true);
        self.with_output(schema)
    }

    /// Sets whether the schema of the output type is published to MCP clients. The default is
    /// `false`.
    ///
    /// With an output schema, a client also receives each result as `structuredContent`, and fails
    /// the call if the result does not match the schema. Only enable this for a type whose
    /// serialized form matches its `JsonSchema`.
    pub fn output_schema(mut self, value: bool) -> Self {
        self.shaping.has_output_schema = Some(value);
        self
    }

    pub(in crate::declare) fn with_output(mut self, schema: Result<Schema, String>) -> Self {
        match schema {
            Ok(schema) => self.output = Some(schema),
            Err(error) => self.inputs.errors.push(error),
        }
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
