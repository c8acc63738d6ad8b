//! Matches the type in a `Path` extractor to the parameters of a route.

use serde_json::Value;

use crate::declare::framework::Framework;
use crate::http::template::Template;
use crate::schema::{Field, fields};

/// Returns the schema of each parameter that a `Path<T>` reads, with that parameter's position in
/// the tool's path. A handler may also read a parameter of its route for which that path has fixed text.
pub(super) fn types_in_template(
    schema: &Value,
    template: &Template,
    framework: &Framework,
) -> Result<Vec<(usize, Value)>, String> {
    let types_in = |template: &Template| {
        let names: Vec<_> = template
            .parameters()
            .iter()
            .map(|parameter| &*parameter.name)
            .collect();
        path_types(schema, &names, framework)
    };
    types_in(template).or_else(|cause| {
        let route = template.wider_route().ok_or(&*cause)?;
        let positions = template.positions_in(route).ok_or(cause)?;
        let types = types_in(route)?.into_iter();
        Ok(types
            .filter_map(|(index, schema)| Some((positions[index]?, schema)))
            .collect())
    })
}

fn path_types(
    schema: &Value,
    names: &[&str],
    framework: &Framework,
) -> Result<Vec<(usize, Value)>, String> {
    if let Some(fields) = fields(schema) {
        let locate = |field: Field| match names.iter().position(|name| *name == field.name) {
            Some(index) => Some(Ok((index, field.schema))),
            None => field
                .required
                .then(|| Err(format!("the route has no parameter `{}`", field.name))),
        };
        return fields.into_iter().filter_map(locate).collect();
    }
    let types = match (schema["type"].as_str(), schema["prefixItems"].as_array()) {
        (_, Some(items)) if framework.allows_short_path_tuples && items.len() < names.len() => {
            return Ok(items.iter().cloned().enumerate().collect());
        }
        (_, Some(items)) => items.clone(),
        // The handler reads all parameters into one map.
        (Some("object"), _) if schema["additionalProperties"].is_object() => {
            vec![schema["additionalProperties"].clone(); names.len()]
        }
        (Some("null"), _) => return Ok(Vec::new()),
        _ => vec![schema.clone()],
    };
    if types.len() == names.len() {
        Ok(types.into_iter().enumerate().collect())
    } else {
        Err(format!(
            "the type takes {} parameter(s) and the route has {}",
            types.len(),
            names.len()
        ))
    }
}
