//! Arguments in the path, the query, headers and flat bodies.

use super::Expect::{Error, Has, Json, Text};
use super::{Case, check};

const CASES: &[Case<'_>] = &[
    (
        "get_note",
        r#"{"x":1,"y":2}"#,
        Error(&[
            "Unknown arguments: `x`, `y`. Missing arguments: `org`, `id`. This tool takes: `org`, `id`.",
        ]),
    ),
    (
        "guide",
        r#"{"topic":"a"}"#,
        Error(&["Unknown arguments: `topic`. This tool takes: none."]),
    ),
    (
        "search",
        r#"{"q":null}"#,
        Error(&["Missing arguments: `q`"]),
    ),
    ("find_nothing", "null", Text("null")),
    (
        "get_note",
        r#"{"org":"o","id":"a/b?x#y"}"#,
        Json(r#"{"org":"o","id":"a/b?x#y"}"#),
    ),
    (
        "get_note",
        r#"{"org":"o","id":"{org}"}"#,
        Json(r#"{"org":"o","id":"{org}"}"#),
    ),
    (
        "get_note",
        r#"{"org":"o","id":"50%"}"#,
        Json(r#"{"org":"o","id":"50%"}"#),
    ),
    (
        "get_note",
        r#"{"org":"o","id":"%2F%2e%2e"}"#,
        Json(r#"{"org":"o","id":"%2F%2e%2e"}"#),
    ),
    (
        "get_note",
        r#"{"org":"o","id":"日本"}"#,
        Json(r#"{"org":"o","id":"日本"}"#),
    ),
    (
        "get_note",
        r#"{"org":"o","id":" a+b\\..\\c "}"#,
        Json(r#"{"org":"o","id":" a+b\\..\\c "}"#),
    ),
    (
        "get_note",
        r#"{"org":"o","id":"..."}"#,
        Json(r#"{"org":"o","id":"..."}"#),
    ),
    (
        "get_note",
        r#"{"org":"o","id":""}"#,
        Error(&["`id` cannot be empty"]),
    ),
    (
        "get_note",
        r#"{"org":"o","id":"."}"#,
        Error(&["`id` cannot be empty"]),
    ),
    (
        "get_note",
        r#"{"org":"o","id":".."}"#,
        Error(&["`id` cannot be empty"]),
    ),
    (
        "get_file",
        r#"{"path":"a/../b"}"#,
        Error(&["`path` cannot have a segment"]),
    ),
    (
        "get_file",
        r#"{"path":"a//b"}"#,
        Error(&["`path` cannot have a segment"]),
    ),
    (
        "get_file",
        r#"{"path":"./a"}"#,
        Error(&["`path` cannot have a segment"]),
    ),
    (
        "get_file",
        r#"{"path":"/a"}"#,
        Error(&["`path` cannot have a segment"]),
    ),
    (
        "get_file",
        r#"{"path":"a/"}"#,
        Error(&["`path` cannot have a segment"]),
    ),
    (
        "get_file",
        r#"{"path":""}"#,
        Error(&["`path` cannot have a segment"]),
    ),
    (
        "search",
        r#"{"q":"\ud800"}"#,
        Error(&["`q` is not well-formed"]),
    ),
    (
        "get_note",
        r#"{"org":"o","id":"export"}"#,
        Error(&["does not lead to the route of", "`id`"]),
    ),
    (
        "get_file",
        r#"{"path":"private/key"}"#,
        Error(&["does not lead to the route of", "`path`"]),
    ),
    (
        "delete_thing",
        r#"{"id":"purge"}"#,
        Error(&["does not lead to the route of"]),
    ),
    (
        "put_thing",
        r#"{"id":"purge","body":{"id":"b"}}"#,
        Error(&["does not lead to the route of"]),
    ),
    ("get_thing", r#"{"id":"a"}"#, Json(r#"{"id":"a"}"#)),
    (
        "put_thing",
        r#"{"id":"a","body":{"id":"b"}}"#,
        Json(r#"{"id":"a","body":{"id":"b"}}"#),
    ),
    ("delete_thing", r#"{"id":"a"}"#, Text("deleted a")),
    (
        "get_file",
        r#"{"path":"docs/a b.txt"}"#,
        Json(r#"{"path":"docs/a b.txt"}"#),
    ),
    (
        "get_note",
        r#"{"org":{},"id":"a"}"#,
        Error(&["`org` must be a string"]),
    ),
    ("search", r#"{"q":["a"]}"#, Error(&["`q` must be a string"])),
    (
        "comment",
        r#"{"agent_name":{},"text":""}"#,
        Error(&["`agent_name` must be a string"]),
    ),
    (
        "search",
        r#"{"q":"a&b=c +%"}"#,
        Json(r#"{"q":"a&b=c +%","limit":null}"#),
    ),
    (
        "search",
        r#"{"q":"","limit":null}"#,
        Json(r#"{"q":"","limit":null}"#),
    ),
    (
        "list_tagged",
        r#"{"tag":["a,b","c"],"page_size":5}"#,
        Json(r#"{"tag":["a,b","c"],"page[size]":5}"#),
    ),
    (
        "list_tagged",
        r#"{"tag":[{}]}"#,
        Error(&["`tag` must hold only"]),
    ),
    ("get_row", r#"{"id":3.0}"#, Text(r#"{"id":3}"#)),
    (
        "create_item",
        r#"{"name":"é \"x\"","price":1.5,"quantity":3.0,"tags":["a"],"note":null}"#,
        Json(r#"{"name":"é \"x\"","price":1.5,"quantity":3,"tags":["a"],"note":null}"#),
    ),
    (
        "create_item",
        r#"{"name":"é \"x\"","price":1.5,"quantity":3.5,"tags":["a"],"note":null}"#,
        Error(&["3.5", "expected u32"]),
    ),
    (
        "patch_task",
        r#"{"id":1,"extra":3.0}"#,
        Has(&[r#""extra":3.0}"#]),
    ),
    (
        "search",
        r#"{"q":"a","limit":3e0}"#,
        Json(r#"{"q":"a","limit":3}"#),
    ),
    (
        "get_row",
        r#"{"id":9007199254740993}"#,
        Text(r#"{"id":9007199254740993}"#),
    ),
    (
        "get_row",
        r#"{"id":"18446744073709551615"}"#,
        Text(r#"{"id":18446744073709551615}"#),
    ),
    (
        "list_tagged",
        r#"{"page_size":9007199254740993}"#,
        Has(&["9007199254740993"]),
    ),
    (
        "delete_many",
        r#"{"body":[9007199254740993]}"#,
        Text("[9007199254740993]"),
    ),
    (
        "create_item",
        r#"{"name":"é \"x\"","price":1e+21,"quantity":2,"tags":["a"],"note":null}"#,
        Json(r#"{"name":"é \"x\"","price":1e+21,"quantity":2,"tags":["a"],"note":null}"#),
    ),
    ("get_row", r#"{"id":"x"}"#, Error(&["HTTP 40", "pars"])),
    (
        "patch_task",
        r#"{"id":1,"due":null,"extra":null}"#,
        Json(r#"{"id":1,"body":{"due":null,"extra":null}}"#),
    ),
    ("patch_task", r#"{"id":1}"#, Json(r#"{"id":1,"body":{}}"#)),
    ("delete_many", r#"{"body":[1,2]}"#, Text("[1,2]")),
    (
        "add_tree",
        r#"{"id":1,"name":"a","children":[{"name":"b","children":[]}]}"#,
        Json(r#"{"id":1,"tree":{"name":"a","children":[{"name":"b","children":[]}]}}"#),
    ),
    (
        "echo_shapes",
        r##"{"priority":"high","outline":{"kind":"circle","radius":1.5},"ipAddress":"::1","point":[1,"a"],"anything":[null],"keywords":{"$ref":"#/nowhere","definitions":1,"title":true,"format":"uint64"},"page":3,"secret":"s"}"##,
        Json(
            r##"{"priority":"high","outline":{"kind":"circle","radius":1.5},"ipAddress":"::1","point":[1,"a"],"anything":[null],"keywords":{"$ref":"#/nowhere","definitions":1,"title":true,"format":"uint64"},"page":3,"computed":0}"##,
        ),
    ),
    (
        "echo_prototype",
        r#"{"__proto__":"p"}"#,
        Text(r#"{"__proto__":"p","valueOf":null}"#),
    ),
    (
        "sign_guestbook",
        r#"{"text":"a&b=c +é\r\n\n"}"#,
        Json(r#"{"text":"a&b=c +é\r\n\n"}"#),
    ),
    (
        "comment",
        r#"{"agent_name":"Ada L","text":"hi"}"#,
        Json(r#"{"agent":"Ada L","text":"hi"}"#),
    ),
    (
        "comment",
        r#"{"text":"hi"}"#,
        Error(&["Missing arguments: `agent_name`"]),
    ),
    (
        "comment",
        r#"{"agent_name":"a\r\nX-Evil: 1","text":""}"#,
        Error(&["`agent_name` goes in a header"]),
    ),
    (
        "comment",
        r#"{"agent_name":"日本","text":""}"#,
        Error(&["`agent_name` goes in a header"]),
    ),
    (
        "comment",
        r#"{"agent_name":"é","text":""}"#,
        Error(&["`agent_name` goes in a header"]),
    ),
    (
        "comment",
        r#"{"agent_name":" a","text":""}"#,
        Error(&["`agent_name` goes in a header"]),
    ),
    (
        "comment",
        r#"{"agent_name":"a\u0000","text":""}"#,
        Error(&["`agent_name` goes in a header"]),
    ),
    (
        "write_tenant",
        r#"{"body":{},"debug":true}"#,
        Error(&["Unknown arguments: `debug`"]),
    ),
    (
        "write_tenant",
        r#"{"body":{},"spread":{"debug":true}}"#,
        Error(&["cannot have the key `spread.debug`"]),
    ),
];

#[test]
fn each_argument_reaches_its_place_or_is_refused_by_name() {
    check(CASES);
}

#[test]
fn what_is_too_long_is_refused_in_few_words() {
    let many: serde_json::Value = (0..99)
        .map(|index| (format!("{index}{}", "x".repeat(999)), 1))
        .collect();
    let header = serde_json::json!({ "agent_name": "x".repeat(8193), "text": "" });
    let query = serde_json::json!({ "q": "x".repeat(70_000) });
    check(&[
        (
            "get_row",
            &many.to_string(),
            Error(&["xx [cut]` and more. Missing"]),
        ),
        (
            "comment",
            &header.to_string(),
            Error(&["`agent_name`", "over 8192 bytes"]),
        ),
        (
            "search",
            &query.to_string(),
            Error(&["`q`", "more than 65000 bytes"]),
        ),
    ]);
}
