import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { after, before, describe, test } from "node:test";
import { promisify } from "node:util";
import { MODERN, call, jsonOf, message, rpc, send, textOf } from "../support/mcp.js";
import { FRAMEWORKS, during, fixture, getJson, until } from "../support/servers.js";

const MIB = 2 ** 20;
const residentMib = ({ child }) =>
  Number(execFileSync("ps", ["-o", "rss=", "-p", child.pid])) / 1024;
const head = (framing) =>
  `POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n${framing}\r\n\r\n`;

/** Writes raw HTTP, then `more` again and again, and gives the answer. */
async function converse({ url }, start, more) {
  const socket = connect(new URL(url).port, "127.0.0.1");
  let answer = "";
  // The server hangs up on a body that it has refused, so writing may fail.
  socket.on("data", (chunk) => (answer += chunk)).on("error", () => {});
  socket.write(start);
  await until(() => {
    if (more && !answer && !socket.writableNeedDrain) socket.write(more);
    return answer.endsWith("}") || socket.destroyed;
  });
  socket.destroy();
  return answer;
}

/** Makes `count` calls down one connection, a hundred at a time. */
async function pipeline({ url }, count) {
  const { body } = message("tools/call", { name: "get_row", arguments: { id: 7 } });
  const batch = (head(`content-length: ${body.length}`) + body).repeat(100);
  const socket = connect(new URL(url).port, "127.0.0.1").setNoDelay();
  let [answers, rest] = [0, ""];
  socket.write(batch);
  socket.on("data", (chunk) => {
    const parts = (rest + chunk).split('{\\"id\\":7}');
    rest = parts.pop();
    answers += parts.length;
    if (answers === count) socket.destroy();
    else if (parts.length > 0 && answers % 100 === 0) socket.write(batch);
  });
  await once(socket, "close");
  assert.equal(answers, count);
}

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    let server, url;
    before(async () => {
      server = await fixture(framework);
      url = `${server.url}/mcp`;
    });
    after(() => server.stop());

    test("an oversized request is refused before its body is sent", async () => {
      assert.match(
        await converse(server, head(`content-length: ${4 * MIB + 1}`)),
        /^HTTP\/1.1 413 .*`max_request_bytes`/s,
      );
    });

    test("a client that is still sending gets its refusal", async () => {
      const body = " ".repeat(8 * MIB);
      for (let round = 0; round < 20; round += 1) {
        const socket = connect(new URL(url).port, "127.0.0.1").pause();
        // Many clients read nothing until they have written everything.
        await promisify(socket.on("error", () => {}).write).call(
          socket,
          head(`content-length: ${body.length}`) + body,
        );
        assert.match(String((await once(socket.resume(), "data"))[0]), /^HTTP\/1.1 413 /);
        socket.destroy();
      }
    });

    test("a slow body and an endless one are refused", async (t) => {
      const small = await during(t, fixture(framework, "stack"));
      assert.match(
        await converse(small, `${head("content-length: 1000")}{`, " "),
        /^HTTP\/1.1 408 .*`request_timeout`/s,
      );
      assert.match(
        await converse(
          small,
          head("transfer-encoding: chunked"),
          `1000\r\n${" ".repeat(4096)}\r\n`,
        ),
        /^HTTP\/1.1 413 .*2000 bytes/s,
      );
      assert.equal((await rpc(`${small.url}/mcp`, "ping")).status, 200);
    });

    test("hostile bodies get a clear refusal, under a cap on memory", async () => {
      const start = residentMib(server);
      const withArguments = (name, json) =>
        send(url, {
          ...message("ping"),
          body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${json}}}`,
        });
      const deep = "[".repeat(MIB) + "]".repeat(MIB);
      assert.match(
        textOf((await withArguments("patch_task", `{"id":1,"extra":${deep}}`)).result),
        /^HTTP 4\d\d/,
      );
      assert.match(
        textOf((await withArguments("search", `{"q":${deep}}`)).result),
        /`q` must be a string/,
      );
      assert.match((await withArguments("search", "[".repeat(MIB))).error.message, /not JSON/);
      assert.match(
        (await withArguments("search", `{${'"a":1,'.repeat(MIB / 2)}"a":1}`)).error.message,
        /more than 4096 arguments/,
      );
      assert.match(
        textOf((await withArguments("list_tagged", `{"tag":[${"1,".repeat(MIB)}1]}`)).result),
        /`tag` has too many items.* 65000 bytes/,
      );
      assert.match(
        textOf((await call(url, "respond", { kind: "endless" })).result),
        /max_result_bytes/,
      );
      await converse(
        server,
        head("transfer-encoding: chunked"),
        `100000\r\n${" ".repeat(MIB)}\r\n`,
      );
      assert.ok(residentMib(server) - start < 64, `grew by ${residentMib(server) - start} MiB`);
      assert.deepEqual(jsonOf((await call(url, "get_row", { id: 1 })).result), { id: 1 });
    });

    test("a refusal quotes only the start of what it was sent", async () => {
      const long = "\x7f".repeat(3.9e6);
      const messages = [
        { params: long },
        { params: { arguments: long } },
        { params: { _meta: long } },
        { params: { name: long } },
        { method: long },
        { params: { name: "search", arguments: { [long]: 1 } } },
        { id: long },
        { params: { name: "add_tree", arguments: { id: 1, name: "", children: [{ [long]: 1 }] } } },
      ];
      const bodies = [
        ...messages.map((more) => ({ jsonrpc: "2.0", id: 1, method: "tools/call", ...more })),
        long,
      ];
      for (const body of bodies) {
        const { text, error, result } = await send(url, {
          ...message("ping"),
          body: JSON.stringify(body),
        });
        assert.ok(
          (error || result.isError) && text.length < 1000,
          `${text.length} bytes: ${text.slice(0, 200)}`,
        );
      }
    });

    test("a disconnect drops the running call, in either era", async () => {
      for (const version of [MODERN, "2025-11-25"]) {
        const leaving = new AbortController();
        const calling = fetch(url, {
          ...message("tools/call", { name: "respond", arguments: { kind: "never" } }, { version }),
          signal: leaving.signal,
        });
        await until(async () => (await getJson(`${server.url}/waiting`)) === 1);
        leaving.abort();
        await assert.rejects(calling);
        await until(async () => (await getJson(`${server.url}/waiting`)) === 0);
      }
    });

    test("memory is flat over 100,000 calls", async () => {
      await pipeline(server, 5000);
      const start = residentMib(server);
      await Promise.all([pipeline(server, 50_000), pipeline(server, 50_000)]);
      // The smallest allocation, leaked once a call, would come to 3 MiB.
      assert.ok(residentMib(server) - start < 2, `grew by ${residentMib(server) - start} MiB`);
    });

    test("a graceful shutdown lets a running call finish", async () => {
      const calling = call(url, "respond", { kind: "slow" }, { headers: { connection: "close" } });
      await until(
        async () => (await getJson(`${server.url}/waiting`, { connection: "close" })) === 1,
      );
      server.child.kill("SIGTERM");
      assert.equal(textOf((await calling).result), "done");
      assert.deepEqual(await server.exited, [0, null]);
    });
  });
}
