// The packaged page.
import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createServer, request } from "node:http";
import { buffer, json } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { execute, launch, openConsole, runtimeOnTheWire, toolNames } from "../support/browser.js";
import { openInFirefox } from "../support/firefox.js";
import { call, jsonOf } from "../support/mcp.js";
import { FRAMEWORKS, ROOT, during, fixture, getJson, listen, until } from "../support/servers.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** A proxy that strips `/proxy`. */
const proxyTo = (app) =>
  createServer((incoming, outgoing) => {
    if (!incoming.url.startsWith("/proxy/")) return outgoing.writeHead(404).end();
    const forwarded = request(app.url + incoming.url.slice("/proxy".length), {
      method: incoming.method,
      headers: incoming.headers,
    });
    return incoming.pipe(
      forwarded.on("response", (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
      ),
    );
  });

for (const framework of FRAMEWORKS) {
  for (const [profile, prefix, how] of [
    ["proxied", "/app", "is told of"],
    [undefined, "", "knows nothing of"],
  ]) {
    test(`${framework}: everything works behind a proxy whose prefix the app ${how}`, async (t) => {
      const app = await during(t, fixture(framework, profile));
      const { url } = await during(t, listen(proxyTo(app)));
      const page = await during(t, openConsole(browser, `${url}/proxy${prefix}/agent`));
      assert.deepEqual(jsonOf(await execute(page, "get_row", { id: 1 })), { id: 1 });
      assert.equal((await execute(page, "get_note", { org: "o", id: "export" })).isError, true);
      assert.deepEqual(
        jsonOf(
          (await call(await page.locator("#mcp-url").textContent(), "get_row", { id: 2 })).result,
        ),
        { id: 2 },
      );
      assert.equal(
        "manifestPath" in (await getJson(`${app.url}${prefix}/agent/manifest.json`)),
        !profile,
      );
    });
  }
}

for (const framework of FRAMEWORKS) {
  test(`${framework}: a page downloads under 20 KB of runtime, and then only gets 304s`, async (t) => {
    const [first, second] = await runtimeOnTheWire(
      browser,
      (await during(t, fixture(framework))).url,
    );
    assert.ok(first.bytes > 5000 && first.bytes < 20_000, `${first.bytes} bytes`);
    assert.deepEqual(
      second.statuses,
      first.statuses.map(() => 304),
    );
  });
}

/** Runs in Firefox, after the polyfill and before the page's own script. */
function probe() {
  const warnings = [];
  console.warn = (text) => warnings.push(text);
  const timer = setInterval(async () => {
    const support = document.querySelector("#support.on, #support.off");
    if (!support) return;
    clearInterval(timer);
    const tool =
      support.className === "on" &&
      (await document.modelContext.getTools()).find(({ name }) => name === "get_row");
    const result =
      tool &&
      JSON.parse(await document.modelContext.executeTool(tool, '{"id":"18446744073709551615"}'));
    await fetch("/seen", {
      method: "POST",
      body: JSON.stringify({ text: result?.content?.[0].text, warnings }),
    });
  }, 50);
}

test("in Firefox the polyfill works on our page, and a page without our header is told of it", async (t) => {
  const app = await during(t, fixture("axum"));
  const scripts = `${await readFile(`${ROOT}/node_modules/@mcp-b/webmcp-polyfill/dist/index.iife.js`)};(${probe})()`;
  for (const keepsHeader of [true, false]) {
    const seen = Promise.withResolvers();
    const proxy = createServer(async (incoming, outgoing) => {
      if (incoming.url === "/seen") return seen.resolve(await json(incoming));
      if (incoming.url === "/added.js")
        return outgoing.setHeader("content-type", "text/javascript").end(scripts);
      const answer = await fetch(app.url + incoming.url, {
        method: incoming.method,
        headers: Object.entries(incoming.headers).filter(([name]) =>
          /^(webmcp-|content-type)/.test(name),
        ),
        body: incoming.method === "POST" ? await buffer(incoming) : undefined,
      });
      const kept = [
        "content-type",
        "content-security-policy",
        ...(keepsHeader ? ["origin-agent-cluster"] : []),
      ];
      outgoing.writeHead(
        answer.status,
        [...answer.headers]
          .filter(([name]) => kept.includes(name) || name.startsWith("webmcp"))
          .flat(),
      );
      return outgoing.end(
        (await answer.text()).replace("<title>", '<script src="/added.js"></script><title>'),
      );
    });
    const { url } = await during(t, listen(proxy));
    const firefox = await during(t, openInFirefox(`${url}/agent`));
    const { text, warnings } = await Promise.race([seen.promise, firefox.failed]);
    await firefox.stop();
    assert.equal(text, keepsHeader ? '{"id":18446744073709551615}' : undefined);
    assert.equal(
      warnings.some((warning) => warning.includes("Origin-Agent-Cluster: ?1")),
      !keepsHeader,
    );
  }
});

test("with an origin-trial token and no console, the page still registers the tools", async (t) => {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  // A token is for one origin, so the port must be known before the server starts.
  const spare = await listen(createServer());
  spare.stop();
  const claim = Buffer.from(
    JSON.stringify({
      origin: spare.url,
      feature: "WebMCP",
      expiry: Math.floor(Date.now() / 1000) + 3600,
    }),
  );
  const [version, length] = [Buffer.from([3]), Buffer.alloc(4)];
  length.writeUInt32BE(claim.length);
  const token = Buffer.concat([
    version,
    sign(null, Buffer.concat([version, length, claim]), privateKey),
    length,
    claim,
  ]).toString("base64");
  const key = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url").toString("base64");

  const { url } = await during(
    t,
    fixture("axum", "session", { port: new URL(spare.url).port, env: { ORIGIN_TRIAL: token } }),
  );
  const page = await (await during(t, launch([`--origin-trial-public-key=${key}`]))).newPage();
  await page.goto(`${url}/blank`);
  assert.equal(
    await page.evaluate(() =>
      fetch("/login", { method: "POST" }).then(() => "modelContext" in document),
    ),
    false,
  );
  await page.goto(`${url}/agent`);
  await until(async () => (await toolNames(page)).includes("get_note"));
  assert.equal(await page.locator("form").count(), 0);
});
