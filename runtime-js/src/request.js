// The two requests of a call. The server builds the tool's request, and the page sends it to the real route.
/** @import { Manifest, RegisterOptions, RequestTool, Tool, ToolResult } from "./types.js" */
import { appHeaders, fetchFromProvider, manifestUrlOf } from "./manifest.js";

/**
 * @typedef {{manifest: Manifest, tool: Tool, input: {}, options: RegisterOptions, signal: AbortSignal}} PageCall
 *
 * @typedef {object} PreparedRequest `browser/prepare.rs` in `webmcp-core` describes the fields.
 * @property {string} method
 * @property {string} url
 * @property {[string, string][]} headers
 * @property {string[]} [boundHeaders]
 * @property {Record<string, string>} [ifContradicted]
 * @property {string} [body]
 * @property {string} [bodyBase64]
 * @property {string} [confirm]
 * @property {string} resultOptions
 * @property {boolean} needsShaping
 * @property {string} ifMisrouted
 *
 * @typedef {{inputResponses: object, requestState?: string}} Answers
 * @typedef {ToolResult & {inputRequests?: Record<string, {params: {message: string}}>, requestState?: string}} Reply
 */

/** How many characters an agent is shown of a response that the server has not turned into a result. */
const MAX_RAW_LENGTH = 4096;
/** nginx refuses a header line of more than 8 KiB by default. */
const MAX_HEADER_BYTES = 8000;
const ANSWERS_TOO_LONG = `The user's answers need more than the ${MAX_HEADER_BYTES} bytes that a page can send, so the call was stopped. Call again, and ask the user for a shorter answer.`;
const CANCELLED = "The call was cancelled before it was sent.";

/** @type {(text: string) => ToolResult} */
export const success = (text) => ({ content: [{ type: "text", text }] });

/** @type {(text: string) => ToolResult} */
export const failure = (text) => ({ ...success(text), isError: true });

/**
 * Asks the server what a call comes to: a finished result, another tool to call, or a request to send.
 * @param {PageCall} call
 * @returns {Promise<{result?: ToolResult, relay?: {tool: string, input: unknown}, request?: PreparedRequest}>}
 */
export async function prepare({ tool, input, options, signal }) {
  let hasUnsafeInteger = false;
  const json = JSON.stringify(input, (_, value) => {
    hasUnsafeInteger ||= Number.isInteger(value) && !Number.isSafeInteger(value);
    return value;
  });
  const body = `{"tool":${JSON.stringify(tool.name)},"hasUnsafeInteger":${hasUnsafeInteger},"arguments":${json}}`;
  const manifestUrl = manifestUrlOf(options);
  const url = new URL(`prepare.json${manifestUrl.search}`, manifestUrl);
  try {
    const response = await fetchFromProvider(url, options.requestHeaders, signal, body);
    if (response.ok) return await response.json();
    return {
      result: failure(
        `HTTP ${response.status || "3xx"}, so nothing was run: ${await startOf(response)}`,
      ),
    };
  } catch (error) {
    if (signal.aborted) return { result: failure(CANCELLED) };
    throw error;
  }
}

/**
 * Returns the URL, headers and body for `fetch`. Throws if the URL leads out of the app.
 * @type {(manifest: Manifest, tool: Tool, request: PreparedRequest) => {url: URL, method: string, headers: Headers, body?: BodyInit}}
 */
export function fetchArguments({ basePath = "" }, tool, request) {
  const { method, url: target, body, bodyBase64 } = request;
  const url = new URL(basePath + target, location.origin);
  if (url.origin !== location.origin || !`${url.pathname}/`.startsWith(`${basePath}/`)) {
    throw new Error("The tool's path leads out of this app, so it was not called.");
  }
  const bytes =
    bodyBase64 === undefined
      ? undefined
      : Uint8Array.from(atob(bodyBase64), (byte) => byte.charCodeAt(0));
  const headers = new Headers(request.headers);
  // With these, the server checks that the request reaches this tool's route and no other, and makes the result.
  headers.set("WebMCP-Tool", tool.name);
  headers.set("WebMCP-Result", request.resultOptions);
  return { url, method, headers, body: body ?? bytes };
}

