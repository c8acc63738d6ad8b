// The room example, which users copy.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { execute, launch, toolNames } from "../support/browser.js";
import { jsonOf, textOf } from "../support/mcp.js";
import { during, start, until } from "../support/servers.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

const editor = (page) => page.getByLabel("Document");
const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
const stored = (page) =>
  page.evaluate(async () => (await (await fetch("/api/documents/demo")).json()).content);

const readVersion = async (page) => jsonOf(await execute(page, "read_document")).version;
const replace = (page, content, version) => execute(page, "replace_content", { content, version });

async function saveText(page, text) {
  await editor(page).fill(text);
  await click(page, "Save");
  await until(async () => (await stored(page)) === text);
}

/** Opens the room in a session of its own, as an editor. */
async function enter(t, url) {
  const page = await (await during(t, browser.newContext())).newPage();
  await page.goto(`${url}/room?slug=demo&mode=edit`);
  await click(page, "Log in as editor");
  await page.locator("#content:read-write").waitFor();
  await page.getByText("Logged in as editor. Tools").waitFor();
  return page;
}

test("the tools follow the login, and each write is authorized again", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const page = await during(t, browser.newPage());
  await page.goto(`${url}/room?slug=demo&mode=edit`);
  async function press(button, status) {
    if (button) await page.getByRole("button", { name: button }).click();
    await page.getByText(status).waitFor();
    return toolNames(page);
  }
  const save = (withToken) =>
    page.evaluate(async (sendsToken) => {
      const { csrfToken } = await (await fetch("/api/session")).json();
      const { version } = await (await fetch("/api/documents/demo")).json();
      const headers = {
        "Content-Type": "application/json",
        ...(sendsToken && { "X-CSRF-Token": csrfToken }),
      };
      return (
        await fetch("/api/documents/demo", {
          method: "PUT",
          headers,
          body: JSON.stringify({ text: "direct", version }),
        })
      ).status;
    }, withToken);

  assert.deepEqual(await press(null, "Logged out."), []);
  assert.deepEqual(await press("Log in as reader", "Logged in as reader."), [
    "read_document",
    "room_guide",
  ]);
  assert.equal(await save(true), 403);

  assert.deepEqual(await press("Log in as editor", "Logged in as editor."), [
    "add_comment",
    "read_document",
    "replace_content",
    "room_guide",
  ]);
  assert.deepEqual([await save(false), await save(true)], [403, 200]);
  assert.match(
    textOf(await execute(page, "read_document", { slug: "other" })),
    /Unknown arguments: `slug`/,
  );
  await until(async () => (await editor(page).inputValue()) === "direct");
  await replace(page, "New text", await readVersion(page));
  assert.equal(await editor(page).inputValue(), "New text");
  const commented = await execute(page, "add_comment", {
    agent_name: "Helper",
    text: "<b>Done</b>",
  });
  assert.deepEqual(jsonOf(commented), {
    content: "New text",
    version: await readVersion(page),
    comments: ["Helper for editor: <b>Done</b>"],
  });
  assert.equal(await page.locator("#comments").textContent(), "Helper for editor: <b>Done</b>");

  await editor(page).fill("Mine");
  assert.match(textOf(await execute(page, "replace_content", { content: "" })), /not saved yet/);
  assert.deepEqual(await press("Log out", "Logged out."), []);
});

test("two editors do not overwrite each other, and people can comment", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const [one, other] = [await enter(t, url), await enter(t, url)];
  // It must not learn of the first save before it tries its own.
  await other.route("**/api/session", () => {});
  await Promise.all([editor(one).fill("First"), editor(other).fill("Second")]);
  await click(one, "Save");
  await until(async () => (await stored(one)) === "First");
  await click(other, "Save");
  await other.getByText("Not saved: someone else has changed").waitFor();
  await other.unroute("**/api/session");
  await other.locator("#theirs", { hasText: "First" }).waitFor();
  assert.deepEqual([await editor(other).inputValue(), await stored(one)], ["Second", "First"]);
  await click(other, "Overwrite with mine");
  await until(async () => (await editor(one).inputValue()) === "Second");

  await one.getByLabel("Your comment").fill("Fine <i>by</i> me");
  await one.getByRole("button", { name: "Comment" }).dblclick();
  await other.getByText("editor: Fine <i>by</i> me").waitFor();
  assert.deepEqual(
    [
      await other.locator("#comments li").count(),
      await one.getByLabel("Your comment").inputValue(),
    ],
    [1, ""],
  );
});

