//! Selects a document's operations at start-up, and then reads the inputs of the selected
//! operations.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::node::Node;
use super::operation::{OperationSummary, Unreadable, operations, stray_input};
use super::parameters::CallerCredentials;
use super::schemas::Schemas;
use super::{OpenApi, body, parameters, tool};
use crate::declare::ToolBuilder;
use crate::declare::worker_cache::{Cached, WorkerCache};
use crate::error::Problem;

pub(crate) struct Selection<'a> {
    api: &'a OpenApi,
    /// The parsed document. It is never parsed if another worker has already cached the results.
    tree: OnceCell<Result<Value, String>>,
    pub(crate) contents: Cached<Result<DocumentIndex, String>>,
}

#[derive(Debug)]
pub(crate) struct DocumentIndex {
    headings: Vec<OperationSummary>,
    unreadable: Vec<Unreadable>,
}

/// An operation that was selected to become a tool.
#[derive(Debug, Hash)]
pub(crate) struct SelectedOperation {
    pub(crate) tool: ToolBuilder,
    pub(crate) may_skip: bool,
    position: usize,
}

/// The errors, skipped operations and warnings of a selection.
#[derive(Default)]
pub(crate) struct SelectionReport {
    pub(crate) errors: Vec<Problem>,
    pub(crate) skipped: Vec<Problem>,
    pub(crate) warnings: Vec<Problem>,
}

impl SelectionReport {
    pub(crate) fn add(&mut self, errors: impl IntoIterator<Item = Problem>, may_skip: bool) {
        if may_skip {
            &mut self.skipped
        } else {
            &mut self.errors
        }
        .extend(errors);
    }
}

impl<'a> Selection<'a> {
    pub(crate) fn new(api: &'a OpenApi) -> Self {
        static CONTENTS: WorkerCache<Result<DocumentIndex, String>> = WorkerCache::new();
        let tree = OnceCell::new();
        let contents = CONTENTS.get_or_make(api.source.digest, || {
            let root = Node::root(tree.get_or_init(|| api.source.parse()).as_ref()?);
            let (all, unreadable) =
                operations(&root).map_err(|cause| format!("in the OpenAPI document, {cause}"))?;
            Ok(DocumentIndex {
                headings: all
                    .iter()
                    .map(|operation| operation.heading(&root))
                    .collect(),
                unreadable,
            })
        });
        Self {
            api,
            tree,
            contents,
        }
    }

    pub(crate) fn digest(&self) -> u64 {
        self.api.source.digest
    }

    /// Returns the id and the route of every operation that has an id, whether or not it is
    /// selected.
    pub(crate) fn routes(&self) -> impl Iterator<Item = (&str, String)> {
        let headings = self.contents.iter().flat_map(|contents| &contents.headings);
        headings.filter_map(|heading| {
            Some((
                heading.id.as_deref()?,
                heading.full_route(self.api.base_path.as_deref()),
            ))
        })
    }

    pub(crate) fn id_of(&self, selected: &SelectedOperation) -> Option<&str> {
        let contents = self.contents.iter().next()?;
        contents.headings[selected.position].id.as_deref()
    }

