// A PostgreSQL server of the test's own, on loopback.
import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, globSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { listen } from "./servers.js";

function findPrograms() {
  const folders = [
    process.env.POSTGRES_BIN ?? [],
    process.env.PATH.split(delimiter),
    globSync("/usr/lib/postgresql/*/bin"),
  ];
  const found = folders.flat().find((folder) => existsSync(join(folder, "initdb")));
  if (!found)
    throw new Error("PostgreSQL is missing: install it, or name its `bin` in POSTGRES_BIN");
  return found;
}

/** Starts PostgreSQL, and gives `{url, pause(), resume(), stop()}`. */
export async function postgres() {
  const programs = findPrograms();
  const folder = mkdtempSync(join(tmpdir(), "postgres-"));
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid() === 0 ? { uid: id("-u"), gid: id("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (program, ...args) =>
    promisify(execFile)(join(programs, program), ["-D", folder, ...args], { ...user, cwd: folder });

  const free = await listen(createServer());
  free.stop();
  const { port } = new URL(free.url);
  const options = `-p ${port} -h 127.0.0.1 -k ${folder} -c fsync=off`;
  const resume = () => run("pg_ctl", "start", "-l", join(folder, "log"), "-o", options);
  const pause = () => run("pg_ctl", "stop", "-m", "fast");
  await run(
    "initdb",
    "--no-sync",
    "--auth=trust",
    "--username=test",
    "--encoding=UTF8",
    "--locale=C",
  );
  await resume();
  const stop = () => pause().finally(() => rmSync(folder, { recursive: true }));
  return { url: `postgres://test@127.0.0.1:${port}/postgres`, pause, resume, stop };
}