test("text outlives a slow save and a logout in another tab", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const page = await enter(t, url);
  const held = [];
  await page.route("**/documents/demo", (route) =>
    route.request().method() === "PUT" ? held.push(route) : route.continue(),
  );
  await editor(page).fill("Sent");
  await click(page, "Save");
  await until(() => held.length === 1);
  await editor(page).fill("Sent, and more");
  await held[0].continue();
  await page.getByText("Not saved yet.").waitFor();
  assert.deepEqual(
    [await editor(page).inputValue(), await stored(page)],
    ["Sent, and more", "Sent"],
  );

  const tab = await page.context().newPage();
  await tab.goto(page.url());
  await tab.getByText("Logged in as editor").waitFor();
  await click(page, "Save");
  await until(() => held.length === 2);
  await click(tab, "Log out");
  await tab.getByText("Logged out").waitFor();
  await held[1].continue();
  await page.unrouteAll();
  await page.getByText("Not saved: you are logged out").waitFor();
  await click(page, "Log in as editor");
  await click(page, "Save");
  await until(async () => (await stored(page)) === "Sent, and more");
});

test("a document that did not load cannot be saved over", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const page = await enter(t, url);
  await page.route("**/documents/demo", (route) => route.fulfill({ status: 503 }));
  await page.reload();
  await page.getByText("Not loaded: HTTP 503.").waitFor();
  assert.deepEqual(
    [await editor(page).isEditable(), await page.locator("#save").isEnabled()],
    [false, false],
  );
  assert.match(textOf(await execute(page, "replace_content", { content: "" })), /read-only now/);
  await page.unrouteAll();
  await page.getByText("Not loaded").waitFor({ state: "hidden" });
  assert.equal(await editor(page).inputValue(), "Plans for the launch.");
});

test("an agent cannot replace a paragraph that it has not read", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const [one, other] = [await enter(t, url), await enter(t, url)];
  const version = await readVersion(one);
  await saveText(other, "A new paragraph");
  await until(async () => (await editor(one).inputValue()) === "A new paragraph");
  assert.match(
    textOf(await replace(one, "Mine", version)),
    /someone else has changed.*Read the document again/,
  );
  assert.match(textOf(await replace(one, "Mine")), /`version`/);
  assert.deepEqual(
    [await stored(one), await editor(one).inputValue()],
    ["A new paragraph", "A new paragraph"],
  );
});

test("after a restart, unsaved text meets another tab's save as a conflict", async (t) => {
  const first = await during(t, start("examples/room"));
  const page = await enter(t, first.url);
  await saveText(page, "Before");
  await editor(page).fill("Before, and more");
  await first.stop();
  await page.getByText("The server does not answer").waitFor();

  const { url } = await during(t, start("examples/room", [], { PORT: new URL(first.url).port }));
  await saveText(await enter(t, url), "After");
  await page.getByText("Log in again to get your unsaved text back").waitFor();
  await click(page, "Log in as editor");
  await page.locator("#theirs", { hasText: "After" }).waitFor();
  assert.equal(await page.locator("#save").isEnabled(), false);
  await click(page, "Overwrite with mine");
  await until(async () => (await stored(page)) === "Before, and more");
});

test("the next user gets neither the last one's draft nor their tools", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const page = await enter(t, url);
  await editor(page).fill("A private draft");
  await page.route("**/manifest.json*", (route) => route.fulfill({ status: 503 }));
  await click(page, "Log in as reader");
  await page.getByText(/Logged in as reader.*503/).waitFor();
  assert.deepEqual(await toolNames(page), []);
  await page.getByText("Log in as editor again to get the unsaved text back").waitFor();
  await until(async () => (await editor(page).inputValue()) === "Plans for the launch.");
  await page.unrouteAll();
  await page.getByText("Tools: read_document, room_guide").waitFor();
  await click(page, "Log out");
  await until(async () => (await editor(page).inputValue()) === "");
});

