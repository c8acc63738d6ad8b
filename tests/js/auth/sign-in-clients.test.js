// The npm SDKs, signed in through a proxy, as they behave over time.
import assert from "node:assert/strict";
import { createServer, request } from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { jsonOf } from "../support/mcp.js";
import { CALLBACK, allowing, loggedInAs, memoryAuthProvider, visit } from "../support/oauth.js";
import { postgres } from "../support/postgres.js";
import { FRAMEWORKS, balancer, during, fixture, listen } from "../support/servers.js";

const SDKS = {
  sdk: { Client, StreamableHTTPClientTransport },
  client: modern,
};

/** Signs a user in with one of the SDKs, and gives the connected client with what it has stored. */
async function connectAs(t, sdkName, endpoint, user) {
  const sdk = SDKS[sdkName];
  const { authProvider, kept } = memoryAuthProvider(sdkName, CALLBACK);
  const transport = () =>
    new sdk.StreamableHTTPClientTransport(new URL(endpoint), { authProvider });
  const newClient = () => new sdk.Client({ name: sdkName, version: "1" });
  const first = transport();
  await assert.rejects(newClient().connect(first), /Unauthorized/);
  const { formToken } = await visit(kept.address, loggedInAs(user));
  const { searchParams } = (await visit(kept.address, loggedInAs(user), allowing(formToken)))
    .location;
  await first.finishAuth(sdkName === "sdk" ? searchParams.get("code") : searchParams);
  kept.address = undefined;
  const client = await during(t, newClient());
  await client.connect(transport());
  const whoami = async () => jsonOf(await client.callTool({ name: "whoami", arguments: {} })).user;
  return { user, whoami, kept };
}

test("20 users on each SDK make five calls at once through three expiries, on two replicas", async (t) => {
  const lifetime = 5;
  let [replicas, turn] = [[], 0];
  const { url } = await during(
    t,
    balancer(() => replicas[turn++ % 2]),
  );
  const database = await during(t, postgres());
  const env = { STORE: database.url, PUBLIC_URL: url, LIFETIMES: `${lifetime},3600` };
  replicas = await Promise.all(
    FRAMEWORKS.map((framework) => during(t, fixture(framework, "sign-in", { env }))),
  );
  const agents = [];
  for (const name of Object.keys(SDKS))
    for (let count = 0; count < 20; count += 1)
      agents.push(await connectAs(t, name, `${url}/mcp`, `${name}${count}`));

  for (let expiry = 0; expiry < 3; expiry += 1) {
    await sleep(lifetime * 1000);
    await Promise.all(
      agents.map(async ({ user, whoami, kept }) => {
        const { refresh_token } = kept.tokens;
        assert.deepEqual(await Promise.all([1, 2, 3, 4, 5].map(whoami)), Array(5).fill(user));
        assert.notEqual(kept.tokens.refresh_token, refresh_token);
        assert.equal(kept.address, undefined, "the user was asked to sign in again");
      }),
    );
  }
});

for (const framework of FRAMEWORKS) {
  for (const [path, more] of [
    ["/mcp", {}],
    ["/acme/mcp/", { TENANTS: "1" }],
  ]) {
    test(`${framework}: both SDKs sign in at /notes${path}, behind a proxy that passes only /notes/`, async (t) => {
      const upstream = {};
      const proxy = createServer((incoming, outgoing) => {
        const { method, headers, url } = incoming;
        if (!url.startsWith("/notes/")) return outgoing.writeHead(404).end();
        const answer = (response) =>
          response.pipe(outgoing.writeHead(response.statusCode, response.headers));
        return incoming.pipe(
          request(upstream.url + url.slice("/notes".length), { method, headers }, answer).on(
            "error",
            () => outgoing.destroy(),
          ),
        );
      });
      const PUBLIC_URL = `${(await during(t, listen(proxy))).url}/notes`;
      upstream.url = (
        await during(t, fixture(framework, "sign-in", { env: { PUBLIC_URL, ...more } }))
      ).url;
      for (const name of Object.keys(SDKS)) {
        const { whoami } = await connectAs(t, name, PUBLIC_URL + path, "ann");
        assert.equal(await whoami(), "ann");
      }
    });
  }
}
