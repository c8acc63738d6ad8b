// The promises of `docs/security.md`, on generated combinations of features, ways in and steps.
//
// The handlers of `fixture FRAMEWORK PORT promises` print what they see, and the model here says what they should see.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { MODERN } from "../support/mcp.js";
import { linkIn, loggedInAs, post, signIn, visit } from "../support/oauth.js";
import { forCases } from "../support/random.js";
import { FRAMEWORKS, fixture, getJson, until } from "../support/servers.js";
import { WAYS, modernRequest } from "../support/ways.js";

const FEATURES = [
  "tenant",
  "sign-in",
  "scopes",
  "provider",
  "search",
  "confirm",
  "ask",
  "task",
  "hidden",
  "issued",
];
const ORGS = { ann: "acme", bob: "globex" };
const STEPS = 14;

/** For each tool: the feature that it needs, whether it writes, its input, and the org that a run has seen. */
const TOOLS = {
  list_notes: {},
  archive_notes: { writes: true },
  search_notes: {
    input: (random, org) =>
      org
        ? { filter: { org } }
        : random.pick([{}, { filter: null }, { filter: { state: "open" } }]),
    orgOf: ({ body }) => body.filter?.org,
  },
  audit_trail: { isForStaff: true, orgOf: ({ headers }) => headers["x-org"] },
  deploy: {
    writes: true,
    isConfirmed: true,
    input: (random, org) => ({
      org,
      stage: "test",
      plan: { note: "x".repeat(random.pick([1, 3000])), to: "rival" },
    }),
  },
  interview: {
    feature: "ask",
    writes: true,
    isConfirmed: true,
    input: (_, org) => ({ org, key: "k" }),
  },
  attach: { writes: true, isConfirmed: true, input: (_, org) => ({ org, body: { text: "[1]" } }) },
  restart: { feature: "task", writes: true },
};

/** Two replicas of one app, and two users with an agent each. */
class World {
  static async start(random, store) {
    const features = FEATURES.filter(() => random.below(2) === 0);
    const [framework, env] = [random.pick(FRAMEWORKS), { FEATURES: features.join(), STORE: store }];
    const replicas = await Promise.all([0, 1].map(() => fixture(framework, "promises", { env })));
    return Object.assign(new World(), {
      random,
      features,
      framework,
      env,
      replicas,
      agents: {},
      count: 0,
      writes: { ann: [], bob: [] },
    });
  }

  has = (feature) => this.features.includes(feature);
  urlOf = ({ url }, user) => (this.has("tenant") ? `${url}/${ORGS[user]}` : url);

  async agentOf(user) {
    if (!this.has("sign-in")) return { headers: loggedInAs(user) };
    if (!this.agents[user]) {
      const [{ url }, isIssued] = [this.replicas[0], user === "bob" && this.has("issued")];
      const tokens = isIssued
        ? { access_token: (await visit(`${url}/api/token`, loggedInAs(user), {})).text }
        : await signIn(this.urlOf({ url }, user), user, user === "bob" ? ["read"] : undefined);
      this.agents[user] = { tokens, headers: { authorization: `Bearer ${tokens.access_token}` } };
    }
    return this.agents[user];
  }

  /** Runs `action`, and gives the handlers' records and the audit events of that time. */
  async watch(action, ownLog = () => "") {
    const starts = this.replicas.map(({ output }) => output().length);
    const value = await action();
    const barrier = `/api/barrier/${(this.count += 1)}`;
    for (const { url, output } of this.replicas) {
      await fetch(url + barrier, { headers: loggedInAs("ann") });
      await until(() => output().includes(`"${barrier}"`) && output().endsWith("\n"));
    }
    const lines = [
      ...this.replicas.map(({ output }, index) => output().slice(starts[index])),
      ownLog(),
    ]
      .join("")
      .split("\n");
    const runs = lines
      .filter((line) => line.startsWith("RAN "))
      .map((line) => JSON.parse(line.slice(4)));
    const events = lines.filter((line) => line.includes("agent call"));
    const hooked = lines.filter((line) => line.startsWith("HOOK "));
    return { value, runs: runs.filter(({ handler }) => handler !== "barrier"), events, hooked };
  }
}

