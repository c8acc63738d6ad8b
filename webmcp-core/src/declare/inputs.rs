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
    /// The types of the extractors that give no inputs, each with the unmapped header that it reads.
    pub(crate) context_extractors: Vec<(&'static str, Option<TypeId>)>,
    /// Those of them that are context only because nothing is known about them.
    pub(crate) unclassified: Vec<UnknownExtractor>,
    /// The media type of the body, unless that is the usual one for its kind.
    pub(crate) media_type: Option<String>,
    /// Whether it may ask the user.
    pub(crate) takes_answers: bool,
    /// Definitions that the parts refer to and do not hold.
    pub(crate) shared: Option<Arc<SharedSchemas>>,
    pub(crate) errors: Vec<String>,
}

/// A part of the request, with the schema of what is read from it.
#[derive(Debug, Clone, Hash)]
pub(crate) struct Part {
    pub(crate) source: Source,
    pub(crate) schema: Schema,
    /// Whether the handler runs without it.
    pub(crate) optional: bool,
    /// The doc comment on its parameter.
    pub(crate) description: Option<String>,
    /// How those of its fields are written whose schema alone does not tell.
    pub(crate) styles: BTreeMap<String, Style>,
}

impl Part {
    pub(crate) fn new(source: Source, schema: Schema) -> Self {
        Self {
            source,
            schema,
            optional: false,
            description: None,
            styles: BTreeMap::new(),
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
    /// A repeated key too, as an array.
    Lists,
    /// Objects and arrays, from keys such as `a[b][0]`.
    Nested,
}

#[derive(Debug, Clone, Hash)]
pub(crate) struct HeaderInput {
    pub(crate) argument: String,
    pub(crate) header: String,
    pub(crate) schema: Value,
    pub(crate) required: bool,
}

/// A header that the handler takes by its type.
#[derive(Debug, Clone, Hash)]
pub(crate) struct TypedHeader {
    pub(crate) id: TypeId,
    pub(crate) type_name: &'static str,
    /// The doc comment on its parameter.
    pub(crate) description: Option<String>,
    /// Whether the handler fails without it.
    pub(crate) required: bool,
}

#[derive(Debug, Clone, Copy, Default, Hash)]
pub(crate) struct UnknownExtractor {
    pub(crate) type_name: &'static str,
    /// Whether serde can read it, or what it derefs to.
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
