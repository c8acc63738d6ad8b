// What is published, used from outside the checkout.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { cp, mkdir, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { execute, launch, openConsole, toolNames } from "../support/browser.js";
import { connect, textOf } from "../support/mcp.js";
import { FRAMEWORKS, ROOT, during, listen, start, until } from "../support/servers.js";

const CRATES = ["webmcp-runtime", "webmcp-core", "webmcp-macros", "webmcp-axum", "webmcp-actix"];
const TARGET = join(ROOT, "target/outside");
const scratch = mkdtempSync(join(tmpdir(), "webmcp-"));
const run = (cwd, program, ...args) =>
  promisify(execFile)(program, args, { cwd, env: { ...process.env, CARGO_TARGET_DIR: TARGET } });
const archives = new Map();

let browser;
before(async () => {
  browser = await launch();
  await run(
    ROOT,
    "cargo",
    "package",
    "--locked",
    "--allow-dirty",
    "--no-verify",
    ...CRATES.flatMap((name) => ["--package", name]),
  );
  const { version } = JSON.parse(await readFile(join(ROOT, "runtime-js/package.json")));
  await mkdir(join(scratch, "crates"));
  for (const name of CRATES) {
    await run(
      scratch,
      "tar",
      "-xmf",
      join(TARGET, `package/${name}-${version}.crate`),
      "-C",
      "crates",
    );
    archives.set(name, join(scratch, `crates/${name}-${version}`));
  }
});
after(() => Promise.all([browser.close(), rm(scratch, { recursive: true })]));

/** The code blocks of one language in a page of the manual. */
const samples = (page, language) =>
  [
    ...readFileSync(join(ROOT, page), "utf8").matchAll(
      new RegExp(`^\`\`\`${language}\\b.*\n([^]*?)^\`\`\``, "gm"),
    ),
  ].map(([, code]) => code);

/** Copies the apps, with `source` in place of the adapters' paths. */
async function apps(name, source, more = "") {
  const folder = join(scratch, name);
  await cp(join(ROOT, "tests/outside"), folder, { recursive: true });
  await cp(join(ROOT, "Cargo.lock"), join(folder, "Cargo.lock"));
  const manifest = await readFile(join(folder, "Cargo.toml"), "utf8");
  await writeFile(
    join(folder, "Cargo.toml"),
    manifest.replaceAll(/path = "[^"]*"/g, source) + more,
  );
  const [[axum, actix], [notes]] = [
    samples("README.md", "rust"),
    samples("docs/walk-through.md", "rust"),
  ];
  await mkdir(join(folder, "manual/src/bin"));
  for (const [program, code] of Object.entries({ axum, actix, notes })) {
    const address = 'std::env::var("ADDRESS").unwrap()';
    await writeFile(
      join(folder, `manual/src/bin/manual-${program}.rs`),
      code.replace('"127.0.0.1:3000"', address),
    );
  }
  await writeFile(join(folder, "notes.html"), samples("docs/walk-through.md", "html")[0]);
  return folder;
}

/** Starts a program of the manual, which prints nothing, and gives its URL. */
async function startSample(t, folder, program) {
  const { url, stop } = await listen(createServer());
  stop();
  const child = spawn(join(TARGET, `release/manual-${program}`), {
    cwd: folder,
    env: { ADDRESS: new URL(url).host },
  });
  t.after(() => child.kill());
  await until(() => fetch(url).catch(() => false));
  return url;
}

async function followManual(t, folder) {
  for (const framework of FRAMEWORKS) {
    const mcp = await during(t, connect(`${await startSample(t, folder, framework)}/mcp`));
    assert.equal(textOf(await mcp.call("greet", { name: "Ada" })), "Hello, Ada!");
  }
  const url = await startSample(t, folder, "notes");
  await assert.rejects(connect(`${url}/mcp`), { code: 401 });
  await (
    await during(t, connect(`${url}/mcp`, { authorization: "Bearer demo-token" }))
  ).call("add_note", { text: "Buy milk" });
  const page = await during(t, browser.newPage());
  await page.goto(url);
  await until(async () => (await toolNames(page)).join() === "add_note,list_notes");
  await page.evaluate(`(async () => { ${samples("docs/walk-through.md", "js")[0]} })()`);
  assert.equal(await page.locator("#notes").textContent(), "Buy milk\nCall Ada");
}

async function doMainJob(t, folder, ...options) {
  await run(folder, "cargo", "build", "--quiet", "--release", ...options);
  for (const framework of FRAMEWORKS) {
    const app = await during(t, start(join(TARGET, `release/${framework}-app`)));
    const page = await during(t, openConsole(browser, `${app.url}/agent`));
    const mcp = await during(t, connect(`${app.url}/mcp`));
    const input = { agent_name: "Ada", text: "hi" };
    assert.deepEqual(
      [textOf(await execute(page, "comment", input)), textOf(await mcp.call("comment", input))],
      ["Ada: hi", "Ada: hi"],
    );
    await until(() =>
      app.output().includes(`\`${framework}_app::forgotten\` has \`#[webmcp_tool]\``),
    );
  }
  await followManual(t, folder);
}

