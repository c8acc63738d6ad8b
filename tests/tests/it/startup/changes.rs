//! The verdict on the changes since an earlier catalogue.

use axum::Json;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use webmcp_axum::routing::get;
use webmcp_axum::{Changes, Finished, ProtectedResource, Router, Tool, ToolBuilder, webmcp_tool};

use crate::support::{finish, webmcp};

fn app(tool: ToolBuilder) -> Finished {
    let resource = ProtectedResource::new("https://app.example/mcp", "https://issuer.example");
    let webmcp = webmcp()
        .behind_auth()
        .protected_resource(resource)
        .tool(tool);
    webmcp_axum::finish(Router::new().route("/", get("").post("")).webmcp(webmcp)).unwrap()
}

fn between(old: &Finished, new: &Finished) -> Changes {
    new.catalogue()
        .changes_since(&json!(old.catalogue()).to_string())
        .unwrap()
}

/// Checks whether the change breaks and whether it widens, and that its text has `words`.
#[track_caller]
fn check(old: ToolBuilder, new: ToolBuilder, verdict: (bool, bool), words: &str) {
    let changes = between(&app(old), &app(new));
    assert!(
        (changes.is_breaking(), changes.widens_access()) == verdict
            && changes.to_string().contains(words),
        "{changes}"
    );
}

const BREAKS: (bool, bool) = (true, false);
const WIDENS: (bool, bool) = (false, true);
const BOTH: (bool, bool) = (true, true);
const NEITHER: (bool, bool) = (false, false);

fn write() -> ToolBuilder {
    Tool::request("save", "POST /").description("Saves.")
}

fn read() -> ToolBuilder {
    Tool::request("show", "GET /").description("Shows.")
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "required": required, "properties": properties })
}

#[test]
fn names_rights_and_roles_are_judged() {
    check(
        write(),
        write().name("store"),
        BOTH,
        r#"`save` has been removed. To keep it, give its handler the option `name = "save"`"#,
    );
    check(write(), write().description("Stores."), NEITHER, "reworded");
    check(
        write().scope("a"),
        write().scope("b"),
        BOTH,
        r#"`scope = "a"`"#,
    );
    check(
        write().confirm("Sure?"),
        write(),
        WIDENS,
        "add the option `confirm`",
    );
    check(
        write(),
        write().confirm("Sure?"),
        BREAKS,
        "needs a confirmation",
    );
    check(
        write().scope("a"),
        write().scope("a").read_only(true),
        WIDENS,
        "`read_only = false`",
    );
    check(
        read().uri("notes://all"),
        read().uri("notes://every"),
        BOTH,
        r#"`uri = "notes://all"`"#,
    );
    check(
        read().prompt(true),
        read(),
        BREAKS,
        "The prompt `show` has been removed",
    );
    let resource = || read().resource(true).callable(false);
    check(
        resource(),
        resource().name("other").query("page"),
        WIDENS,
        "The resource `app:///` has the new input `page`",
    );
    check(
        read().never_fields(["pin"]),
        read(),
        WIDENS,
        "no longer hides the result field `pin`",
    );
    check(read(), read().only_fields(["id"]), BREAKS, "fewer");
    let same = between(&app(read()), &app(read()));
    assert!(
        same.is_empty() && same.to_string().starts_with("Unchecked: The tool `show`"),
        "{same}"
    );
}

#[test]
fn options_that_no_schema_shows_are_judged() {
    let open = || write().reads_json(object(json!({ "meta": {} }), &[]));
    for (old, new, verdict, words) in [
        (
            open().hide(["meta.role"]),
            open(),
            WIDENS,
            r#"no longer has the option `hide = ["meta.role"]`"#,
        ),
        (
            read(),
            read().always_fields(["token"]),
            WIDENS,
            "always_fields",
        ),
        (
            read().show_headers(["X-Total"]),
            read(),
            BREAKS,
            "show_headers",
        ),
        (
            read().header("trace", "X-Trace"),
            read().header("trace", "X-Admin"),
            BOTH,
            "X-Admin",
        ),
        (
            read(),
            write().name("show").read_only(true),
            WIDENS,
            "now calls `POST /`",
        ),
    ] {
        check(old, new, verdict, words);
    }
    let at = |path| {
        webmcp_axum::finish(Router::new().webmcp(webmcp_axum::WebMcp::new().mcp(path))).unwrap()
    };
    assert!(
        between(&at("/mcp"), &at("/v2/mcp"))
            .to_string()
            .starts_with("Breaking: The endpoint `/mcp`")
    );
}

