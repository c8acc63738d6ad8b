//! The catalogue, a report of an app's tools in text and serialized form.

mod changes;
mod directories;
mod middleware;
mod options;

use std::borrow::Cow;
use std::path::Path;
use std::{env, fmt, fs, io};

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::changes::{Change, Changes};
pub use self::middleware::Middleware;
use crate::browser::manifest::ManifestTool;
use crate::error::{Problem, short_type};
use crate::mcp::listed_size;
use crate::schema::paths::field_paths;
use crate::tool::{Bindings, Plan, Style, Surface, Tool, ToolKind};

/// The environment variable that makes [`Catalogue::assert_compatible`] write its file.
const UPDATE: &str = "WEBMCP_UPDATE";
/// How many fields of one tool are listed. Past that, a path ends at an outer field.
const MAX_NESTED_INPUTS: usize = 1000;

/// A report of everything that an app lets agents do, and of what was left out.
///
/// Print it for a readable summary, or serialize it to get the full schemas. Both forms are
/// deterministic. [`assert_compatible`](Self::assert_compatible) tells a harmless change from one that breaks agents.
///
/// ```
/// use webmcp_axum::{Router, Tool, WebMcp, routing::get};
///
/// let webmcp = WebMcp::new().mcp("/mcp").tool(Tool::request("health", "GET /health").description("Check the app."));
/// let app = webmcp_axum::finish(Router::new().route("/health", get("ok")).webmcp(webmcp))?;
///
/// assert!(app.catalogue().to_string().starts_with("health: GET /health\n  hints: read_only"));
/// assert!(app.catalogue().warnings().is_empty());
/// # Ok::<_, webmcp_axum::SetupError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Catalogue {
    pub(crate) tools: Vec<CatalogueEntry>,
    /// The tools that `tool_search` adds, if it is enabled.
    pub(crate) search: Vec<Tool>,
    pub(crate) unmounted: Vec<&'static str>,
    pub(crate) skipped: Vec<Problem>,
    pub(crate) warnings: Vec<Problem>,
    /// The paths of the MCP endpoint and of the page's files.
    pub(crate) endpoints: Vec<String>,
    /// What a directory would refuse about the app as a whole.
    pub(crate) unlistable: Vec<Problem>,
}

#[derive(Debug, Clone)]
pub(crate) struct CatalogueEntry {
    pub(crate) tool: Tool,
    /// The scope that the tool needs, if the app uses scopes.
    pub(crate) scope: Option<String>,
    /// The type names of the extractors that add no inputs.
    pub(crate) context_extractors: Vec<&'static str>,
    /// The middleware on the tool's route that does not also cover the tool list.
    pub(crate) layers: Vec<Middleware>,
    /// Whether the tool was found by `discover`, in which case start-up cannot verify that its
    /// handler serves its route.
    pub(crate) is_route_on_trust: bool,
    /// The inputs that a provider's bindings do not reach. A bound name could appear in them
    /// without being set to the bound value.
    pub(crate) beyond_bindings: Vec<String>,
}

impl CatalogueEntry {
    pub(crate) fn new(tool: Tool) -> Self {
        Self {
            tool,
            scope: None,
            context_extractors: Vec::new(),
            layers: Vec::new(),
            is_route_on_trust: false,
            beyond_bindings: Vec::new(),
        }
    }
}

