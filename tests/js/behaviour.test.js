import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { execute, launch } from "./support/browser.js";
import { cases, providerCases, sessionCases, stackCases } from "./support/cases.js";
import { connect, jsonOf, textOf } from "./support/mcp.js";
import { FRAMEWORKS, fixture, getJson } from "./support/servers.js";
import { bindingCases, readerCases, searchCases } from "./support/shaping.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

// Each surface gives `{call(name, input, headers), close()}`.
const surfaces = {
  async browser(url, { query, headers: always, logsIn }) {
    const page = await browser.newPage();
    await page.route("**/host", (route) => route.fulfill({ contentType: "text/html", body: '<link rel="icon" href="data:,">' }));
    await page.goto(`${url}/host`);
    await page.unrouteAll();
    await page.evaluate(
      async (options) => {
        document.cookie = "ambient=1; path=/";
        if (options.logsIn) await fetch("/login", { method: "POST" });
        const { registerWebMCP } = await import("/agent/runtime.js");
        const requestHeaders = () => ({ ...options.always, ...globalThis.extraHeaders });
        await registerWebMCP({ manifestUrl: `/agent/manifest.json${options.query}`, requestHeaders }).ready;
      },
      { query, always, logsIn },
    );
    async function call(name, input, headers) {
      await page.evaluate((extra) => (globalThis.extraHeaders = extra), headers);
      return execute(page, name, input);
    }
    return { call, close: () => page.close() };
  },

  async mcp(url, { query, headers: given, logsIn }) {
    const cookie = logsIn ? (await fetch(`${url}/login`, { method: "POST" })).headers.get("set-cookie").split(";")[0] : "ambient=1";
    const always = { cookie, ...given };
    const usual = await connect(`${url}/mcp${query}`, always);
    async function call(name, input, headers) {
      if (!headers) return usual.call(name, input);
      const special = await connect(`${url}/mcp${query}`, { ...always, ...headers });
      return special.call(name, input).finally(special.close);
    }
    return { call, close: usual.close };
  },
};

const matches = (text, pattern) => (pattern instanceof RegExp ? assert.match(text, pattern) : assert.ok(text.includes(pattern), text));

async function verify(calling, surface, expected) {
  if (expected.status) return assert.rejects(calling, { code: expected.status });
  const result = await calling;
  if (expected.inspect) return expected.inspect(result, surface);
  assert.equal(result.isError ?? false, "error" in expected, JSON.stringify(result).slice(0, 400));
  assert.deepEqual(result.structuredContent, surface === "mcp" ? (expected.structured ? expected.json : expected.envelope) : undefined);
  if (expected.content) return assert.deepEqual(result.content, expected.content);
  assert.equal(result.content.length, 1);
  const [{ type, mimeType, data }] = result.content;
  if (expected.error) return expected.error.forEach((pattern) => matches(textOf(result), pattern));
  if (expected.json) return assert.deepEqual(jsonOf(result), expected.json);
  if (expected.check) return assert.deepEqual(...expected.check(jsonOf(result), surface));
  if (expected.media) return assert.deepEqual([type, mimeType, Buffer.from(data, "base64").length], expected.media);
  return expected.text instanceof RegExp ? assert.match(textOf(result), expected.text) : assert.equal(textOf(result), expected.text);
}

/** Seeded strings made of whatever URLs, forms and routers treat specially. */
function* awkwardStrings(seed, count) {
  const pieces = ["/", ".", "..", "%", "%2F", "%2e", "%00", "?", "#", "&", "=", "+", ";", " ", "\\", "{", "}", "*", ":", '"', "'", "\n", "\t", "\0", "\x7f", "a", "export", "private", "key", "é", "日", "😀", "\ufeff"];
  let state = seed;
  const next = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
  for (let made = 0; made < count; made += 1) yield Array.from({ length: next(5) }, () => pieces[next(pieces.length)]).join("");
}

// [tool, argument, other arguments, where the answer has it, whether it must be refused]
const collapses = (segment) => ["", ".", ".."].includes(segment);
const places = [
  ["get_note", "id", { org: "o" }, "id", (text) => collapses(text) || text === "export"],
  ["get_note", "org", { id: "1" }, "org", collapses],
  ["get_file", "path", {}, "path", (text) => text.split("/").some(collapses) || text === "private/key"],
  ["search", "q", {}, "q", () => false],
  ["sign_guestbook", "text", {}, "text", () => false],
  ["comment", "agent_name", { text: "" }, "agent", (text) => /[^ -~]|^ | $/.test(text)],
];

const profiles = [
  { table: cases, fuzzes: 60 },
  { profile: "stack", table: stackCases, fuzzes: 25 },
  { profile: "auth", table: providerCases, query: "?org=acme", headers: { Authorization: "Bearer ada" } },
  { profile: "auth", table: bindingCases, query: "?tenant=9007199254740993", headers: { Authorization: "Bearer ada" } },
  { profile: "search", table: searchCases, query: "?org=acme", headers: { Authorization: "Bearer ada" } },
  { profile: "search", table: readerCases, headers: { Authorization: "Bearer reader" } },
  { profile: "session", table: sessionCases, logsIn: true },
];

for (const { profile, table, fuzzes, query = "", headers, logsIn } of profiles) {
  for (const framework of FRAMEWORKS) {
    for (const [surface, open] of Object.entries(surfaces)) {
      describe(`${framework}, ${surface}, ${profile ?? "plain"}`, () => {
        let server, agent;
        before(async () => {
          server = await fixture(framework, profile);
          agent = await open(server.url, { query, headers, logsIn });
        });
        after(() => Promise.all([agent?.close(), server.stop()]));

        for (const [what, tool, input, expectation] of table) {
          test(what, () => verify(agent.call(tool, input, expectation.headers), surface, expectation[surface] ?? expectation));
        }

        for (const [index, [tool, argument, others, key, isRefused]] of (fuzzes ? places : []).entries()) {
          test(`any string as ${argument} of ${tool} arrives exactly, or is refused by name`, async () => {
            for (const text of awkwardStrings(index + fuzzes, fuzzes)) {
              const result = await agent.call(tool, { ...others, [argument]: text });
              assert.equal(result.isError ?? false, isRefused(text), JSON.stringify([text, result]));
              if (result.isError) matches(textOf(result), `\`${argument}\``);
              else assert.equal(jsonOf(result)[key], text);
            }
          });
        }

        test("no call reached a route that is no tool", async () => {
          assert.deepEqual(await getJson(`${server.url}/private-hits`, headers), { hits: 0 });
          await fetch(`${server.url}/orgs/o/notes/export`, { headers });
          assert.deepEqual(await getJson(`${server.url}/private-hits`, headers), { hits: 1 });
        });
      });
    }
  }
}
