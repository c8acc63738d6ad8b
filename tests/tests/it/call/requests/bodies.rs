//! Bodies and queries that are not flat.

use super::Expect::{Error, Has, Json, Text};
use super::{Case, check};

const CASES: &[Case<'_>] = &[
    (
        "put_text",
        r#"{"id":"a","body":"\"é\"\r\n"}"#,
        Json(r#"{"id":"a","text":"\"é\"\r\n"}"#),
    ),
    (
        "put_text",
        r#"{"id":"a","body":"5"}"#,
        Json(r#"{"id":"a","text":"5"}"#),
    ),
    (
        "put_text",
        r#"{"id":"a","body":""}"#,
        Json(r#"{"id":"a","text":""}"#),
    ),
    (
        "put_text",
        r#"{"id":"a","body":{}}"#,
        Error(&["`body` must be a string"]),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"name":"é 1.txt","type":"text/plain","text":"é\n"}}"#,
        Json(r#"{"caption":"é\n\r\n--x","name":"é 1.txt","type":"text/plain","hex":"c3a90a"}"#),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"base64":"AP8NCg=="}}"#,
        Json(
            r#"{"caption":"é\n\r\n--x","name":"file","type":"application/octet-stream","hex":"00ff0d0a"}"#,
        ),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"text":""}}"#,
        Json(
            r#"{"caption":"é\n\r\n--x","name":"file","type":"application/octet-stream","hex":""}"#,
        ),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"name":"","type":"","text":"","base64":"AP8N\nCg"}}"#,
        Json(
            r#"{"caption":"é\n\r\n--x","name":"file","type":"application/octet-stream","hex":"00ff0d0a"}"#,
        ),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"name":"a\"; name=\"b\r\nX: 1\r\n\r\n\\","text":"a"}}"#,
        Json(
            r#"{"caption":"é\n\r\n--x","name":"a%22; name=%22b%0D%0AX: 1%0D%0A%0D%0A%5C","type":"application/octet-stream","hex":"61"}"#,
        ),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":"a"}"#,
        Error(&["`file` must be a file"]),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{}}"#,
        Error(&["`file` must be a file"]),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"text":"a","base64":"YQ=="}}"#,
        Error(&["`file` must be a file"]),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"content":"a"}}"#,
        Error(&["`file` must be a file"]),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"text":[]}}"#,
        Error(&["`file` must be a file"]),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"base64":"a!"}}"#,
        Error(&["`file` has a `base64` that is not"]),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"type":"text","text":""}}"#,
        Error(&["`file` has a `type` that is not"]),
    ),
    (
        "upload",
        r#"{"caption":"é\n\r\n--x","file":{"type":"text/plain\r\nX: 1","text":""}}"#,
        Error(&["`file` has a `type` that is not"]),
    ),
    (
        "put_bytes",
        r#"{"body":{"base64":"AP8="}}"#,
        Text("application/octet-stream 00ff"),
    ),
    (
        "put_bytes",
        r#"{"body":{"type":"text/csv; header=present","text":"a"}}"#,
        Text("text/csv; header=present 61"),
    ),
    (
        "patch_bytes",
        r#"{"body":[1]}"#,
        Text("application/json-patch+json 5b315d"),
    ),
    (
        "filter_items",
        r#"{"filter":{"min":1,"tags":["a&b=[0] é+%","a&b=[1] é+%","a&b=[2] é+%","a&b=[3] é+%","a&b=[4] é+%","a&b=[5] é+%","a&b=[6] é+%","a&b=[7] é+%","a&b=[8] é+%","a&b=[9] é+%","a&b=[10] é+%","a&b=[11] é+%"]}}"#,
        Json(
            r#"{"filter":{"min":1,"tags":["a&b=[0] é+%","a&b=[1] é+%","a&b=[2] é+%","a&b=[3] é+%","a&b=[4] é+%","a&b=[5] é+%","a&b=[6] é+%","a&b=[7] é+%","a&b=[8] é+%","a&b=[9] é+%","a&b=[10] é+%","a&b=[11] é+%"]}}"#,
        ),
    ),
    (
        "save_filter",
        r#"{"filter":{"min":1,"tags":["a&b=[0] é+%","a&b=[1] é+%","a&b=[2] é+%","a&b=[3] é+%","a&b=[4] é+%","a&b=[5] é+%","a&b=[6] é+%","a&b=[7] é+%","a&b=[8] é+%","a&b=[9] é+%","a&b=[10] é+%","a&b=[11] é+%"]}}"#,
        Json(
            r#"{"filter":{"min":1,"tags":["a&b=[0] é+%","a&b=[1] é+%","a&b=[2] é+%","a&b=[3] é+%","a&b=[4] é+%","a&b=[5] é+%","a&b=[6] é+%","a&b=[7] é+%","a&b=[8] é+%","a&b=[9] é+%","a&b=[10] é+%","a&b=[11] é+%"]}}"#,
        ),
    ),
    (
        "filter_items",
        r#"{"filter":{"min":"2.0","tags":[]}}"#,
        Text(r#"{"filter":{"min":2,"tags":[]}}"#),
    ),
    (
        "save_filter",
        r#"{"filter":{"min":"2.0","tags":[]}}"#,
        Text(r#"{"filter":{"min":2,"tags":[]}}"#),
    ),
    (
        "filter_items",
        r#"{"filter":{"min":1,"tags][0":"a"}}"#,
        Error(&["Unknown key: `filter.tags][0`"]),
    ),
    (
        "save_filter",
        r#"{"filter":{"min":1,"tags][0":"a"}}"#,
        Error(&["Unknown key: `filter.tags][0`"]),
    ),
    (
        "filter_items",
        r#"{"filter":{"min":1,"tags":[null]}}"#,
        Error(&["`filter` cannot have null"]),
    ),
    (
        "save_filter",
        r#"{"filter":{"min":1,"tags":[null]}}"#,
        Error(&["`filter` cannot have null"]),
    ),
    (
        "write_pairs",
        r#"{"spread":{"min":"1","tags":["a b","c"],"more":{"a":[1]}}}"#,
        Text("min=1&tags=a+b&tags=c&more[a][0]=1|"),
    ),
    (
        "write_pairs",
        r#"{"joined":{"min":1,"other":"é"}}"#,
        Text("joined=min%2C1%2Cother%2C%C3%A9|"),
    ),
    (
        "write_pairs",
        r#"{"deep":{"tags":["a"]},"json":{"tags":["a&b"]}}"#,
        Text("deep[tags][0]=a&json=%7B%22tags%22%3A%5B%22a%26b%22%5D%7D|"),
    ),
    (
        "write_pairs",
        r#"{"page":1,"body_page":2,"nums":[3,4],"filter":{"min":5}}"#,
        Text("page=1|filter[min]=5&nums%5B%5D=3&nums%5B%5D=4&page=2"),
    ),
    (
        "write_pairs",
        r#"{"spread":{"page":2}}"#,
        Error(&["`spread` cannot have the key `page`"]),
    ),
    (
        "write_pairs",
        r#"{"spread":{"deep[min]":[2]}}"#,
        Error(&["`spread` cannot have a key"]),
    ),
    (
        "write_pairs",
        r#"{"joined":{"tags":["a"]}}"#,
        Error(&["`joined` must hold only strings"]),
    ),
    (
        "write_parts",
        r#"{"scan":{"text":"a"},"deep":{"min":1,"é\"":["x"]},"ids":[1,2]}"#,
        Has(&[
            "name=\"deep[min]\"\r\n\r\n1\r\n",
            "\r\n",
            "\"deep[é%22][0]\"\r\n\r\nx\r\n",
            "\"ids\"\r\nContent-Type: application/json\r\n\r\n[1,2]\r\n",
            r#"filename="scan""#,
        ]),
    ),
];

#[test]
fn text_files_and_nested_values_are_encoded() {
    check(CASES);
}
