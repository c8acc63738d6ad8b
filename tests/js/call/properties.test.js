// What holds for any input, where that takes a validator or the runtime. `scripts/properties` runs these for longer.
import assert from "node:assert/strict";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { callTool } from "../../../runtime-js/src/call.js";
import { MODERN, call, jsonOf, rpc, textOf } from "../support/mcp.js";
import { forCases } from "../support/random.js";
import { FRAMEWORKS, during, fixture, getJson, start } from "../support/servers.js";

function validator() {
  const ajv = addFormats(
    new Ajv({
      strictTypes: false,
      strictTuples: false,
      allowMatchingProperties: true,
      logger: false,
    }),
  );
  // No schema here has `unevaluatedProperties`, and Ajv's bookkeeping for it throws on some that lack it.
  ajv.opts.unevaluated = false;
  return ajv;
}

const mirror = (document) =>
  start("fixture", [
    "mirror",
    JSON.stringify({ openapi: "3.1.0", info: {}, paths: {}, ...document }),
  ]);

/** The runtime's own code, outside a page. */
async function runtimeOf(url) {
  const manifest = await getJson(`${url}/agent/manifest.json`);
  return (name, input) => {
    Object.assign(globalThis, {
      location: new URL(url),
      document: { baseURI: url },
      reportError: assert.ifError,
    });
    const tool = manifest.tools.find((other) => other.name === name);
    return callTool(
      manifest,
      tool,
      input,
      { manifestUrl: "/agent/manifest.json" },
      new AbortController().signal,
    );
  };
}

/** Serves tools with random schemas, and gives `check` each with its own validator and some inputs. */
async function withTools(random, check) {
  const schemas = { Plain: random.schema(2, []), Tree: random.schema(3, ["Plain"], ["Tree"]) };
  const bodies = random.times(15, 15, () => ({
    type: "object",
    properties: { value: random.schema(3, ["Plain", "Tree"]) },
    required: random.some(["value"]),
  }));
  const paths = bodies.map((schema, index) => {
    const content = { "application/json": { schema } };
    const operation = {
      operationId: `t${index}`,
      summary: "Mirror.",
      requestBody: { required: true, content },
    };
    return [`/${index}`, { [random.pick(["post", "patch"])]: operation }];
  });
  const { url, stop } = await mirror({ paths: Object.fromEntries(paths), components: { schemas } });
  try {
    const ajv = validator();
    const { tools } = (await rpc(`${url}/mcp`, "tools/list", {}, { version: MODERN })).result;
    for (const [index, body] of bodies.entries()) {
      const original = JSON.stringify({ ...body, $defs: schemas }).replaceAll(
        "#/components/schemas/",
        "#/$defs/",
      );
      const inputs = new Set(
        random.times(25, 25, () =>
          JSON.stringify({ value: random.value(body.properties.value, schemas) }),
        ),
      );
      const tool = tools.find(({ name }) => name === `t${index}`);
      await check({
        url,
        ajv,
        tool,
        original,
        isValid: ajv.compile(JSON.parse(original)),
        inputs: [...inputs].map((json) => JSON.parse(json)),
      });
    }
  } finally {
    await stop();
  }
}

test("schemas: what is served is valid, and takes what the original took", async (t) => {
  let taken = 0;
  await forCases(t, 15, (random) =>
    withTools(random, ({ ajv, tool, original, isValid, inputs }) => {
      const takes = ajv.compile(tool.inputSchema);
      for (const input of inputs.filter((one) => isValid(one))) {
        assert.ok(
          takes(input),
          `${JSON.stringify(input)}\nfits ${original}\nbut not ${JSON.stringify(tool.inputSchema)}`,
        );
        taken += 1;
      }
    }),
  );
  assert.ok(taken > 1000, `${taken}`);
});

test("coercion: valid input is never changed, and is refused only for a key that its object does not list", async (t) => {
  let repaired = 0;
  await forCases(t, 8, (random) =>
    withTools(random, async ({ url, tool, original, isValid, inputs }) => {
      for (const input of inputs) {
        const [json, sent] = [
          JSON.stringify(input),
          textOf((await call(`${url}/mcp`, tool.name, input)).result),
        ];
        if (sent.startsWith("Unknown key")) continue;
        assert.ok(sent === json || !isValid(input), `${json} became ${sent} for ${original}`);
        repaired += Number(sent !== json && sent.startsWith("{"));
      }
    }),
  );
  assert.ok(repaired > 20, `${repaired}`);
});

test("bodies: the real extractors read back multipart and nested queries, from both surfaces", async (t) => {
  const [nested, ...apps] = await Promise.all(
    [mirror({}), ...FRAMEWORKS.map((framework) => fixture(framework))].map(async (starting) => {
      const { url } = await during(t, starting);
      return [
        async (name, input) => (await call(`${url}/mcp`, name, input)).result,
        await runtimeOf(url),
      ];
    }),
  );
  await forCases(t, 100, async (random) => {
    const key = () => `k${random.text()}`.replaceAll(/[[\]]/g, "");
    const branch = (depth) => ({
      text: random.text(),
      list: random.times(0, 12, random.text),
      map: Object.fromEntries(random.times(0, 2, () => [key(), random.text()])),
      children: random.times(0, depth, () => branch(depth - 1)),
    });
    const tree = branch(2);
    for (const send of nested) {
      const result = await send("nested", tree);
      assert.deepEqual(result.isError ? textOf(result) : jsonOf(result), tree);
    }

    // Axum's parser drops a byte order mark at the start of a text.
    const [caption, name] = [random.text().replace(/^\ufeff+/, ""), `n${random.text()}`];
    const content = Buffer.concat(
      random.times(0, 4, () =>
        Buffer.from(random.pick([random.text(), "\r\n--", [random.below(256)]])),
      ),
    );
    // Browsers write these in the same way, and no parser takes that back.
    const escaped = name.replaceAll(/["\\\p{Cc}]/gu, encodeURIComponent);
    for (const send of apps.flat()) {
      const result = await send("upload", {
        caption,
        file: { name, type: "image/png", base64: content.toString("base64") },
      });
      assert.deepEqual(result.isError ? textOf(result) : jsonOf(result), {
        caption,
        name: escaped,
        type: "image/png",
        hex: content.toString("hex"),
      });
    }
  });
});
