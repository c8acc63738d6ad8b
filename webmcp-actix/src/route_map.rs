//! Lists an app's routes. This is the one place that relies on Actix's internals.
//!
//! `ResourceMap` cannot be iterated, and its `match_pattern` ignores guards, so its API does not
//! show which routes come before a tool's route. This module parses its `Debug` output instead. If
//! a later actix-web changes that output, start-up fails, because tool calls could no longer be
//! confined to their own routes.

use std::collections::HashMap;
use std::ops::Range;

use actix_web::HttpRequest;
use webmcp_core::adapter::Template;

use crate::debug_tokens::{Token, after, group, tokens};

/// The path of a marker. A marker is a named resource that never matches a request, and whose
/// position in the route map shows which scope it was registered in. The path is static, so
/// skipping a marker costs a request only one comparison.
pub(crate) const MARKER: &str = "/.webmcp-marker";

/// The name of the marker in a scope that exists only to reject tool calls. This crate adds such
/// scopes, and leaves them out of the map.
pub(crate) const REFUSING_SCOPE: &str = "webmcp-refuses";

/// The name of each resource that exists only to reject tool calls.
pub(crate) const REFUSING_RESOURCE: &str = "webmcp-refusing-resource";

/// An index into [`RouteMap::scopes`].
pub(crate) type ScopeId = usize;

/// A resource or a scope, with its full path.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) template: Template,
    pub(crate) name: Option<String>,
    pub(crate) is_scope: bool,
    /// The innermost scope that contains this entry, or `None` if the entry is directly in the app.
    pub(crate) parent: Option<ScopeId>,
}

pub(crate) struct Scope {
    /// The scope's full prefix, as the app wrote it.
    pub(crate) prefix: String,
    /// The same prefix as a [pattern](Template::pattern).
    pub(crate) pattern: String,
    /// The indices of the entries inside this scope.
    pub(crate) holds: Range<usize>,
    pub(crate) parent: Option<ScopeId>,
}

pub(crate) struct RouteMap {
    /// A request that went through the app. It provides access to the app's `ResourceMap`.
    pub(crate) request: HttpRequest,
    /// The resources and scopes, in the order in which Actix tries them.
    pub(crate) entries: Vec<Entry>,
    pub(crate) scopes: Vec<Scope>,
    /// The scope of each marker, by the marker's name.
    markers: HashMap<String, ScopeId>,
    /// The indices of the resources in `entries`, keyed by the shape of their paths.
    by_shape: HashMap<String, Vec<usize>>,
}

impl RouteMap {
    /// Reads the routes of the app that `request` came through. Returns `None` if the `Debug`
    /// output cannot be parsed.
    pub(crate) fn new(request: HttpRequest) -> Option<Self> {
        let debug = format!("{:?}", request.resource_map());
        Self::from_debug(request, &debug)
    }

    fn from_debug(request: HttpRequest, debug: &str) -> Option<Self> {
        let mut map = Self {
            request,
            entries: Vec::new(),
            scopes: Vec::new(),
            markers: HashMap::new(),
            by_shape: HashMap::new(),
        };
        let tokens = tokens(&mut debug.chars())?;
        for node in Node::read(group(&tokens, "ResourceMap")?)?.children? {
            map.add(&node, None);
        }
        Some(map)
    }

    fn add(&mut self, node: &Node<'_>, parent: Option<ScopeId>) {
        if node
            .children
            .iter()
            .flatten()
            .any(|child| child.name == Some(REFUSING_SCOPE))
        {
            return;
        }
        for pattern in &node.patterns {
            if *pattern == MARKER {
                self.markers
                    .extend(node.name.map(str::to_owned).zip(parent));
                continue;
            }
            let path = format!("{}{pattern}", self.prefix(parent));
            let template = Template::parse(&path).ok();
            if let Some(children) = &node.children {
                let id = self.scopes.len();
                let pattern = template.as_ref().map(Template::pattern).unwrap_or_default();
                self.scopes.push(Scope {
                    prefix: path,
                    pattern,
                    holds: self.entries.len()..0,
                    parent,
                });
                for child in children {
                    self.add(child, Some(id));
                }
                self.scopes[id].holds.end = self.entries.len();
            }
            // A scope is listed after its contents, because it handles the requests that none of
            // them matches.
            let Some(template) = template else { continue };
            let is_scope = node.children.is_some();
            if !is_scope {
                self.by_shape
                    .entry(template.shape())
                    .or_default()
                    .push(self.entries.len());
            }
            self.entries.push(Entry {
                template,
                name: node.name.map(str::to_owned),
                is_scope,
                parent,
            });
        }
    }

