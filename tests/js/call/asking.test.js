// Confirmation, and handlers that ask.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { execute, launch } from "../support/browser.js";
import { MODERN, call, connectModern, jsonOf, rpc, textOf } from "../support/mcp.js";
import { FRAMEWORKS, ROOT, during, fixture, getJson } from "../support/servers.js";

const STATE_SECRET = "0123456789abcdef".repeat(2);
const capabilities = { elicitation: {} };
const delivery = { street: "é 1", count: 2, size: "large", extras: ["small"], gift: true };
const ordered =
  'a b Some("x\\ny") Delivery { street: "é 1", count: 2, size: Large, extras: Some([Small]), gift: true } true';
const order = { item: "a b", remark: "x\ny" };
const confirmation = 'Order a b?\n\nOrder an item.\nitem: "a b"\nremark: "x\\ny"';

/** Makes a call as a client that can be asked. */
const asking = (server, params, token = "ada") =>
  rpc(
    `${server.url}/mcp`,
    "tools/call",
    { name: "wipe", ...params },
    { version: MODERN, capabilities, headers: { authorization: `Bearer ${token}` } },
  );
const answer = ({ result: { inputRequests, requestState } }, action = "accept") => ({
  requestState,
  inputResponses: { [Object.keys(inputRequests)[0]]: { action, content: { confirm: true } } },
});
const wipes = async (server) =>
  (await getJson(`${server.url}/wipes`, { authorization: "Bearer ada" })).wipes;

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

