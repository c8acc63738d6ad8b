// Repairs near misses, such as "5" for an integer. `fit.rs` in `webmcp-core` states the rule, and does the same.
/** @import { FieldShape, ObjectShape, Shape } from "./shapes.js" */
/** @import { RequestTool } from "./types.js" */

const MAX_NOTES = 5;
const MAX_DEPTH = 64;
/** Stands for no value: one that is left out, or a repair that there is not. */
const NONE = undefined;

/** @type {{rawJSON: (json: string) => unknown, isRawJSON?: (value: unknown) => boolean}} */
const { rawJSON, isRawJSON } = /** @type {any} */ (JSON);

/**
 * Whether a value is an array or an object. A number that JavaScript would round is kept as raw JSON, and is neither.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export const hasParts = (value) => typeof value === "object" && value !== null && !isRawJSON?.(value);

/**
 * As much as a message quotes of anything that an agent sent.
 * @type {(text: string) => string}
 */
export const excerpt = (text) => (text.length > 64 ? `${text.slice(0, 64).toWellFormed()} [cut]` : text);

/** @type {(text: string) => unknown} */
export function parseExactly(text) {
  try {
    /** @type {(key: string, value: unknown, context?: any) => unknown} */
    const keep = (_, value, context) => (typeof value === "number" && `${value}` !== context.source ? rawJSON(context.source) : value);
    return JSON.parse(text, keep);
  } catch {
    return NONE;
  }
}

/** @type {(value: unknown) => unknown} */
function wholeNumber(value) {
  const [, whole, fraction = "", exponent = "0"] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(JSON.stringify(value)) ?? [];
  const shift = Number(exponent) - fraction.length;
  if (!whole || Math.abs(shift) > 1000) return NONE;
  const [digits, scale] = [BigInt(whole + fraction), 10n ** BigInt(Math.abs(shift))];
  const exact = shift >= 0 ? digits * scale : digits / scale;
  return (shift >= 0 || digits % scale === 0n) && BigInt.asIntN(128, exact) === exact ? parseExactly(`${exact}`) : NONE;
}

/** @type {(shape: Shape, value: unknown) => boolean} */
export function accepts({ kinds = [], values = [] }, value) {
  if (value === NONE) return false;
  const json = hasParts(value) ? "" : JSON.stringify(value);
  const tests = { any: /^/, null: /^n/, boolean: /^[tf]/, integer: /^-?\d+$/, number: /^[-\d]/, string: /^"/, formatted: /^"../s };
  return kinds.some((kind) => tests[kind].test(json)) || values.some((one) => JSON.stringify(one) === json);
}

/**
 * Gives the arguments to send, and what to add if the route finds fault with them.
 * @param {RequestTool} tool
 * @param {Map<string, unknown>} given
 * @param {Record<string, FieldShape>} [wanted] The second shape is that of the input schema itself. Another server sends none.
 */
export function fit({ shapes = [], request }, given, wanted = shapes[1]?.objects?.[0].fields) {
  /** @type {string[]} */
  const notes = [];
  const isBound = (/** @type {string} */ name) => Object.hasOwn(request.boundFields ?? {}, name);
  // Bounds the time, since each variant that is tried reads its value again.
  let fuel = 1_000_000;

  /** @type {(value: unknown, field: FieldShape, place: string, depth: number) => unknown} */
  function fitField(value, { shape, required, defaulted }, place, depth) {
    const saysNothing = value === "" || (value === null && defaulted && request.method !== "PATCH");
    return saysNothing && !required && !accepts(shapes[shape], value) ? NONE : fitValue(value, shape, place, depth);
  }

  /** @type {(value: unknown, id: number, place: string, depth: number) => unknown} */
  function fitValue(value, id, place, depth) {
    const { arrays = [], objects = [] } = shapes[id];
    if (accepts(shapes[id], value) || depth > MAX_DEPTH || fuel-- <= 0) return value;
    let fitted;
    if (Array.isArray(value)) {
      fitted = oneOf(value, arrays, ({ prefix, rest }) => {
        const items = value.map((item, index) => fitValue(item, prefix[index] ?? rest, `${place}[${index}]`, depth + 1));
        return items.every((item, index) => item === value[index]) ? value : items;
      });
    } else if (hasParts(value)) {
      const variants = objects.filter((object) => objects.length === 1 || mayBe(value, object, depth));
      fitted = oneOf(value, variants, (object) => fitObject(value, object, place, depth));
    } else {
      fitted = reading(value, id, depth);
    }
    if (fitted === NONE) notes.push(`\`${place}\` takes ${shapes[id].takes}.`);
    return fitted ?? value;
  }

  /** @type {(value: unknown, id: number, depth: number) => unknown} */
  function reading(value, id, depth) {
    const inner = typeof value === "string" ? parseExactly(value) : value;
    if (inner === NONE || inner === null || typeof inner === "string") return NONE;
    if (hasParts(inner)) return withoutMisfits(() => fitValue(inner, id, "", depth));
    const readings = inner === value ? [wholeNumber(value), JSON.stringify(value)] : [inner, wholeNumber(inner)];
    return readings.find((one) => accepts(shapes[id], one));
  }

  /** @type {<V>(value: unknown, variants: V[], fitTo: (variant: V) => unknown) => unknown} */
  function oneOf(value, variants, fitTo) {
    if (variants.length === 1) return fitTo(variants[0]);
    const outcomes = variants.flatMap((variant) => [withoutMisfits(() => fitTo(variant))].filter(Boolean));
    if (outcomes.includes(value)) return value;
    return new Set(outcomes.map((outcome) => JSON.stringify(outcome))).size === 1 ? outcomes[0] : NONE;
  }

  /** @type {(value: Record<string, unknown>, object: ObjectShape, depth: number) => boolean} */
  function mayBe(value, { fields }, depth) {
    const hasTag = (/** @type {string} */ name) => withoutMisfits(() => fitValue(value[name], fields[name].shape, "", depth)) !== NONE;
    return Object.entries(fields).every(
      ([name, { shape, required }]) => !required || isBound(name) || (Object.hasOwn(value, name) && (shapes[shape].values?.length !== 1 || hasTag(name))),
    );
  }

  /** @type {(value: Record<string, unknown>, object: ObjectShape, place: string, depth: number) => unknown} */
  function fitObject(value, { fields, rest }, place, depth) {
    const members = Object.entries(value).map(([name, part]) => {
      const inner = `${place}.${excerpt(name)}`;
      const fitted = Object.hasOwn(fields, name) ? fitField(part, fields[name], inner, depth + 1) : fitValue(part, rest, inner, depth + 1);
      return /** @type {const} */ ([name, fitted]);
    });
    for (const [name, { shape, required }] of Object.entries(fields)) {
      if (required && !isBound(name) && !Object.hasOwn(value, name)) notes.push(`\`${place}.${name}\` takes ${shapes[shape].takes}.`);
    }
    return members.every(([name, part]) => part === value[name]) ? value : Object.fromEntries(members);
  }

  /** @type {(attempt: () => unknown) => unknown} */
  function withoutMisfits(attempt) {
    const before = notes.length;
    const outcome = attempt();
    return notes.splice(before).length === 0 ? outcome : NONE;
  }

  const fields = Object.entries(wanted ?? {}).filter(([name]) => given.has(name));
  const values = new Map(given);
  for (const [name, field] of fields) {
    const fitted = fitField(given.get(name), field, name, 0);
    if (fitted === NONE) values.delete(name);
    else values.set(name, fitted);
  }
  return { values, misfits: notes.slice(0, MAX_NOTES) };
}
