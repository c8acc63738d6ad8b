// Builds shell commands for the user to copy. They use variables for the values of the user's
// headers, so that no secret reaches the clipboard.

/**
 * @typedef {object} Sent
 * @property {string | URL} url
 * @property {string} method
 * @property {HeadersInit} headers
 * @property {BodyInit} [body]
 * @property {boolean} [usesCookies]
 * @property {(string | false)[]} [differences] How a command differs from the call in the console.
 */

/** A longer body goes to curl's standard input, because the length of an argument is limited. */
const MAX_ARGUMENT_LENGTH = 2000;
const COOKIE_HELP = "Set COOKIE to the Cookie header of your browser, which a page cannot read.";

/** @type {(text: string) => string} */
const quoted = (text) =>
  /^[\w%+,./:=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** @type {(header: [string, string]) => {name: string, scheme: string, variable: string}} */
const secret = ([name, value]) =>
  name.toLowerCase() === "authorization" && value.startsWith("Bearer ")
    ? { name, scheme: "Bearer ", variable: "TOKEN" }
    : { name, scheme: "", variable: variableOf(name) };

/**
 * A single word gets a prefix, because a shell already has variables such as `USER`.
 * @type {(header: string) => string}
 */
const variableOf = (header) =>
  `${/-|^Cookie$/.test(header) ? "" : "HEADER_"}${header.toUpperCase()}`.replaceAll(/\W|^\d/g, "_");

/** @type {(headers: [string, string][]) => string[]} */
const headerOptions = (headers) =>
  headers
    .map(secret)
    .map(
      ({ name, scheme, variable }) =>
        `--header "${name.replaceAll(/[$`!]/g, "\\$&")}: ${scheme}$${variable}"`,
    );

/**
 * Returns the sentence that names the variables for these headers. It is empty if there are none.
 * @type {(headers: [string, string][]) => string}
 */
function variablesHelp(headers) {
  const variables = headers.map((header) => secret(header).variable).join(" and ");
  return variables && `Set ${variables} to what you entered in the console.`;
}

/** @type {(headers: [string, string][], needsCookie: boolean) => string} */
export const configHelp = (headers, needsCookie) =>
  [needsCookie && COOKIE_HELP, variablesHelp(headers)].filter(Boolean).join(" ");

/** @type {(request: Sent, secrets: [string, string][]) => Promise<string>} */
export async function curl(request, headers) {
  const { usesCookies, differences = [] } = request;
  const comments = [...differences, usesCookies && COOKIE_HELP, variablesHelp(headers)]
    .filter(Boolean)
    .map((text) => `# ${text}\n`);
  return (
    comments.join("") +
    (await command(request, usesCookies ? [...headers, ["Cookie", ""]] : headers))
  );
}

/** @type {typeof curl} */
async function command({ url, method, headers, body }, secrets) {
  const plain = [...new Headers(headers)].filter(
    ([name]) => !secrets.some(([other]) => other.toLowerCase() === name),
  );
  const words = [
    `curl --globoff --no-buffer --no-progress-meter --fail-with-body ${method === "HEAD" ? "--head" : `--request ${method}`} ${quoted(String(url))}`,
  ];
  words.push(
    ...plain.map(([name, value]) => `--header ${quoted(value ? `${name}: ${value}` : `${name};`)}`),
    ...headerOptions(secrets),
  );
  if (body === undefined) return words.join(" \\\n  ");
  if (typeof body === "string" && body.length <= MAX_ARGUMENT_LENGTH && !/\p{Cc}/u.test(body))
    return [...words, `--data-raw ${quoted(body)}`].join(" \\\n  ");
  const bytes = new Uint8Array(await new Response(body).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const piped = [...words, "--data-binary @-"].join(" \\\n  ");
  return `base64 -d <<'END_OF_BODY' | ${piped}\n${base64.replaceAll(/.{1,76}/g, "$&\n")}END_OF_BODY\n`;
}

/** @type {(program: string) => (name: string, url: string, headers: [string, string][]) => string} */
const mcpAdd = (program) => (name, url, headers) =>
  [`${program} --transport http ${name}`, quoted(url), ...headerOptions(headers)].join(" ");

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
