// A form for an input schema.
import { element } from "./dom.js";

/**
 * @typedef {Record<string, any>} Schema
 * @typedef {{node: HTMLElement, name: string, read: () => unknown, write: (value: unknown) => void}} Field
 */

/** @param {Schema} schema */
export function schemaForm(schema) {
  const required = schema.required ?? [];
  const names = Object.keys(schema.properties ?? {});
  names.sort((a, b) => Number(required.includes(b)) - Number(required.includes(a)));
  const fields = names.map((name, index) => field(`field-${index}`, name, withDefinition(schema.properties[name], schema), required.includes(name)));
  const empty = fields.length === 0 && element("p", { className: "muted" }, "This tool takes no arguments.");
  return {
    node: element("div", { className: "fields" }, empty, ...fields.map(({ node }) => node)),
    /** The arguments. This throws if a field holds text that is not JSON. */
    read: () => Object.fromEntries(fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined)),
    /** @param {object} values */
    write(values) {
      const given = new Map(Object.entries(values));
      for (const { name, write } of fields) write(given.get(name));
    },
  };
}

/** @type {(part: Schema, root: Schema) => Schema} */
const withDefinition = (part, root) => ({ ...root.$defs?.[part.$ref?.split("/").pop()], ...part });

/** @type {(id: string, name: string, schema: Schema, required: boolean) => Field} */
function field(id, name, schema, required) {
  const branches = schema.anyOf?.filter((/** @type {Schema} */ branch) => branch.type !== "null");
  const { type, enum: options = type === "boolean" ? [true, false] : undefined } = branches?.length === 1 ? branches[0] : schema;
  const { control, read, write } = options ? choice(options) : typed(name, type, required);
  control.id = id;
  control.setAttribute("aria-required", String(required));
  if ("placeholder" in control && schema.default !== undefined && schema.default !== null) {
    control.placeholder = JSON.stringify(schema.default);
  }
  const note = [type ?? "JSON", required && "required"].filter(Boolean).join(", ");
  const label = element("label", { htmlFor: id }, element("code", {}, name), " ", element("span", { className: "muted" }, note));
  const help = schema.description && element("p", { id: `${id}-help`, className: "muted help" }, String(schema.description));
  if (help) control.setAttribute("aria-describedby", help.id);
  return { node: element("div", { className: "field" }, label, control, help), name, read, write };
}

/** @param {unknown[]} options */
function choice(options) {
  const control = element("select", {}, ...["", ...options].map((option) => element("option", {}, String(option))));
  return {
    control,
    read: () => options[control.selectedIndex - 1],
    write: (/** @type {unknown} */ value) => void (control.selectedIndex = options.indexOf(value) + 1),
  };
}

/**
 * @param {string} name
 * @param {string | undefined} type
 * @param {boolean} required
 */
function typed(name, type, required) {
  const isNumber = type === "integer" || type === "number";
  const control = isNumber || type === "string" ? element("input", {}) : element("textarea", { rows: 2 });
  Object.assign(control, { spellcheck: false, autocomplete: "off", inputMode: isNumber ? "decimal" : "text" });
  const read = () => {
    const text = control.value;
    if (type === "string") return text === "" && !required ? undefined : text;
    if (text.trim() === "") return undefined;
    // A path or a query takes a long integer as a string, which is not rounded.
    if (type === "integer" && /^-?\d{16,}$/.test(text.trim()) && !Number.isSafeInteger(Number(text))) return text.trim();
    try {
      return JSON.parse(text);
    } catch (cause) {
      throw new Error(`\`${name}\` is not ${isNumber ? "a number" : "JSON"}.`, { cause });
    }
  };
  const write = (/** @type {unknown} */ value) => {
    control.value = typeof value === "string" && (type === "string" || isNumber) ? value : (JSON.stringify(value) ?? "");
  };
  return { control, read, write };
}
