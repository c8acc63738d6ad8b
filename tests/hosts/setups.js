// How each host is configured and started.

export const MCP = "http://127.0.0.1:3000/mcp";
const MODEL = "http://127.0.0.1:3001";

/** Returns each host's setup, for an endpoint that wants these headers. */
export const hosts = (headers) => ({
  claude: {
    env: {
      ANTHROPIC_BASE_URL: MODEL,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
    },
    file: [
      ".claude.json",
      JSON.stringify({ mcpServers: { app: { type: "http", url: MCP, headers } } }),
    ],
    run: ["@anthropic-ai/claude-code-linux-x64/claude", "-p", "go", "--allowedTools", "mcp__app"],
  },
  codex: {
    file: [
      ".codex/config.toml",
      `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
mcp_oauth_credentials_store = "file"
analytics.enabled = false
projects."${process.env.HOME}".trust_level = "trusted"
features = { plugins = false, apps = false }
model_providers.scripted = { name = "scripted", base_url = "${MODEL}/v1", wire_api = "responses" }
mcp_servers.app = { url = "${MCP}", http_headers = { ${headers.Authorization ? `Authorization = "${headers.Authorization}"` : ""} }, required = true, default_tools_approval_mode = "approve" }`,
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
});

/** Stand-ins for the metadata documents that two hosts name as their client ids. */
export const CLIENT_DOCUMENTS = [
  {
    client_id: "https://claude.ai/oauth/claude-code-client-metadata",
    client_name: "Claude Code",
    redirect_uris: ["http://localhost/callback"],
  },
  {
    client_id: "https://chatgpt.com/oauth/codex/client.json",
    client_name: "Codex",
    redirect_uris: ["http://127.0.0.1/callback"],
  },
];
