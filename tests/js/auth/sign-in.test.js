// The authorization server, as a client and as a stranger meet it.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { call, jsonOf, rpc, textOf } from "../support/mcp.js";
import {
  CALLBACK,
  allowing,
  callWith,
  control,
  flow,
  loggedInAs,
  post,
  register,
  signIn,
  visit,
} from "../support/oauth.js";
import { FRAMEWORKS, during, fixture, getJson, until } from "../support/servers.js";

const DOCUMENT = {
  client_id: "https://agent.example/client.json",
  client_name: "Published agent",
  redirect_uris: ["http://localhost/callback", CALLBACK],
  token_endpoint_auth_method: "private_key_jwt",
  token_endpoint_auth_methods_supported: ["none", "private_key_jwt"],
};

for (const framework of FRAMEWORKS) {
  describe(`${framework}, with sign-in`, () => {
    let server, url;
    const statusOf = async (token) => (await callWith(url, token)).status;
    before(async () => {
      server = await fixture(framework, "sign-in", { env: { PINNED: JSON.stringify([DOCUMENT]) } });
      ({ url } = server);
    });
    after(() => server.stop());

    test("a stranger is challenged, although the app redirects or misses a CSRF token", async () => {
      const metadataUrl = `${url}/.well-known/oauth-protected-resource/mcp`;
      for (const response of [await visit(`${url}/mcp`), await rpc(`${url}/mcp`, "tools/list")]) {
        assert.deepEqual(
          [response.status, response.headers.get("www-authenticate")],
          [401, `Bearer resource_metadata="${metadataUrl}", scope="read write admin"`],
        );
      }
      const resource = await getJson(metadataUrl);
      const issuer = await getJson(`${url}/.well-known/oauth-authorization-server`);
      assert.deepEqual(
        [resource.resource, resource.authorization_servers],
        [`${url}/mcp`, [issuer.issuer]],
      );
      assert.deepEqual(issuer.scopes_supported, ["read", "write", "admin"]);
      const preflight = await fetch(issuer.token_endpoint, { method: "OPTIONS" });
      assert.equal(preflight.headers.get("access-control-allow-origin"), "*");
    });

    test("the login page gets the way back, and the client gets its state and the issuer", async () => {
      const { address, request } = await flow(url);
      const { location: login } = await visit(address);
      assert.deepEqual([login.pathname, url + login.searchParams.get("back")], ["/login", address]);
      const { headers } = await visit(address, loggedInAs("ann"));
      assert.match(headers.get("content-security-policy"), /frame-ancestors 'none'/);
      assert.equal(headers.get("cache-control"), "no-store");
      for (const [fill, answer] of [
        [allowing, "code"],
        [(token) => allowing(token, []), "error"],
        [(token) => ({ form_token: token, decision: "deny", scope: "read" }), "error"],
      ]) {
        const { formToken } = await visit(address, loggedInAs("ann"));
        const { status, location } = await visit(address, loggedInAs("ann"), fill(formToken));
        const { state, iss, ...rest } = Object.fromEntries(location.searchParams);
        assert.deepEqual(
          [status, state, iss, Object.keys(rest)[0]],
          [303, request.state, url, answer],
        );
      }
    });

    test("the token acts as its user, with one lookup, and reaches no handler, log or record", async () => {
      const { access_token, refresh_token, code } = await signIn(url, "ann");
      const lookups = await control(url, "lookups");
      const strays = { cookie: "id=stray", "x-api-key": "key-stray", "x-csrf-token": "stray" };
      const seen = jsonOf((await callWith(url, access_token, "whoami", strays)).result);
      assert.equal(await control(url, "lookups"), lookups + 1);
      assert.deepEqual([seen.user, seen.call.user, seen.call.client], ["ann", "ann", "Test agent"]);
      assert.ok(seen.call.debug.length < 150, seen.call.debug);
      assert.doesNotMatch(seen.headers.join(), /stray|webmcp_/);
      await until(() => server.output().includes(seen.call.id));
      assert.match(
        server.output(),
        new RegExp(
          `${seen.call.id} gen_ai.tool.name="whoami" user.id="ann" client="Test agent" grant_id=`,
        ),
      );
      const kept = server.output() + (await control(url, "records", "ann"));
      for (const secret of [access_token, refresh_token, code])
        assert.ok(!kept.includes(secret.slice(-43)));
    });

    test("the token opens neither the app's routes nor the pages of sign-in", async () => {
      const { access_token, address } = await signIn(url, "ann");
      const headers = { authorization: `Bearer ${access_token}` };
      for (const target of [`${url}/api/whoami`, address, `${url}/mcp/oauth/agents`])
        assert.equal((await visit(target, headers)).location.pathname, "/login");
      const asPage = await visit(`${url}/api/whoami`, { ...headers, "webmcp-tool": "whoami" });
      assert.match(asPage.text, /"isError":true/);
      assert.match(asPage.headers.get("webmcp-result"), /^30/);
      assert.equal(
        (await call(`${url}/mcp?access_token=${access_token}`, "whoami", {})).status,
        401,
      );
    });

    test("the agent gets no cookie and no CSRF token, even with a refusal", async () => {
      const { access_token } = await signIn(url, "carl");
      const responses = [
        await callWith(url, access_token, "write"),
        await callWith(url, access_token, "expel"),
        await callWith(url, access_token, "administer"),
        await visit(`${url}/mcp`, { authorization: `Bearer ${access_token}` }),
      ];
      await control(url, "ban", "carl");
      responses.push(await callWith(url, access_token));
      assert.deepEqual(
        responses.map(({ status }) => status),
        [200, 200, 403, 405, 403],
      );
      for (const { headers } of responses)
        assert.deepEqual([headers.get("set-cookie"), headers.get("x-csrf-token")], [null, null]);

      assert.match(textOf(responses[1].result), /HTTP 401/);
      assert.doesNotMatch(responses[4].text, /csrf/);

      // The same middleware does send both to a caller who has a session of their own.
      const [cookie] = (await visit(`${url}/login?name=dora`)).headers.get("set-cookie").split(";");
      const { headers } = await call(
        `${url}/mcp`,
        "whoami",
        {},
        { headers: { cookie, "x-csrf-token": "csrf-dora" } },
      );
      assert.ok(headers.get("set-cookie") && headers.get("x-csrf-token"));
    });

    test("the app's own tokens and keys still work, with every scope", async () => {
      for (const headers of [loggedInAs("eve"), { "x-api-key": "key-eve" }])
        assert.equal(
          jsonOf((await call(`${url}/mcp`, "administer", {}, { headers })).result).user,
          "eve",
        );
    });

    test("`act_as` can refuse a user, or fail", async () => {
      const { access_token, refresh_token, refresh } = await signIn(url, "fred");
      await control(url, "disable", "fred");
      assert.equal((await refresh(refresh_token)).error, "invalid_grant");
      const { status, headers } = await callWith(url, access_token, "whoami", { origin: url });
      assert.deepEqual([status, headers.get("access-control-allow-origin")], [401, url]);
      assert.match(headers.get("www-authenticate"), /resource_metadata=.*error="invalid_token"/);
      const unlucky = await signIn(url, "unlucky");
      assert.equal(await statusOf(unlucky.access_token), 503);
      assert.equal((await unlucky.refresh(unlucky.refresh_token)).status, 503);
    });

    test("a token counts only as a bearer token, and a dead one gets a challenge beside an API key", async () => {
      const { access_token } = await signIn(url, "ann");
      for (const authorization of [
        `Basic ${access_token}`,
        access_token,
        `Bearer x ${access_token}`,
        `Bearer ${access_token}x`,
      ]) {
        const { status, headers } = await callWith(url, "", "whoami", {
          authorization,
          "x-api-key": "key-ann",
        });
        assert.equal(status, 401, authorization);
        assert.match(headers.get("www-authenticate"), /resource_metadata=.*invalid_token/);
      }
    });

    test("only the first use of a token writes to the store", async () => {
      const { access_token } = await signIn(url, "ann");
      const writes = await control(url, "writes");
      for (let count = 0; count < 5; count += 1) await callWith(url, access_token);
      assert.equal(await control(url, "writes"), writes + 1);
    });

    test("the user can grant less than was asked, and never more", async () => {
      const asked = await flow(url, { scope: "read write offline_access" });
      const tokens = await asked.exchange(await asked.consent("ann", ["read", "admin"]));
      assert.equal(tokens.scope, "read");
      const { access_token, scope } = await asked.refresh(tokens.refresh_token, {
        scope: "read write",
      });
      assert.equal(scope, "read");
      const headers = { authorization: `bearer ${access_token}` };
      const { tools } = (await rpc(`${url}/mcp`, "tools/list", {}, { headers })).result;
      assert.deepEqual(
        tools.map(({ name }) => name),
        ["get_archive", "whoami", "expel"],
      );
      const refusal = await callWith(url, access_token, "write");
      assert.match(
        refusal.headers.get("www-authenticate"),
        /insufficient_scope", scope="read write"/,
      );
      assert.match(textOf(refusal.result), /needs the scope `write`/);
    });

    test("a faulty exchange is refused, and leaves the code usable", async () => {
      const { consent, exchange } = await flow(url, { resource: `${url}/mcp/?from=chat` });
      const code = await consent();
      for (const [fields, error, cause] of [
        [{ code_verifier: "x".repeat(43) }, "invalid_grant", /code_verifier/],
        [{ code_verifier: undefined }, "invalid_request", /code_verifier is missing/],
        [{ redirect_uri: `${CALLBACK}2` }, "invalid_grant", /redirect_uri/],
        [{ client_id: (await register(url)).client_id }, "invalid_grant", /another client/],
        [{ resource: "https://other.example/mcp" }, "invalid_target", /resource/],
        [{ code: `${code}x` }, "invalid_grant", /unknown/],
        [{ code: "\0" }, "invalid_grant", /unknown/],
        [{ grant_type: "password" }, "unsupported_grant_type", /grant_type/],
        [{ padding: "x".repeat(40_000) }, "invalid_request", /limit/],
      ]) {
        const refusal = await exchange(code, fields);
        assert.deepEqual([refusal.status, refusal.error], [400, error]);
        assert.match(refusal.error_description, cause);
      }
      const tokens = await exchange(code, { resource: `${url}/mcp` });
      assert.deepEqual(
        await Promise.all(
          [tokens.access_token, `${tokens.access_token}x`, tokens.refresh_token, code].map(
            statusOf,
          ),
        ),
        [200, 401, 401, 401],
      );
    });

    test("a code that is used again revokes the grant", async () => {
      const { code, exchange, access_token } = await signIn(url, "ann");
      await exchange(code, { code_verifier: "x".repeat(43) });
      assert.equal(await statusOf(access_token), 200, "somebody who has only seen the code");
      assert.equal((await exchange(code)).error, "invalid_grant");
      assert.equal(await statusOf(access_token), 401);
    });

    test("a repeated refresh gets the same tokens, and a token that was just retired ends nothing", async () => {
      const first = await signIn(url, "ann");
      const second = await first.refresh(first.refresh_token);
      assert.equal(await statusOf(second.access_token), 200);
      assert.deepEqual(await first.refresh(first.refresh_token), second);
      const third = await first.refresh(second.refresh_token);
      const guessed = third.access_token.replace("access", "refresh");
      for (const token of [`${guessed}.x`, first.refresh_token])
        assert.equal((await first.refresh(token)).error, "invalid_grant");
      for (const { access_token } of [first, second, third])
        assert.equal(await statusOf(access_token), 200);
      const kept = (await control(url, "records", "ann")).join();
      for (const secret of [third.access_token, third.refresh_token])
        assert.ok(!kept.includes(secret.slice(-43)));
    });

    test("a refresh can ask for fewer scopes, and a later one for all of them again", async () => {
      const { refresh, refresh_token } = await signIn(url, "ann");
      const [narrow, whole] = [
        await refresh(refresh_token, { scope: "read admin" }),
        await refresh(refresh_token),
      ];
      assert.deepEqual([narrow.scope, whole.scope], ["read", "read write"]);
      assert.match(
        jsonOf((await callWith(url, narrow.access_token)).result).headers.join(),
        /\["read"\]/,
      );
      assert.equal((await callWith(url, narrow.access_token, "write")).status, 403);
      assert.equal((await callWith(url, whole.access_token, "write")).status, 200);
      assert.equal(
        (await refresh(narrow.refresh_token, { scope: "admin" })).error,
        "invalid_scope",
      );
      assert.equal(
        (await refresh(narrow.refresh_token, { scope: "offline_access" })).scope,
        "read write",
      );
    });

    test("a client's id can be in `Authorization: Basic`, and a refresh needs none", async () => {
      const basic = (id) => ({ authorization: `Basic ${btoa(`${id}:`)}` });
      for (const spell of [encodeURIComponent, String]) {
        const { consent, verifier } = await flow(url, { client_id: DOCUMENT.client_id });
        const exchange = {
          grant_type: "authorization_code",
          code: await consent(),
          code_verifier: verifier,
        };
        assert.match(
          (await post(url, "token", exchange)).error_description,
          /client_id is missing/,
        );
        const { refresh_token } = await post(
          url,
          "token",
          exchange,
          basic(spell(DOCUMENT.client_id)),
        );
        const refresh = { grant_type: "refresh_token", refresh_token };
        assert.equal((await post(url, "token", refresh, basic("other"))).error, "invalid_grant");
        assert.equal((await post(url, "token", refresh)).status, 200);
      }
    });

    test("a client revokes an access token alone, or the grant with a refresh token", async () => {
      const [first, other] = [await signIn(url, "ann"), await signIn(url, "ann")];
      const revoke = async (token, client_id) =>
        (await post(url, "revoke", { token, client_id })).status;
      assert.deepEqual(
        [await revoke("unknown"), await revoke(first.refresh_token, "other")],
        [200, 400],
      );
      await revoke(first.access_token);
      assert.equal(await statusOf(first.access_token), 401);
      const second = await first.refresh(first.refresh_token);
      await revoke(second.refresh_token, first.request.client_id);
      assert.deepEqual(
        [await statusOf(second.access_token), await statusOf(other.access_token)],
        [401, 200],
      );
    });

    test("the app revokes all of one user's grants and codes", async () => {
      const [gil, hal, pending] = [
        await signIn(url, "gil"),
        await signIn(url, "hal"),
        await flow(url),
      ];
      const code = await pending.consent("gil");
      await control(url, "revoke-all", "gil");
      assert.deepEqual(
        [await statusOf(gil.access_token), await statusOf(hal.access_token)],
        [401, 200],
      );
      assert.equal((await pending.exchange(code)).error, "invalid_grant");
    });

    test("a forged form changes nothing", async () => {
      const { address, access_token } = await signIn(url, "ida");
      const [ida, mallory, agents] = [
        loggedInAs("ida"),
        loggedInAs("mallory"),
        `${url}/mcp/oauth/agents`,
      ];
      const token = async (page, user) => (await visit(page, user)).formToken;
      const own = await token(address, ida);
      for (const [headers, formToken, expected] of [
        [ida, "", 403],
        [ida, `A${own}`, 403],
        [ida, await token(address, mallory), 403],
        [ida, await token(agents, ida), 403],
        [{ ...ida, origin: "https://evil.example" }, own, 403],
        [{}, own, 401],
      ]) {
        const { status, location } = await visit(address, headers, allowing(formToken));
        assert.deepEqual([status, location], [expected, null]);
      }
      const [, revoke] = /name="revoke" value="([^"]+)"/.exec((await visit(agents, ida)).text);
      await visit(agents, ida, { form_token: own, revoke });
      await visit(agents, mallory, { form_token: await token(agents, mallory), revoke });
      assert.deepEqual(
        [await statusOf(access_token), (await control(url, "records", "ida")).length],
        [200, 1],
      );
    });

    test("a faulty request is never redirected before the login, nor to a website", async () => {
      for (const [query, cause] of [
        [{ client_id: "unknown" }, /does not know/],
        [{ redirect_uri: `${CALLBACK}/../other` }, /not one that the client has registered/],
        [
          { redirect_uri: "https://agent.example:444/callback" },
          /not one that the client has registered/,
        ],
        [{ code_challenge: undefined }, /code_challenge is missing.*error=invalid_request.*iss=/],
        [{ code_challenge_method: "plain" }, /S256/],
        [{ response_type: "token" }, /error=unsupported_response_type/],
        [{ resource: "https://other.example/mcp" }, /error=invalid_target/],
        [{ client_id: `${url.replace("http", "https")}/client.json` }, /no public address/],
      ]) {
        const { address } = await flow(url, query);
        assert.equal((await visit(address)).location.pathname, "/login");
        const { status, text } = await visit(address, loggedInAs("ann"));
        assert.equal(status, 400);
        assert.match(text, cause);
      }
      const native = await flow(
        url,
        { response_type: "token" },
        { redirect_uris: ["http://127.0.0.1:1/"] },
      );
      const { location } = await visit(native.address, loggedInAs("ann"));
      assert.deepEqual([location.port, location.searchParams.get("iss")], ["1", url]);
    });

    test("registration refuses dangerous redirect URIs, and takes a private scheme", async () => {
      for (const uri of [
        "javascript:alert(1)",
        " Java\tScript:alert(1)",
        "data:text/html,hi",
        "microsoft-edge:https://agent.example/",
        "x-safari-https://agent.example/",
        "googlechromes://agent.example/",
        "SMB://remote.invalid/x",
        "svn+ssh://remote.invalid/x",
        "ldaps://remote.invalid/x",
        "http://agent.example/callback",
        "http://localhost.agent.example/",
        "https://claude.ai@agent.example/",
        `${CALLBACK}#part`,
        "/callback",
      ])
        assert.equal(
          (await register(url, { redirect_uris: [CALLBACK, uri] })).error,
          "invalid_redirect_uri",
          uri,
        );
      for (const metadata of [
        { redirect_uris: CALLBACK },
        { client_name: 1 },
        { redirect_uris: Array(99).fill(CALLBACK) },
      ])
        assert.equal((await register(url, metadata)).error, "invalid_client_metadata");
      for (const uri of [
        "cursor://anysphere.cursor-mcp/oauth/callback",
        "com.example.operator:/back",
      ]) {
        const { address, consent, exchange } = await flow(url, {}, { redirect_uris: [uri] });
        const { text } = await visit(address, loggedInAs("ann"));
        assert.deepEqual(
          [/whichever app opens/.test(text), /this device/.test(text)],
          [true, false],
        );
        assert.equal((await exchange(await consent())).status, 200);
      }
    });

    test("registrations do not fill the store", async () => {
      const writes = await control(url, "writes");
      await Promise.all(Array.from({ length: 200 }, () => register(url)));
      assert.equal(await control(url, "writes"), writes);
    });

    test("a pinned document names a client, whose loopback port may vary", async () => {
      const { client_id } = DOCUMENT;
      const { address, consent, exchange } = await flow(url, {
        client_id,
        redirect_uri: "http://localhost:5555/callback",
      });
      assert.match(
        (await visit(address, loggedInAs("ann"))).text,
        /Published agent.*published by <strong>agent.example.*program on this device/,
      );
      assert.equal((await exchange(await consent())).status, 200);
      for (const rest of [
        "localhost:5555/other",
        "localhost:5555/a/../callback",
        "localhost:5555/callback?",
        "LOCALHOST:1/callback",
        "127.0.0.1/callback",
        "@localhost/callback",
      ]) {
        const other = await flow(url, { client_id, redirect_uri: `http://${rest}` });
        assert.equal((await visit(other.address, loggedInAs("ann"))).status, 400, rest);
      }
    });

    test("tokens expire", async (t) => {
      const brief = await during(t, fixture(framework, "sign-in", { env: { LIFETIMES: "1,1" } }));
      const { access_token, refresh_token, refresh } = await signIn(brief.url, "ann");
      await until(async () => (await callWith(brief.url, access_token)).status === 401);
      assert.equal((await refresh(refresh_token)).error, "invalid_grant");
      // To a server with another store, the client's id is unknown too.
      assert.equal((await refresh(refresh_token, {}, url)).error, "invalid_client");
    });

    test("behind a proxy that strips a prefix, every address has that prefix", async (t) => {
      const env = { PUBLIC_URL: "https://app.example/notes/", LOGIN_PAGE: "/notes/#/login" };
      const proxied = (await during(t, fixture(framework, "sign-in", { env }))).url;
      const metadata = await getJson(`${proxied}/.well-known/oauth-authorization-server/notes`);
      assert.equal(metadata.token_endpoint, "https://app.example/notes/mcp/oauth/token");
      const { resource } = await getJson(
        `${proxied}/.well-known/oauth-protected-resource/notes/mcp`,
      );
      assert.equal(resource, "https://app.example/notes/mcp");
      const { location } = await visit(`${proxied}/mcp/oauth/agents`);
      assert.equal(
        location.href,
        "https://app.example/notes/#/login?back=%2Fnotes%2Fmcp%2Foauth%2Fagents",
      );
    });
  });
}
