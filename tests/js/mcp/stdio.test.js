import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { MODERN, jsonOf, message, textOf } from "../support/mcp.js";
import { BUILT, FRAMEWORKS, until } from "../support/servers.js";

const command = resolve(BUILT, "fixture");

/** Starts the fixture, and gives a way to write messages and all that it has written. */
function talk(t, args, env) {
  const child = spawn(command, args, { env, stdio: ["pipe", "pipe", "ignore"] });
  t.after(() => child.kill());
  const lines = [];
  createInterface(child.stdout).on("line", (line) => lines.push(JSON.parse(line)));
  const send = (id, ...rest) =>
    child.stdin.write(`${JSON.stringify({ ...JSON.parse(message(...rest).body), id })}\r\n`);
  const reply = async (id) => (
    await until(() => lines.some((line) => line.id === id)),
    lines.find((line) => line.id === id)
  );
  return { child, lines, send, reply, closed: once(child, "close") };
}

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    test("the official client calls, reads and hears progress, with a token from the app's code", async (t) => {
      const client = new Client({ name: "tests", version: "1" });
      await client.connect(
        new StdioClientTransport({
          command,
          args: [framework, "stdio", "auth"],
          env: { TOKEN: "ada" },
          stderr: "ignore",
        }),
      );
      t.after(() => client.close());
      assert.ok(
        (await client.listTools()).tools.find(({ name }) => name === "list_promised").outputSchema,
      );
      assert.equal(textOf(await client.callTool({ name: "whoami" })), "ada");
      assert.equal(
        JSON.parse((await client.readResource({ uri: "app:///orgs/a/notes/1" })).contents[0].text)
          .id,
        "1",
      );
      const heard = [];
      await client.callTool({ name: "count_slowly", arguments: { steps: 3, ms: 30 } }, undefined, {
        onprogress: ({ progress }) => heard.push(progress),
      });
      assert.deepEqual(heard.slice(0, 2), [1, 2]);
      assert.match(textOf(await client.callTool({ name: "admin_stats" })), /^HTTP 401/);
    });

    test("a caller whom the app turns away gets an error", async (t) => {
      const { send, reply } = talk(t, [framework, "stdio", "auth"]);
      send(1, "tools/list");
      assert.match((await reply(1)).error.message, /turns this caller away: HTTP 401/);
    });

    test("calls run at once, and one that is cancelled says no more", async (t) => {
      const { child, lines, send, reply, closed } = talk(t, [framework, "stdio"]);
      send("long", "tools/call", {
        name: "count_slowly",
        arguments: { steps: 1000, ms: 20 },
        _meta: { progressToken: 1 },
      });
      send(
        2,
        "tools/call",
        { name: "respond_in_stream", arguments: { kind: "late-pretty" } },
        { version: MODERN },
      );
      assert.deepEqual(jsonOf((await reply(2)).result), [1]);
      send(undefined, "notifications/cancelled", { requestId: "long" });
      send(3, "ping");
      await reply(3);
      const said = lines.length;
      send(4, "tools/call", { name: "count_slowly", arguments: { steps: 1, ms: 200 } });
      child.stdin.end();
      assert.deepEqual(
        [await closed, lines.slice(said).map(({ id }) => id), lines[0].params.progress],
        [[0, null], [4], 1],
      );
    });

    test("it can ask, and outlives lines that are too long or no JSON", async (t) => {
      const { child, lines, send, reply, closed } = talk(t, [framework, "stdio"]);
      child.stdin.write(`${"x".repeat(9 << 20)}\n\nnot JSON\n`);
      const options = { version: MODERN, capabilities: { elicitation: {} } };
      send(1, "tools/call", { name: "wipe" }, options);
      const { inputRequests, requestState } = (await reply(1)).result;
      send(
        2,
        "tools/call",
        {
          name: "wipe",
          requestState,
          inputResponses: {
            [Object.keys(inputRequests)[0]]: { action: "accept", content: { confirm: true } },
          },
        },
        options,
      );
      assert.deepEqual(jsonOf((await reply(2)).result), { wiped: true });
      assert.deepEqual(
        lines.filter(({ id }) => id === null).map(({ error }) => error.code),
        [-32_600, -32_700],
      );
      send(3, "tools/call", { name: "respond", arguments: { kind: "never" } });
      child.stdin.end();
      assert.deepEqual(await closed, [0, null]);
      assert.match((await reply(3)).error.message, /was abandoned/);
    });

    test("a line that is too long is refused with its id, and a byte order mark is ignored", async (t) => {
      const { child, send, reply } = talk(t, [framework, "stdio"]);
      child.stdin.write("\ufeff");
      send(1, "initialize", { protocolVersion: "2025-06-18" });
      const params = { name: "echo", arguments: { id: 7, text: "x".repeat(5 << 20) } };
      child.stdin.write(
        `${JSON.stringify({ method: "tools/call", params, jsonrpc: "2.0", id: "last" })}\n`,
      );
      send(2, "ping");
      assert.equal((await reply(1)).result.protocolVersion, "2025-06-18");
      assert.match((await reply("last")).error.message, /max_request_bytes/);
      assert.deepEqual((await reply(2)).result, {});
    });

    test("a reader that starts after the grace period still gets every answer", async (t) => {
      const { child, lines, send, closed } = talk(t, [framework, "stdio"]);
      child.stdout.pause();
      // These are more than may run and wait together.
      const count = 20_000;
      for (let id = 0; id < count; id++)
        send(id, "tools/call", { name: "mirror_json", arguments: { label: "x" } });
      child.stdin.end();
      await sleep(3000);
      child.stdout.resume();
      assert.deepEqual(await closed, [0, null]);
      assert.equal(new Set(lines.filter(({ result }) => result).map(({ id }) => id)).size, count);
    });

    test("with every turn taken, it still hears pings, cancellations and the end of the input", async (t) => {
      const { child, lines, send, reply, closed } = talk(t, [framework, "stdio"]);
      const endless = { name: "count_slowly", arguments: { steps: 1, ms: 100_000 } };
      for (let id = 0; id < 1024; id++) send(id, "tools/call", endless);
      send("cancelled", "tools/list");
      send("waiting", "tools/list");
      send("ping", "ping");
      await reply("ping");
      assert.equal(lines.length, 1);
      send(undefined, "notifications/cancelled", { requestId: "cancelled" });
      send(undefined, "notifications/cancelled", { requestId: 0 });
      assert.ok((await reply("waiting")).result.tools);
      send(1024, "tools/call", endless);
      send("late", "tools/list");
      child.stdin.end();
      assert.deepEqual(await closed, [0, null]);
      assert.match((await reply("late")).error.message, /was not run/);
      assert.equal(lines.filter(({ error }) => /was abandoned/.test(error?.message)).length, 1024);
      assert.equal(lines.length, 1027);
    });

    test("it starts no call once its output has closed", async (t) => {
      const { child, send, closed } = talk(t, [framework, "stdio"]);
      await once(child.stdout.destroy(), "close");
      // This call would never write anything, and so would keep the server running.
      send(1, "tools/call", { name: "count_slowly", arguments: { steps: 0, ms: 0, linger: true } });
      const [status] = await closed;
      assert.ok(status > 0);
    });
  });
}
