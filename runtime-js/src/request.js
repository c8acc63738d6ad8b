// Arguments to request. `webmcp-core` does the same for MCP; one table of cases, run on both, keeps them equal.
/** @import { Manifest, RequestTool, ToolRequest } from "./types.js" */
import { FORM, MAX_TARGET_BYTES, bodyOf, invalid, own, pairs, scalar } from "./encode.js";
import { excerpt, fit, parseExactly } from "./fit.js";

const MAX_HEADER_BYTES = 8192;
const MAX_NAMED = 20;

/** @type {(names: string[]) => string} */
const quoted = (names) => names.map((name) => `\`${name}\``).join(", ") || "none";

/**
 * Builds the request, or throws an error that names the argument at fault.
 * @param {Manifest} manifest
 * @param {RequestTool} tool
 * @param {unknown} input
 */
export async function buildRequest({ basePath = "" }, tool, input) {
  const { request, inputSchema } = tool;
  if (typeof input !== "object" || Array.isArray(input)) throw new Error("The arguments must be an object.");
  const given = new Map(Object.entries(input ?? {}).filter(([, value]) => value !== undefined));
  checkNames(request, inputSchema.required ?? [], given);
  for (const [name, json] of Object.entries(request.boundParams ?? {})) given.set(name, parseExactly(json));
  for (const [name, value] of given) {
    if (value === null && !sendsNull(request, name)) given.delete(name);
    if (isRounded(value, [own(inputSchema.properties, name)], inputSchema)) {
      throw invalid(name, "holds an integer beyond 2^53, which browsers round; give it as a string");
    }
  }

  const { values, misfits } = fit(tool, given);
  const bind = request.boundFields && (await import("./bind.js")).bind;
  try {
    return { ...build(basePath, request, bind?.(tool, values) ?? values), misfits };
  } catch (refusal) {
    // A repair must not be what keeps a call from running.
    try {
      return { ...build(basePath, request, bind?.(tool, given) ?? given), misfits };
    } catch {
      throw refusal;
    }
  }
}

/** @type {(basePath: string, request: ToolRequest, values: Map<string, unknown>) => {url: URL, headers: Headers, body?: BodyInit}} */
function build(basePath, request, values) {
  const query = [pairs(request, request.queryParams, values), `${new URLSearchParams(request.addedQuery)}`].filter(Boolean).join("&");
  const target = path(request, values) + (query && `?${query}`);
  if (target.length > MAX_TARGET_BYTES) {
    const names = quoted([...request.pathParams, ...request.queryParams]);
    throw new Error(`The arguments ${names} make a URL of more than ${MAX_TARGET_BYTES} bytes.`);
  }
  const url = new URL(basePath + target, location.origin);
  if (url.origin !== location.origin || !`${url.pathname}/`.startsWith(`${basePath}/`)) {
    throw new Error("The tool's path leads out of this app, so it was not called.");
  }

  const headers = new Headers();
  for (const [name, header] of Object.entries(request.headerParams ?? {})) {
    const text = scalar(name, values.get(name));
    if (text !== undefined && !/^(?! )[ -~]*(?<! )$/.test(text)) {
      throw invalid(name, "goes in a header, so it must be printable ASCII with no space at either end");
    }
    if (text && text.length > MAX_HEADER_BYTES) throw invalid(name, `goes in a header, so it cannot be over ${MAX_HEADER_BYTES} bytes`);
    if (text !== undefined) headers.set(header, text);
  }
  if (request.fieldsParam && values.has(request.fieldsParam)) headers.set("WebMCP-Fields", selection(request.fieldsParam, values.get(request.fieldsParam)));
  const [body, type = request.contentType ?? "application/json"] = bodyOf(request, values);
  if (body !== undefined) headers.set("Content-Type", type);
  return { url, headers, body };
}

/** @type {(name: string, value: unknown) => string} */
function selection(name, value) {
  const paths = typeof value === "string" ? value.split(",") : value;
  if (!Array.isArray(paths) || paths.some((one) => typeof one !== "string" || !one.isWellFormed())) {
    throw invalid(name, 'must be an array of paths, such as `["items.id"]`');
  }
  if (paths.length > 100 || paths.some((one) => new Blob([one]).size > 200)) throw invalid(name, "can have at most 100 paths, of 200 bytes each");
  return encodeURIComponent(JSON.stringify(paths));
}

/**
 * Words the server's refusal of a request that selects another route.
 * @type {(tool: RequestTool) => string}
 */
