// The server's instructions for one request, counted by callgrind.
/** @import { Command, Workload } from "./workloads.js" */
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { FRAMEWORKS, ROOT, start } from "../../js/support/servers.js";
import { LONG_TEXT, MANY_VALUES, SMALL, call, drive, fixture, list, plain, row, server } from "./workloads.js";

/**
 * The instructions of a whole run. Its profile stays in `target/callgrind.out`.
 * @type {(command: Command, workload: Workload, requests: number) => Promise<number>}
 */
export async function total(command, workload, requests) {
  const profile = join(ROOT, "target/callgrind.out");
  const running = await start("/usr/bin/env", ["valgrind", "--quiet", "--tool=callgrind", `--callgrind-out-file=${profile}`, ...command]);
  await drive(running.url, workload, requests).finally(() => running.child.kill("SIGTERM"));
  await running.exited;
  return Number(/^summary: (\d+)/m.exec(await readFile(profile, "utf8"))[1]);
}

/**
 * The difference between a long run and a short one leaves out start-up and warming up.
 * @type {(command: Command, workload: Workload, requests?: number) => Promise<number>}
 */
export async function each(command, workload, requests = 1000) {
  const short = await total(command, workload, 50);
  return ((await total(command, workload, 50 + requests)) - short) / requests;
}

/** @type {(count: number, base?: number) => string} */
const shown = (count, base) => `${(count / 1000).toFixed(1)}k${base ? ` (${(count / base).toFixed(2)}x)` : ""}`;

export async function instructions() {
  row("Instructions", "plain route", "tool call", "rmcp");
  const bodies = [["small", SMALL], ["small, 2025-11-25", SMALL, "2025-11-25"], ["8 KB text", LONG_TEXT], ["8 KB of values", MANY_VALUES]];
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
      const base = await each(fixture(framework), plain(item), 300);
      row(`${framework} fixture, ${label}`, shown(base), shown(await each(fixture(framework), call(item), 300), base));
    }
  }

  row("\nInstructions", "before", "after");
  /** @type {(label: string, before: number, after: number) => void} */
  const compare = (label, before, after) => row(label, shown(before), shown(after, before));
  const theirs = await each(server("axum", "rmcp", 100), list(100), 50);
  for (const framework of FRAMEWORKS) {
    compare(`${framework}, listing 100: rmcp, ours`, theirs, await each(server(framework, "webmcp", 100), list(100), 200));
    for (const mode of ["webmcp", "filtered"]) {
      const withTools = (/** @type {number} */ tools) => each(server(framework, mode, tools), call(SMALL), 2000);
      compare(`${framework}, ${mode}, a call: 10 tools, 1,000`, await withTools(10), await withTools(1000));
    }
    const ordinary = (/** @type {string} */ mode) => each(server(framework, mode), plain(SMALL), 2000);
    compare(`${framework}, ordinary request: without, with`, await ordinary("bare"), await ordinary("webmcp"));
    const starting = (/** @type {number} */ tools) => total(server(framework, "webmcp", tools), call(SMALL), 1);
    compare(`${framework}, start-up: 100 tools, 1,000`, await starting(100), await starting(1000));
  }
}
