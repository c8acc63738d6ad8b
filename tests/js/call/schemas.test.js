import assert from "node:assert/strict";
import { before, test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import published from "../../../runtime-js/manifest.schema.json" with { type: "json" };
import { cases, shapes } from "../support/cases.js";
import { MODERN, rpc } from "../support/mcp.js";
import { FRAMEWORKS, fixture, getJson } from "../support/servers.js";

// Strict mode refuses unknown keywords and formats. Its rule on tuples is only about style.
const ajv = addFormats(new Ajv({ strict: true, strictTuples: false, strictRequired: false }));
const byName = (tools) => Object.fromEntries(tools.map((tool) => [tool.name, tool]));
const [manifests, listings] = [{}, {}];
let tools;

before(async () => {
  for (const framework of FRAMEWORKS) {
    const server = await fixture(framework);
    manifests[framework] = await getJson(`${server.url}/agent/manifest.json`);
    listings[framework] = (
      await rpc(`${server.url}/mcp`, "tools/list", {}, { version: MODERN })
    ).result.tools;
    await server.stop();
  }
  tools = byName(listings.axum);
});

test("both frameworks give the same manifest and the same list", () => {
  assert.deepEqual(manifests.actix, manifests.axum);
  assert.deepEqual(listings.actix, listings.axum);
});

test("each surface lists its own tools, with the same schemas", () => {
  const inBrowser = byName(manifests.axum.tools);
  const only = (one, other) => Object.keys(one).filter((name) => !(name in other));
  assert.deepEqual(only(inBrowser, tools), ["browser_only", "highlight"]);
  assert.deepEqual(only(tools, inBrowser), ["mcp_only"]);
  for (const name of Object.keys(tools).filter((one) => one in inBrowser))
    assert.deepEqual(inBrowser[name].inputSchema, tools[name].inputSchema);
});

test("the manifest fits its published schema", () => {
  assert.ok(ajv.validate(published, manifests.axum), ajv.errorsText());
  assert.ok(
    !ajv.validate(published, {
      ...manifests.axum,
      tools: [{ ...manifests.axum.tools[0], kind: "static" }],
    }),
  );
  assert.equal(byName(manifests.axum.tools).comment.route, "POST /comments");
});

test("every schema is valid 2020-12, and a closed object with no $schema", () => {
  for (const { name, inputSchema, outputSchema = {} } of listings.axum) {
    for (const schema of [inputSchema, outputSchema])
      assert.ok(ajv.validateSchema(schema) && ajv.compile(schema), name);
    assert.deepEqual(
      [inputSchema.type, inputSchema.additionalProperties, typeof inputSchema.properties],
      ["object", false, "object"],
    );
    assert.doesNotMatch(
      JSON.stringify([inputSchema, outputSchema]),
      /"\$schema"|"const"|"type":\[/,
    );
  }
});

test("schemas take the values that handlers take and give", () => {
  const successes = cases.filter(
    ([, name, input, { json }]) =>
      json &&
      !Object.values(input).includes(null) &&
      !["search", "list_records", "save_records"].includes(name),
  );
  assert.ok(successes.length > 5);
  for (const [what, name, input, { json }] of successes) {
    assert.ok(ajv.validate(tools[name].inputSchema, input), `${what}: ${ajv.errorsText()}`);
    assert.ok(ajv.validate(tools[name].outputSchema ?? {}, json), `${what}: ${ajv.errorsText()}`);
  }
  assert.ok(ajv.validate(tools.patch_task.inputSchema, { id: 1, due: null, extra: null }));
});

test("schemas refuse what handlers refuse", () => {
  const wrong = [
    [
      "add_tree",
      { id: 1, name: "a", children: [{ name: "b", children: [{ name: 1, children: [] }] }] },
    ],
    ["add_tree", { id: 1, name: "a", children: [{ name: "b" }] }],
    ["get_row", { id: -1 }],
    ["search", { q: "a", limit: null }],
    ["echo_shapes", { ...shapes, priority: "urgent" }],
    ["echo_shapes", { ...shapes, point: ["a", 1] }],
    ["echo_shapes", { ...shapes, computed: 1 }],
  ];
  for (const [name, input] of wrong)
    assert.ok(!ajv.validate(tools[name].inputSchema, input), JSON.stringify(input));
});

test("schemas are spelt as hosts want them", () => {
  const { properties, required } = tools.echo_shapes.inputSchema;
  assert.deepEqual(tools.admin_stats.inputSchema, {
    type: "object",
    properties: {},
    additionalProperties: false,
  });
  assert.deepEqual(tools.search.inputSchema.properties, {
    q: { type: "string", description: "What to look for." },
    limit: { type: "integer", minimum: 0 },
  });
  assert.deepEqual(tools.create_item.inputSchema.properties.note, {
    anyOf: [{ type: "string" }, { type: "null" }],
  });
  assert.deepEqual(tools.delete_many.inputSchema.properties, {
    body: { type: "array", items: { type: "integer", minimum: 0 } },
  });
  assert.deepEqual(tools.add_tree.inputSchema.properties.children.items, { $ref: "#/$defs/Tree" });
  assert.deepEqual(properties.priority, {
    type: "string",
    enum: ["low", "high"],
    description:
      "When to do it.\n\nHow urgent it is.\n\n- `low`: Can wait.\n- `high`: Cannot wait.",
  });
  assert.deepEqual(
    [properties.anything, properties.ipAddress, properties.outline.anyOf[0].type],
    [{}, { type: "string", description: "Format: an IP address." }, "object"],
  );
  assert.deepEqual(properties.point.items, { anyOf: properties.point.prefixItems });
  assert.deepEqual(Object.keys(properties.keywords.properties).toSorted(), [
    "$ref",
    "definitions",
    "format",
    "title",
  ]);
  assert.deepEqual(
    [properties.page.default, required.includes("page"), required.includes("outline")],
    [0, false, false],
  );
  const written = tools.echo_shapes.outputSchema.properties;
  assert.deepEqual(
    ["secret" in properties, "computed" in properties, "secret" in written, "computed" in written],
    [true, false, false, true],
  );
  assert.deepEqual(tools.echo_prototype.inputSchema.required, ["__proto__"]);
  for (const name of ["find_nothing", "echo_prototype", "respond", "get_note"])
    assert.equal(tools[name].outputSchema, undefined, name);
});

test("hints follow the method, and the attribute beats them", () => {
  const inBrowser = byName(manifests.axum.tools);
  const hints = (name) =>
    Object.entries(inBrowser[name].annotations).flatMap(([key, holds]) =>
      holds ? key.replace("Hint", "") : [],
    );
  assert.deepEqual(hints("search"), ["readOnly", "idempotent", "untrustedContent"]);
  assert.deepEqual(hints("create_item"), ["destructive", "untrustedContent"]);
  assert.deepEqual(hints("put_thing"), ["destructive", "idempotent", "untrustedContent"]);
  assert.deepEqual(hints("patch_task"), ["destructive", "untrustedContent"]);
  assert.deepEqual(hints("delete_many"), [
    "destructive",
    "idempotent",
    "consequential",
    "untrustedContent",
  ]);
  assert.deepEqual(hints("get_thing"), ["destructive", "idempotent", "untrustedContent"]);
  assert.deepEqual(hints("delete_thing"), ["readOnly", "idempotent", "openWorld"]);
  assert.deepEqual(hints("guide"), ["readOnly", "idempotent"]);
  assert.deepEqual(
    [tools.search.title, tools.search.description],
    ["Search.", "Search.\n\nIt finds what it was asked for."],
  );
  assert.deepEqual(
    [tools.get_thing.title, tools.get_thing.annotations.title, tools.guide.title],
    ["Look at a thing", "Look at a thing", undefined],
  );
  assert.equal(tools.patch_task.annotations.destructiveHint, true);
});