test("a save whose response is lost counts as saved, and as the user's own", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const page = await enter(t, url);
  let lost = 0;
  await page.route("**/documents/demo", async (route) => {
    if (route.request().method() !== "PUT") return route.continue();
    await route.fetch();
    await editor(page).fill("Sent, and more");
    await route.abort();
    return (lost += 1);
  });
  await editor(page).fill("Sent");
  await click(page, "Save");
  await until(() => lost === 2);
  await page.unrouteAll({ behavior: "wait" });
  await page.getByText("Not saved yet.").waitFor();
  await until(async () => (await page.locator("#trouble").textContent()) === "");
  assert.equal(await page.locator("#conflict").isVisible(), false);
  await click(page, "Save");
  await until(async () => (await stored(page)) === "Sent, and more");
});

test("the room links to its console, which also works with no query", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const page = await enter(t, url);
  await page.getByRole("link", { name: "the console" }).click();
  await page.locator("#tools").getByText("add_comment").waitFor();
  await page.getByText("A host does not have your browser's login").waitFor();
  assert.match(
    await page.locator("#mcp-config").textContent(),
    /^# Set COOKIE.*\n.*--header "Cookie: \$COOKIE"$/,
  );
  await page.goto(`${url}/agent`);
  await page.locator("#tools").getByText("read_document").waitFor();
});

test("an agent's failed edit neither hides a conflict nor becomes the user's draft", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const [page, other] = [await enter(t, url), await enter(t, url)];
  const onSave = (act) =>
    page.route("**/documents/demo", (route) =>
      route.request().method() === "PUT" ? act(route) : route.continue(),
    );
  const stale = await readVersion(page);
  await onSave((route) => route.fetch().then(() => route.fulfill({ status: 504 })));
  assert.match(textOf(await replace(page, "Arrived", stale)), /not known whether/);
  await until(async () => (await editor(page).inputValue()) === "Arrived");
  assert.equal(await page.locator("#saved").textContent(), "");

  await until(async () => (await editor(other).inputValue()) === "Arrived");
  await saveText(other, "Newer");
  await until(async () => (await editor(page).inputValue()) === "Newer");
  const held = [];
  await onSave((route) => held.push(route));
  const refused = replace(page, "Stale", stale);
  await until(() => held.length === 1);
  await click(page, "Log out");
  await page.getByText("Logged out").waitFor();
  await held[0].continue();
  assert.ok((await refused.catch(() => ({ isError: true }))).isError);
  await click(page, "Log in as editor");
  await page.locator("#content:read-write").waitFor();
  assert.equal(await editor(page).inputValue(), "Newer");
});

test("a text that the server has refused does not hide a later conflict", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const [page, other] = [await enter(t, url), await enter(t, url)];
  await page.route("**/documents/demo", (route) =>
    route.request().method() === "PUT" ? route.fulfill({ status: 403 }) : route.continue(),
  );
  await editor(page).fill("The same");
  await click(page, "Save");
  await page.getByText("Not saved: you may not").waitFor();
  await editor(page).fill("Mine");
  await saveText(other, "The same");
  await page.locator("#theirs:visible", { hasText: "The same" }).waitFor();
});

test("the poll keeps the selection and the caret, and a save that hangs can be retried", async (t) => {
  const { url } = await during(t, start("examples/room"));
  const [page, other] = [await enter(t, url), await enter(t, url)];
  await execute(page, "add_comment", { text: "Select me" });
  await editor(page).evaluate((box) => box.setSelectionRange(2, 5));
  await page.locator("#comments li").selectText();
  await saveText(other, "Plans for the party.");
  await until(async () => (await editor(page).inputValue()) === "Plans for the party.");
  assert.deepEqual(
    await editor(page).evaluate((box) => [
      box.selectionStart,
      box.selectionEnd,
      String(getSelection()),
    ]),
    [2, 5, "editor: Select me"],
  );

  await page.route(
    "**/documents/demo",
    (route) => route.request().method() === "PUT" || route.continue(),
  );
  await editor(page).fill("Second try");
  await click(page, "Save");
  await page.getByText("Not saved yet.").waitFor();
  await page.unrouteAll();
  await saveText(page, "Second try");
});