impl Catalogue {
    /// Returns the tools as they were declared, before any provider changes them.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().map(|listed| &listed.tool)
    }

    /// Returns the names of the annotated handlers that are not on any of this app's routes.
    pub fn unmounted(&self) -> &[&'static str] {
        &self.unmounted
    }

    /// Returns the OpenAPI operations that were skipped, each with the reason.
    pub fn skipped(&self) -> &[Problem] {
        &self.skipped
    }

    /// Returns the warnings, which do not stop the app from starting. They are also logged at
    /// start-up.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// Compares this catalogue with the JSON of an earlier one, which may be from an earlier release of webmcp.
    ///
    /// ```
    /// use webmcp_axum::{Router, Tool, WebMcp};
    ///
    /// let app = |name| webmcp_axum::finish(Router::new().webmcp(WebMcp::new().mcp("/mcp").tool(Tool::text(name, "Hi."))));
    /// let snapshot = serde_json::to_string(app("guide")?.catalogue())?;
    /// let changes = app("manual")?.catalogue().changes_since(&snapshot)?;
    /// assert!(changes.is_breaking() && changes.widens_access(), "{changes}");
    /// # Ok::<_, std::io::Error>(())
    /// ```
    pub fn changes_since(&self, snapshot: &str) -> io::Result<Changes> {
        Changes::between(snapshot, &serde_json::to_string(self)?)
    }

    /// Checks in a test that nothing has changed since the snapshot in this file that would break agents, or let them do or see
    /// more. If the environment has `WEBMCP_UPDATE=1`, this writes the file instead.
    ///
    /// # Panics
    ///
    /// It panics with the changes if there are such changes, and if the file cannot be read or written.
    #[track_caller]
    pub fn assert_compatible(&self, snapshot: impl AsRef<Path>) {
        let (path, shown) = (snapshot.as_ref(), snapshot.as_ref().display());
        if env::var(UPDATE).is_ok_and(|value| !matches!(&*value, "" | "0" | "false")) {
            let write = || {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(path, serde_json::to_string_pretty(self)? + "\n")
            };
            if let Err(error) = write() {
                panic!("`{shown}` cannot be written: {error}");
            }
            return;
        }
        match fs::read_to_string(path).and_then(|snapshot| self.changes_since(&snapshot)) {
            Ok(changes) => assert!(
                !changes.needs_review(),
                "the tools have changed since `{shown}`:\n\n{changes}\nTo accept this, run the test with {UPDATE}=1, and commit the file."
            ),
            Err(error) => panic!(
                "`{shown}` cannot be read: {error}\nTo write it, run the test with {UPDATE}=1, and commit the file."
            ),
        }
    }

    /// Returns what Claude's or ChatGPT's directory would refuse, as far as start-up can tell. Each problem names its fix.
    pub fn directory_problems(&self) -> Vec<Problem> {
        self.unlistable
            .iter()
            .cloned()
            .chain(self.tools().flat_map(directories::problems))
            .collect()
    }
}

impl Serialize for Catalogue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Catalogue", 6)?;
        fields.serialize_field("endpoints", &self.endpoints)?;
        fields.serialize_field("tools", &self.tools)?;
        fields.serialize_field("unmounted", &self.unmounted)?;
        fields.serialize_field("skipped", &self.skipped)?;
        fields.serialize_field("warnings", &self.warnings)?;
        fields.serialize_field("size", &self.tools().map(listed_size).sum::<usize>())?;
        fields.end()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RequestSummary<'a> {
    method: &'a str,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    file_params: Vec<&'a str>,
}

impl<'a> RequestSummary<'a> {
    fn new(plan: &'a Plan) -> Self {
        let files = plan
            .arguments
            .iter()
            .filter(|argument| argument.style == Style::File);
        Self {
            method: &plan.method,
            path: plan.template.to_string(),
            content_type: plan.content_type(),
            file_params: files.map(|argument| argument.name.as_str()).collect(),
        }
    }
}

