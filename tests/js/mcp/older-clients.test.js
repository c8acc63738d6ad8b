// Questions and cancellation for clients before revision 2026-07-28.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { describe, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { call, jsonOf, message, rpc, send, textOf } from "../support/mcp.js";
import {
  BUILT,
  FRAMEWORKS,
  balancer,
  during,
  fixture,
  getJson,
  until,
} from "../support/servers.js";

const capabilities = { elicitation: { form: {}, url: {} } };
const delivery = { street: "é 1", count: 2, size: "large", extras: ["small"], gift: true };
const as = (name) => ({ authorization: `Bearer ${name}` });
const overHttp = (url) => new StreamableHTTPClientTransport(new URL(`${url}/mcp`));
const wipes = async ({ url }) => (await getJson(`${url}/wipes`, as("ada"))).wipes;

async function connect(t, transport, elicit) {
  const client = new Client({ name: "older", version: "1" }, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, ({ params }, extra) => elicit(params, extra));
  await client.connect(transport);
  return during(t, client);
}

/** Starts a session by hand, and gives the headers that its requests have. */
async function initialize(url, user, params = { capabilities }) {
  const { headers } = await rpc(`${url}/mcp`, "initialize", params, {
    headers: as(user),
    version: null,
  });
  return { ...as(user), "mcp-session-id": headers.get("mcp-session-id") };
}

/** Posts a notification or a response. */
const post = (url, headers, json) =>
  send(`${url}/mcp`, {
    ...message("", {}, { headers }),
    body: JSON.stringify({ jsonrpc: "2.0", ...json }),
  });

/** Calls `wipe`, and gives its question and a promise of the rest of its stream. */
async function startWipe(url, headers, query = "") {
  const response = await fetch(
    `${url}/mcp${query}`,
    message("tools/call", { name: "wipe" }, { headers }),
  );
  let text = "";
  const ended = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (chunk) => void (text += chunk) }));
  const events = () => [...text.matchAll(/^data: (.*)\n/gm)].map(([, data]) => JSON.parse(data));
  const question = () => events().find(({ method }) => method === "elicitation/create");
  await until(() => question() ?? text.includes("result"));
  // The stream breaks if the test ends first.
  return {
    question: question(),
    rest: ended.then(() => events().at(-1) ?? JSON.parse(text)).catch(() => {}),
  };
}

