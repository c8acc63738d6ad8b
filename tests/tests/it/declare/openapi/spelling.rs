//! Documents as people write them give the tools of the clean one, or an error with the place and
//! the cause.

use serde_json::{Value, json};
use webmcp_axum::OpenApi;

use super::{names, serve};
use crate::support::{assert_refused, entry, inputs};

const CLEAN: &str = "
openapi: 3.1.0
servers: [{ url: /v1 }]
paths:
  /pets:
    get:
      operationId: list
      summary: List the pets.
      parameters:
        - { name: limit, in: query, required: true, schema: { type: integer, maximum: 100 } }
    post:
      operationId: add
      summary: Add a pet.
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Pet'
components:
  schemas:
    Pet:
      type: object
      required: [name]
      properties:
        id: { type: integer, readOnly: true }
        name: { type: string }
        land: { type: string, enum: ['NO', '1'] }
        note: {}
";

const LIMIT: &str =
    "{ name: limit, in: query, required: true, schema: { type: integer, maximum: 100 } }";

fn changed(from: &str, to: &str, more: &str) -> OpenApi {
    assert!(CLEAN.contains(from), "{from}");
    OpenApi::from_yaml(format!("{more}\n{}", CLEAN.replace(from, to))).expose_all()
}

fn catalogue(document: OpenApi) -> Value {
    json!(serve(document).unwrap().catalogue())["tools"].take()
}

#[test]
fn another_spelling_gives_the_same_tools() {
    let clean = catalogue(changed("", "", ""));
    assert_eq!(
        clean[1]["inputSchema"]["properties"]["land"]["enum"],
        json!(["NO", "1"])
    );
    let (limit, anchored) = (format!("x-a: {LIMIT}"), format!("x-a: &a {LIMIT}"));
    let list = format!("x-a: [{LIMIT}]");
    let spellings = [
        ("3.1.0", "3.1", ""),
        ("3.1.0", "3.2.0", ""),
        ("\n", "\r\n", "\u{feff}# A comment."),
        ("true", "yes", ""),
        ("true", "'True'", ""),
        ("100", "'100'", ""),
        ("['NO', '1']", "[NO, 1]", ""),
        ("note: {}", "note:", ""),
        ("name: { type: string }", "name: string", ""),
        ("type: integer", "type: Int", ""),
        ("[name]", "name", ""),
        ("get:", "GET:", ""),
        ("requestBody", "request_body", ""),
        ("in: query", "in: Query", ""),
        (
            "schema: { type: integer, maximum: 100 }",
            "type: integer, maximum: 100",
            "",
        ),
        (LIMIT, "{ <<: *a }", &anchored),
        (LIMIT, "$ref: '#/x-a'", &limit),
        (LIMIT, "$ref: '#/x-a'", &list),
        (
            LIMIT,
            "{ $ref: '#/x-a', name: limit }",
            &limit.replace("name: limit", "name: other"),
        ),
        (&format!("\n        - {LIMIT}"), " { $ref: '#/x-a' }", &list),
        (
            "operationId: list",
            "$ref: '#/x-a'",
            "x-a: { operationId: list, summary: Replaced. }",
        ),
        ("paths:", "paths: { $ref: '#/x-paths' }\nx-paths:", ""),
        (
            "components:",
            "components: { $ref: '#/x-components' }\nx-components:",
            "",
        ),
        (
            "    get:",
            "    $ref: '#/x-a'\n    x-get:",
            &format!(
                "x-a: {{ get: {{ operationId: list, summary: List the pets., parameters: [{LIMIT}] }} }}"
            ),
        ),
        (
            "name: { type: string }",
            "$ref: '#/x-a'",
            "x-a: { name: { type: string } }",
        ),
        ("['NO', '1']", "{ $ref: '#/x-a' }", "x-a: ['NO', '1']"),
    ];
    for (from, to, more) in spellings {
        assert_eq!(catalogue(changed(from, to, more)), clean, "{from} as {to}");
    }
    let marked = CLEAN
        .replace("required: [name]", "")
        .replace("name: { type", "name: { required: true, type");
    assert_eq!(catalogue(OpenApi::from_yaml(marked).expose_all()), clean);
}

