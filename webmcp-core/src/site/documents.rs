//! Builds the tools of OpenAPI documents, once for all of a process's workers.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::catalogue::Listed;
use super::collect::{Collector, Documented, Mounted};
use super::route_choice::parse_route;
use super::routes::Routes;
use super::settings::Settings;
use crate::declare::openapi::{Contents, Faults, Reading, Selected, Supplied};
use crate::declare::worker_cache::{Memo, Remembered};
use crate::error::Problem;
use crate::tool::Tool;

/// Each selected operation's tool with the doubts about it, or what is wrong.
type Built = Vec<Result<(Tool, Vec<Problem>), Vec<Problem>>>;

/// What an app holds so that the next worker to start finds it.
#[derive(Debug)]
pub(crate) struct Kept {
    _contents: Remembered<Result<Contents, String>>,
    _tools: Remembered<Built>,
}

impl<R: Routes> Collector<'_, R> {
    /// Does what [`add_all`](Self::add_all) does, and adds the documents' tools.
    pub(super) fn add_with_documents(&mut self, handlers: Vec<Mounted>, settings: &mut Settings) -> Vec<Kept> {
        let documents = std::mem::take(&mut settings.documents);
        let readings: Vec<_> = documents.iter().map(Reading::new).collect();
        let mut documented = Documented::new();
        for (id, route) in readings.iter().filter(|_| !settings.discovered.is_empty()).flat_map(Reading::routes) {
            documented.entry(id.to_owned()).or_default().extend(parse_route(&route).ok());
        }
        self.add_all(handlers, settings, documented);
        let supplied = Supplied { credentials: settings.credentials, api_key_headers: &settings.api_key_headers };
        readings.into_iter().map(|reading| self.add_document(reading, supplied)).collect()
    }

    fn add_document(&mut self, reading: Reading<'_>, supplied: Supplied<'_>) -> Kept {
        static BUILT: Memo<Built> = Memo::new();
        let mut faults = Faults::default();
        let mut routed = Vec::new();
        for mut selected in reading.select(&mut faults) {
            selected.tool.shaping.inherit(&self.shaping);
            match self.locate(&mut selected.tool) {
                Ok(route) => routed.push((selected, route)),
                Err(problems) => faults.add(problems, selected.may_skip),
            }
        }

        // The app's closures have run by now, so the builders hold all that the tools depend on.
        let mut hasher = DefaultHasher::new();
        (reading.digest(), supplied, self.framework, &routed).hash(&mut hasher);
        let listings: Vec<_> = routed
            .iter()
            .map(|(Selected { may_skip, .. }, (method, template))| {
                (*may_skip, self.routes.middleware_beyond_list(method, template))
            })
            .collect();
        let contents = reading.contents.clone();
        let built = BUILT.get_or_make(hasher.finish(), || {
            reading.complete(routed.iter_mut().map(|(selected, _)| selected), supplied);
            let built = routed.into_iter().map(|(Selected { tool, .. }, (method, template))| {
                let doubts = tool.doubts();
                Ok((tool.build_request(&method, template, &self.framework)?, doubts))
            });
            built.collect()
        });

        for ((may_skip, layers), outcome) in listings.into_iter().zip(built.iter().cloned()) {
            match outcome {
                Ok((tool, doubts)) => self.list(Listed { layers, ..Listed::new(tool) }, doubts),
                Err(problems) => faults.add(problems, may_skip),
            }
        }
        self.problems.append(&mut faults.problems);
        self.catalogue.skipped.append(&mut faults.skipped);
        self.catalogue.warnings.append(&mut faults.warnings);
        Kept { _contents: contents, _tools: built }
    }
}
