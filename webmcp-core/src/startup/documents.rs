//! Builds the tools of OpenAPI documents once per process, and shares them between workers.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::collect::{MountedHandler, ToolCollector};
use super::drift::{self, Drift, RecordedRoute};
use super::route_choice::{DocumentedRoutes, parse_route};
use super::routes::Routes;
use super::settings::Settings;
use crate::catalogue::CatalogueEntry;
use crate::declare;
use crate::declare::openapi::{
    CallerCredentials, DocumentIndex, SelectedOperation, Selection, SelectionReport,
};
use crate::declare::worker_cache::{Cached, WorkerCache};
use crate::error::Problem;
use crate::tool::Tool;

/// For each selected operation, either its tool and warnings, or its errors.
type BuiltTools = Vec<Result<(Tool, Vec<Problem>), Vec<Problem>>>;

/// The cache entries of a document. An app holds them so that workers that start later can reuse
/// them.
#[derive(Debug)]
pub(crate) struct DocumentCache {
    _contents: Cached<Result<DocumentIndex, String>>,
    _tools: Cached<BuiltTools>,
}

impl<R: Routes> ToolCollector<'_, R> {
    /// Like [`add_all`](Self::add_all), but also adds the tools of the OpenAPI documents.
    ///
    /// `recorded` has the routes of the handlers that are not annotated.
    pub(super) fn add_with_documents(
        &mut self,
        handlers: Vec<MountedHandler>,
        mut recorded: Vec<RecordedRoute>,
        settings: &mut Settings,
    ) -> Vec<DocumentCache> {
        let documents = std::mem::take(&mut settings.documents);
        let readings: Vec<_> = documents.iter().map(Selection::new).collect();
        let mut documented = DocumentedRoutes::new();
        for (id, route) in readings.iter().flat_map(Selection::routes) {
            documented
                .entry(id.to_owned())
                .or_default()
                .extend(parse_route(&route).ok());
        }
        self.add_all(handlers.clone(), settings, &documented);
        recorded.extend(handlers.into_iter().map(
            |MountedHandler {
                 descriptor,
                 method,
                 template,
             }| {
                let id = self
                    .operation_ids
                    .get(descriptor.handler_name())
                    .map_or(descriptor.function_name(), String::as_str);
                RecordedRoute {
                    id: id.to_owned(),
                    method,
                    template,
                }
            },
        ));
        let drifts = drift::find(&documented, &recorded);
        self.catalogue
            .warnings
            .extend(drifts.iter().map(|drift| Problem::of_app(&drift.message)));
        let supplied = CallerCredentials {
            credentials: settings.credentials,
            api_key_headers: &settings.api_key_headers,
        };
        readings
            .into_iter()
            .map(|reading| self.add_document(reading, supplied, &drifts))
            .collect()
    }

    fn add_document(
        &mut self,
        reading: Selection<'_>,
        supplied: CallerCredentials<'_>,
        drifts: &[Drift],
    ) -> DocumentCache {
        static BUILT: WorkerCache<BuiltTools> = WorkerCache::new();
        let mut report = SelectionReport::default();
        let mut routed = Vec::new();
        for mut selected in reading.select(&mut report) {
            self.apply_settings(&mut selected.tool);
            match self.locate(&mut selected.tool) {
                Ok((method, template)) => {
                    let id = reading.id_of(&selected);
                    let is_own = |drift: &&Drift| {
                        Some(&*drift.id) == id
                            && drift.method == method
                            && drift.shape == template.shape()
                    };
                    match drifts.iter().find(is_own) {
                        // The tool would describe one handler and call another.
                        Some(drift) => report.add(
                            [Problem::of_tool(&selected.tool.name, &drift.message)],
                            selected.may_skip,
                        ),
                        None => routed.push((selected, (method, template))),
                    }
                }
                Err(found) => report.add(found, selected.may_skip),
            }
        }

        // The app's `operation_with` closures have already run, so hashing the builders covers
        // everything that the tools depend on.
        let mut hasher = DefaultHasher::new();
        (reading.digest(), supplied, self.framework, &routed).hash(&mut hasher);
        let listings: Vec<_> = routed
            .iter()
            .map(|(SelectedOperation { may_skip, .. }, (method, template))| {
                (
                    *may_skip,
                    self.routes.middleware_beyond_list(method, template.route()),
                )
            })
            .collect();
        let contents = reading.contents.clone();
        let built = BUILT.get_or_make(hasher.finish(), || {
            reading.complete(routed.iter_mut().map(|(selected, _)| selected), supplied);
            let built =
                routed
                    .into_iter()
                    .map(|(SelectedOperation { tool, .. }, (method, template))| {
                        let warnings = declare::warnings(&tool);
                        Ok((
                            declare::compile_request(tool, &method, template, &self.framework)?,
                            warnings,
                        ))
                    });
            built.collect()
        });

        for ((may_skip, layers), outcome) in listings.into_iter().zip(built.iter().cloned()) {
            match outcome {
                Ok((tool, warnings)) => self.list(
                    CatalogueEntry {
                        layers,
                        ..CatalogueEntry::new(tool)
                    },
                    warnings,
                ),
                Err(found) => report.add(found, may_skip),
            }
        }
        self.errors.append(&mut report.errors);
        self.catalogue.skipped.append(&mut report.skipped);
        self.catalogue.warnings.append(&mut report.warnings);
        DocumentCache {
            _contents: contents,
            _tools: built,
        }
    }
}
