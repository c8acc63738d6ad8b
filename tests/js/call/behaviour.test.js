import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch } from "../support/browser.js";
import { cases, providerCases, sessionCases, stackCases } from "../support/cases.js";
import { jsonOf, textOf } from "../support/mcp.js";
import { FRAMEWORKS, fixture, getJson } from "../support/servers.js";
import { readerCases, searchCases } from "../support/shaping.js";
import { matches, surfaces, verify } from "../support/surfaces.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** Seeded strings made of whatever URLs, forms and routers treat specially. */
function* awkwardStrings(seed, count) {
  const pieces = [
    "/",
    ".",
    "..",
    "%",
    "%2F",
    "%2e",
    "%00",
    "?",
    "#",
    "&",
    "=",
    "+",
    ";",
    " ",
    "\\",
    "{",
    "}",
    "*",
    ":",
    '"',
    "'",
    "\n",
    "\t",
    "\0",
    "\x7f",
    "a",
    "export",
    "private",
    "key",
    "é",
    "日",
    "😀",
    "\ufeff",
  ];
  let state = seed;
  const next = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
  for (let made = 0; made < count; made += 1)
    yield Array.from({ length: next(5) }, () => pieces[next(pieces.length)]).join("");
}

// [tool, argument, other arguments, where the answer has it, whether it must be refused]
const collapses = (segment) => ["", ".", ".."].includes(segment);
const places = [
  ["get_note", "id", { org: "o" }, "id", (text) => collapses(text) || text === "export"],
  ["get_note", "org", { id: "1" }, "org", collapses],
  [
    "get_file",
    "path",
    {},
    "path",
    (text) => text.split("/").some(collapses) || text === "private/key",
  ],
  ["search", "q", {}, "q", () => false],
  ["sign_guestbook", "text", {}, "text", () => false],
  ["comment", "agent_name", { text: "" }, "agent", (text) => /[^ -~]|^ | $/.test(text)],
];

const profiles = [
  { table: cases, fuzzes: 60 },
  { profile: "stack", table: stackCases, fuzzes: 25 },
  {
    profile: "auth",
    table: providerCases,
    query: "?org=acme",
    headers: { Authorization: "Bearer ada" },
  },
  {
    profile: "search",
    table: searchCases,
    query: "?org=acme",
    headers: { Authorization: "Bearer ada" },
  },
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
          agent = await open(server.url, { browser, query, headers, logsIn });
        });
        after(() => Promise.all([agent?.close(), server.stop()]));

        for (const [what, tool, input, expectation] of table) {
          test(what, () =>
            verify(
              agent.call(tool, input, expectation.headers),
              surface,
              expectation[surface] ?? expectation,
            ),
          );
        }

        for (const [index, [tool, argument, others, key, isRefused]] of (fuzzes
          ? places
          : []
        ).entries()) {
          test(`any string as ${argument} of ${tool} arrives exactly, or is refused by name`, async () => {
            for (const text of awkwardStrings(index + fuzzes, fuzzes)) {
              const result = await agent.call(tool, { ...others, [argument]: text });
              assert.equal(
                result.isError ?? false,
                isRefused(text),
                JSON.stringify([text, result]),
              );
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
