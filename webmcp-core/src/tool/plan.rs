use super::Shaping;
use crate::http::template::Template;
use crate::schema::shape::{FieldShape, Shapes};

/// How a request tool's arguments become an HTTP request.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) method: String,
    pub(crate) template: Template,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) shapes: Shapes,
    pub(crate) keys: KeyRules,
    pub(crate) body: Option<Encoding>,
    /// The body's media type, where that is not the usual one for its encoding.
    pub(crate) media_type: Option<String>,
    pub(crate) redirect_is_success: bool,
    /// Whether the app has promised that, so that a stream may start before the response's head is known.
    pub(crate) sets_no_cookies: bool,
    /// The response headers that a result always shows, as the app spelt them.
    pub(crate) shown_headers: Vec<String>,
    pub(crate) shaping: Shaping,
    /// The question that the user must say yes to, with `{name}` for an argument.
    pub(crate) confirmation: Option<String>,
    /// Whether the handler may ask for more.
    pub(crate) takes_answers: bool,
}

/// Which keys a call may have, besides what its shapes say.
#[derive(Debug)]
pub(crate) struct KeyRules {
    /// The paths that agents cannot set. Each may start at any depth.
    pub(crate) hidden: Vec<String>,
    /// The body's `readOnly` fields, which are dropped if a model echoes them.
    pub(crate) ignored_arguments: Vec<String>,
    pub(crate) allows_unknown: bool,
    /// Whether an object may have the keys of several variants of a union, as a document's `anyOf` allows.
    pub(crate) allows_mixed_variants: bool,
}

impl Plan {
    /// Whether null is a value of this argument. Anywhere but in JSON it means "left out".
    pub(crate) fn sends_null(&self, argument: &Argument) -> bool {
        self.body == Some(Encoding::Json) && matches!(argument.place, Place::Field | Place::Body)
    }

    pub(crate) fn asks(&self) -> bool {
        self.confirmation.is_some() || self.takes_answers
    }

    /// A file may bring its own, and a multipart body adds its boundary.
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
    /// What the agent calls it.
    pub(crate) name: String,
    /// What the request calls it.
    pub(crate) wire: String,
    pub(crate) place: Place,
    pub(crate) required: bool,
    /// Whether only a provider can give it.
    pub(crate) hidden: bool,
    /// What it is coerced to, among the plan's shapes.
    pub(crate) shape: Option<FieldShape>,
    pub(crate) style: Style,
}

/// How an argument is written in a query, a form or a multipart body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Style {
    Plain,
    /// An array, with what joins its items, or nothing to repeat the key.
    List(&'static str),
    /// An object, with what joins its keys and values, or nothing to make a pair of each member.
    #[cfg_attr(
        not(feature = "openapi"),
        expect(dead_code, reason = "only a document declares this style")
    )]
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
    /// It is not sent, but selects the result's fields.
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
    /// The one argument, a string, with no quotes.
    Text,
    /// The bytes of the one argument, a file.
    File,
    Multipart,
}
