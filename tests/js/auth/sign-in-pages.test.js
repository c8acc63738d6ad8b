// The pages of sign-in in Chromium, and real clients that go through them.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, before, describe, test } from "node:test";
import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { allowInExample, execute, launch } from "../support/browser.js";
import { jsonOf } from "../support/mcp.js";
import {
  callWith,
  flow,
  grantIds,
  memoryAuthProvider,
  register,
  signIn,
} from "../support/oauth.js";
import { FRAMEWORKS, ROOT, during, fixture, listen, start, until } from "../support/servers.js";

let browser, callback;
before(async () => {
  browser = await launch();
  const blank = (_, response) => response.setHeader("content-type", "text/html").end("Done");
  callback = await listen(createServer(blank));
});
after(() => Promise.all([browser.close(), callback.stop()]));

const returned = async (page) => {
  await page.waitForURL(`${callback.url}/callback?**`);
  return new URL(page.url()).searchParams;
};
const localFlow = (url, metadata) =>
  flow(url, { scope: undefined }, { redirect_uris: [`${callback.url}/callback`], ...metadata });

for (const framework of FRAMEWORKS) {
  describe(`${framework}'s pages`, () => {
    let server, url;
    before(async () => ({ url } = server = await fixture(framework, "sign-in")));
    after(() => server.stop());

    async function openAs(t, name, address) {
      const page = await during(t, browser.newPage({ viewport: { width: 320, height: 640 } }));
      await page.goto(address);
      await page.goto(`${page.url()}&name=${name}`);
      return page;
    }
    const overflows = (page) =>
      page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

    test("a user grants less by keyboard on a phone, and later revokes the agent", async (t) => {
      const name = `<img src=x>\u202e${"w".repeat(200)}`;
      const { address, exchange } = await localFlow(url, { client_name: name });
      const page = await openAs(t, "ann", address);
      const text = await page.locator("main").innerText();
      for (const part of [
        "Fixture",
        "<img src=x> www",
        "Ann",
        "127.0.0.1",
        "See your data",
        "Manage <everything>",
      ])
        assert.ok(text.includes(part), `${part} is not in ${text}`);
      assert.deepEqual([await page.locator("img").count(), await overflows(page)], [0, false]);
      assert.equal(
        await page.locator("main").evaluate((main) => getComputedStyle(main).borderRadius),
        "10px",
      );
      // Enter on a checkbox must not send the form.
      for (const key of ["Tab", "Enter", "Tab", "Space", "Tab", "Tab", "Tab", "Enter"])
        await page.keyboard.press(key);
      const { access_token, scope } = await exchange((await returned(page)).get("code"));
      assert.equal(scope, "read");

      const kept = await signIn(url, "ann");
      await page.goto(`${url}/mcp/oauth/agents`);
      assert.deepEqual([await page.locator("img").count(), await overflows(page)], [0, false]);
      await page.getByRole("button", { name: "Revoke <img" }).press("Enter");
      await until(async () => (await page.getByRole("button").count()) === 1);
      const statuses = await Promise.all(
        [access_token, kept.access_token].map((token) => callWith(url, token)),
      );
      assert.deepEqual(
        statuses.map(({ status }) => status),
        [401, 200],
      );
    });

    test("a user who is logged in to the wrong account changes it, and double-clicks Allow", async (t) => {
      const { address, exchange } = await localFlow(url);
      const page = await openAs(t, "wrong", address);
      await page.getByText("Not Wrong?").getByRole("link").click();
      await page.waitForURL("**/login?**");
      await page.goto(`${page.url()}&name=right`);
      await page.getByRole("button", { name: "Allow" }).dblclick();
      const { access_token } = await exchange((await returned(page)).get("code"));
      assert.equal(jsonOf((await callWith(url, access_token)).result).user, "right");
      assert.equal((await grantIds(url, "right")).length, 1);
    });

    test("after a revocation the page says so, and a second click at once revokes nothing", async (t) => {
      for (let count = 0; count < 2; count += 1) await signIn(url, "cy");
      const page = await openAs(t, "cy", `${url}/mcp/oauth/agents`);
      // With time stopped for animations, this test does not depend on the machine's speed.
      const devTools = await page.context().newCDPSession(page);
      await devTools.send("Animation.enable");
      await devTools.send("Animation.setPlaybackRate", { playbackRate: 0 });
      await page.getByRole("button").first().click();
      await page.getByText("You have revoked Test agent").waitFor();
      await page.getByRole("button").click({ force: true });
      assert.equal((await grantIds(url, "cy")).length, 1);
      await devTools.send("Animation.setPlaybackRate", { playbackRate: 10 });
      await page.getByRole("button").click();
      await page.getByText("No agent is connected").waitFor();
    });

    test("the app can render its own consent page", async (t) => {
      const { address, exchange } = await localFlow(url);
      const page = await openAs(t, "custom", address);
      await page.getByRole("button", { name: "Sure" }).click();
      assert.equal((await exchange((await returned(page)).get("code"))).scope, "read");
    });

    for (const isSameOrigin of [true, false]) {
      test(`a front end with its token in JavaScript, on ${isSameOrigin ? "the same" : "another"} origin`, async (t) => {
        const env = { LOGIN_PAGE: `${callback.url}/connect` };
        const api = isSameOrigin
          ? url
          : (await during(t, fixture(framework, "sign-in", { env }))).url;
        const { address, exchange } = await localFlow(api);
        const page = await during(t, browser.newPage());
        const load = (token, next) =>
          page.evaluate(
            async ([origin, bearer, given]) => {
              const { loadSignInPage } = await import(`${origin}/mcp/oauth/sign-in.js`);
              const back = given ?? new URLSearchParams(location.search).get("back");
              const options = {
                server: origin,
                requestHeaders: () => ({ Authorization: `Bearer ${bearer}` }),
              };
              window.loaded = await loadSignInPage(back, options);
              return JSON.parse(JSON.stringify(window.loaded));
            },
            [api, token, next],
          );
        await page.goto(address);
        await assert.rejects(load("wrong"), /not logged in/);
        for (const elsewhere of [`${callback.url}/mcp/oauth/authorize`, "/api/whoami"])
          await assert.rejects(load("jwt-bo", elsewhere), /not a sign-in page/);
        const { user, client, returnHost } = await load("jwt-bo");
        assert.deepEqual([user, client, returnHost], ["Bo", "Test agent", "127.0.0.1"]);
        await page.evaluate(() => void window.loaded.allow(["read"]));
        const { access_token } = await exchange((await returned(page)).get("code"));
        assert.equal(jsonOf((await callWith(api, access_token)).result).user, "bo");

        await page.goto(`${api}/mcp/oauth/agents`);
        await load("jwt-bo");
        const notice = await page.evaluate(
          async () => (await window.loaded.revoke(window.loaded.grants[0].id)).notice,
        );
        assert.match(notice, /You have revoked Test agent/);
        assert.equal((await callWith(api, access_token)).status, 401);
      });
    }
  });
}

