// Throughput and latency under wrk, and peak memory.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { MODERN, message, rpc } from "../../js/support/mcp.js";
import { signIn } from "../../js/support/oauth.js";
import { FRAMEWORKS, ROOT, start } from "../../js/support/servers.js";
import { each } from "./instructions.js";
import { SMALL, call, drive, median, plain, row, server } from "./workloads.js";

const ROUNDS = 5;
const SERVERS = [
  ["axum", "bare"],
  ["axum", "webmcp"],
  ["axum", "rmcp"],
  ["actix", "bare"],
  ["actix", "webmcp"],
];

/**
 * A wrk script that counts the answers which lack the item, or are errors.
 * @param {import("./workloads.js").Workload} workload
 */
const script = ({ headers, body }) => `
wrk.method, wrk.body = "POST", [==[${body}]==]
${Object.entries(headers)
  .map(([name, value]) => `wrk.headers["${name}"] = "${value}"`)
  .join("\n")}
wrong = 0
local only
function setup(thread) only = thread end
function response(status, _, body)
  if status ~= 200 or not body:find('${SMALL.name}', 1, true) then wrong = wrong + 1 end
end
function done(summary, latency)
  local errors = summary.errors.read + summary.errors.write + summary.errors.timeout + only:get("wrong")
  print(string.format("RESULT %f %f %f %d", summary.requests / summary.duration * 1e6, latency:percentile(50) / 1000, latency:percentile(99) / 1000, errors))
end`;

/**
 * Three seconds of a workload on a fresh server: requests a second, and two percentiles in milliseconds.
 * @type {(command: import("./workloads.js").Command, workload: import("./workloads.js").Workload, connections: number) => Promise<{rate: number, p50: number, p99: number}>}
 */
async function wrk([program, ...args], workload, connections) {
  const [file, running] = [join(ROOT, "target/bench.lua"), await start(program, args)];
  await drive(running.url, workload, 100);
  await writeFile(file, script(workload));
  const { stdout } = await promisify(execFile)("wrk", [
    "-t1",
    `-c${connections}`,
    "-d3s",
    "-s",
    file,
    running.url + workload.path,
  ]).finally(running.stop);
  const [rate, p50, p99, errors] = /RESULT (.*)/.exec(stdout)[1].split(" ").map(Number);
  assert.equal(errors, 0);
  return { rate, p50, p99 };
}

export async function throughput() {
  /** @type {number[][][]} */
  const results = SERVERS.map(() => []);
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const [index, [framework, mode]] of SERVERS.entries()) {
      const workload = mode === "bare" ? plain(SMALL) : call(SMALL);
      const { rate, p99 } = await wrk(server(framework, mode), workload, 32);
      const alone = await wrk(server(framework, mode), workload, 1);
      results[index].push([rate, p99, alone.p50]);
    }
  }
  row("\nThroughput", "a second", "range", "p99", "one at a time");
  for (const [index, name] of SERVERS.entries()) {
    const [rates, tails, times] = [0, 1, 2].map((column) =>
      results[index].map((result) => result[column]),
    );
    const range = `${Math.min(...rates).toFixed(0)}-${Math.max(...rates).toFixed(0)}`;
    row(
      name.join(", "),
      median(rates).toFixed(0),
      range,
      `${median(tails).toFixed(2)} ms`,
      `${median(times).toFixed(3)} ms`,
    );
  }
}

/** The small call with an access token, which is looked up in SQLite, beside the same call with no sign-in. A write also goes into the history. */
export async function signedIn() {
  const command = server("axum", "signed-in");
  for (const ending of ["", "-wal", "-shm"])
    await rm(`${command[0]}.sqlite${ending}`, { force: true });
  const running = await start(command[0], command.slice(1));
  const { access_token } = await signIn(running.url, "ann").finally(running.stop);
  /** @type {(name: string) => import("./workloads.js").Workload} */
  const withToken = (name) => ({
    ...call(SMALL),
    ...message(
      "tools/call",
      { name, arguments: SMALL },
      { version: MODERN, headers: { authorization: `Bearer ${access_token}` } },
    ),
  });
  /** @type {Record<string, [import("./workloads.js").Command, import("./workloads.js").Workload]>} */
  const workloads = {
    "no sign-in": [server("axum", "webmcp"), call(SMALL)],
    "a token, read": [command, withToken("check_item")],
    "a token, write": [command, withToken("create_item")],
  };
  row("\nSign-in on SQLite", "instructions", "one at a time", "a second");
  for (const [label, [app, workload]] of Object.entries(workloads)) {
    const [latencies, rates] = [[], []];
    for (let round = 0; round < ROUNDS; round += 1) {
      latencies.push((await wrk(app, workload, 1)).p50);
      rates.push((await wrk(app, workload, 32)).rate);
    }
    const instructions = await each(app, workload, 500);
    row(
      label,
      `${(instructions / 1000).toFixed(1)}k`,
      `${median(latencies).toFixed(3)} ms`,
      median(rates).toFixed(0),
    );
  }
}

