//! Decides from the route map which paths lead only to a tool's route, and where a call's routing ended.

use actix_web::HttpRequest;
use actix_web::dev::{Path, ResourceDef, Url};
use actix_web::http::Uri;
use webmcp_core::adapter::Template;

use crate::route_map::{Entry, RouteMap};

/// The paths that can only lead to one tool's route.
pub(crate) struct PathFilter {
    own: ResourceDef,
    /// The earlier routes and scopes that take some of the tool's paths.
    rivals: Vec<ResourceDef>,
    /// The routes and scopes in which another handler may run, if routing ends there.
    others: Vec<ResourceDef>,
}

impl PathFilter {
    /// `resource` is the name of the tool's resource, if that is known. `reports_arrival` says whether the tool's
    /// route tells a call that it has arrived.
    pub(crate) fn new(
        template: &Template,
        resource: Option<&str>,
        reports_arrival: bool,
        map: &RouteMap,
    ) -> Self {
        let pattern = template.pattern();
        let is_own = |entry: &Entry| {
            !entry.is_scope
                && resource.is_none_or(|name| entry.name.as_deref() == Some(name))
                && entry.template.pattern() == pattern
        };
        // Of the entries that could be the tool's own, the last has the most before it.
        let own = map.entries.iter().rposition(is_own).unwrap_or(0);
        let earlier = if template.source().contains('{') {
            &map.entries[..own]
        } else {
            &[]
        };
        let samples = samples(template);
        let rivals = earlier
            .iter()
            .filter_map(|entry| rival(entry, &pattern, &samples))
            .collect();

        // Once routing is in the tool's own scope, it ends on the tool's route or on an earlier one. That holds only
        // if the method is known to be right, which it is for a route that reports arrival.
        let home = map
            .entries
            .get(own)
            .and_then(|entry| entry.parent)
            .filter(|_| reports_arrival);
        let end = home.map_or(map.entries.len(), |home| map.scopes[home].holds.end);
        let out_of_reach = if reports_arrival { own..end } else { 0..0 };
        let mut others = Vec::new();
        for (position, entry) in map.entries.iter().enumerate() {
            if !entry.is_scope && !out_of_reach.contains(&position) {
                others.push(entry.template.pattern());
            }
        }
        for (id, scope) in map.scopes.iter().enumerate() {
            if Some(id) != home {
                others.push(scope.pattern.clone());
            }
        }
        let others = others
            .into_iter()
            .filter(|other| may_overlap(other, &pattern))
            .map(ResourceDef::new)
            .collect();
        Self {
            own: ResourceDef::new(&pattern),
            rivals,
            others,
        }
    }

    /// Returns true if no earlier route could take a request for `uri`.
    pub(crate) fn admits(&self, uri: &Uri, template: &Template) -> bool {
        let url = Url::new(uri.clone());
        let path = url.path();
        // `NormalizePath` would merge empty segments, and so make another path of this one.
        let has_gap = path.contains("//") && !template.source().contains("//");
        !has_gap && self.own.is_match(path) && !self.rivals.iter().any(|rival| rival.is_match(path))
    }

    /// Returns true if routing ended on a resource that splits the path as the tool's route does.
    pub(crate) fn reached_own_resource(&self, request: &HttpRequest) -> bool {
        let routed = request.match_info();
        let mut expected = Path::new(routed.as_str());
        routed.unprocessed().is_empty()
            && self.own.capture_match_info(&mut expected)
            && routed
                .iter()
                .map(|(_, value)| value)
                .eq(expected.iter().map(|(_, value)| value))
    }

    /// Returns true if routing stopped where only middleware can have answered. `sent` is the call's own path.
    pub(crate) fn ran_no_handler(&self, request: &HttpRequest, sent: &str) -> bool {
        let path = request.match_info();
        let routed = path
            .as_str()
            .strip_suffix(path.unprocessed())
            .unwrap_or_default();
        let is_rewritten = request.path().trim_end_matches('/') != sent.trim_end_matches('/');
        !is_rewritten && !self.others.iter().any(|other| other.is_match(routed))
    }
}

/// Returns true if one of the two routes takes a typical path of the other.
pub(crate) fn overlap(one: &Template, other: &Template) -> bool {
    let takes = |route: &Template, paths_of: &Template| {
        let route = ResourceDef::new(route.pattern());
        samples(paths_of)
            .iter()
            .any(|sample| route.is_match(sample.path()))
    };
    let (pattern, other_pattern) = (one.pattern(), other.pattern());
    pattern == other_pattern
        || (may_overlap(&pattern, &other_pattern) && (takes(one, other) || takes(other, one)))
}

/// Returns two paths that fit `template`, with a short and a long value for any wildcard.
fn samples(template: &Template) -> [Url; 2] {
    [1, 16].map(|segments| {
        template
            .sample(segments)
            .parse()
            .map(Url::new)
            .unwrap_or_default()
    })
}

/// An earlier entry is a rival if it takes some of the tool's paths. One that takes them all must
/// differ in its method or another guard, or the tool's route could never be reached at all.
fn rival(entry: &Entry, own_pattern: &str, samples: &[Url]) -> Option<ResourceDef> {
    let pattern = entry.template.pattern();
    if !may_overlap(&pattern, own_pattern)
        || pattern == own_pattern
        || (entry.is_scope && own_pattern.starts_with(&format!("{pattern}/")))
    {
        return None;
    }
    let is_choosy = pattern.replace(":.*}", "}").contains(':');
    let rival = if entry.is_scope {
        ResourceDef::prefix(pattern)
    } else {
        ResourceDef::new(pattern)
    };
    (is_choosy || !samples.iter().all(|sample| rival.is_match(sample.path()))).then_some(rival)
}

/// Rules out most pairs by their fixed segments, so that a call meets only a few regexes.
fn may_overlap(one: &str, other: &str) -> bool {
    // A regex may span segments, after which they no longer line up.
    let mut pairs = one
        .split('/')
        .zip(other.split('/'))
        .take_while(|(a, b)| !a.contains(':') && !b.contains(':'));
    pairs.all(|(a, b)| a == b || a.contains('{') || b.contains('{'))
}
