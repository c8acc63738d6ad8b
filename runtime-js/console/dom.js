// Helpers that create DOM elements.

/**
 * Creates an element. Strings become text nodes, so nothing from a manifest is ever parsed as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean>} properties
 * @param {...(Node | string | false | undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(text: string, act: () => unknown, properties?: Record<string, string | boolean>) => HTMLButtonElement} */
export function button(text, act, properties = {}) {
  const made = element("button", { type: "button", ...properties }, text);
  // Ignore the second click of a double click, so that the action runs only once.
  made.addEventListener("click", (event) => event.detail < 2 && act());
  return made;
}

/** @type {(text: string) => HTMLElement} */
export const muted = (text) => element("p", { className: "muted help" }, text);

/**
 * Creates a collapsed section whose content is rendered when it is first opened.
 * @type {(summary: Node | string, content: () => Node) => HTMLDetailsElement}
 */
export function folded(summary, content) {
  const details = element("details", {}, element("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  return details;
}

/** @type {(label: string, text: () => string | Promise<string>) => HTMLButtonElement} */
export function copyButton(label, text) {
  const shown = element("pre", { tabIndex: 0, className: "uncopied" });
  const made = button(label, copy, { ariaLive: "polite" });
  async function copy() {
    shown.textContent = "";
    shown.remove();
    try {
      shown.textContent = await text();
    } catch (error) {
      // Otherwise the user would paste the command that they copied before.
      shown.textContent = `Nothing was copied. ${messageOf(error)}`;
      made.after(shown);
      return navigator.clipboard?.writeText("").catch(() => {});
    }
    try {
      await navigator.clipboard.writeText(shown.textContent);
      made.textContent = "Copied";
      setTimeout(() => (made.textContent = label), 1500);
    } catch {
      // The clipboard API is unavailable over plain HTTP, so show the text and select it for the
      // user to copy.
      made.after(shown);
      getSelection()?.selectAllChildren(shown);
    }
  }
  return made;
}

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
