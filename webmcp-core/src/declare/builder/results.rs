//! The builder options that shape a tool's result.

use std::time::Duration;

use schemars::JsonSchema;
use serde_json::Value;

use super::ToolBuilder;
use crate::json::path::FieldPath;
use crate::schema::keywords::properties_within;
use crate::schema::{Direction, Schema};
use crate::tool::{ResultRules, Rewriter, ToolResult};

#[derive(Debug, Clone, Default, Hash)]
pub(crate) struct ResultOptions {
    /// The schema of the type that the route responds with.
    pub(crate) output: Option<Schema>,
    pub(crate) rules: ResultRules,
    pub(crate) shown_headers: Vec<String>,
}

impl ResultOptions {
    /// Returns the schema of the output type, if the type is known and has at least one named field.
    pub(in crate::declare) fn output_with_fields(&self) -> Option<Value> {
        let schema = self.output.clone().map(Schema::into_value)?;
        (!properties_within(&schema).is_empty()).then_some(schema)
    }
}

impl ToolBuilder {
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
        self.results.rules.has_output_schema.get_or_insert(true);
        self.with_output(schema)
    }

    /// Sets whether the schema of the output type is published to MCP clients. The default is
    /// `false`.
    ///
    /// With an output schema, a client also receives each result as `structuredContent`, and fails
    /// the call if the result does not match the schema. Only enable this for a type whose
    /// serialized form matches its `JsonSchema`.
    pub fn output_schema(mut self, value: bool) -> Self {
        self.results.rules.has_output_schema = Some(value);
        self
    }

    pub(in crate::declare) fn with_output(mut self, schema: Result<Schema, String>) -> Self {
        match schema {
            Ok(schema) => self.results.output = Some(schema),
            Err(error) => self.inputs.errors.push(error),
        }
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
        self.results
            .shown_headers
            .extend(names.into_iter().map(Into::into));
        self
    }

    /// Adds an optional argument with this name, which lets an agent select the fields of the
    /// result.
    ///
    /// The argument is a list of *paths* such as `items.owner.name`. A path that reaches an array
    /// applies to each of its items. The handler never sees this argument.
    ///
    /// ```
    /// # use webmcp_core::Tool;
    /// // Takes `{"fields": ["items.id"]}`, and gives `{"items": [{"id": 1}], "next": ".."}`.
    /// let tool = Tool::request("list_users", "GET /users").fields("fields").always_fields(["next"]);
    /// ```
    pub fn fields(mut self, argument: impl Into<String>) -> Self {
        self.results.rules.selector = Some(argument.into());
        self
    }

    /// Keeps these fields in the result, regardless of which fields an agent selects.
    ///
    /// A field that is named like a credential, such as `token`, reaches the model only if it is
    /// listed here or in [`only_fields`](Self::only_fields).
    pub fn always_fields(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.results
            .rules
            .always
            .extend(paths.into_iter().map(FieldPath::new));
        self
    }

    /// Removes all fields except these and the `always_fields` from results, including error
    /// results. A successful response that is not complete JSON is withheld.
    pub fn only_fields(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.results
            .rules
            .only
            .extend(paths.into_iter().map(FieldPath::new));
        self
    }

    /// Removes these fields from results, including error results. A successful response that is
    /// not complete JSON is withheld, and so is an error message that mentions one of the fields.
    ///
    /// A path may start at any depth, so `password_hash` matches every field with that name. This
    /// hides a field from the model only: a page can still fetch the route itself.
    pub fn never_fields(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.results
            .rules
            .never
            .extend(paths.into_iter().map(FieldPath::new));
        self
    }

    /// Truncates a result's text to this many bytes, and adds a note about what was left out. JSON
    /// stays valid.
    ///
    /// This overrides the app's `result_budget`. Pass `usize::MAX` to disable truncation for this
    /// tool.
    pub fn budget(mut self, bytes: usize) -> Self {
        self.results.rules.budget = Some(bytes);
        self
    }

    /// Returns the readable text of an HTML response to the agent, instead of its markup.
    #[cfg(feature = "html")]
    pub fn html_as_text(mut self, value: bool) -> Self {
        self.results.rules.html_success = value;
        self
    }

    /// Turns a successful response with any other media type into an error. This catches, for
    /// example, a login page that is served with status 200.
    ///
    /// The request has `media_type` as its `Accept` header. It may be a range such as `image/*`. An
    /// empty body is always accepted.
    pub fn expect(mut self, media_type: impl Into<String>) -> Self {
        self.results.rules.expected = Some(media_type.into().trim().to_owned());
        self
    }

    /// Sends a binary body, such as a PDF, as an embedded resource instead of a note that states
    /// its size.
    ///
    /// The resource's name is taken from the `Content-Disposition` header.
    pub fn embed_file(mut self, value: bool) -> Self {
        self.results.rules.embeds_file = value;
        self
    }

    /// Collects a streaming response (SSE or JSON lines) into one result, and reports each event as
    /// progress.
    ///
    /// If every event is a JSON object or array, the result is an array. Otherwise it is text with
    /// one line per event. A long stream is stopped at [`max_events`](Self::max_events),
    /// [`max_stream_time`](Self::max_stream_time) or `max_result_bytes`, and the result notes that
    /// it was stopped.
    pub fn stream(mut self, value: bool) -> Self {
        self.results.rules.stream = value.then(|| self.results.rules.stream.unwrap_or_default());
        self
    }

    /// Enables [`stream`](Self::stream), and limits the number of events collected. The default is
    /// 1,000.
    pub fn max_events(mut self, count: usize) -> Self {
        self.results.rules.stream.get_or_insert_default().events = count;
        self
    }

    /// Enables [`stream`](Self::stream), and limits how long events are collected. The default is
    /// the app's `result_timeout`.
    pub fn max_stream_time(mut self, time: Duration) -> Self {
        self.results.rules.stream.get_or_insert_default().time = Some(time);
        self
    }

    /// Sets a function that modifies each result built from the route's response. Use it when no
    /// other option does what you need.
    ///
    /// The function runs after hidden fields are removed, and before the agent's field selection
    /// and the budget are applied. A tool with this option has no output schema.
    ///
    /// ```
    /// # use webmcp_axum::{Tool, ToolResult};
    /// fn explain(result: &mut ToolResult) {
    ///     if result.status() == Some(409) {
    ///         result.set_text("That name is taken. Choose another.");
    ///     }
    /// }
    ///
    /// let tool = Tool::request("sign_up", "POST /users").rewrite(explain);
    /// ```
    pub fn rewrite(mut self, rewrite: impl Fn(&mut ToolResult) + Send + Sync + 'static) -> Self {
        self.results.rules.rewriter = Some(Rewriter::new(rewrite));
        self
    }
}
