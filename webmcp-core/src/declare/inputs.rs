//! The inputs that a handler's extractors read from a request.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::schema::{Schema, SharedSchemas, fields, without_null};
use crate::tool::Style;

/// The advice for a field that serde reads, but utoipa does not list.
pub(super) const REPLACE_SKIP_SERIALIZING: &str = "utoipa drops a field with `skip_serializing`, so replace that \
    with `skip_serializing_if` and a function that returns true, and add `#[schema(write_only)]`";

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
    /// The schema that the handler's `#[utoipa::path]` gives each path parameter.
    pub(crate) documented_path: BTreeMap<String, Value>,
    /// The names of the inputs in the order of their declaration, as far as that is known.
    pub(crate) field_order: Vec<String>,
    /// The optional fields that serde reads, but that utoipa's schema does not list.
    pub(crate) unlisted_fields: Vec<&'static str>,
    /// For each key of a flattened `Option` in a query or a form, the keys that must come with it.
    pub(crate) companions: BTreeMap<String, Vec<String>>,
    /// Whether the handler's body reads the query string itself.
    pub(crate) reads_query_by_hand: bool,
    /// Whether the author has said that agents send no other query keys, or no body. The handler's
    /// `#[utoipa::path]` then adds none.
    pub(crate) is_query_closed: bool,
    pub(crate) is_body_closed: bool,
    pub(crate) errors: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// A part of the request, such as the query or the body, and the schema of its contents.
#[derive(Debug, Clone, Hash)]
pub(crate) struct Part {
    pub(crate) source: Source,
    pub(crate) schema: Schema,
    /// Whether the handler can run without this part.
    pub(crate) optional: bool,
    /// Whether the author has named this part with `#[webmcp(as = ..)]`.
    pub(crate) is_stand_in: bool,
    /// Whether the part is declared apart from the handler's parameters, so that any of them may be
    /// the extractor that reads it.
    pub(crate) is_for_any_extractor: bool,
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
            is_stand_in: false,
            is_for_any_extractor: false,
            description: None,
            styles: BTreeMap::new(),
            media_types: BTreeMap::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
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
pub enum Pairs {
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

    pub(crate) fn add_field_order(&mut self, names: &[&str]) {
        self.field_order
            .extend(names.iter().map(|name| (*name).to_owned()));
    }

    /// Appends a member to the tuple that was added last.
    pub(crate) fn add_path_member(&mut self, schema: Result<Schema, String>) {
        let members = self
            .parts
            .last_mut()
            .and_then(|part| part.schema.root["prefixItems"].as_array_mut());
        match schema {
            Ok(schema) => members
                .into_iter()
                .for_each(|members| members.push(schema.root.clone())),
            Err(error) => self.errors.push(error),
        }
    }

    pub(crate) fn add_query_key(&mut self, key: &str, required: bool) {
        let required = Vec::from_iter(required.then_some(key));
        let root = json!({ "type": "object", "properties": { key: { "type": "string" } }, "required": required });
        self.add_for_any_extractor(Part::new(
            Source::Query(Pairs::Scalars),
            Schema::plain(root),
        ));
    }

    pub(crate) fn add_for_any_extractor(&mut self, part: Part) {
        self.parts.push(Part {
            is_for_any_extractor: true,
            ..part
        });
    }

    /// Returns true if the query's keys are known, which they are not from a map.
    pub(crate) fn has_query_keys(&self) -> bool {
        self.parts.iter().any(|part| {
            matches!(part.source, Source::Query(_))
                && fields(&without_null(part.schema.root.clone())).is_some()
        })
    }
}
