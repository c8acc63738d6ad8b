// Has a real MCP host call an app's tools, and prints what the host's model was shown for each call, as a JSON array.
//
//   node ask.js claude|codex|gemini|copilot '[["list_items", {}]]' PROGRAM [ARGUMENT...]
//
// PROGRAM must serve /mcp on port 3000 (it gets PORT). The hosts are installed in the folder
// HOSTS_DIR, as `scripts/hosts` does it. All runs in a network namespace that has only loopback, with an empty
// environment and a scratch home, so no host can reach a service or use an account.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedModel } from "./model.js";

const MCP = "http://127.0.0.1:3000/mcp";
// The token of the example `bearer_token`, which the other apps ignore.
const headers = { Authorization: "Bearer writer-token" };
const MODEL = "http://127.0.0.1:3001";
const HOSTS = {
  claude: {
    env: {
      ANTHROPIC_BASE_URL: MODEL,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
    },
    run: [
      "@anthropic-ai/claude-code-linux-x64/claude",
      "-p",
      "go",
      "--strict-mcp-config",
      "--allowedTools",
      "mcp__app",
      "--mcp-config",
      JSON.stringify({ mcpServers: { app: { type: "http", url: MCP, headers } } }),
    ],
  },
  codex: {
    file: [
      ".codex/config.toml",
      `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }
model_providers.scripted = { name = "scripted", base_url = "${MODEL}/v1", wire_api = "responses" }
mcp_servers.app = { url = "${MCP}", http_headers = { Authorization = "${headers.Authorization}" }, required = true, default_tools_approval_mode = "approve" }`,
    ],
    run: [".bin/codex", "exec", "--skip-git-repo-check", "go"],
  },
  gemini: {
    env: { GEMINI_API_KEY: "none", GOOGLE_GEMINI_BASE_URL: MODEL },
    file: [
      ".gemini/settings.json",
      JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        mcpServers: { app: { httpUrl: MCP, headers, trust: true } },
      }),
    ],
    run: [".bin/gemini", "-m", "gemini-2.5-pro", "-p", "go"],
  },
  copilot: {
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: `${MODEL}/v1`,
      COPILOT_MODEL: "scripted",
    },
    file: [
      ".copilot/mcp-config.json",
      JSON.stringify({ mcpServers: { app: { type: "http", url: MCP, headers, tools: ["*"] } } }),
    ],
    run: [".bin/copilot", "-p", "go", "--allow-tool", "app", "--disable-builtin-mcps"],
  },
};

if (!process.env.ISOLATED) {
  const HOME = mkdtempSync(join(tmpdir(), "host-"));
  const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin:/usr/sbin`;
  const env = { ISOLATED: "1", HOME, PATH, HOSTS_DIR: process.env.HOSTS_DIR };
  const { status } = spawnSync("unshare", ["--map-root-user", "--net", ...process.argv], {
    env,
    stdio: "inherit",
  });
  rmSync(HOME, { recursive: true, force: true });
  process.exit(status ?? 1);
}

const [name, calls, program, ...args] = process.argv.slice(2);
const { env, file, run } = HOSTS[name];
const { HOME, HOSTS_DIR } = process.env;
execFileSync("ip", ["link", "set", "lo", "up"]);
if (file) {
  mkdirSync(dirname(join(HOME, file[0])));
  writeFileSync(join(HOME, file[0]), file[1]);
}
const app = spawn(program, args, { env: { PORT: "3000" }, stdio: "ignore" });
process.on("exit", () => app.kill());
while (app.exitCode === null && !(await fetch(MCP).catch(() => null))) await sleep(100);

const { server, shown } = scriptedModel(JSON.parse(calls));
server.listen(3001, "127.0.0.1");
const options = {
  cwd: HOME,
  env: { ...process.env, ...env },
  stdio: ["ignore", 2, 2],
  timeout: 300_000,
};
await once(spawn(join(HOSTS_DIR, "node_modules", run[0]), run.slice(1), options), "exit");
process.stdout.write(`${JSON.stringify(shown)}\n`, () => process.exit());
