// Server-rendered pages as text and as views, and a JSON view, under the official `AppBridge`.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { allowInExample, launch } from "../support/browser.js";
import { openInFirefox } from "../support/firefox.js";
import { MODERN, rpc, textOf } from "../support/mcp.js";
import { flow } from "../support/oauth.js";
import { FRAMEWORKS, during, fixture, start, until } from "../support/servers.js";
import { VIEWS, viewHost } from "../support/view-host.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

async function open(t, address) {
  const page = await during(t, browser.newPage({ viewport: { width: 700, height: 500 } }));
  await page.goto(await address);
  return Object.assign(page.frameLocator("iframe"), { page });
}
const sent = ({ events }, kind) =>
  events.filter(([own]) => own === kind).map(([, params]) => params);

const RUN = "parent.postMessage(&quot;ran&quot;, &quot;*&quot;)";
const HOSTILE = `<h1>Unescaped</h1><script>parent.postMessage("ran", "*")</script><img src=x onerror="${RUN}"><svg onload="${RUN}"></svg>
<details open ontoggle="${RUN}"></details><input autofocus onfocus="${RUN}"><iframe srcdoc="<script>top.postMessage('ran','*')</script>"></iframe>
<math><mtext><table><mglyph><style><img src=x onerror="${RUN}"></style></table></math><noscript><p title="</noscript><img src=x onerror='${RUN}'>"></noscript>
<a href=" javascript:${RUN}">Click</a><meta http-equiv=refresh content="0;url=/gone"><base href="/gone/"><object data=/gone></object>`;

const EDIT_FORM = `<form method=post action="/posts/hello?csrf=secret-1">
<input type=hidden name=_csrf value=secret-2><input type=hidden name=version value=3><input type=hidden name=owner value=secret-3>
<input type=hidden name=role value=secret-4><div hidden data-token=secret-5>secret-6</div>
<label>Title<input name=title value="Hi &amp; bye"></label><textarea name=elements>

two</textarea>
<select name="tags[]" multiple><option selected value=a>Art<option>Books<option selected>Cars</select><button>Save</button></form>
<form method=post action=/posts/hello/publish><input type=submit value=Publish></form>
<form method=post action=/posts/hello><input name=title><input name=role value=secret-7><button>Promote</button></form>
<form method=post action=/posts/hello><input type=hidden name=_method value=delete><button>Remove</button></form>
<form method=post action=/login><input type=password name=pw value=secret-8><input id=api_key value=secret-9><input type=checkbox name=stay checked><button>Log in</button></form>
<a href="/posts/first">First</a> <a href="/posts/new?access_token=secret-10" data-webmcp-call='{"name":"publish_post"}'>New</a>`;

