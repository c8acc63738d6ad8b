// Keeps bound fields out of an agent's objects, and puts their values in. `bind.rs` in `webmcp-core` does the same.
// This is loaded only for a tool that has such fields.
/** @import { ObjectShape } from "./shapes.js" */
/** @import { RequestTool } from "./types.js" */
import { invalid, own } from "./encode.js";
import { accepts, excerpt, fit, hasParts, parseExactly } from "./fit.js";

/**
 * Gives the arguments as they are to be sent.
 * @type {(tool: RequestTool, given: Map<string, unknown>) => Map<string, unknown>}
 */
export function bind(tool, given) {
  const { shapes = [], request } = tool;
  const { boundFields: bound = {}, boundParams, queryParams, bodyParams, bodyValueParam, fileParams } = request;
  const isBound = (/** @type {string} */ name) => Object.hasOwn(bound, name);
  const hasBound = (/** @type {number} */ id) => shapes[id].objects?.some(({ fields }) => Object.keys(fields).some(isBound));

  /** @type {(value: Record<string, unknown>, object: ObjectShape) => boolean} */
  const mayBe = (value, { fields }) =>
    Object.entries(fields).every(
      ([name, { shape, required }]) =>
        !required || isBound(name) || (Object.hasOwn(value, name) && (shapes[shape].values?.length !== 1 || accepts(shapes[shape], value[name]))),
    );

  /** @type {(argument: string, value: unknown, id: number, depth: number) => unknown} */
  function within(argument, value, id, depth) {
    const { arrays: [array] = [], objects = [] } = shapes[id];
    const isMisplaced = Array.isArray(value) ? !array : value !== null && !hasParts(value) && !accepts(shapes[id], value);
    if (isMisplaced && hasBound(id)) throw invalid(argument, "has another value where an object belongs");
    if (!hasParts(value)) return value;
    if (depth > 64) throw invalid(argument, "is nested more than 64 deep");
    if (Array.isArray(value)) {
      return value.map((item, index) => within(argument, item, array?.prefix[index] ?? array?.rest ?? 0, depth + 1));
    }
    const likely = objects.filter((object) => mayBe(value, object));
    const variants = likely.length > 0 ? likely : objects;
    const declared = (/** @type {string} */ name) => variants.map(({ fields }) => own(fields, name)).find(Boolean);
    const members = Object.entries(value).map(([name, part]) => {
      if (isBound(name.split("[")[0])) throw invalid(argument, `cannot have the key \`${excerpt(name)}\`, which the app sets`);
      return [name, within(argument, part, declared(name)?.shape ?? variants[0]?.rest ?? 0, depth + 1)];
    });
    const added = Object.entries(bound).flatMap(([name, json]) => {
      const field = declared(name);
      return field ? [[name, fit(tool, new Map([[name, parseExactly(json)]]), { [name]: field }).values.get(name)]] : [];
    });
    return Object.fromEntries([...members, ...added]);
  }

  const values = new Map(given);
  for (const name of [...queryParams, ...bodyParams, ...(bodyValueParam ? [bodyValueParam] : [])]) {
    if (fileParams?.includes(name) || own(boundParams, name)) continue;
    const id = own(shapes[1].objects?.[0].fields, name)?.shape ?? 0;
    // To leave out a filter or a body must not be a way round a field that is bound in it.
    const isNeeded = !bodyParams.includes(name) && hasBound(id) && shapes[id].objects?.some((object) => mayBe({}, object));
    if (isNeeded || given.has(name)) values.set(name, within(name, isNeeded ? (given.get(name) ?? {}) : given.get(name), id, 0));
  }
  return values;
}
