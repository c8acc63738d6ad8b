//! Runs the fixture on a free port, and calls it as an MCP client or a page would.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use ureq::http::{Request, Response};

pub(super) const JSON: (&str, &str) = ("content-type", "application/json");

pub(super) struct Server {
    process: Child,
    url: String,
    agent: ureq::Agent,
}

impl Server {
    pub(super) fn start(framework: &str, profile: Option<&str>) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fixture"));
        let mut process = command
            .args([framework, "0"])
            .args(profile)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let url = line
            .trim()
            .strip_prefix("listening on ")
            .unwrap()
            .to_owned();
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None);
        Self {
            process,
            url,
            agent: config.build().into(),
        }
    }

    /// Sends a request as the user `ada`.
    pub(super) fn send(
        &self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Response<String> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{target}", self.url));
        for (name, value) in headers.iter().chain(&[("authorization", "Bearer ada")]) {
            request = request.header(*name, *value);
        }
        self.agent
            .run(request.body(body).unwrap())
            .unwrap()
            .map(|mut body| body.read_to_string().unwrap())
    }

    pub(super) fn call_over_mcp(&self, query: &str, tool: &str, arguments: &str) -> Value {
        let message = format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{tool}","arguments":{arguments}}}}}"#
        );
        let response = self.send("POST", &format!("/mcp{query}"), &[JSON], message.as_bytes());
        response.body().parse::<Value>().unwrap()["result"].take()
    }

    pub(super) fn prepare(&self, query: &str, tool: &str, arguments: &str) -> Value {
        let body = format!(r#"{{"tool":"{tool}","arguments":{arguments}}}"#);
        self.send(
            "POST",
            &format!("/agent/prepare.json{query}"),
            &[JSON],
            body.as_bytes(),
        )
        .body()
        .parse()
        .unwrap()
    }

    /// Sends the request that `prepare` has given, with some more headers.
    pub(super) fn send_prepared(
        &self,
        tool: &str,
        request: &Value,
        more: &[(&str, &str)],
    ) -> Response<String> {
        let text = |key: &str| request[key].as_str().unwrap_or_default();
        let prepared = request["headers"].as_array().unwrap().iter();
        let mut headers: Vec<_> = prepared
            .map(|pair| (pair[0].as_str().unwrap(), pair[1].as_str().unwrap()))
            .collect();
        headers.extend([
            ("webmcp-tool", tool),
            ("webmcp-result", text("resultOptions")),
        ]);
        headers.extend(more);
        let body = [
            text("body").as_bytes(),
            &BASE64_STANDARD.decode(text("bodyBase64")).unwrap(),
        ]
        .concat();
        self.send(text("method"), text("url"), &headers, &body)
    }

    pub(super) fn call_from_page(&self, query: &str, tool: &str, arguments: &str) -> Value {
        let mut prepared = self.prepare(query, tool, arguments);
        let Some(request) = prepared.get("request") else {
            return prepared["result"].take();
        };
        let response = self.send_prepared(tool, request, &[]);
        if response.headers().contains_key("webmcp-tool") {
            return json!({ "isError": true, "content": [{ "text": request["ifMisrouted"] }] });
        }
        response.body().parse().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process
            .kill()
            .and_then(|()| self.process.wait())
            .unwrap();
    }
}
