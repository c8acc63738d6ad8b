//! The manifest, version 1. `runtime-js/manifest.schema.json` describes the format.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::schema::shape::{self, Shape, Shapes};
use crate::tool::{Bindings, Credentials, Encoding, Hints, Kind, Place, Plan, Style, Terms, Tool, ToolSet};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document<'a> {
    version: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    base_path: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    manifest_path: Option<&'a str>,
    credentials: Credentials,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcp_path: Option<&'a str>,
    max_result_bytes: usize,
    result_timeout_ms: u128,
    context: &'a Value,
    tools: Vec<Offered<'a>>,
    /// The first runtime ignores fields that it does not know, and so would send these wrongly.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    later_tools: Vec<Offered<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    search: Option<Searching<'a>>,
}

/// A runtime that knows this registers only what is `listed`. Any other registers all tools, and no search.
#[derive(Serialize)]
struct Searching<'a> {
    listed: Vec<&'a str>,
    tools: [Entry<'a>; 3],
}

/// The catalogue has a tool's entry too, but no use for what only a runtime needs.
#[derive(Serialize)]
struct Offered<'a> {
    #[serde(flatten)]
    entry: Entry<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shapes: Option<&'a Shapes>,
    /// What a runtime must be able to do, or else leave the tool out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    needs: Vec<&'static str>,
}

impl<'a> Offered<'a> {
    fn new(tool: &'a Tool, bound: &'a Bindings) -> Self {
        let entry = Entry::new(tool, bound);
        let needs = if let Detail::Request(request) = &entry.detail { request.needs() } else { Vec::new() };
        Self { entry, shapes: tool.plan().filter(|plan| !plan.arguments.is_empty()).map(|plan| &plan.shapes), needs }
    }
}

/// The encoding, unless `contentType` tells it.
fn later_encoding(plan: &Plan) -> Option<Encoding> {
    plan.body.filter(|encoding| !matches!(encoding, Encoding::Json | Encoding::Form))
}

