//! The normalising pass, for the shapes that the fixture does not have.
#![expect(dead_code, reason = "only the schemas of these types matter")]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde_json::{Value, json};
use webmcp_axum::routing::post;
use webmcp_axum::{Router, Tool, reads};

use crate::support::{entry, keys, webmcp};

fn schema_of<R: reads::Reads>() -> Value {
    let tool = Tool::request("tool", "POST /").reads::<R>();
    let app = webmcp_axum::finish(
        Router::new()
            .route("/", post(async || ()))
            .webmcp(webmcp().tool(tool)),
    )
    .unwrap();
    entry(app.catalogue(), "tool")["inputSchema"].take()
}

#[derive(JsonSchema)]
enum Choice {
    One { a: u8 },
    Other { b: u8 },
}

#[derive(JsonSchema)]
struct Flattened<T> {
    name: String,
    #[serde(flatten)]
    rest: T,
}

#[test]
fn a_body_that_is_no_plain_struct_is_one_argument() {
    let schemas = [
        schema_of::<reads::Json<String>>(),
        schema_of::<reads::Json<Value>>(),
        schema_of::<reads::Json<Choice>>(),
        schema_of::<reads::Json<BTreeMap<String, u8>>>(),
        schema_of::<reads::Json<Flattened<Choice>>>(),
        schema_of::<reads::Json<Flattened<BTreeMap<String, u8>>>>(),
    ];
    for schema in schemas {
        assert_eq!(
            keys(&schema),
            ["additionalProperties", "properties", "required", "type"]
        );
        assert_eq!(
            (keys(&schema["properties"]), &schema["required"]),
            (vec!["body"], &json!(["body"]))
        );
    }
}

#[test]
fn an_optional_body_with_required_fields_is_one_optional_argument() {
    #[derive(JsonSchema)]
    struct Note {
        text: String,
    }

    let schema = schema_of::<Option<reads::Json<Note>>>();
    assert_eq!(
        (
            &schema["required"],
            &schema["properties"]["body"]["required"]
        ),
        (&Value::Null, &json!(["text"]))
    );
}

#[test]
fn only_the_recursive_part_stays_under_defs() {
    #[derive(JsonSchema)]
    struct Label {
        text: String,
    }
    #[derive(JsonSchema)]
    struct Folder {
        label: Label,
        files: Vec<File>,
    }
    #[derive(JsonSchema)]
    struct File {
        parent: Option<Box<Folder>>,
    }

    let schema = schema_of::<reads::Json<Folder>>();
    assert_eq!(keys(&schema["$defs"]), ["Folder"]);
    assert_eq!(schema["properties"]["label"]["type"], "object");
    assert_eq!(
        schema["properties"]["files"]["items"]["properties"]["parent"]["anyOf"][0],
        json!({ "$ref": "#/$defs/Folder" })
    );
}

#[test]
fn shared_types_stay_under_defs_once_inlining_would_explode() {
    macro_rules! levels {
        ($last:ident) => { #[derive(JsonSchema)] struct $last { value: u8 } };
        ($this:ident $next:ident $($rest:ident)*) => {
            #[derive(JsonSchema)] struct $this { left: $next, right: $next }
            levels!($next $($rest)*);
        };
    }
    levels!(A B C D E F G H I J K L M N O P Q R S T U);

    let large = schema_of::<reads::Json<A>>();
    assert_eq!(
        (keys(&large["$defs"]).len(), &large["properties"]["left"]),
        (20, &json!({ "$ref": "#/$defs/B" }))
    );
    assert!(!schema_of::<reads::Json<R>>().to_string().contains("$ref"));
}

#[test]
fn types_of_other_crates_keep_their_formats_or_a_hint() {
    #[derive(JsonSchema)]
    struct Order {
        id: uuid::Uuid,
        at: Option<chrono::DateTime<chrono::Utc>>,
        local: chrono::NaiveDateTime,
        total: rust_decimal::Decimal,
    }

    let properties = schema_of::<reads::Query<Order>>()["properties"].take();
    assert_eq!(
        properties["id"],
        json!({ "type": "string", "format": "uuid" })
    );
    assert_eq!(
        properties["at"],
        json!({ "type": "string", "format": "date-time" })
    );
    assert_eq!(
        properties["local"],
        json!({ "type": "string", "description": "Format: a date-time with no zone, as in `2026-01-31T09:30:00`." })
    );
    assert_eq!(
        properties["total"]["anyOf"],
        json!([{ "type": "string" }, { "type": "number" }])
    );
}

#[test]
fn input_and_output_are_made_portable() {
    #[derive(schemars::JsonSchema_repr)]
    #[repr(u8)]
    enum Level {
        Low = 1,
        High = 5,
    }
    #[derive(JsonSchema)]
    struct Alarm {
        level: Level,
        #[schemars(pattern(r"(?i)^[a-z]+\z"))]
        code: Option<String>,
    }

    let tool = Tool::request("tool", "POST /")
        .reads::<reads::Json<Alarm>>()
        .output::<Alarm>();
    let app = webmcp_axum::finish(
        Router::new()
            .route("/", post(()))
            .webmcp(webmcp().tool(tool)),
    )
    .unwrap();
    let expected = json!({
        "level": { "type": "integer", "minimum": 1, "maximum": 5, "description": "One of: 1, 5." },
        "code": { "anyOf": [{ "type": "string" }, { "type": "null" }], "description": r"Pattern: `(?i)^[a-z]+\z`." },
    });
    for side in ["inputSchema", "outputSchema"] {
        assert_eq!(entry(app.catalogue(), "tool")[side]["properties"], expected);
    }
}
