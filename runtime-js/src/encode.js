// Writes queries and bodies.
/** @import { ToolRequest } from "./types.js" */
import { hasParts } from "./fit.js";

export const FORM = "application/x-www-form-urlencoded";
export const MAX_TARGET_BYTES = 65_000;
const MAX_DEPTH = 16;
const MAX_ITEMS = 1000;

/** @type {(name: string, cause: string) => Error} */
export const invalid = (name, cause) => new Error(`The argument \`${name}\` ${cause}.`);

/**
 * Looks up a key that may be anything, `__proto__` included.
 * @type {<T>(object: Record<string, T> | undefined, key: string) => T | undefined}
 */
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

/**
 * A value as it is written in a path, a query, a header or a form. Null is nothing.
 * @type {(name: string, value: unknown) => string | undefined}
 */
export function scalar(name, value) {
  if (value === undefined || value === null) return undefined;
  if (hasParts(value)) throw invalid(name, "must be a string, a number or a boolean");
  if (typeof value !== "string") return JSON.stringify(value);
  if (!value.isWellFormed()) throw invalid(name, "is not well-formed Unicode");
  return value;
}

/** @type {(text: string) => string} */
const encoded = (text) => new URLSearchParams([["", text]]).toString().slice(1);

/**
 * A query or a form.
 * @type {(request: ToolRequest, names: string[], values: Map<string, unknown>) => string}
 */
export function pairs(request, names, values) {
  const written = names.flatMap((name) => {
    const [key, value, separator] = [encoded(own(request.wireNames, name) ?? name), values.get(name), own(request.listParams, name)];
    if (request.nestedParams?.includes(name)) return nested(name, key, value, 0);
    const isList = Array.isArray(value) && separator !== undefined;
    if (isList && value.some((item) => item === null || hasParts(item))) throw invalid(name, "must hold only strings, numbers or booleans");
    const texts = (isList ? value : [value]).flatMap((item) => scalar(name, item) ?? []);
    if (isList && separator && texts.some((text) => text.includes(separator))) {
      throw invalid(name, `cannot have an item that contains \`${separator}\`, which separates the items`);
    }
    return (separator && texts.length > 0 ? [texts.join(separator)] : texts).map((text) => `${key}=${encoded(text)}`);
  });
  return written.join("&");
}

/** @type {(name: string, key: string, value: unknown, depth: number) => string[]} */
function nested(name, key, value, depth) {
  if (!hasParts(value)) return [scalar(name, value) ?? []].flat().map((text) => `${key}=${encoded(text)}`);
  if (depth === MAX_DEPTH) throw invalid(name, `is nested more than ${MAX_DEPTH} deep`);
  return Object.entries(value).flatMap(([step, part]) => {
    if (part === null && Array.isArray(value)) throw invalid(name, "cannot have null in an array");
    if (!/^[^[\]]+$/.test(step)) throw invalid(name, "cannot have a key that is empty or has a bracket");
    return nested(name, `${key}[${encoded(step)}]`, part, depth + 1);
  });
}

/**
 * The body, if there is one, and its type, if that is not the tool's.
 * @type {(request: ToolRequest, values: Map<string, unknown>) => [BodyInit?, string?]}
 */
export function bodyOf(request, values) {
  const { contentType, bodyEncoding, bodyParams, bodyValueParam: whole } = request;
  const given = bodyParams.filter((name) => values.get(name) !== undefined);
  if (bodyEncoding === "multipart") return multipart(request, given, values);
  if (contentType === FORM && !bodyEncoding) return [pairs(request, given, values)];
  if (whole && !values.has(whole)) return [];
  if (whole && bodyEncoding === "file") {
    const { content, type } = file(whole, values.get(whole));
    return [content, type];
  }
  if (whole) return [bodyEncoding === "text" ? scalar(whole, values.get(whole)) : JSON.stringify(values.get(whole))];
  if (!contentType && bodyParams.length === 0) return [];
  return [JSON.stringify(Object.fromEntries(given.map((name) => [own(request.wireNames, name) ?? name, values.get(name)])))];
}

/** @type {(argument: string, value: unknown) => {name?: string, type?: string, content: string | Uint8Array<ArrayBuffer>}} */
function file(argument, value) {
  const { name, type, text, base64, ...others } = /** @type {Record<string, string | null | undefined>} */ (hasParts(value) ? value : {});
  const areTexts = [name, type, text, base64].every((one) => typeof (one ?? "") === "string" && (one ?? "").isWellFormed());
  if (!areTexts || Object.keys(others).length > 0 || typeof (text ?? base64) !== "string" || (text && base64)) {
    throw invalid(argument, "must be a file: an object with either `text` or `base64`, and if wanted `name` and `type`");
  }
  if (type && !(type.length < 256 && /^[\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+(;[ -~]*[!-~])?$/.test(type))) {
    throw invalid(argument, "has a `type` that is not a media type");
  }
  try {
    const content = base64 ? Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)) : (text ?? "");
    return { name: name || undefined, type: type || undefined, content };
  } catch {
    throw invalid(argument, "has a `base64` that is not base64");
  }
}

/** @type {(name: string) => string} */
const escaped = (name) => name.replaceAll(/[^ -~\u0080-\u{10ffff}]|["\\]/gu, encodeURIComponent);

/**
 * `FormData` would change the line breaks in text, and make a file of a JSON part.
 * @type {(request: ToolRequest, names: string[], values: Map<string, unknown>) => [Blob, string]}
 */
function multipart({ fileParams = [], wireNames }, names, values) {
  const boundary = `webmcp-${crypto.getRandomValues(new BigUint64Array(2)).join("")}`;
  const isFile = (/** @type {string} */ name) => fileParams.includes(name);
  const pieces = [...names.filter((name) => !isFile(name)), ...names.filter(isFile)].flatMap((name) => {
    const [wire, items] = [own(wireNames, name) ?? name, [values.get(name)].flat()];
    if (items.length > MAX_ITEMS) throw invalid(name, `has more than ${MAX_ITEMS} items`);
    /** @type {(head: string, content: BlobPart) => BlobPart[]} */
    const part = (head, content) => [`--${boundary}\r\nContent-Disposition: form-data; name="${escaped(wire)}"${head}\r\n\r\n`, content, "\r\n"];
    return items.flatMap((item) => {
      if (isFile(name)) {
        const { name: filename = wire, type = "application/octet-stream", content } = file(name, item);
        return part(`; filename="${escaped(filename)}"\r\nContent-Type: ${type}`, content);
      }
      if (item === null) throw invalid(name, "cannot hold null");
      return hasParts(item) ? part("\r\nContent-Type: application/json", JSON.stringify(item)) : part("", scalar(name, item) ?? "");
    });
  });
  return [new Blob([...pieces, `--${boundary}--\r\n`]), `multipart/form-data; boundary=${boundary}`];
}
