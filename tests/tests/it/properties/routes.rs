//! A call reaches its own route with exactly its values, or it is refused.

use std::collections::BTreeMap;

use actix_web::{App, test, web};
use fastrand::Rng;
use serde_json::{Value, json};
use webmcp_axum::{Caller, Router, Tool};
use webmcp_core::adapter::Template;

use super::{cases, encoded, pick, text};
use crate::support::webmcp;

type Values = BTreeMap<String, String>;

/// Some segments, with parameters whose names start with `name`.
fn template(random: &mut Rng, name: &str, kinds: &[&str]) -> String {
    (0..random.usize(1..3))
        .map(|at| {
            format!(
                "/{}",
                pick(random, kinds).replace('$', &format!("{name}{at}"))
            )
        })
        .collect()
}

/// The names of a template's parameters.
fn names(template: &str) -> impl Iterator<Item = &str> {
    let starts = template
        .split('{')
        .skip(1)
        .map(|rest| rest.trim_start_matches('*'));
    starts
        .filter(|rest| rest.starts_with(['p', 's']))
        .filter_map(|rest| rest.split([':', '}']).next())
}

#[tokio::test]
async fn path_values_arrive_exactly_or_are_refused_by_name() {
    let (mut arrived, mut refused) = (0, 0);
    for mut random in cases(150) {
        let junk = format!("/{}{}", text(&mut random), text(&mut random));
        if let Ok(parsed) = Template::parse(&junk) {
            assert_eq!(parsed.source(), junk);
        }

        let route = template(&mut random, "p", &["a", "a.b-c~", "v{$}", "{$}", "{$}"])
            + pick(&mut random, &["", "/", "/{*p}"]);
        let echo = webmcp_axum::routing::get(async |values: axum::extract::Path<Vec<String>>| {
            axum::Json(values.0)
        });
        let tool = Tool::request("echo", format!("GET {route}")).description("Echo.");
        let on_axum = webmcp_axum::finish(
            Router::new()
                .route(&route, echo)
                .webmcp(webmcp().tool(tool)),
        )
        .unwrap();

        let other = route
            .replace("{*p}", "{p:.*}")
            .replace("/v{", pick(&mut random, &["/{pp}.{", "/é {", "/{pp}-to-{"]));
        let other = other.replacen("{pp}", "{ppp}", 1);
        let tool = Tool::request("echo", format!("GET {other}")).description("Echo.");
        let echo =
            web::get().to(async |values: web::Path<Vec<String>>| web::Json(values.into_inner()));
        let app = App::new()
            .service(
                webmcp_actix::WebMcp::new()
                    .mcp("/mcp/mcp/mcp/mcp")
                    .tool(tool),
            )
            .route(&other, echo);
        let on_actix = webmcp_actix::finish(app).start().await.unwrap();

        for _ in 0..10 {
            for (is_axum, route) in [(true, &route), (false, &other)] {
                let sent: Vec<_> = names(route).map(|_| text(&mut random)).collect();
                let values: Value = names(route).zip(sent.clone()).collect();
                let result = match is_axum {
                    true => {
                        on_axum
                            .call_tool("echo", values.clone(), &Caller::new())
                            .await
                    }
                    false => {
                        on_actix
                            .call_tool("echo", values.clone(), &Caller::new())
                            .await
                    }
                };
                if result.is_error() {
                    assert!(
                        result.text().contains("`p"),
                        "{route} with {values}: {result:?}"
                    );
                    refused += 1;
                } else {
                    assert_eq!(
                        serde_json::from_str::<Vec<String>>(result.text()).unwrap(),
                        sent,
                        "{route}"
                    );
                    arrived += 1;
                }
            }
        }
    }
    assert!(
        arrived > 500 && refused > 500,
        "{arrived} arrived, and {refused} were refused"
    );
}

const SEGMENTS: &[&str] = &[
    "a",
    "b",
    "new",
    "7",
    "é",
    "\"nodes\"",
    "{$}",
    "{$}",
    r"{$:\d+}",
    r"{$:[ab]{1,2}}",
];

