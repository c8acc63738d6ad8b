// Builds a form from an input schema, and defines the editor for each kind of value.
/** @import { Editor, Place, Reading } from "./field.js" */
/** @import { Kind, Schema, Type } from "./kinds.js" */
import { button, element, muted } from "./dom.js";
import { field } from "./field.js";
import { own, parse, parseExactly } from "./json.js";
import { kindsOf } from "./kinds.js";

/** @typedef {(schema: Schema, value: any, place: Place) => Editor} Edit */

/**
 * Creates a form that is filled with `values`. Reading the form returns unedited values unchanged,
 * even if the schema does not allow them. `read` throws if a field is invalid, and `readValid` leaves
 * such a field out.
 * @type {(root: Schema, values: object, order?: string[]) => {node: HTMLElement, read: (isFinal: boolean) => object, readValid: () => object}}
 */
export function schemaForm(root, values, order) {
  const place = { root, name: "arguments", depth: 0, edit };
  const { node, read } = group(
    { additionalProperties: false, ...kindsOf(root, root)[0].schema, order },
    values,
    place,
  );
  return {
    node: element(
      "div",
      { className: "form" },
      node?.querySelector(".field, button") ? node : muted("This takes no arguments."),
    ),
    readValid: () => /** @type {object} */ (read({ isFinal: false, faulty: [] })),
    read(isFinal) {
      /** @type {Reading} */
      const reading = { isFinal, faulty: [] };
      const given = /** @type {object} */ (read(reading));
      reading.faulty[0]?.focus();
      if (reading.faulty.length > 0) throw new Error("Correct the marked fields first.");
      return given;
    },
  };
}

/** @type {(kind: Kind, value: unknown, place: Place) => Editor} */
function edit({ type, schema }, value, place) {
  /** @type {Record<Type, Edit>} */
  const editors = {
    const: () => ({ read: () => schema.const }),
    string: text,
    number,
    json,
    file,
    array: list,
    object: group,
  };
  return editors[type](schema, value, { ...place, depth: place.depth + 1 });
}

/** @type {Edit} */
function text({ format }, value = "", { name }) {
  const node = format
    ? element("input", { ariaLabel: name, value })
    : element("textarea", { ariaLabel: name, className: "text", rows: 1, value });
  // A text control normalizes line breaks, so its value is used only after the user edits it.
  node.addEventListener("input", () => (value = node.value));
  return { node, read: () => value };
}

/** @type {Edit} */
function number(_, value, { name }) {
  const node = element("input", {
    ariaLabel: name,
    value: JSON.stringify(value) ?? "",
    autocomplete: "off",
  });
  function read() {
    const written = node.value
      .trim()
      .replace(/^\+/, "")
      .replace(/^(-?)0+(?=\d)/, "$1")
      .replace(/^(-?)\./, "$10.");
    const parsed = /^[-\d]/.test(written) ? parseExactly(written) : undefined;
    if (parsed === undefined) throw new Error("Enter a number, such as 12 or 1.5.");
    return parsed;
  }
  return { node, read };
}

/** @type {Edit} */
function json(_, value, { name }) {
  const node = element("textarea", {
    ariaLabel: name,
    rows: 1,
    spellcheck: false,
    value: JSON.stringify(value, null, 2) ?? "",
  });
  return { node, read: () => parse(node.value) };
}

/** @type {Edit} */
function file(_, value, { name }) {
  const [picker, held] = [
    element("input", { type: "file", ariaLabel: name }),
    muted(value ? `Holds ${value.name ?? "a file"}.` : ""),
  ];
  let errorText = "Choose a file.";
  picker.addEventListener("input", () => {
    const [picked, reader] = [picker.files?.[0], new FileReader()];
    [value, held.textContent, errorText] = [
      undefined,
      "",
      picked ? "The file is still being read." : "Choose a file.",
    ];
    if (!picked) return;
    reader.addEventListener(
      "error",
      () => (errorText = `The file cannot be read: ${reader.error?.message}`),
    );
    reader.addEventListener("load", () => {
      const base64 = String(reader.result).split(";base64,")[1] ?? "";
      if (picker.files?.[0] === picked)
        value = { name: picked.name, type: picked.type || undefined, base64 };
    });
    reader.readAsDataURL(picked);
  });
  function read() {
    if (!value) throw new Error(errorText);
    return value;
  }
  return { node: element("div", {}, picker, held), read };
}

