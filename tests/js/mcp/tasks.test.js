// Jobs that a route starts with 202, as tasks.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { MODERN, call, jsonOf, rpc } from "../support/mcp.js";
import { FRAMEWORKS, during, fixture, until } from "../support/servers.js";

const capabilities = { extensions: { "io.modelcontextprotocol/tasks": {} } };
const options = (user, more) => ({
  version: MODERN,
  capabilities,
  headers: { authorization: `Bearer ${user}`, ...more },
});
const start = async ({ url }, user, ms) =>
  (await call(`${url}/mcp`, "start_export", { ms }, options(user))).result;
const poll = ({ url }, user, taskId) =>
  rpc(`${url}/mcp`, "tasks/get", { taskId }, options(user, { "mcp-name": taskId }));

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    test("a task survives a restart and a new token, and works only for its user", async (t) => {
      const first = await during(t, fixture(framework, "auth"));
      const [endless, brief] = [
        await start(first, "ada#1", 3_600_000),
        await start(first, "ada#1", 300),
      ];
      assert.deepEqual(
        [brief.resultType, brief.status, brief.pollIntervalMs],
        ["task", "working", 1000],
      );
      assert.match(brief.taskId, /^[\w-]{60,128}$/);
      await first.stop();

      const second = await during(t, fixture(framework, "auth"));
      const { result: running } = await poll(second, "ada#2", endless.taskId);
      assert.deepEqual([running.status, running.createdAt], ["working", endless.createdAt]);
      await until(
        async () => (await poll(second, "ada#2", brief.taskId)).result.status === "completed",
      );
      assert.deepEqual(jsonOf((await poll(second, "ada#2", brief.taskId)).result.result), {
        state: "done",
        rows: 42,
      });
      for (const [user, id] of [
        ["eve", brief.taskId],
        ["ada#2", `A${brief.taskId}`],
      ])
        assert.equal((await poll(second, user, id)).error.code, -32_602);
    });

    test("any other client gets the Location, and the tool that reports on it", async (t) => {
      const { url } = await during(t, fixture(framework));
      for (const version of ["2025-11-25", MODERN]) {
        const { result } = await call(`${url}/mcp`, "start_export", { ms: 0 }, { version });
        const text = result.content.map((block) => block.text).join("");
        const [, id, input] = /Location: \/exports\/(\d+).*`get_export` with (\{.*\})/s.exec(text);
        assert.deepEqual(JSON.parse(input), { id });
        assert.equal(
          jsonOf((await call(`${url}/mcp`, "get_export", JSON.parse(input))).result).rows,
          42,
        );
      }
    });
  });
}
