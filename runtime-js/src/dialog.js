// A modal dialog for a question. Its styles are set as properties, which every Content Security Policy allows.
/** @import { Answer, Question } from "./types.js" */

/** For this long a new dialog ignores clicks on its buttons, since they were meant for something else. */
const CLICK_DELAY_MS = 500;

/** Dialogs come one at a time. */
let queue = Promise.resolve();

/** @type {(question: Question) => Promise<Answer>} */
export function showDialog(question) {
  const answer = queue.then(() => show(question));
  queue = answer.then(
    () => {},
    () => {},
  );
  return answer;
}

/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: object, css?: string, ...children: (Node | string)[]) => HTMLElementTagNameMap[Tag]} */
function make(tag, properties, css = "", ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.style.cssText = css;
  made.append(...children);
  return made;
}

/** @type {(question: Question) => Promise<Answer>} */
async function show({
  message,
  requestedSchema: { properties = {}, required = [] } = {},
  url,
  tool,
  signal,
}) {
  if (signal.aborted) return { action: "cancel" };
  const fields = Object.entries(properties).map(([name, schema]) =>
    field(name, schema, required.includes(name)),
  );
  const text = make(
    "p",
    { id: "webmcp-question" },
    "white-space: pre-wrap; overflow-wrap: anywhere; margin-top: 0",
    message,
  );
  const link =
    url === undefined
      ? []
      : [
          make(
            "p",
            {},
            "overflow-wrap: anywhere",
            make("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "", url),
          ),
        ];
  // With nothing to fill in, a stray Enter must not be a yes.
  const no = make(
    "button",
    { type: "button", autofocus: fields.length + link.length === 0 },
    "",
    "Decline",
  );
  const yes = make(
    "button",
    { value: "accept" },
    "",
    url === undefined ? (fields.length > 0 ? "Send" : "Allow") : "Continue",
  );
  const buttons = make(
    "div",
    {},
    "display: flex; gap: 0.5em; justify-content: end; margin-top: 1em",
    no,
    yes,
  );
  const form = make(
    "form",
    { method: "dialog" },
    "",
    text,
    ...link,
    ...fields.map(({ node }) => node),
    buttons,
  );
  const dialog = make(
    "dialog",
    { className: "webmcp-dialog", ariaLabel: `A question from ${tool.title ?? tool.name}` },
    "max-width: min(32em, 85vw); padding: 1.25em; border: 1px solid #8886; border-radius: 10px; box-shadow: 0 8px 32px #0005",
    form,
  );
  dialog.setAttribute("aria-describedby", text.id);
  no.addEventListener("click", () => dialog.close("decline"));
  ignoreStrayInput(dialog);
  const cancel = () => dialog.close();
  signal.addEventListener("abort", cancel);
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed));
  signal.removeEventListener("abort", cancel);
  dialog.remove();
  if (dialog.returnValue !== "accept") return { action: dialog.returnValue ? "decline" : "cancel" };
  return {
    action: "accept",
    content: Object.fromEntries(fields.map(({ name, read }) => [name, read()])),
  };
}

/**
 * Keeps a double click, or a key that is held down, from answering the next question unread.
 * @type {(dialog: HTMLDialogElement) => void}
 */
function ignoreStrayInput(dialog) {
  const buttons = dialog.querySelectorAll("button");
  /** @type {(value: string | null) => void} */
  const setDisabled = (value) => buttons.forEach((button) => (button.ariaDisabled = value));
  setDisabled("true");
  setTimeout(() => setDisabled(null), CLICK_DELAY_MS);
  /** @type {(event: Event) => void} */
  const ignore = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const button of buttons) {
    // `detail` counts the clicks in a row, and is 0 for the keyboard.
    button.addEventListener(
      "click",
      (event) => (event.detail > 1 || (event.detail === 1 && button.ariaDisabled)) && ignore(event),
      true,
    );
  }
  dialog.addEventListener(
    "keydown",
    (event) => event.repeat && event.key === "Enter" && ignore(event),
    true,
  );
}

/** @type {(name: string, schema: Record<string, any>, required: boolean) => {name: string, node: HTMLElement, read: () => unknown}} */
function field(name, schema, required) {
  const { type, format, title = name, description, default: initial } = schema;
  /** @type {string[] | undefined} */
  const options = (schema.items ?? schema).enum;
  /** @type {(control: HTMLElement, read: () => unknown) => ReturnType<typeof field>} */
  const labelled = (control, read) => {
    const help = description
      ? [make("small", {}, "display: block; white-space: pre-wrap", description)]
      : [];
    return {
      name,
      read,
      node: make(
        "label",
        {},
        "display: grid; gap: 0.2em; margin-top: 0.8em",
        required && type !== "boolean" ? `${title} (required)` : title,
        control,
        ...help,
      ),
    };
  };
  if (type === "boolean") {
    const box = make(
      "input",
      { type: "checkbox", checked: initial === true },
      "justify-self: start",
    );
    return labelled(box, () => box.checked);
  }
  if (options) {
    const multiple = type === "array";
    const choices = (multiple ? options : ["", ...options]).map((value) =>
      make("option", { value, selected: [initial].flat().includes(value) }, "", value),
    );
    const select = make("select", { multiple, required: required && !multiple }, "", ...choices);
    return labelled(select, () => {
      if (!multiple) return select.value || undefined;
      const chosen = [...select.selectedOptions].map(({ value }) => value);
      // An empty list is an answer only if one is needed, or if the user has cleared the default.
      return chosen.length > 0 || required || initial ? chosen : undefined;
    });
  }
  const kinds = /** @type {Record<string, string>} */ ({
    email: "email",
    uri: "url",
    date: "date",
    "date-time": "datetime-local",
  });
  const input = make("input", {
    type: type === "string" ? (kinds[format] ?? "text") : "number",
    required,
    value: initial ?? "",
  });
  const bounds = {
    min: schema.minimum,
    max: schema.maximum,
    minlength: schema.minLength,
    maxlength: schema.maxLength,
    step: type === "number" ? "any" : undefined,
  };
  for (const [attribute, bound] of Object.entries(bounds))
    if (bound !== undefined) input.setAttribute(attribute, bound);
  const read = () =>
    type !== "string"
      ? input.valueAsNumber
      : format === "date-time"
        ? new Date(input.value).toISOString()
        : input.value;
  return labelled(input, () => (input.value === "" ? undefined : read()));
}