for (const framework of FRAMEWORKS) {
  describe(`${framework}'s views`, () => {
    let server, url;
    before(async () => ({ url } = server = await fixture(framework, "views")));
    after(() => server.stop());
    const request = async (method, params, capabilities = {}) =>
      (await rpc(`${url}/mcp`, method, params, { version: MODERN, capabilities })).result;
    const showPage = (html, capabilities) =>
      request("tools/call", { name: "show_page", arguments: { html } }, capabilities);

    test("the text has each control's state and each form's tool, and neither it nor the view has a secret", async () => {
      const result = await showPage(EDIT_FORM, VIEWS);
      assert.deepEqual(textOf(result).split("\n"), [
        '[This form calls the tool `save_post` with {"slug":"hello"}]',
        '[version: "3", hidden] Title [title: "Hi & bye"] [elements: "\\ntwo"] [tags: "a" (Art), "Cars" selected; other options: "Books"] [Save]',
        '[This form calls the tool `publish_post` with {"slug":"hello"}]',
        "[Publish]",
        '[This form calls the tool `save_post` with {"slug":"hello"}]',
        '[title: ""] [role: not shown] [Promote]',
        "[This form calls no tool]",
        "[Remove]",
        "[This form calls no tool]",
        '[pw: not shown] [not shown] [stay: "on", checked] [Log in]',
        "First (/posts/first) New (/posts/new)",
      ]);
      assert.match(result._meta["webmcp/page"].html, /Promote/);
      assert.doesNotMatch(JSON.stringify(result), /secret/);
    });

    test("a redirect names its tool", async () => {
      const result = await request("tools/call", {
        name: "save_post",
        arguments: { slug: "a", title: "b" },
      });
      assert.match(
        result.content.at(-1).text,
        /leads to the tool `show_page` with {"html":"<p>Got title=b"}/,
      );
    });

    test("only a client with views gets the HTML and the views' own tools, and only up to a limit", async () => {
      const hasHtml = async (html, capabilities) =>
        "webmcp/page" in (await showPage(html, capabilities))._meta;
      assert.deepEqual(
        [
          await hasHtml("<p>a", VIEWS),
          await hasHtml("<p>a"),
          await hasHtml("<div>".repeat(101), VIEWS),
        ],
        [true, false, false],
      );
      const [all, forModel] = [
        (await request("tools/list", {}, VIEWS)).tools,
        (await request("tools/list", {})).tools,
      ];
      assert.deepEqual(
        [all, forModel].map((tools) => tools.some(({ name }) => name === "double")),
        [true, false],
      );
      const viewOf = (wanted) => all.find(({ name }) => name === wanted)._meta?.ui.resourceUri;
      assert.equal(viewOf("save_post"), undefined);
      assert.deepEqual(
        (await request("resources/list", {})).resources.map(({ uri }) => uri).toSorted(),
        [viewOf("sum"), viewOf("show_post")],
      );
      for (const uri of [viewOf("sum"), "ui://sum", `${viewOf("sum")}0`])
        assert.deepEqual((await request("resources/read", { uri })).contents[0]._meta, {
          "openai/widgetDomain": "https://app.example",
        });
      assert.doesNotMatch(server.output(), /warning: tool/);
    });

    test("a view's forms and links do what the page's would, or nothing", async (t) => {
      const host = await during(t, viewHost(url));
      const address = await host.show("show_page", { html: EDIT_FORM });
      let view = await open(t, address);
      for (const name of ["Promote", "Remove", "Log in"])
        assert.ok(await view.getByRole("button", { name }).isDisabled(), name);
      await view.getByRole("link", { name: "New" }).click();
      await view.getByLabel("Title").press("Enter");
      await view.getByText("Got ").waitFor();
      assert.deepEqual(sent(host, "open"), [{ url: `${url}/posts/new` }]);
      assert.deepEqual(sent(host, "call")[0].arguments, {
        slug: "hello",
        version: "3",
        title: "Hi & bye",
        elements: "\r\ntwo",
        tags: ["a", "Cars"],
      });

      view = await open(t, address);
      await view.getByRole("button", { name: "Publish" }).click();
      await view.getByRole("button", { name: "Go on" }).click();
      await view.getByRole("heading", { name: "A post" }).waitFor();
      assert.match(host.questions.join(), /^Publish it\?/);
      assert.deepEqual(sent(host, "call").at(-1), {
        name: "show_post",
        arguments: { slug: "published" },
      });

      view = await open(
        t,
        host.show("show_page", { html: `${"<div>".repeat(101)}Too <b>deep</b>` }),
      );
      await view.locator("pre").getByText("Too deep").waitFor();
    });

    test("a view keeps a control with its form, however the page nests them", async (t) => {
      const host = await during(t, viewHost(url));
      const html = `<input form=edit name=role value=secret-1 disabled><a href="/x#access_token=secret-2">Out</a>
<table><form id=edit method=post action=/posts/hello><tr><td><noscript><input name=title value=Kept></noscript>
<td><button name=role value=secret-3>Promote</button><button name=action value=delete>Delete</button><button>Save</button></tr></form></table>
<form method=post action=/posts/hello><button>No title</button></form>
<a href=#tip><button>Tip</button></a><p id=tip>A tip</p>`;
      assert.doesNotMatch(JSON.stringify(await showPage(html, VIEWS)), /secret/);
      const view = await open(t, host.show("show_page", { html }));
      for (const name of ["Promote", "Delete", "No title"])
        assert.ok(await view.getByRole("button", { name }).isDisabled(), name);
      await view.getByRole("button", { name: "Tip" }).click();
      await view.locator("#tip:target").waitFor();
      await view.getByRole("button", { name: "Save" }).click();
      await view.getByText("Got ").waitFor();
      assert.deepEqual(sent(host, "call")[0].arguments, { slug: "hello", title: "Kept" });
    });

    test("a JSON view gets its result, the theme and the size, calls a tool and opens a link", async (t) => {
      const host = await during(t, viewHost(url));
      const view = await open(t, host.show("sum", { a: 1, b: 2 }));
      await view.getByText("3").waitFor();
      await view.getByRole("button").click();
      await view.getByText("6").waitFor();
      await view.getByRole("link").click();
      await view.page.evaluate(() => globalThis.bridge.sendHostContextChange({ theme: "dark" }));
      const look = await view
        .locator("html[data-theme=dark]")
        .evaluate((root) => [
          getComputedStyle(root).colorScheme,
          root.style.getPropertyValue("--color-text-primary"),
        ]);
      assert.deepEqual(look, ["dark", "rgb(1, 2, 3)"]);
      await until(() => sent(host, "open").length === 1);
      assert.ok((await view.page.locator("iframe").boundingBox()).height < 60);
    });

    test("the console previews both kinds of view, with working calls and both themes", async (t) => {
      const page = await during(t, browser.newPage());
      await page.goto(`${url}/agent#sum`);
      for (const name of ["a", "b"])
        await page.locator("#tool").getByRole("textbox", { name }).fill("4");
      await page.getByRole("button", { name: "Run" }).click();
      const view = page.frameLocator("#tool iframe");
      await view.getByText("8").waitFor();
      await view.getByRole("button").click();
      await view.getByText("16").waitFor();
      await page.getByLabel("Theme of the view").selectOption("dark");
      const reach = () =>
        fetch("/sum?a=1&b=1", { mode: "no-cors" }).then(
          () => "network",
          () => origin,
        );
      assert.equal(await view.locator("html[data-theme=dark]").evaluate(reach), "null");

      await page.getByRole("button", { name: "show_page" }).click();
      await page
        .locator("#tool")
        .getByRole("textbox", { name: "html" })
        .fill("<a href=/posts/first>First</a>");
      await page.getByRole("button", { name: "Run" }).click();
      await view.getByRole("link").click();
      await page.getByText("The model is told").getByText("# A post").waitFor();
    });
  });
}

