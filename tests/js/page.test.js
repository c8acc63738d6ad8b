// The packaged page.
import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { createServer, request } from "node:http";
import { after, before, test } from "node:test";
import { execute, launch, openConsole, toolNames } from "./support/browser.js";
import { call, jsonOf } from "./support/mcp.js";
import { FRAMEWORKS, during, fixture, listen, until } from "./support/servers.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

async function run(page) {
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await page.getByRole("button", { name: "Cancel" }).waitFor({ state: "hidden" });
  return page.locator("output pre").first().textContent();
}
const choose = (page, name) => page.locator("#tools button", { has: page.getByText(name, { exact: true }) }).click();

test("the console runs a tool from a form or from JSON, in a browser without WebMCP", async (t) => {
  const { url } = await during(t, fixture("axum"));
  const page = await openConsole(await during(t, launch(["--disable-features=WebMCP"])), `${url}/agent`);
  assert.match(await page.locator(".surfaces").innerText(), /WebMCP is off.*enable-webmcp-testing/s);

  await choose(page, "create_item");
  assert.match(await page.locator("main").textContent(), /POST\/items.*Create an item\..*untrusted content.*"quantity"/s);
  const values = { name: "<b>x</b>", price: "1.5", quantity: "2", tags: "[oops" };
  for (const [name, value] of Object.entries(values)) await page.getByLabel(name).fill(value);
  assert.equal(await run(page), "`tags` is not JSON.");
  await page.getByLabel("tags").fill('["a"]');
  assert.deepEqual(JSON.parse(await run(page)), { name: "<b>x</b>", price: 1.5, quantity: 2, tags: ["a"], note: null });
  assert.equal(await page.locator("main b").count(), 0);

  await page.getByLabel("Raw JSON").check();
  const json = page.getByLabel("Arguments as JSON");
  await json.fill((await json.inputValue()).replace("1.5", "9"));
  assert.equal(JSON.parse(await run(page)).price, 9);
  await page.getByLabel("Raw JSON").uncheck();
  assert.equal(await page.getByLabel("price").inputValue(), "9");
});

test("the console works by keyboard, and loads nothing that its policy forbids", async (t) => {
  const { url } = await during(t, fixture("axum"));
  const page = await during(t, browser.newPage());
  const complaints = [];
  page.on("console", (entry) => complaints.push(entry.text())).on("pageerror", (error) => complaints.push(error));
  page.on("request", (sent) => sent.url().startsWith(url) || complaints.push(sent.url()));
  await page.goto(`${url}/agent/`);
  await page.getByLabel("Filter tools").fill("get_row");
  for (const key of ["Tab", "Enter", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("18446744073709551615\n");
  assert.equal(await page.locator("output pre").textContent(), '{"id":18446744073709551615}');
  assert.deepEqual(complaints, []);
});

test("the console takes a token, keeps it in memory, and passes its query on", async (t) => {
  const { url } = await during(t, fixture("actix", "auth"));
  const page = await during(t, openConsole(browser, `${url}/agent?org=%3Ci%3Eacme`, { permissions: ["clipboard-read", "clipboard-write"] }));
  assert.match(await page.getByRole("alert").textContent(), /enter a bearer token/);
  await page.getByLabel("Bearer token").fill(" Bearer secret ");
  await page.keyboard.press("Enter");
  await page.getByLabel(/^id/).fill("1");
  assert.deepEqual(JSON.parse(await run(page)), { org: "<i>acme", id: "1" });
  assert.equal((await execute(page, "whoami")).content[0].text, "secret");

  await page.getByRole("button", { name: "Copy config" }).click();
  await page.getByText("Copied").waitFor();
  const kept = await page.evaluate(async () => [await navigator.clipboard.readText(), JSON.stringify([localStorage, sessionStorage, location.href])]);
  assert.equal(Object.values(JSON.parse(kept[0]).mcpServers)[0].url, `${url}/mcp?org=%3Ci%3Eacme`);
  assert.doesNotMatch(kept.join(), /secret/);
  assert.equal(await page.locator("main i").count(), 0);
});

for (const framework of FRAMEWORKS) {
  test(`${framework}: everything works under a prefix, behind a proxy that strips another`, async (t) => {
    const app = await during(t, fixture(framework, "proxied"));
    const proxy = createServer((incoming, outgoing) => {
      if (!incoming.url.startsWith("/proxy/")) return outgoing.writeHead(404).end();
      const forwarded = request(app.url + incoming.url.slice("/proxy".length), { method: incoming.method, headers: incoming.headers });
      return incoming.pipe(forwarded.on("response", (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers))));
    });
    const { url } = await during(t, listen(proxy));
    const page = await during(t, openConsole(browser, `${url}/proxy/app/agent`));
    assert.deepEqual(jsonOf(await execute(page, "get_row", { id: 1 })), { id: 1 });
    assert.equal((await execute(page, "get_note", { org: "o", id: "export" })).isError, true);
    assert.deepEqual(jsonOf((await call(await page.locator("#mcp-url").textContent(), "get_row", { id: 2 })).result), { id: 2 });
  });
}

test("with an origin-trial token and no console, the page still registers the tools", async (t) => {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  // A token is for one origin, so the port must be known before the server starts.
  const spare = await listen(createServer());
  spare.stop();
  const claim = Buffer.from(JSON.stringify({ origin: spare.url, feature: "WebMCP", expiry: Math.floor(Date.now() / 1000) + 3600 }));
  const [version, length] = [Buffer.from([3]), Buffer.alloc(4)];
  length.writeUInt32BE(claim.length);
  const token = Buffer.concat([version, sign(null, Buffer.concat([version, length, claim]), privateKey), length, claim]).toString("base64");
  const key = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url").toString("base64");

  const { url } = await during(t, fixture("axum", "session", { port: new URL(spare.url).port, env: { ORIGIN_TRIAL: token } }));
  const page = await (await during(t, launch([`--origin-trial-public-key=${key}`]))).newPage();
  await page.goto(`${url}/blank`);
  assert.equal(await page.evaluate(() => fetch("/login", { method: "POST" }).then(() => "modelContext" in document)), false);
  await page.goto(`${url}/agent`);
  await until(async () => (await toolNames(page)).includes("get_note"));
  assert.equal(await page.locator("form").count(), 0);
});
