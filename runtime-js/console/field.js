// A form field for one value. It has a menu that selects the kind of value, and an editor for that
// kind.
/** @import { Kind, Schema } from "./kinds.js" */
import { element, messageOf } from "./dom.js";
import { kindOf, kindsOf, limitsOf } from "./kinds.js";

/**
 * @typedef {object} Reading
 * @property {boolean} isFinal Whether the form is being submitted, so a missing value is an error.
 * @property {HTMLElement[]} faulty The controls that have been marked as invalid.
 *
 * @typedef {object} Editor
 * @property {HTMLElement} [node]
 * @property {(reading: Reading) => unknown} read Returns the value, or throws if it is invalid.
 *
 * @typedef {object} Place
 * @property {Schema} root
 * @property {string} name
 * @property {number} depth
 * @property {(kind: Kind, value: unknown, place: Place) => Editor} edit
 */

/**
 * From this depth on, a required object is not expanded until the user selects it, because its
 * schema may be recursive.
 */
const OPENED_DEPTH = 4;
let ids = 0;

/** @type {(text: string) => string} */
function lineBreaksIn(text) {
  const lines = text.split("\n").length;
  if (lines === 1) return text && "Shift+Enter adds a line";
  return `${lines} lines${text.endsWith("\n") ? ", of which the last is empty" : ""}`;
}

/** @type {(kind: Kind | undefined, isChosen: boolean) => string} */
function placeholderOf(kind, isChosen) {
  if (kind?.type !== "string") return kind?.label ?? "";
  if (isChosen) return "empty text";
  return kind.schema.format ?? "text";
}

/**
 * @param {Schema} schema
 * @param {unknown} value
 * @param {Place} place
 * @param {"optional" | "required" | "item"} need An "item" of a list or map is never absent.
 * @returns {Required<Editor>}
 */
export function field(schema, value, place, need) {
  const { name } = place;
  const kinds = kindsOf(schema, place.root);
  const proper = kinds.filter(({ type, label }) => type !== "json" && label !== "null");
  // This kind's editor is shown even while the value is absent. Using the editor selects the kind.
  const ready = proper.find(
    ({ type }) => type === "file" || (proper.length === 1 && ["string", "number"].includes(type)),
  );
  const offered = need === "item" ? kinds : [undefined, ...kinds];
  const labels = offered.map((kind) => kind?.label ?? (need === "required" ? "missing" : "absent"));
  const select = element(
    "select",
    { ariaLabel: ready ? `Kind of ${name}` : name },
    ...labels.map((label) => element("option", {}, label)),
  );
  const [slot, body] = [
    element("div", { className: "slot" }),
    element("div", { className: "parts" }),
  ];
  const [notes, help, fault] = ["muted", "muted help", "fault"].map((className) =>
    element("p", { className, id: `note-${(ids += 1)}` }),
  );

  const mayNeverEnd =
    place.depth >= OPENED_DEPTH && (proper[0]?.type === "object" || proper[0]?.schema.prefixItems);
  const isObvious =
    need === "item" || (need === "required" && proper.length === 1 && !ready && !mayNeverEnd);
  const first =
    value === undefined ? (isObvious ? (proper[0] ?? kinds[0]) : undefined) : kindOf(kinds, value);
  /** @type {Map<Kind, Editor>} Cached, so that switching between kinds loses no input. */
  const editors = new Map();
  const editorOf = (/** @type {Kind} */ kind) => {
    const editor = editors.get(kind) ?? place.edit(kind, kind === first ? value : undefined, place);
    editors.set(kind, editor);
    return editor;
  };
  const chosen = () => offered[select.selectedIndex];
  const typed = () =>
    /** @type {HTMLInputElement | null} */ (slot.querySelector("input, textarea"));

  function show() {
    const kind = chosen() ?? ready;
    const { node } = kind ? editorOf(kind) : {};
    const [home, other] =
      kind?.type === "array" || kind?.type === "object" ? [body, slot] : [slot, body];
    if (!node || !home.contains(node)) home.replaceChildren(...(node ? [node] : []));
    other.replaceChildren();
    slot.classList.toggle("unused", !chosen());
    const shown = (kind ?? (proper.length === 1 ? proper[0] : undefined))?.schema ?? {};
    const usual = schema.default === undefined ? shown.default : schema.default;
    const facts = [
      need === "required" && need,
      (schema.deprecated || shown.deprecated) && "deprecated",
      ...limitsOf(shown),
      kind?.type === "string" && !shown.format && lineBreaksIn(typed()?.value ?? ""),
    ];
    notes.textContent = [...facts, usual !== undefined && `default ${JSON.stringify(usual)}`]
      .filter(Boolean)
      .join(" · ");
    help.textContent = [...new Set([schema.description, shown.description])]
      .filter(Boolean)
      .join("\n");
    typed()?.setAttribute("placeholder", placeholderOf(kind, Boolean(chosen())));
    for (const control of [select, typed()])
      control?.setAttribute("aria-describedby", `${notes.id} ${help.id} ${fault.id}`);
    mark("");
  }

  /** @type {(text: string, reading?: Reading) => undefined} */
  function mark(text, reading) {
    const control = typed() ?? select;
    [fault.textContent, control.ariaInvalid] = [text, String(text !== "")];
    reading?.faulty.push(control);
  }

  select.selectedIndex = offered.indexOf(first);
  select.addEventListener("change", show);
  slot.addEventListener("input", () => {
    const kind = chosen() ?? ready;
    select.selectedIndex = offered.indexOf(
      kind === ready && need !== "item" && typed()?.value === "" ? undefined : kind,
    );
    show();
  });
  show();

  const head = element(
    "div",
    { className: "head" },
    need !== "item" && element("code", {}, name),
    notes,
  );
  return {
    node: element(
      "div",
      { className: "field" },
      head,
      help,
      element("div", { className: "row" }, slot, select),
      fault,
      body,
    ),
    read(reading) {
      const kind = chosen();
      mark("");
      if (!kind)
        return need === "required" && reading.isFinal
          ? mark("This is required.", reading)
          : undefined;
      try {
        return editorOf(kind).read(reading);
      } catch (error) {
        return mark(messageOf(error), reading);
      }
    },
  };
}
