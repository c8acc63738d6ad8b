//! Builds and checks the tools when a worker starts, because Actix assembles an app's routes only
//! then.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use actix_http::Request;
use actix_service::{IntoServiceFactory, Service, ServiceFactory};
use actix_web::body::{EitherBody, MessageBody};
use actix_web::dev::{AppConfig, ServiceRequest, ServiceResponse};
use actix_web::error::ErrorNotFound;
use actix_web::{App, Error, HttpRequest};
use futures_util::future::{Either, LocalBoxFuture, ready};
use webmcp_core::__private::{Descriptor, handler_of};
use webmcp_core::SetupError;
use webmcp_core::adapter::{Setup, Template};

use crate::app::{InnerService, Target, WorkerApp, blank_request};
use crate::confine::refusing_scope;
use crate::finished::Finished;
use crate::input::FRAMEWORK;
use crate::path_filter::TakenPaths;
use crate::record::{self, Record, RecordKind};
use crate::route_map::RouteMap;
use crate::scopes::{AppRoutes, OwnScope};

/// Wraps the app so that it serves its tools. Return the result from the closure that you pass to
/// `HttpServer::new`. `app` can be Actix's `App` or [this crate's](crate::App).
///
/// Call this after every `wrap`, because MCP calls must pass through all middleware. The tools are
/// built and checked as each worker starts. If there are errors, they are printed and the server
/// stops.
pub fn finish<T, B>(
    app: impl Into<App<T>>,
) -> Finishing<
    impl ServiceFactory<
        Request,
        Config = AppConfig,
        Response = ServiceResponse<B>,
        Error = Error,
        InitError = (),
        Service: 'static,
        Future: 'static,
    >,
>
where
    T: ServiceFactory<
            ServiceRequest,
            Config = (),
            Response = ServiceResponse<B>,
            Error = Error,
            InitError = (),
        > + 'static,
    B: MessageBody + 'static,
{
    // The route map is only available from a request, so start-up sends a probe as the first
    // request. The outermost middleware intercepts the probe, so the app's code never sees it.
    let (probe, probed) = (Rc::new(Cell::new(None)), Rc::new(Cell::new(false)));
    let found = Rc::clone(&probe);
    // A tool call that matches no route must not reach the default service.
    let app = app
        .into()
        .service(refusing_scope("", |_| true))
        .wrap_fn(move |request, service| {
            if probed.replace(true) {
                return Either::Left(service.call(request));
            }
            found.set(Some(request.into_parts().0));
            Either::Right(ready(Err(ErrorNotFound("start-up probe"))))
        });
    Finishing {
        factory: app.into_factory(),
        probe,
    }
}

/// An app that will serve its tools once a worker starts it. Create it with [`finish`].
///
/// ```
/// use actix_web::{App, HttpServer};
/// use webmcp_actix::WebMcp;
///
/// let server = HttpServer::new(|| webmcp_actix::finish(App::new().service(WebMcp::new().mcp("/mcp"))));
/// ```
#[must_use]
pub struct Finishing<F> {
    factory: F,
    probe: Rc<Cell<Option<HttpRequest>>>,
}

impl<F> Finishing<F>
where
    F: ServiceFactory<
            Request,
            Config = AppConfig,
            InitError = (),
            Service: InnerService,
            Future: 'static,
        >,
{
    /// Starts the app with no server, for a test or to print its catalogue.
    pub async fn start(self) -> Result<Finished<F::Service>, SetupError> {
        self.start_with(AppConfig::default()).await
    }

    fn start_with(
        &self,
        config: AppConfig,
    ) -> LocalBoxFuture<'static, Result<Finished<F::Service>, SetupError>> {
        // A test's app has the default config, and shares it with every other test.
        let server_address =
            (config.host() != AppConfig::default().host()).then(|| config.local_addr());
        let (starting, records) = record::collect(|| self.factory.new_service(config));
        let probe = Rc::clone(&self.probe);
        Box::pin(async move {
            let failed = || {
                SetupError::of_app(
                    "the app itself did not start; see what its data factories and middleware logged",
                )
            };
            let app = starting.await.map_err(|()| failed())?;
            drop(app.call(blank_request()).await);
            let map =
                RouteMap::new(probe.take().ok_or_else(failed)?).ok_or_else(unreadable_routes)?;
            let finished = assemble(app, map, records)?;
            if let Some(address) = server_address {
                finished.0.site.check_worker(address)?;
            }
            Ok(finished)
        })
    }
}

impl<F> ServiceFactory<Request> for Finishing<F>
where
    F: ServiceFactory<
            Request,
            Config = AppConfig,
            InitError = (),
            Service: InnerService,
            Future: 'static,
        >,
{
    type Response = ServiceResponse<EitherBody<<F::Service as InnerService>::Body>>;
    type Error = Error;
    type Config = AppConfig;
    type Service = Finished<F::Service>;
    type InitError = SetupError;
    type Future = LocalBoxFuture<'static, Result<Self::Service, SetupError>>;

    fn new_service(&self, config: AppConfig) -> Self::Future {
        let starting = self.start_with(config);
        Box::pin(async { starting.await.inspect_err(report) })
    }
}

