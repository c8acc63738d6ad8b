//! Tools from what an app has declared for utoipa. These tests run with utoipa 5 too.

use std::collections::HashMap;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, RawQuery, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use webmcp_axum::routing::{get, post};
use webmcp_axum::{Caller, Manifest, OpenApi, Router, ToolInput, Tools, reads, webmcp_tool};

use crate::support::{assert_fails, assert_refused, entry, finish, inputs, keys, success, webmcp};

#[derive(Debug, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Role {
    Guest,
    Admin,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
struct Profile {
    role: Role,
    org: Option<String>,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
struct User {
    /// The user's age in years.
    age: u8,
    profile: Profile,
}

#[derive(Debug, Deserialize, IntoParams)]
struct Paging {
    /// The first page is 1.
    page: Option<u32>,
    #[param(inline)]
    role: Option<Role>,
}

/// An id that no crate can describe.
#[derive(Debug, Deserialize)]
struct Opaque(String);

/// Save a user.
#[webmcp_tool(output_schema)]
async fn save(
    Path((id, version, role)): Path<(Opaque, u32, Role)>,
    Query(paging): Query<Paging>,
    Json(mut user): Json<User>,
) -> Json<User> {
    let said = format!(
        "{} {version} {role:?} {:?} {:?}",
        id.0, paging.page, paging.role
    );
    user.profile.org = Some(format!("{said} {:?}", user.profile.org));
    Json(user)
}

#[tokio::test]
async fn utoipas_types_are_coerced_checked_and_bound_like_any_others() {
    let provider = async |mut tools: Tools| {
        tools.bind("org", "acme").unwrap();
        Manifest::new(tools)
    };
    let routes = Router::new().route("/{id}/{version}/{as}", post(save));
    let app = webmcp_axum::finish(routes.webmcp(webmcp().provider(provider))).unwrap();
    let shown = inputs(app.catalogue(), "save");
    assert_eq!(
        keys(&shown),
        ["age", "as", "id", "page", "profile", "role", "version"]
    );
    assert_eq!(
        [&shown["id"]["type"], &shown["version"]["type"]],
        ["string", "integer"]
    );
    assert_eq!(
        [&shown["as"]["enum"], &shown["role"]["enum"]],
        [&json!(["guest", "admin"]); 2]
    );
    assert_eq!(
        [&shown["age"]["description"], &shown["page"]["description"]],
        ["The user's age in years.", "The first page is 1."]
    );
    assert!(!shown.to_string().contains("$ref"));
    assert_eq!(
        keys(&entry(app.catalogue(), "save")["outputSchema"]["properties"]),
        ["age", "profile"]
    );
    assert!(app.catalogue().warnings().is_empty());

    let call = async |profile: Value| {
        let arguments = json!({ "id": "a", "version": 2, "as": "admin", "page": 3, "age": "40", "profile": profile });
        app.call_tool("save", arguments, &Caller::new()).await
    };
    assert_eq!(
        success(call(json!({ "role": "guest" })).await),
        r#"{"age":40,"profile":{"role":"guest","org":"a 2 Admin Some(3) None Some(\"acme\")"}}"#
    );
    assert_fails(
        &call(json!({ "role": "guest", "is_admin": true })).await,
        "is_admin",
    );
    assert_fails(
        &call(json!({ "role": "guest", "org": "other" })).await,
        "org",
    );
}

mod other {
    #[derive(serde::Deserialize, utoipa::ToSchema)]
    pub(super) struct Profile {
        pub(super) _nickname: String,
    }
}

#[test]
fn types_that_utoipa_cannot_tell_apart_or_list_are_reported() {
    #[derive(Deserialize, ToSchema)]
    struct Both {
        _own: Profile,
        _other: other::Profile,
    }
    /// Takes two profiles.
    #[webmcp_tool]
    async fn both(_: Json<Both>) {}
    let outcome = webmcp_axum::finish(Router::new().route("/both", post(both)).webmcp(webmcp()));
    assert_refused(outcome, &[&["both", "two different types", "`Profile`"]]);

    #[derive(Deserialize, IntoParams)]
    struct Filter {
        _role: Role,
    }
    /// Filters.
    #[webmcp_tool]
    async fn filter(_: Query<Filter>) {}
    let app = finish(Router::new().route("/filter", get(filter)));
    assert!(
        app.catalogue().warnings()[0]
            .to_string()
            .contains("`#[param(inline)]`")
    );
}

#[test]
fn wrappers_recursive_types_and_files_are_described() {
    #[derive(Deserialize, ToSchema)]
    struct Tree {
        #[schema(no_recursion)]
        _children: Vec<Tree>,
    }
    #[derive(ToSchema)]
    struct Upload {
        #[schema(format = Binary)]
        _file: String,
    }
    #[derive(Clone)]
    struct Scoped;
    impl ToolInput for Scoped {
        type Reads = (reads::Path<Opaque>, Option<reads::Query<Paging>>);
    }
    /// Plants a tree.
    #[webmcp_tool(output = User)]
    async fn plant(
        #[webmcp(as = Scoped)] _: RawQuery,
        _: Result<Json<Tree>, axum::extract::rejection::JsonRejection>,
    ) {
    }
    /// Uploads a file.
    #[webmcp_tool]
    async fn upload(#[webmcp(as = reads::Multipart<Upload>)] _: Bytes) {}

    let app = finish(
        Router::new()
            .route("/{a}/{b}", post(plant))
            .route("/upload", post(upload)),
    );
    let (plant, upload) = (
        entry(app.catalogue(), "plant"),
        entry(app.catalogue(), "upload"),
    );
    assert_eq!(
        keys(&plant["inputSchema"]["properties"]),
        ["_children", "a", "b", "page", "role"]
    );
    assert_eq!(
        keys(&plant["inputSchema"]["$defs"]["Tree"]["properties"]),
        ["_children"]
    );
    assert_eq!(
        keys(&plant["outputSchema"]["properties"]),
        ["age", "profile"]
    );
    assert_eq!(upload["request"]["fileParams"], json!(["_file"]));
}

const MORE: &str = "It takes a while.";

/// `SearchLogs`
#[webmcp_tool(headers = { trace: "X-Trace" })]
#[utoipa::path(
    post,
    path = "/logs/{stream}",
    operation_id = "SearchLogs",
    summary = "Search the logs",
    description = MORE,
    params(
        ("stream" = String, Path, description = "The stream's name."),
        ("limit" = Option<u32>, Query, description = "At most so many."),
        ("X-Trace" = String, Header, description = "A trace id."),
    ),
    request_body = User,
    responses((status = 200, description = "Not this text")),
)]
async fn search(
    Path(stream): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    body: Bytes,
) -> String {
    format!(
        "{stream} {query:?} {:?}",
        serde_json::from_slice::<User>(&body).unwrap().profile.role
    )
}

