// What the toolkit costs a build: the time to rebuild after an edit, and the crates that it adds.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../js/support/servers.js";
import { median, row } from "./workloads.js";

const FOLDER = join(ROOT, "target/rebuild");
const ROUNDS = 9;

/** @type {(piece: (index: number) => string) => string} */
const hundred = (piece) => Array.from({ length: 100 }, (_, index) => piece(index)).join("\n");

/** @type {(derives: string) => string} */
const types = (derives) =>
  hundred(
    (n) =>
      `#[derive(serde::Serialize, serde::Deserialize${derives})] struct Item${n} { name: String, quantity: u32, note: Option<String> }`,
  );
const SCHEMA = ", schemars::JsonSchema";

/**
 * The body of handler `n`. Only the first changes with `edit`.
 * @type {(n: number, edit: number) => string}
 */
const work = (n, edit) => `{ item.quantity += ${n === 0 ? edit : 1}; Json(item) }`;

/** @type {(router: string, app: string) => string} */
const axumMain = (router, app) => `#[tokio::main] async fn main() {
  let app = ${router};
  axum::serve(tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), ${app}).await.unwrap();
}`;

/** @type {(attribute: string, edit: number) => string} */
const axumHandlers = (attribute, edit) =>
  hundred(
    (n) =>
      `/// Count.\n${attribute} async fn count${n}(Json(mut item): Json<Item${n}>) -> Json<Item${n}> ${work(n, edit)}`,
  );
const AXUM_ROUTES = `Router::new()${hundred((n) => `.route("/${n}", post(count${n}))`)}`;

/** @type {(attribute: string, edit: number, app: (services: string) => string) => string} */
const actixApp = (attribute, edit, app) => `use actix_web::{App, HttpServer, post, web::Json};
${hundred((n) => `/// Count.\n${attribute} #[post("/${n}")] async fn count${n}(Json(mut item): Json<Item${n}>) -> Json<Item${n}> ${work(n, edit)}`)}
#[actix_web::main] async fn main() {
  HttpServer::new(|| ${app(hundred((n) => `.service(count${n})`))}).bind("127.0.0.1:0").unwrap().run().await.unwrap();
}`;

const AXUM = 'axum = "0.8"\ntokio = { version = "1", features = ["macros", "rt-multi-thread"] }\n';
const ACTIX = 'actix-web = { version = "4", default-features = false, features = ["macros"] }\n';
const adapter = (/** @type {string} */ name) =>
  `schemars = "1"\n${name} = { path = "${join(ROOT, name)}" }\n`;

/** @type {Record<string, [dependencies: string, source: (edit: number) => string]>} */
const APPS = {
  "axum-bare": [
    AXUM,
    (edit) =>
      `use axum::{Json, Router, routing::post};\n${types("")}${axumHandlers("", edit)}${axumMain(AXUM_ROUTES, "app")}`,
  ],
  "axum-webmcp": [
    AXUM + adapter("webmcp-axum"),
    (
      edit,
    ) => `use axum::Json; use webmcp_axum::{Router, WebMcp, routing::post};\n${types(SCHEMA)}${axumHandlers("#[webmcp_axum::webmcp_tool]", edit)}
      ${axumMain(`${AXUM_ROUTES}.webmcp(WebMcp::new().mcp("/mcp"))`, "webmcp_axum::finish(app).unwrap()")}`,
  ],
  "axum-rmcp": [
    `${AXUM}schemars = "1"\nrmcp = { version = "3.17", features = ["server", "macros", "transport-streamable-http-server"] }\n`,
    (
      edit,
    ) => `use rmcp::handler::server::wrapper::{Json, Parameters}; use rmcp::transport::streamable_http_server::{self as http, session::never};
      ${types(SCHEMA)} struct Server; #[rmcp::tool_handler] impl rmcp::ServerHandler for Server {} #[rmcp::tool_router] impl Server {
      ${hundred((n) => `/// Count.\n#[rmcp::tool] async fn count${n}(Parameters(mut item): Parameters<Item${n}>) -> Json<Item${n}> ${work(n, edit)}`)} }
      ${axumMain('axum::Router::new().route_service("/mcp", http::StreamableHttpService::new(|| Ok(Server), never::NeverSessionManager::default().into(), Default::default()))', "app")}`,
  ],
  "actix-bare": [
    ACTIX,
    (edit) => types("") + actixApp("", edit, (services) => `App::new()${services}`),
  ],
  "actix-webmcp": [
    ACTIX + adapter("webmcp-actix"),
    (edit) =>
      types(SCHEMA) +
      actixApp(
        "#[webmcp_actix::webmcp_tool]",
        edit,
        (services) =>
          `webmcp_actix::finish(App::new().service(webmcp_actix::WebMcp::new().mcp("/mcp"))${services})`,
      ),
  ],
};

/** @type {(...args: string[]) => string} */
const cargo = (...args) => execFileSync("cargo", args, { cwd: FOLDER, encoding: "utf8" });

/** @type {(name: string, edit: number) => number} */
function secondsToBuild(name, edit) {
  writeFileSync(join(FOLDER, name, "src/main.rs"), APPS[name][1](edit));
  const started = performance.now();
  cargo("build", "--quiet", "--package", name);
  return (performance.now() - started) / 1000;
}

export function rebuild() {
  const names = Object.keys(APPS);
  for (const name of names) {
    mkdirSync(join(FOLDER, name, "src"), { recursive: true });
    const serde = 'serde = { version = "1", features = ["derive"] }\n';
    writeFileSync(
      join(FOLDER, name, "Cargo.toml"),
      `[package]\nname = "${name}"\nedition = "2024"\n[dependencies]\n${serde}${APPS[name][0]}`,
    );
    writeFileSync(join(FOLDER, name, "src/main.rs"), "");
  }
  writeFileSync(
    join(FOLDER, "Cargo.toml"),
    `[workspace]\nresolver = "3"\nmembers = ${JSON.stringify(names)}\n`,
  );
  cpSync(join(ROOT, "tests/bench/Cargo.lock"), join(FOLDER, "Cargo.lock"));

  const rounds = Array.from({ length: ROUNDS + 1 }, (_, round) =>
    names.map((name) => secondsToBuild(name, round + 1)),
  ).slice(1);
  const crates = (/** @type {string} */ name) =>
    new Set(
      cargo("tree", "--quiet", "--package", name, "--edges", "no-dev", "--prefix", "none").match(
        /^\S+ v\S+/gm,
      ),
    ).size;
  row("\nBuilding 100 handlers", "rebuild", "crates added");
  for (const [index, name] of names.entries()) {
    row(
      name,
      `${median(rounds.map((round) => round[index])).toFixed(2)} s`,
      String(crates(name) - crates(name.replace(/-.*/, "-bare"))),
    );
  }
}
