// The runtime in Chromium, against a server that each test scripts.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { execute, launch, toolNames } from "../support/browser.js";
import { textOf } from "../support/mcp.js";
import { ROOT, during, listen, until } from "../support/servers.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

const tool = (kind, name, more) => ({
  kind,
  name,
  description: name,
  inputSchema: { type: "object" },
  annotations: {},
  ...more,
});
const text = (name, staticText = name) => tool("static", name, { staticText });
const client = (name) => tool("client", name, { action: name });
const route = (name, path) => tool("request", name, { route: `POST ${path}` });
const manifest = (tools, more) => ({
  version: 2,
  basePath: "",
  credentials: "omit",
  context: { slug: "demo" },
  tools,
  ...more,
});

/** Answers as the server does. The tool `call_tool` relays, and `shaped` has options that shape its result. */
function prepared(site, request, { tool: name, arguments: input }) {
  site.prepared.push(request);
  if (name === "call_tool") return { relay: { tool: input.name, input: {} } };
  const [method, url] = site.manifest.tools.find((other) => other.name === name).route.split(" ");
  return {
    request: { method, url, headers: [], resultOptions: "1", needsShaping: name === "shaped" },
  };
}

const sendResult = (response, said) =>
  response
    .setHeader("WebMCP-Result", "200")
    .end(JSON.stringify({ content: [{ type: "text", text: said }] }));

/** Opens a page whose `/manifest.json` is `site.manifest`: an object, a status, or a function of the response. */
async function open(t, first, { within = browser, headers } = {}) {
  const site = { manifest: first, requests: [], prepared: [], held: [] };
  const server = createServer(async (request, response) => {
    if (request.url.endsWith(".js")) {
      return response
        .setHeader("content-type", "text/javascript")
        .end(await readFile(resolve(ROOT, "runtime-js/src", `.${request.url}`)));
    }
    if (request.url.startsWith("/page"))
      return response
        .writeHead(200, { "content-type": "text/html", ...headers })
        .end('<link rel="icon" href="data:,">');
    if (request.url === "/prepare.json")
      return response.end(JSON.stringify(prepared(site, request, await json(request))));
    site.requests.push(request);
    if (request.url === "/held") return site.held.push(response);
    if (request.url !== "/manifest.json") return sendResult(response, request.url);
    if (typeof site.manifest === "function") return site.manifest(response);
    return typeof site.manifest === "number"
      ? response.writeHead(site.manifest, { location: "/login" }).end()
      : response.end(JSON.stringify(site.manifest));
  });
  const { url } = await during(t, listen(server));
  const page = await during(t, within.newPage());
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  t.after(() => assert.deepEqual(errors, []));
  await page.goto(`${url}/page`);
  await page.evaluate(async () => Object.assign(globalThis, await import("/runtime.js")));
  const register = () =>
    page.evaluate(() => (globalThis.registration = globalThis.registerWebMCP()).ready);
  const refresh = (next) => {
    site.manifest = next;
    return page.evaluate(() => globalThis.registration.refresh());
  };
  return { site, page, url, register, refresh };
}

test("a client handler's answer becomes a result, whatever it is", async (t) => {
  const { page } = await open(
    t,
    manifest(
      ["text", "envelope", "value", "nothing", "throws", "cyclic", "toString", "context"].map(
        client,
      ),
    ),
  );
  await page.evaluate(() => {
    const handlers = {
      text: ({ name }) => `hello ${name}`,
      envelope: () => ({ content: [{ type: "text", text: "mine" }], isError: true }),
      value: async () => ({ content: ["a"] }),
      nothing() {},
      throws: () => Promise.reject(new Error("no luck")),
      cyclic: () => globalThis,
      context: (_, call) => [call.context.slug, call.tool.name, call.signal.aborted],
    };
    return globalThis.registerWebMCP({ handlers }).ready;
  });
  assert.deepEqual(await execute(page, "text", { name: "Ada" }), {
    content: [{ type: "text", text: "hello Ada" }],
  });
  assert.deepEqual(await execute(page, "envelope"), {
    content: [{ type: "text", text: "mine" }],
    isError: true,
  });
  assert.equal(textOf(await execute(page, "value")), '{"content":["a"]}');
  assert.equal(textOf(await execute(page, "context")), '["demo","context",false]');
  for (const [name, cause] of [
    ["nothing", /no result/],
    ["throws", /no luck/],
    ["cyclic", /circular/],
    ["toString", /no handler/],
  ]) {
    const result = await execute(page, name);
    assert.equal(result.isError, true);
    assert.match(textOf(result), cause);
  }
});