impl Serialize for CatalogueEntry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct EntryJson<'a> {
            #[serde(flatten)]
            entry: ManifestTool<'a>,
            #[serde(skip_serializing_if = "Option::is_none")]
            request: Option<RequestSummary<'a>>,
            output_schema: Option<&'a RawValue>,
            result_schema: Option<&'a RawValue>,
            needs_confirmation: bool,
            options: options::Options,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            only_for_views: bool,
            only_on: Option<Surface>,
            tags: &'a [String],
            #[serde(skip_serializing_if = "Option::is_none")]
            scope: Option<&'a str>,
            size: usize,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            offered_as: Vec<String>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            result: Vec<String>,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            pinned: bool,
            context: Vec<String>,
            layers_beyond_list: Vec<String>,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            route_on_trust: bool,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            beyond_bindings: &'a [String],
            #[serde(skip_serializing_if = "Vec::is_empty")]
            schema_cut_at: Vec<Cow<'a, str>>,
        }

        let (tool, unbound) = (&self.tool.0, Bindings::default());
        let fields = EntryJson {
            entry: ManifestTool::new(&self.tool, &unbound),
            request: self.tool.plan().map(RequestSummary::new),
            output_schema: tool.output_schema.as_ref().map(|schema| &*schema.json),
            result_schema: self
                .tool
                .plan()
                .and_then(|plan| plan.result_schema.as_deref()),
            needs_confirmation: self
                .tool
                .plan()
                .is_some_and(|plan| plan.confirmation.is_some()),
            options: self
                .tool
                .plan()
                .map(options::Options::of)
                .unwrap_or_default(),
            only_for_views: !tool.roles.is_for_model(),
            route_on_trust: self.is_route_on_trust,
            schema_cut_at: tool.input_schema.cuts().collect(),
            beyond_bindings: &self.beyond_bindings,
            only_on: tool.only,
            tags: &tool.tags,
            scope: self.scope.as_deref(),
            pinned: tool.pinned,
            offered_as: roles(&self.tool),
            result: self
                .tool
                .plan()
                .map(|plan| plan.result_rules.choices())
                .unwrap_or_default(),
            size: listed_size(&self.tool),
            context: self
                .context_extractors
                .iter()
                .copied()
                .map(short_type)
                .collect(),
            layers_beyond_list: self.layers.iter().map(ToString::to_string).collect(),
        };
        // Only serde_json understands `RawValue`, and snapshots often use other formats, so convert
        // to a `Value` first.
        serde_json::to_value(fields)
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

impl fmt::Display for Catalogue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tools.iter().try_for_each(|listed| listed.fmt(f))?;
        writeln!(
            f,
            "total: {} tools, {} bytes",
            self.tools().filter(|tool| tool.0.roles.is_callable).count(),
            self.tools().map(listed_size).sum::<usize>()
        )?;
        if !self.search.is_empty() {
            let listed = self
                .tools()
                .filter(|tool| tool.0.pinned)
                .chain(&self.search);
            let (names, sizes): (Vec<_>, Vec<_>) =
                listed.map(|tool| (tool.name(), listed_size(tool))).unzip();
            writeln!(
                f,
                "listed: {}; {} bytes",
                names.join(", "),
                sizes.iter().sum::<usize>()
            )?;
        }
        self.unmounted
            .iter()
            .try_for_each(|name| writeln!(f, "not mounted: {name}"))?;
        self.skipped
            .iter()
            .try_for_each(|error| writeln!(f, "skipped: {error}"))?;
        self.warnings
            .iter()
            .try_for_each(|error| writeln!(f, "warning: {error}"))
    }
}

