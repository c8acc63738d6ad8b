//! Looks up an app's routes by sending probe requests, which stop as soon as they are routed.

use std::collections::HashMap;

use webmcp_core::adapter::{Middleware, Routes, Template};

use crate::confine::App;
use crate::layers::AppliedLayer;
use crate::record::{Record, RecordKind};

/// Answers the core's questions about the routes of the finished app.
pub(crate) struct RouteMap<'a> {
    app: &'a App,
    routes: HashMap<&'a str, Vec<&'a Record>>,
    foreign: Vec<&'a Record>,
    list_layers: &'a [AppliedLayer],
}

impl<'a> RouteMap<'a> {
    pub(crate) fn new(app: &'a App, records: &'a [Record]) -> Self {
        let mut map = Self {
            app,
            routes: HashMap::new(),
            foreign: Vec::new(),
            list_layers: &[],
        };
        for record in records {
            match record.what {
                RecordKind::Route { .. } => {
                    map.routes.entry(&record.path).or_default().push(record);
                }
                RecordKind::Foreign => map.foreign.push(record),
                RecordKind::Mount(_) => map.list_layers = &record.layers,
                RecordKind::Problem(_) => {}
            }
        }
        map
    }

    fn probe(&self, method: &str, path: &str) -> Option<Template> {
        let (matched, _) = self
            .app
            .probe(method, path)
            .filter(|(_, has_method)| *has_method)?;
        Template::parse(matched.as_str()).ok()
    }
}

impl Routes for RouteMap<'_> {
    fn locate(&self, method: &str, path: &Template) -> Option<Template> {
        // Fill a wildcard with many segments, so that the probe misses any more specific route that
        // matches only some of the wildcard's paths.
        self.probe(method, &path.sample(16))
            .filter(|matched| matched.shape() == path.shape())
    }

    fn covering(&self, method: &str, path: &Template) -> Option<Template> {
        self.probe(method, &path.sample(16))
    }

    fn paths(&self) -> Vec<Template> {
        self.routes
            .keys()
            .filter_map(|path| Template::parse(path).ok())
            .collect()
    }

    fn taking(&self, path: &str) -> Option<Template> {
        // The path itself would find webmcp's own route. If another route matches the path with one
        // segment changed, that segment is a parameter, so the route matches the path too.
        let segments: Vec<_> = path.split('/').collect();
        (1..segments.len()).find_map(|index| {
            let mut changed = segments.clone();
            changed[index] = "~webmcp";
            let mut methods = ["GET", "POST", "PUT", "PATCH", "DELETE"].into_iter();
            methods.find_map(|method| self.probe(method, &changed.join("/")))
        })
    }

    fn middleware_beyond_list(&self, method: &str, path: &Template) -> Vec<Middleware> {
        let serves = |record: &&&Record| matches!(&record.what, RecordKind::Route { methods, .. } if methods.contains(&method));
        let own = self
            .routes
            .get(path.source())
            .and_then(|records| records.iter().find(serves));
        let around = self
            .foreign
            .iter()
            .filter(|record| path.source().starts_with(&record.path));
        let layers = own
            .or_else(|| around.max_by_key(|record| record.path.len()))
            .into_iter()
            .flat_map(|record| &record.layers);
        let beyond_list =
            layers.filter(|layer| !self.list_layers.iter().any(|other| layer.is_same_as(other)));
        beyond_list
            .map(|layer| Middleware::Layer(layer.type_name))
            .collect()
    }
}
