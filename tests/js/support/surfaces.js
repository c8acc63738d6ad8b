// The two ways to call a tool, and the check of a case's expectation.
import assert from "node:assert/strict";
import { execute } from "./browser.js";
import { connect, jsonOf, textOf } from "./mcp.js";

// Each surface gives `{call(name, input, headers), close()}`.
export const surfaces = {
  async browser(url, { browser, query, headers: always, logsIn }) {
    const page = await browser.newPage();
    await page.route("**/host", (route) =>
      route.fulfill({ contentType: "text/html", body: '<link rel="icon" href="data:,">' }),
    );
    await page.goto(`${url}/host`);
    await page.unrouteAll();
    await page.evaluate(
      async (options) => {
        document.cookie = "ambient=1; path=/";
        if (options.logsIn) await fetch("/login", { method: "POST" });
        const { registerWebMCP } = await import("/agent/runtime.js");
        const requestHeaders = () => ({ ...options.always, ...globalThis.extraHeaders });
        await registerWebMCP({
          manifestUrl: `/agent/manifest.json${options.query}`,
          requestHeaders,
        }).ready;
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
    const cookie = logsIn
      ? (await fetch(`${url}/login`, { method: "POST" })).headers.get("set-cookie").split(";")[0]
      : "ambient=1";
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

export const matches = (text, pattern) =>
  pattern instanceof RegExp ? assert.match(text, pattern) : assert.ok(text.includes(pattern), text);

export async function verify(calling, surface, expected) {
  if (expected.status) return assert.rejects(calling, { code: expected.status });
  const result = await calling;
  if (expected.inspect) return expected.inspect(result, surface);
  assert.equal(result.isError ?? false, "error" in expected, JSON.stringify(result).slice(0, 400));
  assert.deepEqual(result.structuredContent, surface === "mcp" ? expected.structured : undefined);
  if (expected.content) return assert.deepEqual(result.content, expected.content);
  assert.equal(result.content.length, 1);
  const [{ type, mimeType, data }] = result.content;
  if (expected.error) return expected.error.forEach((pattern) => matches(textOf(result), pattern));
  if (expected.json) return assert.deepEqual(jsonOf(result), expected.json);
  if (expected.check) return assert.deepEqual(...expected.check(jsonOf(result), surface));
  if (expected.media)
    return assert.deepEqual([type, mimeType, Buffer.from(data, "base64").length], expected.media);
  return expected.text instanceof RegExp
    ? assert.match(textOf(result), expected.text)
    : assert.equal(textOf(result), expected.text);
}
