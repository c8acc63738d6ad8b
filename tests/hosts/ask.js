// Has a real MCP host call an app's tools, and prints what the host's model was shown for each call, as a JSON array.
//
//   node ask.js claude|codex|gemini|copilot '[["list_items", {}]]' PROGRAM [ARGUMENT...]
//
// PROGRAM must serve /mcp on port 3000 (it gets PORT). The hosts are installed in the folder
// HOSTS_DIR, as `scripts/hosts` does it. All runs in a network namespace that has only loopback, with an empty
// environment and a scratch home, so no host can reach a service or use an account.
//
// With MODE=login, the host first signs in to the example `sign_in`, as a user with the host's name.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { allowInExample, launch } from "../js/support/browser.js";
import { until } from "../js/support/servers.js";
import { scriptedModel } from "./model.js";
import { CLIENT_DOCUMENTS, MCP, hosts } from "./setups.js";

const { HOME, HOSTS_DIR, MODE = "", CHROMIUM } = process.env;
if (!process.env.ISOLATED) {
  const home = mkdtempSync(join(tmpdir(), "host-"));
  const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin:/usr/sbin`;
  const env = { ISOLATED: "1", HOME: home, PATH, HOSTS_DIR, MODE, CHROMIUM };
  const { status } = spawnSync("unshare", ["--map-root-user", "--net", ...process.argv], {
    env,
    stdio: "inherit",
  });
  rmSync(home, { recursive: true, force: true });
  process.exit(status ?? 1);
}

function writeInHome(name, text, options) {
  const path = join(HOME, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, options);
  return path;
}

/** Starts the app, and gives the headers that a host must send to it. */
async function startApp(program, args) {
  const pinned = CLIENT_DOCUMENTS.map((document, index) =>
    writeInHome(`client-${index}.json`, JSON.stringify(document)),
  );
  const env = {
    PORT: "3000",
    DATABASE: join(HOME, "grants.sqlite"),
    PINNED_CLIENTS: pinned.join(delimiter),
  };
  const app = spawn(program, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => app.kill());
  let output = "";
  app.stdout.on("data", (chunk) => (output += chunk));
  await until(() => fetch(MCP).catch(() => false));
  // The example `bearer_token` prints its tokens.
  const token = /Writer's token: +(\S+)/.exec(output)?.[1];
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Runs `HOST mcp login`, and goes through the pages that it opens in Chromium. */
async function logIn(host, user, env) {
  const opened = join(HOME, "opened");
  const BROWSER = writeInHome(
    "browser",
    `#!/bin/sh\nprintf %s "$1" >${opened}.new && mv ${opened}.new ${opened}\n`,
    { mode: 0o755 },
  );
  // Claude Code logs in only under a terminal.
  const login = spawn("script", ["-qec", '"$HOST" mcp login app', "/dev/null"], {
    cwd: HOME,
    env: { ...env, BROWSER, HOST: host },
    stdio: ["pipe", 2, 2],
    timeout: 60_000,
  });
  const exited = once(login, "exit");
  await until(() => existsSync(opened));
  const browser = await launch();
  await allowInExample(browser, readFileSync(opened, "utf8"), user);
  const [status] = await exited;
  await browser.close();
  if (status !== 0) throw new Error(`the login ended with ${status}`);
}

const [name, calls, program, ...args] = process.argv.slice(2);
execFileSync("ip", ["link", "set", "lo", "up"]);
const setup = hosts(await startApp(program, args))[name];
writeInHome(...setup.file);
const host = join(HOSTS_DIR, "node_modules", setup.run[0]);
const env = { ...process.env, ...setup.env };
if (MODE === "login") await logIn(host, name, env);

const { server, shown } = scriptedModel(JSON.parse(calls));
server.listen(3001, "127.0.0.1");
const options = { cwd: HOME, env, stdio: ["ignore", 2, 2], timeout: 300_000 };
await once(spawn(host, setup.run.slice(1), options), "exit");
process.stdout.write(`${JSON.stringify(shown)}\n`, () => process.exit());
