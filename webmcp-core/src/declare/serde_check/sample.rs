//! Makes up the smallest value that a schema describes.

use serde_json::Value;

use super::probe::Sample;
use crate::schema::shape::{ObjectShape, ScalarKind, ShapeId, Shapes};

/// Ends a sample of a type that requires itself.
const MAX_DEPTH: usize = 8;

const DATE_TIME: &str = "2020-01-01T00:00:00Z";
/// This is also a valid decimal, and a valid key of a map whose keys are numbers.
const PLAIN_TEXT: &str = "1";

pub(super) type Members = Vec<(String, Sample)>;

pub(super) fn of(shapes: &Shapes, id: ShapeId) -> Sample {
    at_depth(shapes, id, 0)
}

/// Returns an object with the members `first`, followed by its other required fields. serde reads members
/// in order, so it reaches `first` even if it refuses the sample of another field.
pub(super) fn object(shapes: &Shapes, object: &ObjectShape, first: Members) -> Sample {
    object_at_depth(shapes, object, first, 0)
}

fn object_at_depth(
    shapes: &Shapes,
    object: &ObjectShape,
    mut members: Members,
    depth: usize,
) -> Sample {
    for (name, field) in &object.fields {
        if field.required && members.iter().all(|(given, _)| given != name) {
            members.push((name.clone(), at_depth(shapes, field.shape, depth + 1)));
        }
    }
    Sample::Object(members)
}

fn at_depth(shapes: &Shapes, id: ShapeId, depth: usize) -> Sample {
    let shape = shapes.get(id);
    if let Some(value) = shape.values.first() {
        return match value {
            Value::String(text) => Sample::Text(text.clone()),
            Value::Bool(flag) => Sample::Boolean(*flag),
            other => other.as_i64().map_or(Sample::Null, Sample::Integer),
        };
    }
    if let Some(kind) = shape.kinds.first() {
        return match kind {
            ScalarKind::Any | ScalarKind::Null => Sample::Null,
            ScalarKind::Boolean => Sample::Boolean(true),
            ScalarKind::Integer => Sample::Integer(1),
            ScalarKind::Number => Sample::Number(1.5),
            ScalarKind::String | ScalarKind::Formatted => {
                Sample::Text(text(shape.format.as_deref()).to_owned())
            }
        };
    }
    match (shape.arrays.first(), shape.objects.first()) {
        _ if depth > MAX_DEPTH => Sample::Null,
        (Some(array), _) => Sample::List(
            array
                .prefix
                .iter()
                .map(|id| at_depth(shapes, *id, depth + 1))
                .collect(),
        ),
        (None, Some(object)) => object_at_depth(shapes, object, Vec::new(), depth),
        (None, None) => Sample::Null,
    }
}

fn text(format: Option<&str>) -> &'static str {
    match format {
        Some("uuid") => "00000000-0000-4000-8000-000000000001",
        Some("date-time") => DATE_TIME,
        Some("date") => "2020-01-01",
        Some("uri") => "https://example.com/",
        Some("email") => "user@example.com",
        _ => PLAIN_TEXT,
    }
}

/// Returns copies of a sample with the texts that other types need, whose schemas do not say so.
pub(super) fn with_other_texts(sample: &Sample) -> impl Iterator<Item = Sample> {
    let formats = ["uuid", "date-time", "date", "uri", "email"].map(|format| text(Some(format)));
    let texts = [PLAIN_TEXT, "127.0.0.1", "12:00:00"]
        .into_iter()
        .chain(formats);
    texts.flat_map(move |plain| {
        [DATE_TIME.trim_end_matches('Z'), DATE_TIME].map(|date_time| {
            sample.with_texts(&|text| match text {
                DATE_TIME => date_time,
                PLAIN_TEXT => plain,
                other => other,
            })
        })
    })
}

impl Sample {
    pub(super) fn without(mut self, name: &str) -> Self {
        if let Self::Object(members) = &mut self {
            members.retain(|(key, _)| key != name);
        }
        self
    }

    fn with_texts(&self, replace: &impl Fn(&str) -> &str) -> Self {
        match self {
            Self::Text(text) => Self::Text(replace(text).to_owned()),
            Self::List(items) => {
                Self::List(items.iter().map(|item| item.with_texts(replace)).collect())
            }
            Self::Object(members) => Self::Object(
                members
                    .iter()
                    .map(|(key, value)| (key.clone(), value.with_texts(replace)))
                    .collect(),
            ),
            other => other.clone(),
        }
    }
}
