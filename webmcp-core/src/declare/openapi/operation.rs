use serde_json::Value;

use super::document::{follow, items};
use crate::http::path::tidy_path;

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

pub(super) struct Operation<'a> {
    pub(super) document: &'a Value,
    /// The path item, whose parameters and servers the operation inherits.
    pub(super) item: &'a Value,
    pub(super) own: &'a Value,
    pub(super) method: &'static str,
    pub(super) path: &'a str,
}

impl<'a> Operation<'a> {
    /// Every operation. A path item that cannot be read goes to `broken`, with the cause.
    pub(super) fn all(document: &'a Value, broken: &mut Vec<(&'a str, String)>) -> Vec<Self> {
        let mut all = Vec::new();
        for (path, item) in
            document["paths"].as_object().into_iter().flatten().filter(|(path, _)| !path.starts_with("x-"))
        {
            match follow(document, item) {
                Ok(item) => all.extend(
                    METHODS
                        .into_iter()
                        .filter_map(|method| item.get(method).map(|own| Self { document, item, own, method, path })),
                ),
                Err(problem) => broken.push((path, problem)),
            }
        }
        all
    }

    pub(super) fn id(&self) -> Option<&'a str> {
        self.own["operationId"].as_str().filter(|id| !id.is_empty())
    }

    pub(super) fn route(&self) -> String {
        format!("{} {}", self.method.to_ascii_uppercase(), self.path)
    }

    /// The route as the app serves it.
    pub(super) fn full_route(&self, base_path: Option<&str>) -> String {
        let base = base_path.map_or_else(|| self.server_path(), str::to_owned);
        // aide writes a wildcard as `{name+}`. The app's own route says which parameters are wildcards.
        format!("{} {base}{}", self.method.to_ascii_uppercase(), self.path.replace("+}", "}"))
    }

    pub(super) fn tags(&self) -> impl Iterator<Item = &'a str> {
        items(&self.own["tags"]).filter_map(Value::as_str)
    }

    /// The path of the nearest `servers` entry, with its variables at their defaults.
    fn server_path(&self) -> String {
        let Some(server) = [self.own, self.item, self.document].into_iter().find_map(|level| level["servers"].get(0))
        else {
            return String::new();
        };
        let mut url = server["url"].as_str().unwrap_or_default().to_owned();
        for (name, variable) in server["variables"].as_object().into_iter().flatten() {
            url = url.replace(&format!("{{{name}}}"), variable["default"].as_str().unwrap_or_default());
        }
        tidy_path(match url.split_once("//") {
            Some((_, rest)) => rest.split_once('/').map_or("", |(_, path)| path),
            None => url.trim_start_matches('.'),
        })
    }
}
