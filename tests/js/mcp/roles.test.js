// Resources, prompts and completion.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { MODERN, call, connect, connectModern, rpc } from "../support/mcp.js";
import { FRAMEWORKS, during, fixture, getJson } from "../support/servers.js";

const NOTE = "app:///orgs/{org}/notes/{id}";

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    let server, url;
    const read = (uri, version = MODERN) => rpc(url, "resources/read", { uri }, { version });
    const contents = async (uri) => (await read(uri)).result.contents;
    before(async () => {
      server = await fixture(framework);
      url = `${server.url}/mcp`;
    });
    after(() => server.stop());

    test("both official clients list, read, get and complete", async (t) => {
      for (const client of [
        (await during(t, connect(url))).client,
        await during(t, connectModern(url)),
      ]) {
        assert.deepEqual(Object.keys(client.getServerCapabilities()).toSorted(), [
          "completions",
          "extensions",
          "prompts",
          "resources",
          "tools",
        ]);
        assert.deepEqual(
          (await client.listResourceTemplates()).resourceTemplates.map((one) => one.uriTemplate),
          [NOTE, "guarded://{kind}", "kinds://{kind}"],
        );
        assert.deepEqual(
          (await client.listResources()).resources.map(({ uri, mimeType }) => [uri, mimeType]),
          [["ui://chart", "text/html;profile=mcp-app"]],
        );
        const uri = "app:///orgs/%C3%A9/notes/a%2Fb";
        const [note] = (await client.readResource({ uri })).contents;
        assert.deepEqual(
          [note.uri, note.mimeType, JSON.parse(note.text)],
          [uri, "application/json", { org: "é", id: "a/b" }],
        );

        const [prompt] = (await client.listPrompts()).prompts;
        assert.deepEqual(
          [prompt.icons, prompt.arguments[0]],
          [
            [{ src: "https://app.example/trip.png" }],
            { name: "city", description: "Where to go.", required: true },
          ],
        );
        const { messages } = await client.getPrompt({
          name: "plan_trip",
          arguments: { city: "Oslo", days: "3", size: "" },
        });
        assert.deepEqual(
          messages.map(({ role, content }) => [role, content.text]),
          [
            ["user", "Plan Some(3) days in Oslo, None."],
            ["assistant", "Gladly."],
          ],
        );
        const complete = async (name, value, context) =>
          (
            await client.complete({
              ref: { type: "ref/prompt", name: "plan_trip" },
              argument: { name, value },
              context,
            })
          ).completion;
        assert.deepEqual(
          [
            (await complete("size", "L")).values,
            (await complete("city", "é&")).values,
            (await complete("days", "")).values,
          ],
          [["large"], ["é&1", "é&2"], []],
        );
        const many = await complete("city", "", { arguments: { days: "150", other: "" } });
        assert.deepEqual([many.values.length, many.total, many.hasMore], [100, 150, true]);

        const { tools } = await client.listTools();
        assert.deepEqual(
          tools.filter(({ name }) => /trip|chart|^response$/.test(name)),
          [],
        );
        assert.deepEqual(tools.find(({ name }) => name === "report")["_meta"], {
          ui: { resourceUri: "ui://chart" },
        });
      }
    });

    test("a body keeps its type, and its cache fields are private unless it says otherwise", async () => {
      assert.deepEqual(await contents("kinds://pdf"), [
        { uri: "kinds://pdf", mimeType: "application/pdf", blob: btoa("%PDF-") },
      ]);
      assert.deepEqual(await contents("kinds://latin"), [
        { uri: "kinds://latin", mimeType: "text/plain", text: "café" },
      ]);
      assert.deepEqual(
        [(await contents("kinds://blank"))[0].text, (await contents("ui://chart"))[0].text],
        ["", "<p>A chart."],
      );
      const cached = async (kind) =>
        [(await read(`kinds://${kind}`)).result].map(({ ttlMs, cacheScope }) => [
          ttlMs,
          cacheScope,
        ])[0];
      assert.deepEqual(
        [await cached("cached"), await cached("text")],
        [
          [60_000, "public"],
          [0, "private"],
        ],
      );
    });

    test("a route's failure is the protocol's own", async () => {
      const [missing, older, login] = await Promise.all([
        read("kinds://other"),
        read("kinds://other", "2025-11-25"),
        read("kinds://unauthorized"),
      ]);
      assert.deepEqual(
        [missing.error.code, missing.error.data, older.error.code],
        [-32_602, { uri: "kinds://other" }, -32_002],
      );
      assert.deepEqual([login.status, login.headers.get("www-authenticate")], [401, null]);
      for (const kind of ["error", "panic", "huge", "redirect"])
        assert.equal((await read(`kinds://${kind}`)).error.code, -32_603, kind);
      for (const params of [
        { name: "plan_trip" },
        { name: "plan_trip", arguments: { city: "a", days: "x" } },
        { name: "get_note" },
      ]) {
        assert.equal((await rpc(url, "prompts/get", params)).error.code, -32_602);
      }
      for (const name of ["plan_trip", "response", "plan_trip.city.values"])
        assert.equal((await call(url, name, {})).error.code, -32_602);
    });

    test("hidden fields stay hidden in a resource", async () => {
      assert.equal(
        (await contents("guarded://user"))[0].text,
        '[{"user":{"id":9007199254740993},"hash":1.10}]',
      );
      for (const kind of ["user-error", "page", "pdf"])
        assert.doesNotMatch((await read(`guarded://${kind}`)).error.message, /secret|members/);
    });

    test("no URI reaches another route", async () => {
      const tails = [
        "export",
        "%65xport",
        "..",
        "%2e%2E",
        ".",
        "",
        "../..",
        "1/../export",
        "1?x=1",
        "1#x",
        "%ff",
      ];
      for (const tail of tails)
        assert.equal((await read(`app:///orgs/o/notes/${tail}`)).error?.code, -32_602, tail);
      for (const id of ["../..", "export?", "/export"])
        assert.equal(
          JSON.parse((await contents(`app:///orgs/o/notes/${encodeURIComponent(id)}`))[0].text).id,
          id,
        );
      assert.deepEqual(await getJson(`${server.url}/private-hits`), { hits: 0 });
    });

    test("the provider's choice and its bound values hold", async (t) => {
      const other = `${(await during(t, fixture(framework, "auth"))).url}/mcp?org=acme`;
      const client = await during(
        t,
        connectModern(other, { headers: { authorization: "Bearer ada" } }),
      );
      assert.deepEqual(client.getServerVersion().icons, [{ src: "https://app.example/icon.png" }]);
      assert.equal(
        (await client.listResourceTemplates()).resourceTemplates[0].uriTemplate,
        NOTE.replace("{org}", "-"),
      );
      assert.equal(
        JSON.parse((await client.readResource({ uri: "app:///orgs/-/notes/1" })).contents[0].text)
          .org,
        "acme",
      );
      await assert.rejects(client.readResource({ uri: "app:///orgs/other/notes/1" }), /not found/);
      assert.equal((await client.readResource({ uri: "kinds://cached" })).cacheScope, "private");
      assert.equal((await rpc(other, "resources/list")).status, 401);
    });

    test("the oldest revision gets a link as text, and other callers get JSON", async () => {
      assert.deepEqual((await call(url, "report", {}, { version: null })).result.content[3], {
        type: "text",
        text: "\nMore: app:///b",
      });
      assert.deepEqual((await getJson(`${server.url}/report`)).content[0], {
        type: "text",
        text: "Up.",
      });
    });
  });
}
