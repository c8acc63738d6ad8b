//! Functions and extractors as real apps have them.
//!
//! If a handler here is reported as not mounted, Rust has changed the form of `type_name`.

use std::marker::PhantomData;

use axum::extract::{FromRequestParts, Json, Path, Query, State};
use axum::http::request::Parts;
use axum::response::IntoResponse;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use webmcp_axum::routing::{any, get, post};
use webmcp_axum::{Caller, Header, NamedHeader, Router, reads, tool_input, webmcp_tool};

use crate::support::{assert_fails, assert_refused, entry, finish, inputs, keys, success, webmcp};

trait Database: Clone + Send + Sync + 'static {
    const NAME: &str;
}

#[derive(Clone)]
struct Sqlite;

impl Database for Sqlite {
    const NAME: &str = "sqlite";
}

#[derive(Clone)]
struct App<DB>(PhantomData<DB>);

#[derive(Deserialize, JsonSchema, validator::Validate)]
struct Note {
    #[validate(length(min = 2))]
    text: String,
}

impl<DB: Database> App<DB> {
    #[webmcp_tool]
    async fn with_self(_: State<Self>, Path(id): Path<u8>) -> String {
        format!("{} {id}", DB::NAME)
    }

    #[webmcp_tool]
    async fn with_outer(#[webmcp(as = ())] _: State<App<DB>>, Path(id): Path<u8>) -> String {
        format!("{} {id}", DB::NAME)
    }
}

mod elsewhere {
    impl super::Sqlite {
        #[webmcp_axum::webmcp_tool]
        pub(super) async fn r#type(id: super::Path<u8>) -> String {
            format!("sqlite {}", id.0)
        }
    }
}