impl fmt::Display for CatalogueEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tool = &self.tool.0;
        match &tool.kind {
            ToolKind::Request(plan) => {
                writeln!(f, "{}: {} {}", tool.name, plan.method, plan.template)?;
            }
            ToolKind::Static { .. } => writeln!(f, "{}: static text", tool.name)?,
            ToolKind::Client { action } => writeln!(f, "{}: client action `{action}`", tool.name)?,
        }
        let inputs = self
            .tool
            .plan()
            .into_iter()
            .flat_map(|plan| &plan.arguments);
        let (hidden, inputs): (Vec<_>, Vec<_>) = inputs.partition(|one| one.hidden);
        let inputs = inputs.iter().map(|one| {
            format!(
                "{}{} ({})",
                one.name,
                if one.required { "" } else { "?" },
                one.place.name()
            )
        });
        let plan = self.tool.plan();
        let asks = [
            (
                "to confirm",
                plan.is_some_and(|plan| plan.confirmation.is_some()),
            ),
            ("for answers", plan.is_some_and(|plan| plan.takes_answers)),
        ];
        let schema = serde_json::from_str(tool.input_schema.json().get()).unwrap_or_default();
        let wider_route = self
            .tool
            .plan()
            .and_then(|plan| plan.template.wider_route());
        let lines: [(_, Vec<String>); 19] = [
            (
                "route",
                self.is_route_on_trust
                    .then(|| "taken on trust".to_owned())
                    .into_iter()
                    .chain(wider_route.map(|route| format!("served by {route}")))
                    .collect(),
            ),
            ("offered as", roles(&self.tool)),
            ("inputs", inputs.collect()),
            ("nested inputs", nested_inputs(&schema)),
            ("without a description", undescribed_arguments(&schema)),
            (
                "hidden",
                hidden.iter().map(|one| one.name.clone()).collect(),
            ),
            ("bindings do not reach into", self.beyond_bindings.clone()),
            (
                "schema cut at",
                tool.input_schema.cuts().map(Cow::into_owned).collect(),
            ),
            ("hints", tool.hints.names().map(str::to_owned).collect()),
            ("scope", Vec::from_iter(self.scope.clone())),
            (
                "task",
                Vec::from_iter(
                    plan.and_then(|plan| Some(plan.task.as_ref()?.status_route().to_owned())),
                ),
            ),
            ("shows headers", self.tool.shown_headers().to_vec()),
            (
                "asks",
                asks.into_iter()
                    .filter(|(_, holds)| *holds)
                    .map(|(words, _)| words.to_owned())
                    .collect(),
            ),
            (
                "result",
                self.tool
                    .plan()
                    .map(|plan| plan.result_rules.choices())
                    .unwrap_or_default(),
            ),
            (
                "only on",
                tool.only
                    .iter()
                    .map(|surface| surface.as_str().to_owned())
                    .collect(),
            ),
            ("tags", tool.tags.clone()),
            (
                "context",
                self.context_extractors
                    .iter()
                    .copied()
                    .map(short_type)
                    .collect(),
            ),
            (
                "layers that the tool list is not behind",
                self.layers.iter().map(ToString::to_string).collect(),
            ),
            (
                "size",
                tool.roles
                    .is_callable
                    .then(|| format!("{} bytes", listed_size(&self.tool)))
                    .into_iter()
                    .collect(),
            ),
        ];
        let mut lines = lines.into_iter().filter(|(_, items)| !items.is_empty());
        lines.try_for_each(|(label, items)| writeln!(f, "  {label}: {}", items.join(", ")))
    }
}

/// Returns the dotted path of each field that an agent can set inside an argument.
fn nested_inputs(schema: &Value) -> Vec<String> {
    let mut paths: Vec<_> = field_paths(schema, MAX_NESTED_INPUTS)
        .iter()
        .map(ToString::to_string)
        .collect();
    paths.retain(|path| schema["properties"].get(path).is_none());
    paths
}

fn undescribed_arguments(schema: &Value) -> Vec<String> {
    let arguments = schema["properties"].as_object().into_iter().flatten();
    let undescribed = arguments.filter(|(_, argument)| argument.get("description").is_none());
    let mut names: Vec<_> = undescribed.map(|(name, _)| name.clone()).collect();
    names.sort_unstable();
    names
}

/// Describes how the tool is offered to MCP clients. Returns an empty list for a plain tool.
fn roles(tool: &Tool) -> Vec<String> {
    let roles = &tool.0.roles;
    let mut all: Vec<_> = roles
        .uri
        .iter()
        .map(|uri| format!("the resource {}", uri.format(|_| true)))
        .collect();
    all.extend(roles.is_prompt.then(|| "a prompt".to_owned()));
    match (roles.is_callable, roles.view()) {
        (true, Some(view)) => all.push(format!("a tool with the view {view}")),
        (true, None) if !all.is_empty() => all.push("a tool".to_owned()),
        (false, _) if all.is_empty() => all.push("no tool".to_owned()),
        _ => {}
    }
    all
}
