//! Describes how a tool's arguments map to an HTTP request.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{ResultRules, TaskPlan};
use crate::http::template::Template;
use crate::json::path::FieldPath;
use crate::schema::shape::{FieldShape, Shapes};

/// How a request tool's arguments become an HTTP request.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) method: String,
    pub(crate) template: Template,
    pub(crate) arguments: Vec<Argument>,
    /// The positions in `arguments`, in the order in which the app declares them. A schema does not keep that order.
    pub(crate) declared_order: Vec<usize>,
    pub(crate) shapes: Shapes,
    pub(crate) keys: KeyRules,
    pub(crate) body: Option<Encoding>,
    /// The body's media type, if it differs from the default for the body's encoding.
    pub(crate) media_type: Option<String>,
    pub(crate) redirect_is_success: bool,
    /// Whether the app has promised that the route sets no cookies, so that a stream may start
    /// before the response's headers are known.
    pub(crate) sets_no_cookies: bool,
    /// The response headers that a result always shows, as the app wrote them.
    pub(crate) shown_headers: Vec<String>,
    pub(crate) result_rules: ResultRules,
    /// The schema of what agents get, if the type is known. Only the catalogue shows it.
    pub(crate) result_schema: Option<Box<RawValue>>,
    /// Whether the tool has the option `no_tenant`.
    pub(crate) has_no_tenant: bool,
    /// The parameters of the mount's path that no input takes.
    pub(crate) missing_tenant: Vec<String>,
    /// The question that the user must confirm, with `{name}` as a placeholder for an argument.
    pub(crate) confirmation: Option<String>,
    /// Whether the handler may ask the user for more input.
    pub(crate) takes_answers: bool,
    pub(crate) task: Option<TaskPlan>,
}

/// Rules for the keys that a call may have, in addition to the rules of its shapes.
#[derive(Debug)]
pub(crate) struct KeyRules {
    /// The paths that agents cannot set. Each may start at any depth.
    pub(crate) hidden: Vec<FieldPath>,
    /// The body's `readOnly` fields, which are dropped if a model echoes them.
    pub(crate) ignored_arguments: Vec<String>,
    /// For each key of a flattened `Option` in a query or a form, the keys that must come with it.
    pub(crate) companions: BTreeMap<String, Vec<String>>,
    pub(crate) allows_unknown: bool,
    /// Whether an object may have the keys of several variants of a union, as `anyOf` in an OpenAPI
    /// document allows.
    pub(crate) allows_mixed_variants: bool,
}

impl Plan {
    /// Returns true if null is sent as this argument's value. Outside a JSON body, null means that
    /// the argument is omitted.
    pub(crate) fn sends_null(&self, argument: &Argument) -> bool {
        self.body == Some(Encoding::Json) && matches!(argument.place, Place::Field | Place::Body)
    }

    /// Returns true if the route's responses may be read as pages, whose links lead to other routes.
    pub(crate) fn has_pages(&self) -> bool {
        self.redirect_is_success || self.result_rules.html_success || self.result_rules.html_error
    }

    pub(crate) fn asks(&self) -> bool {
        self.confirmation.is_some() || self.takes_answers
    }

    /// Returns the body's content type. A file may override it, and a multipart body adds its
    /// boundary.
    pub(crate) fn content_type(&self) -> Option<&str> {
        let usual = match self.body? {
            Encoding::Json => "application/json",
            Encoding::Form => "application/x-www-form-urlencoded",
            Encoding::Text => "text/plain; charset=utf-8",
            Encoding::File => "application/octet-stream",
            Encoding::Multipart => "multipart/form-data",
        };
        Some(self.media_type.as_deref().unwrap_or(usual))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Argument {
    /// The name that the agent uses.
    pub(crate) name: String,
    /// The name in the HTTP request.
    pub(crate) wire: String,
    /// The same name as a JSON string, so that a call need not escape it.
    pub(crate) json_key: String,
    pub(crate) place: Place,
    pub(crate) required: bool,
    /// Whether only a provider can supply the value.
    pub(crate) hidden: bool,
    /// The parameter of the mount's path that fills this argument in.
    pub(crate) tenant: Option<String>,
    /// The shape that the value is coerced to, which is one of the plan's shapes.
    pub(crate) shape: Option<FieldShape>,
    pub(crate) style: Style,
    /// The declared media type of the argument's parts in a multipart body.
    pub(crate) media_type: Option<String>,
}

/// How an argument is written outside a JSON body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Style {
    Plain,
    /// An array, with the separator that joins its items. An empty separator repeats the key for
    /// each item.
    List(&'static str),
    /// An object, with the separator that joins its keys and values. An empty separator makes each
    /// member a pair of its own.
    Members(&'static str),
    /// Objects and arrays, with keys such as `a[b][0]`.
    Nested,
    /// Any value, as JSON text.
    Json,
    /// A file, or an array of them.
    File,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Path,
    Query,
    Header,
    /// One field of the body.
    Field,
    /// The whole body.
    Body,
    /// The argument is not sent. It selects the fields of the result.
    Result,
}

impl Place {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Field | Self::Body => "body",
            Self::Result => "result",
        }
    }
}

/// How a body is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Json,
    Form,
    /// The body is a single string argument, without quotes.
    Text,
    /// The body is the content of a single file argument.
    File,
    Multipart,
}