#[test]
fn a_tool_that_is_no_longer_bound_to_its_tenant_widens_access() {
    let in_tenant = |tool: ToolBuilder| {
        let webmcp = webmcp_axum::WebMcp::new()
            .mcp("/{org}/mcp")
            .tool(tool.query("team"));
        webmcp_axum::finish(Router::new().route("/", get("")).webmcp(webmcp)).unwrap()
    };
    let changes = between(
        &in_tenant(read().tenant("org", "team")),
        &in_tenant(read().no_tenant(true)),
    );
    let words = r#"no longer has the option `tenant = { org: "team" }`"#;
    assert!(
        changes.widens_access() && changes.to_string().contains(words),
        "{changes}"
    );
}

#[test]
fn inputs_are_judged_at_every_depth() {
    let text = || json!({ "type": "string" });
    let taking = |inner: Value| {
        write().reads_json(object(
            json!({ "items": { "type": "array", "items": inner } }),
            &[],
        ))
    };
    let field = |schema: Value| object(json!({ "size": schema }), &[]);
    let tagged = |tags: &[&str]| json!({ "oneOf": Vec::from_iter(tags.iter().map(|tag| object(json!({ "kind": { "const": tag } }), &["kind"]))) });
    let variants = |all: &[&[&str]]| json!({ "anyOf": Vec::from_iter(all.iter().map(|names| object(Value::from_iter(names.iter().map(|name| (*name, text()))), &names[..1]))) });
    for (old, new, verdict, words) in [
        (
            variants(&[&["A"], &["B"]]),
            variants(&[&["A"]]),
            BREAKS,
            "no longer accepts an object with `B`",
        ),
        (
            variants(&[&["A"], &["B"]]),
            variants(&[&["B"], &["A"]]),
            NEITHER,
            "",
        ),
        (
            variants(&[&["id", "note"], &["id"]]),
            variants(&[&["id"], &["id", "note"]]),
            BREAKS,
            "order of variants",
        ),
        (
            field(json!({ "type": "string", "pattern": "^a" })),
            field(text()),
            WIDENS,
            "values that break `pattern`",
        ),
        (
            field(json!({ "type": "boolean", "default": true })),
            field(json!({ "type": "boolean", "default": false })),
            BREAKS,
            "the default",
        ),
        (
            field(text()),
            object(json!({ "size": text() }), &["size"]),
            BREAKS,
            "now requires the input `items.size`",
        ),
        (
            object(json!({ "size": text() }), &["size"]),
            field(text()),
            NEITHER,
            "no longer requires",
        ),
        (
            field(text()),
            object(json!({ "size": text(), "role": text() }), &[]),
            WIDENS,
            r#"`hide = ["items.role"]`"#,
        ),
        (
            field(text()),
            object(json!({ "length": text() }), &[]),
            BOTH,
            r#"`#[serde(rename = "size")]`"#,
        ),
        (
            field(text()),
            field(json!({ "type": "string", "description": "At most a few." })),
            NEITHER,
            "",
        ),
        (
            field(text()),
            field(json!({ "type": "string", "maxLength": 9 })),
            BREAKS,
            "more than 9 characters",
        ),
        (
            field(text()),
            field(json!({ "type": "string", "pattern": "^a" })),
            BREAKS,
            "cannot be judged",
        ),
        (
            field(json!({ "type": "number" })),
            field(json!({ "type": "integer" })),
            BREAKS,
            "a number in",
        ),
        (
            field(json!({ "enum": ["S", "M"] })),
            field(json!({ "enum": ["S", "L"] })),
            BOTH,
            r#"no longer accepts "M""#,
        ),
        (
            field(json!({ "enum": [1, 2] })),
            field(json!({ "enum": [1] })),
            BREAKS,
            "no longer accepts 2",
        ),
        (
            tagged(&["a", "b"]),
            tagged(&["b", "c"]),
            BOTH,
            r#"no longer accepts an object with `kind` as "a""#,
        ),
    ] {
        check(taking(old), taking(new), verdict, words);
    }
    check(
        read().query("page_size"),
        read().query("limit"),
        BOTH,
        r#"`rename = { page_size: "limit" }`"#,
    );
}

