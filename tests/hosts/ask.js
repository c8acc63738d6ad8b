// Has a real MCP host call an app's tools, and prints what the host's model was shown for each call, as a JSON array.
//
//   node ask.js claude|codex|gemini|copilot '[["list_items", {}]]' PROGRAM [ARGUMENT...]
//
// PROGRAM must serve /mcp on port 3000 (it gets PORT). The hosts are installed in the folder
// HOSTS_DIR, as `scripts/hosts` does it. All runs in a network namespace that has only loopback, with an empty
// environment and a scratch home, so no host can reach a service or use an account.
//
// MODE changes how the host is run:
//   login     It first signs in to the example `sign_in`, as a user with the host's name.
//   approve   It is given a token of that example, and the user allows the first link that it shows.
//   shell     Claude Code is given a token of that example, and may use its shell.
//   issued    It is given a token that the fixture's profile `sign-in` has issued.
//   tasks     Claude Code declares the tasks extension. The last entry is the notice of the task's end.
//   full      Codex runs in its Full Access mode, in which it asks its user nothing.
//   terminal  Codex runs in a terminal, where the user reads its question for a while and says yes.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { allowInExample, launch } from "../js/support/browser.js";
import { control, flow } from "../js/support/oauth.js";
import { until } from "../js/support/servers.js";
import { scriptedModel } from "./model.js";
import { CLIENT_DOCUMENTS, MCP, hosts } from "./setups.js";

const { HOME, HOSTS_DIR, MODE = "", CHROMIUM } = process.env;
if (!process.env.ISOLATED) {
  const home = mkdtempSync(join(tmpdir(), "host-"));
  const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin:/usr/sbin`;
  const env = { ISOLATED: "1", HOME: home, PATH, HOSTS_DIR, MODE, CHROMIUM };
  // The end of the PID namespace also ends the daemons that a host has started.
  const namespaces = ["--map-root-user", "--net", "--pid", "--fork", "--mount-proc"];
  const { status } = spawnSync("unshare", [...namespaces, ...process.argv], {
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
    OVERLOAD: "1",
    DATABASE: join(HOME, "grants.sqlite"),
    PINNED_CLIENTS: pinned.join(delimiter),
  };
  const app = spawn(program, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => app.kill());
  let output = "";
  app.stdout.on("data", (chunk) => (output += chunk));
  await until(() => fetch(MCP).catch(() => false));
  // The example `bearer_token` prints its tokens.
  const printed = /Writer's token: +(\S+)/.exec(output)?.[1];
  const token =
    MODE === "issued" ? await control(new URL(MCP).origin, "issue-writer", "ann") : printed;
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
  await inBrowser(readFileSync(opened, "utf8"), user);
  const [status] = await exited;
  if (status !== 0) throw new Error(`the login ended with ${status}`);
}

async function inBrowser(address, user) {
  const browser = await launch();
  return allowInExample(browser, address, user).finally(() => browser.close());
}

/** Signs in to the example as a client of our own, and gives the headers with its token. */
async function headersWithToken(user) {
  const { origin } = new URL(MCP);
  const { address, exchange } = await flow(origin, {}, { redirect_uris: [`${origin}/login`] });
  const code = new URL(await inBrowser(address, user)).searchParams.get("code");
  return { Authorization: `Bearer ${(await exchange(code)).access_token}` };
}

/** Runs Claude Code as an SDK does, until `isDone` holds. */
async function runWithTasks(host, options, isDone) {
  const streaming = [
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
  ];
  const env = {
    ...options.env,
    CLAUDE_AUTO_BACKGROUND_TASKS: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: undefined,
  };
  const child = spawn(host, ["-p", "--allowedTools", "mcp__app", ...streaming], {
    ...options,
    env,
    stdio: ["pipe", 2, 2],
  });
  child.stdin.write(
    `${JSON.stringify({ type: "user", message: { role: "user", content: "go" } })}\n`,
  );
  const exited = once(child, "exit");
  await until(isDone).finally(() => child.kill());
  // Claude Code writes to its home folder until it has ended.
  await exited;
}

/** Runs Codex in a terminal, and says yes to its question. */
async function runInTerminal(host, options, isDone) {
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", join(HOME, "tmux"), ...args], {
      ...options,
      stdio: "pipe",
    }).toString();
  const screen = () => tmux("capture-pane", "-p");
  tmux("new-session", "-d", "-x", "120", "-y", "50", host, "go");
  try {
    await until(() => screen().includes("Allow this call?"));
    // The server gives up after ten seconds on a client that has not answered its pings.
    await sleep(12_000);
    tmux("send-keys", "Enter");
    await until(isDone);
  } finally {
    console.error(screen());
    tmux("kill-server");
  }
}

const [name, script, program, ...args] = process.argv.slice(2);
execFileSync("ip", ["link", "set", "lo", "up"]);
const headers = await startApp(program, args);
const setup = hosts(["approve", "shell"].includes(MODE) ? await headersWithToken(name) : headers)[
  name
];
writeInHome(...setup.file);
const host = join(HOSTS_DIR, "node_modules", setup.run[0]);
const env = { ...process.env, ...setup.env };
if (MODE === "login") await logIn(host, name, env);

const calls = JSON.parse(script);
let link, notice;
const { server, shown } = scriptedModel(calls, async (request) => {
  notice ??= /<task-notification>(?:(?!<task-notification>).)*?rows.*?<\/task-notification>/.exec(
    request,
  )?.[0];
  if (MODE !== "approve" || link) return;
  link = /http:[\w.:/]+\/approve\?id=[\w-]+/.exec(request)?.[0];
  if (link) await inBrowser(link, name);
});
server.listen(3001, "127.0.0.1");
const options = { cwd: HOME, env, stdio: ["ignore", 2, 2], timeout: 300_000 };
if (MODE === "tasks") await runWithTasks(host, options, () => notice);
else if (MODE === "terminal")
  await runInTerminal(host, options, () => shown.length === calls.length);
else {
  const flags =
    { full: ["--sandbox", "danger-full-access", "-c", "approval_policy=never"], shell: ["Bash"] }[
      MODE
    ] ?? [];
  await once(spawn(host, [...setup.run.slice(1), ...flags], options), "exit");
}
process.stdout.write(`${JSON.stringify(notice ? [...shown, notice] : shown)}\n`, () =>
  process.exit(),
);
