/** @import { ClientTool, Manifest, RegisterOptions, RequestTool, Tool, ToolResult } from "./types.js" */
import { appHeaders } from "./manifest.js";
import { buildRequest, misrouted, refuseNames } from "./request.js";
import { UNKNOWN_OUTCOME, failure, success, toResult } from "./result.js";
import { isSafe } from "./rules.js";

/**
 * Runs a tool. A failure is returned, because browsers hide the message of a thrown one from the agent.
 * @param {Manifest} manifest
 * @param {Tool} tool
 * @param {unknown} input
 * @param {RegisterOptions} options
 * @param {AbortSignal} signal
 * @returns {Promise<ToolResult>}
 */
export async function callTool(manifest, tool, input, options, signal) {
  try {
    const own = manifest.search?.tools ?? [];
    if (own.includes(tool)) {
      const { find, relay } = await import("./search.js");
      if (tool === own[0]) return await find(input ?? {}, options, signal);
      return await callTool(manifest, ...relay(manifest.tools, own, tool, input ?? {}), options, signal);
    }
    const call = { tool, input: input ?? {}, signal };
    await options.beforeCall?.(call);
    const result = await run(manifest, tool, call.input, options, signal).catch(failureOf);
    // A fault in the page must not make a write that succeeded look as if it had failed.
    await (async () => options.afterCall?.({ ...call, result }))().catch(reportError);
    return result;
  } catch (error) {
    return failureOf(error);
  }
}

/** @type {(error: unknown) => ToolResult} */
const failureOf = (error) => failure(error instanceof Error ? error.message : String(error));

/** @type {(manifest: Manifest, tool: Tool, input: {}, options: RegisterOptions, signal: AbortSignal) => Promise<ToolResult>} */
async function run(manifest, tool, input, options, signal) {
  switch (tool.kind) {
    case "static":
      if (tool.inputSchema.additionalProperties === false) refuseNames(Object.keys(input), Object.keys(tool.inputSchema.properties ?? {}), []);
      return success(tool.staticText);
    case "client":
      return callHandler(manifest, tool, input, options, signal);
    case "request":
      return callRoute(manifest, tool, input, options, signal);
    default:
      return failure("This page's runtime is too old for this kind of tool.");
  }
}

/** @type {(manifest: Manifest, tool: ClientTool, input: unknown, options: RegisterOptions, signal: AbortSignal) => Promise<ToolResult>} */
async function callHandler({ context }, tool, input, { handlers = {} }, signal) {
  if (!Object.hasOwn(handlers, tool.action)) return failure(`This page has no handler for the action \`${tool.action}\`.`);
  const value = /** @type {any} */ (await handlers[tool.action](input, { signal, context: context ?? {}, tool }));
  // An envelope is turned into JSON too, so that one which cannot be fails here, with its cause.
  const text = typeof value === "string" ? value : JSON.stringify(value);
  if (text === undefined) return failure(`The handler for \`${tool.action}\` returned no result.`);
  const isEnvelope = Array.isArray(value?.content) && value.content.every((/** @type {any} */ block) => typeof block?.type === "string");
  return isEnvelope ? value : success(text);
}

/** @type {(manifest: Manifest, tool: RequestTool, input: any, options: RegisterOptions, signal: AbortSignal) => Promise<ToolResult>} */
async function callRoute(manifest, tool, input, options, signal) {
  const request = await buildRequest(manifest, tool, input);
  if (tool.request.confirm !== undefined) {
    const { ask, confirmation } = await import("./ask.js");
    const { action } = await ask({ message: confirmation(tool, input), tool, signal }, options);
    if (action !== "accept") return failure("The user did not confirm this call, so nothing was run. Do not try it again unasked.");
  }
  for (;;) {
    const { inputRequests, requestState, ...result } = await send(manifest, tool, request, options, signal);
    if (!inputRequests) return result;
    const { ask } = await import("./ask.js");
    const inputResponses = [];
    for (const [key, { params }] of Object.entries(inputRequests)) inputResponses.push([key, await ask({ ...params, tool, signal }, options)]);
    request.headers.set("WebMCP-Answers", encodeURIComponent(JSON.stringify({ inputResponses: Object.fromEntries(inputResponses), requestState })));
  }
}

/**
 * Gives a result, or the handler's questions.
 * @type {(manifest: Manifest, tool: RequestTool, request: Awaited<ReturnType<typeof buildRequest>>, options: RegisterOptions, signal: AbortSignal) => Promise<ToolResult & {inputRequests?: Record<string, {params: {message: string}}>, requestState?: string}>}
 */
async function send(manifest, tool, { url, headers, body, misfits }, { requestHeaders }, signal) {
  for (const [name, value] of await appHeaders(requestHeaders, { kind: "tool", url, tool, signal })) {
    if (!(name === "content-type" && headers.has(name))) headers.set(name, value);
  }
  // The server checks that the request reaches this tool's route and no other.
  headers.set("WebMCP-Tool", tool.name);
  // It makes the result too, with the code that serves MCP.
  headers.set("WebMCP-Result", "1");
  if (signal.aborted) return failure("The call was cancelled before it was sent.");

  const credentials = manifest.credentials === "same-origin" ? "same-origin" : "omit";
  const { method } = tool.request;
  let response, finished;
  try {
    // A cached answer would not have met the app's auth, or that check.
    response = await fetch(url, { method, headers, body, signal, credentials, redirect: "manual", cache: "no-store" });
    if (response.headers.has("WebMCP-Result")) finished = await response.json();
  } catch {
    const what = signal.aborted ? "The call was cancelled." : "The server could not be reached, or broke off.";
    return failure(what + (isSafe(method) ? "" : UNKNOWN_OUTCOME));
  }
  if (response.headers.get("WebMCP-Tool") === "refused") return failure(misrouted(tool));
  if (!finished && tool.request.finishedOnly && method !== "HEAD") {
    return failure(`HTTP ${response.status}, but the response is withheld, because it is not the server's finished result.${isSafe(method) ? "" : UNKNOWN_OUTCOME}`);
  }
  /** @type {ToolResult} */
  const result = finished ?? (await toResult(response, tool.request, manifest));
  const status = response.headers.get("WebMCP-Result") ?? `${response.status}`;
  if (status.startsWith("4") && result.content) result.content[0].text += misfits.map((line) => `\n${line}`).join("");
  return result;
}
