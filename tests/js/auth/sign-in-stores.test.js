// Sign-in on real databases, with one replica on each framework.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { MODERN, call, jsonOf, rpc, textOf } from "../support/mcp.js";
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
import { failingOver, postgres } from "../support/postgres.js";
import { FRAMEWORKS, during, fixture, until } from "../support/servers.js";
import { sqlite } from "../support/sqlite.js";

const PUBLIC_URL = "https://app.example";
const FORMAT_1 = readFileSync(new URL("../support/format-1.sql", import.meta.url), "utf8");

const atOnce = (length, run) => Promise.all(Array.from({ length }, (_, index) => run(index)));
const erase = async (at, token, text) =>
  (await call(`${at}/mcp`, "erase", { text }, { headers: { authorization: `Bearer ${token}` } }))
    .result;

for (const [name, open] of Object.entries({ sqlite, postgres })) {
  describe(`two replicas on ${name}`, () => {
    let database, replicas, a, b;
    const replica = (framework, env) =>
      fixture(framework, "sign-in", { env: { STORE: database.url, PUBLIC_URL, ...env } });
    const statusOf = async (token, at = a) => (await callWith(at, token)).status;
    const either = (index) => [a, b][index % 2];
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

    test("refreshes with one token at the same moment all give tokens that work", async () => {
      const { refresh, ...first } = await signIn(a, "cy");
      let token = first.refresh_token;
      for (let round = 0; round < 10; round += 1) {
        const presented = token;
        const replies = await atOnce(6, (index) => refresh(presented, {}, either(index)));
        for (const reply of replies) assert.deepEqual(reply, replies[0]);
        assert.equal(await statusOf(replies[0].access_token, b), 200);
        token = replies[0].refresh_token;
      }
    });

    test("one form that is sent 150 times at once makes one grant", async () => {
      const { address, exchange } = await flow(a);
      const { formToken } = await visit(address, loggedInAs("jo"));
      const replies = await atOnce(150, (index) =>
        visit(address.replace(a, either(index)), loggedInAs("jo"), allowing(formToken)),
      );
      const [code, ...others] = new Set(
        replies.map(({ location }) => location?.searchParams.get("code")),
      );
      assert.deepEqual([others, await grantIds(a, "jo")], [[], [grantIdOf(code)]]);
      assert.equal(await statusOf((await exchange(code)).access_token), 200);
    });

    test("the limits on grants and approvals hold for parallel requests", async () => {
      const { consent, exchange } = await flow(a);
      let tokens;
      for (const count of [95, 30]) {
        const codes = await atOnce(count, () => consent("kim"));
        tokens = await atOnce(count, (index) => exchange(codes[index], {}, either(index)));
      }
      const left = await grantIds(a, "kim");
      assert.equal(left.length, 100);
      assert.ok(tokens.every(({ access_token }) => left.includes(grantIdOf(access_token))));

      const results = await atOnce(80, (index) =>
        erase(either(index), tokens[0].access_token, `${index >> 1}`),
      );
      assert.equal(new Set(results.map(linkIn).filter(Boolean)).size, 20);
      assert.ok(results.every((result) => linkIn(result) ?? /Too many/.test(textOf(result))));
    });

    test("one confirmation runs once across replicas and restarts, with no state_secret", async () => {
      const options = {
        version: MODERN,
        capabilities: { elicitation: {} },
        headers: loggedInAs("lu"),
      };
      const send = async (at, more) =>
        (await rpc(`${at}/mcp`, "tools/call", { name: "erase", ...more }, options)).result;
      const { requestState } = await send(a);
      const yes = {
        requestState,
        inputResponses: { "webmcp-confirm": { action: "accept", content: { confirm: true } } },
      };
      const results = await atOnce(6, (index) => send(either(index + 1), yes));
      await stopBoth();
      await startBoth();
      results.push(await send(a, yes));
      const refusals = results.filter(({ isError }) => isError).map(textOf);
      assert.equal(refusals.length, 6);
      for (const text of refusals) assert.match(text, /used before/);
    });

    test("another app on the same database shares no tokens, grants or approvals", async (t) => {
      const other = (await during(t, replica("axum", { PUBLIC_URL: "https://other.example" }))).url;
      const { access_token, refresh_token, refresh } = await signIn(a, "di");
      assert.match((await callWith(other, access_token)).text, /another resource/);
      assert.equal((await refresh(refresh_token, {}, other)).error, "invalid_grant");
      const link = linkIn(await erase(a, access_token, "a"));
      assert.equal((await visit(link.replace(PUBLIC_URL, other), loggedInAs("di"))).status, 404);

      const own = await signIn(other, "di");
      assert.deepEqual(await grantIds(other, "di"), [grantIdOf(own.access_token)]);
      const agents = `${other}/mcp/oauth/agents`;
      const { formToken } = await visit(agents, loggedInAs("di"));
      await visit(agents, loggedInAs("di"), {
        form_token: formToken,
        revoke: grantIdOf(access_token),
      });
      await control(other, "revoke-all", "di");
      assert.deepEqual(
        [await statusOf(access_token), await statusOf(own.access_token, other)],
        [200, 401],
      );
    });

    test("`revoke_all` also removes records of a newer format", async () => {
      const [newer, current] = [await signIn(a, "mo"), await signIn(a, "mo")];
      await erase(a, newer.access_token, "a");
      database.sql(`UPDATE webmcp_records SET value = replace(value, '"version":2', '"version":99')
        WHERE value LIKE '%${grantIdOf(newer.access_token)}%' AND user_id = 'mo'`);
      assert.equal(await statusOf(newer.access_token), 503);
      assert.equal(await control(a, "revoke-all", "mo"), true);
      assert.deepEqual(
        [await statusOf(current.access_token), await control(a, "records", "mo")],
        [401, []],
      );
    });

    test("everything that release 0.2 has stored goes on working", async (t) => {
      const old = await during(t, open());
      old.sql(FORMAT_1);
      const kept = Object.fromEntries(
        [...FORMAT_1.matchAll(/^-- (\w+): (.*)/gm)].map((match) => match.slice(1)),
      );
      const { client_id, access_token, code, code_verifier } = kept;
      const server = await replica("actix", { STORE: old.url });
      const at = server.url;
      try {
        assert.equal((await grantIds(at, "old")).length, 3);
        assert.equal(await statusOf(kept.previous_access_token, at), 200);
        assert.equal(jsonOf(await erase(at, access_token, "allowed")).user, "old");
        assert.ok(
          !linkIn(await erase(at, access_token, "allowed")).includes(kept.allowed_approval),
        );
        const link = linkIn(await erase(at, access_token, "waiting")).replace(PUBLIC_URL, at);
        assert.ok(link.endsWith(kept.waiting_approval));
        await decide(link, "old", "allow");
        assert.equal(jsonOf(await erase(at, access_token, "waiting")).user, "old");

        for (const fields of [
          { grant_type: "refresh_token", refresh_token: kept.refresh_token },
          { grant_type: "refresh_token", refresh_token: kept.refresh_token_of_lost_response },
          { grant_type: "authorization_code", client_id, code, code_verifier },
        ])
          assert.equal(await statusOf((await post(at, "token", fields)).access_token, at), 200);
        assert.ok(await (await flow(at, { client_id })).consent("old"));
        await control(at, "erase", "old");
        assert.deepEqual(await control(at, "records", "old"), []);
      } finally {
        await server.stop();
      }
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

    if (name === "sqlite") {
      test("only its owner can read the file, and a backup stalls nobody", async (t) => {
        for (const suffix of ["", "-wal"])
          assert.equal(statSync(database.url + suffix).mode & 0o777, 0o600);
        await during(t, database.open("BEGIN; SELECT count(*) FROM webmcp_records;"));
        assert.equal(await statusOf((await signIn(a, "ned")).access_token, b), 200);
      });
    }

    if (name === "postgres") {
      test("a role that may only read and write the tables can run the app", async (t) => {
        database.sql(`CREATE ROLE plain LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
          GRANT SELECT, INSERT, UPDATE, DELETE ON webmcp_records, webmcp_migrations TO plain`);
        const { url } = await during(
          t,
          replica("axum", { STORE: database.url.replace("test@", "plain@") }),
        );
        assert.equal(await statusOf((await signIn(url, "ned")).access_token, url), 200);
      });

      test("an exchange that times out and then commits can be repeated, once", async () => {
        const { consent, exchange } = await flow(a);
        const code = await consent("oz");
        const unlock = await database.lock();
        assert.equal((await exchange(code).finally(unlock)).status, 503);
        await until(
          async () => !(await control(a, "records", "oz")).join().includes('"tokens":null'),
        );
        assert.equal(await statusOf((await exchange(code, {}, b)).access_token), 200);
        assert.equal((await exchange(code)).error, "invalid_grant");
      });

      test("a consent whose write times out and then commits can be sent again", async () => {
        const { address, exchange } = await flow(a);
        const form = allowing((await visit(address, loggedInAs("ola"))).formToken);
        const allow = () => visit(address, loggedInAs("ola"), form);
        const unlock = await database.lock();
        assert.equal((await allow().finally(unlock)).status, 503);
        const { access_token } = await exchange((await allow()).location.searchParams.get("code"));
        assert.equal(await statusOf(access_token), 200);
        assert.equal((await grantIds(a, "ola")).length, 1);
      });

      test("a call that a timed-out write has stopped does not use its approval up", async () => {
        const { access_token } = await signIn(a, "oda");
        const link = linkIn(await erase(a, access_token, "a")).replace(PUBLIC_URL, a);
        await decide(link, "oda", "allow");
        const version = () =>
          database
            .sql("SELECT xmin FROM webmcp_records WHERE user_id = 'oda' AND key LIKE 'approval:%'")
            .toString();
        const [allowed, unlock] = [version(), await database.lock()];
        assert.match(textOf(await erase(a, access_token, "a").finally(unlock)), /nothing was run/i);
        await until(
          async () =>
            version() !== allowed && /Withdraw/.test((await visit(link, loggedInAs("oda"))).text),
        );
        assert.equal(jsonOf(await erase(b, access_token, "a")).user, "oda");
        assert.ok(linkIn(await erase(b, access_token, "a")));
      });

      test("after a failover that resets no connection, requests succeed again", async (t) => {
        const proxy = await during(t, failingOver(database.url));
        const { url } = await during(t, replica("axum", { STORE: proxy.url }));
        const { access_token } = await signIn(url, "pat");
        const burst = () => atOnce(40, () => statusOf(access_token, url));
        await burst();
        proxy.silenceAtNextQuery();
        assert.ok((await burst()).includes(503));
        assert.deepEqual(new Set(await burst()), new Set([200]));
      });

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
