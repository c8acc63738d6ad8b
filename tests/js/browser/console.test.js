// The console, used as a person would.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { after, before, test } from "node:test";
import { execute, launch, openConsole } from "../support/browser.js";
import { during, fixture, getJson, until } from "../support/servers.js";

const CALLERS = ["MCP client", "browser's agent"];
const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };
const BIG = "18446744073709551615";

let browser, server;
before(async () => ([browser, server] = await Promise.all([launch(), fixture("axum")])));
after(() => Promise.all([browser.close(), server.stop()]));

/** Opens the console on a tool. Any fault of the page fails the test. */
async function open(t, name, options, url = `${server.url}/agent`) {
  const page = await during(t, openConsole(browser, `${url}#${name}`, options));
  const errors = [];
  page.setDefaultTimeout(20_000);
  page
    .on("pageerror", (error) => errors.push(error))
    .on("console", (entry) => /Security Policy/.test(entry.text()) && errors.push(entry.text()));
  t.after(() => assert.deepEqual(errors, []));
  return page;
}
const control = (within, name) => within.getByLabel(name, { exact: true });
const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const choose = (page, name) =>
  page
    .locator("#tools button", { has: page.getByText(name, { exact: true }) })
    .last()
    .click();
const compact = (json) => json.replaceAll(/\n */g, "").replaceAll('": ', '":');

/** Runs a command as if it were pasted into a shell, and gives its output, even if it fails. */
const paste = (command, env) =>
  new Promise((done) => {
    const options = { env: { PATH: process.env.PATH, ...env } };
    execFile("sh", options, (_, stdout, stderr) => done(stdout + stderr)).stdin.end(command);
  });

