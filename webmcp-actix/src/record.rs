//! Records routes, scopes and mounts while Actix registers them.
//!
//! Actix offers no way to pass our own state to a service during registration. Registration is
//! synchronous, so the records are collected in a thread-local while it runs.
//!
//! Actix also does not tell a service which scopes contain it. A service inside a scope therefore
//! registers a named marker resource, and the finished route map shows that marker's prefix.

use std::any::{TypeId, type_name};
use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use actix_web::dev::{AppService, HttpServiceFactory};
use actix_web::http::Method;
use webmcp_core::__private::Descriptor;
use webmcp_core::adapter::Settings;

use crate::confine::{marker, refusing_resource};

pub(crate) struct Record {
    /// The name of the record's marker, or `None` if the service is at the app's root.
    pub(crate) marker: Option<String>,
    pub(crate) what: RecordKind,
}

pub(crate) enum RecordKind {
    Route {
        handler: TypeId,
        descriptor: &'static Descriptor,
        method: String,
        path: String,
        name: Option<String>,
        has_middleware: bool,
    },
    /// A scope that was made with our `web::scope`. The record's marker is inside that scope.
    Scope { has_middleware: bool },
    /// A route with parameters whose handler has no attribute. `method` is `None` for any method.
    OtherRoute {
        method: Option<String>,
        path: String,
    },
    /// A registered `WebMcp`, with the name and path of each resource that it added.
    Mount {
        settings: Box<Settings>,
        names: Vec<(String, String)>,
    },
}

thread_local! {
    static RECORDS: RefCell<Option<Vec<Record>>> = const { RefCell::new(None) };
}

/// Runs `register`, and returns its result and the records that were added while it ran.
pub(crate) fn collect<T>(register: impl FnOnce() -> T) -> (T, Vec<Record>) {
    RECORDS.set(Some(Vec::new()));
    (register(), RECORDS.take().unwrap_or_default())
}

pub(crate) fn note(what: RecordKind, config: &mut AppService) {
    if RECORDS.with_borrow(Option::is_none) {
        if matches!(what, RecordKind::Mount { .. }) {
            eprintln!(
                "webmcp: warning: `WebMcp` is registered, but serves nothing; return `webmcp_actix::finish(app)` instead of the app"
            );
        }
        return;
    }
    let name = (!config.is_root()).then(unique_name);
    if let Some(name) = &name {
        marker(name).register(config);
    }
    push(Record { marker: name, what });
}

/// Adds a record, unless the app is being started without `finish`.
pub(crate) fn push(record: Record) {
    RECORDS.with_borrow_mut(|records| {
        if let Some(records) = records {
            records.push(record);
        }
    });
}

pub(crate) fn unique_name() -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("webmcp-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// A route that has just been registered.
#[doc(hidden)]
#[derive(Debug)]
pub struct Registered<'a> {
    pub method: &'a str,
    pub path: &'a str,
    /// The name of the route's resource.
    pub name: Option<&'a str>,
    /// Whether the route's resource has guards other than the method.
    pub guarded: bool,
    /// Whether the route or its resource has middleware.
    pub has_middleware: bool,
}

/// A route's handler that has `#[webmcp_tool]`, or that is a wrapper around such a handler.
#[derive(Clone, Copy)]
pub(crate) struct Annotated {
    handler: TypeId,
    descriptor: &'static Descriptor,
}

impl Annotated {
    pub(crate) fn of<H: 'static>() -> Option<Self> {
        Descriptor::within(type_name::<H>()).map(|descriptor| Self {
            handler: TypeId::of::<H>(),
            descriptor,
        })
    }
}

pub(crate) fn note_route(
    Annotated {
        handler,
        descriptor,
    }: Annotated,
    route: &Registered<'_>,
    config: &mut AppService,
) {
    let Registered {
        method,
        path,
        name,
        guarded,
        has_middleware,
    } = *route;
    if guarded {
        refusing_resource(handler, path).register(config);
    }
    let path = if path.is_empty() || path.starts_with('/') {
        path.to_owned()
    } else {
        format!("/{path}")
    };
    note(
        RecordKind::Route {
            handler,
            descriptor,
            method: method.to_owned(),
            path,
            name: name.map(str::to_owned),
            has_middleware,
        },
        config,
    );
}

/// Registers the `service` that a route macro made for `H`.
#[doc(hidden)]
pub fn register<H: 'static>(
    service: impl HttpServiceFactory,
    routes: &[Registered<'_>],
    config: &mut AppService,
) {
    service.register(config);
    if let Some(annotated) = Annotated::of::<H>() {
        routes
            .iter()
            .for_each(|route| note_route(annotated, route, config));
    }
}

/// Records a route whose handler has no attribute. Only one with parameters can cover a tool's route.
pub(crate) fn note_other_route(method: Option<&Method>, path: &str, config: &mut AppService) {
    if path.contains('{') {
        let (method, path) = (
            method.map(Method::to_string),
            format!("/{}", path.trim_start_matches('/')),
        );
        note(RecordKind::OtherRoute { method, path }, config);
    }
}
