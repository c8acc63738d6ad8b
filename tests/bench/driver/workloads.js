// What is sent, and how each answer is checked.
import assert from "node:assert/strict";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { MODERN, message } from "../../js/support/mcp.js";
import { ROOT } from "../../js/support/servers.js";

/**
 * @typedef {{path: string, headers: Record<string, string>, body: string, check: (answer: any) => void}} Workload
 * @typedef {string[]} Command
 */

/** @type {(framework: string, mode: string, tools?: number) => Command} */
export const server = (framework, mode, tools = 10) => [
  join(ROOT, "target/release/webmcp-bench"),
  framework,
  mode,
  String(tools),
];

/** @type {(framework: string) => Command} */
export const fixture = (framework) => [join(ROOT, "target/release/fixture"), framework, "0"];

export const SMALL = {
  name: "M6 bolt",
  price: 0.25,
  quantity: 250,
  tags: ["metric", "steel"],
  note: null,
};
/** 8 KB in one string, where the route itself does the least work for each byte. */
export const LONG_TEXT = { ...SMALL, note: "All work and no play. ".repeat(368) };
/** 8 KB in many short strings, where a result's text needs the most escaping. */
export const MANY_VALUES = {
  ...SMALL,
  tags: Array.from({ length: 736 }, (_, index) => `tag-${1000 + index}`),
};

/** @type {(item: object) => Workload} */
export const plain = (item) => ({
  path: "/items",
  headers: { "content-type": "application/json", accept: "application/json" },
  body: JSON.stringify(item),
  check: (answer) => assert.deepEqual(answer, item),
});

/** @type {(item: object, version?: string) => Workload} */
export const call = (item, version = MODERN) => ({
  path: "/mcp",
  ...message("tools/call", { name: "create_item", arguments: item }, { version }),
  check: ({ result }) => assert.deepEqual(JSON.parse(result.content[0].text), item),
});

/** @type {(tools: number) => Workload} */
export const list = (tools) => ({
  path: "/mcp",
  ...message("tools/list", {}, { version: MODERN }),
  check: ({ result }) => assert.equal(result.tools.length, tools),
});

/**
 * The small call, which reports ten steps.
 * @type {Workload}
 */
export const PROGRESS = {
  path: "/mcp",
  ...message(
    "tools/call",
    { name: "pack_item", arguments: SMALL, _meta: { progressToken: 1 } },
    { version: MODERN },
  ),
  check: (sent) =>
    assert.deepEqual(
      sent.map(({ params, result }) => params?.progress ?? JSON.parse(result.content[0].text)),
      [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, SMALL],
    ),
};

/** The records of a page of 1 MB. */
export const RECORDS = 3700;

/**
 * That page, with `fields` or whole.
 * @type {(fields?: string[]) => Workload}
 */
export const selection = (fields) => ({
  path: "/mcp",
  ...message("tools/call", { name: "records", arguments: { fields } }, { version: MODERN }),
  check({ result }) {
    const { items } = JSON.parse(result.content[0].text);
    assert.deepEqual([items.length, Object.keys(items[0]).length], [RECORDS, fields?.length ?? 4]);
  },
});

/**
 * The most paths that `fields` takes. Each of the 99 that name no field must be tried on every record.
 * @type {Workload}
 */
export const MANY_PATHS = {
  ...selection(["items.id", ...Array.from({ length: 99 }, (_, index) => `items.field${index}`)]),
  check: ({ result }) =>
    assert.match(result.content[0].text, /`items.field0`, which names no field/),
};

/**
 * Every tool has the second word, so all are scored.
 * @type {Workload}
 */
export const SEARCH = {
  path: "/mcp",
  ...message(
    "tools/call",
    { name: "search_tools", arguments: { query: "pack items" } },
    { version: MODERN },
  ),
  check: ({ result }) =>
    assert.equal(JSON.parse(result.content[0].text).tools[0].name, "pack_item"),
};

/** @type {(stream: string) => unknown[]} */
const events = (stream) =>
  [...stream.matchAll(/^data: (.+)/gm)].map(([, data]) => JSON.parse(data));

/**
 * Sends a workload `count` times over one connection, and checks every answer.
 * @type {(url: string, workload: Workload, count: number) => Promise<void>}
 */
export async function drive(url, { path, headers, body, check }, count) {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  for (let sent = 0; sent < count; sent += 1) {
    const response = await new Promise((resolve, reject) => {
      request(url + path, { method: "POST", headers, agent }, resolve)
        .on("error", reject)
        .end(body);
    });
    check(
      response.headers["content-type"] === "text/event-stream"
        ? events(await text(response))
        : await json(response),
    );
  }
  agent.destroy();
}

/** @type {(values: number[]) => number} */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** @type {(label: string, ...cells: string[]) => void} */
export const row = (label, ...cells) =>
  console.log(label.padEnd(46) + cells.map((cell) => cell.padStart(22)).join(""));