#[test]
fn what_cannot_be_read_is_named_with_its_place() {
    let to_pet = "$ref: '#/components/schemas/Pet'";
    let faults: [(_, _, &[&str]); 17] = [
        ("3.1.0", "4.0.0", &["`4.0.0`", "3.2"]),
        (
            "openapi: 3.1.0",
            "swagger: 2.0",
            &["Swagger 2.0", "convert"],
        ),
        ("    post:", "   post:", &["as YAML", "line"]),
        ("    post:", "    get:", &["as YAML", "duplicate"]),
        (
            "paths:",
            "paths: { $ref: paths.yaml }\nx-paths:",
            &["`paths`", "`paths.yaml` is external"],
        ),
        (
            "operationId: add",
            "$ref: add.yaml",
            &["`POST /pets`", "is external"],
        ),
        (
            to_pet,
            "$ref: #/components/schemas/Pet",
            &["json.schema` has an empty `$ref`", "quotes"],
        ),
        (to_pet, "", &["json.schema` is blank"]),
        (
            "            schema:\n              $ref",
            "            properties:\n              $ref",
            &["outside `schema`"],
        ),
        (
            "      requestBody:",
            "      requestBoddy:",
            &["post.requestBoddy` looks like an input"],
        ),
        (
            "        - { name",
            "          { name",
            &["get.parameters` is not a list"],
        ),
        (
            "required: true",
            "required: maybe",
            &["parameters[0].required` is not `true`"],
        ),
        (
            "        note: {}",
            "      note: { type: string }",
            &["`components.schemas.Pet.note` is no keyword"],
        ),
        (
            "note: {}",
            "note: 5",
            &["`components.schemas.Pet.properties.note` is `5`"],
        ),
        (
            "note: {}",
            "note: { type: text }",
            &["Pet.properties.note.type` cannot be"],
        ),
        ("'1']", "1.10]", &["land.enum`", "quotes"]),
        (
            "      type: object",
            "      allOf: [{ $ref: '#/components/schemas/Pet' }]",
            &["Pet` leads back to itself"],
        ),
    ];
    for (from, to, parts) in faults {
        assert_refused(serve(changed(from, to, "")), &[parts]);
    }
}

#[test]
fn an_operation_that_cannot_be_read_matters_only_if_it_may_be_selected() {
    let document = || OpenApi::from_yaml(CLEAN.replace("operationId: add", "$ref: add.yaml"));
    assert_eq!(
        names(&serve(document().operation("list")).unwrap()),
        ["list"]
    );
    assert_refused(
        serve(document().operation("add").skip_unsupported()),
        &[&["is external"], &["no operation `add`"]],
    );
    let app = serve(document().expose_all().skip_unsupported()).unwrap();
    assert!(
        names(&app) == ["list"]
            && app.catalogue().skipped()[0]
                .message()
                .contains("`POST /pets`")
    );
}

#[test]
fn aliases_cannot_expand_without_bound() {
    let bomb = |first: &str, levels: usize| {
        let levels = (1..levels).map(|level| {
            format!(
                "x-{level}: &a{level} [{}]\n",
                format!("*a{}, ", level - 1).repeat(10)
            )
        });
        changed(
            "",
            "",
            &format!("x-0: &a0 {first}\n{}", levels.collect::<String>()),
        )
    };
    assert!(serve(bomb("a", 4)).is_ok());
    assert_refused(serve(bomb("a", 12)), &[&["as YAML"]]);
    assert_refused(serve(bomb(&"a".repeat(100_000), 5)), &[&["as YAML"]]);
}

#[test]
fn every_operation_gets_a_name_of_its_own() {
    assert_eq!(
        names(&serve(changed("Id: list", "Id: 一覧", "")).unwrap()),
        ["add", "get_pets"]
    );
    let app = serve(changed(
        "    post:",
        "    head: { operationId: list }\n    post:",
        "",
    ))
    .unwrap();
    assert_eq!(names(&app), ["add", "list", "list_head"]);
    assert_eq!(
        (
            &entry(app.catalogue(), "list")["request"]["method"],
            inputs(app.catalogue(), "list_head")
        ),
        (&json!("GET"), json!({}))
    );
}
