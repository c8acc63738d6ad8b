// Real clients.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { after, before, describe, test } from "node:test";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { MODERN } from "../support/mcp.js";
import { FRAMEWORKS, ROOT, fixture } from "../support/servers.js";

const run = promisify(execFile);
const npx = (program, ...args) => run(resolve(ROOT, "node_modules/.bin", program), args);
const item = { name: "é", price: 1.5, quantity: 2, tags: [], note: null };

for (const framework of FRAMEWORKS) {
  describe(`${framework}, with real clients`, () => {
    let server, url;
    before(async () => {
      server = await fixture(framework);
      url = `${server.url}/mcp`;
    });
    after(() => server.stop());

    for (const [mode, version] of [
      ["legacy", "2025-11-25"],
      ["auto", MODERN],
    ]) {
      test(`@modelcontextprotocol/client, ${mode}`, async (t) => {
        const client = new Client(
          { name: "tests", version: "1" },
          { versionNegotiation: { mode } },
        );
        await client.connect(new StreamableHTTPClientTransport(new URL(url)));
        t.after(() => client.close());
        assert.equal(client.getNegotiatedProtocolVersion(), version);
        assert.ok((await client.listTools()).tools.some((tool) => tool.name === "add_tree"));
        assert.deepEqual(
          JSON.parse(
            (await client.callTool({ name: "create_item", arguments: item })).content[0].text,
          ),
          item,
        );
        assert.equal(
          (await client.callTool({ name: "delete_many", arguments: { body: [1] } })).content[0]
            .text,
          "[1]",
        );
      });
    }

    test("Python's mcp", async () => {
      const python = resolve(ROOT, "target/tools/python/bin/python");
      const { stdout } = await run(python, [
        resolve(import.meta.dirname, "../support/client.py"),
        url,
        "create_item",
        JSON.stringify(item),
      ]);
      const { version, tools, result } = JSON.parse(stdout);
      assert.deepEqual([version, tools.includes("add_tree"), result], [MODERN, true, item]);
    });

    test("the Inspector, whose --strict finds no error", async () => {
      const listed = await npx("mcp-inspector", "--cli", url, "--method", "tools/list", "--strict");
      // It remarks on any schema that takes every value, which is just what a `serde_json::Value` does.
      const remarks = [
        ...listed.stderr.matchAll(/Path: \w+\.properties\.(\w+)\n.*accepts any value/g),
      ].map(([, field]) => field);
      assert.deepEqual(remarks, ["extra", "anything", "anything"]);
      assert.match(listed.stderr, /0 errors, 3 warnings/);
      assert.ok(JSON.parse(listed.stdout).tools.some((tool) => tool.name === "add_tree"));
      const called = await npx(
        "mcp-inspector",
        "--cli",
        url,
        "--method",
        "tools/call",
        "--tool-name",
        "get_row",
        "--tool-arg",
        "id=7",
      );
      assert.equal(JSON.parse(called.stdout).content[0].text, '{"id":7}');
    });
  });
}
