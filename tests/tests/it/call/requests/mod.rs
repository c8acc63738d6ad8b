//! How arguments become a request. Each case runs against the fixture on both frameworks, once over
//! MCP and once with the two requests that a page makes.

mod bindings;
mod bodies;
mod coercion;
mod page;
mod places;
mod server;

use serde_json::Value;

use self::server::Server;

/// The tool's name, its arguments as JSON text, and what the result must be.
type Case<'a> = (&'a str, &'a str, Expect<'a>);

#[derive(Debug)]
enum Expect<'a> {
    /// A success with this JSON.
    Json(&'a str),
    /// A success with exactly this text.
    Text(&'a str),
    /// A success with each of these in its text.
    Has(&'a [&'a str]),
    /// An error with each of these in its text.
    Error(&'a [&'a str]),
}

impl Expect<'_> {
    fn is_met_by(&self, result: &Value) -> bool {
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        let is_error = result["isError"] == true;
        match self {
            Self::Json(json) => {
                !is_error && text.parse::<Value>().ok() == Some(json.parse().unwrap())
            }
            Self::Text(expected) => !is_error && text == *expected,
            Self::Has(parts) => !is_error && parts.iter().all(|part| text.contains(part)),
            Self::Error(parts) => is_error && parts.iter().all(|part| text.contains(part)),
        }
    }
}

fn check(cases: &[Case<'_>]) {
    check_as(None, "", cases);
}

/// `query` is what the provider gets.
fn check_as(profile: Option<&str>, query: &str, cases: &[Case<'_>]) {
    let mut failures = Vec::new();
    for framework in ["axum", "actix"] {
        let server = Server::start(framework, profile);
        for (tool, arguments, expected) in cases {
            let results = [
                ("MCP", server.call_over_mcp(query, tool, arguments)),
                ("page", server.call_from_page(query, tool, arguments)),
            ];
            for (surface, result) in results
                .iter()
                .filter(|(_, result)| !expected.is_met_by(result))
            {
                failures
                    .push(format!("{framework}, {surface}: {tool} {arguments:.200} gave {result}, not {expected:?}"));
            }
        }
        assert_eq!(
            server.send("GET", "/private-hits", &[], b"").body(),
            r#"{"hits":0}"#
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
