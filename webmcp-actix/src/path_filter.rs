//! Uses the route map to decide which paths can only reach a tool's route, and where the routing of
//! a call ended.

use actix_web::HttpRequest;
use actix_web::dev::{Path, ResourceDef, Url};
use actix_web::http::Uri;
use webmcp_core::adapter::{Site, Template};

use crate::route_map::{Entry, RouteMap};

/// Matches the paths that can only reach one tool's route.
pub(crate) struct PathFilter {
    own: ResourceDef,
    /// The earlier routes and scopes that match some of the tool's paths.
    rivals: Vec<ResourceDef>,
    /// The routes and scopes in which another handler may run, if routing ends there.
    others: Vec<ResourceDef>,
}

impl PathFilter {
    /// Creates the filter for a tool's route. `resource` is the name of the tool's resource, if it
    /// is known. `reports_arrival` is true if the route has a guard that records a call's arrival.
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
        // If several entries could be the tool's route, use the last, because it has the most
        // earlier entries to check.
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

        // Once routing enters the tool's own scope, it ends on the tool's route or on an earlier
        // route. This is true only if the tool's method is known to be correct, as it is for a
        // route that records arrival.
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

    /// Returns true if `uri` matches the tool's route, and no earlier route could match it.
    pub(crate) fn admits(&self, uri: &Uri, template: &Template) -> bool {
        let url = Url::new(uri.clone());
        let path = url.path();
        // `NormalizePath` would merge empty segments, which would turn this path into a different
        // path.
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

    /// Returns true if routing stopped at a point where only middleware can have responded. `sent`
    /// is the path that the call was sent to.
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

/// The app's routes and scopes that have a fixed segment where the mount has its tenant.
pub(crate) struct TakenPaths(Vec<ResourceDef>);

impl TakenPaths {
    pub(crate) fn new(site: &Site, map: &RouteMap) -> Self {
        let entries = map
            .entries
            .iter()
            .filter(|entry| site.yields_to(entry.template.source()));
        let definition = |entry: &Entry| {
            if entry.is_scope {
                ResourceDef::prefix(entry.template.pattern())
            } else {
                ResourceDef::new(entry.template.pattern())
            }
        };
        Self(entries.map(definition).collect())
    }

    /// Returns true if a path is the app's, also after `NormalizePath` has trimmed it.
    pub(crate) fn contains(&self, uri: &Uri) -> bool {
        !self.0.is_empty() && {
            let url = Url::new(uri.clone());
            let paths = [url.path(), url.path().trim_end_matches('/')];
            self.0
                .iter()
                .any(|route| paths.iter().any(|path| route.is_match(path)))
        }
    }
}

/// Returns true if either route matches a sample path of the other route.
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

/// Returns true if `route` is another route than `other`, and matches all of its paths. A call is checked
/// against an earlier route with a regex, so such a route does not count.
pub(crate) fn covers(route: &Template, other: &Template) -> bool {
    // This rules out nearly every pair, without compiling a regex.
    let (source, other_source) = (route.source(), other.source());
    let has_same_length = source.split('/').count() == other_source.split('/').count();
    let mut pairs = source.split('/').zip(other_source.split('/'));
    if !pairs.all(|(own, other)| own == other || own.contains('{'))
        || !(has_same_length || source.contains('*'))
    {
        return false;
    }
    let pattern = route.pattern();
    let has_regex = pattern.replace(":.*}", "}").contains(':');
    pattern != other.pattern() && !has_regex && matches_all(route, other)
}

/// Returns true if `route` matches the sample paths of `other`.
pub(crate) fn matches_all(route: &Template, other: &Template) -> bool {
    may_overlap(&route.pattern(), &other.pattern()) && {
        let route = ResourceDef::new(route.pattern());
        samples(other)
            .iter()
            .all(|sample| route.is_match(sample.path()))
    }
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

/// Returns the pattern of an earlier entry if that entry matches some of the tool's paths. An entry
/// that matches all of them is not a rival: start-up has checked that it cannot take the call.
fn rival(entry: &Entry, own_pattern: &str, samples: &[Url]) -> Option<ResourceDef> {
    let pattern = entry.template.pattern();
    if !may_overlap(&pattern, own_pattern)
        || pattern == own_pattern
        || (entry.is_scope && own_pattern.starts_with(&format!("{pattern}/")))
    {
        return None;
    }
    let has_regex = pattern.replace(":.*}", "}").contains(':');
    let rival = if entry.is_scope {
        ResourceDef::prefix(pattern)
    } else {
        ResourceDef::new(pattern)
    };
    (has_regex || !samples.iter().all(|sample| rival.is_match(sample.path()))).then_some(rival)
}

/// Returns false if the fixed segments of two patterns show that they cannot overlap. This rules
/// out most pairs, so that each call is checked against only a few regexes.
fn may_overlap(one: &str, other: &str) -> bool {
    // A regex may match several segments, so the segments after it cannot be compared by position.
    let mut pairs = one
        .split('/')
        .zip(other.split('/'))
        .take_while(|(a, b)| !a.contains(':') && !b.contains(':'));
    pairs.all(|(a, b)| a == b || a.contains('{') || b.contains('{'))
}