test("requestHeaders go with the manifest and with calls, and only the provider gets cookies", async (t) => {
  const { page, site } = await open(t, manifest([route("send", "/sent")]));
  await page.evaluate(() => {
    document.cookie = "session=1";
    const requestHeaders = async (request) => ({
      "X-Seen": [
        request.kind,
        request.url.pathname,
        request.tool?.name,
        request.signal.aborted,
      ].join(),
    });
    return globalThis.registerWebMCP({ requestHeaders }).ready;
  });
  await execute(page, "send");
  const seen = [...site.requests, ...site.prepared].map(({ headers }) => [
    headers["x-seen"],
    headers.cookie,
    headers["webmcp-tool"],
  ]);
  assert.deepEqual(seen, [
    ["manifest,/manifest.json,,false", "session=1", undefined],
    ["tool,/sent,send,false", undefined, "send"],
    ["manifest,/prepare.json,,false", "session=1", undefined],
  ]);
});

test("a response that is not the server's result is shown in short, or withheld", async (t) => {
  const { page, site, register } = await open(
    t,
    manifest([route("plain", "/held"), route("shaped", "/held")]),
  );
  await register();
  const answers = [
    [
      "plain",
      200,
      "x".repeat(9000),
      /^error: HTTP 200, but .*: x{4096} \[cut\] The outcome is unknown/,
    ],
    ["plain", 302, "", /^error: HTTP 3xx.*not followed.*may have been applied/],
    ["plain", 502, "Bad gateway", /^error: HTTP 502: Bad gateway The outcome is unknown/],
    ["shaped", 200, "secret", /^error: (?!.*secret).*withheld/],
  ];
  for (const [name, status, body, expected] of answers) {
    const running = execute(page, name);
    await until(() => site.held.length === 1);
    site.held.pop().writeHead(status, { location: "/" }).end(body);
    const result = await running;
    assert.match((result.isError ? "error: " : "") + textOf(result), expected);
  }
});

test("no request leaves the origin or the base path", async (t) => {
  const { page, site, url, register, refresh } = await open(
    t,
    manifest([route("out", "/../x"), route("in", "/x")], { basePath: "/base" }),
  );
  await register();
  assert.equal(textOf(await execute(page, "in")), "/base/x");
  assert.match(textOf(await execute(page, "out")), /leads out of this app/);
  const twin = url.replace("127.0.0.1", "localhost");
  await refresh(manifest([route("out", `${twin.slice("http:".length)}/x`)]));
  assert.match(textOf(await execute(page, "out")), /leads out of this app/);
  await assert.rejects(
    page.evaluate(
      (manifestUrl) => globalThis.registerWebMCP({ manifestUrl }).ready,
      `${twin}/manifest.json`,
    ),
    /this page's origin/,
  );
  assert.deepEqual(
    site.requests.map((request) => request.url),
    ["/manifest.json", "/base/x", "/manifest.json"],
  );
});

test("a browser that refuses to wait for tools still gets them", async (t) => {
  const { page, register } = await open(t, manifest([text("kept")]));
  await page.evaluate(() => {
    document.modelContext.waitForToolsUntil = () => {
      throw new DOMException("The policy is off.", "NotAllowedError");
    };
  });
  await register();
  assert.deepEqual(await toolNames(page), ["kept"]);
});