/// Actix itself is the judge: a call runs if, and only if, a plain request for its path reaches its
/// route.
#[actix_web::test]
async fn on_actix_a_call_runs_just_where_its_path_leads() {
    let (mut ran, mut refused) = (0, 0);
    for mut random in cases(150) {
        let group = |random: &mut Rng| {
            let prefix = random.bool().then(|| template(random, "s", SEGMENTS));
            let route =
                |_| template(random, "p", SEGMENTS) + pick(random, &["", "", "", "/", "/{p:.*}"]);
            (prefix, (0..2).map(route).collect::<Vec<_>>())
        };
        let groups: Vec<_> = (0..3).map(|_| group(&mut random)).collect();
        let (prefix, routes) = &groups[random.usize(..groups.len())];
        let own = format!(
            "{}{}",
            prefix.as_deref().unwrap_or_default(),
            routes[random.usize(..routes.len())]
        );

        let tool = Tool::request("own", format!("GET {own}")).description("Name the route.");
        let app = App::new().service(
            webmcp_actix::WebMcp::new()
                .mcp("/m/c/p/m/c/p/x")
                .public_tool_list()
                .tool(tool),
        );
        let app = groups.iter().fold(app, |app, (prefix, routes)| {
            let resources = routes.iter().map(|route| {
                let whole = format!("{}{route}", prefix.as_deref().unwrap_or_default());
                web::resource(route).to(move || std::future::ready(whole.clone()))
            });
            match prefix {
                Some(prefix) => {
                    app.service(resources.fold(web::scope(prefix), actix_web::Scope::service))
                }
                None => resources.fold(app, App::service),
            }
        });
        let app = match webmcp_actix::finish(app).start().await {
            Ok(app) => app,
            Err(error) => {
                assert!(
                    error.to_string().contains("would run in its place"),
                    "{error}"
                );
                continue;
            }
        };

        let mut outcomes = Vec::new();
        for _ in 0..20 {
            let value = |name: &str| {
                (
                    name.to_owned(),
                    pick(
                        &mut random,
                        &[
                            "a",
                            "b",
                            "ab",
                            "new",
                            "7",
                            "42",
                            "é",
                            "x",
                            "a/b",
                            "x/y/z/7/a",
                        ],
                    )
                    .to_owned(),
                )
            };
            let values: Values = names(&own).map(value).collect();
            let request = test::TestRequest::with_uri(&path(&own, &values)).to_request();
            let reached = test::call_and_read_body(&app, request).await;
            outcomes.push((
                reached,
                app.call_tool("own", json!(values), &Caller::new()).await,
                values,
            ));
        }
        // Of two routes that look the same it is not known which has the method, so the earlier is
        // fenced as the later is.
        let pattern = |route: &str| Template::parse(route).unwrap().pattern();
        let all = groups.iter().flat_map(|(prefix, routes)| {
            routes
                .iter()
                .map(|route| prefix.clone().unwrap_or_default() + route)
        });
        let has_twin = all.filter(|route| pattern(route) == pattern(&own)).count() > 1;
        // A route that another hides entirely is the app's mistake, which only an annotated handler
        // notices.
        if outcomes.iter().any(|(reached, ..)| *reached == own) {
            for (reached, result, values) in outcomes {
                let ran_own = (!result.is_error()).then(|| result.text() == own);
                let is_right =
                    ran_own == (reached == own).then_some(true) || (has_twin && ran_own.is_none());
                assert!(is_right, "{own} with {values:?} in {groups:?}: {result:?}");
                *(if result.is_error() {
                    &mut refused
                } else {
                    &mut ran
                }) += 1;
            }
        }
    }
    assert!(
        ran > 300 && refused > 300,
        "{ran} ran, and {refused} were refused"
    );
}

/// The path that a template whose parameters are whole segments has with these values.
fn path(template: &str, values: &Values) -> String {
    let segment = |segment: &str| match names(segment).next() {
        Some(name) if segment.ends_with(".*}") => encoded(&values[name]).replace("%2F", "/"),
        Some(name) => encoded(&values[name]),
        None => encoded(segment),
    };
    template
        .split('/')
        .map(segment)
        .collect::<Vec<_>>()
        .join("/")
}
