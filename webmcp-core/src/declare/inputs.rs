//! The inputs that a handler's extractors read from a request.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::schema::{Schema, SharedSchemas};
use crate::tool::Style;

/// What a handler reads from a request, before its route is known.
#[derive(Debug, Clone, Default, Hash)]
pub struct Inputs {
    pub(crate) parts: Vec<Part>,
    pub(crate) headers: Vec<HeaderInput>,
    pub(crate) typed_headers: Vec<TypedHeader>,
    /// The type names of the extractors that add no inputs. If an extractor reads a header that is
    /// not mapped, its entry also has the header's type.
    pub(crate) context_extractors: Vec<(&'static str, Option<TypeId>)>,
    /// The extractors that are treated as context only because nothing is known about them.
    pub(crate) unclassified: Vec<UnknownExtractor>,
    /// The media type of the body, or `None` to use the default for that kind of body.
    pub(crate) media_type: Option<String>,
    /// Whether the handler may ask the user questions.
    pub(crate) takes_answers: bool,
    /// Shared schema definitions that the parts refer to but do not contain.
    pub(crate) shared: Option<Arc<SharedSchemas>>,
    pub(crate) errors: Vec<String>,
}

/// A part of the request, such as the query or the body, and the schema of its contents.
#[derive(Debug, Clone, Hash)]
pub(crate) struct Part {
    pub(crate) source: Source,
    pub(crate) schema: Schema,
    /// Whether the handler can run without this part.
    pub(crate) optional: bool,
    /// The doc comment on the handler parameter that reads this part.
    pub(crate) description: Option<String>,
    /// The serialization style of each field whose style cannot be inferred from its schema.
    pub(crate) styles: BTreeMap<String, Style>,
    /// The media type of each field of a multipart body that has one declared.
    pub(crate) media_types: BTreeMap<String, String>,
}

impl Part {
    pub(crate) fn new(source: Source, schema: Schema) -> Self {
        Self {
            source,
            schema,
            optional: false,
            description: None,
            styles: BTreeMap::new(),
            media_types: BTreeMap::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Path,
    Query(Pairs),
    Form(Pairs),
    Json,
    Text,
    Bytes,
    Multipart,
}

/// What an extractor can read from a query or a form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Pairs {
    Scalars,
    /// Scalars, and arrays that are written as a repeated key.
    Lists,
    /// Scalars, and objects and arrays that are written with keys such as `a[b][0]`.
    Nested,
}

#[derive(Debug, Clone, Hash)]
pub(crate) struct HeaderInput {
    pub(crate) argument: String,
    pub(crate) header: String,
    pub(crate) schema: Value,
    pub(crate) required: bool,
}

/// A header that the handler extracts by its type.
#[derive(Debug, Clone, Hash)]
pub(crate) struct TypedHeader {
    pub(crate) id: TypeId,
    pub(crate) type_name: &'static str,
    /// The doc comment on the handler parameter that reads this header.
    pub(crate) description: Option<String>,
    /// Whether the handler fails without this header.
    pub(crate) required: bool,
}

#[derive(Debug, Clone, Copy, Default, Hash)]
pub(crate) struct UnknownExtractor {
    pub(crate) type_name: &'static str,
    /// Whether the extractor, or the type that it derefs to, implements `Deserialize`.
    pub(crate) is_deserializable: bool,
}

impl Inputs {
    pub(crate) fn add(&mut self, source: Source, schema: Result<Schema, String>, optional: bool) {
        match schema {
            Ok(schema) => self.parts.push(Part {
                optional,
                ..Part::new(source, schema)
            }),
            Err(error) => self.errors.push(error),
        }
    }
}
