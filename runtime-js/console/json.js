// Parses and renders JSON. The view is indented and collapsible, and shows numbers exactly as they
// were written.
import { element } from "./dom.js";

/**
 * The number of values to render at a time. Arrays and objects beyond this limit start collapsed.
 */
const DRAWN_AT_ONCE = 2000;

const { rawJSON, isRawJSON } = /** @type {any} */ (JSON);

/**
 * Returns an object's own property. This is safe for any key, including `__proto__`.
 * @type {<T>(object: Record<string, T> | undefined, key: string) => T | undefined}
 */
export const own = (object, key) =>
  object && Object.hasOwn(object, key) ? object[key] : undefined;

/**
 * Returns true for an array or an object. Returns false for a `JSON.rawJSON` object, which
 * represents a number.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export const hasParts = (value) =>
  typeof value === "object" && value !== null && !isRawJSON?.(value);

/**
 * Parses JSON without rounding any number. Returns undefined if the text is not JSON.
 * @type {(text: string) => unknown}
 */
export function parseExactly(text) {
  /** @type {(key: string, value: unknown, context?: any) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === "number" && `${value}` !== context.source ? rawJSON(context.source) : value;
  try {
    return JSON.parse(text, keepDigits);
  } catch {
    return undefined;
  }
}

/**
 * Parses JSON without rounding any number. Throws an error with the cause and position if the text
 * is not JSON.
 * @type {(text: string) => any}
 */
export function parse(text) {
  const value = parseExactly(text);
  return value === undefined ? JSON.parse(text) : value;
}

/** Matches a JSON string, with the colon after it if it is a key. */
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?/g;

/** @type {(value: unknown) => HTMLElement} */
export const jsonView = (value) => textView(JSON.stringify(value));

/**
 * Shows a text. If it is a JSON array or object, it is drawn as a tree, with its keys in their order.
 * @type {(text: string) => HTMLElement}
 */
export function textView(text) {
  if (!hasParts(parseExactly(text))) return element("pre", { tabIndex: 0 }, text);
  // JavaScript sorts keys such as "10" and "9", so each key gets a prefix that `draw` removes.
  const prefixed = text.replaceAll(STRING, (string, colon, position) =>
    colon ? `"${position} ${string.slice(1)}` : string,
  );
  return element(
    "pre",
    { className: "json", tabIndex: 0 },
    draw(parseExactly(prefixed), "", { left: DRAWN_AT_ONCE }),
  );
}

/** @type {(value: unknown, indent: string, room: {left: number}) => HTMLElement} */
function draw(value, indent, room) {
  room.left -= 1;
  const members = hasParts(value) ? Object.entries(value) : [];
  if (members.length === 0)
    return element(
      "span",
      { className: typeof value === "string" ? "string" : "literal" },
      JSON.stringify(value),
    );

  const isArray = Array.isArray(value);
  const count = `${members.length} ${isArray ? "item" : "field"}${members.length === 1 ? "" : "s"}`;
  const [inner, fold] = [
    element("span", {}),
    element("button", { type: "button", className: "fold", ariaLabel: count }),
  ];
  /** @type {(isOpen: boolean, within: {left: number}) => void} */
  function open(isOpen, within) {
    [fold.ariaExpanded, inner.hidden] = [String(isOpen), !isOpen];
    if (!isOpen || inner.hasChildNodes()) return;
    for (const [index, [key, part]] of members.entries()) {
      inner.append(
        `${index > 0 ? "," : ""}\n${indent}  ${isArray ? "" : `${JSON.stringify(key.replace(/^\d+ /, ""))}: `}`,
        draw(part, `${indent}  `, within),
      );
    }
    inner.append(`\n${indent}`);
  }
  open(room.left > 0, room);
  fold.addEventListener("click", () =>
    open(fold.ariaExpanded === "false", { left: DRAWN_AT_ONCE }),
  );
  return element("span", {}, isArray ? "[" : "{", fold, inner, isArray ? "]" : "}");
}