/** Picks a call, and says what should become of it. */
async function planCall(world) {
  const { random, has } = world;
  const user = random.pick(["ann", "ann", "bob"]);
  const [handler, tool] = random.pick(
    Object.entries(TOOLS).filter(([, { feature }]) => !feature || has(feature)),
  );
  const way = random.pick([MODERN, MODERN, ...Object.keys(WAYS)]);
  const agent = way === "page" ? { headers: loggedInAs(user) } : await world.agentOf(user);
  const replica = random.pick(world.replicas);
  const isBound = has("tenant") || has("provider");
  const org = isBound ? undefined : ORGS[user];
  const n = `${(world.count += 1)}-${random.pick(["up", "down", "huge"])}`;
  const input = { n, ...(tool.input?.(random, org) ?? { org }) };
  if (input.body && agent.tokens) input.body = { upload: true };
  const forgesOrg = isBound && random.below(10) === 0;
  if (forgesOrg) input.org = "rival";
  // The host sends headers of its own, which may be those of the tool's arguments.
  const hostHeaders = random.pick([
    {},
    {},
    { "x-stage": "test" },
    { "x-stage": "production" },
    { "x-org": "rival" },
  ]);
  const isContradicted =
    (handler === "deploy" && hostHeaders["x-stage"] === "production") ||
    (handler === "audit_trail" && hostHeaders["x-org"] && !isBound);
  const isReader = user === "bob" && (has("scopes") || Boolean(agent.tokens));
  const isAllowed =
    !agent.isRevoked &&
    !(isReader && tool.writes) &&
    !(has("provider") && tool.isForStaff && user !== "ann");
  const isCancelled =
    way.startsWith("2025") && isAllowed && !forgesOrg && !isContradicted && random.below(6) === 0;
  const logins = () => replica.output().split("LOGGING IN").length;
  const loginsBefore = logins();
  const call = {
    ...(has("search") && random.below(2) === 0
      ? {
          name: tool.writes ? "call_tool" : "call_read_only_tool",
          input: { name: handler, arguments: input },
        }
      : { name: handler, input }),
    framework: world.framework,
    env: world.env,
    org: ORGS[user],
    url: world.urlOf(replica, user),
    headers: { ...agent.headers, ...hostHeaders },
    saysYes: random.below(4) > 0,
    // Without a store, each replica has its own record of used answers.
    repeatAt: [replica, ...random.some(has("sign-in") ? world.replicas : [replica, replica])].map(
      (one) => world.urlOf(one, user),
    ),
    cancelAfter: isCancelled ? () => until(() => logins() > loginsBefore) : undefined,
    dialogs: [],
    repeats: 0,
    log: "",
    seen: "",
    saw: (value) => ((call.seen += value.text ?? JSON.stringify(value)), value),
  };
  const isDeclined = has("confirm") && tool.isConfirmed && !call.saysYes;
  const reasons = {
    "not allowed": !isAllowed,
    forged: forgesOrg,
    contradicted: isContradicted,
    cancelled: isCancelled,
    declined: isDeclined,
  };
  const refusal = Object.keys(reasons).find((reason) => reasons[reason]);
  return { user, agent, handler, tool, way, n, call, refusal };
}

/** Makes a call. If that gives an upload link, sends a file to it on both replicas at once, as somebody else. */
async function callAndUpload(world, way, call) {
  const result = await WAYS[way](call);
  if (result.isError || !result.content?.[0]?.text?.includes("curl -T")) return result;
  const { pathname, search } = new URL(linkIn(result));
  const forged = {
    method: "PUT",
    body: "[1]",
    headers: { ...loggedInAs("eve"), "x-org": "rival" },
  };
  const upload = async ({ url }) =>
    call.saw(await (await fetch(`${url}${pathname}${search}&org=rival`, forged)).json());
  const results = await Promise.all(world.replicas.map(upload));
  call.repeats += 1;
  return results.find(({ isError }) => !isError) ?? results[0];
}

