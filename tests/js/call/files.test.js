// Files that go to and from a signed-in agent by link.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { launch } from "../support/browser.js";
import { call, jsonOf, rpc, textOf } from "../support/mcp.js";
import { control, decide, linkIn, loggedInAs, signIn } from "../support/oauth.js";
import { FRAMEWORKS, during, fixture, until } from "../support/servers.js";

const UPLOAD = { upload: true };
let folder, browser;
before(async () => {
  folder = mkdtempSync(join(tmpdir(), "files-"));
  browser = await launch();
});
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

async function agentAt(url, user, scopes) {
  const headers = { authorization: `Bearer ${(await signIn(url, user, scopes)).access_token}` };
  const callTool = async (name, input, more) =>
    (await call(`${url}/mcp`, name, input, { headers: { ...headers, ...more } })).result;
  return { headers, call: callTool, link: async (...args) => linkIn(await callTool(...args)) };
}

async function put(link, body, headers) {
  const response = await fetch(link, { method: "PUT", body, headers, duplex: "half" });
  return { status: response.status, headers: response.headers, result: await response.json() };
}

/** Runs the command in a result, as an agent would. */
const runCommand = (result, file) =>
  promisify(execFile)("sh", ["-c", /^curl .*/m.exec(textOf(result))[0].replace("FILE", file)]);