async function shown(page) {
  await page.locator("output :is(.succeeded, .failed, .declined)").waitFor();
  return page.locator("output :is(pre, .note)").last().textContent();
}
async function run(page) {
  await press(page, "Run");
  return shown(page);
}
async function copied(page, name) {
  await press(page, name);
  await page.getByText("Copied").waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

test("a form tells absent, null and empty apart, and marks what is missing, in a browser without WebMCP", async (t) => {
  const page = await openConsole(
    await during(t, launch(["--disable-features=WebMCP"])),
    `${server.url}/agent#create_item`,
  );
  assert.match(
    await page.locator(".surfaces").innerText(),
    /WebMCP is off.*enable-webmcp-testing/s,
  );
  assert.match(
    await page.locator("main").textContent(),
    /POST\/items.*Create an item\..*untrusted content.*quantityrequired · at least 0/s,
  );
  await control(page, "price").fill("1,5");
  await press(page, "Run");
  assert.deepEqual(await page.locator(".field .fault:visible").allTextContents(), [
    "This is required.",
    "Enter a number, such as 12 or 1.5.",
    "This is required.",
  ]);
  assert.equal(await page.locator("output").textContent(), "");

  for (const [name, value] of Object.entries({ name: "<b>x</b>\ny", price: " .5", quantity: "02" }))
    await control(page, name).fill(value);
  for (const tag of ["a", "gone", ""]) {
    await press(page, "Add to tags");
    await page.keyboard.type(tag);
  }
  await page.getByRole("button", { name: "Remove from tags" }).nth(1).click();
  assert.deepEqual(JSON.parse(await run(page)), {
    name: "<b>x</b>\ny",
    price: 0.5,
    quantity: 2,
    tags: ["a", ""],
    note: null,
  });
  assert.equal(await page.locator("main b").count(), 0);

  await choose(page, "patch_task");
  await control(page, "id").fill("1");
  for (const [kind, sent] of [
    ["null", /"due":null/],
    ["text", /"due":""/],
    ["absent", /^(?!.*due)/],
  ]) {
    await control(page, "Kind of due").selectOption(kind);
    assert.match(compact(await run(page)), sent);
  }
});

test("forms take variants, tuples, any value, recursive types and files", async (t) => {
  const page = await open(t, "echo_shapes");
  for (const [name, kind] of Object.entries({
    priority: '"high"',
    outline: "square",
    anything: "group",
    title: "false",
  }))
    await control(page, name).selectOption(kind);
  await press(page, "Add to anything");
  await page.keyboard.type("__proto__");
  const texts = { side: "3", ipAddress: "::1", $ref: "r", definitions: "1", format: "f" };
  for (const [name, value] of Object.entries(texts)) await control(page, name).fill(value);
  for (const index of [0, 1]) await control(page, "Item of point").nth(index).fill("7");
  assert.match(
    await page.locator(".field", { hasText: /^page/ }).textContent(),
    /at most 255 · default 0/,
  );
  const { priority, outline, anything, point, keywords } = JSON.parse(await run(page));
  assert.deepEqual(
    [priority, outline, Object.entries(anything), point, keywords.title],
    ["high", { kind: "square", side: 3 }, [["__proto__", ""]], [7, "7"], false],
  );

  await choose(page, "add_tree");
  await control(page, "id").fill("1");
  for (const depth of [0, 1, 2]) {
    const lists = page.getByRole("button", { name: "Add to children" });
    assert.equal(await lists.count(), depth + 1);
    if (depth < 2) await lists.first().click();
  }
  for (const [index, name] of ["root", "branch", "leaf"].entries())
    await control(page, "name").nth(index).fill(name);
  assert.deepEqual(JSON.parse(await run(page)).tree, {
    name: "root",
    children: [{ name: "branch", children: [{ name: "leaf", children: [] }] }],
  });

  await choose(page, "upload");
  await control(page, "caption").fill("c");
  await control(page, "file").setInputFiles({
    name: "é.bin",
    mimeType: "application/x-test",
    buffer: Buffer.from([0, 255, 13]),
  });
  await until(async () => (await press(page, "Run"), page.locator("output strong").count()));
  assert.match(
    compact(await shown(page)),
    /é\.bin.*application\/x-test|application\/x-test.*é\.bin/,
  );
});

test("every tool has a form, and whatever goes into one from raw JSON comes out the same", async (t) => {
  const page = await open(t, "get_row");
  const values = [
    BIG,
    "1.0",
    "-0",
    "1e400",
    '""',
    '"a\\r\\nb"',
    '"5"',
    "null",
    "true",
    "[]",
    `[null,[${BIG}],"x"]`,
    "{}",
    '{"__proto__":{"kind":"circle"}}',
    '{"kind":"square","more":1.50}',
    '{"base64":"AA==","name":"n"}',
  ];
  const changed = await page.evaluate(async (all) => {
    const [{ schemaForm }, { parse }] = await Promise.all(
      ["form", "json"].map((name) => import(`/agent/console/${name}.js`)),
    );
    const { tools } = await (await fetch("/agent/manifest.json")).json();
    return tools.flatMap(({ name, inputSchema }) => {
      const keys = [...Object.keys(inputSchema.properties ?? {}), "unknown"];
      return all.flatMap((json) => {
        const read = schemaForm(
          inputSchema,
          Object.fromEntries(keys.map((key) => [key, parse(json)])),
        ).read(false);
        return keys
          .filter((key) => JSON.stringify(read[key]) !== json)
          .map((key) => `${name}.${key}: ${json} became ${JSON.stringify(read[key])}`);
      });
    });
  }, values);
  assert.deepEqual(changed, []);

  await page.getByLabel("Raw JSON").check();
  await page.getByLabel("Arguments as JSON").fill('{"id": ');
  await page.getByLabel("Raw JSON").click();
  assert.match(await page.locator("form > .fault").textContent(), /JSON/);
  await page.getByLabel("Arguments as JSON").fill(`{"id": ${BIG}}`);
  await page.getByLabel("Raw JSON").uncheck();
  assert.equal(await control(page, "id").inputValue(), BIG);
  for (const caller of CALLERS) {
    await page.getByLabel("Call as").selectOption(caller);
    assert.equal(await run(page), `{\n  "id": ${BIG}\n}`);
  }
  await page.locator("output .fold").first().click();
  assert.equal(await page.locator("output pre").first().innerText(), "{}");
});

test("a call shows its progress, outlives a switch of tools, can be cancelled, and is in the history once", async (t) => {
  const page = await open(t, "count_slowly");
  await control(page, "steps").fill("1");
  await control(page, "ms").fill("0");
  await page.getByRole("button", { name: "Run" }).dblclick({ delay: 150 });
  assert.deepEqual(
    [compact(await shown(page)), await page.locator("#calls > li").count()],
    ['{"counted":1}', 1],
  );
  assert.match(await page.locator("output strong").textContent(), /^Result · \d+ bytes · \d+ ms$/);

  await control(page, "steps").fill("9000");
  await control(page, "ms").fill("20");
  await press(page, "Run");
  await page
    .locator("output")
    .getByText(/\d+ of 9000/)
    .waitFor();
  assert.equal(await page.locator("output pre").count(), 0);
  await choose(page, "get_row");
  await choose(page, "count_slowly");
  assert.equal(await control(page, "steps").inputValue(), "9000");
  await press(page, "Cancel");
  assert.match(await shown(page), /was cancelled/);

  await choose(page, "get_row");
  const first = page.locator("#calls > li").last();
  await first.locator("summary").click();
  await press(first, "Repeat");
  assert.deepEqual(
    [compact(await shown(page)), await control(page, "steps").inputValue()],
    ['{"counted":1}', "1"],
  );
});

test("questions, images, resources and prompts can be tried", async (t) => {
  const page = await open(t, "wipe");
  for (const caller of CALLERS) {
    await page.getByLabel("Call as").selectOption(caller);
    for (const [answer, more] of [
      ["Decline", 0],
      ["Allow", 1],
    ]) {
      const { wipes } = await getJson(`${server.url}/wipes`);
      await press(page, "Run");
      await press(page.getByRole("dialog"), answer);
      await shown(page);
      assert.deepEqual(await getJson(`${server.url}/wipes`), { wipes: wipes + more });
    }
  }
  await choose(page, "report");
  assert.equal(await run(page), "a,b");
  assert.equal(await page.locator("output img").getAttribute("alt"), "An image, image/png");

  await choose(page, "get_note");
  await control(page, "org").fill("é");
  await control(page, "id").fill("a/b");
  assert.deepEqual(
    [JSON.parse(await run(page)), await page.locator("main .badge").textContent()],
    [{ org: "é", id: "a/b" }, "resource"],
  );
  await choose(page, "plan_trip");
  await control(page, "city").fill("Oslo");
  await run(page);
  assert.match(
    await page.locator("output").textContent(),
    /userPlan None days in Oslo.*assistantGladly/,
  );
});

test("a copied curl command makes the same call", async (t) => {
  const { url } = await during(t, fixture("actix", "auth"));
  const page = await open(t, "upload", CLIPBOARD, `${url}/agent`);
  await page.getByLabel("Bearer token").fill("secret");
  await page.keyboard.press("Enter");
  const caption = "it's $(echo no) `x` !\\ é";
  const inputs = {
    upload: { caption, file: { name: "a", base64: "AP8N".repeat(50_000) } },
    sign_guestbook: { text: caption },
    create_item: { name: caption, price: 1, quantity: 1, tags: [] },
  };
  for (const [name, input] of Object.entries(inputs)) {
    await choose(page, name);
    await page.getByLabel("Raw JSON").check();
    await page.getByLabel("Arguments as JSON").fill(JSON.stringify(input));
    for (const caller of CALLERS) {
      await page.getByLabel("Call as").selectOption(caller);
      const expected = JSON.parse(await run(page));
      const command = await copied(page, "Copy as curl");
      const printed = JSON.parse(await paste(command, { TOKEN: "secret" }));
      assert.deepEqual(JSON.parse((printed.result ?? printed).content[0].text), expected);
      assert.doesNotMatch(command, /secret/);
    }
  }
});

test("it works by keyboard, and on a phone the result is in sight", async (t) => {
  const page = await open(t, "", { viewport: { width: 375, height: 667 } }, `${server.url}/agent/`);
  page.on("request", (sent) => assert.ok(sent.url().startsWith(server.url)));
  await page.getByLabel("Filter tools").fill("GET /rows/");
  assert.match(await page.locator("#found").textContent(), /^1 of \d+$/);
  for (const key of ["Tab", "Enter", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type(`${BIG}\n`);
  assert.equal(compact(await shown(page)), `{"id":${BIG}}`);
  const { y, height } = await page.locator("output pre").boundingBox();
  assert.ok(y > 0 && y + height <= 667, `${y}`);
  await page.getByLabel("Filter tools").clear();
  await choose(page, "echo_shapes");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
});

test("a refusal says what is wrong, and a token stays in memory", async (t) => {
  const { url } = await during(t, fixture("actix", "auth"));
  const page = await open(t, "get_note", CLIPBOARD, `${url}/agent?org=%3Ci%3Eacme`);
  const told = (text) => page.getByRole("alert").getByText(text).waitFor();
  await told("No token was sent.");
  await press(page, "Add header");
  for (const [name, value, cause] of [
    ["Authorization", "Basic x", "did not accept the token"],
    ["Cookie", "a=b", "does not let a page set `Cookie`"],
    ["X-Key", "é", "printable ASCII"],
  ]) {
    await page.getByLabel("Header name").fill(name);
    await page.getByLabel("Header value").fill(value);
    await page.keyboard.press("Enter");
    await told(cause);
  }
  await page.getByLabel("Header name").fill("X-Trace:");
  await page.getByLabel("Header value").fill("secret trace");
  await page.getByLabel("Bearer token").fill(" Bearer secret ");
  await page.keyboard.press("Enter");
  await control(page, "id").fill("1");
  assert.deepEqual(JSON.parse(await run(page)), { org: "<i>acme", id: "1" });
  assert.equal((await execute(page, "whoami")).content[0].text, "secret");
  assert.equal(await page.locator("main i").count(), 0);
  await choose(page, "respond");
  await control(page, "kind").fill("scope");
  assert.match(await run(page), /too little scope/);

  const endpoint = `${url}/mcp?org=%3Ci%3Eacme`;
  const configs = {};
  for (const host of await page.locator("#host option").allTextContents()) {
    await control(page, "Host").selectOption(host);
    configs[host] = await page.locator("#mcp-config").textContent();
  }
  for (const [host, command] of [
    ["Claude Code", "claude mcp add"],
    ["Gemini CLI", "gemini mcp add --scope user"],
    ["Copilot CLI", "copilot mcp add"],
  ]) {
    assert.equal(
      configs[host],
      `# Set TOKEN and X_TRACE to what you entered in the console.\n${command} --transport http fixture '${endpoint}' --header "Authorization: Bearer $TOKEN" --header "X-Trace: $X_TRACE"`,
    );
  }
  assert.match(
    configs.Codex,
    /\[mcp_servers\.fixture\].*bearer_token_env_var = "TOKEN".*"X-Trace" = "X_TRACE"/s,
  );
  const clipboard = await copied(page, "Copy config");
  assert.equal(JSON.parse(clipboard).mcpServers.fixture.url, endpoint);
  assert.doesNotMatch(
    clipboard +
      (await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, location.href]))),
    /secret/,
  );
});