test("refresh changes only what differs, once the next manifest is there, and calls finish", async (t) => {
  const { page, site, register, refresh } = await open(
    t,
    manifest([text("kept", "old"), text("changed"), route("gone", "/held")]),
  );
  await register();
  await page.evaluate(() => {
    const original = document.modelContext.registerTool.bind(document.modelContext);
    globalThis.registered = [];
    document.modelContext.registerTool = (definition, options) =>
      globalThis.registered.push(definition.name) && original(definition, options);
  });
  const running = execute(page, "gone");
  await until(() => site.held.length === 1);
  const refreshing = refresh((response) => site.held.push(response));
  await until(() => site.held.length === 2);
  assert.deepEqual(await toolNames(page), ["changed", "gone", "kept"]);
  const [answer, next] = ["/held", "/manifest.json"].map((path) =>
    site.held.find(({ req }) => req.url === path),
  );
  next.end(
    JSON.stringify(
      manifest([text("kept", "new"), { ...text("changed"), description: "other" }, text("added")]),
    ),
  );
  assert.deepEqual((await refreshing).tools, ["kept", "changed", "added"]);
  assert.deepEqual(
    [await page.evaluate(() => globalThis.registered), await toolNames(page)],
    [
      ["changed", "added"],
      ["added", "changed", "kept"],
    ],
  );
  assert.equal(textOf(await execute(page, "kept")), "new");
  sendResult(answer, "finished");
  assert.equal(textOf(await running), "finished");
});

test("a generation that half registers is withdrawn as a whole", async (t) => {
  const { page, register, refresh } = await open(t, manifest([text("kept")]));
  await register();
  await assert.rejects(refresh(manifest([text("kept"), text("fine"), text("not a name")])));
  assert.deepEqual(await toolNames(page), []);
  assert.deepEqual((await refresh(manifest([text("fine")]))).tools, await toolNames(page));
});

test("a name that another script holds costs only that tool", async (t) => {
  const without = await during(t, launch(["--disable-features=WebMCP"]));
  for (const within of [browser, without]) {
    const all = manifest([text("a"), text("taken"), text("z")]);
    const { page, register, refresh } = await open(t, all, { within });
    if (within === without)
      await page.addScriptTag({
        path: resolve(ROOT, "node_modules/@mcp-b/webmcp-polyfill/dist/index.iife.js"),
      });
    await page.evaluate(() => {
      globalThis.other = new AbortController();
      return document.modelContext.registerTool(
        { name: "taken", description: "Theirs.", execute: () => "theirs" },
        { signal: globalThis.other.signal },
      );
    });
    const [warning, { tools, clashes }] = await Promise.all([
      page.waitForEvent("console", (entry) => entry.text().startsWith("webmcp:")),
      register(),
    ]);
    assert.deepEqual(
      [tools, clashes, await toolNames(page)],
      [["a", "z"], ["taken"], ["a", "taken", "z"]],
    );
    assert.match(warning.text(), /: taken$/);
    await page.evaluate(() => globalThis.other.abort());
    assert.deepEqual(await refresh(all), {
      supported: true,
      tools: ["a", "taken", "z"],
      manifest: all,
    });
  }
});

test("a manifest of another version is refused with what to update", async (t) => {
  const { register, refresh } = await open(t, manifest([], { version: 1 }));
  await assert.rejects(
    register(),
    /has version 1, but this runtime reads version 2; update the webmcp crates/,
  );
  await assert.rejects(
    refresh(manifest([], { version: 3 })),
    /update the package `webmcp-runtime`/,
  );
});

test("being turned away withdraws the tools, and an outage keeps them", async (t) => {
  const { page, site, register, refresh } = await open(t, manifest([text("a")]));
  await register();
  for (const outage of [
    503,
    (response) => response.destroy(),
    (response) => response.end("<html>"),
    { version: 2 },
  ]) {
    await assert.rejects(refresh(outage));
    assert.deepEqual(await toolNames(page), ["a"]);
  }
  for (const status of [401, 403, 302]) {
    await refresh(manifest([text("a")]));
    assert.deepEqual(await refresh(status), { supported: true, tools: [], manifest: null });
    assert.deepEqual(await toolNames(page), []);
  }
  assert.ok(site.requests.every((request) => request.url !== "/login"));
});

