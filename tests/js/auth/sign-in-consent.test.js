// What becomes of a consent form that is sent twice, changed, or sent by a user with many agents.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { MODERN, call, rpc } from "../support/mcp.js";
import {
  allowing,
  callWith,
  control,
  flow,
  grantIdOf,
  grantIds,
  loggedInAs,
  post,
  signIn,
  visit,
} from "../support/oauth.js";
import { FRAMEWORKS, during, fixture, until } from "../support/servers.js";

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    let server, url;
    before(async () => ({ url } = server = await fixture(framework, "sign-in")));
    after(() => server.stop());
    const statusOf = async ({ access_token }) => (await callWith(url, access_token)).status;

    /** Opens the consent page, and gives the flow with the page's text and its two buttons. */
    async function openForm(user, started) {
      const { address, ...rest } = started ?? (await flow(url));
      const { formToken, text } = await visit(address, loggedInAs(user));
      const allow = () => visit(address, loggedInAs(user), allowing(formToken));
      const deny = () =>
        visit(address, loggedInAs(user), { form_token: formToken, decision: "deny" });
      return { address, ...rest, text, allow, deny };
    }
    const codeIn = ({ location }) => location.searchParams.get("code");

    test("a second Allow is the same Allow, even if the client exchanges the code twice", async () => {
      const { allow, exchange } = await openForm("ann");
      const [first, second] = [codeIn(await allow()), codeIn(await allow())];
      assert.equal(second, first);
      const tokens = await exchange(first);
      assert.equal((await exchange(second)).error, "invalid_grant");
      const third = await allow();
      assert.deepEqual([third.status, third.location, await statusOf(tokens)], [200, null, 200]);
      assert.match(third.text, /it is connected/);
      assert.equal((await grantIds(url, "ann")).length, 1);
    });

    test("a form's first decision stands, and the page says so", async () => {
      const allowed = await openForm("bo");
      const tokens = await allowed.exchange(codeIn(await allowed.allow()));
      assert.match((await allowed.deny()).text, /still has access/);
      assert.equal(await statusOf(tokens), 200);
      await control(url, "revoke-all", "bo");
      assert.match((await allowed.allow()).text, /has been revoked/);

      const denied = await openForm("bo");
      await denied.deny();
      assert.match((await denied.allow()).text, /already denied/);
      assert.deepEqual(await grantIds(url, "bo"), []);
    });

    test("Deny on a reloaded form ends what its request was allowed, and nothing else", async () => {
      const [first, kept] = [await signIn(url, "cy"), await signIn(url, "cy")];
      const reloaded = await openForm("cy", first);
      assert.match(reloaded.text, /already connected/);
      assert.equal((await reloaded.deny()).location.searchParams.get("error"), "access_denied");
      assert.deepEqual([await statusOf(first), await statusOf(kept)], [401, 200]);
      const other = await openForm("cy", await flow(url, {}, { client_name: "Other" }));
      assert.doesNotMatch(other.text, /already connected/);
    });

    test("a custom scope is never ticked", async () => {
      for (const [scope, ticked] of [
        [undefined, ["read", "write"]],
        ["openid", ["read", "write"]],
        ["read admin", ["read"]],
      ]) {
        const { text } = await openForm("di", await flow(url, { scope }));
        assert.match(text, /value="admin">/);
        assert.deepEqual(
          [...text.matchAll(/value="(\w+)" checked/g)].map(([, name]) => name),
          ticked,
        );
      }
    });

    test("the page of agents says how far each has come", async () => {
      const page = async () => (await visit(`${url}/mcp/oauth/agents`, loggedInAs("ed"))).text;
      const { consent, exchange } = await flow(url);
      const code = await consent("ed");
      assert.match(
        await page(),
        /Allowed through agent.example just now \(<time.*UTC.*not finished signing in/,
      );
      const tokens = await exchange(code);
      assert.match(await page(), /No use recorded/);
      await statusOf(tokens);
      assert.match(await page(), /Last used just now \(<time/);
    });

    test("the 101st grant ends its client's longest-unused grant, or else the user's", async () => {
      const [busy, idle, sameClient] = [
        await signIn(url, "flo"),
        await signIn(url, "flo"),
        await flow(url),
      ];
      const connect = async () => sameClient.exchange(await sameClient.consent("flo"));
      const many = [];
      for (let count = 0; count < 98; count += 1) many.push(await connect());
      await Promise.all([busy, many[0]].map(statusOf));
      const code = await sameClient.consent("flo");
      assert.equal((await grantIds(url, "flo")).length, 101, "an unused code ends nothing");
      await sameClient.exchange(code);
      assert.ok((await grantIds(url, "flo")).includes(grantIdOf(idle.access_token)));
      await signIn(url, "flo");
      assert.deepEqual(
        await Promise.all([busy, idle, many[0], many[1], many[2]].map(statusOf)),
        [200, 401, 200, 401, 200],
      );
      assert.equal((await grantIds(url, "flo")).length, 100);
    });

    test("each event of sign-in and each call is audited with its tenant", async (t) => {
      const tenants = await during(t, fixture(framework, "sign-in", { env: { TENANTS: "1" } }));
      const acme = `${tenants.url}/acme`;
      await (await openForm("gil", await flow(acme))).deny();
      const [reused, revoked] = [await signIn(acme, "gil"), await signIn(acme, "gil")];
      await callWith(acme, reused.access_token);
      await reused.exchange(reused.code);
      await post(acme, "revoke", { token: revoked.refresh_token });
      const lines = () => tenants.output().match(/webmcp::audit.*\n/g) ?? [];
      await until(() => lines().length === 7);
      assert.deepEqual(
        lines().map((line) =>
          /event="\w+"( reason="\w+")?|agent call/.exec(line)[0].replaceAll(/\w+=|"/g, ""),
        ),
        [
          "denial",
          "consent",
          "consent",
          "agent call",
          "token_reuse",
          "revocation token_reuse",
          "revocation client",
        ],
      );
      for (const line of lines())
        assert.match(line, /user.id="gil" client="Test agent".* tenant="org=acme"/);
    });

    test("polling a task needs the scope of the tool that started it", async (t) => {
      const at = (await during(t, fixture(framework, "sign-in", { env: { TASKS: "1" } }))).url;
      const [writer, reader] = [await signIn(at, "hal"), await signIn(at, "hal", ["read"])];
      const options = ({ access_token }, more) => ({
        version: MODERN,
        capabilities: { extensions: { "io.modelcontextprotocol/tasks": {} } },
        headers: { authorization: `Bearer ${access_token}`, ...more },
      });
      const { taskId } = (await call(`${at}/mcp`, "start_job", {}, options(writer))).result;
      const poll = (agent) =>
        rpc(`${at}/mcp`, "tasks/get", { taskId }, options(agent, { "mcp-name": taskId }));
      assert.match((await poll(reader)).headers.get("www-authenticate"), /needs the scope write/);
      const blind = await signIn(at, "hal", ["write"]);
      assert.match((await poll(blind)).headers.get("www-authenticate"), /needs the scope read/);
      assert.equal((await poll(writer)).result.status, "completed");
    });
  });
}
