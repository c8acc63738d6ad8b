//! The manifest, version 1. `runtime-js/manifest.schema.json` describes the format.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::call::{Response, text_response};
use crate::http::media::JSON;
use crate::schema::shape::Shapes;
use crate::tool::{Bindings, Credentials, Hints, Kind, Place, Plan, Surface, Terms, Tool, ToolSet};

/// A provider's answer: the caller's tools, and context for the page.
#[derive(Debug)]
#[must_use]
pub struct Manifest {
    tools: ToolSet,
    page_context: Result<Value, serde_json::Error>,
}

impl Manifest {
    /// A manifest of these tools, with an empty context.
    pub fn new(tools: ToolSet) -> Self {
        Self { tools, page_context: Ok(Value::Object(serde_json::Map::new())) }
    }

    /// Sets what the page's handlers get as `context`: a struct or a map, with no secrets in it.
    pub fn context(mut self, context: impl Serialize) -> Self {
        if self.tools.surface() == Surface::Browser {
            self.page_context = serde_json::to_value(context);
        }
        self
    }

    /// The response of the manifest route or of the gate.
    pub fn into_response<R: Response>(self) -> R {
        if self.tools.surface() == Surface::Mcp {
            let mut response = R::new(200, Bytes::new());
            response.put_tools(self.tools);
            return response;
        }
        let context = match &self.page_context {
            Ok(context) if context.is_object() => context,
            Ok(_) => return text_response(500, "the manifest's `context` is not an object; give it a struct or a map"),
            Err(error) => {
                return text_response(500, format!("the manifest's `context` cannot be written as JSON: {error}"));
            }
        };
        let json = serde_json::to_vec(&Document::new(&self.tools, context)).expect("a manifest has only text for keys");
        let mut response = R::new(200, json.into());
        response.append_header("content-type", JSON.as_bytes());
        response.append_header("cache-control", b"no-store");
        response.append_header("x-content-type-options", b"nosniff");
        response
    }

    /// The answer of our routes to a request that did not come through [`Site::visit`](crate::adapter::Site::visit).
    pub fn unavailable<R: Response>() -> R {
        text_response(
            404,
            "no tools are served at this exact path; if it is the right one, serve the app through `finish`",
        )
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    version: u8,
    base_path: &'a str,
    credentials: Credentials,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcp_path: Option<&'a str>,
    max_result_bytes: usize,
    result_timeout_ms: u128,
    context: &'a Value,
    tools: Vec<WithShapes<'a>>,
}

/// The catalogue has a tool's entry too, but no use for its shapes.
#[derive(Serialize)]
struct WithShapes<'a> {
    #[serde(flatten)]
    entry: Entry<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shapes: Option<&'a Shapes>,
}

impl<'a> Document<'a> {
    fn new(tools: &'a ToolSet, context: &'a Value) -> Self {
        let Terms { base_path, mcp_path, credentials, limits } = tools.terms();
        Self {
            version: 1,
            base_path,
            credentials: *credentials,
            mcp_path: mcp_path.as_deref(),
            max_result_bytes: limits.result_bytes,
            // A browser's timers take no more.
            result_timeout_ms: limits.result_timeout.as_millis().min(i32::MAX as u128),
            context,
            tools: tools
                .offered()
                .map(|tool| WithShapes {
                    entry: Entry::new(tool, &tools.bound),
                    shapes: tool.plan().filter(|plan| !plan.arguments.is_empty()).map(|plan| &plan.shapes),
                })
                .collect(),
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
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    list_params: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    wire_names: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    redirect_is_success: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    show_headers: &'a [String],
}

impl<'a> Request<'a> {
    fn new(plan: &'a Plan, bound: &'a Bindings) -> Self {
        let wildcards = plan.template.parameters().iter().filter(|parameter| parameter.wildcard);
        let mut request = Self {
            method: &plan.method,
            path: plan.template.to_string(),
            content_type: plan.content_type(),
            wildcard_params: wildcards.map(|parameter| &*parameter.name).collect(),
            redirect_is_success: plan.redirect_is_success,
            show_headers: &plan.shown_headers,
            ..Self::default()
        };
        for argument in &plan.arguments {
            let (name, wire) = (&*argument.name, &*argument.wire);
            match argument.place {
                Place::Path if argument.is_bound(bound) => request.bound_path_params.extend([(wire, &*bound[wire])]),
                Place::Path => request.path_params.push(name),
                Place::Query => request.query_params.push(name),
                Place::Header => request.header_params.extend([(name, wire)]),
                Place::Field => request.body_params.push(name),
                Place::Body => request.body_value_param = Some(name),
            }
            request.list_params.extend(argument.list.map(|separator| (name, separator)));
            if name != wire && !matches!(argument.place, Place::Header | Place::Body) {
                request.wire_names.insert(name, wire);
            }
        }
        request
    }
}