for (const framework of FRAMEWORKS) {
  describe(`${framework}'s links`, () => {
    let server, url, ann;
    before(async () => {
      ({ url } = server = await fixture(framework, "sign-in", { env: { FILES: "1" } }));
      ann = await agentAt(url, "ann");
    });
    after(() => server.stop());
    const blobLink = (agent, body = UPLOAD, headers = {}) =>
      agent.link("put_blob", { name: "a", body }, headers);

    test("curl uploads and downloads more than a request or a result may have", async () => {
      const [agent, file] = [await agentAt(url, "watched"), join(folder, framework)];
      const offer = await agent.call("get_archive", { bytes: 5_000_000 });
      assert.match(textOf(offer), /"archive.zip" has 5000000 bytes of application\/zip/);
      await runCommand(offer, file);
      assert.ok(readFileSync(file).equals(Buffer.alloc(5_000_000, 7)));

      const asked = await agent.call("store_file", {
        caption: "curl",
        file: { ...UPLOAD, name: 'a "b".zip' },
      });
      assert.deepEqual(
        [asked.isError, server.output().includes("STORED curl")],
        [undefined, false],
      );
      assert.match(
        textOf(asked),
        /^Nothing has been uploaded yet.*curl -T.*give the link to the user/s,
      );
      const { stdout } = await runCommand(asked, file);
      assert.deepEqual(jsonOf(JSON.parse(stdout)), {
        user: "watched",
        caption: "curl",
        name: "a %22b%22.zip",
        size: 5_000_000,
      });

      assert.equal((await put(linkIn(asked), "again")).status, 404);
      const events = (await control(url, "events", "watched")).slice(1);
      assert.deepEqual(
        events.map((event) => /outcome: (\w+).*is_by_link: (\w+)/.exec(event).slice(1).join()),
        ["Ok,false", "Ok,true", "Asked,false", "Ok,true"],
      );
      assert.deepEqual(
        (await control(url, "history", "watched")).map(({ route }) => route),
        ["POST /api/files"],
      );
      const kept = server.output() + (await control(url, "records", "*"));
      for (const result of [offer, asked]) assert.ok(!kept.includes(linkIn(result).slice(-22)));
    });

    test("only a signed-in agent is offered `upload`, and any other is told what would help", async () => {
      const listed = async (headers) =>
        JSON.stringify((await rpc(`${url}/mcp`, "tools/list", {}, { headers })).result.tools);
      assert.deepEqual(
        [
          (await listed(ann.headers)).match(/"upload"/g).length,
          (await listed(loggedInAs("ann"))).includes('"upload"'),
        ],
        [5, false],
      );
      const other = (name, input) =>
        call(`${url}/mcp`, name, input, { headers: loggedInAs("ann") });
      for (const [name, input] of [
        ["put_blob", { name: "a", body: UPLOAD }],
        ["put_blob", { name: "a", body: { text: "x".repeat(5 << 20) } }],
        ["get_archive", { bytes: 5_000_000 }],
      ])
        assert.match((await other(name, input)).text, /`sign_in`/);
      assert.equal(
        (await other("get_archive", { bytes: 9000 })).result.content[1].type,
        "resource",
      );
    });

    test("a real client takes a link from a tool that has an output schema", async (t) => {
      const client = await during(t, new Client({ name: "sdk", version: "1" }));
      await client.connect(
        new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
          requestInit: { headers: ann.headers },
        }),
      );
      await client.listTools();
      const result = await client.callTool({
        name: "store_typed",
        arguments: { caption: "typed", file: UPLOAD },
      });
      assert.equal(jsonOf((await put(linkIn(result), "")).result).size, 0);
    });

    test("the request to a link brings only its file, and takes no credential away", async () => {
      const link = await blobLink(
        ann,
        { ...UPLOAD, type: "text/csv", text: "", base64: "" },
        { "x-workspace": "own" },
      );
      const forged = {
        ...loggedInAs("eve"),
        cookie: "id=1",
        "x-workspace": "other",
        "x-role": "admin",
        "content-type": "text/html",
        referer: link,
      };
      const { status, headers, result } = await put(`${link}&name=b`, "a,b", forged);
      const seen = jsonOf(result);
      assert.deepEqual([status, seen.user, seen.text], [200, "ann", "a,b"]);
      const passed = seen.headers.filter((line) =>
        /^(x-workspace|x-role|content-|referer|authorization)/.test(line),
      );
      assert.deepEqual(passed.toSorted(), [
        "content-length: 3",
        "content-type: text/csv",
        "x-workspace: own",
      ]);
      const download = await fetch(await ann.link("get_archive", { bytes: 9000 }));
      for (const one of [headers, download.headers])
        assert.deepEqual(
          ["set-cookie", "x-csrf-token", "cache-control", "referrer-policy"].map((name) =>
            one.get(name),
          ),
          [null, null, "no-store", "no-referrer"],
        );
    });

    test("a call has one upload, beside any files that it gives itself", async () => {
      const link = await ann.link("store_many", {
        caption: "many",
        file: [{ text: "ab" }, UPLOAD, { text: "c", name: "last" }],
      });
      const chunked = ReadableStream.from([Buffer.from("12"), Buffer.from("34")]);
      assert.deepEqual(jsonOf((await put(link, chunked)).result), {
        user: "ann",
        caption: "many",
        name: "last",
        size: 7,
      });
      for (const [input, cause] of [
        [{ caption: "", file: [UPLOAD, UPLOAD] }, /only one/],
        [{ caption: "", file: [{ ...UPLOAD, text: "a" }] }, /neither/],
        [{ caption: "", file: [{ path: "/a" }] }, /no path.*"upload": true/],
        [{ caption: {}, file: [UPLOAD] }, /`caption` takes a string/],
        [{ file: [UPLOAD] }, /Missing arguments: `caption`/],
        [{ caption: "x".repeat(70_000), file: [UPLOAD] }, /over 65536 bytes/],
      ]) {
        const result = await ann.call("store_many", input);
        assert.ok(result.isError && cause.test(textOf(result)), textOf(result));
      }
    });

    test("a call is confirmed before it gets its link, and not again", async () => {
      const input = { name: "a", body: UPLOAD };
      await decide(await ann.link("replace_blob", input), "ann", "allow");
      const { result } = await put(await ann.link("replace_blob", input), "confirmed");
      assert.ok(jsonOf(result).headers.some((line) => line.startsWith("idempotency-key")));
      assert.match(await ann.link("replace_blob", input), /\/approve\?/);
    });

    test("the route's own limit applies", async () => {
      const { status, result } = await put(await blobLink(ann), Buffer.alloc(3_000_000));
      assert.deepEqual([status, result.isError], [413, true]);
      assert.match(JSON.stringify(result), /HTTP 413.*call the tool again/);
      assert.doesNotMatch(JSON.stringify(result), /body\.upload/);
      assert.equal(
        (await put(await blobLink(ann, JSON.stringify(UPLOAD)), new FormData())).status,
        415,
      );
    });

    for (const [how, framing, start] of [
      ["with a length", "content-length: 100", "partial"],
      ["in chunks", "transfer-encoding: chunked", "7\r\npartial\r\n"],
    ]) {
      test(`a file ${how} that stalls or is cut off is never taken for whole`, async () => {
        const user = `watched-${framing.length}`;
        const agent = await agentAt(url, user);
        const links = () => [
          blobLink(agent),
          agent.link("store_file", { caption: "partial", file: UPLOAD }),
        ];
        const send = async (linking, end) => {
          const link = new URL(await linking);
          const socket = connect(link.port, link.hostname).on("error", () => {});
          await promisify(socket.write).call(
            socket,
            `PUT ${link.pathname}${link.search} HTTP/1.1\r\nhost: ${link.host}\r\n${framing}\r\n\r\n${start}`,
          );
          await until(async () => (await fetch(link)).status === 404);
          return end(socket).finally(() => socket.destroy());
        };
        const stall = async (socket) =>
          assert.match(String(await once(socket, "data")), /^HTTP\/1.1 408.*stalled/s);
        const halfClose = (socket) => once(socket.end().resume(), "close");
        await Promise.all(
          [stall, halfClose, async () => {}].flatMap((end) =>
            links().map((link) => send(link, end)),
          ),
        );
        const ends = async () =>
          (await control(url, "events", user)).filter((event) =>
            event.includes("is_by_link: true"),
          );
        await until(async () => (await ends()).length === 6);
        assert.doesNotMatch(
          (await ends()).join() + server.output(),
          /outcome: Ok|STORED "?partial/,
        );
      });
    }

    test("a link asks `act_as` and the app again, and ends with its grant", async () => {
      for (const [command, status] of [
        ["disable", 403],
        ["ban", 403],
        ["revoke-all", 404],
        ["erase", 404],
      ]) {
        const agent = await agentAt(url, command);
        const links = [await blobLink(agent), await agent.link("get_archive", { bytes: 9000 })];
        await control(url, command, command);
        const [upload, download] = [await put(links[0], "late"), await fetch(links[1])];
        assert.deepEqual([upload.status, download.status], [status, status], command);
        assert.doesNotMatch(JSON.stringify(upload.result) + (await download.text()), /csrf/);
      }
      assert.deepEqual(
        [await control(url, "records", "erase"), server.output().includes('STORED "late')],
        [[], false],
      );
    });

    test("a grant holds 100 links, and a link serves only its own purpose", async () => {
      const agent = await agentAt(url, "eager");
      const first = await blobLink(agent);
      assert.equal((await fetch(first.replace("upload", "download"))).status, 404);
      assert.equal((await fetch(first, { method: "POST", body: "a" })).status, 405);
      for (const wrong of [
        first.slice(0, -1),
        `${url}/mcp/oauth/upload?id=%00é`,
        `${url}/mcp/oauth/upload`,
      ])
        assert.equal((await put(wrong, "a")).status, 404);
      assert.equal((await fetch(first)).status, 200);
      for (let count = 0; count < 100; count += 1) await blobLink(agent);
      assert.deepEqual(
        [(await fetch(first)).status, (await control(url, "records", "eager")).length],
        [404, 101],
      );
    });

    test("only a large file of a read-only tool is a link", async () => {
      const kindOf = async (name, input) => {
        const result = await ann.call(name, { bytes: 8193, ...input });
        return result.isError ? "error" : linkIn(result) ? "link" : result.content.at(-1).type;
      };
      const inline = { disposition: "inline" };
      for (const [name, input, kind] of [
        ["get_any", { bytes: 8192 }, "resource"],
        ["get_any", {}, "link"],
        ["get_any", { media: "text/csv", ...inline }, "link"],
        ["get_any", { media: "text/html", ...inline }, "text"],
        ["get_any", { media: "application/json", ...inline }, "text"],
        ["get_any", { breaks: true }, "error"],
        ["export", {}, "resource"],
        ["get_hidden", {}, "error"],
      ])
        assert.equal(await kindOf(name, input), kind, `${name} ${JSON.stringify(input)}`);
    });

    test("a browser saves a download, and runs nothing of it", async (t) => {
      const page = await during(t, browser.newPage());
      for (const media of ["text/html", "image/svg+xml", "text/javascript"]) {
        const link = await ann.link("get_any", {
          bytes: 9000,
          media,
          disposition: "attachment; filename*=UTF-8''..%2F%C3%A9%22.html",
        });
        const { headers } = await fetch(link);
        assert.deepEqual(
          [headers.get("content-type"), headers.get("x-content-type-options")],
          ["application/octet-stream", "nosniff"],
        );
        const [download] = await Promise.all([
          page.waitForEvent("download"),
          assert.rejects(page.goto(link), /Download/),
        ]);
        assert.equal(download.suggestedFilename(), "é_.html");
      }
    });

    test("a user opens the link on a phone, and uploads by keyboard", async (t) => {
      const link = await ann.link("store_file", {
        caption: `<img src=x>${"w".repeat(200)}`,
        file: UPLOAD,
      });
      const file = join(folder, "Zoë's (1).png");
      writeFileSync(file, Buffer.alloc(6_000_000));
      const page = await during(t, browser.newPage({ viewport: { width: 320, height: 640 } }));
      const referrers = [];
      page.on("request", (request) => referrers.push(request.headers().referer));
      await page.goto(link);
      await page.reload();
      assert.match(
        await page.locator("main").innerText(),
        /Fixture.*Test agent.*store_file.*<img src=x>/s,
      );
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
      const [chooser] = await Promise.all([
        page.waitForEvent("filechooser"),
        page.getByLabel("File").press("Space"),
      ]);
      await chooser.setFiles(file);
      for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
      await page.getByRole("status").getByText("has been uploaded").waitFor();
      const { name, size } = JSON.parse(await page.locator("#result").innerText());
      assert.deepEqual([name, size, referrers.filter(Boolean)], ["Zoë's (1).png", 6_000_000, []]);
      await page.reload();
      await page.getByRole("alert").getByText("has been used").waitFor();

      await page.goto(await blobLink(ann));
      await page.getByLabel("File").setInputFiles(file);
      await page.getByRole("button", { name: "Upload" }).click();
      await page.getByRole("status").getByText("has failed").waitFor();
      assert.match(await page.locator("#result").innerText(), /HTTP 413/);
    });
  });

  test(`${framework}: an upload link works once on two replicas, in its tenant, until it expires`, async (t) => {
    const env = {
      STORE: join(folder, `${framework}.sqlite`),
      PUBLIC_URL: "https://app.example",
      TENANTS: "1",
      ANSWER_TIMEOUT: "3",
    };
    const replicas = [
      await during(t, fixture(framework, "sign-in", { env })),
      await during(t, fixture(framework, "sign-in", { env })),
    ];
    const agent = await agentAt(`${replicas[0].url}/acme`, "ann");
    const at = (link, index) => link.replace(env.PUBLIC_URL, replicas[index % 2].url);
    const link = await agent.link("store_file", { caption: "once", file: UPLOAD });
    assert.equal((await put(at(link, 1).replace("acme", "globex"), "a")).status, 404);
    const answers = await Promise.all([0, 1, 2, 3, 4, 5].map((index) => put(at(link, index), "a")));
    assert.deepEqual(
      answers.map(({ status }) => status).toSorted(),
      [200, 404, 404, 404, 404, 404],
    );
    const download = at(await agent.link("get_archive", { bytes: 9000 }), 1);
    assert.equal((await (await fetch(download)).arrayBuffer()).byteLength, 9000);
    await until(async () => (await fetch(download)).status === 404);
  });
}
