//! The builder options that shape a tool's result, and the output schema of the shaped result.

use std::time::Duration;

use serde_json::{Value, json};

use super::ToolBuilder;
use crate::http::media::is_media_type;
use crate::json::path::{FieldPath, PathCursor};
use crate::json::to_raw;
use crate::schema::keywords::remove_keyword;
use crate::schema::paths::{field_paths, narrow, relax};
use crate::schema::{Field, Schema, hoist, make_portable};
use crate::tool::{OutputSchema, Rewriter, Shaping, ToolResult};

/// The smallest allowed budget. Anything less leaves no room for a result next to the truncation
/// note.
const MIN_BUDGET: usize = 256;
/// The most paths that the description of the `fields` argument lists.
const MAX_LISTED_PATHS: usize = 40;

impl ToolBuilder {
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
        self.shaping.selector = Some(argument.into());
        self
    }

    /// Keeps these fields in the result, regardless of which fields an agent selects.
    pub fn always_fields(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.shaping
            .always
            .extend(paths.into_iter().map(FieldPath::new));
        self
    }

    /// Removes all fields except these and the `always_fields` from results, including error
    /// results. A successful response that is not complete JSON is withheld.
    pub fn only_fields(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.shaping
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
        self.shaping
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
        self.shaping.budget = Some(bytes);
        self
    }

    /// Returns the readable text of an HTML response to the agent, instead of its markup.
    #[cfg(feature = "html")]
    pub fn html_as_text(mut self, value: bool) -> Self {
        self.shaping.html_success = value.then_some(crate::http::html::readable_text);
        self
    }

    /// Turns a successful response with any other media type into an error. This catches, for
    /// example, a login page that is served with status 200.
    ///
    /// The request has `media_type` as its `Accept` header. It may be a range such as `image/*`. An
    /// empty body is always accepted.
    pub fn expect(mut self, media_type: impl Into<String>) -> Self {
        self.shaping.expected = Some(media_type.into().trim().to_owned());
        self
    }

    /// Sends a binary body, such as a PDF, as an embedded resource instead of a note that states
    /// its size.
    ///
    /// The resource's name is taken from the `Content-Disposition` header.
    pub fn embed_file(mut self, value: bool) -> Self {
        self.shaping.embeds_file = value;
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
        self.shaping.stream = value.then(|| self.shaping.stream.unwrap_or_default());
        self
    }

    /// Enables [`stream`](Self::stream), and limits the number of events collected. The default is
    /// 1,000.
    pub fn max_events(mut self, count: usize) -> Self {
        self.shaping.stream.get_or_insert_default().events = count;
        self
    }

    /// Enables [`stream`](Self::stream), and limits how long events are collected. The default is
    /// the app's `result_timeout`.
    pub fn max_stream_time(mut self, time: Duration) -> Self {
        self.shaping.stream.get_or_insert_default().time = Some(time);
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
        self.shaping.rewriter = Some(Rewriter::new(rewrite));
        self
    }

    /// Returns the argument that selects result fields, if the `fields` option is set.
    pub(in crate::declare) fn selector(&self) -> Option<Field> {
        let name = self.shaping.selector.clone()?;
        let paths = self.selectable_paths();
        let description = if paths.is_empty() {
            "The fields to return, as paths that pass through arrays, such as `items.id`. By default, all.".to_owned()
        } else {
            format!(
                "The fields to return, as paths that pass through arrays. By default, all. The result has {}{}.",
                paths[..paths.len().min(MAX_LISTED_PATHS)].join(", "),
                if paths.len() > MAX_LISTED_PATHS {
                    " and more"
                } else {
                    ""
                }
            )
        };
        Some(Field {
            name,
            schema: json!({ "type": "array", "items": { "type": "string" }, "description": description }),
            required: false,
        })
    }

    /// Returns the paths of the output type that an agent can see.
    fn selectable_paths(&self) -> Vec<String> {
        let Some(schema) = self
            .output
            .clone()
            .and_then(|output| shown_schema(output, &self.shaping))
        else {
            return Vec::new();
        };
        // The schema may still have a hidden field within a type that is used in several places.
        let has_shown_part = |path: &FieldPath| {
            self.shaping
                .shown_paths()
                .any(|shown| PathCursor::from_top([path]).covers(shown))
        };
        let paths = field_paths(&schema, MAX_LISTED_PATHS).into_iter();
        let shown = paths.filter(|path| {
            !PathCursor::at_any_depth(&self.shaping.never).covers(path)
                && (!self.shaping.hides(path) || has_shown_part(path))
        });
        shown.map(|path| path.to_string()).collect()
    }

    pub(in crate::declare) fn shaping_errors(&self) -> Vec<String> {
        let Shaping {
            selector,
            always,
            only,
            never,
            budget,
            expected,
            html_success,
            embeds_file,
            ..
        } = &self.shaping;
        let paths = always.iter().chain(only).chain(never);
        let mut errors: Vec<_> = paths
            .filter(|path| !path.is_well_formed())
            .map(|path| {
                format!("`{path}` is not a path; join names with dots, as in `items.id`, with nothing for an array")
            })
            .collect();
        if !always.is_empty() && selector.is_none() {
            errors.push(
                "`always_fields` adds to what an agent selects; add the option `fields`, or use `only_fields`"
                    .to_owned(),
            );
        }
        if budget.is_some_and(|budget| budget < MIN_BUDGET) {
            errors.push(format!(
                "its budget is under {MIN_BUDGET} bytes; give it in bytes, as in `16 * 1024`"
            ));
        }
        if let Some(expected) = expected
            .as_deref()
            .filter(|expected| !is_media_type(expected))
        {
            errors.push(format!(
                "invalid media type {expected:?} in `expect`; use for example \"application/json\""
            ));
        }
        if self.shaping.hides_fields() && (html_success.is_some() || *embeds_file) {
            errors.push(
                "it hides fields, so it shows only JSON; remove `html_as_text` and `embed_file`"
                    .to_owned(),
            );
        }
        errors
    }
}

/// Returns the output type's schema without the fields that the tool hides. Returns `None` if the
/// schema accepts any value or the tool has a `rewrite` function.
pub(in crate::declare) fn shown_schema(schema: Schema, shaping: &Shaping) -> Option<Value> {
    if schema.root == json!({}) || shaping.rewriter.is_some() {
        return None;
    }
    let mut schema: Value = schema.into_value();
    if shaping.may_omit_parts() {
        relax(&mut schema);
        narrow(
            &mut schema,
            &PathCursor::from_top(shaping.shown_paths()),
            &PathCursor::at_any_depth(&shaping.never),
        );
    }
    Some(schema)
}

/// Converts a schema to the form that is published to clients as the output schema.
pub(in crate::declare) fn output_schema(mut schema: Value) -> OutputSchema {
    let is_object = schema["type"] == "object";
    // Validators check `format` more strictly than parsers do, so they could fail a call that has
    // already run.
    remove_keyword(&mut schema, "format");
    hoist(&mut schema, &|_| false);
    make_portable(&mut schema);
    OutputSchema {
        is_object,
        json: to_raw(&schema),
    }
}
