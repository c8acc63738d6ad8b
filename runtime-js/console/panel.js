// The panel that describes one entry and lets the user call it. A panel keeps its state when the
// user switches to another entry, and when the list is reloaded.
/** @import { Entry } from "./entries.js" */
import { makeCall } from "./call.js";
import { button, element, folded, messageOf } from "./dom.js";
import { schemaForm } from "./form.js";
import { hasParts, jsonView, parse } from "./json.js";

const HINTS = {
  readOnlyHint: "read-only",
  destructiveHint: "destructive",
  idempotentHint: "idempotent",
  openWorldHint: "open world",
  consequentialHint: "consequential",
  untrustedContentHint: "untrusted content",
};

/** @param {Entry} entry */
export function badge({ badge: text, annotations }) {
  const tone = annotations.destructiveHint
    ? "destroys"
    : annotations.readOnlyHint
      ? "reads"
      : "writes";
  return element("span", { className: `badge ${tone}` }, text);
}

export class ToolPanel {
  node = element("div", { className: "bench" });
  #entry;
  #form;
  #reveal;
  /** @type {AbortController | undefined} */
  #running;
  #json = element("textarea", {
    hidden: true,
    rows: 8,
    spellcheck: false,
    ariaLabel: "Arguments as JSON",
  });
  #raw = element("input", { type: "checkbox" });
  #caller = element("select", {});
  #run = element("button", { className: "primary" }, "Run");
  #cancel = button("Cancel", () => this.#running?.abort(), { hidden: true });
  #fault = element("p", { className: "fault", role: "status" });
  #output = element("output", {});
  #runner;

  /**
   * @param {Entry} entry
   * @param {() => void} reveal Brings this panel to the front.
   */
  constructor(entry, reveal) {
    this.#entry = entry;
    this.#reveal = reveal;
    this.#form = schemaForm(entry.inputSchema, {});
    const options = [
      element("label", {}, "Call as ", this.#caller),
      element("label", {}, this.#raw, " Raw JSON"),
    ];
    const actions = element("div", { className: "actions" }, this.#run, this.#cancel, ...options);
    this.#runner = element(
      "form",
      { ariaLabel: "Try it" },
      this.#form.node,
      this.#json,
      actions,
      this.#fault,
      this.#output,
    );
    this.#runner.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#attempt(() => this.#call(this.#read(true), this.#caller.value));
    });
    // Ignore the second click of a double click, and the repeats of a held key. A fast call has
    // finished by then, so it would run again.
    this.#run.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
    this.#runner.addEventListener("keydown", (event) => {
      const isShortcut = event.ctrlKey || event.metaKey;
      if (event.key !== "Enter" || (event.target instanceof HTMLTextAreaElement && !isShortcut))
        return;
      if (event.repeat || isShortcut) event.preventDefault();
      if (!event.repeat && isShortcut) this.#runner.requestSubmit();
    });
    this.#raw.addEventListener("change", () => {
      // Undo the toggle. `#write` applies it again if the values can be converted.
      const isRaw = this.#raw.checked;
      this.#raw.checked = !isRaw;
      this.#attempt(() => this.#write(this.#read(false), isRaw));
    });
    this.update(entry);
  }

  /** @param {Entry} entry */
  update(entry) {
    const hasChanged =
      JSON.stringify(entry.inputSchema) !== JSON.stringify(this.#entry.inputSchema);
    this.#entry = entry;
    if (hasChanged) this.#attempt(() => this.#write(this.#read(false)));
    const chosen = this.#caller.value;
    this.#caller.replaceChildren(
      ...Object.keys(entry.ways).map((caller) =>
        element("option", { selected: caller === chosen }, caller),
      ),
    );
    const hints = Object.entries(HINTS).filter(([key]) => entry.annotations[key]);
    this.node.replaceChildren(
      element("h2", { tabIndex: -1 }, entry.name),
      element("p", { className: "route" }, badge(entry), element("code", {}, entry.where)),
      element("p", { className: "description" }, entry.description),
      element(
        "ul",
        { className: "hints", ariaLabel: "Hints" },
        ...hints.map(([, label]) => element("li", {}, label)),
      ),
      this.#runner,
      folded("Input schema", () => jsonView(entry.inputSchema)),
    );
  }

  /** @param {() => unknown} act */
  async #attempt(act) {
    this.#fault.textContent = "";
    try {
      await act();
    } catch (error) {
      this.#fault.textContent = messageOf(error);
    }
  }

  /** @type {(isFinal: boolean) => object} */
  #read(isFinal) {
    const input = this.#raw.checked
      ? parse(this.#json.value.trim() || "{}")
      : this.#form.read(isFinal);
    if (!hasParts(input) || Array.isArray(input))
      throw new Error("The arguments must be an object.");
    return input;
  }

  /** @type {(input: object, isRaw?: boolean) => void} */
  #write(input, isRaw = this.#raw.checked) {
    const form = schemaForm(this.#entry.inputSchema, input);
    this.#form.node.replaceWith(form.node);
    [this.#form, this.#json.value] = [form, JSON.stringify(input, null, 2)];
    [this.#raw.checked, this.#json.hidden, form.node.hidden] = [isRaw, !isRaw, isRaw];
  }

  /** @type {(input: object, caller: string) => Promise<void>} */
  async #call(input, caller) {
    if (this.#running) return;
    if (!this.#entry.ways[caller]) throw new Error(`This is no longer offered to the ${caller}.`);
    /** @type {(text: string, act: () => unknown) => Node} */
    const action = (text, act) =>
      button(text, () => {
        this.#reveal();
        this.#attempt(act);
      });
    const actions = () => [
      action("Repeat", () => this.#call(input, caller)),
      action("Edit", () => this.#write(input)),
    ];
    const calling = makeCall(
      { entry: this.#entry, caller, input },
      this.#output,
      this.#setRunning(new AbortController()).signal,
      actions,
    );
    this.#output.scrollIntoView({ block: "nearest" });
    await calling.finally(() => this.#setRunning(undefined));
    this.#output.scrollIntoView({ block: "nearest" });
  }

  /** @type {<T extends AbortController | undefined>(running: T) => T} */
  #setRunning(running) {
    if (document.activeElement === this.#cancel) this.#run.focus();
    [this.#running, this.#cancel.hidden, this.#run.ariaDisabled] = [
      running,
      !running,
      String(Boolean(running)),
    ];
    return running;
  }
}