/** The time of one request after another, behind tracing, CORS and auth that takes a millisecond. */
export async function stack() {
  row("\nA usual stack", "plain route", "tool call", "with Lookups");
  for (const framework of FRAMEWORKS) {
    const runs = /** @type {const} */ ([
      ["stack", plain(SMALL)],
      ["stack", call(SMALL)],
      ["stack-once", call(SMALL)],
    ]);
    /** @type {number[][]} */
    const times = runs.map(() => []);
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const [index, [mode, workload]] of runs.entries()) {
        const headers = { ...workload.headers, authorization: "Bearer token" };
        times[index].push((await wrk(server(framework, mode), { ...workload, headers }, 1)).p50);
      }
    }
    row(
      framework,
      ...times
        .map(median)
        .map((time, _, [base]) => `${time.toFixed(2)} ms (${(time / base).toFixed(2)}x)`),
    );
  }
}

/** @type {(running: {child: {pid?: number}}) => Promise<number>} */
export const peakOf = async ({ child }) =>
  Number(/VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${child.pid}/status`, "utf8"))[1]) * 1024;

export async function memory() {
  const size = 4 * 2 ** 20 - 1000;
  /** @type {(length: number) => import("./workloads.js").Workload} */
  const measuring = (length) => ({
    path: "/mcp",
    ...message("tools/call", {
      name: "measure",
      arguments: { ...SMALL, name: "x".repeat(length) },
    }),
    check: ({ result }) => assert.equal(result.content[0].text, String(length)),
  });
  row("\nPeak memory of a 4 MiB call", "growth");
  for (const [framework, mode] of SERVERS.filter(([, kind]) => kind !== "bare")) {
    const [program, ...args] = server(framework, mode);
    const running = await start(program, args);
    await drive(running.url, measuring(1), 10);
    const before = await peakOf(running);
    await drive(running.url, measuring(size), 1);
    row(
      `${framework}, ${mode}`,
      `${(((await peakOf(running)) - before) / size).toFixed(2)}x the body`,
    );
    await running.stop();
  }
  for (const [what, input] of [
    ["a budget", {}],
    ["a budget and most fields", { fields: ["items.notes", "items.owner", "next"] }],
  ]) {
    const [program, ...args] = server("axum", "shaped", 14_000);
    const running = await start(program, args);
    await drive(running.url, measuring(1), 10);
    const before = await peakOf(running);
    const { result } = await rpc(`${running.url}/mcp`, "tools/call", {
      name: "brief",
      arguments: input,
    });
    const added = (await peakOf(running)) - before;
    assert.equal(JSON.parse(result.content[0].text).next, "end");
    row(
      `a response with ${what}`,
      `${(added / (await (await fetch(`${running.url}/records`)).text()).length).toFixed(2)}x the body`,
    );
    await running.stop();
  }
}

/** The time and the peak memory of a call whose response is awkward to shape, at one and at ten times its size. */
export async function growth() {
  row("\nAwkward responses", "size", "time", "memory");
  for (const [kind, count] of [
    ["fonts", 1500],
    ["lists", 15_000],
    ["table", 35_000],
    ["flat", 400_000],
    ["nested", 400_000],
  ]) {
    for (const scale of [1, 10]) {
      const [program, ...args] = server("axum", `awkward-${kind}`, Number(count) * scale);
      const running = await start(program, args);
      const before = await peakOf(running);
      const times = [];
      for (let round = 0; round < ROUNDS; round += 1) {
        const started = performance.now();
        const { result } = await rpc(`${running.url}/mcp`, "tools/call", { name: "awkward" });
        times.push(performance.now() - started);
        assert.match(result.content.map(({ text }) => text).join(""), /line.*Left out/s);
      }
      const added = (await peakOf(running)) - before;
      const { byteLength } = await (await fetch(`${running.url}/awkward`)).arrayBuffer();
      row(
        kind,
        `${(byteLength / 1e6).toFixed(2)} MB`,
        `${median(times).toFixed(0)} ms`,
        `${(added / 1e6).toFixed(1)} MB`,
      );
      await running.stop();
    }
  }
}