test("each archive has its licences and a README", async () => {
  for (const folder of archives.values()) {
    for (const file of ["LICENSE-MIT", "LICENSE-APACHE", "README.md"])
      assert.ok((await readFile(join(folder, file))).length > 200, `${folder}/${file}`);
  }
});

test("from a git URL, with linkme and LTO, the apps work, and an unmapped header and a missing feature are refused", async (t) => {
  // A repository of the working tree, so that this tests what has not been committed yet.
  const repository = join(scratch, "repository");
  const skipped = new Set([".git", "target", "node_modules"]);
  await cp(ROOT, repository, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !skipped.has(path.split("/").at(-1)),
  });
  const git = (...args) =>
    run(
      repository,
      "git",
      "-c",
      "user.name=tests",
      "-c",
      "user.email=tests@example.invalid",
      ...args,
    );
  await git("init");
  await git("add", ".");
  await git("commit", "--no-gpg-sign", "--message", "Snapshot");

  const folder = await apps("from-git", `git = "${pathToFileURL(repository)}"`);
  await doMainJob(t, folder);
  for (const framework of FRAMEWORKS) {
    const building = run(
      folder,
      "cargo",
      "build",
      "--quiet",
      "--release",
      "--features",
      `${framework}-app/unmapped`,
      "--lib",
    );
    await assert.rejects(building, ({ stderr }) =>
      /the header `AgentName` is required.*due to 1 previous error/s.test(stderr),
    );
  }
  const confirming = run(
    folder,
    "cargo",
    "build",
    "--quiet",
    "--release",
    "--features",
    "axum-app/confirming",
    "--lib",
  );
  await assert.rejects(confirming, ({ stderr }) =>
    /`confirm` and `task` need the feature `ask`.*due to 1 previous error/s.test(stderr),
  );
});

test("from the archives, with inventory and LTO, the apps work", async (t) => {
  const patches = [...archives].map(([name, path]) => `${name} = { path = "${path}" }\n`).join("");
  const folder = await apps("from-archives", 'version = "*"', `\n[patch.crates-io]\n${patches}`);
  await doMainJob(t, folder, "--features", "inventory");
  await run(
    folder,
    "cargo",
    "clippy",
    "--quiet",
    "--release",
    "--features",
    "inventory",
    "--",
    "-D",
    "warnings",
  );
});

test("a Vite and TypeScript app imports the npm package, with its types", async (t) => {
  const folder = join(scratch, "vite-app");
  await cp(join(ROOT, "tests/outside/vite-app"), folder, { recursive: true });
  await writeFile(join(folder, "package.json"), '{"type": "module"}');
  const { stdout } = await run(
    join(ROOT, "runtime-js"),
    "npm",
    "pack",
    "--silent",
    "--pack-destination",
    scratch,
  );
  await run(folder, "npm", "install", "--offline", "--no-audit", join(scratch, stdout.trim()));
  const bin = join(ROOT, "node_modules/.bin");
  await run(
    folder,
    join(bin, "tsc"),
    "--noEmit",
    "--strict",
    "--module",
    "esnext",
    "--moduleResolution",
    "bundler",
    "--target",
    "es2022",
    "main.ts",
  );
  assert.equal((await run(folder, join(bin, "vite"), "build")).stderr, "");

  const tool = {
    kind: "client",
    name: "greet",
    action: "greet",
    description: "Greets.",
    inputSchema: { type: "object" },
    annotations: {},
  };
  const scripts = (await readdir(join(folder, "dist/assets"))).map((script) => `/assets/${script}`);
  const files = {
    "/": ["text/html", await readFile(join(folder, "dist/index.html"))],
    ...Object.fromEntries(
      scripts.map((path) => [path, ["text/javascript", readFileSync(join(folder, "dist", path))]]),
    ),
    "/manifest.json": [
      "application/json",
      JSON.stringify({ version: 2, basePath: "", credentials: "omit", context: {}, tools: [tool] }),
    ],
  };
  const { url } = await during(
    t,
    listen(
      createServer(({ url: path }, response) =>
        response.setHeader("content-type", files[path][0]).end(files[path][1]),
      ),
    ),
  );
  const page = await during(t, browser.newPage());
  await page.goto(url);
  await until(async () => (await page.title()) === "greet");
  assert.equal(textOf(await execute(page, "greet", { name: "Ada" })), "greet Ada");
});
