//! The options that shape a tool's result, and the output schema that then holds.

use std::time::Duration;

use serde_json::{Value, json};

use super::builder::ToolBuilder;
use crate::http::json::to_raw;
use crate::http::media::is_media_type;
use crate::schema::keywords::remove_keyword;
use crate::schema::paths::{narrow, relax};
use crate::schema::{Field, Schema, hoist, make_portable};
use crate::tool::{OutputSchema, Rewriter, Shaping, ToolResult};

/// A smaller budget would have no room for a result beside its note.
const MIN_BUDGET: usize = 256;

impl ToolBuilder {
    /// Adds an optional argument of this name, by which an agent selects the result's fields.
    ///
    /// It takes *paths* such as `items.owner.name`, which pass through arrays. The handler never sees it.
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

    /// Names fields that stay in a result, whichever an agent selects.
    pub fn always_fields(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.shaping
            .always
            .extend(paths.into_iter().map(Into::into));
        self
    }

    /// Shows no fields but these, in an error too. A success that is not whole JSON is withheld.
    pub fn only_fields(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.shaping.only.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Never shows these fields, in an error either. A success that is not whole JSON is withheld, and so is
    /// an error message that mentions one of them.
    ///
    /// A path may start at any depth, so `password_hash` is every field of that name. This keeps a field
    /// from the model, and not from a page, which can fetch the route itself.
    pub fn never_fields(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.shaping.never.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Cuts a result's text to this many bytes, and says what was left out. JSON stays valid.
    ///
    /// It replaces the app's `result_budget`, and `usize::MAX` turns that off.
    pub fn budget(mut self, bytes: usize) -> Self {
        self.shaping.budget = Some(bytes);
        self
    }

    /// Gives the readable text of an HTML response, rather than its markup.
    #[cfg(feature = "html")]
    pub fn html_as_text(mut self, value: bool) -> Self {
        self.shaping.html_success = value.then_some(crate::http::html::readable_text);
        self
    }

    /// Makes a success of any other media type an error, such as a login page that comes with 200.
    ///
    /// It may be a range, as in `image/*`. An empty body passes.
    pub fn expect(mut self, media_type: impl Into<String>) -> Self {
        self.shaping.expected = Some(media_type.into().trim().to_owned());
        self
    }

    /// Sends a binary body, such as a PDF, as an embedded resource rather than a note of its size.
    ///
    /// Its name is the one in `Content-Disposition`.
    pub fn embed_file(mut self, value: bool) -> Self {
        self.shaping.embeds_file = value;
        self
    }

    /// Makes a result of a response that is server-sent events or JSON lines. Each event is progress.
    ///
    /// The result is an array if every event is a JSON object or array, and otherwise has a line for each. A
    /// stream that goes on is stopped at [`max_events`](Self::max_events), [`max_stream_time`](Self::max_stream_time)
    /// or `max_result_bytes`, and the result says so.
    pub fn stream(mut self, value: bool) -> Self {
        self.shaping.stream = value.then(|| self.shaping.stream.unwrap_or_default());
        self
    }

    /// Collects a [`stream`](Self::stream), up to this many events. The default is 1,000.
    pub fn max_events(mut self, count: usize) -> Self {
        self.shaping.stream.get_or_insert_default().events = count;
        self
    }

    /// Collects a [`stream`](Self::stream), for at most this long. The default is the app's `result_timeout`.
    pub fn max_stream_time(mut self, time: Duration) -> Self {
        self.shaping.stream.get_or_insert_default().time = Some(time);
        self
    }

    /// Changes each result that the route's response makes, where no other option fits.
    ///
    /// It runs after hidden fields are removed, and before an agent's selection and the budget. The tool
    /// then has no output schema.
    ///
    /// ```
    /// use webmcp_axum::{Tool, ToolResult};
    ///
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

    /// The argument that selects fields.
    pub(super) fn selector(&self) -> Option<Field> {
        let description = "The fields to return, as paths that pass through arrays, such as `items.id`. By default, all.";
        let schema =
            json!({ "type": "array", "items": { "type": "string" }, "description": description });
        self.shaping.selector.clone().map(|name| Field {
            name,
            schema,
            required: false,
        })
    }

    pub(super) fn shaping_errors(&self) -> Vec<String> {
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
        let is_malformed =
            |path: &&String| path.split('.').any(str::is_empty) || path.contains(['[', '*', ',']);
        let mut errors: Vec<_> = paths
            .filter(is_malformed)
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

/// Returns the output type's schema, less the fields that the tool hides. It is `None` if it says nothing.
pub(super) fn shown_schema(schema: Schema, shaping: &Shaping) -> Option<Value> {
    if schema.root == json!({}) || shaping.rewriter.is_some() {
        return None;
    }
    let mut schema: Value = schema.into_value();
    if shaping.may_omit_parts() {
        relax(&mut schema);
        let only: Vec<_> = shaping
            .only
            .iter()
            .chain(shaping.always.iter().filter(|_| !shaping.only.is_empty()))
            .map(String::as_str)
            .collect();
        narrow(
            &mut schema,
            &only,
            &shaping.never.iter().map(String::as_str).collect::<Vec<_>>(),
            &[],
        );
    }
    Some(schema)
}

/// Returns the schema in the form that clients are promised.
pub(super) fn output_schema(mut schema: Value) -> OutputSchema {
    let is_object = schema["type"] == "object";
    // Validators are stricter about formats than parsers are, and would fail a call after it has run.
    remove_keyword(&mut schema, "format");
    hoist(&mut schema, &|_| false);
    make_portable(&mut schema);
    OutputSchema {
        is_object,
        json: to_raw(&schema),
    }
}
