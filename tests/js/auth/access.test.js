import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { after, before, describe, test } from "node:test";
import {
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
} from "@modelcontextprotocol/sdk/client/auth.js";
import { launch } from "../support/browser.js";
import { MODERN, call, jsonOf, message, rpc, send, textOf } from "../support/mcp.js";
import { FRAMEWORKS, during, fixture, getJson, listen, until } from "../support/servers.js";

const as = (name, more) => ({ headers: { authorization: `Bearer ${name}`, ...more } });

for (const framework of FRAMEWORKS) {
  describe(`${framework}, behind bearer tokens and a provider`, () => {
    let server, url, manifest, metadata;
    before(async () => {
      server = await fixture(framework, "auth");
      [url, manifest] = [`${server.url}/mcp`, `${server.url}/agent/manifest.json`];
      metadata = `${server.url}/.well-known/oauth-protected-resource/mcp`;
    });
    after(() => server.stop());

    test("a caller without a token learns nothing, whatever they send", async () => {
      const requests = [
        message("initialize"),
        message("server/discover", {}, { version: MODERN }),
        message("tools/call", { name: "nothing" }),
      ];
      for (const init of [...requests, { method: "POST", body: "{" }, { method: "GET" }]) {
        const { status, headers, text } = await send(url, init);
        assert.deepEqual([status, text], [401, ""]);
        assert.equal(
          headers.get("www-authenticate"),
          `Bearer resource_metadata="${metadata}", scope="all", realm="fixture"`,
        );
      }
      assert.equal((await fetch(manifest)).status, 401);
      assert.equal(
        (await rpc(url, "ping", {}, { headers: { origin: "https://evil.example" } })).status,
        403,
      );
    });

    test("a browser call without a token is turned away alike, whether or not its tool exists", async () => {
      const calls = [
        ["/rows/1", "get_row"],
        ["/rows/1", "nothing"],
        ["/orgs/a", "get_row"],
        ["/rows/1", "mcp_only"],
        ["/paged", "list_paged"],
      ];
      const answers = (more) =>
        Promise.all(
          calls.map(async ([path, name]) => {
            const { status, headers, text } = await send(server.url + path, {
              headers: { "webmcp-tool": name, ...more },
            });
            return {
              status,
              text,
              headers: Object.fromEntries([...headers].filter(([header]) => header !== "date")),
            };
          }),
        );
      const [real, ...others] = await answers({});
      assert.deepEqual([real.headers["webmcp-result"], others], ["401", others.map(() => real)]);
      assert.deepEqual(
        (await answers(as("ada").headers)).map(({ status }) => status),
        [200, 400, 400, 400, 200],
      );
      assert.deepEqual(await getJson(`${server.url}/private-hits`, as("ada").headers), { hits: 0 });
    });

    test("a client that is pointed at the page is told where the endpoint is", async () => {
      assert.match((await rpc(`${server.url}/agent`, "initialize")).text, /connect to `\/mcp`/);
    });

    test("the page and the runtime stay public", async () => {
      for (const path of [
        "/agent",
        "/agent/",
        "/agent/runtime.js",
        "/agent/manifest.schema.json",
      ]) {
        const { status, headers } = await fetch(server.url + path);
        assert.deepEqual([status, headers.get("x-content-type-options")], [200, "nosniff"]);
        assert.match(headers.get("content-security-policy"), /default-src 'none'/);
      }
    });

    test("the official client discovers where to log in", async () => {
      const { resourceMetadataUrl } = extractWWWAuthenticateParams(
        await fetch(url, message("initialize")),
      );
      for (const options of [{ resourceMetadataUrl }, {}]) {
        const found = await discoverOAuthProtectedResourceMetadata(url, options);
        assert.deepEqual(
          [found.resource, found.authorization_servers, found.scopes_supported],
          [url, ["https://login.example"], ["all"]],
        );
      }
    });

    test("the metadata names the URL that the client has, but never its query", async () => {
      for (const given of [url, `${url}/`, `${url}?org=a%2Fb&x`, `${url}/?org=a`]) {
        for (const init of [
          message("initialize"),
          message("tools/call", { name: "admin_stats" }, as("ada")),
        ]) {
          const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(
            await fetch(given, init),
          );
          assert.equal(resourceMetadataUrl.search, "");
          assert.deepEqual(
            [(await getJson(resourceMetadataUrl)).resource, scope],
            [given.split("?")[0], "all"],
          );
        }
      }
      assert.equal((await discoverOAuthProtectedResourceMetadata(`${url}?org=a`)).resource, url);
      assert.equal((await fetch(`${metadata}x`, as("ada"))).status, 404);
    });

    test("a page on another origin can discover where to log in", async (t) => {
      const page = await (await during(t, launch())).newPage();
      await page.goto(
        (await during(t, listen(createServer((_, response) => response.end("A client"))))).url,
      );
      const found = await page.evaluate(
        async (from) =>
          (await fetch(from, { headers: { "MCP-Protocol-Version": "2025-11-25" } })).json(),
        metadata,
      );
      assert.equal(found.resource, url);
      assert.equal(
        (await rpc(url, "initialize")).headers.get("access-control-expose-headers"),
        "WWW-Authenticate",
      );
    });

    test("a challenge from the tool's own route reaches the client", async () => {
      const login = await call(url, "admin_stats", {}, as("ada"));
      assert.deepEqual(
        [login.status, login.headers.get("www-authenticate")],
        [401, `Bearer resource_metadata="${metadata}", scope="all", realm="admin"`],
      );
      const scope = await call(url, "respond", { kind: "scope" }, as("ada"));
      assert.equal(scope.status, 403);
      assert.match(
        scope.headers.get("www-authenticate"),
        /^Bearer resource_metadata=.*error="insufficient_scope"$/,
      );
    });

    test("the server has the name and instructions that it was given", async () => {
      const { result } = await rpc(url, "initialize", {}, as("ada"));
      assert.deepEqual(
        [result.serverInfo, result.instructions],
        [
          { name: "fixture", version: "1.2.3", icons: [{ src: "https://app.example/icon.png" }] },
          "Read the guide first.",
        ],
      );
    });

    test("the provider's list is binding", async () => {
      const { tools } = (await rpc(`${url}?org=acme`, "tools/list", {}, as("reader"))).result;
      assert.ok(tools.length > 5 && tools.every((tool) => tool.annotations.readOnlyHint));
      const { properties, required } = tools.find((tool) => tool.name === "get_note").inputSchema;
      assert.deepEqual([Object.keys(properties), required], [["id"], ["id"]]);
      assert.equal(
        (await call(url, "delete_many", { body: [] }, as("reader"))).error.code,
        -32_602,
      );
      assert.equal(textOf((await call(url, "delete_many", { body: [] }, as("ada"))).result), "[]");
    });

    test("a manifest is the caller's own, and is never cached", async () => {
      const response = await fetch(`${manifest}?org=a%2Fb`, as("ada"));
      const { context, tools } = await response.json();
      assert.deepEqual(
        [response.headers.get("cache-control"), context],
        ["no-store", { user: "ada" }],
      );
      assert.deepEqual(tools[0].inputSchema.required, ["id"]);
      assert.deepEqual((await getJson(manifest, as("bob").headers)).tools[0].inputSchema.required, [
        "org",
        "id",
      ]);
    });

    test("a gate that fails, or that never reaches the provider, gives no tools", async () => {
      for (const [query, user, expected] of [
        ["", "broken", 503],
        ["?org=..", "ada", 400],
        ["", "panic", 500],
        ["", "intercepted", 500],
      ]) {
        const { status, text } = await rpc(url + query, "tools/list", {}, as(user));
        assert.equal(status, expected);
        assert.doesNotMatch(text, /get_note|secret/);
      }
      assert.equal((await fetch(manifest, as("broken"))).status, 503);
    });

    test("replies and errors have the headers that the middleware set", async () => {
      for (const body of [message("ping").body, "{"]) {
        const { headers } = await send(url, { ...message("ping", {}, as("ada")), body });
        assert.deepEqual(
          [headers.get("set-cookie"), headers.get("x-frame-options")],
          ["seen=1", "DENY"],
        );
      }
    });

    test("200 callers at once each get their own credentials and results", async () => {
      const callers = Array.from({ length: 200 }, async (_, index) => {
        const user = `user-${index}`;
        const [seen, named] = await Promise.all([
          call(url, "inspect", { trace: user }, as(user)),
          call(url, "whoami", {}, as(user)),
        ]);
        const { authorization, "x-trace": trace } = jsonOf(seen.result).headers;
        assert.deepEqual(
          [authorization, trace, textOf(named.result)],
          [[`Bearer ${user}`], [user], user],
        );
      });
      await Promise.all(callers);
    });
  });

  describe(`${framework}, behind a stack of middleware`, () => {
    let server, url;
    before(async () => {
      server = await fixture(framework, "stack");
      url = `${server.url}/mcp`;
    });
    after(() => server.stop());

    /** fetch cannot set `Host`. */
    async function statusFor(more) {
      const { body, headers } = message("ping", {}, { headers: more });
      const [response] = await once(
        request(url, { method: "POST", headers }).end(body),
        "response",
      );
      return response.resume().statusCode;
    }

    test("the log says why a caller with only a cookie is refused", async (t) => {
      const own = await during(t, fixture(framework, "keyed"));
      await rpc(`${own.url}/mcp`, "tools/list", {}, { headers: { cookie: "id=1" } });
      await until(() => own.output().includes("cookies were not passed on"));
    });

    test("an origin must be listed, unless it is the app's own over HTTPS, or loopback", async () => {
      const allowed = [
        { host: "api.example" },
        { origin: "https://app.example", host: "api.example" },
        { origin: "chrome-extension://abcdef" },
        { origin: "https://deployed.example", "sec-fetch-site": "same-origin" },
        { origin: "http://localhost:5173" },
        { origin: "http://[::1]:1", host: "localhost" },
      ];
      for (const headers of allowed)
        assert.equal(await statusFor(headers), 200, JSON.stringify(headers));
      const refused = [
        { origin: "http://localhost", host: "api.example" },
        { origin: "http://evil.example", host: "evil.example" },
        { origin: "http://evil.example", host: "evil.example", "sec-fetch-site": "same-origin" },
        { origin: "https://evil.example", "sec-fetch-site": "same-site" },
        { origin: "null" },
        { origin: "http://app.example" },
        { origin: "http://localhost.evil.example" },
      ];
      for (const headers of refused)
        assert.equal(await statusFor(headers), 403, JSON.stringify(headers));
      assert.match(
        (await rpc(url, "ping", {}, { headers: { origin: "https://evil.example" } })).error.message,
        /evil\.example.*`allow_origin`/,
      );
    });

    test("CORS is the app's own", async () => {
      const origin = "https://app.example";
      const preflight = await fetch(url, {
        method: "OPTIONS",
        headers: { origin, "access-control-request-method": "POST" },
      });
      for (const { status, headers } of [
        preflight,
        await call(url, "guide", {}, { headers: { origin } }),
      ]) {
        assert.deepEqual([status, headers.get("access-control-allow-origin")], [200, origin]);
      }
    });

    test("a rate limiter that skips the second pass counts a call once, and a listing too", async () => {
      const limited = { headers: { "x-limit": "a" } };
      for (const id of [1, 2])
        assert.deepEqual(jsonOf((await call(url, "get_row", { id }, limited)).result), { id });
      assert.equal((await rpc(url, "tools/list", {}, limited)).status, 200);
      assert.equal((await call(url, "get_row", { id: 3 }, limited)).status, 429);
    });

    test("a request that passes the gate and is then refused is logged", async () => {
      await send(url, { ...message("ping"), body: " ".repeat(3000) });
      await call(url, "no\nthing", {});
      await until(() =>
        server
          .output()
          .includes('refused status=200 code=-32602 cause="there is no tool `no\\nthing`"'),
      );
      assert.match(server.output(), /webmcp: MCP request refused status=413 .*max_request_bytes/);
    });

    test("every call has one audit event, and a client's GET is not logged", async () => {
      const earlier = server.output().length;
      const logged = () => server.output().slice(earlier);
      await fetch(url);
      const client = { name: "my\nagent", version: "1" };
      const meta = { progressToken: 1, "io.modelcontextprotocol/clientInfo": client };
      const params = { name: "inspect", arguments: { trace: "private-argument" }, _meta: meta };
      await send(url, message("tools/call", params, { version: MODERN, ...as("private-token") }));
      await call(url, "respond", { kind: "busy" });
      await call(url, "search", {});
      await call(url, "unheard-of", {});
      const able = { version: MODERN, capabilities: { elicitation: {} } };
      const wipe = (more) => rpc(url, "tools/call", { name: "wipe", ...more }, able);
      const { requestState } = (await wipe()).result;
      await wipe({ requestState, inputResponses: { "webmcp-confirm": { action: "decline" } } });
      await fetch(`${server.url}/agent/prepare.json`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: '{"tool":"get_row","arguments":{"id":1}}',
      });
      await fetch(`${server.url}/rows/1`, { headers: { "webmcp-tool": "get_row" } });
      const events = () => logged().match(/webmcp::audit: agent call .*/g) ?? [];
      await until(() => events().some((event) => event.includes("get_row")));
      const summary = (event) =>
        ["gen_ai.tool.name", "surface", "outcome", "http.response.status_code", "error.type"]
          .map((name) => new RegExp(` ${name}="?(\\w+)`).exec(event)?.[1] ?? "-")
          .join(" ");
      assert.deepEqual(events().map(summary), [
        "inspect mcp ok 200 -",
        "respond mcp error 429 error",
        "search mcp refused - refused",
        "- mcp refused - refused",
        "wipe mcp asked - -",
        "wipe mcp refused - refused",
        "get_row browser ok 200 -",
      ]);
      assert.match(
        events()[0],
        /call_id=\w{16} .*claimed_client="my\\nagent".* duration_ms=[\d.]+ result_bytes=\d+ confirmed=false mcp.method.name="tools\/call" mcp.protocol.version="2026-07-28" jsonrpc.request.id="\d+"/,
      );
      assert.doesNotMatch(events().join(), /private|unheard/);
      assert.doesNotMatch(logged(), /status=405/);
    });

    test("calls queue for a concurrency limit of 1", async () => {
      const replies = await Promise.all([1, 2, 3, 4, 5].map((id) => call(url, "get_row", { id })));
      assert.deepEqual(
        replies.map(({ result }) => jsonOf(result).id),
        [1, 2, 3, 4, 5],
      );
    });

    test("a call has one span, with the app's inside it and no arguments or credentials", async () => {
      await call(url, "inspect", { trace: "private-argument" }, as("private-token"));
      await fetch(`${server.url}/respond/busy`, { headers: { "webmcp-tool": "respond" } });
      await fetch(`${server.url}/respond/cut`, {
        headers: { "webmcp-tool": "respond", "webmcp-result": "1" },
      });
      await call(url, "search", {});
      await call(url, "respond_to_write", { kind: "panic" });
      const closed = () =>
        server
          .output()
          .split("\n")
          .filter((line) => /duration_ms=[\d.]+[^}]*\}: webmcp: close/.test(line));
      await until(() => closed().some((line) => line.includes("panic")));
      const spans = closed().map((line) =>
        /tool="(\w+)" surface="(\w+)".* outcome="(\w+)"/.exec(line).slice(1).join(" "),
      );
      assert.deepEqual(spans.slice(-5), [
        "inspect mcp ok",
        "respond browser error",
        "respond browser error",
        "search mcp refused",
        "respond_to_write mcp panic",
      ]);
      assert.match(
        server.output(),
        /webmcp\.call\{tool="inspect" surface="mcp"[^}]*\}:request\{path="\/inspect"\}.*inspected/,
      );
      assert.doesNotMatch(server.output(), /private-/);
    });
  });

  test(`${framework}: \`require\` protects the manifest and the endpoint`, async (t) => {
    const { url } = await during(t, fixture(framework, "session"));
    const cookie = (await fetch(`${url}/login`, { method: "POST" })).headers
      .get("set-cookie")
      .split(";")[0];
    for (const [headers, status] of [
      [{}, 401],
      [{ cookie }, 200],
    ]) {
      assert.equal((await fetch(`${url}/agent/manifest.json`, { headers })).status, status);
      assert.equal((await rpc(`${url}/mcp`, "tools/list", {}, { headers })).status, status);
    }
  });

  test(`${framework}: with an API key there is no challenge, and the app's message arrives`, async (t) => {
    const { url } = await during(t, fixture(framework, "keyed"));
    for (const { status, headers, text } of [
      await rpc(`${url}/mcp`, "tools/list"),
      await send(`${url}/agent/manifest.json`),
    ]) {
      assert.deepEqual(
        [status, headers.get("www-authenticate"), text],
        [401, null, "these tools need credentials that this request does not have"],
      );
    }
    const { status, result } = await call(
      `${url}/mcp`,
      "respond",
      { kind: "unauthorized" },
      { headers: { "x-api-key": "old" } },
    );
    assert.deepEqual(
      [status, result.isError, textOf(result)],
      [200, true, "HTTP 401: the key has expired"],
    );
  });

  test(`${framework}: a tool's cookies reach an MCP client only once the app has opted in`, async (t) => {
    for (const profile of [undefined, "session"]) {
      const { url } = await during(t, fixture(framework, profile));
      const cookie =
        (await fetch(`${url}/login`, { method: "POST" })).headers
          .get("set-cookie")
          ?.split(";")[0] ?? "";
      const { headers, text } = await call(
        `${url}/mcp`,
        "respond_to_write",
        { kind: "created" },
        { headers: { cookie } },
      );
      assert.deepEqual(
        [headers.getSetCookie().includes("secret=1"), text.includes("secret")],
        [profile === "session", false],
      );
    }
  });
}
