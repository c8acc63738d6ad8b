// The text box. Whatever arrives from the server, it never replaces text that the user has not saved.

/** @typedef {{content: string, version: number}} Saved */

const [content, save, saved, conflict, theirs] = [
  "content",
  "save",
  "saved",
  "conflict",
  "theirs",
].map((id) => document.getElementById(id));

/** @type {Saved | undefined} What the text in the box was made from. */
let base;
/** @type {Saved | undefined} The newest that the server is known to have. */
let newest;
let [mayEdit, isSaving] = [false, false];

/** A text box turns every line break into a line feed. */
const isChanged = () =>
  base !== undefined && content.value !== base.content.replaceAll(/\r\n?/g, "\n");

function draw() {
  // Until a document has been loaded, there is nothing that may be saved over it.
  content.readOnly = !(mayEdit && base);
  conflict.hidden = isSaving || base?.version === newest?.version;
  save.disabled = content.readOnly || isSaving || !conflict.hidden;
  saved.textContent = isSaving ? "Saving…" : isChanged() ? "Not saved yet." : "";
  theirs.textContent = newest?.content ?? "";
}

/** @param {boolean} isAllowed */
export function allow(isAllowed) {
  mayEdit = isAllowed;
  draw();
}

/** @param {Saved} [arrived] Without one, the user may no longer see the document. */
export function receive(arrived) {
  if (!arrived || !newest || arrived.version > newest.version) newest = arrived;
  if (isSaving || isChanged()) newest ??= base;
  else if (base?.version !== newest?.version) takeTheirs();
  draw();
}

export function takeTheirs() {
  base = newest;
  content.value = base?.content ?? "";
  draw();
}

export function keepMine() {
  base = newest;
}

/**
 * Saves what is in the box. Text that is typed meanwhile stays there, unsaved.
 * @param {(revision: {text: string, version: number}) => Promise<Saved>} put
 */
export async function store(put) {
  isSaving = true;
  draw();
  try {
    base = await put({ text: content.value, version: base.version });
  } finally {
    isSaving = false;
    receive(base);
  }
}

/**
 * Puts an agent's text in the box, where the user sees it at once, and saves it.
 * @type {(text: unknown, put: Parameters<typeof store>[0]) => Promise<void>}
 */
export async function replace(text, put) {
  if (typeof text !== "string") throw new Error("`content` must be a string.");
  // The tool may have been listed before the user's rights changed.
  if (content.readOnly) throw new Error("This page is read-only now.");
  if (isSaving || isChanged())
    throw new Error("The user has text that is not saved yet. Ask them to save it first.");
  content.value = text;
  content.animate({ outline: ["3px solid Highlight", "3px solid transparent"] }, 1500);
  const written = content.value;
  await store(put).catch((error) => {
    if (content.value === written) takeTheirs();
    throw error;
  });
}

content.addEventListener("input", draw);
addEventListener("beforeunload", (event) => isChanged() && event.preventDefault());
