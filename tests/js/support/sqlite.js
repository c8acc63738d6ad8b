// A SQLite file of the test's own, with the same methods as `postgres.js` gives.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

export function sqlite() {
  const folder = mkdtempSync(join(tmpdir(), "sqlite-"));
  const url = join(folder, "sign-in.sqlite");
  /** Runs statements on a new connection, and gives that connection. */
  function open(text) {
    const database = new DatabaseSync(url);
    database.exec(`PRAGMA busy_timeout = 10000; ${text}`);
    return database;
  }
  return {
    url,
    open,
    sql: (text) => open(text).close(),
    stop: () => rmSync(folder, { recursive: true }),
  };
}
