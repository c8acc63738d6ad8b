//! What happens before an app is served.

use webmcp_core::SetupError;
use webmcp_core::adapter::Setup;

use crate::confine::confine;
use crate::finished::Finished;
use crate::input::FRAMEWORK;
use crate::record::What;
use crate::route_map::RouteMap;
use crate::router::Router;

/// Builds and checks the app's tools, and wraps the app so that it serves them.
///
/// This comes after every layer, because an MCP call is to pass through them all.
pub fn finish(app: Router) -> Result<Finished, SetupError> {
    let mut setup = Setup::new(FRAMEWORK);
    for record in &app.records {
        match &record.what {
            What::Route { methods, descriptor: Some(descriptor) } => {
                methods.iter().for_each(|method| setup.handler(descriptor, method, &record.path));
            }
            What::Mount(settings) => {
                for own in settings.routes() {
                    let path = format!("{}{}", record.path.trim_end_matches('/'), own.path);
                    if app.records.iter().any(|other| matches!(other.what, What::Route { .. }) && other.path == path) {
                        setup.path_is_taken(&path);
                    }
                }
                setup.mount(&record.path, (**settings).clone());
            }
            What::Problem(problem) => setup.problem(problem),
            What::Route { .. } | What::Foreign => {}
        }
    }
    // This turns each handler into a service now, rather than for every request.
    let plain = app.native.with_state(());
    let confined = confine(plain.clone());
    let site = setup.finish(&RouteMap::new(&confined, &app.records))?;
    Ok(Finished::new(site, plain, confined))
}
