//! Near misses. The `mirror` tools answer with what reached them.

use super::Expect::{Error, Json, Text};
use super::{Case, Expect, check};

const CASES: &[Case<'_>] = &[
    (
        "mirror_json",
        r#"{"count":"5","flag":"true","ratio":" 1.50"}"#,
        Text(r#"got {"count":5,"flag":true,"ratio":1.50}"#),
    ),
    (
        "mirror_json",
        r#"{"count":"18446744073709551615","page":"2.0"}"#,
        Text(r#"got {"count":18446744073709551615,"page":2}"#),
    ),
    (
        "mirror_json",
        r#"{"label":5,"point":[1,true]}"#,
        Text(r#"got {"label":"5","point":[1,"true"]}"#),
    ),
    (
        "mirror_json",
        r#"{"children":[{},{"children":[{"count":5.0}]}]}"#,
        Text(r#"got {"children":[{},{"children":[{"count":5}]}]}"#),
    ),
    (
        "mirror_json",
        r#"{"outline":"{\"kind\":\"square\",\"side\":\"3\"}"}"#,
        Text(r#"got {"outline":{"kind":"square","side":3}}"#),
    ),
    (
        "mirror_json",
        r#"{"children":"[{\"count\":9007199254740993.0}]"}"#,
        Text(r#"got {"children":[{"count":9007199254740993}]}"#),
    ),
    (
        "mirror_json",
        r#"{"scores":{"a":1,"b":"2","c":""}}"#,
        Text(r#"got {"scores":{"a":1,"b":2,"c":""}}"#),
    ),
    (
        "mirror_json",
        r#"{"count":"","day":"","local":"","priority":"","outline":"","label":""}"#,
        Text(r#"got {"label":""}"#),
    ),
    (
        "mirror_json",
        r#"{"page":null,"count":null,"children":[{"page":null,"day":"","flag":"false"}]}"#,
        Text(r#"got {"children":[{"flag":false}],"count":null}"#),
    ),
    (
        "mirror_patch",
        r#"{"page":null,"day":"","children":[{"page":null}]}"#,
        Text(r#"got {"children":[{"page":null}],"page":null}"#),
    ),
    (
        "mirror_json",
        r#"{"either":{"value":"5"},"label":"5"}"#,
        Text(r#"got {"either":{"value":"5"},"label":"5"}"#),
    ),
    (
        "patch_task",
        r#"{"id":1,"extra":{"a":"5","b":""}}"#,
        Json(r#"{"id":1,"body":{"extra":{"a":"5","b":""}}}"#),
    ),
    (
        "mirror_json",
        r#"{"count":"five","flag":"yes","priority":"High","ratio":"1,5","scores":"{\"a\":\"x\"}"}"#,
        Text(
            r#"got {"count":"five","flag":"yes","priority":"High","ratio":"1,5","scores":"{\"a\":\"x\"}"}"#,
        ),
    ),
    (
        "mirror_json",
        r#"{"either":{"value":true},"children":[{"count":"1e-400"}]}"#,
        Text(r#"got {"children":[{"count":"1e-400"}],"either":{"value":"true"}}"#),
    ),
    (
        "mirror_json",
        r#"{"either":{"value":5.0}}"#,
        Text(r#"got {"either":{"value":5.0}}"#),
    ),
    (
        "mirror_json",
        r#"{"children":[{"count":"x","flag":"true"}]}"#,
        Text(r#"got {"children":[{"count":"x","flag":true}]}"#),
    ),
    (
        "mirror_query",
        r#"{"count":"","day":"","priority":"","label":"","page":null}"#,
        Text("got label="),
    ),
    (
        "mirror_form",
        r#"{"count":"","day":"","priority":"","label":"","page":null}"#,
        Text("got label="),
    ),
    (
        "mirror_query",
        r#"{"count":"5.0","label":"5.0"}"#,
        Text("got count=5&label=5.0"),
    ),
    (
        "mirror_form",
        r#"{"count":"5.0","label":"5.0"}"#,
        Text("got count=5&label=5.0"),
    ),
    (
        "mirror_query",
        r#"{"count":1e-400,"label":1.0}"#,
        Text("got count=1e-400&label=1.0"),
    ),
    (
        "mirror_form",
        r#"{"count":1e-400,"label":1.0}"#,
        Text("got count=1e-400&label=1.0"),
    ),
    (
        "mirror_json",
        r#"{"count":"null","day":"null","priority":"null","page":"null","children":"null","label":"null"}"#,
        Text(r#"got {"children":null,"count":null,"day":null,"label":"null","priority":null}"#),
    ),
    (
        "mirror_query",
        r#"{"count":"null","day":"null","label":"null"}"#,
        Text("got label=null"),
    ),
    (
        "mirror_json",
        r#"{"children":{"count":"5"},"point":1}"#,
        Text(r#"got {"children":[{"count":5}],"point":1}"#),
    ),
    (
        "create_item",
        r#"{"name":"a","price":1,"quantity":1,"tags":"red"}"#,
        Expect::Has(&[r#""tags":["red"]"#]),
    ),
    (
        "create_item",
        r#"{"name":"a","price":1,"quantity":1,"tags":"['red', 'blue']"}"#,
        Error(&["`tags` takes"]),
    ),
    (
        "list_tagged",
        r#"{"tag":"[\"a\",\"b\"]","page_size":""}"#,
        Text(r#"{"page[size]":null,"tag":["a","b"]}"#),
    ),
    (
        "create_item",
        r#"{"name":"a","price":1.5,"quantity":"2","tags":"[]","note":null}"#,
        Text(r#"{"name":"a","price":1.5,"quantity":2,"tags":[],"note":null}"#),
    ),
    (
        "create_item",
        r#"{"name":"a","price":1.5,"quantity":"","tags":["a",null],"note":null}"#,
        Error(&[
            "HTTP 4",
            "\n`quantity` takes an integer.\n`tags[1]` takes a string.",
        ]),
    ),
    (
        "add_tree",
        r#"{"id":1,"name":"a","children":[{"name":[]}]}"#,
        Error(&["\n`children[0].name` takes a string.\n`children[0].children` takes an array."]),
    ),
    (
        "search",
        r#"{"q":"a","limit":"many"}"#,
        Error(&["\n`limit` takes an integer."]),
    ),
    (
        "delete_many",
        r#"{"body":["x","x","x","x","x","x","x","x","x"]}"#,
        Error(&["\n`body[4]` takes an integer."]),
    ),
    (
        "echo_shapes",
        r##"{"priority":"High","outline":{"kind":"circle","radius":"x"},"ipAddress":"::1","point":[1,"a"],"anything":[null],"keywords":{"$ref":"#/nowhere","definitions":1,"title":true,"format":"uint64"},"page":3}"##,
        Error(&[
            "`outline.radius` takes a number.",
            r#"`priority` takes one of "low", "high"."#,
        ]),
    ),
];

#[test]
fn a_value_with_one_plain_reading_is_coerced() {
    check(CASES);
}
