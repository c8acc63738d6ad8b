//! Analyses, at start-up, the scopes that contain tools.

use std::collections::{HashMap, HashSet};

use actix_web::dev::ResourceDef;
use webmcp_core::adapter::{Middleware, Routes, Template};

use crate::path_filter::{covers, matches_all, overlap};
use crate::route_map::{Entry, RouteMap, ScopeId};

/// A scope that was made with this crate's `web::scope`, so its guards and middleware are known.
pub(crate) struct OwnScope {
    pub(crate) marker: String,
    pub(crate) has_middleware: bool,
}

/// The app's routes, with what our services recorded about them.
pub(crate) struct AppRoutes<'a> {
    pub(crate) map: &'a RouteMap,
    /// The scope that `WebMcp` is registered in.
    pub(crate) list_scope: Option<ScopeId>,
    pub(crate) own_scopes: HashMap<ScopeId, OwnScope>,
    /// The scope of each annotated handler's route, by its method and full path.
    pub(crate) route_scopes: HashMap<(String, String), Option<ScopeId>>,
    /// The methods and full paths of the annotated handlers that have middleware of their own.
    pub(crate) wrapped_routes: HashSet<(String, String)>,
    /// The methods of the recorded routes with parameters, by their full path. `None` is any method.
    pub(crate) known_methods: HashMap<String, Vec<Option<String>>>,
    /// The resources that have parameters, with their positions.
    with_parameters: Vec<(usize, &'a Entry)>,
}

impl<'a> AppRoutes<'a> {
    pub(crate) fn new(map: &'a RouteMap) -> Self {
        Self {
            map,
            list_scope: None,
            own_scopes: HashMap::new(),
            route_scopes: HashMap::new(),
            wrapped_routes: HashSet::new(),
            known_methods: HashMap::new(),
            with_parameters: map
                .entries
                .iter()
                .enumerate()
                .filter(|(_, entry)| {
                    !entry.is_scope
                        && entry.template.source().contains('{')
                        && entry
                            .name
                            .as_deref()
                            .is_none_or(|name| !name.starts_with("webmcp-"))
                })
                .collect(),
        }
    }

    /// Returns the resources that may be a tool's route. There can be several, because the route
    /// map does not include methods.
    fn resources_of(&self, method: &str, path: &Template) -> Vec<&'a Entry> {
        let known_scope = self
            .route_scopes
            .get(&(method.to_owned(), path.source().to_owned()));
        let pattern = path.pattern();
        let is_candidate = |entry: &&Entry| {
            entry.template.pattern() == pattern
                && known_scope.is_none_or(|scope| *scope == entry.parent)
        };
        self.map.with_shape(path).filter(is_candidate).collect()
    }

    /// Returns the marker names of the scopes that contain a tool's route and were made with our
    /// `web::scope`.
    pub(crate) fn own_scopes_around(&self, method: &str, path: &Template) -> Vec<String> {
        // Use the last candidate, because a call that fails an earlier candidate's guards may still
        // reach a later one.
        let innermost = self
            .resources_of(method, path)
            .last()
            .and_then(|entry| entry.parent);
        let own_scopes = self
            .map
            .enclosing(innermost)
            .filter_map(|scope| self.own_scopes.get(&scope));
        own_scopes.map(|scope| scope.marker.clone()).collect()
    }

    /// Returns each route that is under the prefix of an earlier scope but outside that scope,
    /// paired with the scope. Such a route is reached only when a guard on the scope fails.
    pub(crate) fn shadowed_routes(&self) -> Vec<(&'a Entry, ScopeId)> {
        let patterns: Vec<String> = self
            .map
            .entries
            .iter()
            .map(|entry| entry.template.pattern())
            .collect();
        let mut shadowed = Vec::new();
        for (id, scope) in self.map.scopes.iter().enumerate() {
            for (entry, pattern) in self.map.entries.iter().zip(&patterns).skip(scope.holds.end) {
                if !entry.is_scope && is_under(pattern, &scope.pattern) {
                    shadowed.push((entry, id));
                }
            }
        }
        shadowed
    }

    /// Returns an error message if an earlier route has all of a tool's paths, and may have its method.
    pub(crate) fn covering_rival(&self, method: &str, path: &Template) -> Option<String> {
        let own = *self.resources_of(method, path).last()?;
        let rivals = self
            .with_parameters
            .iter()
            .filter(|(_, entry)| covers(&entry.template, path));
        let earlier: Vec<_> = rivals
            .filter(|(position, _)| {
                !self.map.entries[..*position]
                    .iter()
                    .any(|entry| std::ptr::eq(entry, own))
            })
            .collect();
        for (_, rival) in &earlier {
            let source = rival.template.source();
            let count = self
                .with_parameters
                .iter()
                .filter(|(_, other)| other.template.source() == source)
                .count();
            let known = self
                .known_methods
                .get(source)
                .map_or(&[][..], Vec::as_slice);
            let is_harmless =
                |other: &Option<String>| other.as_ref().is_some_and(|other| other != method);
            if known.len() < count || !known.iter().all(is_harmless) {
                return Some(format!(
                    "the earlier route `{source}` has all of its paths, and would run in its place if it takes {method} too; \
                     register the tool's route first. If `{source}` has another method, register it with `webmcp_actix::web`, \
                     so that start-up can see this"
                ));
            }
        }
        None
    }

    /// Returns an error message if another handler could run instead of the tool's handler,
    /// depending on a scope's guard.
    pub(crate) fn rival_in_other_scope(
        &self,
        method: &str,
        path: &Template,
        shadowed: &[(&Entry, ScopeId)],
    ) -> Option<String> {
        let resources = self.resources_of(method, path);
        for &(later, id) in shadowed {
            let scope = &self.map.scopes[id];
            let is_inside = resources
                .iter()
                .any(|own| self.map.enclosing(own.parent).any(|outer| outer == id));
            // A scope made with our `web::scope` is safe, because it rejects the calls that fail
            // its guard.
            if is_inside && !self.own_scopes.contains_key(&id) && overlap(path, &later.template) {
                return Some(format!(
                    "if a guard on the scope \"{}\" fails, the later route `{}` would run in its place; make that \
                     scope with `webmcp_actix::web::scope`, or move the other route into it",
                    scope.prefix,
                    later.template.source()
                ));
            }
            if !is_inside && resources.iter().any(|own| std::ptr::eq(*own, later)) {
                let mut earlier = self.map.entries[scope.holds.clone()].iter();
                if let Some(rival) =
                    earlier.find(|entry| !entry.is_scope && overlap(path, &entry.template))
                {
                    return Some(format!(
                        "the route `{}` in the earlier scope \"{}\" would run in its place; register the tool's \
                         route first, or move it into that scope",
                        rival.template.source(),
                        scope.prefix
                    ));
                }
            }
        }
        None
    }
}

