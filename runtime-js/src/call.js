// Runs one tool, between the page's hooks.
/** @import { ClientTool, Manifest, RegisterOptions, RequestTool, Tool, ToolResult } from "./types.js" */
/** @import { PageCall, PreparedRequest } from "./request.js" */
import { failure, prepare, send, success } from "./request.js";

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
  /** @type {PageCall} */
  const call = { manifest, tool, input: input ?? {}, options, signal };
  try {
    if (manifest.search?.tools.includes(tool)) return await callSearchTool(call);
    const seenByHooks = { tool, input: call.input, signal };
    await options.beforeCall?.(seenByHooks);
    const result = await run(call).catch(failureOf);
    try {
      await options.afterCall?.({ ...seenByHooks, result });
    } catch (error) {
      // An error in the page must not make a write that succeeded look as if it had failed.
      reportError(error);
    }
    return result;
  } catch (error) {
    return failureOf(error);
  }
}

/** @type {(error: unknown) => ToolResult} */
const failureOf = (error) => failure(error instanceof Error ? error.message : String(error));

/**
 * The server either searches, or names the tool that the agent wants called.
 * @type {(call: PageCall) => Promise<ToolResult>}
 */
async function callSearchTool(call) {
  const { result, relay } = await prepare(call);
  if (result) return result;
  const found = call.manifest.tools.find(({ name }) => name === relay?.tool);
  if (!found) return failure(`This page does not have the tool \`${relay?.tool}\`. Reload it.`);
  return callTool(call.manifest, found, relay?.input, call.options, call.signal);
}

/** @type {(call: PageCall) => Promise<ToolResult>} */
async function run(call) {
  const { tool, input } = call;
  if (tool.kind === "client") return callHandler(call, tool);
  if (tool.kind === "static" && Object.keys(input).length === 0) return success(tool.staticText);
  const prepared = await prepare(call);
  if (prepared.result) return prepared.result;
  return callRoute(call, /** @type {PreparedRequest} */ (prepared.request));
}

/** @type {(call: PageCall, tool: ClientTool) => Promise<ToolResult>} */
async function callHandler({ manifest, input, options: { handlers = {} }, signal }, tool) {
  if (!Object.hasOwn(handlers, tool.action))
    return failure(`This page has no handler for the action \`${tool.action}\`.`);
  const value = /** @type {any} */ (
    await handlers[tool.action](input, { signal, context: manifest.context ?? {}, tool })
  );
  // A whole result is turned into JSON too, so that one which cannot be fails here, with its cause.
  const text = typeof value === "string" ? value : JSON.stringify(value);
  if (text === undefined) return failure(`The handler for \`${tool.action}\` returned no result.`);
  const isResult =
    Array.isArray(value?.content) &&
    value.content.every((/** @type {any} */ block) => typeof block?.type === "string");
  return isResult ? value : success(text);
}

/**
 * Sends the request, and again with the user's answers for as long as the handler asks.
 * @type {(call: PageCall, request: PreparedRequest) => Promise<ToolResult>}
 */
async function callRoute(call, request) {
  /** @type {(question: {message: string}) => ReturnType<typeof import("./ask.js").ask>} */
  const askUser = async (question) => {
    const { ask } = await import("./ask.js");
    return ask(
      { ...question, tool: /** @type {RequestTool} */ (call.tool), signal: call.signal },
      call.options,
    );
  };
  if (
    request.confirm !== undefined &&
    (await askUser({ message: request.confirm })).action !== "accept"
  ) {
    return failure(
      "The user did not confirm this call, so nothing was run. Do not try it again unasked.",
    );
  }
  let reply = await send(call, request);
  while (reply.inputRequests) {
    const answers = [];
    for (const [key, { params }] of Object.entries(reply.inputRequests))
      answers.push([key, await askUser(params)]);
    reply = await send(call, request, {
      inputResponses: Object.fromEntries(answers),
      requestState: reply.requestState,
    });
  }
  return reply;
}
