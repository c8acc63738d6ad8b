// Response to result, where the server has made none: for another server, a proxy's error, HEAD, or a compressed body.
/** @import { Manifest, ToolRequest, ToolResult } from "./types.js" */
import { essence, isPaging, isSafe, isText } from "./rules.js";

/** How much of a failure's body an agent is shown. */
const MAX_ERROR_BYTES = 4096;
const EVENT_STREAM = "text/event-stream";

export const UNKNOWN_OUTCOME = " The outcome is unknown: the write may have been applied.";

/** @type {(...texts: string[]) => ToolResult} */
export const success = (...texts) => ({ content: texts.map((text) => ({ type: "text", text })) });

/** @type {(text: string) => ToolResult} */
export const failure = (text) => ({ ...success(text), isError: true });

/**
 * @param {Response} response
 * @param {ToolRequest} request
 * @param {Manifest} manifest
 * @returns {Promise<ToolResult>}
 */
export async function toResult(response, request, { maxResultBytes = 4 * 2 ** 20, resultTimeoutMs = 30_000 }) {
  const { status } = response;
  const ifWrite = (/** @type {string} */ text) => (isSafe(request.method) ? "" : text);
  const type = essence(response.headers.get("Content-Type") ?? "");

  // A page is told neither the status of a redirect nor where it leads.
  if (response.type === "opaqueredirect" || (status >= 300 && status < 400)) {
    const head = `HTTP ${status || "3xx"}`;
    if (request.redirectIsSuccess) return success(head);
    return failure(`${head}: the route answered with a redirect, which is not followed.${ifWrite(" The write may have been applied.")}`);
  }
  if (!response.ok) {
    const isShown = !type || (isText(type) && type !== EVENT_STREAM);
    const { bytes, end } = await read(response, isShown ? MAX_ERROR_BYTES : 0, isShown ? resultTimeoutMs : 0);
    const body = bytes.length > 0 ? `: ${decode(bytes, response.headers)}${end === "complete" ? "" : " [cut]"}` : "";
    const wait = response.headers.get("Retry-After");
    return failure(`HTTP ${status}${body}${wait ? `\nRetry-After: ${wait}` : ""}`);
  }

  /** @type {(fault: string, ofWrite: string) => ToolResult} */
  const unusable = (fault, ofWrite) => failure(`HTTP ${status}, but the response ${fault}.${ifWrite(ofWrite)}`);
  if (type === EVENT_STREAM) {
    await response.body?.cancel();
    return unusable("is an event stream, which is a result only with the option `stream`", " The write succeeded.");
  }
  const { bytes, end } = await read(response, maxResultBytes, resultTimeoutMs);
  if (end === "large") return unusable(`is over the limit of ${maxResultBytes} bytes (\`max_result_bytes\`)`, " The write succeeded.");
  if (end === "slow") return unusable(`did not end within ${resultTimeoutMs} ms (\`result_timeout\`)`, UNKNOWN_OUTCOME);
  if (end === "cut") return unusable("was cut off", UNKNOWN_OUTCOME);
  return success(textOf(response, type, bytes), ...shownHeaders(response.headers, request.showHeaders));
}

/** @type {(bytes: Uint8Array, headers: Headers) => string} */
function decode(bytes, headers) {
  try {
    return new TextDecoder(/;\s*charset="?([^";]+)/i.exec(headers.get("Content-Type") ?? "")?.[1]).decode(bytes);
  } catch {
    // The charset is none that is known.
    return new TextDecoder().decode(bytes);
  }
}

/** @type {(response: Response, type: string, bytes: Uint8Array) => string} */
function textOf({ status, headers }, type, bytes) {
  if (bytes.length === 0) return status === 204 ? "HTTP 204: done, with no content." : `HTTP ${status}, with an empty body.`;
  const text = !type || isText(type) ? decode(bytes, headers) : undefined;
  if (text !== undefined && (type || !text.includes("\ufffd"))) return text;
  return `HTTP ${status}: ${bytes.length} bytes of ${type || "an unknown type"}, which cannot be shown.`;
}

/**
 * The headers that the tool names, and those that an agent needs in order to go on, as a second block.
 * @type {(headers: Headers, named?: string[]) => string[]}
 */
function shownHeaders(headers, named = []) {
  const usual = ["Location", ...(isPaging(headers.get("Link") ?? "") ? ["Link"] : [])];
  const names = [...named, ...usual.filter((name) => !named.some((other) => other.toLowerCase() === name.toLowerCase()))];
  const lines = names.filter((name) => headers.has(name)).map((name) => `\n${name}: ${headers.get(name)}`);
  return lines.length > 0 ? [lines.join("")] : [];
}

/**
 * Reads a body, but no more than `limit` bytes and for no longer than `timeout` milliseconds.
 * @param {Response} response
 * @param {number} limit
 * @param {number} timeout
 */
async function read(response, limit, timeout) {
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const chunks = [];
  let room = limit;
  const sink = new WritableStream({
    write(chunk) {
      chunks.push(chunk.subarray(0, room));
      room -= chunk.length;
      if (room < 0) throw new RangeError("over the limit");
    },
  });
  const signal = AbortSignal.timeout(timeout);
  const stopped = () => (room < 0 ? "large" : signal.aborted ? "slow" : "cut");
  const end = await Promise.resolve(response.body?.pipeTo(sink, { signal })).then(() => "complete", stopped);
  return { bytes: new Uint8Array(await new Blob(chunks).arrayBuffer()), end };
}
