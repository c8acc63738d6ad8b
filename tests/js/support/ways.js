// The ways in which a call can reach `fixture FRAMEWORK PORT promises`. Each takes a call, and gives its result.
//
// A call is `{name, input, headers, url, saysYes, saw(value), ..}`. `saw` gets everything that the agent or its host is sent.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { callTool } from "../../../runtime-js/src/call.js";
import { MODERN, message, rpc, send } from "./mcp.js";
import { BUILT } from "./servers.js";

const CAPABILITIES = { elicitation: { form: {} } };
const REFUSED = { isError: true, content: [] };

/** Answers a question as the user would. */
function answer(call, { message: text }) {
  if (!text.startsWith("Sure?")) return { action: "accept", content: { word: "yes" } };
  call.dialogs.push(text);
  return call.saysYes ? { action: "accept", content: { confirm: true } } : { action: "decline" };
}

export function modernRequest(call, method, params, url = call.url) {
  const capabilities = { ...CAPABILITIES, extensions: { "io.modelcontextprotocol/tasks": {} } };
  const headers = { ...call.headers, ...(params.taskId && { "mcp-name": params.taskId }) };
  return rpc(`${url}/mcp`, method, params, { version: MODERN, headers, capabilities }).then(
    call.saw,
  );
}

/** Sends each round to all of `call.repeatAt` at once, as a client does that retries too early. */
async function modern(call) {
  const params = { name: call.name, arguments: call.input };
  let { result } = await modernRequest(call, "tools/call", params);
  while (result?.inputRequests) {
    const asked = Object.entries(result.inputRequests);
    const inputResponses = Object.fromEntries(
      asked.map(([key, question]) => [key, answer(call, question.params)]),
    );
    const retry = { ...params, inputResponses, requestState: result.requestState };
    const replies = await Promise.all(
      call.repeatAt.map((url) => modernRequest(call, "tools/call", retry, url)),
    );
    call.repeats += replies.length - 1;
    ({ result } = replies.find((reply) => !reply.result?.isError) ?? replies[0]);
  }
  return result ?? REFUSED;
}

const initialize = (protocolVersion) => ({
  protocolVersion,
  capabilities: CAPABILITIES,
  clientInfo: { name: "tests", version: "1" },
});

/** Reads messages until the reply to the request with id 1, and answers each request among them. */
async function converse(call, lines, write) {
  for await (const line of lines) {
    const json = line.replace(/^data: /, "");
    if (!json.startsWith("{")) continue;
    const { id, method, params, result } = call.saw(JSON.parse(json));
    if (id === 1) return result ?? REFUSED;
    if (id && method)
      await write({ jsonrpc: "2.0", id, result: method === "ping" ? {} : answer(call, params) });
  }
  return REFUSED;
}

/** Cancels the call while it is in the auth middleware, if `call.cancelAfter` is set. */
const older = (version) => async (call) => {
  const url = `${call.url}/mcp`;
  const started = await rpc(url, "initialize", initialize(version), {
    version: null,
    headers: call.headers,
  });
  if (!started.result) return REFUSED;
  const headers = { ...call.headers, "mcp-session-id": started.headers.get("mcp-session-id") };
  const write = (json) =>
    send(url, { ...message("", {}, { version, headers }), body: JSON.stringify(json) });
  const slow = call.cancelAfter && { "x-slow-login": "1" };
  const params = { name: call.name, arguments: call.input };
  const [{ body }] = await Promise.all([
    fetch(url, message("tools/call", params, { version, headers: { ...headers, ...slow } })),
    call
      .cancelAfter?.()
      .then(() =>
        write({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } }),
      ),
  ]);
  return converse(call, createInterface(Readable.fromWeb(body)), write);
};

/** Runs the runtime's own code, outside a page. */
async function page(call) {
  const manifestUrl = `${call.url}/agent/manifest.json`;
  const manifest = call.saw(await (await fetch(manifestUrl, { headers: call.headers })).json());
  Object.assign(globalThis, { location: new URL(call.url), document: { baseURI: call.url } });
  // A page may still have a tool that the provider has since taken away.
  const tool = [...manifest.tools, ...(manifest.search?.tools ?? [])].find(
    ({ name }) => name === call.name,
  );
  const known = tool ?? { kind: "request", name: call.name, annotations: {} };
  const options = {
    manifestUrl,
    requestHeaders: call.headers,
    ask: (question) => answer(call, question),
  };
  return call.saw(
    await callTool(manifest, known, call.input, options, new AbortController().signal),
  );
}

/** Starts a process of the app for one caller, and ends it after `use`. */
async function inProcess(call, env, use) {
  const child = spawn(resolve(BUILT, "fixture"), [call.framework, "stdio", "promises"], {
    env: { ...call.env, ORG: call.org, HEADERS: JSON.stringify(call.headers), ...env },
  });
  const closed = once(child, "close");
  child.stderr.on("data", (chunk) => (call.log += chunk));
  const write = (json) => child.stdin.write(`${JSON.stringify(json)}\n`);
  const result = await use(createInterface(child.stdout), write);
  child.stdin.end();
  await closed;
  return result;
}

const stdio = (call) =>
  inProcess(call, {}, (lines, write) => {
    write({ jsonrpc: "2.0", id: 0, method: "initialize", params: initialize("2025-11-25") });
    write({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: call.name, arguments: call.input },
    });
    return converse(call, lines, write);
  });

function direct(call) {
  const CALL = JSON.stringify({ name: call.name, arguments: call.input, saysYes: call.saysYes });
  return inProcess(call, { CALL }, async (lines) =>
    call.saw(JSON.parse(await once(lines, "line"))),
  );
}

export const WAYS = {
  [MODERN]: modern,
  "2025-11-25": older("2025-11-25"),
  "2025-06-18": older("2025-06-18"),
  "2025-03-26": older("2025-03-26"),
  page,
  stdio,
  call_tool: direct,
};
