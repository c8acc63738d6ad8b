// Approval by link, for a signed-in agent whose host cannot ask.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { launch } from "../support/browser.js";
import { MODERN, call, jsonOf, rpc, textOf } from "../support/mcp.js";
import { control, decide, linkIn, loggedInAs, post, signIn, visit } from "../support/oauth.js";
import { FRAMEWORKS, during, fixture, until } from "../support/servers.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

const bearer = (agent) => ({ authorization: `Bearer ${agent.access_token}` });

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    let server;
    before(async () => (server = await fixture(framework, "sign-in")));
    after(() => server.stop());
    const erase = async (agent, text, { version, at = server } = {}) =>
      (await call(`${at.url}/mcp`, "erase", { text }, { headers: bearer(agent), version })).result;

    test("the page shows the arguments uncut, and the same call then runs once", async (t) => {
      const agent = await signIn(server.url, "ann");
      const text = `<b>${"long ".repeat(2000)}\u202e\u00ad\u3164end`;
      const link = linkIn(await erase(agent, text, { version: MODERN }));
      const page = await during(t, browser.newPage({ viewport: { width: 320, height: 640 } }));
      await page.goto(link);
      await page.goto(`${page.url()}&name=ann`);
      assert.equal(
        await page.locator("pre").textContent(),
        `"${text.replace("\u202e\u00ad\u3164", "\\u{202e}\\u{ad}\\u{3164}")}"`,
      );
      assert.match(
        await page.locator("main").innerText(),
        /Test agent.*Ann.*not verified.*erase.*Erase it\?/s,
      );
      assert.equal(linkIn(await erase(agent, text)), link, "opening the link approves nothing");
      await page.getByRole("button", { name: "Allow" }).click();
      await page.getByText("You have allowed this call").waitFor();

      assert.ok(linkIn(await erase(agent, "other arguments")));
      assert.ok(linkIn(await erase(await signIn(server.url, "ann"), text)), "another grant");
      const results = await Promise.all([1, 2, 3, 4, 5].map(() => erase(agent, text)));
      const ran = results.filter(({ isError }) => !isError).map(jsonOf);
      assert.deepEqual(
        ran.map(({ user }) => user),
        ["ann"],
      );
      assert.match(ran[0].headers.join(), /idempotency-key/);
      await until(() => new RegExp(`${ran[0].call.id} .*confirmed=true`).test(server.output()));
    });

    test("neither another user, nor the agent, nor an old form can approve", async () => {
      const agent = await signIn(server.url, "bob");
      const link = linkIn(await erase(agent, "a"));
      const allow = {
        form_token: (await visit(link, loggedInAs("bob"))).formToken,
        decision: "allow",
      };
      const { status, text } = await visit(link, loggedInAs("eve"));
      assert.equal(status, 404);
      assert.match(
        text,
        /logged in as Eve.*href="[^"]*login\?prompt=login&amp;back=%2Fmcp%2Foauth%2Fapprove/,
      );
      assert.equal((await visit(link, loggedInAs("eve"), allow)).status, 403);
      assert.equal((await visit(link, bearer(agent), allow)).status, 401);

      await decide(link, "bob", "deny");
      assert.match(textOf(await erase(agent, "a")), /did not confirm/);
      const newLink = linkIn(await erase(agent, "a"));
      assert.notEqual(newLink, link);
      await visit(link, loggedInAs("bob"), allow);
      assert.match((await visit(link, loggedInAs("bob"))).text, /You have denied/);
      assert.equal(linkIn(await erase(agent, "a")), newLink);
    });

    test("a yes can be withdrawn until the call runs, and the page says which way it went", async () => {
      const agent = await signIn(server.url, "flo");
      const withdrawn = linkIn(await erase(agent, "a"));
      await decide(withdrawn, "flo", "allow");
      await decide(withdrawn, "flo", "deny");
      assert.match(textOf(await erase(agent, "a")), /did not confirm/);

      const used = linkIn(await erase(agent, "a"));
      const deny = {
        form_token: (await visit(used, loggedInAs("flo"))).formToken,
        decision: "deny",
      };
      await decide(used, "flo", "allow");
      assert.equal(jsonOf(await erase(agent, "a")).user, "flo");
      assert.ok(![withdrawn, used, undefined].includes(linkIn(await erase(agent, "a"))));
      const { location } = await visit(used, loggedInAs("flo"), deny);
      assert.match(
        (await visit(location, loggedInAs("flo"))).text,
        /allowed this call.*already made it/,
      );
      const events = () => [
        ...server.output().matchAll(/event="(\w+)" gen_ai.tool.name="erase" user.id="flo"/g),
      ];
      await until(() => events().length === 3);
      assert.deepEqual(
        events().map(([, event]) => event),
        ["approval", "denial", "approval"],
      );
    });

    test("a revocation removes the grant's approvals, and no other grant's", async () => {
      const [revoked, kept] = [await signIn(server.url, "gus"), await signIn(server.url, "gus")];
      const links = await Promise.all(
        Array.from({ length: 20 }, async (_, count) =>
          linkIn(await erase(revoked, `secret ${count}`)),
        ),
      );
      const keptLink = linkIn(await erase(kept, "other"));
      await post(server.url, "revoke", { token: revoked.refresh_token });
      assert.doesNotMatch((await control(server.url, "records", "gus")).join(), /secret/);
      assert.equal((await visit(links[0], loggedInAs("gus"))).status, 404);
      assert.equal((await visit(keptLink, loggedInAs("gus"))).status, 200);
      await control(server.url, "revoke-all", "gus");
      assert.deepEqual(await control(server.url, "records", "gus"), []);
    });

    test("a revocation ends a question that is waiting", async (t) => {
      const headers = bearer(await signIn(server.url, "hal"));
      const client = await during(
        t,
        new Client({ name: "older", version: "1" }, { capabilities: { elicitation: {} } }),
      );
      client.setRequestHandler(ElicitRequestSchema, async () => {
        await control(server.url, "revoke-all", "hal");
        return new Promise(() => {});
      });
      await client.connect(
        new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), {
          requestInit: { headers },
        }),
      );
      assert.match(textOf(await client.callTool({ name: "erase" })), /revoked/);
    });

    test("the page of agents reads no approval", async () => {
      const agent = await signIn(server.url, "ida");
      await erase(agent, "x".repeat(250_000));
      const bytes = await control(server.url, "listed-bytes");
      await visit(`${server.url}/mcp/oauth/agents`, loggedInAs("ida"));
      const read = (await control(server.url, "listed-bytes")) - bytes;
      assert.ok(read > 0 && read < 5000, `${read}`);
    });

    test("an approval expires", async (t) => {
      const at = await during(t, fixture(framework, "sign-in", { env: { ANSWER_TIMEOUT: "3" } }));
      const agent = await signIn(at.url, "cy");
      const link = linkIn(await erase(agent, "a", { at }));
      assert.equal((await decide(link, "cy", "allow")).status, 303);
      await until(async () => (await visit(link, loggedInAs("cy"))).status === 404);
      assert.ok(![link, undefined].includes(linkIn(await erase(agent, "a", { at }))));
    });

    test("approvals are bounded in number and size", async () => {
      const agent = await signIn(server.url, "di");
      assert.match(textOf(await erase(agent, "x".repeat(300_000))), /over the limit/);
      for (let count = 0; count < 20; count += 1) assert.ok(linkIn(await erase(agent, `${count}`)));
      assert.match(textOf(await erase(agent, "one more")), /Too many/);
      await decide(linkIn(await erase(agent, "0")), "di", "deny");
      assert.ok(linkIn(await erase(agent, "one more")));
    });

    test("a client that can be asked gets no link", async () => {
      const options = {
        headers: bearer(await signIn(server.url, "ed")),
        version: MODERN,
        capabilities: { elicitation: {} },
      };
      const { result } = await rpc(`${server.url}/mcp`, "tools/call", { name: "erase" }, options);
      assert.equal(result.resultType, "input_required");
    });
  });
}
