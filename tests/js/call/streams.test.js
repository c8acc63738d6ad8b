// Slow calls and progress, behind the fixture's compression.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { request } from "node:http";
import { once } from "node:events";
import { after, before, describe, test } from "node:test";
import {
  MODERN,
  call,
  connect,
  connectModern,
  jsonOf,
  message,
  rpc,
  textOf,
} from "../support/mcp.js";
import { FRAMEWORKS, ROOT, during, fixture, getJson, until } from "../support/servers.js";

const STREAM = "text/event-stream";
const env = { KEEP_ALIVE: "100" };
const typeOf = ({ headers }) => headers.get("content-type");
const counting = (steps, ms, progressToken = 7) => ({
  name: "count_slowly",
  arguments: { steps, ms },
  _meta: { progressToken },
});

/** Starts a call, and gives its response once the head has come, with nothing of it read. */
async function open(url, params, headers) {
  const { body, ...init } = message("tools/call", params, { headers });
  const [response] = await once(request(url, { ...init, agent: false }).end(body), "response");
  return response;
}

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    // The server sends heartbeats after 100 ms. The calm one sends none, so its progress can be counted.
    let server, url, calm;
    const waiting = (count) =>
      until(async () => (await getJson(`${server.url}/waiting`)) === count);
    const resident = async () =>
      Number(/VmRSS:\s*(\d+)/.exec(await readFile(`/proc/${server.child.pid}/status`, "utf8"))[1]) /
      1024;
    before(async () => {
      server = await fixture(framework, undefined, { env });
      url = `${server.url}/mcp`;
      calm = await fixture(framework, undefined, { env: { KEEP_ALIVE: "600000" } });
    });
    after(() => Promise.all([server.stop(), calm.stop()]));

    test("a slow call with no progress token stays JSON, and is kept alive by whitespace", async () => {
      for (const accept of ["application/json", `application/json, ${STREAM}`]) {
        const slow = await call(url, "respond", { kind: "slow" }, { headers: { accept } });
        assert.deepEqual(
          [typeOf(slow), slow.headers.get("x-accel-buffering"), textOf(slow.result)],
          ["application/json", "no", "done"],
        );
        assert.match(slow.text, /^\n{2,}\{/);
      }
      assert.match((await call(url, "guide", {})).text, /^\{/);
    });

    test("the Python SDK takes a slow result of over 1 MiB", async () => {
      const args = [
        resolve(import.meta.dirname, "../support/client.py"),
        url,
        "respond",
        '{"kind":"late-large"}',
      ];
      const { stdout } = await promisify(execFile)(
        resolve(ROOT, "target/tools/python/bin/python"),
        args,
        { maxBuffer: 1 << 23 },
      );
      assert.equal(JSON.parse(stdout).result.text.length, 2 << 20);
    });

    test("a quiet call with a progress token sends progress that rises", async (t) => {
      const { notified } = await rpc(url, "tools/call", counting(2, 450));
      const steps = notified.map(({ progress }) => progress);
      assert.ok(
        steps.every((step, index) => index === 0 || steps[index - 1] < step),
        `${steps}`,
      );
      assert.deepEqual([...new Set(steps.map(Math.floor))], [0, 1, 2]);
      assert.deepEqual(steps.filter(Number.isInteger), [1, 2]);

      // This call goes on after its last step, so its keep-alives pass its total.
      const lingering = {
        name: "count_slowly",
        arguments: { steps: 1, ms: 0, linger: true },
        _meta: { progressToken: 1 },
      };
      let text = "";
      for await (const chunk of (
        await fetch(url, message("tools/call", lingering))
      ).body.pipeThrough(new TextDecoderStream())) {
        text += chunk;
        if (/1\.000001.*\n/.test(text)) break;
      }
      assert.deepEqual(
        [...text.matchAll(/"progress":(1[\d.]*)(?:,"total":(\d+))?/g)]
          .slice(0, 2)
          .map((match) => match.slice(1)),
        [
          ["1", "1"],
          ["1.000001", undefined],
        ],
      );

      const { client } = await during(t, connect(url));
      const options = { timeout: 2000, resetTimeoutOnProgress: true, onprogress: () => {} };
      const slow = { name: "count_slowly", arguments: { steps: 1, ms: 3000 } };
      assert.deepEqual(jsonOf(await client.callTool(slow, undefined, options)), { counted: 1 });
    });

    test("Stop in either official client drops the handler", async (t) => {
      const [{ client }, newer] = [
        await during(t, connect(url)),
        await during(t, connectModern(url)),
      ];
      const never = { name: "respond", arguments: { kind: "never" } };
      for (const start of [
        (signal) => client.callTool(never, undefined, { signal }),
        (signal) => client.callTool(never, undefined, { signal, onprogress: () => {} }),
        (signal) => newer.callTool(never, { signal }),
      ]) {
        const stop = new AbortController();
        const calling = start(stop.signal);
        await waiting(1);
        stop.abort();
        await assert.rejects(calling);
        await waiting(0);
      }
    });

    test("a flood of reports is thinned, and its last one arrives", async () => {
      const { notified } = await rpc(`${calm.url}/mcp`, "tools/call", counting(100_000, 0));
      assert.ok(notified.length < 1000, `${notified.length} notifications`);
      assert.deepEqual([notified[0].progress, notified.at(-1).progress], [1, 100_000]);
    });

    test("a report that was held back arrives while the handler is quiet", async () => {
      const quiet = { ...counting(500, 0), arguments: { steps: 500, ms: 0, linger: true } };
      let text = "";
      for await (const chunk of await open(url, quiet)) {
        text += chunk;
        if (text.includes('"progress":500')) break;
      }
      assert.match(text, /"progress":500/);
      await waiting(0);
    });

    test("a challenge that comes too late for a status is an error result", async () => {
      const late = await call(url, "respond", { kind: "late-login" });
      assert.deepEqual(
        [late.status, late.result.isError, textOf(late.result)],
        [200, true, "HTTP 401: late"],
      );
    });

    test("with cookies on, the response waits a while for the route's cookies, but not for ever", async (t) => {
      const other = (await during(t, fixture(framework, "session", { env: { KEEP_ALIVE: "200" } })))
        .url;
      const cookie = (await fetch(`${other}/login`, { method: "POST" })).headers
        .get("set-cookie")
        .split(";")[0];
      const [usual, opted] = await Promise.all(
        ["respond", "respond_in_stream"].map((tool) =>
          call(`${other}/mcp`, tool, { kind: "late-cookie" }, { headers: { cookie } }),
        ),
      );
      assert.deepEqual(
        [usual, opted].map(({ headers }) => headers.getSetCookie().includes("late=1")),
        [true, false],
      );
      const endless = await open(
        `${other}/mcp`,
        { name: "respond", arguments: { kind: "never" } },
        { cookie },
      );
      assert.equal(String(await once(endless, "data")), "\n");
      endless.destroy();
      const lost = await call(
        `${other}/mcp`,
        "respond_to_write",
        { kind: "later-cookie" },
        { headers: { cookie } },
      );
      assert.match(lost.result.content[1].text, /cookie, which could not be passed on/);
      const counted = await rpc(`${other}/mcp`, "tools/call", counting(2, 1), {
        headers: { cookie },
      });
      assert.deepEqual([counted.notified.length, jsonOf(counted.result)], [2, { counted: 2 }]);
    });

    for (const version of [null, "2025-06-18", "2025-11-25", MODERN]) {
      test(`progress comes with its token, in ${version}`, async () => {
        for (const [token, ms] of [
          [7, 0],
          ["é", 5],
        ]) {
          const { notified, result } = await rpc(
            `${calm.url}/mcp`,
            "tools/call",
            counting(2, ms, token),
            {
              version,
            },
          );
          assert.deepEqual(
            [notified, jsonOf(result)],
            [
              [1, 2].map((progress) => ({ progressToken: token, progress, total: 2 })),
              { counted: 2 },
            ],
          );
        }
      });
    }

    test("with no token, or for a plain caller, progress does nothing", async () => {
      assert.equal(typeOf(await rpc(url, "tools/call", counting(2, 0, {}))), "application/json");
      assert.deepEqual(await getJson(`${server.url}/count?steps=2&ms=0`), { counted: 2 });
    });

    test("both official clients hear each step, and each event of a stream", async (t) => {
      const [heard, { client }, newer] = [
        [],
        await during(t, connect(`${calm.url}/mcp`)),
        await during(t, connectModern(`${calm.url}/mcp`)),
      ];
      const onprogress = ({ progress, message: said }) => heard.push(said ?? progress);
      await client.callTool({ name: "count_slowly", arguments: { steps: 3, ms: 30 } }, undefined, {
        onprogress,
      });
      await newer.callTool(
        { name: "count_slowly", arguments: { steps: 3, ms: 30 } },
        { onprogress },
      );
      const logged = await rpc(`${calm.url}/mcp`, "tools/call", {
        name: "tail_log",
        arguments: { lines: 2 },
        _meta: { progressToken: 1 },
      });
      assert.deepEqual(
        [heard.slice(0, 2), heard.slice(heard.lastIndexOf(1)).slice(0, 2)],
        [
          [1, 2],
          [1, 2],
        ],
      );
      assert.deepEqual(
        logged.notified.map(({ progress, message: said }) => [progress, said]),
        [
          [1, "line 1"],
          [2, "line 2"],
        ],
      );
    });

    test("a body's line breaks do not break its event", async () => {
      const slow = await rpc(
        url,
        "tools/call",
        {
          name: "respond_in_stream",
          arguments: { kind: "late-pretty" },
          _meta: { progressToken: 1 },
        },
        { version: null },
      );
      assert.deepEqual(
        [typeOf(slow), textOf(slow.result), slow.result.structuredContent],
        [STREAM, "[\r\n  1\n]", { result: [1] }],
      );
    });

    test("a step is sent while the handler still runs, and a disconnect drops that", async () => {
      const response = await open(url, counting(1_000_000, 20));
      assert.match(String(await once(response, "data")), /"progress":|keep-alive/);
      await waiting(1);
      response.destroy();
      await waiting(0);
    });

    test("a client that does not read neither blocks the handler nor takes memory", async () => {
      const [start, response] = [await resident(), await open(url, counting(400_000, 0))];
      await waiting(0);
      assert.ok((await resident()) - start < 10);
      const text = Buffer.concat(await response.toArray()).toString();
      assert.match(text.slice(-400), /"progress":400000,.*\n\ndata: .*counted/);
    });

    test("200 streams at once leave memory flat", async () => {
      const round = async () => {
        const answers = await Promise.all(
          Array.from({ length: 200 }, () => rpc(url, "tools/call", counting(20, 30))),
        );
        assert.ok(
          answers.every(
            ({ notified, result }) =>
              notified.filter(({ progress }) => Number.isInteger(progress)).length === 20 &&
              jsonOf(result).counted === 20,
          ),
        );
        return resident();
      };
      const sizes = [await resident(), await round(), await round(), await round(), await round()];
      assert.ok(sizes[1] - sizes[0] < 40 && sizes[4] - sizes[2] < 6, `${sizes} MB`);
    });
  });
}
