//! A resource's URI gives its route exactly the values that it was made from, and no URI reaches
//! another route.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, Query};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use webmcp_axum::routing::get;
use webmcp_axum::{Caller, Router, Tool, reads};

use super::{cases, encoded, pick, text};
use crate::support::webmcp;

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
struct Page {
    page: Option<String>,
}

#[tokio::test]
async fn a_uri_gives_its_own_route_its_values() {
    let (mut read, caller) = (0, Caller::new());
    for mut random in cases(150) {
        let (head, between) = (
            pick(&mut random, &["app:///", "notes://", "urn:a:"]),
            pick(&mut random, &["/", "/of/", ":", ".md/"]),
        );
        let (plus, tail) = (
            pick(&mut random, &["", "+"]),
            pick(&mut random, &["", "/", ".txt"]),
        );
        let template = format!("{head}{{id}}{between}{{{plus}rest}}{tail}{{?page}}");
        let tool = Tool::request("note", "GET /notes/{id}/{*rest}")
            .description("Echo.")
            .reads::<reads::Query<Page>>();
        let echo = async |Path(path): Path<BTreeMap<String, String>>, Query(query): Query<Page>| {
            Json((path, query))
        };
        let private = || get(async || -> () { panic!("a route that is no resource has run") });
        let app = Router::new()
            .route("/notes/{id}/{*rest}", get(echo))
            .route("/notes/new/a", private())
            .fallback(private());
        let app = webmcp_axum::finish(app.webmcp(webmcp().tool(tool.uri(&template)))).unwrap();

        for _ in 0..20 {
            let [id, rest, page] = [(); 3].map(|()| text(&mut random));
            let written = if plus.is_empty() {
                encoded(&rest)
            } else {
                encoded(&rest).replace("%2F", "/")
            };
            let mut uri = format!(
                "{head}{}{between}{written}{tail}?page={}",
                encoded(&id),
                encoded(&page)
            );
            let is_refused = rest
                .split('/')
                .chain([&*id])
                .any(|part| ["", ".", ".."].contains(&part))
                || (&*id, &*rest) == ("new", "a");
            match app
                .mcp_request("resources/read", json!({ "uri": uri }), &caller)
                .await
            {
                Ok(result) => {
                    let got: Value =
                        serde_json::from_str(result["contents"][0]["text"].as_str().unwrap())
                            .unwrap();
                    assert_eq!(
                        got,
                        json!([{ "id": id, "rest": rest }, { "page": page }]),
                        "{uri} of {template}"
                    );
                    read += 1;
                }
                Err(error) => assert!(is_refused, "{uri} of {template}: {error}"),
            }

            uri.insert_str(random.usize(..=uri.len()), &text(&mut random));
            let outcome = app
                .mcp_request("resources/read", json!({ "uri": uri }), &caller)
                .await;
            assert!(
                outcome
                    .as_ref()
                    .err()
                    .is_none_or(|error| !error.to_string().contains("HTTP 500")),
                "{uri}: {outcome:?}"
            );
        }
    }
    assert!(read > 1000, "{read} were read");
}
