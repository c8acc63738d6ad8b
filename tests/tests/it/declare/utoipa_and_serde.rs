//! Types whose schema from utoipa is not what serde reads. These tests run with utoipa 5 too.

use std::collections::HashMap;

use axum::Json;
use axum::extract::{Query, RawQuery, Request};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use webmcp_axum::routing::{get, post};
use webmcp_axum::{Caller, Finished, OpenApi, Router, SetupError, ToolResult, reads, webmcp_tool};

use crate::support::{assert_fails, assert_refused, finish, inputs, keys, success, webmcp};

/// Starts an app whose one tool, `echo`, reads this type and answers with its `Debug` text.
macro_rules! echoing {
    ($extractor:ident<$input:ty> $(, $($option:tt)*)?) => {{
        /// Echoes its input.
        #[webmcp_tool(name = "echo" $(, $($option)*)?)]
        async fn echo($extractor(input): $extractor<$input>) -> String {
            format!("{input:?}")
        }
        webmcp_axum::finish(Router::new().route("/", post(echo)).webmcp(webmcp()))
    }};
}

/// Defines a function for each case, because webmcp identifies a handler by its path.
macro_rules! apps {
    ($($name:ident: $extractor:ident<$input:ty> $(, hide = $hidden:tt)?;)*) => {$(
        fn $name() -> Result<Finished, SetupError> {
            echoing!($extractor<$input> $(, hide = $hidden)?)
        }
    )*};
}

async fn call(app: &Finished, arguments: Value) -> ToolResult {
    app.call_tool("echo", arguments, &Caller::new()).await
}

#[track_caller]
fn without_warnings(app: Result<Finished, SetupError>) -> Finished {
    let app = app.unwrap();
    assert!(app.catalogue().warnings().is_empty(), "{}", app.catalogue());
    app
}

macro_rules! reminder {
    ($name:ident($($tagging:tt)*) $($days:tt)*) => {
        #[derive(Debug, Deserialize, Serialize, ToSchema)]
        #[serde(rename_all_fields = "camelCase", $($tagging)*)]
        enum $name {
            Early { days_before: $($days)* },
        }
    };
}

reminder!(Internal(tag = "kind") Option<u32>);
reminder!(Required(tag = "kind") u32);
reminder!(Adjacent(tag = "kind", content = "with") Option<u32>);
reminder!(External() Option<u32>);
reminder!(Untagged(untagged) Option<u32>);