test("Enter runs a call from a text field only, and Shift+Enter adds a visible line", async (t) => {
  const page = await open(t, "sign_guestbook");
  const text = control(page, "text");
  assert.match(await text.getAttribute("placeholder"), /^text/);
  await text.pressSequentially("Bolt\n");
  assert.equal(JSON.parse(await shown(page)).text, "Bolt");
  await text.press("Shift+Enter");
  await page.getByText("2 lines, of which the last is empty").waitFor();
  await page.getByLabel("Raw JSON").press("Enter");
  assert.equal(JSON.parse(await run(page)).text, "Bolt\n");
  assert.equal(await page.locator("#calls > li").count(), 2);

  await text.clear();
  await press(page, "Run");
  await page.getByText("This is required.").waitFor();
  assert.equal(await page.locator("output").textContent(), "");
  await page.keyboard.press("Escape");
  await page.keyboard.type("get_row\n");
  assert.equal(await control(page, "id").getAttribute("placeholder"), "integer");
});

test("a copied command keeps a selection, and says how it differs", async (t) => {
  const page = await open(t, "wipe", CLIPBOARD);
  await page.getByLabel("Call as").selectOption("browser's agent");
  for (const answer of ["Decline", "Allow"]) {
    await press(page, "Run");
    await press(page.getByRole("dialog"), answer);
    await shown(page);
    assert.equal(await page.getByText("Copy as curl").count(), answer === "Allow" ? 1 : 0);
  }
  assert.match(await copied(page, "Copy as curl"), /^# .*runs it without asking/);

  await choose(page, "list_records");
  await page.getByLabel("Call as").selectOption("browser's agent");
  await page.getByLabel("Raw JSON").check();
  await page.getByLabel("Arguments as JSON").fill('{"count": 1, "fields": ["items.id"]}');
  const selected = { items: [{ id: 0 }] };
  assert.deepEqual(JSON.parse(await run(page)), selected);
  assert.deepEqual(
    JSON.parse(JSON.parse(await paste(await copied(page, "Copy as curl"))).content[0].text),
    selected,
  );
});

test("in an app with cookies and scopes, the console shows the scope and curl takes the cookie", async (t) => {
  const { url } = await during(t, fixture("axum", "sign-in", { env: { TENANTS: "1" } }));
  const page = await open(t, "", CLIPBOARD);
  await page.goto(`${url}/login?name=ann&back=/acme/agent%23whoami`);
  await page.getByText("scope: read").waitFor();
  await page.getByLabel("Call as").selectOption("browser's agent");
  await run(page);
  const command = await copied(page, "Copy as curl");
  assert.match(command, /^# Set COOKIE/);
  const { name, value } = (await page.context().cookies()).find((cookie) => cookie.name === "id");
  assert.match(await paste(command, { COOKIE: `${name}=${value}` }), /user\\":\\"ann/);
  assert.match(await paste(command), /HTTP 3/);
});

test("a call can be repeated while another runs, and the history names its caller", async (t) => {
  const page = await open(t, "count_slowly");
  await control(page, "steps").fill("1");
  await control(page, "ms").fill("9");
  await run(page);
  await control(page, "steps").fill("9000");
  await press(page, "Run");
  await page.locator("#calls summary", { hasText: "as the MCP client" }).click();
  await press(page, "Repeat");
  assert.equal(compact(await shown(page)), '{"counted":1}');
  await press(page, "Cancel");
  await page.getByText("The call was cancelled").waitFor();
});

test("keys keep their order, and a form follows a changed schema", async (t) => {
  const page = await open(t, "get_row");
  const text = '{"10":1,"9":{"a\\":":"b\\":"}}';
  const drawn = await page.evaluate(
    async (json) => (await import("/agent/console/json.js")).textView(json).textContent,
    text,
  );
  assert.equal(compact(drawn), text);

  await control(page, "id").fill("no number");
  const manifest = await getJson(`${server.url}/agent/manifest.json`);
  manifest.tools.find(({ name }) => name === "get_row").inputSchema.properties.added = {
    type: "string",
  };
  await page.route("**/manifest.json", (route) => route.fulfill({ json: manifest }));
  await press(page, "Reload tools");
  await control(page, "added").waitFor();
});

test("the config has the newest token, and two tokens are refused", async (t) => {
  const page = await open(t, "get_row", CLIPBOARD);
  await page.getByLabel("Bearer token").fill("secret");
  assert.match(await copied(page, "Copy config"), /Bearer \$TOKEN/);
  await press(page, "Add header");
  await page.getByLabel("Header name").fill("authorization");
  await page.getByLabel("Header value").fill("Basic x");
  await control(page, "id").fill("1");
  await press(page, "Run");
  await page.locator("form > .fault", { hasText: "both given" }).waitFor();
});

test("a server that refuses, hangs or has stopped is described as such", async (t) => {
  const own = await during(t, fixture("axum"));
  const page = await open(t, "respond", {}, `${own.url}/agent`);
  await control(page, "kind").fill("scope");
  assert.equal((await run(page)).split("HTTP 403").length, 2);
  await page.route("**/manifest.json", () => {});
  await press(page, "Reload tools");
  await page.getByText("has not answered yet").waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await own.stop();
  await press(page, "Reload tools");
  await page.getByText("the server cannot be reached").waitFor();
});

test("at 360 px, headers and deep fields fit", async (t) => {
  const page = await open(t, "add_tree", { viewport: { width: 360, height: 640 } });
  await press(page, "Add header");
  for (const _ of [1, 2, 3, 4])
    await page.getByRole("button", { name: "Add to children" }).first().click();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  const { width } = await control(page, "name").first().boundingBox();
  assert.ok(width > 120, `${width}`);
});

test("a question's dialog has a thin border, and marks its required fields", async (t) => {
  const page = await open(t, "order");
  await control(page, "item").fill("a");
  await press(page, "Run");
  await press(page.getByRole("dialog"), "Allow");
  await page.getByRole("dialog").getByLabel("street (required)").waitFor();
  assert.equal(
    await page.getByRole("dialog").evaluate((dialog) => getComputedStyle(dialog).borderTopWidth),
    "1px",
  );
});

test("fields stand in the struct's order, and Repeat and Edit restore the form and the caller", async (t) => {
  const page = await open(t, "create_item");
  const labels = await page.locator(".form .field").allTextContents();
  assert.deepEqual(
    labels.map((text) => /name|price|quantity|tags|note/.exec(text)[0]),
    ["name", "price", "quantity", "tags", "note"],
  );

  await choose(page, "search");
  const state = async () => [
    await control(page, "q").inputValue(),
    await page.getByLabel("Call as").inputValue(),
  ];
  await control(page, "q").fill("first");
  await page.getByLabel("Call as").selectOption(CALLERS[1]);
  await run(page);
  await page.locator("#calls summary").click();
  for (const action of ["Edit", "Repeat"]) {
    await control(page, "q").fill("other");
    await page.getByLabel("Call as").selectOption(CALLERS[0]);
    await press(page, action);
    assert.deepEqual(await state(), ["first", CALLERS[1]]);
  }
});

test("a declined call is no error, and a refused call leaves no old command in the clipboard", async (t) => {
  const page = await open(t, "wipe", CLIPBOARD);
  await press(page, "Run");
  await press(page, "Decline");
  await page.locator("output .declined", { hasText: "Declined" }).waitFor();

  await page.locator("#tools button", { hasText: "get_note" }).first().click();
  await page.evaluate(() => navigator.clipboard.writeText("curl earlier"));
  await control(page, "org").fill("a");
  await control(page, "id").fill("..");
  await page.getByLabel("Call as").selectOption(CALLERS[1]);
  await run(page);
  await press(page, "Copy as curl");
  await page.getByText("Nothing was copied").waitFor();
  await until(async () => (await page.evaluate(() => navigator.clipboard.readText())) === "");
});

test("keep-alives are not shown as progress, and a broken stream has an unknown outcome", async (t) => {
  const own = await during(t, fixture("axum", undefined, { env: { KEEP_ALIVE: "20" } }));
  const page = await open(t, "count_slowly", undefined, `${own.url}/agent`);
  await control(page, "steps").fill("3");
  await control(page, "ms").fill("1000");
  await press(page, "Run");
  const seen = new Set();
  await until(async () =>
    seen.add(await page.locator("output .muted").textContent()).has("2 of 3"),
  );
  assert.deepEqual([...seen].filter(Boolean), ["1 of 3", "2 of 3"]);
  await own.stop();
  assert.match(await shown(page), /outcome is unknown/);
});