impl<F> fmt::Debug for Finishing<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finishing").finish_non_exhaustive()
    }
}

/// Prints a start-up error, because the server does not show why a worker failed to start. Every
/// worker fails with the same error, so repeats are skipped.
fn report(error: &SetupError) {
    static LAST: Mutex<String> = Mutex::new(String::new());
    let (mut last, text) = (
        LAST.lock().unwrap_or_else(PoisonError::into_inner),
        error.to_string(),
    );
    if *last != text {
        eprintln!("{text}");
        *last = text;
    }
}

fn unreadable_routes() -> SetupError {
    SetupError::of_app(
        "the routes of this version of actix-web cannot be listed, so a call could not be kept to its own route; \
         update webmcp-actix, or use an earlier actix-web",
    )
}

fn assemble<S>(app: S, map: RouteMap, records: Vec<Record>) -> Result<Finished<S>, SetupError> {
    let mut setup = Setup::new(FRAMEWORK);
    let mut routes = AppRoutes::new(&map);
    let mut recorded = HashMap::new();
    for Record { marker, what } in records {
        let scope = marker
            .as_ref()
            .map(|marker| map.scope_of(marker).ok_or_else(unreadable_routes))
            .transpose()?;
        let prefix = map.prefix(scope);
        match what {
            RecordKind::Route {
                handler,
                descriptor,
                method,
                path,
                name,
                has_middleware,
            } => {
                let path = format!("{prefix}{path}");
                setup.handler(descriptor, &method, &path);
                routes
                    .known_methods
                    .entry(path.clone())
                    .or_default()
                    .push(Some(method.clone()));
                routes
                    .route_scopes
                    .insert((method.clone(), path.clone()), scope);
                if has_middleware {
                    routes.wrapped_routes.insert((method.clone(), path.clone()));
                }
                recorded.insert(
                    (descriptor.handler_name(), method, path),
                    (Some(handler), name),
                );
            }
            RecordKind::OtherRoute { method, path } => {
                routes
                    .known_methods
                    .entry(format!("{prefix}{path}"))
                    .or_default()
                    .push(method);
            }
            RecordKind::Scope { has_middleware } => {
                routes
                    .own_scopes
                    .extend(scope.zip(marker.map(|marker| OwnScope {
                        marker,
                        has_middleware,
                    })));
            }
            RecordKind::Mount { settings, names } => {
                check_shadows(prefix, &names, &map, &mut setup);
                setup.mount(prefix, *settings);
                routes.list_scope = scope;
            }
        }
    }
    // If `#[webmcp_tool]` is below the route macro, that macro moves both the function and the
    // attribute into its `register` method. The handler's name then shows the mistake.
    let names = Descriptor::all(FRAMEWORK.name).map(Descriptor::handler_name);
    for (_, name) in names.filter_map(|name| name.split_once("HttpServiceFactory>::register::")) {
        setup.problem(format!(
            "`#[webmcp_tool]` stands below the route macro of `{name}`, so it cannot see the route; move it above"
        ));
    }
    let site = setup.finish(&routes)?;
    let shadowed = routes.shadowed_routes();
    let (mut targets, mut rivals) = (HashMap::new(), Vec::new());
    for tool in site.tools() {
        let Some(((method, _), path)) = tool.route().zip(tool.matched_route()) else {
            continue;
        };
        let Ok(template) = Template::parse(path) else {
            continue;
        };
        let found = handler_of(tool)
            .and_then(|handler| recorded.get(&(handler, method.to_owned(), path.to_owned())));
        let (handler, resource) = found.cloned().unwrap_or_default();
        let rival = routes.rival_in_other_scope(method, &template, &shadowed);
        if let Some(rival) = rival.or_else(|| routes.covering_rival(method, &template)) {
            rivals.push((tool.name(), rival));
        }
        let scopes = routes.own_scopes_around(method, &template).into();
        targets.insert(
            tool.name().to_owned(),
            Target {
                template,
                handler,
                resource,
                scopes,
                filter: OnceCell::new(),
            },
        );
    }
    if !rivals.is_empty() {
        return Err(SetupError::of_tools(rivals));
    }
    Ok(Finished(Rc::new(WorkerApp {
        taken_paths: TakenPaths::new(&site, &map),
        targets,
        app,
        site,
        map,
    })))
}

fn check_shadows(prefix: &str, names: &[(String, String)], map: &RouteMap, setup: &mut Setup) {
    // A parameter with a regex is skipped here, because it is reported as a separate error.
    for (name, path) in names.iter().filter(|_| !prefix.contains(':')) {
        let path = format!("{prefix}{path}");
        let Ok(template) = Template::parse(&path) else {
            continue;
        };
        if map.request.resource_map().match_name(&template.sample(1)) != Some(name) {
            return setup.problem(format!(
                "an earlier scope or route takes `{path}`; register `WebMcp`, or the scope that holds it, first"
            ));
        }
        if map.with_shape(&template).count() > 1 {
            return setup.path_is_taken(&path);
        }
    }
}