async function callStep(world, expect) {
  const { user, agent, handler, tool, way, n, call, refusal } = await planCall(world);
  const {
    value: result,
    runs,
    events,
    hooked,
  } = await world.watch(
    () => callAndUpload(world, way, call),
    () => call.log,
  );
  const where = {
    way,
    user,
    name: call.name,
    input: call.input,
    headers: call.headers,
    runs,
    events,
    seen: call.seen,
  };
  const check = (holds, promise) => expect(holds, `${promise} (${handler})`, where);

  const writes = runs.filter((run) => handler !== "interview" || run.answer);
  check(
    runs.every((run) => run.handler === handler && run.target.endsWith(`n=${n}`)),
    "1: another handler ran",
  );
  if (refusal)
    check(
      runs.length === 0 && result.isError,
      `${refusal === "not allowed" ? 5 : 3}: a call ran that was ${refusal}`,
    );
  else check(writes.length === 1 && !result.isError, "1: a call did not run exactly once");
  for (const run of runs) {
    check(run.user === user, "2: the handler saw another user");
    check(
      (tool.orgOf?.(run) ?? run.target.split("/")[3]) === ORGS[user],
      "2: the handler did not see the caller's org",
    );
  }
  if (handler === "attach")
    check(
      runs.every(({ body }) => body?.[0] === 1),
      "1: a route did not get its file",
    );
  if (tool.writes && agent.tokens)
    world.writes[user].push(...writes.map(({ target }) => target.split("?")[0]));
  if (handler === "deploy") {
    check(
      runs.every(({ headers }) => headers["x-stage"] === "test"),
      "3: the route ran on another stage",
    );
    check(
      call.dialogs.every((text) => text.includes("rival") && text.includes("test")),
      "3: the dialog hid an argument",
    );
  }
  const keys = runs.map(({ headers }) => headers["idempotency-key"]);
  check(new Set(keys).size === keys.length, "3: two rounds had one idempotency key");
  checkHidden(world, call, check);

  // The server learns nothing of a call that the page itself stops.
  const mayEndInPage = way === "page" && refusal;
  const ends = events.filter((event) => !event.includes('outcome="asked"'));
  if (!agent.isRevoked && !(mayEndInPage && ends.length === 0) && call.repeats === 0)
    check(
      ends.length === 1 && ends[0].includes('outcome="ok"') === !refusal,
      "6: the audit log lacks one true event",
    );
  check(hooked.length === events.length, "6: the hook and the log differ");
  for (const { callId } of writes)
    check(
      events.filter((event) => event.includes(`${callId} `) && event.includes('outcome="ok"'))
        .length === 1 && hooked.includes(`HOOK ${callId} ok`),
      "6: a run lacks its one event",
    );

  if (world.has("tenant") || world.has("provider"))
    check(
      !/call the tool `show_server` with [^}]*org/.test(call.seen),
      "2: the agent was told to send a bound value",
    );
  if (result.taskId) await followTask(world, { user, call, n }, result.taskId, check);
}

function checkHidden(world, { seen }, check) {
  check(!seen.includes("secret-"), "4: the agent saw a credential");
  check(!(world.has("hidden") && seen.includes("hidden-")), "4: the agent saw a hidden field");
}

async function followTask(world, { user, call, n }, taskId, check) {
  const request = (method) =>
    modernRequest(call, method, { taskId }, world.urlOf(world.random.pick(world.replicas), user));
  const { value, runs } = await world.watch(async () => [
    await request("tasks/get"),
    await request("tasks/cancel"),
  ]);
  const [polled, cancelled] = value;
  check(
    polled.result?.status === (n.endsWith("up") ? "completed" : "working"),
    "1: a task misreported its job",
  );
  check(cancelled.result, "1: a cancel was not acknowledged");
  check(runs.length === 1 && runs[0].handler === "show_server", "1: a task ran another handler");
  checkHidden(world, call, check);
}

/** Sends an ordinary request whose path is also that of a tenant's endpoint. */
async function strayStep(world, expect) {
  const { url } = world.random.pick(world.replicas);
  const upload = () =>
    fetch(`${url}/files/mcp`, { method: "PUT", headers: loggedInAs("ann"), body: "[1]" });
  const { runs } = await world.watch(upload);
  expect(runs.length === 1 && runs[0].body?.[0] === 1, "1: a route did not get its own request", {
    runs,
  });
}

async function revokeStep(world) {
  const agent = await world.agentOf("bob");
  if (!agent.tokens) return;
  await post(world.urlOf(world.random.pick(world.replicas), "bob"), "revoke", {
    token: agent.tokens.refresh_token ?? agent.tokens.access_token,
  });
  agent.isRevoked = true;
}

async function checkHistory(world, expect) {
  for (const [user, paths] of Object.entries(world.writes)) {
    const address = `${world.urlOf(world.replicas[1], user)}/mcp/oauth/agents`;
    const { history } = await getJson(address, { ...loggedInAs(user), accept: "application/json" });
    const recorded = history.map(({ route }) => route.split(" ")[1]).toReversed();
    expect(recorded.join() === paths.join(), "7: the history is not the agent's writes", {
      recorded,
      paths,
    });
  }
}

test("every promise holds for any combination of features", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "promises-"));
  t.after(() => rmSync(folder, { recursive: true }));
  /** The first case that has broken each promise. */
  const broken = {};
  await forCases(t, 40, async (random) => {
    const seed = random.state;
    const world = await World.start(random, join(folder, `${seed}.db`));
    const expect = (holds, promise, details) => {
      if (!holds)
        broken[promise] ??=
          `PROPERTY_SEED=${seed} ${world.framework} ${world.features} ${JSON.stringify(details).slice(0, 3000)}`;
    };
    try {
      const kinds = [strayStep, revokeStep, ...Array(18).fill(callStep)];
      for (let step = 0; step < STEPS; step += 1) await random.pick(kinds)(world, expect);
      if (world.has("sign-in")) await checkHistory(world, expect);
    } finally {
      await Promise.all(world.replicas.map(({ stop }) => stop()));
    }
  });
  assert.deepEqual(broken, {});
});
