use std::any::{TypeId, type_name};

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::choices::Choices;
use super::inputs::{HeaderInput, Inputs, Source};
use crate::declare::handler::Descriptor;
use crate::declare::reads::{Need, Reads};
use crate::schema::{Direction, Schema, fields};
use crate::tool::{Surface, Tool};

/// A tool being declared. Mistakes are reported when it is handed over, all at once.
///
/// A method named like an option of `#[webmcp_tool]` does what that option does.
#[derive(Debug, Clone)]
#[must_use]
pub struct ToolBuilder {
    pub(crate) name: String,
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) hints: Choices,
    pub(crate) only: Option<Surface>,
    pub(crate) kind: Declared,
    /// `METHOD /path`, when the app has said which route this is.
    pub(crate) route: Option<String>,
    /// The annotated handler that this came from.
    pub(crate) descriptor: Option<&'static Descriptor>,
    pub(crate) inputs: Inputs,
    /// Pairs of an argument's name and its name in the request.
    pub(crate) renames: Vec<(String, String)>,
    pub(crate) nest_body: bool,
    /// Whether to nest the body by itself when a name clashes, where nobody can be asked to.
    pub(crate) nest_body_on_clash: bool,
    pub(crate) redirect_is_success: bool,
    pub(crate) input_schema: Option<Value>,
    pub(crate) output: Option<Schema>,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Declared {
    #[default]
    Request,
    Static {
        text: String,
    },
    Client {
        action: String,
    },
}

impl Tool {
    /// Declares by hand the tool for a route, such as `"PUT /items/{id}"` with its full path.
    ///
    /// This is for closures, generic handlers, associated functions and types without `JsonSchema`.
    /// Say what the handler takes with [`reads`](ToolBuilder::reads).
    pub fn request(name: impl Into<String>, route: impl Into<String>) -> ToolBuilder {
        ToolBuilder { route: Some(route.into()), ..ToolBuilder::named(name.into()) }
    }

    /// Declares that a handler with `#[webmcp_tool]` serves `route`, such as `"GET /items"`.
    ///
    /// This is for routers that another crate builds, and for a second tool from one handler.
    /// That it is this handler which serves the route is taken on trust.
    pub fn handler<H: 'static>(route: impl Into<String>, _handler: H) -> ToolBuilder {
        let mut tool = Descriptor::of(TypeId::of::<H>()).map_or_else(
            || {
                let name = type_name::<H>();
                let mut tool = Self::request(name.rsplit("::").next().unwrap_or(name), "");
                tool.inputs.problems.push(format!("`{name}` has no `#[webmcp_tool]`; add it, or use `Tool::request`"));
                tool
            },
            Descriptor::declare,
        );
        tool.route = Some(route.into());
        tool
    }

    /// Declares a static tool, which answers with fixed text. It is read-only and trusted by default.
    pub fn text(name: impl Into<String>, text: impl Into<String>) -> ToolBuilder {
        ToolBuilder { kind: Declared::Static { text: text.into() }, ..ToolBuilder::named(name.into()) }
    }

    /// Declares a client tool, which runs the page's handler for `action`. It exists only in the browser.
    pub fn client(name: impl Into<String>, action: impl Into<String>) -> ToolBuilder {
        ToolBuilder { kind: Declared::Client { action: action.into() }, ..ToolBuilder::named(name.into()) }
    }
}

macro_rules! hint_methods {
    ($($hint:ident)*) => {$(
        #[doc = concat!("Sets [`Hints::", stringify!($hint), "`](crate::Hints::", stringify!($hint), ").")]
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
            hints: Choices::default(),
            only: None,
            kind: Declared::Request,
            route: None,
            descriptor: None,
            inputs: Inputs::default(),
            renames: Vec::new(),
            nest_body: false,
            nest_body_on_clash: false,
            redirect_is_success: false,
            input_schema: None,
            output: None,
        }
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
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    hint_methods!(read_only destructive idempotent open_world consequential untrusted_content);

    /// Offers the tool on this surface only.
    pub fn surface(mut self, surface: Surface) -> Self {
        self.only = Some(surface);
        self
    }

    /// Adds what the handler reads from the request: a type from [`reads`](crate::reads), or a tuple of them.
    pub fn reads<R: Reads>(mut self) -> Self {
        R::declare(&mut self.inputs, Need::Required);
        self
    }

    /// Adds a JSON body whose type has no `JsonSchema`.
    pub fn reads_json(self, schema: Value) -> Self {
        self.reads_given(Source::Json, &schema)
    }

    /// Adds a query whose type has no `JsonSchema`. The schema is that of an object.
    pub fn reads_query(self, schema: Value) -> Self {
        self.reads_given(Source::Query { lists: true }, &schema)
    }

    fn reads_given(mut self, source: Source, schema: &Value) -> Self {
        self.inputs.add(source, Schema::within(schema, schema, Direction::Input), false);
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
        self.inputs.headers.push(HeaderInput { argument, header, schema: json!({ "type": "string" }), required });
        self
    }

    /// Shows the input that the request calls `wire` to agents as `argument`.
    pub fn rename(mut self, argument: impl Into<String>, wire: impl Into<String>) -> Self {
        self.renames.push((argument.into(), wire.into()));
        self
    }

    /// Takes the JSON body as one argument, `body`, so that its fields cannot clash with other inputs.
    pub fn nest_body(mut self, value: bool) -> Self {
        self.nest_body = value;
        self
    }

    /// Counts a redirect as success, as after a form post. It is still not followed.
    pub fn redirect_is_success(mut self, value: bool) -> Self {
        self.redirect_is_success = value;
        self
    }

    /// Takes the input schema of a client tool from the fields of `T`.
    pub fn input<T: JsonSchema>(mut self) -> Self {
        match Schema::of::<T>(Direction::Input) {
            Ok(schema) => self.input_schema = Some(closed(schema)),
            Err(problem) => self.inputs.problems.push(problem),
        }
        self
    }

    /// Serves this input schema as given, less any `x-mcp-header`.
    ///
    /// On a request tool, each property is the path, query or header input of that name, or else a
    /// field of the JSON body.
    pub fn input_schema(mut self, schema: Value) -> Self {
        self.input_schema = Some(schema);
        self
    }

    /// Takes the output schema of a request tool from `T`, which its handler returns as JSON.
    pub fn output<T: JsonSchema>(self) -> Self {
        self.with_output(Schema::of::<T>(Direction::Output))
    }

    fn with_output(mut self, schema: Result<Schema, String>) -> Self {
        match schema {
            Ok(schema) => self.output = Some(schema),
            Err(problem) => self.inputs.problems.push(problem),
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
    schema.into_value()
}