for (const framework of FRAMEWORKS) {
  describe(framework, () => {
    const started = (t, profile, env) => during(t, fixture(framework, profile, { env }));

    test("the route runs only on a yes, with the state of that very question", async (t) => {
      const server = await started(t);
      const asked = await asking(server);
      const yes = answer(asked);
      const fresh = async (action) => answer(await asking(server), action);
      assert.deepEqual(
        [asked.result.resultType, Object.values(asked.result.inputRequests)[0].params.message],
        ["input_required", "Allow this call?\n\nWipe everything."],
      );
      for (const action of ["decline", "cancel"])
        assert.match(textOf((await asking(server, await fresh(action))).result), /did not confirm/);
      for (const partial of [
        { inputResponses: yes.inputResponses },
        { requestState: (await fresh()).requestState },
      ]) {
        assert.equal((await asking(server, partial)).result.resultType, "input_required");
      }
      const forOrder = answer(await asking(server, { name: "order", arguments: order }));
      const refusals = [
        asking(server, {
          ...yes,
          requestState: yes.requestState.replace(/^./, (first) => (first === "A" ? "B" : "A")),
        }),
        asking(server, { ...yes, requestState: "" }),
        asking(server, yes, "eve"),
        asking(server, forOrder),
        asking(server, { ...forOrder, name: "order", arguments: { ...order, item: "c" } }),
      ];
      for (const { error } of await Promise.all(refusals))
        assert.deepEqual([error.code, /altered/.test(error.message)], [-32_602, true]);
      assert.ok(
        (
          await asking(server, {
            ...forOrder,
            name: "order",
            arguments: { remark: order.remark, item: order.item },
          })
        ).result.inputRequests.delivery,
      );
      assert.equal(await wipes(server), 0);
      const results = (await Promise.all([1, 2, 3, 4, 5].map(() => asking(server, yes)))).map(
        ({ result }) => textOf(result),
      );
      assert.deepEqual(
        [results.filter((text) => /may already have run/.test(text)).length, await wipes(server)],
        [4, 1],
      );
    });

    test("an answer goes to any replica with the secret, for a time", async (t) => {
      const others = [
        { STATE_SECRET },
        { STATE_SECRET, ANSWER_TIMEOUT: "1" },
        { STATE_SECRET: `${STATE_SECRET}!` },
      ];
      const [one, hasty, stranger] = await Promise.all(
        others.map((env) => started(t, undefined, env)),
      );
      const [yes, late] = [answer(await asking(one)), answer(await asking(hasty))];
      await sleep(20);
      assert.deepEqual(jsonOf((await asking(hasty, yes)).result), { wiped: true });
      assert.match((await asking(one, late)).error.message, /too late/);
      assert.match((await asking(stranger, yes)).error.message, /the same `state_secret`/);
    });

    test("a principal outlives its token, and confirmation holds through a search", async (t) => {
      const server = await started(t, "search");
      const relayed = { name: "call_tool", arguments: { name: "wipe" } };
      const yes = answer(await asking(server, relayed, "ada#1"));
      assert.ok((await asking(server, { ...relayed, ...yes }, "eve#1")).error);
      assert.deepEqual(
        [
          await wipes(server),
          jsonOf((await asking(server, { ...relayed, ...yes }, "ada#2")).result),
        ],
        [0, { wiped: true }],
      );
    });

    test("a provider waives confirmation for one caller", async (t) => {
      const server = await started(t, "auth");
      assert.deepEqual(jsonOf((await asking(server, {}, "robot")).result), { wiped: true });
      assert.deepEqual(
        [(await asking(server)).result.resultType, await wipes(server)],
        ["input_required", 1],
      );
    });

    test("a client that cannot be asked is told so, unless the app relies on its host", async (t) => {
      const [server, relying] = await Promise.all([
        started(t),
        started(t, undefined, { RELY_ON_HOST: "1" }),
      ]);
      const [older, newer] = await Promise.all(
        [undefined, MODERN].map((version) => call(`${server.url}/mcp`, "wipe", {}, { version })),
      );
      assert.deepEqual(
        [older.result.isError, /cannot be asked/.test(textOf(older.result)), await wipes(server)],
        [true, true, 0],
      );
      assert.deepEqual(
        [newer.status, newer.error.code, newer.error.data],
        [400, -32_021, { requiredCapabilities: { elicitation: {} } }],
      );
      assert.deepEqual(jsonOf((await call(`${relying.url}/mcp`, "wipe", {})).result), {
        wiped: true,
      });
      assert.equal((await asking(relying)).result.resultType, "input_required");
      assert.match(
        textOf((await call(`${relying.url}/mcp`, "order", order)).result),
        /cannot be asked for it: How should it come\?/,
      );
      const plain = await fetch(`${server.url}/orders/a`, {
        method: "POST",
        body: "{}",
        headers: { "content-type": "application/json" },
      });
      assert.deepEqual(
        [plain.status, /needs an answer from the user.*How should/.test(await plain.text())],
        [428, true],
      );
    });

    test("the official clients confirm, fill in a form and open a URL", async (t) => {
      const [{ url }, asked, contents] = [
        await started(t),
        [],
        [{ confirm: true }, { ...delivery, count: "two" }, delivery],
      ];
      const client = await during(
        t,
        connectModern(`${url}/mcp`, {
          elicit: (params) => (asked.push(params), { action: "accept", content: contents.shift() }),
        }),
      );
      assert.equal(
        textOf(await client.callTool({ name: "order", arguments: order })),
        `${ordered} 4`,
      );
      assert.deepEqual(
        [asked[0].message, asked[1].requestedSchema.required, asked[3].url],
        [confirmation, ["count", "gift", "size", "street"], "https://pay.example/7"],
      );
      assert.deepEqual(Object.keys(asked[1].requestedSchema.properties), Object.keys(delivery));
      assert.match(asked[2].message, /did not fit.*two/);
      const python = [
        resolve(import.meta.dirname, "../support/client.py"),
        `${url}/mcp`,
        "wipe",
        "{}",
      ];
      await promisify(execFile)(resolve(ROOT, "target/tools/python/bin/python"), python);
      assert.equal(await wipes({ url }), 1);
    });

    /** Opens a page of the app's own, which has registered the tools. */
    async function opened(t, server, replies) {
      const page = await during(t, browser.newPage());
      await page.goto(`${server.url}/blank`);
      await page.evaluate(async (answers) => {
        const { registerWebMCP } = await import("/agent/runtime.js");
        globalThis.asked = [];
        await registerWebMCP({
          ask: answers && (({ message }) => (globalThis.asked.push(message), answers.shift())),
        }).ready;
      }, replies);
      return page;
    }

    test("in the browser a dialog asks, by keyboard, and Enter alone is no yes", async (t) => {
      const server = await started(t);
      const page = await opened(t, server);
      const dialog = page.getByRole("dialog", { name: "A question from Wipe everything." });
      assert.deepEqual(
        await page.evaluate(() =>
          performance.getEntriesByType("resource").filter(({ name }) => /dialog|ask/.test(name)),
        ),
        [],
      );
      for (const [keys, expected] of [
        [["Enter"], 0],
        [["Escape"], 0],
        [["Tab", "Enter"], 1],
      ]) {
        const calling = execute(page, "wipe");
        await dialog.waitFor();
        for (const key of keys) await page.keyboard.press(key);
        assert.deepEqual(
          [(await calling).isError ?? false, await wipes(server), await dialog.count()],
          [expected === 0, expected, 0],
        );
      }

      const calling = execute(page, "order", order);
      assert.equal(
        await page.getByRole("dialog").getByRole("paragraph").textContent(),
        confirmation,
      );
      await page.getByRole("button", { name: "Allow" }).click();
      await page.getByLabel("street").fill(delivery.street);
      await page.getByLabel("count").fill("2");
      await page.getByLabel("size").selectOption("large");
      await page.getByLabel("extras").selectOption(["small"]);
      await page.getByLabel("gift").check();
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/dialog.png` });
      await page.getByRole("button", { name: "Send" }).click();
      await page.getByRole("link", { name: "https://pay.example/7" }).waitFor();
      await page.getByRole("button", { name: "Continue" }).click();
      assert.equal(textOf(await calling), `${ordered} 3`);
    });

    test("a double click answers only the question that was read", async (t) => {
      const server = await started(t);
      const page = await opened(t, server);
      const calls = [execute(page, "wipe"), execute(page, "wipe")];
      const allow = page.getByRole("button", { name: "Allow" });
      await allow.click({ trial: true });
      const { x, y } = await allow.boundingBox();
      await page.mouse.click(x + 5, y + 5, { clickCount: 2, delay: 50 });
      await Promise.race(calls);
      await page.getByRole("button", { name: "Decline" }).click();
      const refused = (await Promise.all(calls)).filter(({ isError }) => isError);
      assert.deepEqual([refused.length, await wipes(server)], [1, 1]);
    });

    test("a page's hook asks in the dialog's place", async (t) => {
      const page = await opened(t, await started(t), [{ action: "accept" }, { action: "decline" }]);
      assert.equal(textOf(await execute(page, "order", order)), "No order.");
      assert.deepEqual(await page.evaluate(() => globalThis.asked), [
        confirmation,
        "How should it come?",
      ]);
    });

    test("a page's headers fit nginx's limit, or the call is refused", async (t) => {
      const server = await started(t);
      const yes = { action: "accept" };
      const answering = (length) => [
        yes,
        { ...yes, content: { ...delivery, street: "路".repeat(length) } },
        yes,
      ];
      const page = await opened(t, server, [...answering(1500), ...answering(3000)]);
      const lengths = [];
      page.on("request", (request) =>
        lengths.push(...Object.values(request.headers()).map(({ length }) => length)),
      );
      assert.match(textOf(await execute(page, "order", order)), /"路{1500}"/);
      assert.match(textOf(await execute(page, "order", order)), /a shorter answer/);
      const selecting = (length) => ({
        count: 1,
        fields: [
          "next",
          ...Array.from({ length: 99 }, (_, index) => `${index}`.padEnd(length, "_")),
        ],
      });
      assert.doesNotMatch(
        textOf(await execute(page, "list_records", selecting(50))),
        /fewer paths/,
      );
      assert.match(textOf(await execute(page, "list_records", selecting(90))), /fewer paths/);
      assert.ok(Math.max(...lengths) <= 8000);
    });

    test("a page's state holds once, for its own request and user, whatever the cookies are", async (t) => {
      const { url } = await started(t, "auth");
      const headers = {
        "content-type": "application/json",
        "webmcp-tool": "order",
        "webmcp-result": "1",
        authorization: "Bearer ada#1",
      };
      const post = async (body, more) =>
        (
          await fetch(`${url}/orders/a`, { method: "POST", body, headers: { ...headers, ...more } })
        ).json();
      const { requestState } = await post("{}", { cookie: "session=1" });
      const answers = {
        "webmcp-answers": `${btoa(JSON.stringify({ delivery: { action: "cancel" } }))} ${requestState}`,
      };
      assert.match(textOf(await post('{"remark":"a"}', answers)), /altered/);
      assert.match(
        textOf(await post("{}", { ...answers, authorization: "Bearer eve" })),
        /altered/,
      );
      assert.equal(
        textOf(
          await post("{}", {
            ...answers,
            authorization: "Bearer ada#2",
            cookie: "session=2; seen=1",
          }),
        ),
        "No order.",
      );
      assert.match(textOf(await post("{}", answers)), /may already have run/);
    });
  });
}
