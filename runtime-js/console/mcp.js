// A minimal MCP client for the console. It uses the stateless protocol revision.
/** @import { Answer } from "../types.js" */
import { refusal, userHeaders } from "./headers.js";
import { parse } from "./json.js";

/**
 * @typedef {object} Watcher
 * @property {AbortSignal} signal
 * @property {(report: {progress: number, total?: number, message?: string}) => void} [progress]
 * @property {(question: {message: string}) => Promise<Answer>} [ask]
 */

const REVISION = "2026-07-28";

/** @type {(text: string) => string} */
const headerValue = (text) =>
  /^[!-~]+$/.test(text)
    ? text
    : `=?base64?${btoa(String.fromCharCode(...new TextEncoder().encode(text)))}?=`;

/** @type {(url: string, method: string, params: Record<string, any>, progressToken?: number) => import("./shell.js").Sent} */
export function message(url, method, params, progressToken) {
  const meta = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {
      elicitation: { form: {}, url: {} },
      extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
    },
    progressToken,
  };
  const name = params.name ?? params.uri;
  const headers = {
    "Content-Type": "application/json",
    Accept: "application/json, text/event-stream",
    "MCP-Protocol-Version": REVISION,
    "Mcp-Method": method,
  };
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method,
    params: { ...params, _meta: meta },
  });
  return {
    url,
    method: "POST",
    headers: { ...headers, ...(name && { "Mcp-Name": headerValue(name) }) },
    body,
  };
}

/**
 * Sends a request, passes any questions from the server to `watcher`, and returns the final result.
 * Throws an error with the cause if there is no result.
 * @type {(url: string, method: string, params: object, watcher: Watcher) => Promise<any>}
 */
export async function request(url, method, params, watcher) {
  for (let answers = {}; ;) {
    const result = await exchange(message(url, method, { ...params, ...answers }, 1), watcher);
    if (result.resultType !== "input_required") return result;
    const responses = [];
    for (const [key, question] of Object.entries(result.inputRequests ?? {}))
      responses.push([key, await answer(key, question.params, watcher)]);
    answers = { inputResponses: Object.fromEntries(responses), requestState: result.requestState };
  }
}

/**
 * Asks one question. The form of a confirmation has only a checkbox, for which the dialog's button stands.
 * @type {(key: string, question: {message: string}, watcher: Watcher) => Promise<Answer | undefined>}
 */
async function answer(key, question, { ask }) {
  if (key !== "webmcp-confirm") return ask?.(question);
  const given = await ask?.({ message: question.message });
  return given?.action === "accept" ? { action: "accept", content: { confirm: true } } : given;
}

/**
 * Finds out what the endpoint wants from a host, which has the user's headers but not their browser's cookies.
 * @type {(url: string, signal: AbortSignal) => Promise<"nothing" | "sign-in" | "login">}
 */
export async function hostNeeds(url, signal) {
  const { method, headers, body } = message(url, "server/discover", {});
  const response = await fetch(url, {
    method,
    headers: { ...Object.fromEntries(userHeaders()), ...headers },
    body,
    signal,
    credentials: "omit",
    redirect: "manual",
  });
  if (/resource_metadata/.test(response.headers.get("WWW-Authenticate") ?? "")) return "sign-in";
  const isLoginPage = response.ok && response.headers.get("Content-Type")?.startsWith("text/html");
  // The endpoint's own 403, for this page's origin, has a JSON body. A host sends no origin.
  const isForbidden = response.status === 403 && !(await response.text()).includes("allow_origin");
  return [0, 401].includes(response.status) || isLoginPage || isForbidden ? "login" : "nothing";
}

/**
 * Returns the items from every page of a paginated list.
 * @type {(url: string, method: string, key: string, watcher: Watcher, cursor?: string) => Promise<any[]>}
 */
export async function list(url, method, key, watcher, cursor) {
  const { [key]: items, nextCursor } = await request(url, method, { cursor }, watcher);
  return nextCursor ? [...items, ...(await list(url, method, key, watcher, nextCursor))] : items;
}

/** @type {(sent: ReturnType<typeof message>, watcher: Watcher) => Promise<any>} */
async function exchange({ url, headers, ...init }, { signal, progress }) {
  const own = userHeaders();
  const response = await fetch(url, {
    ...init,
    headers: { ...Object.fromEntries(own), ...headers },
    signal,
    redirect: "manual",
  }).catch(() => {
    throw new Error("The server could not be reached, so the outcome is unknown.");
  });
  const { status } = response;
  const type = response.headers.get("Content-Type") ?? "";
  const reading = type.startsWith("text/event-stream")
    ? lastEvent(response, progress)
    : response.text();
  const text = await reading.catch(() => {
    throw new Error("The response broke off, so the outcome is unknown.");
  });
  const { result, error } =
    /json|event-stream/.test(type) && text.trim() ? parse(text) : /** @type {any} */ ({});
  if (result) return result;
  if (response.ok)
    throw new Error(
      error
        ? `${error.message} (${error.code})`
        : "The response ended without a result, so the outcome is unknown.",
    );
  const cause = (error?.message ?? text.slice(0, 300)).replace(
    new RegExp(`^HTTP ${status}(: |$)`),
    "",
  );
  const said = [`HTTP ${status || "3xx"}`, cause].filter(Boolean).join(": ");
  const challenge = response.headers.get("WWW-Authenticate");
  // A 403 with a JSON-RPC error comes from the MCP endpoint itself, and already states its cause.
  const isRefusal = [0, 401, 403].includes(status) && (challenge || !error?.code);
  throw new Error(isRefusal ? `${refusal(status, challenge, own)}\n${said}` : said);
}

/**
 * Reads an SSE stream, reports its progress notifications, and returns the last other message. This
 * relies on our endpoint writing each message on a single line.
 * @type {(response: Response, progress: Watcher["progress"]) => Promise<string>}
 */
async function lastEvent({ body }, progress) {
  let [rest, last] = ["", ""];
  const sink = new WritableStream({
    write(/** @type {string} */ chunk) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop() ?? "";
      for (const data of lines
        .filter((line) => line.startsWith("data:"))
        .map((line) => line.slice(5))) {
        const { method, params } = JSON.parse(data);
        if (method === "notifications/progress") progress?.(params);
        else last = data;
      }
    },
  });
  await body?.pipeThrough(new TextDecoderStream()).pipeTo(sink);
  return last;
}
