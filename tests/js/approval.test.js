// Approval by link, for a signed-in agent whose host cannot ask.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch } from "./support/browser.js";
import { MODERN, call, jsonOf, rpc, textOf } from "./support/mcp.js";
import { loggedInAs, signIn, visit } from "./support/oauth.js";
import { FRAMEWORKS, during, fixture, until } from "./support/servers.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

const linkIn = (result) => /http:\S+/.exec(textOf(result))?.[0];
const bearer = (agent) => ({ authorization: `Bearer ${agent.access_token}` });

async function decide(link, user, decision) {
  const { formToken } = await visit(link, loggedInAs(user));
  return visit(link, loggedInAs(user), { form_token: formToken, decision });
}

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    let server;
    before(async () => (server = await fixture(framework, "sign-in")));
    after(() => server.stop());
    const erase = async (agent, text, { version, at = server } = {}) =>
      (await call(`${at.url}/mcp`, "erase", { text }, { headers: bearer(agent), version })).result;

    test("the page shows the arguments uncut, and the same call then runs once", async (t) => {
      const agent = await signIn(server.url, "ann");
      const text = `<b>${"long ".repeat(2000)}\u202eend`;
      const link = linkIn(await erase(agent, text, { version: MODERN }));
      const page = await during(t, browser.newPage({ viewport: { width: 320, height: 640 } }));
      await page.goto(link);
      await page.goto(`${page.url()}&name=ann`);
      assert.equal(
        await page.locator("pre").textContent(),
        `"${text.replace("\u202e", "\\u{202e}")}"`,
      );
      assert.match(await page.locator("main").innerText(), /Test agent.*Ann.*erase.*Erase it\?/s);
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
      assert.equal((await visit(link, loggedInAs("eve"))).status, 404);
      assert.equal((await visit(link, loggedInAs("eve"), allow)).status, 403);
      assert.equal((await visit(link, bearer(agent), allow)).status, 401);

      await decide(link, "bob", "deny");
      assert.match(textOf(await erase(agent, "a")), /did not confirm/);
      assert.equal(linkIn(await erase(agent, "a")), link);
      await visit(link, loggedInAs("bob"), allow);
      assert.equal(linkIn(await erase(agent, "a")), link);
    });

    test("an approval expires", async (t) => {
      const at = await during(t, fixture(framework, "sign-in", { env: { ANSWER_TIMEOUT: "3" } }));
      const agent = await signIn(at.url, "cy");
      const link = linkIn(await erase(agent, "a", { at }));
      assert.equal((await decide(link, "cy", "allow")).status, 303);
      await until(async () => (await visit(link, loggedInAs("cy"))).status === 404);
      assert.equal(linkIn(await erase(agent, "a", { at })), link);
    });

    test("approvals are bounded in number and size", async () => {
      const agent = await signIn(server.url, "di");
      assert.match(textOf(await erase(agent, "x".repeat(300_000))), /over the limit/);
      for (let count = 0; count < 20; count += 1) assert.ok(linkIn(await erase(agent, `${count}`)));
      assert.match(textOf(await erase(agent, "one more")), /Too many/);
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
