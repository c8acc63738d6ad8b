// The panel that describes one entry and lets the user call it. A panel keeps its state when the
// user switches to another entry, and when the list is reloaded.
/** @import { Entry } from "./entries.js" */
import { makeCall } from "./call.js";
import { button, element, folded, messageOf } from "./dom.js";
import { schemaForm } from "./form.js";
import { hasParts, jsonView, own, parse } from "./json.js";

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
  /** @type {Map<HTMLElement, AbortController>} The calls that are running, by their views. */
  #running = new Map();
  #json = element("textarea", {
    hidden: true,
    rows: 8,
    spellcheck: false,
    ariaLabel: "Arguments as JSON",
  });
  #raw = element("input", { type: "checkbox" });
  #caller = element("select", {});
  #run = button("Run", () => this.#submit(), { className: "primary" });
  #cancel = button("Cancel", () => this.#running.forEach((call) => call.abort()), { hidden: true });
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
    this.#form = schemaForm(entry.inputSchema, {}, entry.inputOrder);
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
    // A browser would submit the form on Enter in any control, even in a checkbox.
    this.#runner.addEventListener("submit", (event) => event.preventDefault());
    this.#runner.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      const isInTextField = /** @type {Element} */ (event.target).matches(
        "input:not([type]), .text",
      );
      const isRunKey = event.ctrlKey || event.metaKey || (isInTextField && !event.shiftKey);
      // A fast call has finished before a held key repeats, so it would run again.
      if (isRunKey || (event.repeat && event.target === this.#run)) event.preventDefault();
      if (isRunKey && !event.repeat) this.#submit();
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
    if (hasChanged && !this.#raw.checked) {
      const values = Object.entries(this.#form.readValid());
      this.#write(
        Object.fromEntries(values.filter(([name]) => own(entry.inputSchema.properties, name))),
      );
    }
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
        entry.scope && element("li", {}, `scope: ${entry.scope}`),
      ),
      this.#runner,
      folded("Input schema", () => jsonView(entry.inputSchema)),
    );
  }

  #submit() {
    if (this.#running.size > 0) return;
    this.#output.replaceChildren();
    this.#attempt(() => this.#call(this.#read(true), this.#caller.value));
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
    const form = schemaForm(this.#entry.inputSchema, input, this.#entry.inputOrder);
    this.#form.node.replaceWith(form.node);
    [this.#form, this.#json.value] = [form, JSON.stringify(input, null, 2)];
    [this.#raw.checked, this.#json.hidden, form.node.hidden] = [isRaw, !isRaw, isRaw];
  }

  /** @type {(input: object, caller: string) => Promise<void>} */
  async #call(input, caller) {
    this.#output.replaceChildren(...this.#running.keys());
    if (!this.#entry.ways[caller]) throw new Error(`This is no longer offered to the ${caller}.`);
    /** @type {(text: string, act: () => unknown) => Node} */
    const action = (text, act) =>
      button(text, () => {
        this.#reveal();
        this.#attempt(act);
      });
    const restore = () => {
      this.#write(input);
      if (this.#entry.ways[caller]) this.#caller.value = caller;
    };
    const repeat = () => {
      restore();
      return this.#call(input, caller);
    };
    const actions = () => [action("Repeat", repeat), action("Edit", restore)];
    const [view, controller] = [element("div", { className: "call" }), new AbortController()];
    this.#output.prepend(view);
    this.#running.set(view, controller);
    const calling = makeCall(
      { entry: this.#entry, caller, input },
      view,
      controller.signal,
      actions,
    );
    this.#showRunning();
    await calling.finally(() => {
      this.#running.delete(view);
      this.#showRunning();
    });
  }

  #showRunning() {
    const isRunning = this.#running.size > 0;
    if (!isRunning && document.activeElement === this.#cancel) this.#run.focus();
    [this.#cancel.hidden, this.#run.ariaDisabled] = [!isRunning, String(isRunning)];
    this.#output.scrollIntoView({ block: "nearest" });
  }
}