export function misrouted({ name, request: { pathParams } }) {
  const cause = pathParams.length > 0 ? `the value of ${quoted(pathParams)}` : "the request";
  return `HTTP 400: ${cause} does not lead to the route of \`${name}\`, so nothing was run`;
}

/**
 * Whether null is a value of this argument. Anywhere but in JSON it means "left out".
 * @type {(request: ToolRequest, name: string) => boolean}
 */
const sendsNull = ({ contentType, bodyEncoding, bodyValueParam, bodyParams }, name) =>
  contentType !== FORM && !bodyEncoding && (name === bodyValueParam || bodyParams.includes(name));

/** @type {(request: ToolRequest, required: string[], values: Map<string, unknown>) => void} */
function checkNames(request, required, values) {
  const inBody = request.bodyValueParam ? [request.bodyValueParam] : request.bodyParams;
  const all = [...request.pathParams, ...Object.keys(request.headerParams ?? {}), ...request.queryParams, ...inBody, ...(request.fieldsParam ? [request.fieldsParam] : [])];
  const known = all.filter((name) => !own(request.boundParams, name));
  const isMissing = (/** @type {string} */ name) => !values.has(name) || (values.get(name) === null && !sendsNull(request, name));
  refuseNames([...values.keys()], known, known.filter((name) => (required.includes(name) || request.pathParams.includes(name)) && isMissing(name)));
}

/**
 * Throws if any argument is missing, or is not `known`.
 * @type {(given: string[], known: string[], missing: string[]) => void}
 */
export function refuseNames(given, known, missing) {
  const unknown = given.filter((name) => !known.includes(name));
  const named = quoted(unknown.slice(0, MAX_NAMED).map(excerpt)) + (unknown.length > MAX_NAMED ? " and more" : "");
  const faults = (unknown.length > 0 ? `Unknown arguments: ${named}. ` : "") + (missing.length > 0 ? `Missing arguments: ${quoted(missing)}. ` : "");
  if (faults) throw new Error(`${faults}This tool takes: ${quoted(known)}.`);
}

/**
 * Whether a value holds an integer that may no longer be the one that the agent wrote.
 * @param {unknown} value
 * @param {any[]} schemas Any of these may describe it.
 * @param {Record<string, any>} root
 * @returns {boolean}
 */
function isRounded(value, schemas, root) {
  const all = new Set(schemas.filter(Boolean));
  for (const { anyOf = [], oneOf = [], allOf = [], $ref } of all) {
    const target = $ref === "#" ? root : own(root.$defs, $ref?.replace("#/$defs/", ""));
    for (const branch of [...anyOf, ...oneOf, ...allOf, target]) if (branch) all.add(branch);
  }
  if (typeof value === "number") {
    return Number.isInteger(value) && !Number.isSafeInteger(value) && ![...all].some(({ type }) => [type].flat().includes("number"));
  }
  return Object.entries(typeof value === "object" ? (value ?? {}) : {}).some(([key, part]) => {
    const inner = [...all].map((schema) =>
      Array.isArray(value) ? (schema.prefixItems?.[key] ?? schema.items) : (own(schema.properties, key) ?? schema.additionalProperties),
    );
    return isRounded(part, inner, root);
  });
}

/** @type {(request: ToolRequest, values: Map<string, unknown>) => string} */
function path(request, values) {
  // Literals are at the even positions, and the names of parameters at the odd ones.
  const parts = request.path.split(/\{([^{}]+)\}/);
  const filled = parts.map((part, index) => {
    if (index % 2 === 0) return part;
    const name = request.pathParams.find((param) => (own(request.wireNames, param) ?? param) === part) ?? part;
    const text = scalar(name, own(request.boundPathParams, part) ?? values.get(name)) ?? "";
    const isWildcard = request.wildcardParams?.includes(part);
    const segments = isWildcard ? text.split("/") : [text];
    // URL parsers collapse these, even when they are percent-encoded.
    if (segments.some((segment) => ["", ".", ".."].includes(segment))) {
      throw invalid(name, isWildcard ? "cannot have a segment that is empty, `.` or `..`" : "cannot be empty, `.` or `..`");
    }
    const between = [index > 1 ? parts[index - 1] : "", index < parts.length - 2 ? parts[index + 1] : ""];
    const separator = between.find((literal) => literal && !literal.includes("/") && text.includes(literal));
    if (separator) throw invalid(name, `cannot contain \`${separator}\`, which separates it from another parameter`);
    return segments.map(encodeURIComponent).join("/");
  });
  return filled.join("");
}