for (const framework of FRAMEWORKS) {
  describe(framework, { concurrency: true }, () => {
    const started = (t, profile, env) => during(t, fixture(framework, profile, { env }));

    for (const way of ["HTTP", "stdio"]) {
      test(`over ${way}, the npm SDK confirms, fills in a form and opens a URL`, async (t) => {
        const transport =
          way === "HTTP"
            ? overHttp((await started(t)).url)
            : new StdioClientTransport({
                command: resolve(BUILT, "fixture"),
                args: [framework, "stdio"],
                stderr: "ignore",
              });
        const asked = [];
        const answers = [{ confirm: true }, { ...delivery, count: "two" }, delivery, undefined].map(
          (content) => ({
            action: "accept",
            content,
          }),
        );
        const client = await connect(
          t,
          transport,
          (params) => (asked.push(params), answers.shift() ?? { action: "decline" }),
        );
        const ordered = await client.callTool({ name: "order", arguments: { item: "a" } });
        assert.match(textOf(ordered), /^a None Delivery \{ street: "é 1".* true 4$/);
        assert.match(asked[0].message, /^Order a\?/);
        assert.deepEqual(Object.keys(asked[1].requestedSchema.properties), Object.keys(delivery));
        assert.ok(asked[3].url && asked[3].elicitationId);
        assert.match(textOf(await client.callTool({ name: "wipe" })), /did not confirm/);
      });
    }

    test("a client that answers every form with nothing is asked three times, and runs nothing", async (t) => {
      const server = await started(t);
      let [asked, content] = [0, {}];
      const client = await connect(
        t,
        overHttp(server.url),
        () => ((asked += 1), { action: "accept", content }),
      );
      assert.match(textOf(await client.callTool({ name: "wipe" })), /3 answers.*`confirm`/);
      content = { confirm: false };
      assert.match(textOf(await client.callTool({ name: "wipe" })), /did not confirm/);
      content = { confirm: true };
      const ordered = await client.callTool({ name: "order", arguments: { item: "a" } });
      assert.match(textOf(ordered), /3 answers.*lacks `count`, `gift`, `size`, `street`/);
      assert.deepEqual([asked, await wipes(server)], [3 + 1 + 4, 0]);
    });

    test("a client of 2025-06-18 gets checkboxes in place of a list", async (t) => {
      const transport = overHttp((await started(t)).url);
      const forms = [];
      const { extras: _, ...plain } = delivery;
      const content = { ...plain, "extras.small": false, "extras.large": true, confirm: true };
      const client = await connect(
        t,
        transport,
        ({ requestedSchema }) => (forms.push(requestedSchema), { action: "accept", content }),
      );
      transport.setProtocolVersion("2025-06-18");
      assert.match(
        textOf(await client.callTool({ name: "order", arguments: { item: "a" } })),
        /extras: Some\(\[Large\]\)/,
      );
      assert.deepEqual(Object.keys(forms[1].properties), [
        "street",
        "count",
        "size",
        "extras.large",
        "extras.small",
        "gift",
      ]);
    });

    test("nobody can answer or cancel another's call, even with their session id", async (t) => {
      const server = await started(t, "auth");
      const [ada, otherSession] = [
        await initialize(server.url, "ada#1"),
        await initialize(server.url, "ada#1"),
      ];
      const { question, rest } = await startWipe(server.url, ada);
      const yes = { id: question.id, result: { action: "accept", content: { confirm: true } } };
      for (const headers of [{ ...ada, ...as("eve") }, otherSession, as("ada#1")]) {
        await post(server.url, headers, yes);
        await post(server.url, headers, {
          method: "notifications/cancelled",
          params: { requestId: 1 },
        });
      }
      assert.equal(await wipes(server), 0);
      await post(server.url, { ...ada, ...as("ada#2") }, yes);
      assert.deepEqual(jsonOf((await rest).result), { wiped: true });
      await post(server.url, ada, yes);
      assert.equal(await wipes(server), 1);
    });

    test("a yes runs nothing if the caller has lost the tool meanwhile", async (t) => {
      const server = await started(t, "auth");
      const ada = await initialize(server.url, "ada");
      const { question, rest } = await startWipe(server.url, ada);
      await post(
        server.url,
        { ...ada, ...as("ada#reader") },
        { id: question.id, result: { action: "accept", content: { confirm: true } } },
      );
      assert.match(textOf((await rest).result), /rights changed/);
      assert.equal(await wipes(server), 0);
    });

    test("a cancelled question ends its stream, and a late yes runs nothing", async (t) => {
      const server = await started(t);
      const ada = await initialize(server.url, "ada");
      const { question, rest } = await startWipe(server.url, ada);
      await post(server.url, ada, { method: "notifications/cancelled", params: { requestId: 1 } });
      const { method, params } = await rest;
      assert.deepEqual([method, params.requestId], ["notifications/cancelled", question.id]);
      await post(server.url, ada, {
        id: question.id,
        result: { action: "accept", content: { confirm: true } },
      });
      assert.equal(await wipes(server), 0);
    });

    test("a waiting call logs its end when it is stopped, loses its rights or times out", async (t) => {
      const server = await started(t, "auth", { ANSWER_TIMEOUT: "1500", LOG: "1" });
      const ada = await initialize(server.url, "ada");
      const ends = [
        () =>
          post(server.url, ada, { method: "notifications/cancelled", params: { requestId: 1 } }),
        ({ id }) =>
          post(server.url, { ...ada, ...as("ada#reader") }, { id, result: { action: "decline" } }),
        () => {},
      ];
      for (const end of ends) {
        const { question, rest } = await startWipe(server.url, ada);
        await end(question);
        await rest;
      }
      const outcomes = () =>
        [...server.output().matchAll(/webmcp::audit.* outcome="(\w+)"/g)].map(
          ([, outcome]) => outcome,
        );
      await until(() => outcomes().length === 6);
      assert.deepEqual(outcomes(), ["asked", "cancelled", "asked", "refused", "asked", "refused"]);
    });

    test("waiting calls are bounded in time and in number", async (t) => {
      const [hasty, patient] = await Promise.all([
        started(t, undefined, { ANSWER_TIMEOUT: "300" }),
        started(t),
      ]);
      let isClosed = false;
      const client = await connect(t, overHttp(hasty.url), (_, { signal }) => {
        signal.addEventListener("abort", () => (isClosed = true));
        return new Promise(() => {});
      });
      assert.match(textOf(await client.callTool({ name: "wipe" })), /`answer_timeout`/);
      await until(() => isClosed);

      const [ada, bob] = [
        await initialize(patient.url, "ada"),
        await initialize(patient.url, "bob"),
      ];
      // A user cannot get more places by varying the query.
      const calls = await Promise.all(
        Array.from({ length: 101 }, (_, index) => startWipe(patient.url, ada, `?n=${index}`)),
      );
      const refused = calls.filter(({ question }) => !question);
      assert.equal(refused.length, 1);
      assert.match(textOf((await refused[0].rest).result), /Too many calls/);
      assert.ok((await startWipe(patient.url, bob)).question);
    });

    test("behind round-robin the call fails and names the fix, and with that fix it runs", async (t) => {
      const replicas = await Promise.all([started(t), started(t)]);
      let turn = 0;
      const roundRobin = await during(
        t,
        balancer(() => replicas[turn++ % 2]),
      );
      const stuck = await connect(t, overHttp(roundRobin.url), () => new Promise(() => {}));
      assert.match(textOf(await stuck.callTool({ name: "wipe" })), /load balancer.*Mcp-Session-Id/);

      const hashing = await during(
        t,
        balancer((headers) => replicas[headers["mcp-session-id"] ? 1 : 0]),
      );
      const client = await connect(t, overHttp(hashing.url), () => ({
        action: "accept",
        content: { confirm: true },
      }));
      assert.deepEqual(jsonOf(await client.callTool({ name: "wipe" })), { wiped: true });

      const ada = await initialize(replicas[0].url, "ada");
      const { question } = await startWipe(replicas[0].url, ada);
      const stray = await post(replicas[1].url, ada, {
        id: question.id,
        result: { action: "accept", content: { confirm: true } },
      });
      assert.deepEqual([stray.status, /load balancer/.test(stray.error.message)], [409, true]);
    });

    test("the session id gives the revision and the claimed name of a client with no version header", async (t) => {
      const server = await started(t, "stack");
      const listed = async (name) => {
        const headers = await initialize(server.url, "ada", {
          protocolVersion: "2025-11-25",
          clientInfo: { name },
        });
        const { result } = await call(
          `${server.url}/mcp`,
          "list_paged",
          {},
          { headers, version: null },
        );
        return result.structuredContent;
      };
      assert.deepEqual(
        [await listed("Visual Studio Code"), (await listed("gemini-cli-mcp-client")).result],
        [undefined, [1, 2]],
      );
      await until(() =>
        /claimed_client="Visual Studio Code".*version="2025-11-25"/.test(server.output()),
      );
    });
  });
}