    /// Returns the scope that holds the marker with this name.
    pub(crate) fn scope_of(&self, marker: &str) -> Option<ScopeId> {
        self.markers.get(marker).copied()
    }

    /// Returns a scope's full prefix, or an empty string for the app itself.
    pub(crate) fn prefix(&self, scope: Option<ScopeId>) -> &str {
        scope.map_or("", |scope| &self.scopes[scope].prefix)
    }

    /// Returns a scope and the scopes that enclose it, innermost first.
    pub(crate) fn enclosing(&self, scope: Option<ScopeId>) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(scope, |&scope| self.scopes[scope].parent)
    }

    /// Returns the resources whose paths have the shape of `path`.
    pub(crate) fn with_shape(
        &self,
        path: &Template,
    ) -> impl Iterator<Item = &Entry> + Clone + use<'_> {
        self.by_shape
            .get(&path.shape())
            .into_iter()
            .flatten()
            .map(|&position| &self.entries[position])
    }
}

/// A `ResourceMap`, as its `Debug` output shows it.
struct Node<'a> {
    patterns: Vec<&'a str>,
    name: Option<&'a str>,
    /// The nested nodes of a scope, or `None` for a resource.
    children: Option<Vec<Self>>,
}

impl<'a> Node<'a> {
    fn read(map: &'a [Token]) -> Option<Self> {
        let definition = group(map, "ResourceDef")?;
        let patterns = match group(definition, "List") {
            Some([Token::Group(list)]) => list,
            _ => group(definition, "Single")?,
        };
        let name = match after(definition, "name")? {
            [Token::Word(_), Token::Group(some), ..] => Some(some.first()?.as_text()?),
            _ => None,
        };
        let children = match after(map, "nodes")? {
            [Token::Word(_), Token::Group(some), ..] => {
                let groups = some.first()?.as_group()?.iter().filter_map(Token::as_group);
                Some(groups.map(Self::read).collect::<Option<_>>()?)
            }
            _ => None,
        };
        Some(Self {
            patterns: patterns.iter().map(Token::as_text).collect::<Option<_>>()?,
            name,
            children,
        })
    }
}

#[cfg(test)]
mod tests {
    use actix_web::{App, test, web};

    use super::*;

    async fn request() -> HttpRequest {
        let scope = web::scope("/orgs/{org}")
            .service(web::resource(MARKER).name("marker"))
            .service(web::resource([r"/years/{year:\d{4}}", "/\"nodes\""]));
        let app =
            test::init_service(App::new().service(scope).service(web::resource("/last"))).await;
        test::call_service(&app, test::TestRequest::default().to_request())
            .await
            .request()
            .clone()
    }

    /// If this fails, actix-web has changed the `Debug` output of `ResourceMap`.
    #[actix_web::test]
    async fn lists_the_routes_of_this_actix_web() {
        let map = RouteMap::new(request().await).unwrap();
        let entries: Vec<_> = map
            .entries
            .iter()
            .map(|entry| (entry.template.source(), entry.is_scope))
            .collect();
        let expected = [
            (r"/orgs/{org}/years/{year:\d{4}}", false),
            ("/orgs/{org}/\"nodes\"", false),
            ("/orgs/{org}", true),
            ("/last", false),
        ];
        assert_eq!(entries, expected);
        assert_eq!(map.prefix(map.scope_of("marker")), "/orgs/{org}");
    }

    #[actix_web::test]
    async fn gives_no_map_for_output_that_it_cannot_read() {
        assert!(RouteMap::from_debug(request().await, "ResourceMap { .. }").is_none());
    }
}