#[tokio::test]
async fn generic_and_associated_functions_are_tools() {
    #[webmcp_tool]
    #[tracing::instrument(skip_all)]
    async fn generic<DB: Database>(_: State<App<DB>>, Path(id): Path<u8>) -> String {
        format!("{} {id}", DB::NAME)
    }

    let routes = Router::new()
        .route(
            "/a/{id}",
            get(generic::<Sqlite>)
                .put(App::<Sqlite>::with_self)
                .post(App::<Sqlite>::with_outer),
        )
        .route("/b/{id}", get(Sqlite::r#type));
    let app = finish(routes.with_state(App(PhantomData)));
    for name in ["generic", "with_self", "with_outer", "type"] {
        assert_eq!(inputs(app.catalogue(), name)["id"]["type"], "integer");
        assert_eq!(
            success(
                app.call_tool(name, json!({ "id": 7 }), &Caller::new())
                    .await
            ),
            "sqlite 7"
        );
    }
    assert_eq!(
        entry(app.catalogue(), "generic")["context"],
        json!(["State<App<DB>>"])
    );
}

#[test]
fn functions_with_one_path_must_be_one_tool() {
    macro_rules! routed {
        ($name:ident $description:literal) => {{
            #[webmcp_tool(description = $description)]
            async fn $name() {}
            webmcp_axum::finish(Router::new().route("/", get($name)).webmcp(webmcp()))
        }};
    }

    assert!(routed!(alike "Same.").is_ok() && routed!(alike "Same.").is_ok());
    for outcome in [routed!(unlike "One."), routed!(unlike "Other.")] {
        assert_refused(
            outcome,
            &[&["two annotated functions have the path", "::unlike`"]],
        );
    }
}

tool_input!(impl<T> actix_web_validator::Json<T> => reads::Json<T>);
tool_input!(impl<T> actix_web_validator::Query<T> => reads::Query<T>);

#[actix_web::test]
async fn one_line_declares_an_extractor_of_another_crate() {
    #[webmcp_actix::webmcp_tool]
    #[fastrace::trace]
    #[actix_web::post("/a")]
    async fn in_body(note: actix_web_validator::Json<Note>) -> String {
        note.text.clone()
    }
    #[webmcp_actix::webmcp_tool]
    #[actix_web::get("/a")]
    #[fastrace::trace(name = "query")]
    async fn in_query(note: Option<actix_web_validator::Query<Note>>) -> String {
        note.map_or("none".to_owned(), |note| note.text.clone())
    }

    let app =
        actix_web::App::new().service((webmcp_actix::WebMcp::new().mcp("/mcp"), in_body, in_query));
    let app = webmcp_actix::finish(app).start().await.unwrap();
    for name in ["in_body", "in_query"] {
        assert_eq!(
            success(
                app.call_tool(name, json!({ "text": "hi" }), &Caller::new())
                    .await
            ),
            "hi"
        );
    }
    assert_fails(
        &app.call_tool("in_body", json!({ "text": "h" }), &Caller::new())
            .await,
        "text",
    );
}

#[test]
fn what_may_be_an_input_is_warned_of() {
    #[derive(Deserialize, axum::extract::FromRequestParts)]
    #[from_request(via(Query))]
    struct Page {}
    struct OverlayBody;
    struct Somebody;

    macro_rules! extractors {
        ($($name:ident)*) => {$(
            impl FromRequestParts<()> for $name {
                type Rejection = ();

                async fn from_request_parts(_: &mut Parts, (): &()) -> Result<Self, ()> {
                    Ok(Self)
                }
            }
        )*};
    }
    extractors!(OverlayBody Somebody);

    /// Show.
    #[webmcp_tool]
    async fn show_address(_: Page, _: OverlayBody, _: Somebody, #[webmcp(as = ())] _: Page) {}
    let app = finish(Router::new().route("/a", get(show_address)));
    let warnings: Vec<_> = app
        .catalogue()
        .warnings()
        .iter()
        .map(ToString::to_string)
        .collect();
    let expected = ["`Page` is taken for context", "`OverlayBody` is taken"];
    assert!(
        warnings.len() == expected.len()
            && warnings
                .iter()
                .zip(expected)
                .all(|(all, part)| all.contains(part)),
        "{warnings:#?}"
    );
}

#[test]
fn the_attribute_says_what_the_signature_cannot() {
    /// A tenant.
    #[derive(NamedHeader)]
    #[header("X-Tenant")]
    #[expect(dead_code, reason = "only its name matters")]
    struct Tenant(String);

    #[webmcp_tool(output = Vec<Note>, method = POST, headers = { tenant: Tenant })]
    async fn search(
        /// The note's number.
        _: Path<u8>,
        /// Whose note it is.
        _: Header<Tenant>,
    ) -> impl IntoResponse {
        Json([0; 0])
    }
    #[webmcp_tool]
    async fn tile() {}

    let app = finish(
        Router::new()
            .route("/a/{id}", any(search))
            .route("/b", get(tile).head(tile))
            .route("/c", post(())),
    );
    let routes: Vec<_> = app
        .catalogue()
        .tools()
        .filter_map(webmcp_axum::Tool::route)
        .collect();
    assert_eq!(routes, [("POST", "/a/{id}"), ("GET", "/b")]);
    let inputs = inputs(app.catalogue(), "search");
    assert_eq!(
        [
            &inputs["id"]["description"],
            &inputs["tenant"]["description"]
        ],
        ["The note's number.", "Whose note it is."]
    );
    assert_eq!(
        keys(&entry(app.catalogue(), "search")["outputSchema"]["items"]["properties"]),
        ["text"]
    );
}

#[tokio::test]
async fn a_typed_multipart_form_reads_back_what_was_sent() {
    use axum::body::Bytes;
    use axum_typed_multipart::{BaseMultipart, FieldData, TryFromMultipart, TypedMultipart};

    tool_input!(impl<T> TypedMultipart<T> => reads::Multipart<T>);
    tool_input!(impl<T, R> BaseMultipart<T, R> => reads::Multipart<T>);

    #[derive(TryFromMultipart, JsonSchema)]
    struct Album {
        year: u16,
        title: Option<String>,
        tags: Vec<String>,
        #[schemars(with = "Vec<reads::File>")]
        photos: Vec<FieldData<Bytes>>,
    }

    #[webmcp_tool]
    async fn add_album(album: TypedMultipart<Album>) -> String {
        let photos: Vec<_> = album
            .photos
            .iter()
            .map(|photo| (&photo.metadata.file_name, &photo.contents))
            .collect();
        format!(
            "{} {:?} {:?} {photos:?}",
            album.year, album.title, album.tags
        )
    }

    let app = finish(Router::new().route("/", post(add_album)));
    let photos = json!([{ "name": "a.txt", "text": "a" }, { "base64": "Yg==" }]);
    let arguments = json!({ "year": 2026, "title": null, "tags": ["x", "y"], "photos": photos });
    assert_eq!(
        success(app.call_tool("add_album", arguments, &Caller::new()).await),
        r#"2026 None ["x", "y"] [(Some("a.txt"), b"a"), (Some("photos"), b"b")]"#
    );
}

#[actix_web::test]
async fn only_a_string_itself_is_the_body() {
    use actix_web::{FromRequest, HttpRequest, dev::Payload, web::Bytes};

    struct Token(String);

    impl std::ops::Deref for Token {
        type Target = String;

        fn deref(&self) -> &String {
            &self.0
        }
    }

    impl FromRequest for Token {
        type Error = actix_web::Error;
        type Future = std::future::Ready<actix_web::Result<Self>>;

        fn from_request(_: &HttpRequest, _: &mut Payload) -> Self::Future {
            std::future::ready(Ok(Self("token".to_owned())))
        }
    }

    #[webmcp_actix::webmcp_tool]
    #[actix_web::post("/a")]
    async fn signed(token: Token, text: Option<String>) -> String {
        format!("{} {}", *token, text.unwrap_or_default())
    }
    #[webmcp_actix::webmcp_tool]
    #[actix_web::put("/a")]
    async fn streamed(#[webmcp(as = Bytes)] body: actix_web::web::Payload) -> Bytes {
        body.to_bytes().await.unwrap().len().to_string().into()
    }

    let app =
        actix_web::App::new().service((webmcp_actix::WebMcp::new().mcp("/mcp"), signed, streamed));
    let app = webmcp_actix::finish(app).start().await.unwrap();
    assert_eq!(
        success(
            app.call_tool("signed", json!({ "body": "hi" }), &Caller::new())
                .await
        ),
        "token hi"
    );
    assert_eq!(
        success(app.call_tool("signed", json!({}), &Caller::new()).await),
        "token "
    );
    assert_eq!(
        inputs(app.catalogue(), "streamed")["body"]["type"],
        "object"
    );
}
