import assert from "node:assert/strict";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { json as readJson, text as readText } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";
import { MODERN, call, jsonOf, message, rpc, send } from "../support/mcp.js";
import { FRAMEWORKS, fixture } from "../support/servers.js";

const modern = { version: MODERN };
const item = { name: "a", price: 1.5, quantity: 2, tags: [], note: null };

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    let server, url;
    before(async () => {
      server = await fixture(framework);
      url = `${server.url}/mcp`;
    });
    after(() => server.stop());
    const post = (body, options) => send(url, { ...message("ping", {}, options), body });
    const fault = ({ status, error }) => [status, error.code];

    test("initialize echoes a served version, or offers the newest legacy one", async () => {
      const agreed = async (protocolVersion) =>
        (await rpc(url, "initialize", { protocolVersion }, { version: null })).result
          .protocolVersion;
      for (const version of ["2025-03-26", "2025-06-18", "2025-11-25"])
        assert.equal(await agreed(version), version);
      for (const version of ["2024-11-05", MODERN, undefined])
        assert.equal(await agreed(version), "2025-11-25");
      const ids = await Promise.all(
        [1, 2].map(async () => (await rpc(url, "initialize")).headers.get("mcp-session-id")),
      );
      assert.equal(new Set(ids).size, 2);
    });

    test("initialize gets a counter-offer whatever version its header names", async () => {
      const version = "2031-01-01";
      const { result } = await rpc(url, "initialize", { protocolVersion: version }, { version });
      assert.equal(result.protocolVersion, "2025-11-25");
      assert.deepEqual(fault(await rpc(url, "ping", {}, { version })), [400, -32_022]);
    });

    test("every line of a repeated header counts", async () => {
      // `fetch` would join the lines into one.
      const sent = async (params, options) => {
        const { body, ...init } = message("tools/call", params, options);
        const [response] = await once(httpRequest(url, init).end(body), "response");
        response.resume();
        return [response.statusCode, response.headers["content-type"]];
      };
      for (const [headers, status] of [
        [{ "mcp-name": ["guide", "wipe"] }, 400],
        [{ "mcp-method": ["tools/call", "tools/list"] }, 400],
        [{ "mcp-protocol-version": [MODERN, "2025-11-25"] }, 400],
        [{ "mcp-name": ["guide", "guide"] }, 200],
      ])
        assert.equal((await sent({ name: "guide" }, { ...modern, headers }))[0], status);
      const counting = {
        name: "count_slowly",
        arguments: { steps: 1, ms: 0 },
        _meta: { progressToken: 1 },
      };
      const accept = ["application/json", "Text/Event-Stream;q=0.9"];
      assert.deepEqual(await sent(counting, { headers: { accept } }), [200, "text/event-stream"]);
    });

    test("a media type may have spaces around its semicolon, and a body a byte order mark", async () => {
      for (const type of [
        "application/json ; charset=utf-8",
        "application/json\t;\tcharset=UTF-8;",
      ])
        assert.deepEqual(
          (await rpc(url, "ping", {}, { headers: { "content-type": type } })).result,
          {},
        );
      assert.deepEqual((await post(`\ufeff${message("ping").body}`)).result, {});
    });

    test("modern results say what they are and who sent them", async () => {
      const { result } = await rpc(url, "server/discover", {}, modern);
      assert.deepEqual(result.supportedVersions, [
        MODERN,
        "2025-11-25",
        "2025-06-18",
        "2025-03-26",
      ]);
      const list = (await rpc(url, "tools/list", {}, modern)).result;
      assert.deepEqual([list.resultType, list.cacheScope, list.ttlMs], ["complete", "private", 0]);
      assert.equal(
        (await call(url, "guide", {}, modern)).result["_meta"]["io.modelcontextprotocol/serverInfo"]
          .name,
        "webmcp",
      );
    });

    // Gemini CLI sends no version header, whatever it has agreed to.
    test("output schemas and structured content follow the revision", async () => {
      for (const [version, isOldest] of [
        [MODERN, false],
        ["2025-11-25", false],
        ["2025-06-18", false],
        ["2025-03-26", true],
        [null, true],
      ]) {
        const { tools } = (await rpc(url, "tools/list", {}, { version })).result;
        const promising = tools.filter((tool) => tool.outputSchema).map(({ name }) => name);
        assert.deepEqual(
          [promising.includes("list_promised"), promising.includes("create_item")],
          [!isOldest, false],
        );
        const structured = async (name, input) =>
          (await call(url, name, input, { version })).result.structuredContent;
        assert.deepEqual((await structured("list_promised")).result, [1, 2]);
        assert.equal(await structured("create_item", item), undefined);
        assert.deepEqual(
          await structured("respond", { kind: "text" }),
          isOldest ? { result: "1.10" } : undefined,
        );
      }
    });

    test("each fault has its status and code", async () => {
      const withHeaders = (headers) => call(url, "guide", {}, { ...modern, headers });
      assert.deepEqual(fault(await post("{")), [400, -32_700]);
      assert.deepEqual(fault(await post(Buffer.from('{"a":"\xff"}', "latin1"))), [400, -32_700]);
      for (const body of [
        "[]",
        `[${message("ping").body}]`,
        "1",
        "{}",
        '{"jsonrpc":"2.0","id":null,"method":"ping"}',
        '{"jsonrpc":"2.0","id":1.5,"method":"ping"}',
      ]) {
        assert.deepEqual(fault(await post(body)), [400, -32_600], body);
      }
      assert.deepEqual(fault(await rpc(url, "tools/list", { _meta: {} }, modern)), [400, -32_602]);
      assert.deepEqual(
        fault(await withHeaders({ "mcp-protocol-version": "2025-11-25" })),
        [400, -32_020],
      );
      assert.deepEqual(fault(await withHeaders({ "mcp-method": "tools/list" })), [400, -32_020]);
      assert.deepEqual(fault(await withHeaders({ "mcp-name": "search" })), [400, -32_020]);
      assert.equal((await withHeaders({ "mcp-name": `=?base64?${btoa("guide")}?=` })).status, 200);
      assert.equal(
        (await rpc(url, "ping", {}, { version: "1999-01-01" })).error.data.requested,
        "1999-01-01",
      );
      assert.deepEqual(fault(await rpc(url, "ping", {}, modern)), [404, -32_601]);
      assert.deepEqual(fault(await rpc(url, "resources/subscribe")), [200, -32_601]);
      assert.deepEqual(fault(await rpc(url, "tools/list", { cursor: "x" })), [200, -32_602]);
      assert.deepEqual(fault(await call(url, "guide", [1])), [200, -32_602]);
      assert.deepEqual(
        fault(await rpc(url, "tools/call", ["search", { q: "a" }, null])),
        [200, -32_602],
      );
      for (const name of ["nothing", "browser_only", "highlight", undefined])
        assert.deepEqual(fault(await call(url, name, {})), [200, -32_602]);
    });

    test("a message may be written in any order and with any id", async () => {
      const { text } = await post(
        '\n{"params":{"arguments":{"q":"a","q":"b"},"name":"s\\u0065arch"},"method":"tools/call","id":9007199254740993,"jsonrpc":"2.0"}',
      );
      assert.match(text, /"id":9007199254740993,.*\{\\"q\\":\\"b\\"/);
      assert.deepEqual((await post('{"jsonrpc":"2.0","id":"a\\"b","method":"ping"}')).id, 'a"b');
    });

    test("notifications get 202, and other methods than POST get 405", async () => {
      for (const method of ["notifications/initialized", "notifications/cancelled"]) {
        const { status, text } = await post(
          JSON.stringify({ jsonrpc: "2.0", method, params: { requestId: 1 } }),
        );
        assert.deepEqual([status, text], [202, ""]);
      }
      for (const method of ["GET", "DELETE"]) {
        const { status, headers } = await send(url, { method });
        assert.deepEqual([status, headers.get("allow")], [405, "POST"]);
      }
    });

    test("only JSON is taken, however its type is written", async () => {
      const status = async (type) =>
        (await rpc(`${url}/`, "ping", {}, { headers: { "content-type": type } })).status;
      for (const type of [
        "text/plain",
        "application/x-www-form-urlencoded",
        "text/plain; application/json",
        "",
      ])
        assert.equal(await status(type), 415);
      assert.equal(await status("Application/JSON; charset=UTF-8"), 200);
    });

    test("the tool's request has the caller's headers, but not those of the message", async () => {
      const outer = {
        "accept-encoding": "gzip",
        "if-none-match": "*",
        range: "bytes=0-1",
        "content-language": "en",
        "mcp-session-id": "s",
      };
      const headers = {
        ...outer,
        authorization: "Bearer a",
        "accept-language": "fr",
        traceparent: "outer",
        tracestate: "outer",
      };
      const traceparent = "00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01";
      const seen = jsonOf(
        (await rpc(url, "tools/call", { name: "inspect", _meta: { traceparent } }, { headers }))
          .result,
      ).headers;
      assert.deepEqual(
        [seen.authorization, seen["accept-language"], seen.traceparent],
        [["Bearer a"], ["fr"], [traceparent]],
      );
      const unwanted = [
        ...Object.keys(outer),
        "accept",
        "connection",
        "content-type",
        "content-length",
        "mcp-protocol-version",
        "tracestate",
      ];
      assert.deepEqual(
        unwanted.filter((name) => name in seen),
        [],
      );
    });

    test("HTTP/2 works, with the authority and every value of a header", async (t) => {
      const session = connectHttp2(server.url);
      t.after(() => session.destroy());
      const { body, headers } = message("tools/call", { name: "inspect" });
      const stream = session.request({
        ":method": "POST",
        ":path": "/mcp?a=1",
        "x-many": ["1", "2"],
        origin: server.url,
        ...headers,
      });
      const [head] = await once(stream.end(body), "response");
      const seen = jsonOf((await readJson(stream)).result);
      assert.deepEqual(
        [head[":status"], seen.uri, seen.headers["x-many"]],
        [200, `${server.url}/inspect`, ["1", "2"]],
      );
    });

    test("HEAD over HTTP/2 gets no body", async (t) => {
      const session = connectHttp2(server.url);
      t.after(() => session.destroy());
      for (const [path, status, more] of [
        ["/agent", 200],
        ["/agent/runtime.js", 200],
        ["/mcp", 405],
        ["/paged", 400, { "webmcp-tool": "nothing" }],
      ]) {
        const stream = session.request({ ":method": "HEAD", ":path": path, ...more });
        const [head] = await once(stream, "response");
        assert.deepEqual(
          [head[":status"], await readText(stream), stream.rstCode],
          [status, "", 0],
          path,
        );
      }
    });

    test("a page gets a finished result, and keeps the response's cookies", async () => {
      const finished = await send(`${server.url}/respond/created`, {
        method: "POST",
        headers: { "webmcp-tool": "respond_to_write" },
      });
      assert.deepEqual(
        finished.content.map((block) => block.text),
        ["{}", "\nLocation: /items/7"],
      );
      assert.deepEqual(
        [
          finished.status,
          ...["webmcp-result", "set-cookie"].map((name) => finished.headers.get(name)),
        ],
        [200, "201", "secret=1"],
      );
    });

    test("a browser call that names another route's tool runs nothing", async () => {
      const status = async (path, tool, method) =>
        (await fetch(server.url + path, { method, headers: { "webmcp-tool": tool } })).status;
      assert.equal(await status("/rows/1", "get_row"), 200);
      const wrong = [
        ["/orgs/a", "get_row"],
        ["/agent", "get_row"],
        ["/nowhere", "get_row"],
        ["/rows/1", "nothing"],
        ["/things/1", "get_thing", "DELETE"],
        ["/surface", "mcp_only", "POST"],
      ];
      for (const request of wrong) assert.equal(await status(...request), 400, String(request));
    });
  });
}
