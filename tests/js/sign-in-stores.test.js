// Sign-in on real databases, with one replica on each framework.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { allowing, callWith, control, flow, loggedInAs, signIn, visit } from "./support/oauth.js";
import { postgres } from "./support/postgres.js";
import { FRAMEWORKS, during, fixture, until } from "./support/servers.js";

const PUBLIC_URL = "https://app.example";

function sqlite() {
  const folder = mkdtempSync(join(tmpdir(), "sqlite-"));
  return { url: join(folder, "sign-in.sqlite"), stop: () => rmSync(folder, { recursive: true }) };
}

for (const [name, open] of Object.entries({ sqlite, postgres })) {
  describe(`two replicas on ${name}`, () => {
    let database, replicas, a, b;
    const replica = (framework, env) =>
      fixture(framework, "sign-in", { env: { STORE: database.url, PUBLIC_URL, ...env } });
    const statusOf = async (token, at = a) => (await callWith(at, token)).status;
    async function startBoth() {
      replicas = await Promise.all(FRAMEWORKS.map((framework) => replica(framework)));
      [a, b] = replicas.map(({ url }) => url);
    }
    const stopBoth = () => Promise.all(replicas.map(({ stop }) => stop()));
    before(async () => {
      database = await open();
      await startBoth();
    });
    after(() => stopBoth().finally(database.stop));

    test("the store passes the suite", async () =>
      assert.equal(await control(a, "test-store"), true));

    test("each step of a flow can reach either replica, and a revocation holds on both", async () => {
      const { address, exchange, refresh } = await flow(a);
      const { formToken } = await visit(address.replace(a, b), loggedInAs("ann"));
      const { location } = await visit(address, loggedInAs("ann"), allowing(formToken));
      const { refresh_token } = await exchange(location.searchParams.get("code"), {}, b);
      const { access_token } = await refresh(refresh_token);
      assert.deepEqual([await statusOf(access_token), await statusOf(access_token, b)], [200, 200]);
      await control(a, "revoke-all", "ann");
      assert.equal(await statusOf(access_token, b), 401);
    });

    test("a code that is used twice at the same moment gives no lasting access", async () => {
      for (let round = 0; round < 10; round += 1) {
        const { consent, exchange } = await flow(a);
        const code = await consent("bea");
        const replies = await Promise.all([a, b].map((at) => exchange(code, {}, at)));
        assert.deepEqual(replies.map(({ status }) => status).toSorted(), [200, 400]);
        assert.equal(
          await statusOf(replies.find(({ access_token }) => access_token).access_token),
          401,
        );
      }
    });

    test("a refresh token that is used twice at the same moment has one living successor", async () => {
      for (let round = 0; round < 10; round += 1) {
        const { refresh, refresh_token } = await signIn(a, "cy");
        const replies = await Promise.all([a, b].map((at) => refresh(refresh_token, {}, at)));
        const statuses = await Promise.all(
          replies.map(({ access_token }) => statusOf(access_token)),
        );
        assert.deepEqual(statuses.toSorted(), [200, 401]);
        assert.equal((await refresh(replies[statuses.indexOf(200)].refresh_token)).status, 200);
        assert.equal(
          (await refresh(replies[statuses.indexOf(401)].refresh_token)).error,
          "invalid_grant",
        );
      }
    });

    test("another app on the same database refuses the tokens", async (t) => {
      const other = await during(t, replica("axum", { PUBLIC_URL: "https://other.example" }));
      const { access_token, refresh_token, refresh } = await signIn(a, "di");
      assert.match((await callWith(other.url, access_token)).text, /another resource/);
      assert.equal((await refresh(refresh_token, {}, other.url)).error, "invalid_grant");
    });

    test("grants and client ids survive a restart, and expired records do not", async (t) => {
      const { access_token, refresh_token, refresh, request } = await signIn(a, "ed");
      const brief = await during(t, replica("axum", { LIFETIMES: "1,1" }));
      const expiring = await signIn(brief.url, "flo");
      await until(async () => (await statusOf(expiring.access_token)) === 401);
      await stopBoth();
      assert.equal((await control(brief.url, "records", "flo")).length, 1);
      // A record is removed once a whole second has passed since it expired.
      await new Promise((resolve) => setTimeout(resolve, 1000));
      await startBoth();
      assert.equal(await statusOf(access_token, b), 200);
      assert.equal((await refresh(refresh_token, {}, a)).status, 200);
      assert.ok(await (await flow(a, { client_id: request.client_id })).consent("ed"));
      assert.deepEqual(await control(a, "records", "flo"), []);
    });

    if (name === "postgres") {
      test("while the database is down, every answer is 503, and the grant survives", async () => {
        const { access_token, refresh_token, refresh, address } = await signIn(a, "gus");
        await database.pause();
        const replies = await Promise.all([
          callWith(a, access_token),
          callWith(b, access_token),
          refresh(refresh_token),
          visit(address, loggedInAs("gus")),
        ]).finally(database.resume);
        assert.deepEqual(
          replies.map(({ status }) => status),
          [503, 503, 503, 503],
        );
        assert.equal(await statusOf(access_token), 200);
      });
    }
  });
}
