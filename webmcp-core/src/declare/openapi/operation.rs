//! Finds a document's operations.

use serde_json::Value;

use super::node::{Node, is_spelling};
use crate::http::path::tidy_path;

const METHODS: [&str; 9] = [
    "get", "put", "post", "delete", "options", "head", "patch", "trace", "query",
];

pub(super) struct Operation<'a> {
    /// The path item, whose parameters and servers the operation inherits.
    pub(super) item: Node<'a>,
    pub(super) own: Node<'a>,
    pub(super) method: String,
    pub(super) path: &'a str,
}

/// An operation or a whole path that cannot be read.
#[derive(Debug)]
pub(super) struct Unreadable {
    /// The route of the operation, or only the path if the whole path item is unreadable.
    pub(super) route: String,
    pub(super) cause: String,
}

/// The information needed to select an operation and to find its route.
#[derive(Debug)]
pub(super) struct OperationSummary {
    pub(super) id: Option<String>,
    pub(super) method: String,
    pub(super) path: String,
    server_path: String,
    pub(super) tags: Vec<String>,
    pub(super) summary: Option<String>,
    pub(super) description: Option<String>,
    pub(super) is_deprecated: bool,
}

/// Returns the readable operations, and the unreadable entries that may contain more operations.
pub(super) fn operations<'a>(
    root: &Node<'a>,
) -> Result<(Vec<Operation<'a>>, Vec<Unreadable>), String> {
    if let Some((_, path)) = root.members().find(|(key, _)| key.starts_with('/')) {
        return Err(path.error("stands outside `paths`; move it there"));
    }
    let (mut all, mut unreadable) = (Vec::new(), Vec::new());
    for (path, item) in root
        .object("paths")?
        .members()
        .filter(|(path, item)| !path.starts_with("x-") && !item.value.is_null())
    {
        let found = root
            .follow(item)
            .and_then(Node::expect_object)
            .and_then(|item| Ok((methods(&item)?, item)));
        match found {
            Ok((methods, item)) => {
                for (method, own) in methods {
                    match own.and_then(Node::expect_object) {
                        Ok(own) => all.push(Operation {
                            item: item.clone(),
                            own,
                            method,
                            path,
                        }),
                        Err(cause) => unreadable.push(Unreadable {
                            route: format!("{method} {path}"),
                            cause,
                        }),
                    }
                }
            }
            Err(cause) => unreadable.push(Unreadable {
                route: path.to_owned(),
                cause,
            }),
        }
    }
    Ok((all, unreadable))
}

type Methods<'a> = Vec<(String, Result<Node<'a>, String>)>;

fn methods<'a>(item: &Node<'a>) -> Result<Methods<'a>, String> {
    if let Some(stray) = stray_input(item, &["parameters"]) {
        return Err(stray);
    }
    let usual = METHODS
        .into_iter()
        .filter_map(|method| Some((method, item.written(method)?)));
    let further = item.object("additionalOperations")?;
    // Serialisers write null for a method that is not served.
    let all = usual
        .chain(further.members())
        .filter(|(_, own)| !own.value.is_null());
    Ok(all
        .map(|(method, own)| (method.to_ascii_uppercase(), item.follow(own)))
        .collect())
}

/// Returns an error if `node` has a field that is not in `expected` but looks like parameters or a
/// request body. Such a field is misspelled or wrongly indented.
pub(super) fn stray_input(node: &Node<'_>, expected: &[&str]) -> Option<String> {
    let is_parameter = |item: &Value| {
        item.get("in").is_some()
            || item["$ref"]
                .as_str()
                .is_some_and(|to| to.contains("/parameters/"))
    };
    let (_, stray) = node.members().find(|(key, found)| {
        let is_body =
            (*key == "content" && found.value.is_object()) || found.value["content"].is_object();
        let is_input = is_body
            || found
                .value
                .as_array()
                .is_some_and(|items| items.iter().any(is_parameter));
        is_input
            && !key.starts_with("x-")
            && !key.starts_with("response")
            && !expected
                .iter()
                .chain(&METHODS)
                .any(|name| is_spelling(key, name))
    })?;
    Some(stray.error(
        "looks like an input, but none can stand there; correct its name or its indentation",
    ))
}

impl Operation<'_> {
    pub(super) fn heading(&self, root: &Node<'_>) -> OperationSummary {
        let text = |name| self.own.text(name).map(str::to_owned);
        let tags = self.own.list("tags").unwrap_or_default();
        let tags = tags
            .iter()
            .filter_map(|tag| tag.value().as_str())
            .chain(self.own.text("tags"));
        OperationSummary {
            id: text("operationId"),
            method: self.method.clone(),
            path: self.path.to_owned(),
            server_path: self.server_path(root),
            tags: tags.map(str::to_owned).collect(),
            summary: text("summary"),
            description: text("description"),
            is_deprecated: self.own.flag("deprecated") == Ok(Some(true)),
        }
    }

    /// Returns the path of the nearest `servers` entry, with each variable set to its default.
    fn server_path(&self, root: &Node<'_>) -> String {
        let mut servers = [&self.own, &self.item, root]
            .into_iter()
            .filter_map(|level| level.list("servers").ok());
        let Some(server) = servers.find_map(|servers| servers.into_iter().next()) else {
            return String::new();
        };
        let mut url = server.text("url").unwrap_or_default().to_owned();
        for (name, variable) in server.get("variables").iter().flat_map(Node::members) {
            let default = &variable.value["default"];
            let number = default.as_number().map(ToString::to_string);
            url = url.replace(
                &format!("{{{name}}}"),
                default.as_str().or(number.as_deref()).unwrap_or_default(),
            );
        }
        tidy_path(match url.split_once("//") {
            Some((_, rest)) => rest.split_once('/').map_or("", |(_, path)| path),
            None => url.trim_start_matches('.'),
        })
    }
}

impl OperationSummary {
    pub(super) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Returns the route as the app serves it, including the base path.
    pub(super) fn full_route(&self, base_path: Option<&str>) -> String {
        // A URL fragment is not part of the route. Documents add one to give a route several
        // operations.
        let path = self.path.split('#').next().unwrap_or_default();
        // aide writes a wildcard as `{name+}`. The app's own route says which parameters are
        // wildcards.
        format!(
            "{} {}{}",
            self.method,
            base_path.unwrap_or(&self.server_path),
            path.replace("+}", "}")
        )
    }
}