test("overlapping refreshes end on the newest", async (t) => {
  const { page, site, register, refresh } = await open(t, manifest([text("first")]));
  await register();
  const slow = refresh((response) => site.held.push(response));
  await until(() => site.held.length === 1);
  await refresh(manifest([text("newest")]));
  site.held[0].end(JSON.stringify(manifest([text("stale")])));
  assert.deepEqual([(await slow).tools, await toolNames(page)], [["newest"], ["newest"]]);
});

test("cancelling aborts the fetch, and a write then has an unknown outcome", async (t) => {
  const { page, site, register } = await open(t, manifest([route("write", "/held")]));
  await register();
  await page.evaluate(async () => {
    globalThis.calling = new AbortController();
    document.modelContext
      .executeTool(
        (await document.modelContext.getTools())[0],
        {},
        { signal: globalThis.calling.signal },
      )
      .catch(() => {});
  });
  await until(() => site.held.length === 1);
  await page.evaluate(() => globalThis.calling.abort());
  await until(() => site.held[0].closed);

  const running = execute(page, "write");
  await until(() => site.held.length === 2);
  await page.evaluate(() => globalThis.registration.abort());
  assert.match(textOf(await running), /cancelled.*outcome is unknown/);
});

test("mount, unmount, mount leaves one set of tools", async (t) => {
  const { page } = await open(t, manifest([text("a"), text("b")]));
  for (const waits of [false, true]) {
    const status = await page.evaluate(async (isSlow) => {
      const effect = new AbortController();
      const first = globalThis.registerWebMCP({ signal: effect.signal });
      if (isSlow) await first.ready;
      effect.abort();
      globalThis.registration = globalThis.registerWebMCP();
      return [
        (await first.refresh()).tools,
        first.signal.aborted,
        (await globalThis.registration.ready).tools,
      ];
    }, waits);
    assert.deepEqual(
      [status, await toolNames(page)],
      [
        [[], true, ["a", "b"]],
        ["a", "b"],
      ],
    );
    await page.evaluate(() => globalThis.registration.abort());
    assert.deepEqual(await toolNames(page), []);
  }
});

test("tools are there after Back", async (t) => {
  const { page, url, register } = await open(t, manifest([text("a")]));
  await register();
  const session = await page.context().newCDPSession(page);
  await page.goto(`${url}/page2`);
  await page.evaluate(() => history.back());
  // Playwright loses track of a restored page. `registration` shows that it was not loaded anew.
  const expression =
    "globalThis.registration && document.modelContext.getTools().then((tools) => tools.length)";
  const count = () =>
    session.send("Runtime.evaluate", { expression, awaitPromise: true }).then(
      ({ result }) => result.value,
      () => 0,
    );
  await until(async () => (await count()) === 1);
});

test("Latin-1 text reaches an agent on the DevTools route", async (t) => {
  const inValue = { ...text("value", "café"), inputSchema: { type: "object", description: "£" } };
  const inKey = { ...text("key"), inputSchema: { type: "object", properties: { prénom: {} } } };
  const { page, register } = await open(t, manifest([inValue, inKey]));
  const session = await page.context().newCDPSession(page);
  const [added, responses] = [[], []];
  session
    .on("WebMCP.toolsAdded", ({ tools }) => added.push(...tools))
    .on("WebMCP.toolResponded", (response) => responses.push(response));
  await session.send("WebMCP.enable");
  await register();
  await until(() => added.length === 2);
  assert.deepEqual(
    [added[0].inputSchema.description, added[1].inputSchema.properties],
    ["£", { prénom: {} }],
  );
  await session.send("WebMCP.invokeTool", {
    frameId: added[0].frameId,
    toolName: "value",
    input: {},
  });
  await until(() => responses.length === 1);
  assert.equal(textOf(responses[0].output), "café");
});

