//! The types for a built tool, a set of tools and a result. This module is independent of any
//! protocol.

mod agent;
mod bindings;
mod hints;
mod identity;
mod lookups;
mod message;
mod names;
mod plan;
mod progress;
#[cfg(feature = "search")]
pub(crate) mod rank;
mod result;
mod result_rules;
mod roles;
mod round;
mod scopes;
mod search;
mod set;
mod task;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

pub use self::agent::{AgentCall, AgentKey, Pass, Surface};
pub(crate) use self::bindings::{Bindings, Reach};
pub(crate) use self::hints::HintOverrides;
pub use self::hints::Hints;
#[cfg(feature = "sign-in")]
pub(crate) use self::identity::InsertExtension;
pub(crate) use self::identity::{CallId, Identity, SignedIn};
pub use self::lookups::LookupCache;
pub(crate) use self::message::{AgentMessage, Cause};
pub(crate) use self::names::{is_credential, may_end_credential, words};
pub(crate) use self::plan::{Argument, Encoding, KeyRules, Place, Plan, Style};
pub(crate) use self::progress::Listener;
pub use self::progress::ProgressReporter;
pub use self::result::ToolResult;
pub(crate) use self::result::{Block, Embedded, PANICKED, ResponseInfo};
pub(crate) use self::result_rules::{ResultRules, Rewriter, StreamBounds, fold_name, fold_step};
pub(crate) use self::roles::{Completer, Roles, is_icon, with_version, without_version};
pub(crate) use self::round::{ELICIT, InputRequest, MAX_MISFITS, Round, SealedState};
pub(crate) use self::scopes::{DefaultScopes, check_scope};
pub(crate) use self::search::{Indexer, Search};
pub(crate) use self::set::AllTools;
pub use self::set::ToolSet;
pub use self::task::Task;
pub(crate) use self::task::{JobState, TaskPlan};
use crate::json::to_raw;
use crate::schema::ServedSchema;
use crate::schema::keywords::{remove_properties, remove_properties_within};

/// A tool that an agent can call. Cloning a tool is cheap.
///
/// Most tools come from `#[webmcp_tool]`. Use the constructors here to declare any others.
///
/// ```
/// # use webmcp_axum::{Tool, WebMcp, reads};
/// let webmcp: WebMcp = WebMcp::new()
///     .page("/agent")
///     .tool(Tool::request("double", "GET /double/{n}").description("Double a number.").reads::<reads::Path<u8>>())
///     .tool(Tool::text("guide", "Search before you create.").description("Read this first."))
///     .tool(Tool::client("scroll_up", "scroll").description("Scroll to the top of the page."));
/// ```
#[derive(Debug, Clone)]
pub struct Tool(pub(crate) Arc<ToolDefinition>);

#[derive(Debug)]
pub(crate) struct ToolDefinition {
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) description: String,
    pub(crate) tags: Vec<String>,
    /// The OAuth scope that the app has named for the tool.
    pub(crate) scope: Option<String>,
    pub(crate) hints: Hints,
    /// The hints that the app set explicitly.
    pub(crate) chosen_hints: HintOverrides,
    /// The one surface that the tool is restricted to.
    pub(crate) only: Option<Surface>,
    /// Whether the tool is listed even when tool search is enabled.
    pub(crate) pinned: bool,
    pub(crate) roles: Roles,
    pub(crate) input_schema: ServedSchema,
    /// The schema that clients are promised. There is none unless the author has asked for it.
    pub(crate) output_schema: Option<OutputSchema>,
    pub(crate) kind: ToolKind,
    /// The annotated handler that the tool came from.
    pub(crate) handler: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct OutputSchema {
    pub(crate) json: Box<RawValue>,
    pub(crate) is_object: bool,
}

#[derive(Debug)]
pub(crate) enum ToolKind {
    Request(Box<Plan>),
    Static {
        text: String,
        /// The names of the tool's arguments, or `None` if its schema accepts any name.
        takes: Option<Vec<String>>,
    },
    Client {
        action: String,
    },
}

impl ToolKind {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Request(_) => "request",
            Self::Static { .. } => "static",
            Self::Client { .. } => "client",
        }
    }
}

impl Tool {
    /// Returns the name that agents call the tool by.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Returns a short, human-readable name.
    pub fn title(&self) -> &str {
        &self.0.title
    }

