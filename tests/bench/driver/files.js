// The time and the peak memory of moving 100 MB by link, beside the plain route.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { call } from "../../js/support/mcp.js";
import { linkIn, signIn } from "../../js/support/oauth.js";
import { FRAMEWORKS, ROOT, start } from "../../js/support/servers.js";
import { peakOf } from "./load.js";
import { fixture, median, row } from "./workloads.js";

const [SIZE, ROUNDS] = [100_000_000, 9];
const FILE = join(ROOT, "target/bench-upload");
const AS_USER = ["-H", "Authorization: Bearer jwt-ann"];
const COUNTING = ["-o", "/dev/null", "-w", "%{size_download}"];

/** For each direction: the tool, its input, and curl's arguments for the plain route and for a link. */
const DIRECTIONS = {
  upload: [
    "store_file",
    { caption: "a", file: { upload: true } },
    "/api/files",
    ["-F", "caption=a", "-F", `file=@${FILE}`],
    ["-T", FILE],
  ],
  download: ["get_archive", { bytes: SIZE }, `/api/archive?bytes=${SIZE}`, COUNTING, COUNTING],
};

/**
 * Runs curl, checks that it reports the whole size, and gives the milliseconds that it took.
 * @type {(args: string[]) => Promise<number>}
 */
async function timed(args) {
  const started = performance.now();
  const { stdout } = await promisify(execFile)("curl", ["--silent", "--fail", ...args]);
  assert.ok(stdout.includes(String(SIZE)), stdout);
  return performance.now() - started;
}

export async function files() {
  await writeFile(FILE, Buffer.alloc(SIZE, "not a boundary\n"));
  row("\n100 MB", "plain route", "by link", "memory");
  for (const framework of FRAMEWORKS) {
    for (const [direction, [tool, input, path, onRoute, onLink]] of Object.entries(DIRECTIONS)) {
      const [program, ...args] = fixture(framework);
      const running = await start(program, [...args, "sign-in"]);
      const headers = {
        authorization: `Bearer ${(await signIn(running.url, "ann")).access_token}`,
      };
      const byLink = async () =>
        timed([
          ...onLink,
          linkIn((await call(`${running.url}/mcp`, tool, input, { headers })).result),
        ]);
      const before = await peakOf(running);
      await byLink();
      const added = (await peakOf(running)) - before;
      const [plain, linked] = [[], []];
      for (let round = 0; round < ROUNDS; round += 1) {
        plain.push(await timed([...AS_USER, ...onRoute, running.url + path]));
        linked.push(await byLink());
      }
      const [base, time] = [median(plain), median(linked)];
      row(
        `${framework}, ${direction}`,
        `${base.toFixed(0)} ms`,
        `${time.toFixed(0)} ms (${(time / base).toFixed(2)}x)`,
        `${(added / 1e6).toFixed(1)} MB`,
      );
      await running.stop();
    }
  }
  await rm(FILE);
}
