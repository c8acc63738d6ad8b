// The server's instructions for one request, counted by callgrind.
/** @import { Command, Workload } from "./workloads.js" */
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { FRAMEWORKS, ROOT, start } from "../../js/support/servers.js";
import {
  LONG_TEXT,
  MANY_PATHS,
  MANY_VALUES,
  PROGRESS,
  RECORDS,
  SEARCH,
  SMALL,
  call,
  drive,
  fixture,
  list,
  plain,
  row,
  selection,
  server,
} from "./workloads.js";

/**
 * The instructions of a run, from its launch or from the end of `warming` requests. Its profile stays in `target/callgrind.out`.
 * @type {(command: Command, workload: Workload, requests: number, warming?: number) => Promise<number>}
 */
export async function total(command, workload, requests, warming = 0) {
  const profile = join(ROOT, "target/callgrind.out");
  const running = await start("/usr/bin/env", [
    "valgrind",
    "--quiet",
    "--tool=callgrind",
    `--callgrind-out-file=${profile}`,
    ...command,
  ]);
  try {
    await drive(running.url, workload, warming);
    if (warming > 0) await promisify(execFile)("vgdb", [`--pid=${running.child.pid}`, "zero"]);
    await drive(running.url, workload, requests);
  } finally {
    running.child.kill("SIGTERM");
  }
  await running.exited;
  return Number(/^summary: (\d+)/m.exec(await readFile(profile, "utf8"))[1]);
}

/**
 * Start-up is not counted, since it varies with how workers race. The difference between a long run and a short one leaves out the rest.
 * @type {(command: Command, workload: Workload, requests?: number) => Promise<number>}
 */
export async function each(command, workload, requests = 1000) {
  const short = await total(command, workload, 20, 20);
  return ((await total(command, workload, 20 + requests, 20)) - short) / requests;
}

/** @type {(count: number, base?: number) => string} */
const shown = (count, base) =>
  `${(count / 1000).toFixed(1)}k${base ? ` (${(count / base).toFixed(2)}x)` : ""}`;

export async function instructions() {
  row("Instructions", "plain route", "tool call", "rmcp");
  const bodies = [
    ["small", SMALL],
    ["small, 2025-11-25", SMALL, "2025-11-25"],
    ["8 KB text", LONG_TEXT],
    ["8 KB of values", MANY_VALUES],
  ];
  for (const framework of FRAMEWORKS) {
    for (const [label, item, version] of bodies) {
      const requests = item === SMALL ? 1000 : 200;
      const base = await each(server(framework, "bare"), plain(item), requests);
      const cells = [shown(base)];
      for (const mode of framework === "axum" ? ["webmcp", "rmcp"] : ["webmcp"]) {
        cells.push(shown(await each(server(framework, mode), call(item, version), requests), base));
      }
      row(`${framework}, ${label}`, ...cells);
    }
    for (const [label, item] of bodies.filter(([, , version]) => !version)) {
      const requests = item === SMALL ? 1000 : 200;
      const base = await each(fixture(framework), plain(item), requests);
      row(
        `${framework} fixture, ${label}`,
        shown(base),
        shown(await each(fixture(framework), call(item), requests), base),
      );
    }
  }

  const reporting = (/** @type {string} */ framework, /** @type {string} */ mode) =>
    each(server(framework, mode), PROGRESS, 300);
  row(
    "axum, 10 reports of progress",
    "",
    shown(await reporting("axum", "webmcp")),
    shown(await reporting("axum", "rmcp")),
  );
  row("actix, 10 reports of progress", "", shown(await reporting("actix", "webmcp")));
  for (const fields of [undefined, ["items.id", "items.owner.name"]]) {
    row(
      `axum, 1 MB, ${fields ? "two fields" : "whole"}`,
      "",
      shown(await each(server("axum", "shaped", RECORDS), selection(fields), 20)),
    );
  }
  row(
    "axum, a search among 1,000 tools",
    "",
    shown(await each(server("axum", "search", 1000), SEARCH, 100)),
  );

  row("\nInstructions", "before", "after");
  /** @type {(label: string, before: number, after: number) => void} */
  const compare = (label, before, after) => row(label, shown(before), shown(after, before));
  const selecting = (/** @type {Workload} */ workload) =>
    each(server("axum", "shaped", RECORDS), workload, 20);
  compare(
    "axum, 1 MB, fields: 1 path, 100",
    await selecting(selection(["items.id"])),
    await selecting(MANY_PATHS),
  );
  const theirs = await each(server("axum", "rmcp", 100), list(100), 50);
  for (const framework of FRAMEWORKS) {
    compare(
      `${framework}, listing 100: rmcp, ours`,
      theirs,
      await each(server(framework, "webmcp", 100), list(100), 200),
    );
    for (const mode of ["webmcp", "filtered"]) {
      const withTools = (/** @type {number} */ tools) =>
        each(server(framework, mode, tools), call(SMALL), 2000);
      compare(
        `${framework}, ${mode}, a call: 10 tools, 1,000`,
        await withTools(10),
        await withTools(1000),
      );
    }
    const ordinary = (/** @type {string} */ mode) =>
      each(server(framework, mode), plain(SMALL), 2000);
    compare(
      `${framework}, ordinary request: without, with`,
      await ordinary("bare"),
      await ordinary("webmcp"),
    );
    const starting = (/** @type {number} */ tools) =>
      total(server(framework, "webmcp", tools), call(SMALL), 1);
    compare(`${framework}, start-up: 100 tools, 1,000`, await starting(100), await starting(1000));
  }
}
