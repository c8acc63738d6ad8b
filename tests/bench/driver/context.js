// What a model pays: the bytes of a tool list and of a result.
import assert from "node:assert/strict";
import { join } from "node:path";
import { MODERN, message } from "../../js/support/mcp.js";
import { ROOT, start } from "../../js/support/servers.js";
import { row } from "./workloads.js";

/** @type {(value: unknown) => number} */
const bytes = (value) => (value === undefined ? 0 : Buffer.byteLength(JSON.stringify(value)));

/** @type {(values: unknown[]) => number} */
const totalBytes = (values) => values.map(bytes).reduce((sum, size) => sum + size);

/** @type {(url: string, method: string, params: object) => Promise<any>} */
async function resultOf(url, method, params) {
  const request = message(method, params, { version: MODERN });
  const response = await fetch(url, { method: "POST", ...request });
  return (await response.json()).result;
}

/** @type {(url: string) => Promise<{page: unknown, sizes: Record<string, number>}>} */
async function measure(url) {
  const { tools } = await resultOf(url, "tools/list", {});
  assert.equal(tools.length, 5);
  const call = { name: "list_issues", arguments: {} };
  const { content, structuredContent } = await resultOf(url, "tools/call", call);
  const sizes = {
    "names, descriptions and input schemas": totalBytes(
      tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    ),
    "output schemas": totalBytes(tools.map((tool) => tool.outputSchema)),
    "the whole list": bytes(tools),
    "a result's text": Buffer.byteLength(content[0].text),
    "its structuredContent": bytes(structuredContent),
  };
  return { page: JSON.parse(content[0].text), sizes };
}

export async function context() {
  const running = await start(join(ROOT, "target/release/tracker"), []);
  const [ours, theirs] = await Promise.all([
    measure(`${running.url}/webmcp`),
    measure(`${running.url}/rmcp`),
  ]).finally(running.stop);
  assert.deepEqual(ours.page, theirs.page);
  row("\nBytes for 5 tools and 20 records", "webmcp", "rmcp");
  for (const [label, size] of Object.entries(ours.sizes)) {
    row(label, String(size), String(theirs.sizes[label]));
  }
}