    /// Returns the description that tells agents what the tool does.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// Returns true if the tool has this tag. Tags are for providers, and agents never see them.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.0.tags.iter().any(|own| own == tag)
    }

    /// Returns the hints that tell hosts about the tool's effects.
    pub fn hints(&self) -> Hints {
        self.0.hints
    }

    /// Returns the method and the path that a request tool calls, in the framework's syntax.
    pub fn route(&self) -> Option<(&str, &str)> {
        self.plan()
            .map(|plan| (plan.method.as_str(), plan.template.source()))
    }

    /// Returns the route that the framework must match for a call, in the framework's syntax. It has a
    /// parameter where the path of [`route`](Self::route) may have fixed text.
    #[doc(hidden)]
    pub fn matched_route(&self) -> Option<&str> {
        self.plan().map(|plan| plan.template.route().source())
    }

    /// Returns true if MCP clients can read this as a resource. It may also be callable as a tool.
    pub fn is_resource(&self) -> bool {
        self.0.roles.uri.is_some()
    }

    /// Returns true if MCP clients offer this as a prompt. It may also be callable as a tool.
    pub fn is_prompt(&self) -> bool {
        self.0.roles.is_prompt
    }

    /// Returns the arguments that a caller with these bindings can set when using this as a
    /// resource or a prompt.
    pub(crate) fn open_arguments<'a>(
        &'a self,
        bound: &'a Bindings,
    ) -> impl Iterator<Item = &'a Argument> {
        let all = self.plan().into_iter().flat_map(|plan| &plan.arguments);
        all.filter(|argument| {
            !(argument.hidden || argument.place == Place::Result || bound.covers(argument))
        })
    }

    pub(crate) fn plan(&self) -> Option<&Plan> {
        match &self.0.kind {
            ToolKind::Request(plan) => Some(plan),
            _ => None,
        }
    }

    pub(crate) fn shown_headers(&self) -> &[String] {
        self.plan().map_or(&[], |plan| &plan.shown_headers)
    }

    /// Returns true if the output schema puts the body under the key `result`, beside the headers.
    pub(crate) fn has_envelope(&self) -> bool {
        let schema = self.0.output_schema.as_ref();
        schema.is_some_and(|schema| !schema.is_object || !self.shown_headers().is_empty())
    }

    pub(crate) fn is_on(&self, surface: Surface) -> bool {
        // An MCP host hides a view's own tools from its model, but a browser would not.
        self.0.roles.is_callable
            && self.0.only.is_none_or(|only| only == surface)
            && (surface == Surface::Mcp || self.0.roles.is_for_model())
    }

    /// Returns true if `self` and `other` are clones of the same tool.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Returns true if a provider has bound anything in the tool's input schema.
    pub(crate) fn has_any_of(&self, bound: &Bindings) -> bool {
        !bound.is_empty() && self.plan().is_some_and(|plan| bound.changes(plan))
    }

    /// Returns the input schema without the inputs that a provider has bound.
    pub(crate) fn input_schema(&self, bound: &Bindings) -> Cow<'_, RawValue> {
        let Some(plan) = self.plan().filter(|_| self.has_any_of(bound)) else {
            return self.0.input_schema.json();
        };
        let mut schema: Value =
            serde_json::from_str(self.0.input_schema.json().get()).unwrap_or_default();
        let argument = |name: &str| plan.arguments.iter().find(|argument| argument.name == name);
        remove_properties(&mut schema, &|name| {
            argument(name).is_some_and(|argument| bound.covers(argument))
        });
        for section in ["properties", "$defs"] {
            for (name, inner) in schema
                .get_mut(section)
                .and_then(Value::as_object_mut)
                .into_iter()
                .flatten()
            {
                if section == "$defs" || argument(name).is_some_and(Argument::may_nest) {
                    remove_properties_within(inner, &|name| bound.has_field(name));
                }
            }
        }
        Cow::Owned(to_raw(&schema))
    }
}

/// Returns true if `name` has 1 to `max` characters, all of which hosts accept in names.
const fn is_plain_name(name: &str, max: usize) -> bool {
    let mut rest = name.as_bytes();
    while let [
        b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.' | b'-',
        tail @ ..,
    ] = rest
    {
        rest = tail;
    }
    rest.is_empty() && !name.is_empty() && name.len() <= max
}

/// Returns true if browsers and MCP clients accept `name` as a tool name.
pub const fn is_tool_name(name: &str) -> bool {
    is_plain_name(name, 128)
}

/// Returns true if all common hosts accept `name` as an argument name.
pub(crate) fn is_argument_name(name: &str) -> bool {
    is_plain_name(name, 64)
}

/// Converts `name` to an argument name that hosts accept, such as `page_size` for `page[size]`. The
/// result is short enough to leave room for a prefix or a suffix.
pub(crate) fn portable_name(name: &str) -> String {
    // Operators are spelled out, because names such as `made<` and `made>` differ in nothing else.
    let operators = [
        ("<=", " lte "),
        (">=", " gte "),
        ("<", " lt "),
        (">", " gt "),
        ("!", " not "),
    ];
    let name = operators
        .iter()
        .fold(name.to_owned(), |name, (operator, word)| {
            name.replace(operator, word)
        });
    let words = name
        .split(|c: char| !is_plain_name(c.encode_utf8(&mut [0; 4]), 1))
        .filter(|word| !word.is_empty());
    let mut portable = words.collect::<Vec<_>>().join("_");
    portable.truncate(56);
    if portable.is_empty() {
        "input".to_owned()
    } else {
        portable
    }
}

/// Converts an operation id to a valid tool name. Ids such as `repos/get` and `List pets` are
/// common, but no host accepts them as names.
pub(crate) fn tool_name_of(id: &str) -> String {
    let words = id.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')));
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}
