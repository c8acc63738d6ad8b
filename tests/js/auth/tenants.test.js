// An app that is mounted at `/{org}/mcp` and `/{org}/agent`, with sign-in.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { execute, launch, openConsole } from "../support/browser.js";
import { jsonOf, rpc, textOf } from "../support/mcp.js";
import {
  CALLBACK,
  allowing,
  callWith,
  flow,
  loggedInAs,
  memoryAuthProvider,
  signIn,
  visit,
} from "../support/oauth.js";
import { FRAMEWORKS, during, fixture } from "../support/servers.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

for (const framework of FRAMEWORKS) {
  describe(`${framework}, with tenants`, () => {
    let server, url, acme, other;
    before(async () => {
      ({ url } = server = await fixture(framework, "sign-in", { env: { TENANTS: "1" } }));
      [acme, other] = [`${url}/acme`, `${url}/other`];
    });
    after(() => server.stop());

    test("the npm SDK signs in to one tenant, whose name the user sees and the tools get", async (t) => {
      const { authProvider, kept } = memoryAuthProvider("sdk", CALLBACK);
      const transport = () =>
        new StreamableHTTPClientTransport(new URL(`${url}/a%20b/mcp`), { authProvider });
      const [first, client] = [transport(), new Client({ name: "sdk", version: "1" })];
      await assert.rejects(client.connect(first));
      const { text, formToken } = await visit(kept.address, loggedInAs("ann"));
      assert.match(text, /<dt>org<\/dt><dd><strong><bdi>a b</);
      const { location } = await visit(kept.address, loggedInAs("ann"), allowing(formToken));
      await first.finishAuth(location.searchParams.get("code"));
      await client.connect(transport());
      await during(t, client);
      const { headers } = jsonOf(await client.callTool({ name: "in_org" }));
      assert.ok(headers.includes("x-org: a b"));
      assert.match(headers.join(), /x-grant: \{"org": "a b"\} \[.*"read"/);
    });

    test("a form, a code, a token and an approval are useless in another tenant", async () => {
      const started = await flow(acme);
      const { formToken } = await visit(started.address, loggedInAs("ann"));
      const moved = started.address.replace(acme, other);
      assert.equal((await visit(moved, loggedInAs("ann"), allowing(formToken))).location, null);
      assert.equal(
        (await started.exchange(await started.consent(), {}, other)).error,
        "invalid_grant",
      );

      const { access_token, refresh_token, refresh } = await signIn(acme, "ann");
      assert.equal((await callWith(other, access_token)).status, 401);
      assert.equal((await refresh(refresh_token, {}, other)).error, "invalid_grant");
      const [link] = /http\S+/.exec(textOf((await callWith(acme, access_token, "erase")).result));
      assert.equal((await visit(link, loggedInAs("ann"))).status, 200);
      assert.equal((await visit(link.replace(acme, other), loggedInAs("ann"))).status, 404);
      assert.match((await visit(`${acme}/mcp/oauth/agents`, loggedInAs("ann"))).text, /Test agent/);
      assert.match((await visit(`${other}/mcp/oauth/agents`, loggedInAs("ann"))).text, /No agent/);
    });

    test("a tenant that could not be repeated in a header is not found", async () => {
      for (const name of ["%FF", "a%0Ab", "a,b"])
        assert.equal((await rpc(`${url}/${name}/mcp`, "tools/list")).status, 404, name);
    });

    test("the page binds its tenant too", async (t) => {
      const extraHTTPHeaders = loggedInAs("ann");
      const page = await during(t, openConsole(browser, `${acme}/agent`, { extraHTTPHeaders }));
      assert.ok(jsonOf(await execute(page, "in_org")).headers.includes("x-org: acme"));
      assert.ok((await page.content()).includes(`${acme}/mcp`));
    });
  });
}