#[webmcp_tool]
#[utoipa::path(get, path = "/tail", summary = "Show the last lines", params(Paging))]
async fn tail(request: Request) -> String {
    request.uri().query().unwrap_or_default().to_owned()
}

#[tokio::test]
async fn the_neighbouring_attribute_gives_the_words_and_the_inputs_that_types_lack() {
    let routes = Router::new()
        .route("/logs/{stream}", post(search))
        .route("/tail", get(tail));
    let app = webmcp_axum::finish(routes.webmcp(webmcp().name_by_operation_id())).unwrap();
    assert!(app.catalogue().warnings().is_empty(), "{}", app.catalogue());
    let tool = entry(app.catalogue(), "SearchLogs");
    assert_eq!(
        [&tool["title"], &tool["description"]],
        ["Search the logs", "Search the logs\n\nIt takes a while."]
    );
    let shown = &tool["inputSchema"]["properties"];
    assert_eq!(keys(shown), ["age", "limit", "profile", "stream", "trace"]);
    assert_eq!(
        ["stream", "limit", "trace"].map(|name| &shown[name]["description"]),
        ["The stream's name.", "At most so many.", "A trace id."]
    );
    assert!(
        tool["inputSchema"]["required"]
            .as_array()
            .unwrap()
            .contains(&json!("trace"))
    );

    let arguments = json!({ "stream": "a", "limit": 5, "trace": "t", "age": "1", "profile": { "role": "admin" } });
    assert_eq!(
        success(app.call_tool("SearchLogs", arguments, &Caller::new()).await),
        r#"a {"limit": "5"} Admin"#
    );
    assert_eq!(
        success(
            app.call_tool("tail", json!({ "page": 2 }), &Caller::new())
                .await
        ),
        "page=2"
    );
}