impl<'a> Document<'a> {
    pub(super) fn new(tools: &'a ToolSet, context: &'a Value) -> Self {
        let Terms { name, base_path, manifest_path, mcp_path, credentials, limits, .. } = tools.terms();
        let search = tools.search().map(|search| Searching {
            listed: tools.listed().map(Tool::name).collect(),
            tools: search.tools().map(|tool| Entry::new(tool, &tools.bound)),
        });
        let (tools, later_tools) =
            tools.offered().map(|tool| Offered::new(tool, &tools.bound)).partition(|tool| tool.needs.is_empty());
        Self {
            version: 1,
            name: name.as_deref(),
            base_path: base_path.as_deref().unwrap_or_default(),
            manifest_path: manifest_path.as_deref().filter(|_| base_path.is_none()),
            credentials: *credentials,
            mcp_path: mcp_path.as_deref(),
            max_result_bytes: limits.result_bytes,
            // A browser's timers take no more.
            result_timeout_ms: limits.result_timeout.as_millis().min(i32::MAX as u128),
            context,
            tools,
            later_tools,
            search,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry<'a> {
    kind: &'static str,
    name: &'a str,
    title: &'a str,
    description: &'a str,
    input_schema: Cow<'a, RawValue>,
    annotations: Hints,
    #[serde(flatten)]
    detail: Detail<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Detail<'a> {
    Request(Box<Request<'a>>),
    StaticText(&'a str),
    Action(&'a str),
}

impl<'a> Entry<'a> {
    pub(crate) fn new(tool: &'a Tool, bound: &'a Bindings) -> Self {
        Self {
            kind: tool.0.kind.name(),
            name: tool.name(),
            title: tool.title(),
            description: tool.description(),
            input_schema: tool.input_schema(bound),
            annotations: tool.hints(),
            detail: match &tool.0.kind {
                Kind::Request(plan) => Detail::Request(Box::new(Request::new(plan, bound))),
                Kind::Static { text, .. } => Detail::StaticText(text),
                Kind::Client { action } => Detail::Action(action),
            },
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    method: &'a str,
    path: String,
    path_params: Vec<&'a str>,
    query_params: Vec<&'a str>,
    body_params: Vec<&'a str>,
    header_params: BTreeMap<&'a str, &'a str>,
    bound_path_params: BTreeMap<&'a str, &'a str>,
    body_value_param: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    wildcard_params: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body_encoding: Option<Encoding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    file_params: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nested_params: Vec<&'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    list_params: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    object_params: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    json_params: Vec<&'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    wire_names: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    redirect_is_success: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    show_headers: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    fields_param: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    finished_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    confirm: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    asks: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    bound_params: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bound_fields: Option<&'a BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    added_query: Option<&'a BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hidden_keys: Vec<&'a str>,
}

impl<'a> Request<'a> {
    fn new(plan: &'a Plan, bound: &'a Bindings) -> Self {
        let wildcards = plan.template.parameters().iter().filter(|parameter| parameter.wildcard);
        let mut request = Self {
            method: &plan.method,
            path: plan.template.to_string(),
            content_type: plan.content_type(),
            body_encoding: later_encoding(plan),
            wildcard_params: wildcards.map(|parameter| &*parameter.name).collect(),
            redirect_is_success: plan.redirect_is_success,
            show_headers: &plan.shown_headers,
            finished_only: plan.shaping.is_strict(),
            added_query: Some(&bound.query).filter(|query| !query.is_empty()),
            confirm: plan.confirmation.as_deref(),
            asks: plan.takes_answers,
            ..Self::default()
        };
        let has_parts = |shape: &Shape| !shape.objects.is_empty() || shape.kinds.contains(&shape::Kind::Any);
        if !bound.named.is_empty() && plan.nested_shapes().any(has_parts) {
            request.bound_fields = Some(&bound.named);
        }
        for argument in &plan.arguments {
            let (name, wire) = (&*argument.name, &*argument.wire);
            if let Some(json) = bound.value(argument) {
                request.bound_params.insert(name, json);
            } else if argument.hidden {
                request
                    .hidden_keys
                    .extend(plan.arguments.iter().any(|other| other.style == Style::Members("")).then_some(wire));
                continue;
            }
            match argument.place {
                Place::Path if bound.value(argument).is_none() && bound.path.contains_key(wire) => {
                    request.bound_path_params.insert(wire, &bound.path[wire]);
                }
                Place::Path => request.path_params.push(name),
                Place::Query => request.query_params.push(name),
                Place::Header => request.header_params.extend([(name, wire)]),
                Place::Field => request.body_params.push(name),
                Place::Body => request.body_value_param = Some(name),
                Place::Result => request.fields_param = Some(name),
            }
            match argument.style {
                Style::Plain => {}
                Style::List(separator) => request.list_params.extend([(name, separator)]),
                Style::Members(separator) => request.object_params.extend([(name, separator)]),
                Style::Json => request.json_params.push(name),
                Style::Nested => request.nested_params.push(name),
                Style::File => request.file_params.push(name),
            }
            if name != wire && !matches!(argument.place, Place::Header | Place::Body) {
                request.wire_names.insert(name, wire);
            }
        }
        request
    }

    /// The fields that it has and the first runtime does not know.
    fn needs(&self) -> Vec<&'static str> {
        let later = [
            ("addedQuery", self.added_query.is_some()),
            ("asks", self.asks),
            ("bodyEncoding", self.body_encoding.is_some()),
            ("boundFields", self.bound_fields.is_some()),
            ("boundParams", !self.bound_params.is_empty()),
            ("confirm", self.confirm.is_some()),
            ("fieldsParam", self.fields_param.is_some()),
            ("finishedOnly", self.finished_only),
            ("jsonParams", !self.json_params.is_empty()),
            ("nestedParams", !self.nested_params.is_empty()),
            ("objectParams", !self.object_params.is_empty()),
        ];
        later.into_iter().filter_map(|(field, is_there)| is_there.then_some(field)).collect()
    }
}
