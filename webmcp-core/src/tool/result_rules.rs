//! The options that shape a response before the model sees it.

use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use super::ToolResult;
use crate::json::path::{FieldPath, PathCursor};

/// How a response is transformed before the model sees it. The default changes nothing.
#[derive(Debug, Clone, Default, Hash)]
pub(crate) struct ResultRules {
    /// The argument by which an agent selects fields.
    pub(crate) selector: Option<String>,
    pub(crate) always: Vec<FieldPath>,
    pub(crate) only: Vec<FieldPath>,
    pub(crate) never: Vec<FieldPath>,
    /// The names of the hidden fields, normalized by [`fold_name`]. Text that mentions one of these
    /// names is withheld.
    pub(crate) hidden_names: Vec<String>,
    pub(crate) budget: Option<usize>,
    pub(crate) html_success: bool,
    pub(crate) html_error: bool,
    /// The media type that a successful response must have.
    pub(crate) expected: Option<String>,
    /// Whether the handler's return type says that a successful response is JSON.
    pub(crate) returns_json: bool,
    /// The schema of the return type, if agents can select its fields.
    pub(crate) selectable_fields: Option<serde_json::Value>,
    /// Whether clients are promised that schema. `None` leaves the choice to the app.
    pub(crate) has_output_schema: Option<bool>,
    pub(crate) embeds_file: bool,
    pub(crate) rewriter: Option<Rewriter>,
    /// Set if a streamed response is collected.
    pub(crate) stream: Option<StreamBounds>,
}

#[derive(Debug, Clone, Copy, Hash)]
pub(crate) struct StreamBounds {
    pub(crate) events: usize,
    /// The time limit, which defaults to the app's `result_timeout`.
    pub(crate) time: Option<Duration>,
}

impl Default for StreamBounds {
    fn default() -> Self {
        Self {
            events: 1000,
            time: None,
        }
    }
}

impl ResultRules {
    pub(crate) const PLAIN: Self = Self {
        selector: None,
        always: Vec::new(),
        only: Vec::new(),
        never: Vec::new(),
        hidden_names: Vec::new(),
        budget: None,
        html_success: false,
        html_error: false,
        expected: None,
        returns_json: false,
        selectable_fields: None,
        has_output_schema: None,
        embeds_file: false,
        rewriter: None,
        stream: None,
    };

    /// Applies the settings that the app has made for all of its tools.
    pub(crate) fn inherit(&mut self, app: &Self) {
        self.budget = self
            .budget
            .or(app.budget)
            .filter(|budget| *budget < usize::MAX);
        self.html_error = app.html_error;
        self.has_output_schema = self.has_output_schema.or(app.has_output_schema);
    }

    /// Returns a short description of each option that is set.
    pub(crate) fn choices(&self) -> Vec<String> {
        let lists = [
            ("always", &self.always),
            ("only", &self.only),
            ("never", &self.never),
        ];
        let lists = lists
            .into_iter()
            .flat_map(|(word, paths)| paths.iter().map(move |path| format!("{word} {path}")));
        let flags = [
            ("HTML as text", self.html_success),
            ("an embedded file", self.embeds_file),
            ("a collected stream", self.stream.is_some()),
            ("rewritten", self.rewriter.is_some()),
        ];
        let flags = flags
            .into_iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(words, _)| words.to_owned());
        lists
            .chain(self.budget.map(|bytes| format!("at most {bytes} bytes")))
            .chain(self.expected.clone())
            .chain(flags)
            .collect()
    }

    /// Returns the paths of the only fields that agents see. There are none if they see all fields.
    pub(crate) fn shown_paths(&self) -> impl Iterator<Item = &FieldPath> {
        self.only
            .iter()
            .chain(self.always.iter().filter(|_| !self.only.is_empty()))
    }

    /// Returns true if agents never see the field at this path.
    pub(crate) fn hides(&self, field: &FieldPath) -> bool {
        let is_shown =
            self.only.is_empty() || PathCursor::from_top(self.shown_paths()).covers(field);
        !is_shown
            || PathCursor::at_any_depth(&self.never_in_any_case())
                .covers(&field.map_steps(fold_step))
    }

    /// Returns the paths of `never_fields`, with each step normalized by [`fold_step`].
    pub(crate) fn never_in_any_case(&self) -> Vec<FieldPath> {
        self.never
            .iter()
            .map(|path| path.map_steps(fold_step))
            .collect()
    }

    /// Returns true if some fields must be hidden, in which case an unfiltered body must never be
    /// shown.
    pub(crate) fn hides_fields(&self) -> bool {
        !(self.only.is_empty() && self.never.is_empty())
    }

    /// Returns true if showing the response without shaping would be wrong, and not merely longer.
    pub(crate) fn needs_shaping(&self) -> bool {
        self.hides_fields()
            || self.expected.is_some()
            || self.rewriter.is_some()
            || self.stream.is_some()
    }

    /// Returns true if a result may lack parts of the response's body.
    pub(crate) fn may_omit_parts(&self) -> bool {
        self.selector.is_some() || self.budget.is_some() || self.hides_fields()
    }
}

/// Normalizes `password_hash`, `passwordHash` and `Password-Hash` to the same string.
pub(crate) fn fold_name(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '_' | '-'))
        .flat_map(char::to_lowercase)
        .collect()
}

/// Like [`fold_name`], but keeps `_id` apart from `id`.
pub(crate) fn fold_step(step: &str) -> String {
    let name = step.trim_start_matches('_');
    step[..step.len() - name.len()].to_owned() + &fold_name(name)
}

type RewriteFn = dyn Fn(&mut ToolResult) + Send + Sync;

/// The app's function that makes the final changes to a result.
#[derive(Clone)]
pub(crate) struct Rewriter {
    rewrite: Arc<AssertUnwindSafe<Box<RewriteFn>>>,
    /// The function's type, if it captures nothing. Two such functions of the same type behave
    /// identically.
    stateless_type: Option<TypeId>,
}

impl Rewriter {
    pub(crate) fn new<F: Fn(&mut ToolResult) + Send + Sync + 'static>(rewrite: F) -> Self {
        let stateless_type = (size_of::<F>() == 0).then(TypeId::of::<F>);
        Self {
            rewrite: Arc::new(AssertUnwindSafe(Box::new(rewrite))),
            stateless_type,
        }
    }

    pub(crate) fn apply(&self, result: &mut ToolResult) {
        (self.rewrite.0)(result);
    }
}

impl fmt::Debug for Rewriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewriter").finish_non_exhaustive()
    }
}

impl Hash for Rewriter {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.stateless_type {
            Some(id) => id.hash(state),
            None => Arc::as_ptr(&self.rewrite).hash(state),
        }
    }
}
