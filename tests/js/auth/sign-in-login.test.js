// The two ways to log in to the pages of sign-in, for an app that has no login page on the server.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { launch } from "../support/browser.js";
import { jsonOf } from "../support/mcp.js";
import { callWith, control, flow, loggedInAs, signIn, visit } from "../support/oauth.js";
import { FRAMEWORKS, during, fixture, listen } from "../support/servers.js";

let browser, front;
before(async () => {
  browser = await launch();
  const blank = (_, response) =>
    response
      .setHeader("content-type", "text/html")
      .setHeader("referrer-policy", "no-referrer")
      .end("<body>Done");
  front = await listen(createServer(blank));
});
after(() => Promise.all([browser.close(), front.stop()]));

const passwordOf = (name) => ` ${name}'s pass&wörd`;
const localFlow = (url) => flow(url, {}, { redirect_uris: [`${front.url}/callback`] });
const cookieOf = ({ headers }) =>
  headers
    .getSetCookie()
    .map((line) => line.split(";")[0])
    .join("; ");

/** Allows the agent on the consent page, and gives the user whom its token acts as. */
async function allow(page, url, exchange) {
  await page.getByRole("button", { name: "Allow" }).click();
  await page.waitForURL(`${front.url}/callback?**`);
  const { access_token } = await exchange(new URL(page.url()).searchParams.get("code"));
  return jsonOf((await callWith(url, access_token)).result).user;
}

async function assertSessionCookie(page) {
  const cookies = await page.context().cookies();
  assert.deepEqual(
    cookies.filter(({ name }) => !name.startsWith("webmcp_")),
    [],
  );
  const { httpOnly, path, expires } = cookies.find(({ name }) => name === "webmcp_session");
  assert.deepEqual(
    [httpOnly, path, Math.round((expires - Date.now() / 1000) / 60)],
    [true, "/mcp/oauth/", 10],
  );
}

/** Sends the login form without a browser. */
async function logIn(url, name, password, { headers, query = "" } = {}) {
  const address = `${url}/mcp/oauth/login${query}`;
  const form = await visit(address);
  return visit(
    address,
    { cookie: cookieOf(form), ...headers },
    { form_token: form.formToken, name, password },
  );
}

