//! `finish` and `finish_with`, which build and check the tools before an app is served.

use std::convert::Infallible;

use axum::extract::Request;
use axum::response::IntoResponse;
use tower_layer::Layer;
use tower_service::Service;
use webmcp_core::SetupError;
use webmcp_core::adapter::{Setup, Site};

use crate::confine::App;
use crate::finished::Finished;
use crate::input::FRAMEWORK;
use crate::record::RecordKind;
use crate::route_map::RouteMap;
use crate::router::Router;

/// Builds and checks the app's tools, and wraps the app so that it serves them.
///
/// Call this after adding every layer, because MCP calls must pass through all of them. To wrap the
/// whole router in a layer, use [`finish_with`].
pub fn finish(app: Router) -> Result<Finished, SetupError> {
    start(app).map(|(site, app)| Finished::new(site, app))
}

/// Like [`finish`], for an app that is wrapped from outside, as in `layer.layer(router)`.
///
/// The layer runs before routing. It sees ordinary requests and both passes of a tool call: the
/// request to the provider, and the request to the tool's route. To apply several layers, pass a
/// tuple or a `ServiceBuilder`.
///
/// ```
/// use axum::extract::Request;
/// use axum::http::StatusCode;
/// use axum::middleware::{Next, from_fn};
/// use webmcp_axum::{Router, WebMcp};
///
/// let deny_admin = from_fn(async |request: Request, next: Next| {
///     if request.uri().path().starts_with("/admin") { Err(StatusCode::FORBIDDEN) } else { Ok(next.run(request).await) }
/// });
/// let app = webmcp_axum::finish_with(Router::new().webmcp(WebMcp::new().mcp("/mcp")), deny_admin)?;
/// # Ok::<_, webmcp_axum::SetupError>(())
/// ```
pub fn finish_with<L>(app: Router, layer: L) -> Result<Finished, SetupError>
where
    L: Layer<axum::Router>,
    L::Service:
        Service<Request, Error = Infallible, Response: IntoResponse, Future: Send + 'static>,
    L::Service: Clone + Send + Sync + 'static,
{
    let (site, app) = start(app)?;
    Ok(Finished::new(site, app.wrap(&layer)))
}

fn start(app: Router) -> Result<(Site, App), SetupError> {
    let mut setup = Setup::new(FRAMEWORK);
    let mut own_routes = Vec::new();
    for record in &app.records {
        match &record.what {
            RecordKind::Route {
                methods,
                descriptor: Some(descriptor),
                ..
            } => {
                methods
                    .iter()
                    .for_each(|method| setup.handler(descriptor, method, &record.path));
            }
            RecordKind::Mount(settings) => {
                for own in settings.routes() {
                    let path = format!("{}{}", record.path.trim_end_matches('/'), own.path);
                    if app.records.iter().any(|other| {
                        matches!(other.what, RecordKind::Route { .. }) && other.path == path
                    }) {
                        setup.path_is_taken(&path);
                    }
                }
                let prefix = record.path.trim_end_matches('/');
                own_routes.extend(
                    settings
                        .routes()
                        .into_iter()
                        .map(|own| format!("{prefix}{}", own.path)),
                );
                #[cfg(feature = "sign-in")]
                own_routes.extend(settings.user_route().map(|path| format!("{prefix}{path}")));
                #[cfg(feature = "sign-in")]
                own_routes.extend(settings.login_route().map(str::to_owned));
                setup.mount(&record.path, (**settings).clone());
            }
            RecordKind::Problem(error) => setup.problem(error),
            #[cfg(feature = "openapi")]
            RecordKind::Route {
                methods, type_name, ..
            } => {
                methods
                    .iter()
                    .for_each(|method| setup.other_handler(type_name, method, &record.path));
            }
            _ => {}
        }
    }
    // This turns each handler into a service now, rather than for every request.
    let mut finished = App::new(app.native.with_state(()));
    let site = setup.finish(&RouteMap::new(&finished, &app.records))?;
    if site.has_tenant() {
        finished.confine_own_requests(own_routes);
    }
    Ok((site, finished))
}
