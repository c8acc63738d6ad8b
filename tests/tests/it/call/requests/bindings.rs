//! Values that the provider binds. Its tenant is a number that JavaScript would round.

use super::Expect::{Error, Json, Text};
use super::{Case, check_as};

const CASES: &[Case<'_>] = &[
    (
        "write_tenant",
        r#"{"body":{"lines":[{"count":"2"}]}}"#,
        Text(
            r#"deep[tenant]=9007199254740993&tenant=9007199254740993&api_key=a%26b|{"lines":[{"count":2,"tenant":9007199254740993}],"tenant":9007199254740993}"#,
        ),
    ),
    (
        "write_tenant",
        r#"{"body":"{}"}"#,
        Text(
            r#"deep[tenant]=9007199254740993&tenant=9007199254740993&api_key=a%26b|{"tenant":9007199254740993}"#,
        ),
    ),
    (
        "write_tenant",
        r#"{"body":{},"tenant":1}"#,
        Error(&["Unknown arguments: `tenant`. This tool takes: `deep`, `spread`, `body`."]),
    ),
    (
        "write_tenant",
        r#"{"body":{},"tenant_ne":1}"#,
        Error(&["Unknown arguments: `tenant_ne`"]),
    ),
    (
        "write_tenant",
        r#"{"body":{"tenant":1}}"#,
        Error(&["`body` cannot have the key `tenant`"]),
    ),
    (
        "write_tenant",
        r#"{"body":"{\"t\\u0065nant\":1}"}"#,
        Error(&["`body` cannot have the key `tenant`"]),
    ),
    (
        "write_tenant",
        r#"{"body":{"lines":[{"tenant":1}]}}"#,
        Error(&["`body` cannot have the key `tenant`"]),
    ),
    (
        "write_tenant",
        r#"{"body":{"other":{"tenant":null}}}"#,
        Error(&["`body` cannot have the key `tenant`"]),
    ),
    (
        "write_tenant",
        r#"{"body":{"other":1}}"#,
        Error(&["`other`, because it could replace"]),
    ),
    (
        "write_tenant",
        r#"{"body":[1]}"#,
        Error(&["must be an object"]),
    ),
    (
        "write_tenant",
        r#"{"body":"a"}"#,
        Error(&["has another value where an object belongs"]),
    ),
    (
        "write_tenant",
        r#"{"body":{"lines":[[1]]}}"#,
        Error(&["must be an object"]),
    ),
    (
        "write_tenant",
        r#"{"body":{},"spread":{"tenant":1}}"#,
        Error(&["`spread` cannot have the key `tenant`"]),
    ),
    (
        "write_tenant",
        r#"{"body":{},"spread":{"tenant[]":1}}"#,
        Error(&["`spread` cannot have the key `tenant[]`"]),
    ),
    (
        "write_tenant",
        r#"{"body":{},"spread":{"api_key":1}}"#,
        Error(&["`spread` cannot have the key `api_key`"]),
    ),
    (
        "write_tenant",
        r#"{"body":{},"deep":{"tenant":1}}"#,
        Error(&["`deep` cannot have the key `tenant`"]),
    ),
    (
        "comment",
        r#"{"text":"a"}"#,
        Json(r#"{"agent":"ada","text":"a"}"#),
    ),
];

#[test]
fn a_bound_value_is_put_in_and_cannot_be_set() {
    check_as(Some("auth"), "?tenant=9007199254740993", CASES);
}
