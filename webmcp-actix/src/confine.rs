//! A call runs its own route or nothing.
//!
//! Actix has no hook between routing and the handler, so this takes three parts. A [`Fence`]
//! refuses a path that an earlier route could take. A twin of a guarded route refuses what its
//! guard turns away. And a last guard on the tool's own route notes that the call arrived, so that
//! anything which the first two cannot see still ends as an error.
//!
//! Middleware may answer a call itself, as a cache does. That is told from another handler's answer
//! by how far routing had come.

use std::any::TypeId;
use std::cell::Cell;
use std::rc::Rc;

use actix_web::dev::{HttpServiceFactory, ResourceDef, Url};
use actix_web::guard::{Guard, GuardContext, fn_guard};
use actix_web::http::Uri;
use actix_web::{HttpRequest, web};
use webmcp_core::AgentCall;
use webmcp_core::adapter::{Template, refuse};

use crate::response::Outgoing;
use crate::route_map::{Entry, RouteMap};

/// The paths that can only lead to one tool's route.
pub(crate) struct Fence {
    own: ResourceDef,
    rivals: Vec<ResourceDef>,
    /// The routes and scopes in which another handler may run, if routing ends there.
    others: Vec<ResourceDef>,
}

impl Fence {
    pub(crate) fn new(template: &Template, resource: Option<&str>, map: &RouteMap) -> Self {
        let (pattern, entries) = (template.pattern(), map.entries.as_deref().unwrap_or_default());
        let is_fixed = !template.source().contains('{');
        // Of the entries that could be the tool's own, the last has the most before it.
        let is_own = |entry: &Entry| {
            !entry.is_scope
                && resource.is_none_or(|name| entry.name.as_deref() == Some(name))
                && entry.template.pattern() == pattern
        };
        let own = entries.iter().rposition(is_own).unwrap_or(0);
        let samples = [1, 16].map(|segments| template.sample(segments).parse().map(Url::new).unwrap_or_default());
        let rivals =
            entries[..if is_fixed { 0 } else { own }].iter().filter_map(|entry| rival(entry, &pattern, &samples));

        // Once routing is in the tool's own scope, it ends on the tool's route or on an earlier one.
        let home = map.scopes.iter().position(|scope| scope.holds.contains(&own));
        let out_of_reach = own..home.map_or(entries.len(), |home| map.scopes[home].holds.end);
        let routes =
            entries.iter().enumerate().filter(|(index, entry)| !entry.is_scope && !out_of_reach.contains(index));
        let scopes = map.scopes.iter().enumerate().filter(|(index, _)| Some(*index) != home);
        let others =
            routes.map(|(_, entry)| entry.template.pattern()).chain(scopes.map(|(_, scope)| scope.prefix.clone()));
        let others = others.filter(|other| may_overlap(other, &pattern)).map(ResourceDef::new);
        Self { rivals: rivals.collect(), others: others.collect(), own: ResourceDef::new(&pattern) }
    }

    pub(crate) fn admits(&self, uri: &Uri, template: &Template, map: &RouteMap) -> bool {
        let url = Url::new(uri.clone());
        let path = url.path();
        // `NormalizePath` would merge empty segments, and so make another path of this one.
        let has_gap = path.contains("//") && !template.source().contains("//");
        let is_first =
            || map.entries.is_some() || map.first_match(path).is_some_and(|first| first.shape() == template.shape());
        !has_gap && self.own.is_match(path) && !self.rivals.iter().any(|rival| rival.is_match(path)) && is_first()
    }

    /// Whether routing stopped where only middleware can have answered. `sent` is the call's own path.
    pub(crate) fn ran_no_handler(&self, request: &HttpRequest, sent: &str, map: &RouteMap) -> bool {
        let path = request.match_info();
        let routed = path.as_str().strip_suffix(path.unprocessed()).unwrap_or_default();
        let is_rewritten = request.path().trim_end_matches('/') != sent.trim_end_matches('/');
        map.entries.is_some() && !is_rewritten && !self.others.iter().any(|other| other.is_match(routed))
    }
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
    let rival = if entry.is_scope { ResourceDef::prefix(pattern) } else { ResourceDef::new(pattern) };
    (is_choosy || !samples.iter().all(|sample| rival.is_match(sample.path()))).then_some(rival)
}

/// Rules out most pairs by their fixed segments, so that a call meets only a few regexes.
fn may_overlap(one: &str, other: &str) -> bool {
    // A regex may span segments, after which they no longer line up.
    let mut pairs = one.split('/').zip(other.split('/')).take_while(|(a, b)| !a.contains(':') && !b.contains(':'));
    pairs.all(|(a, b)| a == b || a.contains('{') || b.contains('{'))
}

/// A request extension on a call whose handler notes its arrival.
#[derive(Clone)]
pub(crate) struct Expected {
    pub(crate) handler: TypeId,
    pub(crate) progress: Rc<Cell<Progress>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Unrouted,
    /// It is past all middleware, so some handler or default service answers it.
    Routed,
    Arrived,
}

/// A guard that notes that a call is past all middleware, and then says `passes`.
pub(crate) fn routed(passes: bool) -> impl Guard {
    fn_guard(move |request| {
        if let Some(Expected { progress, .. }) =
            request.req_data().get().filter(|own: &&Expected| own.progress.get() == Progress::Unrouted)
        {
            progress.set(Progress::Routed);
        }
        passes
    })
}

/// The last guard on the route of the handler `H`.
#[doc(hidden)]
pub fn reached<H: 'static>(request: &GuardContext<'_>) -> bool {
    reached_handler(TypeId::of::<H>(), request)
}

pub(crate) fn reached_handler(handler: TypeId, request: &GuardContext<'_>) -> bool {
    request.req_data().get::<Expected>().is_none_or(|expected| {
        if expected.handler == handler {
            expected.progress.set(Progress::Arrived);
        }
        expected.handler == handler
    })
}

/// Takes the calls that the guards of a tool's route turn away, before a later route can.
pub(crate) fn refusing_twin(handler: TypeId, path: &str) -> impl HttpServiceFactory + use<> {
    let is_call = fn_guard(move |request| {
        request.req_data().get::<Expected>().is_some_and(|expected| expected.handler == handler)
    });
    web::resource(path).guard(is_call).to(async |call: web::ReqData<AgentCall>| refuse::<Outgoing>(&call).into_native())
}
