//! An OpenAPI document that no longer agrees with the app's routes.

use serde_json::json;
use webmcp_axum::routing::get;
use webmcp_axum::{Finished, OpenApi, Router, SetupError};

use crate::support::{assert_refused, webmcp};

async fn show_user() {}
async fn delete_user() {}

fn serve(method: &str, select: impl Fn(OpenApi) -> OpenApi) -> Result<Finished, SetupError> {
    let document = json!({
        "openapi": "3.1.0",
        "paths": { "/users/{id}": { method: { "operationId": "show_user", "summary": "Show a user." } } },
    });
    let routes = Router::new().route("/users/{user}", get(show_user).delete(delete_user));
    webmcp_axum::finish(routes.webmcp(webmcp().openapi(select(OpenApi::new(&document)))))
}

#[test]
fn an_operation_on_another_handlers_route_is_reported_and_gives_no_tool() {
    assert!(
        serve("get", OpenApi::expose_all)
            .unwrap()
            .catalogue()
            .warnings()
            .is_empty()
    );

    let expected = [
        "`show_user` at `DELETE /users/{id}`",
        "`delete_user` serves",
        "`GET /users/{user}`",
    ];
    assert_refused(serve("delete", OpenApi::expose_all), &[&expected]);
    let app = serve("delete", |document| document).unwrap();
    let warning = app.catalogue().warnings()[0].to_string();
    assert!(
        expected.iter().all(|part| warning.contains(part)),
        "{warning}"
    );
}

#[test]
fn a_function_that_only_has_the_name_of_an_operation_is_no_drift() {
    let document = json!({
        "openapi": "3.1.0",
        "paths": {
            "/a": { "get": { "operationId": "show_user" } },
            "/b": { "get": { "operationId": "showOtherUser" } },
        },
    });
    let routes = Router::new()
        .route("/a", get(delete_user))
        .route("/b", get(show_user));
    webmcp_axum::finish(routes.webmcp(webmcp().openapi(OpenApi::new(&document).expose_all())))
        .unwrap();
}