#[tokio::test]
async fn the_attribute_adds_nothing_that_the_author_has_left_out_and_keeps_its_styles() {
    /// Takes nothing.
    #[webmcp_tool]
    #[utoipa::path(post, path = "/closed/{id}", params(("id" = u32, Path), Paging), request_body = User)]
    async fn closed(#[webmcp(as = ())] _: Query<Paging>, #[webmcp(as = ())] _: Bytes) {}
    /// Takes tags.
    #[webmcp_tool]
    #[utoipa::path(get, path = "/{id}", params(("id" = u32, Path), ("tags" = Vec<String>, Query, style = Form, explode = false)))]
    async fn tagged(Query(query): Query<HashMap<String, String>>) -> String {
        format!("{query:?}")
    }

    let app = finish(
        Router::new()
            .route("/closed/{id}", post(closed))
            .route("/tagged/{key}", get(tagged)),
    );
    assert_eq!(keys(&inputs(app.catalogue(), "closed")), ["id"]);
    let result = app
        .call_tool(
            "tagged",
            json!({ "key": "k", "tags": ["a", "b"] }),
            &Caller::new(),
        )
        .await;
    assert_eq!(success(result), r#"{"tags": "a,b"}"#);
}

mod discovered {
    use super::*;

    macro_rules! listing {
        ($module:ident $name:literal $path:literal) => {
            pub(super) mod $module {
                /// Lists them.
                #[webmcp_axum::webmcp_tool(name = $name)]
                #[utoipa::path(get, path = $path)]
                pub(crate) async fn list() -> &'static str {
                    $path
                }
            }
        };
    }
    listing!(cats "list_cats" "/cats");
    listing!(dogs "list_dogs" "/dogs");

    /// Counts them.
    #[webmcp_tool]
    #[utoipa::path(get, path = "/count", operation_id = "countPets")]
    async fn count() {}

    #[tokio::test]
    async fn the_operation_id_and_the_path_find_the_route_in_the_document() {
        #[derive(utoipa::OpenApi)]
        #[openapi(paths(cats::list, dogs::list, count))]
        struct Api;
        let document = OpenApi::new(&<Api as utoipa::OpenApi>::openapi()).base_path("/v1");
        let routes = axum::Router::new()
            .route("/v1/cats", axum::routing::get(cats::list))
            .route("/v1/dogs", axum::routing::get(dogs::list))
            .route("/v1/count", axum::routing::get(count));
        let app = webmcp_axum::finish(
            Router::from(routes).webmcp(webmcp().openapi(document).discover(module_path!())),
        )
        .unwrap();
        assert_eq!(entry(app.catalogue(), "count")["route"], "GET /v1/count");
        for (name, path) in [("list_cats", "/cats"), ("list_dogs", "/dogs")] {
            assert_eq!(
                success(app.call_tool(name, json!({}), &Caller::new()).await),
                path
            );
        }
    }
}

mod on_actix {
    use actix_web::{HttpRequest, post, web};
    use webmcp_actix::{App, WebMcp, webmcp_tool};

    use super::{Caller, Opaque, Paging, User, json, success};

    #[webmcp_tool]
    #[utoipa::path(
        post,
        path = "/users/{id}",
        operation_id = "saveUser",
        summary = "Save a user",
        params(Paging)
    )]
    #[post("/users/{id}")]
    async fn save(id: web::Path<Opaque>, user: web::Json<User>, request: HttpRequest) -> String {
        format!("{} {} {}", id.0, user.age, request.query_string())
    }

    #[actix_web::test]
    async fn the_attribute_is_seen_above_a_route_macro() {
        let app = App::new()
            .service(WebMcp::new().mcp("/mcp").name_by_operation_id())
            .service(save);
        let app = webmcp_actix::finish(app).start().await.unwrap();
        assert_eq!(
            app.catalogue().tools().next().unwrap().description(),
            "Save a user"
        );
        let arguments = json!({ "id": "a", "page": 2, "age": 3, "profile": { "role": "guest" } });
        assert_eq!(
            success(app.call_tool("saveUser", arguments, &Caller::new()).await),
            "a 3 page=2"
        );
    }
}
