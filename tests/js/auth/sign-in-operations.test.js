// What a team needs after the launch: events, limits, history, issued tokens and a policy.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { call, jsonOf, rpc, textOf } from "../support/mcp.js";
import {
  allowing,
  callWith,
  control,
  decide,
  flow,
  grantIdOf,
  grantIds,
  linkIn,
  loggedInAs,
  post,
  signIn,
  visit,
} from "../support/oauth.js";
import { FRAMEWORKS, during, fixture, until } from "../support/servers.js";

const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

for (const framework of FRAMEWORKS) {
  describe(`${framework} in operation`, () => {
    let server, url;
    before(
      async () =>
        ({ url } = server =
          await fixture(framework, "sign-in", { env: { OVERLOAD: "1", POLICY: "1" } })),
    );
    after(() => server.stop());
    const callAs = (token, name, input = {}) => call(`${url}/mcp`, name, input, bearer(token));
    const agentsPage = async (user) =>
      (await visit(`${url}/mcp/oauth/agents`, loggedInAs(user))).text;

    test("the hook gets each event with its reason, and never a value", async () => {
      const { access_token: token, refresh_token } = await signIn(url, "watched", ["write"]);
      await callAs(token, "write");
      await callAs(token, "erase", { text: "private", "private key": 1 });
      await callAs(token, "overload", { note: "private" });
      await callAs(token, "whoami");
      await callAs(token, "private");
      await decide(
        linkIn((await callAs(token, "erase", { text: "private" })).result),
        "watched",
        "deny",
      );
      await post(url, "revoke", { token: refresh_token });
      const events = await control(url, "events", "watched");
      const expected = [
        /^SignIn.*Consent.*Test agent.*\["write"\]/,
        /tool: Some\("write"\).*outcome: Ok, reason: None.*status: Some\(200\).*result_bytes: [1-9]/,
        /outcome: Refused, reason: Some\(InvalidArguments\), invalid_arguments: \[\]/,
        /InvalidArguments\), invalid_arguments: \["status"\]/,
        /MissingScope.*Some\(403\)/,
        /tool: None.*UnknownTool/,
        /outcome: Asked/,
        /^SignIn.*Denial.*tool: Some\("erase"\)/,
        /^SignIn.*Revocation, reason: Some\(Client\)/,
      ];
      assert.equal(events.length, expected.length, events.join("\n"));
      for (const [index, event] of events.entries()) {
        assert.match(event, expected[index]);
        assert.ok(event.includes(grantIdOf(token)) && !event.includes("private"), event);
      }
    });

    test("a hook that panics fails no call, and the next hook feeds a real exporter", async (t) => {
      const own = await during(t, fixture(framework, "sign-in"));
      const { access_token } = await signIn(own.url, "panicky", ["read"]);
      for (const name of ["whoami", "whoami", "write", "nothing"])
        await callWith(own.url, access_token, name);
      const lines = (await control(own.url, "metrics"))
        .split("\n")
        .filter((line) => line.includes("_count"));
      assert.deepEqual(lines.toSorted(), [
        'agent_call_seconds_count{tool="",outcome="refused",reason="unknown_tool"} 1',
        'agent_call_seconds_count{tool="whoami",outcome="ok",reason=""} 2',
        'agent_call_seconds_count{tool="write",outcome="refused",reason="missing_scope"} 1',
      ]);
    });

    test("the gate's 429 and 503 state the reason and the wait, and quote no credential", async () => {
      const { access_token } = await signIn(url, "hasty");
      for (const [status, reason] of [
        ["429", /rate limit/],
        ["503", /unavailable/],
      ]) {
        await callAs(access_token, "overload", { status });
        const refused = await callAs(access_token, "whoami");
        assert.deepEqual(
          [refused.status, refused.headers.get("retry-after")],
          [Number(status), "60"],
        );
        assert.match(refused.text, reason);
        assert.match(refused.text, /nothing was run. Try again in 60 seconds\.$/);
      }
    });

    test("the manual's limit counts each agent's calls once, across a refresh", async (t) => {
      const own = await during(t, fixture(framework, "sign-in", { env: { RATE_LIMIT: "1" } }));
      const [agent, other] = [await signIn(own.url, "ann"), await signIn(own.url, "ann")];
      const statusOf = async ({ access_token }) => (await callWith(own.url, access_token)).status;
      const statuses = (tokens) => Promise.all(Array.from({ length: 30 }, () => statusOf(tokens)));
      assert.deepEqual(new Set(await statuses(agent)), new Set([200]));
      assert.ok(
        (await statuses(await agent.refresh(agent.refresh_token))).filter(
          (status) => status === 429,
        ).length > 15,
      );
      assert.equal(await statusOf(other), 200);
    });

    test("a user sees what an agent has changed, even after revoking it", async () => {
      const { access_token } = await signIn(url, "hal");
      await callAs(access_token, "whoami");
      await callAs(access_token, "overload", { note: "private" });
      await callAs(access_token, "overload", { status: "<b> x", note: "private" });
      await control(url, "revoke-all", "hal");
      const [write, ...others] = await control(url, "history", "hal");
      assert.deepEqual(
        [write.title, write.route, write.outcome, write.status, write.grantId, others],
        ["Overload <it>", "POST /api/overload/%3Cb%3E%20x", "ok", 204, grantIdOf(access_token), []],
      );
      assert.match(
        await agentsPage("hal"),
        /No longer connected.*Test agent.*Overload &lt;it&gt;.*POST \/api\/overload.*Succeeded/s,
      );
      assert.doesNotMatch(String(await control(url, "records", "hal")), /private/);
      assert.doesNotMatch(await agentsPage("ida"), /Overload/);
    });

    test("a grant keeps its newest 100 writes, and reads write nothing", async () => {
      const { access_token } = await signIn(url, "busy");
      await callAs(access_token, "overload", { status: "first" });
      for (let round = 0; round < 6; round += 1)
        await Promise.all(Array.from({ length: 20 }, () => callAs(access_token, "write")));
      await until(async () => (await control(url, "history", "busy")).length === 100);
      assert.ok(
        (await control(url, "history", "busy")).every(({ route }) => route === "POST /api/whoami"),
      );
      const writes = await control(url, "writes");
      for (let count = 0; count < 20; count += 1) await callAs(access_token, "whoami");
      assert.equal(await control(url, "writes"), writes);
    });

    test("a write succeeds if it cannot be recorded, or history is off", async (t) => {
      for (const env of [{}, { NO_HISTORY: "1" }]) {
        const own = await during(t, fixture(framework, "sign-in", { env }));
        const { access_token } = await signIn(own.url, "ann");
        if (!env.NO_HISTORY) await control(own.url, "fail-writes", "on");
        assert.equal(jsonOf((await callWith(own.url, access_token, "write")).result).user, "ann");
        assert.deepEqual(await control(own.url, "history", "ann"), []);
      }
    });

    test("an issued token works only at the endpoint, and is a grant like any other", async () => {
      const token = await control(url, "issue", "watched-job");
      const { user, call: agentCall } = jsonOf((await callAs(token, "whoami")).result);
      assert.deepEqual([user, agentCall.client], ["watched-job", "Nightly"]);
      assert.equal((await callAs(token, "write")).status, 403);
      for (const path of ["/api/whoami", "/mcp/oauth/agents"])
        assert.equal((await visit(url + path, bearer(token).headers)).status, 303);
      assert.equal(
        (await post(url, "token", { grant_type: "refresh_token", refresh_token: token })).error,
        "invalid_grant",
      );
      assert.equal(
        (await post(url, "token", { grant_type: "client_credentials" })).error,
        "unsupported_grant_type",
      );
      assert.ok(
        !String(await control(url, "records", "watched-job")).includes(token.split(".").at(-1)),
      );

      const { text, formToken } = await visit(`${url}/mcp/oauth/agents`, loggedInAs("watched-job"));
      assert.match(text, /Nightly.*Token issued by the app.*Expires/s);
      await visit(`${url}/mcp/oauth/agents`, loggedInAs("watched-job"), {
        form_token: formToken,
        revoke: grantIdOf(token),
      });
      assert.equal((await callAs(token, "whoami")).status, 401);
      assert.match(
        (await control(url, "events", "watched-job")).join(),
        /Issue.*Call.*Revocation, reason: Some\(User\)/,
      );
    });

    test("an issued token expires, and is never ended to make room", async () => {
      const [brief, lasting] = [
        await control(url, "issue-brief", "many"),
        await control(url, "issue", "many"),
      ];
      for (let count = 0; count < 103; count += 1) await signIn(url, "many");
      await until(async () => (await callAs(brief, "whoami")).status === 401);
      assert.equal((await callAs(lasting, "whoami")).status, 200);
      assert.equal((await grantIds(url, "many")).length, 101);
    });

    test("the policy decides on the client and the scopes, also when the form is sent", async () => {
      const all = ["read", "write", "admin"];
      assert.equal((await signIn(url, "root", all)).scope, "read write admin");
      assert.equal((await signIn(url, "pat", all)).scope, "read write");
      const open = async (user, query, metadata) =>
        visit((await flow(url, query, metadata)).address, loggedInAs(user));
      assert.doesNotMatch((await open("pat", { scope: undefined })).text, /value="admin"/);
      assert.equal((await open("pat", { scope: "admin" })).status, 403);
      assert.equal((await open("panicky")).status, 500);
      const shady = await open(
        "watched-pat",
        {},
        { redirect_uris: ["https://shady.example/back"] },
      );
      assert.deepEqual([shady.status, shady.formToken], [403, undefined]);
      assert.match(shady.text, /Not &lt;this&gt; one.*error=access_denied/s);
      assert.match(
        (await control(url, "events", "watched-pat")).join(),
        /Denial, reason: Some\(Policy\)/,
      );

      const { address } = await flow(url);
      const { formToken } = await visit(address, loggedInAs("leaver"));
      await control(url, "disable", "leaver");
      assert.equal((await visit(address, loggedInAs("leaver"), allowing(formToken))).status, 403);
      assert.deepEqual(await grantIds(url, "leaver"), []);
    });

    test("a grant ends at its absolute lifetime, however often it is refreshed", async (t) => {
      const own = await during(t, fixture(framework, "sign-in", { env: { GRANT_LIFETIME: "3" } }));
      const agent = await signIn(own.url, "ann");
      assert.ok(agent.expires_in <= 3);
      let tokens = agent;
      await until(async () => {
        const next = await agent.refresh(tokens.refresh_token);
        if (next.status === 200) tokens = next;
        return next.error === "invalid_grant";
      });
      assert.notEqual(tokens, agent);
      assert.equal(
        (await rpc(`${own.url}/mcp`, "tools/list", {}, bearer(tokens.access_token))).status,
        401,
      );
    });

    test("erasing a user leaves nothing of them, and all of another", async () => {
      for (const user of ["gone", "stays"]) {
        const { access_token } = await signIn(url, user);
        await callAs(access_token, "write");
        assert.match(
          textOf((await callAs(access_token, "erase", { text: "x" })).result),
          /approve/,
        );
        await control(url, "issue", user);
        await visit(`${url}/mcp/oauth/ticket`, loggedInAs(user), {});
      }
      const kept = await control(url, "records", "stays");
      await control(url, "erase", "gone");
      assert.deepEqual(
        [await control(url, "records", "gone"), await control(url, "records", "stays")],
        [[], kept],
      );
      assert.doesNotMatch(String(await control(url, "records", "*")), /gone/);
    });
  });
}
