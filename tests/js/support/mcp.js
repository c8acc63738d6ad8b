import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

export const MODERN = "2026-07-28";

/** Connects the official client, and lists the tools so that it checks results against their schemas. */
export async function connect(url, headers) {
  const client = new Client({ name: "tests", version: "1" });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
  );
  const { tools } = await client.listTools();
  return {
    client,
    tools,
    call: (name, input) => client.callTool({ name, arguments: input }),
    close: () => client.close(),
  };
}

/** Connects the second official client, in the newest revision. With `elicit` it can be asked. */
export async function connectModern(url, { headers, elicit } = {}) {
  const capabilities = elicit && { elicitation: { form: {}, url: {} } };
  const client = new modern.Client(
    { name: "tests", version: "1" },
    { versionNegotiation: { mode: "auto" }, capabilities },
  );
  if (elicit) client.setRequestHandler("elicitation/create", ({ params }) => elicit(params));
  await client.connect(
    new modern.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
  );
  return client;
}

/** The body and headers of a request, in a revision that `version` names, or in none if it is null. */
export function message(
  method,
  params = {},
  { version = "2025-11-25", headers, capabilities = {} } = {},
) {
  const [isModern, { _meta: own }] = [version === MODERN, params];
  const meta = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  };
  return {
    method: "POST",
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method,
      params: isModern
        ? {
            ...params,
            _meta: own?.progressToken === undefined ? (own ?? meta) : { ...meta, ...own },
          }
        : params,
    }),
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...(version && { "mcp-protocol-version": version }),
      ...(isModern && { "mcp-method": method }),
      ...(isModern && (params.name ?? params.uri) && { "mcp-name": params.name ?? params.uri }),
      ...headers,
    },
  };
}

/** Sends a request, and gives `{status, headers, text, result, error, notified}`. */
export async function send(url, init) {
  const response = await fetch(url, init);
  const text = await response.text();
  const events = [...text.matchAll(/^data: (.*)\n\n/gm)].map(([, data]) => JSON.parse(data));
  const json =
    response.headers.get("content-type") === "application/json" ? JSON.parse(text) : events.pop();
  return {
    ...json,
    notified: events.map(({ params }) => params),
    status: response.status,
    headers: response.headers,
    text,
  };
}

export const rpc = (url, method, params, options) => send(url, message(method, params, options));
export const call = (url, name, input, options) =>
  rpc(url, "tools/call", { name, arguments: input }, options);
export const textOf = (result) => result.content[0].text;
export const jsonOf = (result) => JSON.parse(textOf(result));
