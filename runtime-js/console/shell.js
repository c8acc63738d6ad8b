// Builds shell commands for the user to copy. They use variables for the values of the user's
// headers, so that no secret reaches the clipboard.

/** @typedef {{url: string | URL, method: string, headers: HeadersInit, body?: BodyInit}} Sent */

/** @type {(text: string) => string} */
const quoted = (text) =>
  /^[\w%+,./:=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** @type {(header: [string, string]) => {name: string, scheme: string, variable: string}} */
const secret = ([name, value]) =>
  name.toLowerCase() === "authorization" && value.startsWith("Bearer ")
    ? { name, scheme: "Bearer ", variable: "TOKEN" }
    : { name, scheme: "", variable: name.toUpperCase().replaceAll(/\W|^\d/g, "_") };

/** @type {(headers: [string, string][]) => string[]} */
const headerOptions = (headers) =>
  headers
    .map(secret)
    .map(
      ({ name, scheme, variable }) =>
        `--header "${name.replaceAll(/[$`!]/g, "\\$&")}: ${scheme}$${variable}"`,
    );

/** @type {(request: Sent, secrets: [string, string][]) => Promise<string>} */
export async function curl({ url, method, headers, body }, secrets) {
  const plain = [...new Headers(headers)].filter(
    ([name]) => !secrets.some(([other]) => other.toLowerCase() === name),
  );
  const words = [
    `curl --globoff --no-buffer ${method === "HEAD" ? "--head" : `--request ${method}`} ${quoted(String(url))}`,
  ];
  words.push(
    ...plain.map(([name, value]) => `--header ${quoted(value ? `${name}: ${value}` : `${name};`)}`),
    ...headerOptions(secrets),
  );
  if (body === undefined) return words.join(" \\\n  ");
  if (typeof body === "string" && !/\p{Cc}/u.test(body))
    return [...words, `--data-raw ${quoted(body)}`].join(" \\\n  ");
  const bytes = new Uint8Array(await new Response(body).arrayBuffer());
  return `echo ${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))} | base64 -d | ${[...words, "--data-binary @-"].join(" \\\n  ")}`;
}

/** @type {(command: string) => (name: string, url: string, headers: [string, string][]) => string} */
const mcpAdd = (command) => (name, url, headers) =>
  [`${command} --transport http ${name}`, quoted(url), ...headerOptions(headers)].join(" ");

/**
 * For each MCP host, a function that returns the command or config that adds an endpoint.
 * @type {Record<string, ReturnType<typeof mcpAdd>>}
 */
export const HOSTS = {
  "Claude Code": mcpAdd("claude mcp add"),
  Codex(name, url, headers) {
    const [bearer, others] = [true, false].map((isBearer) =>
      headers.map(secret).filter(({ scheme }) => Boolean(scheme) === isBearer),
    );
    if (others.length === 0)
      return `codex mcp add ${name} --url ${quoted(url)}${bearer.length > 0 ? " --bearer-token-env-var TOKEN" : ""}`;
    const table = others
      .map(({ name: header, variable }) => `"${header}" = "${variable}"`)
      .join(", ");
    const token = bearer.length > 0 ? ['bearer_token_env_var = "TOKEN"'] : [];
    return [
      "# In ~/.codex/config.toml",
      `[mcp_servers.${name}]`,
      `url = ${JSON.stringify(url)}`,
      ...token,
      `env_http_headers = { ${table} }`,
    ].join("\n");
  },
  // Gemini CLI defaults to the project scope, which it refuses in the home directory and in
  // untrusted folders.
  "Gemini CLI": mcpAdd("gemini mcp add --scope user"),
  "Copilot CLI": mcpAdd("copilot mcp add"),
  "Others (JSON)"(name, url, headers) {
    const named = headers
      .map(secret)
      .map(({ name: header, scheme, variable }) => [header, `${scheme}YOUR_${variable}`]);
    return JSON.stringify(
      {
        mcpServers: {
          [name]: {
            type: "http",
            url,
            headers: named.length > 0 ? Object.fromEntries(named) : undefined,
          },
        },
      },
      null,
      2,
    );
  },
};
