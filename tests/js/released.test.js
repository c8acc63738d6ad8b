// What was written against the release keeps working: its programs on today's crates, and its runtime on today's server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, describe, test } from "node:test";
import { launch, toolNames } from "./support/browser.js";
import { BUILT, FRAMEWORKS, ROOT, during, fixture, getJson, start } from "./support/servers.js";
import { surfaces, verify } from "./support/surfaces.js";

const RELEASE = "14a16a8";
const FOLDER = join(ROOT, "target/released");

/** The release's examples and tests, with nothing changed but where their workspace finds the crates. */
function build() {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  const parts = ["Cargo.toml", "examples", "runtime-js/src", "tests/Cargo.toml", "tests/src", "tests/js"];
  execFileSync("git", ["archive", "--output", join(FOLDER, "sources.tar"), RELEASE, ...parts], { cwd: ROOT });
  execFileSync("tar", ["-xf", "sources.tar"], { cwd: FOLDER });
  const manifest = readFileSync(join(FOLDER, "Cargo.toml"), "utf8");
  const moved = manifest.replace(/^members = \[[^\]]*/m, 'members = ["examples", "tests"').replaceAll('path = "', 'path = "../../');
  writeFileSync(join(FOLDER, "Cargo.toml"), moved);
  cpSync(join(ROOT, "Cargo.lock"), join(FOLDER, "Cargo.lock"));
  // The programs have the names of today's, so they go to a folder of their own, and only the libraries are shared.
  Object.assign(process.env, { CARGO_TARGET_DIR: join(FOLDER, "target"), CARGO_BUILD_BUILD_DIR: join(BUILT, "..") });
  execFileSync("cargo", ["build", "--quiet", "--bins", "--examples"], { cwd: FOLDER });
}

build();
const { cases, providerCases, sessionCases, stackCases } = await import(join(FOLDER, "tests/js/support/cases.js"));
const browser = await launch();
after(() => browser.close());

const profiles = [
  { table: cases },
  { profile: "stack", table: stackCases },
  { profile: "auth", table: providerCases, query: "?org=acme", headers: { Authorization: "Bearer ada" } },
  { profile: "session", table: sessionCases, logsIn: true },
];

/** Runs the release's behaviour table, but for the cases that are `skipped`. */
async function behave(t, program, framework, open, surface, skipped) {
  for (const { profile, table, query = "", ...caller } of profiles) {
    const { url } = await during(t, start(program, [framework, "0", ...(profile ? [profile] : [])]));
    const agent = await during(t, open(url, { browser, query, ...caller }));
    for (const [what, tool, input, expectation] of table.filter(([name]) => !skipped.includes(name))) {
      await t.test(what, () => verify(agent.call(tool, input, expectation.headers), surface, expectation[surface] ?? expectation));
    }
  }
}

// Results that were wrong, and that `cases.js` has as they are today: hosts ran a second block into the first, and
// Gemini CLI failed on JSON that is no object.
const SECOND_BLOCKS = ["Location, and never Set-Cookie", "a paging Link", "a redirect that is the success"];
const NO_OBJECTS = ["no arguments at all", "a 64-bit integer in a body", "DELETE with a body", "exact text", "another Link"];
const CORRECTED = { browser: SECOND_BLOCKS, mcp: [...SECOND_BLOCKS, ...NO_OBJECTS] };

for (const framework of FRAMEWORKS) {
  for (const [surface, open] of Object.entries(surfaces)) {
    test(`the released fixture on today's crates: ${framework}, ${surface}`, (t) =>
      behave(t, join(FOLDER, "target/debug/fixture"), framework, open, surface, CORRECTED[surface]));
  }

  test(`the released runtime on today's ${framework} fixture`, async (t) => {
    const [context, served] = [await during(t, browser.newContext()), new Set()];
    await context.route("**/agent/*.js", (route) => {
      const name = basename(route.request().url());
      served.add(name);
      return route.fulfill({ path: join(FOLDER, "runtime-js/src", name) });
    });
    const open = (url, options) => surfaces.browser(url, { ...options, browser: context });

    const { url } = await during(t, fixture(framework));
    const [{ tools, laterTools }] = await Promise.all([getJson(`${url}/agent/manifest.json`), open(url, { query: "" })]);
    assert.ok(laterTools.some(({ name }) => name === "upload"));
    assert.deepEqual(await toolNames(context.pages()[0]), tools.map(({ name }) => name).toSorted());

    // That tool of the fixture has other fields today.
    await behave(t, "fixture", framework, open, "browser", ["a field called __proto__"]);
    assert.equal(served.size, 6);
  });
}

describe("the released examples on today's crates, by their own tests", () => import(join(FOLDER, "tests/js/examples.test.js")));