/// Declares one version of an app whose result is a recursive type.
macro_rules! version {
    ($module:ident { $($field:tt)* }) => {
        mod $module {
            use super::*;

            #[derive(Default, Serialize, JsonSchema)]
            pub(super) struct Owner { $($field)* }

            #[derive(Default, Serialize, JsonSchema)]
            struct Node { owner: Owner, children: Vec<Node> }

            /// Shows the tree.
            #[webmcp_tool]
            async fn tree() -> Json<Node> {
                Json(Node::default())
            }

            pub(super) fn app() -> Finished {
                finish(Router::new().route("/", get(tree)))
            }
        }
    };
}

version!(first { name: String });
version!(renamed { full_name: String });
version!(added {
    name: String,
    email: String
});
version!(by_id { name: std::collections::BTreeMap<u32, first::Owner> });
version!(added_by_id { name: std::collections::BTreeMap<u32, added::Owner> });
version!(nullable { name: Option<String> });

#[test]
fn results_are_judged_with_no_output_schema() {
    for (new, verdict, words) in [
        (
            renamed::app(),
            BOTH,
            r#"no longer has the result field `owner.name`. If it is now `full_name`, keep the old name with `#[serde(rename = "name")]`"#,
        ),
        (added::app(), WIDENS, r#"`never_fields = ["owner.email"]`"#),
        (nullable::app(), BREAKS, "may now give null"),
    ] {
        let changes = between(&first::app(), &new);
        assert!(
            (changes.is_breaking(), changes.widens_access()) == verdict
                && changes.to_string().contains(words),
            "{changes}"
        );
    }
}

#[test]
fn a_field_in_a_map_is_hidden_by_a_path_that_starts_within_the_map() {
    let changes = between(&by_id::app(), &added_by_id::app()).to_string();
    assert!(changes.contains(r#"`owner.name.*.email`. To keep it from agents, add the option `never_fields = ["email"]`"#), "{changes}");
}

#[test]
fn a_snapshot_of_release_0_2_loads_and_other_texts_do_not() {
    let same = app(write()
        .reads_json(object(json!({ "text": { "type": "string" } }), &["text"]))
        .confirm("Sure?"));
    let written = include_str!("catalogue-0.2.json");
    for snapshot in [
        written.to_owned(),
        format!("\u{feff}{}", written.replace('\n', "\r\n")),
    ] {
        assert!(
            same.catalogue()
                .changes_since(&snapshot)
                .unwrap()
                .is_empty()
        );
    }
    assert!(
        app(write())
            .catalogue()
            .changes_since(written)
            .unwrap()
            .is_breaking()
    );
    for other in [
        "",
        "[[], []]",
        r#"{"tools": []}"#,
        &written[..200],
        &same.catalogue().to_string(),
    ] {
        let error = same.catalogue().changes_since(other).unwrap_err();
        assert!(
            error.to_string().contains("not the JSON of a catalogue"),
            "{error}"
        );
    }
}

/// The next test runs this in a process of its own, with a variable that chooses the tool.
#[test]
#[ignore = "it is a part of another test"]
fn one_line() {
    app(write().name(std::env::var("NAME").unwrap()))
        .catalogue()
        .assert_compatible(std::env::var("FILE").unwrap());
}

#[test]
fn the_one_line_form_fails_with_the_changes_and_updates_on_request() {
    let folder = std::env::temp_dir().join(format!("webmcp-changes-{}", std::process::id()));
    let run = |name, update| {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command
            .args(["--ignored", "changes::one_line"])
            .env("NAME", name)
            .env("WEBMCP_UPDATE", update)
            .env("FILE", folder.join("tools.json"));
        let output = command.output().unwrap();
        (!output.status.success()).then(|| String::from_utf8(output.stdout).unwrap())
    };
    assert!(
        run("save", "0")
            .unwrap()
            .contains("To write it, run the test with WEBMCP_UPDATE=1")
    );
    assert_eq!([run("save", "1"), run("save", "")], [None, None]);
    assert!(
        run("store", "")
            .unwrap()
            .contains("Breaking: The tool `save` has been removed")
    );
    std::fs::remove_dir_all(folder).unwrap();
}
