use super::Bindings;
use crate::http::template::Template;
use crate::schema::shape::{FieldShape, Shapes};

/// How a request tool's arguments become an HTTP request.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) method: String,
    pub(crate) template: Template,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) shapes: Shapes,
    pub(crate) body: Option<Encoding>,
    /// The body's media type, where that is a kind of JSON such as `application/merge-patch+json`.
    pub(crate) json_type: Option<String>,
    pub(crate) redirect_is_success: bool,
    /// The response headers that a result always shows, as the app spelt them.
    pub(crate) shown_headers: Vec<String>,
}

impl Plan {
    /// Whether null is a value of this argument. Anywhere but in JSON it means "left out".
    pub(crate) fn sends_null(&self, argument: &Argument) -> bool {
        self.body == Some(Encoding::Json) && matches!(argument.place, Place::Field | Place::Body)
    }

    pub(crate) fn content_type(&self) -> Option<&str> {
        self.body.map(|encoding| match encoding {
            Encoding::Json => self.json_type.as_deref().unwrap_or("application/json"),
            Encoding::Form => "application/x-www-form-urlencoded",
        })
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
    /// What it is fitted to, among the plan's shapes.
    pub(crate) shape: Option<FieldShape>,
    /// Set when it takes an array in a query or form: what joins the items, or nothing to repeat the key.
    pub(crate) list: Option<&'static str>,
}

impl Argument {
    pub(crate) fn is_bound(&self, bound: &Bindings) -> bool {
        self.place == Place::Path && bound.contains_key(&self.wire)
    }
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
}

impl Place {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Field | Self::Body => "body",
        }
    }
}

/// How a body is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Json,
    Form,
}