/// Returns true if every path of the route `pattern` starts with a path of the scope `prefix`.
fn is_under(pattern: &str, prefix: &str) -> bool {
    let is_bare_parameter = |segment: &str| {
        segment.starts_with('{') && segment.ends_with('}') && !segment.contains(':')
    };
    let mut segments = pattern.split('/');
    prefix.split('/').all(|wanted| {
        segments.next().is_some_and(|segment| {
            segment == wanted || (is_bare_parameter(wanted) && !segment.is_empty())
        })
    })
}

impl Routes for AppRoutes<'_> {
    /// Ignores the method. Actix implements methods as guards, which the route map does not
    /// include.
    fn locate(&self, _method: &str, path: &Template) -> Option<Template> {
        let mut routes = self.map.with_shape(path).map(|entry| &entry.template);
        if let Some(exact) = routes.clone().find(|route| route.source() == path.source()) {
            return Some(exact.clone());
        }
        // Routes with the same shape may have different regexes. In that case only the exact match
        // above can choose between them.
        let first = routes.next()?;
        routes
            .all(|other| other.pattern() == first.pattern())
            .then(|| first.clone())
    }

    fn covering(&self, method: &str, path: &Template) -> Option<Template> {
        let may_have_method = |route: &Template| {
            let known = self.known_methods.get(route.source());
            known.is_none_or(|known| {
                known
                    .iter()
                    .any(|own| own.as_ref().is_none_or(|own| own == method))
            })
        };
        let mut routes = self
            .with_parameters
            .iter()
            .map(|(_, entry)| &entry.template);
        routes
            .find(|route| matches_all(route, path) && may_have_method(route))
            .cloned()
    }

    fn paths(&self) -> Vec<Template> {
        self.map
            .entries
            .iter()
            .map(|entry| entry.template.clone())
            .collect()
    }

    fn taking(&self, path: &str) -> Option<Template> {
        let path = Template::parse(path).ok()?;
        let resources = self.map.entries.iter().filter(|entry| !entry.is_scope);
        resources
            .map(|entry| &entry.template)
            .filter(|route| route.source() != path.source() && overlap(&path, route))
            .find(|route| ResourceDef::new(route.source()).is_match(path.source()))
            .cloned()
    }

    fn middleware_beyond_list(&self, method: &str, path: &Template) -> Vec<Middleware> {
        let mut found = Vec::new();
        if self
            .wrapped_routes
            .contains(&(method.to_owned(), path.source().to_owned()))
        {
            found.push(Middleware::Layer("wrap"));
        }
        for scope in self
            .resources_of(method, path)
            .into_iter()
            .flat_map(|entry| self.map.enclosing(entry.parent))
        {
            let holds_list = self
                .map
                .enclosing(self.list_scope)
                .any(|outer| outer == scope);
            let may_have_middleware = self
                .own_scopes
                .get(&scope)
                .is_none_or(|own| own.has_middleware);
            let middleware = Middleware::Scope(self.map.scopes[scope].prefix.clone());
            if may_have_middleware && !holds_list && !found.contains(&middleware) {
                found.push(middleware);
            }
        }
        found
    }
}