for (const name of ["Chromium", "Firefox"]) {
  test(`no script of a page runs in ${name}, by the sanitizer alone and by the policy alone`, async (t) => {
    const { url } = await during(t, fixture("axum", "views"));
    const withoutPolicy = (html) =>
      html.replace(/<meta http-equiv="Content-Security-Policy"[^>]*>/, "");
    const unsanitized = (html) => html + HOSTILE.replace(/<meta.*/, "");
    async function runs(change) {
      const host = await during(t, viewHost(url));
      const address = await host.show("show_page", { html: HOSTILE }, change);
      const firefox = name === "Firefox" && (await during(t, openInFirefox(address)));
      if (!firefox) await open(t, address);
      await Promise.race([
        until(() => sent(host, "settled").length > 0),
        ...(firefox ? [firefox.failed] : []),
      ]);
      if (firefox) await firefox.stop();
      assert.ok(sent(host, "settled")[0] > 60, "the page was not shown");
      return sent(host, "ran").length > 0;
    }
    // The last case shows that this test would notice a script.
    assert.deepEqual(
      [
        await runs(withoutPolicy),
        await runs(unsanitized),
        await runs((html) => unsanitized(withoutPolicy(html))),
      ],
      [false, false, true],
    );
  });
}

describe("the example `pages`", () => {
  let server;
  before(async () => (server = await start("examples/pages")));
  after(() => server.stop());
  async function hostWith(t, scope) {
    const { address, exchange } = await flow(
      server.url,
      { scope },
      { redirect_uris: [`${server.url}/login`] },
    );
    const code = new URL(await allowInExample(browser, address, "ann")).searchParams.get("code");
    return during(
      t,
      viewHost(server.url, { authorization: `Bearer ${(await exchange(code)).access_token}` }),
    );
  }

  test("a user adds, edits and deletes a task in the view, and a read-only grant can only look", async (t) => {
    const host = await hostWith(t, "read write");
    const view = await open(t, host.show("list_tasks"));
    await view.getByLabel("New task").fill("Water <plants>");
    await view.getByRole("button", { name: "Add" }).dblclick();
    await view.getByRole("link", { name: "Water <plants>" }).click();
    await view.getByLabel("Notes").fill("Twice");
    await view.getByLabel("Title").fill("");
    await view.getByRole("button", { name: "Save" }).click();
    await view.getByText("A task needs a title.").waitFor();
    await until(() =>
      /may not have been made.*A task needs a title.*notes: "Twice"/s.test(
        textOf(sent(host, "model").at(-1)),
      ),
    );
    await view.getByLabel("Title").fill("Water plants");
    await view.getByLabel("Done").check();
    await view.getByLabel("Title").press("Enter");
    await view.getByRole("row", { name: "Water plants Done" }).waitFor();

    const reader = await open(t, (await hostWith(t, "read")).show("list_tasks"));
    await reader.getByRole("link", { name: "Water plants" }).click();
    assert.equal(await reader.getByLabel("Notes").inputValue(), "Twice");
    assert.equal(await reader.locator("button:enabled, input:enabled").count(), 0);

    await view.getByRole("link", { name: "Water plants" }).click();
    for (const name of ["Cancel", "Go on"]) {
      await view.getByRole("button", { name: "Delete" }).click();
      await view.getByRole("dialog").getByRole("button", { name }).click();
    }
    await view.getByRole("heading", { name: "Tasks" }).waitFor();
    const writes = sent(host, "call")
      .map(({ name }) => name)
      .filter((name) => !/^(list|show)/.test(name));
    assert.deepEqual(
      [writes, await view.getByRole("row").count()],
      [["add_task", "update_task", "update_task", "delete_task"], 0],
    );
    assert.equal(
      (await host.client.callTool({ name: "update_task", arguments: { id: 1, title: "" } }))
        .isError,
      true,
    );
  });
});