for (const framework of FRAMEWORKS) {
  for (const LOGIN_ROUTE of ["json", "form"]) {
    describe(`${framework}'s login route that takes ${LOGIN_ROUTE}`, () => {
      let server, url;
      before(
        async () =>
          ({ url } = server = await fixture(framework, "sign-in", { env: { LOGIN_ROUTE } })),
      );
      after(() => server.stop());

      test("a user mistypes, logs in by keyboard on a phone, and stays in until `revoke_all`", async (t) => {
        const { address, exchange } = await localFlow(url);
        const page = await during(t, browser.newPage({ viewport: { width: 320, height: 640 } }));
        await page.goto(address);
        await page.getByLabel("Email address").fill("ann ");
        await page.getByLabel("Password").fill("mistyped");
        await page.keyboard.press("Enter");
        await page.getByRole("alert").getByText("is wrong").waitFor();
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
        await page.getByLabel("Password").fill(passwordOf("ann"));
        await page.keyboard.press("Enter");
        assert.equal(await allow(page, url, exchange), "ann");
        await assertSessionCookie(page);

        await page.goto(`${url}/mcp/oauth/agents`);
        await page.getByRole("button", { name: "Revoke" }).waitFor();
        const kept = server.output() + (await control(url, "records", "ann"));
        assert.doesNotMatch(kept, /mistyped|pass&w|jwt-ann/);
        await control(url, "revoke-all", "ann");
        await page.reload();
        await page.getByLabel("Password").waitFor();
      });

      test("a wrong name, a wrong password and a missing second factor look alike", async () => {
        const pages = [];
        for (const [name, password] of [
          ["nobody", passwordOf("nobody")],
          ["bo", "wrong"],
          ["careful", passwordOf("careful")],
          ["bo", ""],
        ]) {
          const { status, text, headers, formToken } = await logIn(url, name, password);
          assert.doesNotMatch(cookieOf({ headers }), /webmcp_session|^id=/);
          pages.push(status + text.replace(formToken, "").replace(`value="${name}"`, ""));
        }
        assert.deepEqual([new Set(pages).size, pages[0].slice(0, 3)], [1, "401"]);
      });

      test("the visitor's own credentials do not make a wrong password right", async () => {
        assert.equal(
          (await logIn(url, "careful", "wrong", { headers: loggedInAs("cy") })).status,
          401,
        );
      });

      test("another site cannot send the form, and `next` leads only to our pages", async () => {
        const address = `${url}/mcp/oauth/login`;
        const [own, other] = [await visit(address), await visit(address)];
        const fields = { form_token: other.formToken, name: "di", password: passwordOf("di") };
        for (const headers of [
          {},
          { cookie: cookieOf(own) },
          { cookie: cookieOf(other), origin: front.url },
        ])
          assert.equal((await visit(address, headers, fields)).status, 403);
        for (const next of [front.url, "//elsewhere.example/mcp/oauth/agents", "/api/whoami"]) {
          const { location } = await logIn(url, "di", passwordOf("di"), {
            query: `?${new URLSearchParams({ next })}`,
          });
          assert.equal(location.href, `${url}/mcp/oauth/agents`);
        }
      });

      test("a stranger's failures do not lock a user out, and the session opens only the pages", async () => {
        await Promise.all([1, 2, 3, 4].map(() => logIn(url, "ed", "guess")));
        const cookie = cookieOf(await logIn(url, "ed", passwordOf("ed")));
        assert.equal((await visit(`${url}/mcp/oauth/agents`, { cookie })).status, 200);
        assert.equal((await visit(`${url}/api/whoami`, { cookie })).status, 303);
        assert.equal((await visit(`${url}/mcp/oauth/ticket`, { cookie }, {})).status, 401);
      });

      if (LOGIN_ROUTE === "json")
        test("the app's own lockout applies", async () => {
          const { status, text } = await logIn(url, "locked", passwordOf("locked"));
          assert.deepEqual([status, /Try again in 90 seconds/.test(text)], [429, true]);
        });
    });
  }

  for (const place of ["the same origin", "another site"]) {
    test(`${framework}: a front end on ${place} hands its user over`, async (t) => {
      const LOGIN_PAGE =
        place === "another site"
          ? `${front.url.replace("127.0.0.1", "localhost")}/login`
          : "/login";
      const { url } = await during(t, fixture(framework, "sign-in", { env: { LOGIN_PAGE } }));
      const { address, exchange } = await localFlow(url);
      const page = await during(t, browser.newPage());
      const requested = [];
      page.on("request", (request) => requested.push(request));
      const handOver = (token) =>
        page.evaluate(
          async ([server, Authorization]) => {
            const module = await import(`${server}/mcp/oauth/sign-in.js`);
            await module.handOver(new URLSearchParams(location.search).get("back"), {
              server,
              requestHeaders: { Authorization },
            });
          },
          [url, `Bearer ${token}`],
        );
      await page.goto(address);
      await assert.rejects(handOver("wrong"), /not logged in/);
      await handOver("jwt-bo");
      assert.equal(await allow(page, url, exchange), "bo");
      await assertSessionCookie(page);

      const ticket = requested
        .find((request) => request.url().endsWith("/hand-over"))
        .postDataJSON().ticket;
      assert.ok(requested.every((request) => !request.url().includes(ticket)));
      assert.equal((await visit(`${url}/mcp/oauth/hand-over`, {}, { ticket })).status, 403);
      await control(url, "revoke-all", "bo");
      await page.goto(`${url}/mcp/oauth/agents`);
      assert.match(page.url(), /\/login\?back=/);
    });
  }

  test(`${framework}: a ticket needs the app's login, works once and only from the app's pages`, async (t) => {
    const { url } = await during(t, fixture(framework, "sign-in"));
    const ask = (headers) => visit(`${url}/mcp/oauth/ticket`, headers, {});
    const newTicket = async () => JSON.parse((await ask(loggedInAs("ann"))).text).ticket;
    const redeem = (ticket, headers) => visit(`${url}/mcp/oauth/hand-over`, headers, { ticket });
    const { access_token } = await signIn(url, "ann");
    assert.equal((await ask({ authorization: `Bearer ${access_token}` })).status, 401);

    const ticket = await newTicket();
    for (const origin of [front.url, "null"])
      assert.equal((await redeem(ticket, { origin })).status, 403);
    assert.equal(
      (await visit(`${url}/mcp/oauth/agents`, { cookie: `webmcp_session=${ticket}` })).status,
      303,
    );
    const statuses = await Promise.all([1, 2, 3, 4].map(async () => (await redeem(ticket)).status));
    assert.deepEqual(statuses.toSorted(), [303, 403, 403, 403]);

    const late = await newTicket();
    await control(url, "revoke-all", "ann");
    assert.equal((await redeem(late)).status, 403);
  });
}