#[derive(Debug, Deserialize, Serialize, ToSchema)]
struct Nested {
    reminders: Option<Vec<Internal>>,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
struct Renamed {
    #[schema(rename = "colour")]
    color: Option<String>,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
#[serde(untagged)]
enum ShortFirst {
    Short { name: String },
    Long { name: String, email: String },
}

#[test]
fn a_field_that_serde_would_not_read_stops_the_app() {
    apps! {
        internal: Json<Internal>;
        adjacent: Json<Adjacent>;
        external: Json<External>;
        untagged: Json<Untagged>;
        nested: Json<Nested>;
        required: Json<Required>;
        renamed: Json<Renamed>;
        short_first: Json<ShortFirst>;
    }
    for app in [internal, adjacent, external, untagged, nested] {
        assert_refused(
            app(),
            &[&["`days_before`", "would be lost", "`#[serde(rename_all = "]],
        );
    }
    assert_refused(
        required(),
        &[&["needs `daysBefore`", "`#[serde(rename_all = "]],
    );
    assert_refused(renamed(), &[&["`colour` in `Renamed`"]]);
    assert_refused(short_first(), &[&["`email` in `ShortFirst`"]]);
}

#[tokio::test]
async fn the_fix_for_rename_all_fields_works_and_a_misspelt_key_is_refused() {
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    #[serde(tag = "kind")]
    enum Fixed {
        #[serde(rename_all = "camelCase")]
        Early {
            days_before: Option<u32>,
        },
        Late {
            hours: u32,
        },
    }
    let app = without_warnings(echoing!(Json<Fixed>));
    let early = call(
        &app,
        json!({ "body": { "kind": "Early", "daysBefore": 3 } }),
    )
    .await;
    assert_eq!(success(early), "Early { days_before: Some(3) }");
    assert_fails(
        &call(&app, json!({ "body": { "kind": "Early", "dayBefore": 3 } })).await,
        "dayBefore",
    );
}

fn always<T>(_: &T) -> bool {
    true
}

#[tokio::test]
async fn a_field_that_utoipa_drops_is_named() {
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Login {
        #[serde(skip_serializing)]
        _pin: String,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Flattened {
        name: String,
        #[serde(flatten)]
        login: Login,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Optional {
        #[serde(alias = "login")]
        name: String,
        #[serde(skip_serializing)]
        _pin: Option<String>,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Fixed {
        #[serde(skip_serializing_if = "always")]
        #[schema(write_only)]
        pin: String,
    }
    apps! {
        plain: Json<Login>;
        flattened: Json<Flattened>;
        optional: Json<Optional>;
        hidden: Json<Optional>, hide = ["_pin"];
        fixed: Json<Fixed>;
    }
    for app in [plain, flattened] {
        assert_refused(app(), &[&["needs `_pin`", "`skip_serializing_if`"]]);
    }
    let warning = optional().unwrap().catalogue().warnings()[0].to_string();
    assert!(warning.contains(r#"`hide = ["_pin"]`"#), "{warning}");
    without_warnings(hidden());
    assert_eq!(
        success(call(&without_warnings(fixed()), json!({ "pin": "7" })).await),
        r#"Fixed { pin: "7" }"#
    );
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
struct Window {
    cursor: String,
}

#[tokio::test]
async fn a_flattened_parameter_gives_its_fields_and_an_ignored_one_is_hidden() {
    #[derive(Debug, Deserialize, Serialize, IntoParams)]
    struct OnlyNamed {
        #[serde(flatten)]
        window: Window,
    }
    #[derive(Debug, Deserialize, Serialize, IntoParams)]
    struct Inline {
        q: String,
        #[serde(flatten)]
        #[param(inline)]
        window: Option<Window>,
    }
    #[derive(Debug, Deserialize, Serialize, IntoParams, ToSchema)]
    struct Both {
        #[serde(flatten)]
        window: Window,
        #[param(ignore)]
        debug: Option<String>,
    }
    apps! {
        only_named: Query<OnlyNamed>;
        inline: Query<Inline>;
        both: Query<Both>;
    }
    assert_refused(only_named(), &[&["`window`", "`#[param(inline)]`"]]);
    let app = without_warnings(inline());
    assert!(
        success(call(&app, json!({ "q": "a", "cursor": "c" })).await).contains(r#"cursor: "c""#)
    );
    assert!(success(call(&app, json!({ "q": "a" })).await).contains("window: None"));
    let app = without_warnings(both());
    assert_eq!(keys(&inputs(app.catalogue(), "echo")), ["cursor"]);
    assert_fails(
        &call(&app, json!({ "cursor": "c", "debug": "1" })).await,
        "debug",
    );
}

#[tokio::test]
async fn the_schema_accepts_what_serde_does() {
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Range {
        from: u32,
        to: u32,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct MaybeRange {
        name: String,
        #[serde(flatten)]
        range: Option<Range>,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct WithRest {
        name: String,
        #[serde(flatten)]
        rest: Value,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    #[serde(untagged)]
    enum LongFirst {
        Long { name: String, email: String },
        Short { name: String },
    }
    apps! {
        maybe_range: Json<MaybeRange>;
        with_rest: Json<WithRest>;
        long_first: Json<LongFirst>;
    }
    let app = without_warnings(maybe_range());
    assert_eq!(
        inputs(app.catalogue(), "echo")["body"]["anyOf"][1],
        json!({ "type": "object" })
    );
    assert!(success(call(&app, json!({ "body": { "name": "a" } })).await).contains("None"));
    assert!(
        success(call(&app, json!({ "body": { "name": "a", "from": 1, "to": 2 } })).await)
            .contains("to: 2")
    );
    // serde would drop half a range.
    assert_fails(
        &call(&app, json!({ "body": { "name": "a", "from": 1 } })).await,
        "needs `to`",
    );

    let app = without_warnings(with_rest());
    assert!(
        success(call(&app, json!({ "body": { "name": "a", "colour": "red" } })).await)
            .contains("red")
    );

    let app = without_warnings(long_first());
    assert_eq!(
        keys(&inputs(app.catalogue(), "echo")["body"]),
        ["anyOf", "type"]
    );
    assert!(
        success(call(&app, json!({ "body": { "name": "a", "email": "e" } })).await)
            .starts_with("Long")
    );
}

#[tokio::test]
async fn a_group_or_a_variant_that_serde_would_drop_is_refused() {
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    enum Currency {
        Eur,
        Usd,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Price {
        amount: u32,
        currency: Currency,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Offer {
        name: String,
        #[serde(flatten)]
        price: Option<Price>,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    #[serde(untagged)]
    enum Overlapping {
        Full { id: u32, tags: Vec<bool> },
        Short { id: u32 },
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Range {
        from: String,
        to: String,
        zone: Option<String>,
    }
    #[derive(Debug, Deserialize, Serialize, IntoParams)]
    struct Search {
        text: String,
        #[serde(flatten)]
        #[param(inline)]
        range: Option<Range>,
    }
    apps! {
        offer: Json<Offer>;
        overlapping: Json<Overlapping>;
        search: Query<Search>;
    }
    let [offer, overlapping, search] = [offer(), overlapping(), search()].map(without_warnings);
    let priced = |amount: Value, currency| json!({ "body": { "name": "a", "amount": amount, "currency": currency } });
    assert!(success(call(&offer, priced(json!("1"), "Eur")).await).contains("amount: 1"));
    assert!(success(call(&search, json!({ "text": "a" })).await).contains("range: None"));
    assert!(
        success(call(&search, json!({ "text": "a", "from": "1", "to": "2" })).await)
            .contains("range: Some")
    );
    for (app, arguments, cause) in [
        (&offer, priced(json!(1), "EUR"), "`body.currency` takes"),
        (
            &offer,
            json!({ "body": { "name": "a", "amount": 1 } }),
            "also needs `currency`",
        ),
        (
            &overlapping,
            json!({ "body": { "id": 1, "tags": 5 } }),
            "`body.tags` takes",
        ),
        (
            &search,
            json!({ "text": "a", "from": "1" }),
            "together with `to`",
        ),
        (
            &search,
            json!({ "text": "a", "zone": "1" }),
            "together with `from`, `to`",
        ),
    ] {
        assert_fails(&call(app, arguments).await, cause);
    }
}

#[tokio::test]
async fn names_and_values_that_only_one_side_has_are_found_and_correct_types_pass() {
    #[derive(Debug, Deserialize, Serialize, ToSchema, IntoParams)]
    struct RenamedParameter {
        #[param(rename = "pageSize")]
        page_size: Option<u32>,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema, IntoParams)]
    struct Aliased {
        #[param(rename = "id")]
        #[serde(alias = "id")]
        ids: Option<String>,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct BesideAddress {
        #[schema(value_type = String)]
        address: std::net::IpAddr,
        reminder: Internal,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    #[serde(rename_all(deserialize = "lowercase"))]
    enum Colour {
        Red,
        Blue,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Paint {
        colour: Colour,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    enum Contact {
        Email(String),
        Phone(String),
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Person {
        flags: HashMap<u32, bool>,
        #[serde(flatten)]
        contact: Contact,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    #[serde(tag = "type", content = "params")]
    enum Request {
        Near(Window),
        Far(Window),
        Nowhere,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Inner {
        name: String,
        #[serde(skip_serializing)]
        _pin: Option<String>,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Outer {
        inner: Inner,
    }
    apps! {
        renamed: Query<RenamedParameter>;
        aliased: Query<Aliased>;
        beside_address: Json<BesideAddress>;
        paint: Json<Paint>;
        person: Json<Person>;
        request: Json<Request>;
        outer: Json<Outer>;
    }
    assert_refused(
        renamed(),
        &[&["lists `pageSize`", "serde reads `page_size`"]],
    );
    assert_refused(beside_address(), &[&["`days_before`"]]);
    assert_refused(paint(), &[&["the values `Blue`, `Red`"]]);
    assert_eq!(
        keys(&inputs(without_warnings(aliased()).catalogue(), "echo")).len(),
        1
    );
    assert!(
        !json!(without_warnings(person()).catalogue())
            .to_string()
            .contains(r#""type":"integer""#)
    );
    without_warnings(request());
    assert!(
        outer().unwrap().catalogue().warnings()[0]
            .to_string()
            .contains("`_pin`")
    );
}

#[test]
fn types_that_the_check_cannot_see_into_are_not_refused() {
    fn never<'de, D: Deserializer<'de>>(text: D) -> Result<String, D::Error> {
        Err(serde::de::Error::custom(String::deserialize(text)?))
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Picky {
        #[serde(deserialize_with = "never")]
        code: String,
        other: Option<u32>,
    }
    #[derive(Debug, Deserialize, Serialize, ToSchema)]
    struct Everything {
        #[schema(value_type = Window)]
        value: Value,
        #[schema(value_type = Window)]
        map: HashMap<String, String>,
        pair: (u32, Window),
        #[schema(no_recursion)]
        children: Vec<Everything>,
        #[serde(flatten)]
        picky: Option<Picky>,
        #[serde(default)]
        #[schema(read_only)]
        id: u64,
    }
    without_warnings(echoing!(Json<Everything>));
}

#[tokio::test]
async fn a_list_in_a_typed_query_is_sent_as_the_handler_reads_it() {
    fn commas<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<String>, D::Error> {
        Ok(String::deserialize(text)?
            .split(',')
            .map(str::to_owned)
            .collect())
    }
    #[derive(Debug, Deserialize, Serialize, IntoParams)]
    struct Joined {
        #[serde(deserialize_with = "commas")]
        #[param(style = Form, explode = false)]
        tags: Vec<String>,
    }
    let app = without_warnings(echoing!(Query<Joined>));
    assert_eq!(
        success(call(&app, json!({ "tags": ["a", "b"] })).await),
        r#"Joined { tags: ["a", "b"] }"#
    );

    #[derive(Deserialize, Serialize, IntoParams, ToSchema)]
    struct Misdocumented {
        #[param(style = Form, explode = false)]
        tags: Vec<String>,
    }
    #[derive(Deserialize, Serialize, ToSchema)]
    struct Undocumented {
        #[serde(deserialize_with = "commas")]
        tags: Vec<String>,
    }
    /// Reads repeated keys.
    #[webmcp_tool]
    #[utoipa::path(get, path = "/repeated", params(Misdocumented))]
    async fn repeated(
        #[webmcp(as = reads::QueryWithLists<Misdocumented>)] RawQuery(query): RawQuery,
    ) -> String {
        query.unwrap()
    }
    /// Has its style in the attribute.
    #[webmcp_tool]
    #[utoipa::path(get, path = "/piped", params(("tags" = Vec<String>, Query, style = PipeDelimited, explode = false)))]
    async fn piped(Query(query): Query<Undocumented>) -> String {
        query.tags.concat()
    }
    let app = finish(
        Router::new()
            .route("/repeated", get(repeated))
            .route("/piped", get(piped)),
    );
    for (tool, expected) in [("repeated", "tags=a&tags=b"), ("piped", "a|b")] {
        assert_eq!(
            success(
                app.call_tool(tool, json!({ "tags": ["a", "b"] }), &Caller::new())
                    .await
            ),
            expected
        );
    }
}

mod methods {
    use super::*;

    macro_rules! handler {
        ($module:ident $name:literal $($method:ident)*) => {
            pub(super) mod $module {
                /// Answers with its name.
                #[webmcp_axum::webmcp_tool(name = $name)]
                #[utoipa::path(method($($method),*), path = "/notes")]
                pub(crate) async fn notes() -> &'static str {
                    $name
                }
            }
        };
    }
    handler!(reading "list_notes" get head);
    handler!(writing "add_note" post);

    /// A GET has no body, so this handler needs no `#[webmcp(as = ())]`.
    #[webmcp_tool(route = "GET /method")]
    #[utoipa::path(method(get), path = "/method")]
    async fn method(request: Request) -> String {
        request.method().to_string()
    }

    #[tokio::test]
    async fn a_list_of_methods_is_read() {
        #[derive(utoipa::OpenApi)]
        #[openapi(paths(reading::notes, writing::notes))]
        struct Api;
        let routes = axum::Router::new()
            .route(
                "/notes",
                axum::routing::get(reading::notes).post(writing::notes),
            )
            .route("/method", axum::routing::get(method));
        let document = OpenApi::new(&<Api as utoipa::OpenApi>::openapi());
        let app = webmcp_axum::finish(
            Router::from(routes).webmcp(webmcp().openapi(document).discover(module_path!())),
        )
        .unwrap();
        for (name, answer) in [
            ("list_notes", "list_notes"),
            ("add_note", "add_note"),
            ("method", "GET"),
        ] {
            assert_eq!(
                success(app.call_tool(name, json!({}), &Caller::new()).await),
                answer
            );
        }
    }
}