describe("the example `sign_in`, with real clients", () => {
  let server, folder, url;
  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "sign-in-"));
    server = await start("examples/sign_in", [], { DATABASE: join(folder, "grants.sqlite") });
    url = `${server.url}/mcp`;
  });
  after(() => server.stop().then(() => rmSync(folder, { recursive: true })));

  /** Runs a program, and goes through each authorization URL that it prints. Gives its output. */
  async function runSigningIn(program, args) {
    const child = spawn(resolve(ROOT, program), args);
    const exited = once(child, "exit");
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk) => (output += chunk));
    const address = () => /(http:\S+\/authorize\?\S+)\n/.exec(output)?.[1];
    await until(() => address() ?? child.exitCode !== null);
    assert.ok(address(), output);
    child.stdin.end(`${await allowInExample(browser, address(), "py")}\n`);
    assert.equal((await exited)[0], 0, output);
    return output;
  }

  for (const [name, SdkClient, Transport] of [
    ["sdk", Client, StreamableHTTPClientTransport],
    ["client", modern.Client, modern.StreamableHTTPClientTransport],
  ]) {
    test(`@modelcontextprotocol/${name} signs in, and refreshes a token`, async (t) => {
      const { authProvider, kept } = memoryAuthProvider(name, `${callback.url}/callback`);
      const transport = () => new Transport(new URL(url), { authProvider });
      const newClient = () => new SdkClient({ name, version: "1" });
      const first = transport();
      await assert.rejects(newClient().connect(first), /Unauthorized/);
      const { searchParams } = new URL(await allowInExample(browser, kept.address, name));
      await first.finishAuth(name === "sdk" ? searchParams.get("code") : searchParams);

      const client = await during(t, newClient());
      await client.connect(transport());
      await client.callTool({ name: "add_note", arguments: { text: `from ${name}` } });
      const { refresh_token } = kept.tokens;
      kept.tokens.access_token += "spoilt";
      const notes = await client.callTool({ name: "list_notes", arguments: {} });
      assert.deepEqual(jsonOf(notes), [{ text: `from ${name}` }]);
      assert.notEqual(kept.tokens.refresh_token, refresh_token);
    });
  }

  test("a user logs in on a phone in the dark, uses the console and logs out", async (t) => {
    const options = { viewport: { width: 320, height: 640 }, colorScheme: "dark" };
    const page = await during(t, browser.newPage(options));
    await page.goto(`${server.url}/login?next=/style.css`);
    const look = await page.evaluate(() => [
      getComputedStyle(document.body).color,
      document.documentElement.scrollWidth,
    ]);
    assert.deepEqual(look, ["rgb(255, 255, 255)", 320]);
    await page.getByLabel("Name").fill("visitor");
    await page.getByRole("button", { name: "Log in" }).click();
    await page.getByRole("link", { name: "console" }).click();
    await page.locator("#support.on").waitFor();
    assert.deepEqual(jsonOf(await execute(page, "list_notes")), []);
    await page.goto(server.url);
    await page.getByRole("button", { name: "Log out" }).click();
    await page.waitForURL("**/login");
    assert.equal((await page.request.get(`${server.url}/api/notes`)).status(), 401);
  });

  test("the Python SDK signs in", async () => {
    const args = [
      resolve(import.meta.dirname, "../support/sign_in.py"),
      url,
      `${callback.url}/callback`,
    ];
    assert.match(
      await runSigningIn("target/tools/python/bin/python", args),
      /\[\{"text":"from Python"\}\]/,
    );
  });

  test("both authorization scenarios of the conformance suite pass", async () => {
    const free = await listen(createServer());
    free.stop();
    const { client_id } = await register(server.url, { redirect_uris: [`${free.url}/callback`] });
    const options = [
      "--url",
      server.url,
      "--client-id",
      client_id,
      "--resource",
      url,
      "--port",
      new URL(free.url).port,
    ];
    const output = await runSigningIn("node_modules/.bin/conformance", [
      "authorization",
      ...options,
    ]);
    for (const scenario of ["authorization-server-metadata-endpoint", "authorization-code-grant"])
      assert.match(output, new RegExp(`✓ ${scenario}: [1-9]\\d* passed, 0 failed`));
  });
});
