// Writes queries and bodies.
/** @import { ToolRequest } from "./types.js" */
import { excerpt, hasParts } from "./fit.js";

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
  const wire = (/** @type {string} */ name) => own(request.wireNames, name) ?? name;
  const written = names.filter((name) => values.has(name)).flatMap((name) => {
    const [key, value, joins] = [wire(name), values.get(name), own(request.objectParams, name)];
    if (request.nestedParams?.includes(name)) return leaves(name, encoded(key), value, encoded);
    if (request.jsonParams?.includes(name)) return listed(name, key, [JSON.stringify(value)], "");
    if (joins === undefined || !hasParts(value) || Array.isArray(value)) {
      const separator = Array.isArray(value) ? own(request.listParams, name) : undefined;
      return listed(name, key, separator === undefined ? [scalar(name, value)] : /** @type {unknown[]} */ (value), separator);
    }
    if (joins) return listed(name, key, Object.entries(value).flat(), joins);
    return Object.entries(value).flatMap(([member, part]) => {
      const taken = [...names.filter((other) => other !== name).map(wire), ...(request.hiddenKeys ?? []), ...Object.keys(request.addedQuery ?? {})];
      if (taken.includes(step(name, member))) {
        throw invalid(name, `cannot have the key \`${excerpt(member)}\`, which is another input's`);
      }
      return Array.isArray(part) && !part.some(hasParts) ? listed(name, member, part) : leaves(name, encoded(member), part, encoded);
    });
  });
  return written.map(([key, text]) => `${key}=${encoded(text)}`).join("&");
}

/**
 * Items under one key, which is repeated unless a separator joins them.
 * @type {(name: string, key: string, items: unknown[], separator?: string) => string[][]}
 */
function listed(name, key, items, separator) {
  if (items.some((item) => item === null || hasParts(item))) throw invalid(name, "must hold only strings, numbers or booleans");
  const texts = items.flatMap((item) => scalar(name, item) ?? []);
  if (separator && texts.some((text) => text.includes(separator))) {
    throw invalid(name, `cannot have an item that contains \`${separator}\`, which separates the items`);
  }
  return (separator && texts.length > 0 ? [texts.join(separator)] : texts).map((text) => [encoded(key), text]);
}

/** @type {(name: string, key: string) => string} */
function step(name, key) {
  if (!/^[^[\]]+$/.test(key)) throw invalid(name, "cannot have a key that is empty or has a bracket");
  return key;
}

/**
 * A key such as `a[b][0]` for each scalar in a value.
 * @type {(name: string, key: string, value: unknown, escape: (step: string) => string, depth?: number) => string[][]}
 */
function leaves(name, key, value, escape, depth = 0) {
  if (!hasParts(value)) return [scalar(name, value) ?? []].flat().map((text) => [key, text]);
  if (depth === MAX_DEPTH) throw invalid(name, `is nested more than ${MAX_DEPTH} deep`);
  return Object.entries(value).flatMap(([member, part]) => {
    if (part === null && Array.isArray(value)) throw invalid(name, "cannot have null in an array");
    return leaves(name, `${key}[${escape(step(name, member))}]`, part, escape, depth + 1);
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
function multipart({ fileParams = [], nestedParams, jsonParams, wireNames }, names, values) {
  const boundary = `webmcp-${crypto.getRandomValues(new BigUint64Array(2)).join("")}`;
  const isFile = (/** @type {string} */ name) => fileParams.includes(name);
  const pieces = [...names.filter((name) => !isFile(name)), ...names.filter(isFile)].flatMap((name) => {
    const [wire, value, isJson] = [own(wireNames, name) ?? name, values.get(name), jsonParams?.includes(name)];
    /** @type {(head: string, content: BlobPart, key?: string) => BlobPart[]} */
    const part = (head, content, key = escaped(wire)) => [`--${boundary}\r\nContent-Disposition: form-data; name="${key}"${head}\r\n\r\n`, content, "\r\n"];
    if (nestedParams?.includes(name)) return leaves(name, escaped(wire), value, escaped).flatMap(([key, text]) => part("", text, key));
    const items = isJson ? [value] : [value].flat();
    if (items.length > MAX_ITEMS) throw invalid(name, `has more than ${MAX_ITEMS} items`);
    return items.flatMap((item) => {
      if (isFile(name)) {
        const { name: filename = wire, type = "application/octet-stream", content } = file(name, item);
        return part(`; filename="${escaped(filename)}"\r\nContent-Type: ${type}`, content);
      }
      if (item === null) throw invalid(name, "cannot hold null");
      return isJson || hasParts(item) ? part("\r\nContent-Type: application/json", JSON.stringify(item)) : part("", scalar(name, item) ?? "");
    });
  });
  return [new Blob([...pieces, `--${boundary}--\r\n`]), `multipart/form-data; boundary=${boundary}`];
}