/**
 * Sends a prepared request to its route. The server answers with a result, or with the handler's questions.
 * @type {(call: PageCall, request: PreparedRequest, answers?: Answers) => Promise<Reply>}
 */
export async function send({ manifest, tool, options, signal }, request, answers) {
  const { url, method, headers, body } = fetchArguments(manifest, tool, request);
  const outgoing = {
    kind: /** @type {const} */ ("tool"),
    url,
    tool: /** @type {RequestTool} */ (tool),
    signal,
  };
  const { boundHeaders = [], ifContradicted = {} } = request;
  for (const [name, value] of await appHeaders(options.requestHeaders, outgoing)) {
    if (boundHeaders.includes(name)) continue;
    if (Object.hasOwn(ifContradicted, name) && headers.get(name) !== value)
      return failure(ifContradicted[name]);
    if (!/^(content-type|webmcp-.*)$/.test(name) || !headers.has(name)) headers.set(name, value);
  }
  if (answers) {
    const encoded = encodeAnswers(answers);
    if (encoded.length > MAX_HEADER_BYTES) return failure(ANSWERS_TOO_LONG);
    headers.set("WebMCP-Answers", encoded);
  }
  if (signal.aborted) return failure(CANCELLED);

  const credentials = manifest.credentials === "same-origin" ? "same-origin" : "omit";
  const unknownOutcome = tool.annotations.readOnlyHint
    ? ""
    : " The outcome is unknown: the write may have been applied.";
  try {
    // A cached answer would not have met the app's auth.
    const response = await fetch(url, {
      method,
      headers,
      body,
      signal,
      credentials,
      redirect: "manual",
      cache: "no-store",
    });
    if (response.headers.get("WebMCP-Tool") === "refused") return failure(request.ifMisrouted);
    if (!response.headers.has("WebMCP-Result"))
      return await foreignResult(response, request, unknownOutcome);
    if (method === "HEAD")
      return JSON.parse(decodeURIComponent(response.headers.get("WebMCP-Body") ?? ""));
    return await response.json();
  } catch {
    return failure(
      (signal.aborted
        ? "The call was cancelled."
        : "The server could not be reached, or broke off.") + unknownOutcome,
    );
  }
}

/** @type {(answers: Answers) => string} */
function encodeAnswers({ inputResponses, requestState }) {
  const bytes = new TextEncoder().encode(JSON.stringify(inputResponses));
  return `${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))} ${requestState}`;
}

/**
 * Returns the error for a response that is not the server's result, such as a proxy's error page.
 * Even a 200 is an error, because it may be a login page or a single-page app's `index.html`.
 * @type {(response: Response, request: PreparedRequest, unknownOutcome: string) => Promise<ToolResult>}
 */
async function foreignResult(response, { needsShaping }, unknownOutcome) {
  if (response.type === "opaqueredirect")
    return failure(`HTTP 3xx: the answer is a redirect, which is not followed.${unknownOutcome}`);
  if (needsShaping) {
    return failure(
      `HTTP ${response.status}, but the response is withheld, because it is not the server's finished result.${unknownOutcome}`,
    );
  }
  const text = await startOf(response);
  if (response.ok)
    return failure(
      `HTTP ${response.status}, but the answer is not from this tool's route: ${text}${unknownOutcome}`,
    );
  return failure(`HTTP ${response.status}: ${text}${response.status >= 500 ? unknownOutcome : ""}`);
}

/**
 * Reads the start of a body, which may never end.
 * @type {(response: Response) => Promise<string>}
 */
async function startOf(response) {
  if (!response.body) return "";
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (text.length <= MAX_RAW_LENGTH) {
    const { done, value } = await reader.read();
    if (done) return text;
    text += value;
  }
  await reader.cancel();
  return `${text.slice(0, MAX_RAW_LENGTH).toWellFormed()} [cut]`;
}
