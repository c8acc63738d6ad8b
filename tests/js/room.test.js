// The room example, which users copy.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { execute, launch, toolNames } from "./support/browser.js";
import { jsonOf, textOf } from "./support/mcp.js";
import { during, start, until } from "./support/servers.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

const editor = (page) => page.getByLabel("Document");
const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
const stored = (page) =>
  page.evaluate(async () => (await (await fetch("/api/documents/demo")).json()).content);

/** Opens the room in a session of its own, as an editor. */
async function enter(t, url) {
  const page = await (await during(t, browser.newContext())).newPage();
  await page.goto(`${url}/room?slug=demo&mode=edit`);
  await click(page, "Log in as editor");
  await page.locator("#content:read-write").waitFor();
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
      const headers = {
        "Content-Type": "application/json",
        ...(sendsToken && { "X-CSRF-Token": csrfToken }),
      };
      return (
        await fetch("/api/documents/demo", {
          method: "PUT",
          headers,
          body: '{"text":"direct","version":1}',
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
  await execute(page, "replace_content", { content: "New text" });
  assert.equal(await editor(page).inputValue(), "New text");
  const commented = await execute(page, "add_comment", {
    agent_name: "Helper",
    text: "<b>Done</b>",
  });
  assert.deepEqual(jsonOf(commented), {
    content: "New text",
    version: 3,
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