/**
 * Creates a list of rows that the user can add and remove.
 * @template {{node: HTMLElement}} Row
 * @param {string} label
 * @param {Row[]} initial
 * @param {((index: number) => Row) | false} make
 */
function rowsOf(label, initial, make) {
  /** @type {Set<Row>} */
  const rows = new Set();
  const adder = element(
    "button",
    { type: "button", ariaLabel: `Add to ${label}`, hidden: !make },
    "Add",
  );
  adder.addEventListener(
    "click",
    () => make && append(make(rows.size)).querySelector("input, textarea, select")?.focus(),
  );
  const node = element("div", { className: "rows" }, adder);
  /** @type {(row: Row) => {querySelector: (selector: string) => HTMLElement | null}} */
  function append(row) {
    const line = element(
      "div",
      { className: "item" },
      row.node,
      button("×", remove, { ariaLabel: `Remove from ${label}` }),
    );
    function remove() {
      rows.delete(row);
      line.remove();
      adder.focus();
    }
    rows.add(row);
    adder.before(line);
    return line;
  }
  for (const row of initial) append(row);
  return { node, rows };
}

/** @type {Edit} */
function list({ prefixItems = [], items = {} }, value = prefixItems.map(() => undefined), place) {
  /** @type {(item: unknown, index: number) => Required<Editor>} */
  const row = (item, index) =>
    field(prefixItems[index] ?? items, item, { ...place, name: `Item of ${place.name}` }, "item");
  const { node, rows } = rowsOf(place.name, value.map(row), (index) => row(undefined, index));
  return { node, read: (reading) => [...rows].map(({ read }) => read(reading)) };
}

/** @type {Edit} */
function group(
  { properties, required = [], order = required, patternProperties = {}, additionalProperties },
  value = {},
  place,
) {
  // A schema sorts its properties by name, but lists the required ones as the struct declares them.
  const listed = Object.keys(properties ?? {});
  const names = [...new Set([...order, ...listed])].filter((name) => listed.includes(name));
  const fields = names.map((name) =>
    field(
      properties[name],
      own(value, name),
      { ...place, name },
      required.includes(name) ? "required" : "optional",
    ),
  );

  const others = Object.values(patternProperties)[0] ?? additionalProperties ?? !properties;
  /** @type {(name: string, part?: unknown) => {node: HTMLElement, key: HTMLInputElement, read: Editor["read"]}} */
  function row(name, part) {
    const key = element("input", {
      ariaLabel: `Key in ${place.name}`,
      placeholder: "key",
      value: name,
    });
    const { node, read } = field(
      others || {},
      part,
      { ...place, name: `Value in ${place.name}` },
      "item",
    );
    return { node: element("div", { className: "pair" }, key, node), key, read };
  }
  const unnamed = Object.entries(value).filter(([name]) => !names.includes(name));
  const { node, rows } = rowsOf(
    place.name,
    unnamed.map(([name, part]) => row(name, part)),
    others && (() => row("")),
  );
  return {
    node: element(
      "div",
      { className: "fields", role: "group", ariaLabel: `Fields of ${place.name}` },
      ...fields.map((one) => one.node),
      (others || rows.size > 0) && node,
    ),
    read(reading) {
      const members = new Map(fields.map(({ read }, index) => [names[index], read(reading)]));
      for (const { key, read } of rows) {
        if (members.get(key.value) !== undefined)
          throw new Error(`The key \`${key.value}\` is there twice.`);
        members.set(key.value, read(reading));
      }
      return Object.fromEntries([...members].filter(([, part]) => part !== undefined));
    },
  };
}