test("where WebMCP is missing or forbidden, nothing throws", async (t) => {
  const without = await during(t, launch(["--disable-features=WebMCP"]));
  for (const options of [{ within: without }, { headers: { "permissions-policy": "tools=()" } }]) {
    const { register, refresh } = await open(t, manifest([text("a")]), options);
    assert.deepEqual(await register(), { supported: false, tools: [], manifest: null });
    assert.equal((await refresh(manifest([text("b")]))).supported, false);
  }
});

test("it works with the polyfill", async (t) => {
  const within = await during(t, launch(["--disable-features=WebMCP"]));
  const { page, site, register, refresh } = await open(
    t,
    manifest([route("slow", "/held"), text("gone")]),
    { within },
  );
  await page.addScriptTag({
    path: resolve(ROOT, "node_modules/@mcp-b/webmcp-polyfill/dist/index.iife.js"),
  });
  assert.equal((await register()).supported, true);
  const running = page.evaluate(async () => {
    const tools = await document.modelContext.getTools();
    return JSON.parse(
      await document.modelContext.executeTool(
        tools.find(({ name }) => name === "slow"),
        "{}",
      ),
    );
  });
  await until(() => site.held.length === 1);
  await refresh(manifest([route("slow", "/held"), text("added")]));
  sendResult(site.held[0], "fini à temps");
  assert.deepEqual(
    [textOf(await running), await toolNames(page)],
    ["fini à temps", ["added", "slow"]],
  );
});

test("the page hears of each call, can stop one, and cannot spoil a result", async (t) => {
  const own = ["search_tools", "call_read_tool", "call_tool"].map((name) => text(name));
  const search = { listed: ["write", "kept", "call_tool"], tools: own };
  const { page, site } = await open(
    t,
    manifest([route("write", "/write"), route("kept", "/kept")], { search }),
  );
  await page.evaluate(() => {
    globalThis.heard = [];
    globalThis.reportError = (error) => globalThis.heard.push(error.message);
    return globalThis.registerWebMCP({
      beforeCall({ tool: { name }, input }) {
        globalThis.heard.push(`before ${name} ${JSON.stringify(input)}`);
        if (name === "kept") throw new Error("Not now.");
      },
      async afterCall({ tool: { name }, result }) {
        await fetch("/refetch");
        throw new Error(`after ${name} ${result.content[0].text}`);
      },
    }).ready;
  });
  const results = [
    await execute(page, "write"),
    await execute(page, "kept"),
    await execute(page, "call_tool", { name: "write" }),
  ];
  assert.deepEqual(
    results.map((result) => [textOf(result), result.isError]),
    [
      ["/write", undefined],
      ["Not now.", true],
      ["/write", undefined],
    ],
  );
  assert.deepEqual(await page.evaluate(() => globalThis.heard), [
    "before write {}",
    "after write /write",
    "before kept {}",
    "before write {}",
    "after write /write",
  ]);
  assert.deepEqual(site.requests.map(({ url }) => url).slice(1), [
    "/write",
    "/refetch",
    "/write",
    "/refetch",
  ]);
});

test("a policy that blocks the manifest is named", async (t) => {
  const { register } = await open(t, manifest([]), {
    headers: { "content-security-policy": "connect-src https://api.example" },
  });
  await assert.rejects(
    register(),
    /manifest\.json could not be fetched.*Content Security Policy.*connect-src 'self'/,
  );
});

test("our tools live beside a page's declarative forms", async (t) => {
  const { page, register, refresh } = await open(t, manifest([text("ours"), text("book")]));
  await page.evaluate(() => {
    document.body.innerHTML =
      '<form toolname="book" tooldescription="Book." toolautosubmit><input name="day"></form>';
    document.forms[0].addEventListener("submit", (event) => {
      event.preventDefault();
      event.respondWith(Promise.resolve({ booked: event.target.day.value }));
    });
  });
  await until(async () => (await toolNames(page)).includes("book"));
  assert.deepEqual((await register()).clashes, ["book"]);
  assert.deepEqual(
    [await execute(page, "book", { day: "Monday" }), textOf(await execute(page, "ours"))],
    [{ booked: "Monday" }, "ours"],
  );
  await refresh(401);
  assert.deepEqual(await toolNames(page), ["book"]);
});
