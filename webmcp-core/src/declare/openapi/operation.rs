use serde_json::Value;

use super::{body, follow, items, parameters};
use crate::declare::ToolBuilder;
use crate::http::path::tidy_path;
use crate::tool::{Credentials, Tool};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

pub(super) struct Operation<'a> {
    pub(super) document: &'a Value,
    /// The path item, whose parameters and servers the operation inherits.
    pub(super) item: &'a Value,
    pub(super) own: &'a Value,
    pub(super) method: &'static str,
    path: &'a str,
}

impl<'a> Operation<'a> {
    /// Every operation. A path item that cannot be read goes to `broken`, as a tool that says why.
    pub(super) fn all(document: &'a Value, broken: &mut Vec<ToolBuilder>) -> Vec<Self> {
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
                Err(problem) => {
                    let mut tool = Tool::text(tool_name(path), "");
                    tool.inputs.problems.push(problem);
                    broken.push(tool);
                }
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

    pub(super) fn tags(&self) -> impl Iterator<Item = &'a str> {
        items(&self.own["tags"]).filter_map(Value::as_str)
    }

    pub(super) fn declare(
        &self,
        base_path: Option<&str>,
        credentials: Credentials,
        adjust: impl FnOnce(ToolBuilder) -> ToolBuilder,
    ) -> ToolBuilder {
        let name = self.id().map_or_else(|| tool_name(&format!("{} {}", self.method, self.path)), tool_name);
        let base = base_path.map_or_else(|| self.server_path(), str::to_owned);
        // aide writes a wildcard as `{name+}`. The app's own route says which parameters are wildcards.
        let route = format!("{} {base}{}", self.method.to_ascii_uppercase(), self.path.replace("+}", "}"));
        let mut tool = Tool::request(name, route).tags(self.tags());

        let [summary, description] =
            ["summary", "description"].map(|key| self.own[key].as_str().map(str::trim).filter(|text| !text.is_empty()));
        tool.title = summary.and_then(|summary| summary.lines().next()).map(str::to_owned);
        tool.description = match (summary, description) {
            (Some(summary), Some(more)) if !more.starts_with(summary) => Some(format!("{summary}\n\n{more}")),
            _ => description.or(summary).map(str::to_owned),
        };
        tool.nest_body_on_clash = true;

        let mut tool = adjust(tool);
        parameters::declare(self, credentials, &mut tool.inputs);
        if let Err(problem) = body::declare(self, &mut tool.inputs) {
            tool.inputs.problems.push(problem);
        }
        tool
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

/// Ids such as `repos/get` and `List pets` are common, and no host takes them as names.
fn tool_name(id: &str) -> String {
    let words = id.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