    /// Returns a builder for each selected operation, with the app's adjustments applied but no
    /// inputs yet.
    pub(crate) fn select(&self, report: &mut SelectionReport) -> Vec<SelectedOperation> {
        let api = self.api;
        let DocumentIndex {
            headings,
            unreadable,
        } = match &*self.contents {
            Ok(contents) => contents,
            Err(cause) => {
                report.errors.push(Problem::of_app(cause));
                return Vec::new();
            }
        };
        let (mut selected, mut matched, mut names) = (Vec::new(), HashSet::new(), HashSet::new());
        for (position, heading) in headings.iter().enumerate() {
            let route = heading.route();
            let named = api
                .operations
                .iter()
                .filter(|(key, _)| heading.id.as_ref() == Some(key) || *key == route);
            let named: Vec<_> = named.collect();
            if !api.all
                && named.is_empty()
                && !api.tags.iter().any(|tag| heading.tags.contains(tag))
            {
                continue;
            }
            let mut start = tool::start(heading, api.base_path.as_deref());
            start.arguments.allows_unknown_keys = api.allows_unknown_keys;
            let subtrees = api
                .subtrees
                .iter()
                .filter(|(prefix, _)| is_under(&heading.path, prefix));
            let mut tool = subtrees
                .chain(named.iter().copied())
                .fold(start, |tool, (_, adjust)| adjust(tool));
            // A handler that serves two methods, such as GET and HEAD, often has the same id for
            // both.
            let is_twin = !names.insert((tool.name.clone(), &heading.path));
            if is_twin {
                tool.name = format!("{}_{}", tool.name, heading.method.to_lowercase());
            }
            selected.push(SelectedOperation {
                tool,
                may_skip: api.skip && named.is_empty(),
                position,
            });
            matched.extend(named.into_iter().map(|(key, _)| key));
        }

        let ids = api
            .operations
            .iter()
            .filter(|(key, _)| !matched.contains(key));
        let ids = ids.map(|(key, _)| {
            format!("the OpenAPI document has no operation `{key}`; correct the id")
        });
        let tags = api
            .tags
            .iter()
            .filter(|tag| !headings.iter().any(|heading| heading.tags.contains(tag)));
        let tags = tags.map(|tag| {
            format!("no operation in the OpenAPI document has the tag `{tag}`; correct the tag")
        });
        let prefixes = api.subtrees.iter().filter(|(prefix, _)| {
            !headings
                .iter()
                .any(|heading| is_under(&heading.path, prefix))
        });
        let prefixes = prefixes.map(|(prefix, _)| {
            format!("no operation in the OpenAPI document is under `{prefix}`; give `adjust_under` a path as the document writes it")
        });
        let unmatched: Vec<_> = ids
            .chain(tags)
            .chain(prefixes)
            .map(Problem::of_app)
            .collect();
        // An unreadable entry could contain any id or tag.
        if api.all || !api.tags.is_empty() || !unmatched.is_empty() {
            let errors = unreadable.iter().map(|Unreadable { route, cause }| {
                Problem::of_app(format!(
                    "`{route}` in the OpenAPI document gives no tool: {cause}"
                ))
            });
            report.add(errors, api.skip && unmatched.is_empty());
        }
        if headings.is_empty() && unreadable.is_empty() {
            report.warnings.push(Problem::of_app(
                "the OpenAPI document has no operations under `paths`, so it gives no tools",
            ));
        }
        report.errors.extend(unmatched);
        selected
    }

    /// Adds the parameters and the request body of each selected operation to its tool.
    pub(crate) fn complete<'s>(
        self,
        selected: impl Iterator<Item = &'s mut SelectedOperation>,
        supplied: CallerCredentials<'_>,
    ) {
        let mut selected: Vec<_> = selected.collect();
        let Ok(document) = self.tree.get_or_init(|| self.api.source.parse()) else {
            return;
        };
        let root = Node::root(document);
        let Ok((operations, _)) = operations(&root) else {
            return;
        };
        let mut schemas = Schemas::new(document);
        for SelectedOperation { tool, position, .. } in
            selected.iter_mut().map(|selected| &mut **selected)
        {
            let operation = &operations[*position];
            let errors = [
                stray_input(&operation.own, &["parameters", "requestBody"]).map_or(Ok(()), Err),
                parameters::declare(&root, operation, supplied, &mut schemas, &mut tool.inputs),
                body::declare(operation, &mut schemas, &mut tool.inputs),
            ];
            tool.inputs
                .errors
                .extend(errors.into_iter().filter_map(Result::err));
        }
        let shared = schemas.share();
        selected
            .into_iter()
            .for_each(|selected| selected.tool.inputs.shared = Some(Arc::clone(&shared)));
    }
}

fn is_under(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
