// The manual's recipes for production: its nginx configuration in front of two replicas, and the code that other tests run.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { call, jsonOf, rpc } from "../support/mcp.js";
import { linkIn, signIn } from "../support/oauth.js";
import { FRAMEWORKS, ROOT, during, fixture, getJson, listen, until } from "../support/servers.js";

/** Starts nginx with the manual's configuration. Only its addresses and its TLS are replaced. */
async function nginx(replicas) {
  const free = await listen(createServer());
  free.stop();
  const hosts = replicas.map(({ url }) => new URL(url).host);
  const config = /^```nginx\n([^]*?)^```/m
    .exec(readFileSync(join(ROOT, "docs/production.md"), "utf8"))[1]
    .replaceAll(/10\.0\.0\.\d:3000/g, () => hosts.shift())
    .replace("443 ssl", new URL(free.url).host)
    .replaceAll(/ssl_certificate.*/g, "");
  const folder = mkdtempSync(join(tmpdir(), "nginx-"));

  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${folder}/${name};`,
  );
  const file = join(folder, "nginx.conf");
  // As root, nginx would look for the group `nobody`, which Debian lacks.
  const user = process.getuid() === 0 ? "user root;" : "";
  writeFileSync(
    file,
    `${user} daemon off; master_process off; pid ${folder}/pid; events {} http { access_log ${folder}/access.log; ${paths.join(" ")}\n${config} }`,
  );
  const child = spawn("nginx", ["-p", folder, "-e", "stderr", "-c", file], { stdio: "inherit" });
  const exited = once(child, "exit");
  await Promise.race([
    until(() => fetch(free.url).catch(() => false)),
    exited.then(() => assert.fail("nginx has ended")),
  ]);
  const stop = async () => {
    child.kill();
    await exited;
    rmSync(folder, { recursive: true });
  };
  return { url: free.url, stop, log: () => readFileSync(join(folder, "access.log"), "utf8") };
}

for (const framework of FRAMEWORKS) {
  test(`${framework}: questions, progress and large requests pass the manual's nginx`, async (t) => {
    const replicas = await Promise.all([1, 2].map(() => during(t, fixture(framework))));
    const { url } = await during(t, nginx(replicas));
    const wipes = () =>
      Promise.all(replicas.map(async (one) => (await getJson(`${one.url}/wipes`)).wipes));

    // Each session is hashed to one replica, so enough sessions reach both.
    let client;
    await until(async () => {
      client = await during(
        t,
        new Client({ name: "older", version: "1" }, { capabilities: { elicitation: {} } }),
      );
      client.setRequestHandler(ElicitRequestSchema, () => ({
        action: "accept",
        content: { confirm: true },
      }));
      await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)));
      assert.deepEqual(jsonOf(await client.callTool({ name: "wipe" })), { wiped: true });
      return (await wipes()).every((count) => count > 0);
    });

    // This call would run for hours, so its progress arrives only if nginx does not buffer it.
    const stop = new AbortController();
    const endless = { name: "count_slowly", arguments: { steps: 9000, ms: 2000 } };
    await assert.rejects(
      client.callTool(endless, undefined, {
        signal: stop.signal,
        onprogress: () => stop.abort("reported"),
      }),
      /reported/,
    );

    assert.equal((await rpc(`${url}/mcp`, "ping", { padding: "x".repeat(3 << 20) })).status, 200);
    assert.equal((await call(`${url}/mcp`, "get_row", { id: 1 })).result.isError, undefined);
  });
}

test("large files pass the manual's nginx, which logs no link", async (t) => {
  const app = await during(t, fixture("axum", "sign-in"));
  const { url, log } = await during(t, nginx([app, app]));
  const headers = { authorization: `Bearer ${(await signIn(app.url, "ann")).access_token}` };
  const linkFor = async (name, input) =>
    linkIn((await call(`${url}/mcp`, name, input, { headers })).result).replace(app.url, url);
  const body = await (await fetch(await linkFor("get_archive", { bytes: 9_000_000 }))).blob();
  const stored = await fetch(await linkFor("store_file", { caption: "", file: { upload: true } }), {
    method: "PUT",
    body,
  });
  assert.equal(jsonOf(await stored.json()).size, 9_000_000);
  await fetch(`${url}/last`);
  await until(() => log().includes("/last"));
  assert.doesNotMatch(log(), /id=/);
});

test("the manual has the recipes that the tests run", () => {
  const read = (path) => readFileSync(join(ROOT, path), "utf8").replaceAll("pub(crate) ", "");
  const inFixture = ["limit_axum", "limit_actix", "metrics"].map(
    (name) => `src/bin/fixture/recipes/${name}`,
  );
  const compact = (text) => text.replaceAll(/\s|,\s*(?=\))/g, "");
  for (const path of [...inFixture, "tests/it/call/trace_recipe"])
    assert.ok(
      compact(read("docs/operations.md")).includes(compact(read(`tests/${path}.rs`))),
      path,
    );
});
