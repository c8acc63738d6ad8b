import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { execute, launch, openConsole, toolNames } from "../support/browser.js";
import { call, connect, jsonOf, textOf } from "../support/mcp.js";
import { during, getJson, start, until } from "../support/servers.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** Starts an example, and meets it on both surfaces, which must have the same tools. */
async function meet(t, example, names) {
  const { url } = await during(t, start(`examples/${example}`));
  const page = await during(t, openConsole(browser, `${url}/agent`));
  const mcp = await during(t, connect(`${url}/mcp`));
  assert.deepEqual(
    [await toolNames(page), mcp.tools.map((tool) => tool.name).toSorted()],
    [names, names],
  );
  return { url, page, mcp };
}

for (const example of ["axum_basic", "actix_basic"]) {
  test(`${example}: an item made on either surface shows on the other`, async (t) => {
    const { url, page, mcp } = await meet(t, example, [
      "audit_stock",
      "clear_stock",
      "create_item",
      "delete_item",
      "get_item",
      "list_items",
      "recount_item",
    ]);
    assert.match(
      JSON.stringify(await page.webmcp.callTool("create_item", { name: "bolt", quantity: 3 })),
      /bolt/,
    );
    await mcp.call("create_item", { name: "nut", quantity: 4 });
    assert.deepEqual(
      jsonOf(await mcp.call("list_items", { search: "BO" })).map((item) => item.name),
      ["bolt"],
    );
    assert.equal(
      jsonOf(await execute(page, "recount_item", { id: 2, quantity: 9, agent_name: "Ada" })).name,
      "nut",
    );
    assert.deepEqual(jsonOf(await mcp.call("get_item", { id: 2 })), {
      id: 2,
      name: "nut",
      quantity: 9,
      counted_by: "Ada",
    });
    await mcp.call("delete_item", { id: 2 });
    assert.equal(
      textOf(await execute(page, "get_item", { id: 2 })),
      "HTTP 404: there is no item with this id",
    );
    assert.equal(await (await fetch(`${url}/health`)).text(), "ok");
  });
}

test("axum_openapi: the selected operations are tools", async (t) => {
  const { page, mcp } = await meet(t, "axum_openapi", ["create_todo", "finish_todo", "list_todos"]);
  assert.deepEqual(
    Object.keys(mcp.tools.find((tool) => tool.name === "create_todo").inputSchema.properties),
    ["done", "title"],
  );
  const { id } = jsonOf(await execute(page, "create_todo", { title: "write" }));
  await mcp.call("finish_todo", { id });
  assert.deepEqual(jsonOf(await execute(page, "list_todos", { done: true })), [
    { id, title: "write", done: true },
  ]);
});

test("hyper_adapter: the core serves both surfaces with no framework", async (t) => {
  const { page, mcp } = await meet(t, "hyper_adapter", ["square"]);
  for (const square of [
    (number) => execute(page, "square", { number }),
    (number) => mcp.call("square", { number }),
  ]) {
    assert.equal(textOf(await square(12)), "144");
    assert.match(textOf(await square("all")), /nothing was run/);
  }
});

test("bearer_token: no token, too little scope, and enough", async (t) => {
  const [server, other] = await Promise.all(
    [1, 2].map(() => during(t, start("examples/bearer_token"))),
  );
  await until(() => [server, other].every((one) => /Writer's.*\n/.test(one.output())));
  const bearer = (role, from = server) => ({
    authorization: `Bearer ${new RegExp(`${role}'s token: +(\\S+)`).exec(from.output())[1]}`,
  });
  const url = `${server.url}/mcp`;
  await assert.rejects(connect(url), { code: 401 });
  await assert.rejects(connect(url, bearer("Writer", other)), { code: 401 }, "another audience");
  const metadata = await getJson(`${server.url}/.well-known/oauth-protected-resource/mcp`);
  assert.deepEqual(metadata.scopes_supported, ["notes:read", "notes:write"]);

  const reader = await during(t, connect(url, bearer("Reader")));
  assert.deepEqual(
    reader.tools.map((tool) => tool.name),
    ["list_notes"],
  );
  const { status, headers, result } = await call(
    url,
    "add_note",
    { text: "a" },
    { headers: bearer("Reader") },
  );
  const challenge = headers.get("www-authenticate");
  assert.equal(status, 403);
  assert.match(
    challenge,
    /^Bearer error="insufficient_scope", scope="notes:write", resource_metadata=/,
  );
  assert.deepEqual(result["_meta"], { "mcp/www_authenticate": [challenge] });

  const writer = await during(t, connect(url, bearer("Writer")));
  await writer.call("add_note", { text: "b" });
  assert.deepEqual(jsonOf(await writer.call("list_notes")), ["writer: b"]);
});

test("no example prints a warning", async (t) => {
  const examples = [
    "axum_basic",
    "actix_basic",
    "axum_openapi",
    "bearer_token",
    "hyper_adapter",
    "room",
    "sign_in",
  ];
  const folder = mkdtempSync(join(tmpdir(), "examples-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const example of examples) {
    const { url, output } = await during(
      t,
      start(`examples/${example}`, [], { DATABASE: join(folder, "sign-in.db") }),
    );
    // Actix checks the app when its workers start, which is before the first response.
    await fetch(url);
    assert.doesNotMatch(output(), /warn/i, example);
  }
});
