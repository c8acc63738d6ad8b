// A PostgreSQL server of the test's own, on loopback.
import { once } from "node:events";
import { execFile, execFileSync, spawn } from "node:child_process";
import { chownSync, existsSync, globSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import * as net from "node:net";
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
  const found = folders
    .flat()
    .find((folder) => ["initdb", "psql"].every((program) => existsSync(join(folder, program))));
  if (!found)
    throw new Error("PostgreSQL is missing: install it, or name its `bin` in POSTGRES_BIN");
  return found;
}

/** Starts PostgreSQL, and gives `{url, sql(text), lock(), pause(), resume(), stop()}`. */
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
  const url = `postgres://test@127.0.0.1:${port}/postgres`;
  const psql = [join(programs, "psql"), ["-XqAt", "-v", "ON_ERROR_STOP=1", url]];
  const sql = (input) => execFileSync(...psql, { input, encoding: "utf8" });
  /** Makes every write to the records wait, and gives the function that lets them go on. */
  async function lock() {
    // A lock on the table could stop a write while it is being prepared, and then it would never commit.
    sql(`CREATE OR REPLACE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
      SET client_min_messages = error; DROP TRIGGER IF EXISTS pause ON webmcp_records;
      CREATE TRIGGER pause BEFORE INSERT OR UPDATE ON webmcp_records EXECUTE FUNCTION pause();`);
    const session = spawn(...psql);
    session.stdin.write("BEGIN; SELECT 1 FROM pg_advisory_xact_lock(1);\n");
    await once(session.stdout, "data");
    return () => Promise.all([once(session, "exit"), session.stdin.end("COMMIT;\n")]);
  }
  return { url, sql, lock, pause, resume, stop };
}

/** Starts a proxy to a database. It can go silent on its open connections, as a lost server does. */
export async function failingOver(databaseUrl) {
  const [url, sockets] = [new URL(databaseUrl), []];
  const { port } = url;
  let [isArmed, silentUpTo] = [false, 0];
  const server = net.createServer((client) => {
    const upstream = net.connect(port, "127.0.0.1");
    const count = sockets.push(client, upstream);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on("error", () => {});
      from.on("data", (chunk) => {
        // `B` starts a query's Bind message, so at least one query is cut off.
        if (isArmed && from === client && chunk[0] === "B".codePointAt(0))
          [isArmed, silentUpTo] = [false, sockets.length];
        if (count > silentUpTo) to.write(chunk);
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  url.port = server.address().port;
  function stop() {
    for (const socket of sockets) socket.destroy();
    server.close();
  }
  return { url: url.href, silenceAtNextQuery: () => void (isArmed = true), stop };
}
