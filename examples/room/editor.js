// The text box. Whatever arrives from the server, it never replaces text that the user has not saved.

/**
 * @typedef {{content: string, version: number}} Saved
 * @typedef {(revision: {text: string, version: number}) => Promise<Saved>} Put
 */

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
/** @type {Set<string>} The texts of the user's saves that may have arrived although they failed. */
const unconfirmed = new Set();
/** @type {string | undefined} The name of the user whose text is in the box. */
let owner;
/** @type {Map<string, {text: string, base: Saved}>} The unsaved texts of users who have logged out. */
const drafts = new Map();
let [mayEdit, isSaving] = [false, false];

/** A text box turns every line break into a line feed. */
const isInBox = (/** @type {Saved} */ { content: text }) =>
  content.value === text.replaceAll(/\r\n?/g, "\n");
const isChanged = () => base !== undefined && !isInBox(base);

function draw() {
  // Until a document has been loaded, there is nothing that may be saved over it.
  content.readOnly = !(mayEdit && base);
  conflict.hidden = isSaving || !newest || base?.version === newest.version;
  save.disabled = content.readOnly || isSaving || !conflict.hidden;
  theirs.textContent = newest?.content ?? "";
  if (isSaving) saved.textContent = "Saving…";
  else if (isChanged()) saved.textContent = "Not saved yet.";
  else if (!owner && drafts.size > 0)
    saved.textContent = "Log in again to get your unsaved text back.";
  else saved.textContent = "";
}

/**
 * Gives the box to a user, or to nobody. The previous user's unsaved text waits for their next login.
 * @type {(name: string | undefined, isAllowed: boolean) => void}
 */
export function setUser(name, isAllowed) {
  mayEdit = isAllowed;
  if (name !== owner) {
    if (isChanged()) drafts.set(owner, { text: content.value, base });
    const draft = drafts.get(name);
    drafts.delete(name);
    [owner, base, newest, content.value] = [name, draft?.base, undefined, draft?.text ?? ""];
  }
  draw();
}

/** @param {Saved} arrived */
export function receive(arrived) {
  newest = arrived;
  if (isInBox(arrived) || unconfirmed.has(arrived.content)) base = arrived;
  unconfirmed.delete(arrived.content);
  if (!isSaving && !isChanged() && !isInBox(arrived)) takeTheirs();
  draw();
}

export function takeTheirs() {
  unconfirmed.clear();
  base = newest;
  content.value = base?.content ?? "";
  draw();
}

export function keepMine() {
  base = newest;
}

/**
 * Saves what is in the box. Text that is typed meanwhile stays there, unsaved.
 * @type {(put: Put) => Promise<Saved>}
 */
export async function store(put) {
  const saver = owner;
  isSaving = true;
  unconfirmed.add(content.value);
  draw();
  try {
    const stored = await put({ text: content.value, version: base.version });
    if (owner === saver) receive(stored);
    return stored;
  } finally {
    isSaving = false;
    draw();
  }
}

/**
 * Puts an agent's text in the box, where the user sees it at once, and saves it. The server refuses
 * it if the document is no longer the version that the agent has read.
 * @type {(replacement: {content: unknown, version: unknown}, put: Put) => Promise<Saved>}
 */
export async function replace({ content: text, version }, put) {
  if (typeof text !== "string") throw new Error("`content` must be a string.");
  // The tool may have been listed before the user's rights changed.
  if (content.readOnly) throw new Error("This page is read-only now.");
  if (isSaving || isChanged())
    throw new Error("The user has text that is not saved yet. Ask them to save it first.");
  if (!/^\d+$/.test(version)) throw new Error("`version` must be the one from read_document.");
  // If the user types on before the refusal arrives, their text must conflict too.
  base = { ...base, version: Number(version) };
  content.value = text;
  content.animate({ outline: ["3px solid Highlight", "3px solid transparent"] }, 1500);
  const written = content.value;
  try {
    return await store(put);
  } catch (error) {
    if (content.value === written) takeTheirs();
    throw new Error(`${error.message} Read the document again before you retry.`, { cause: error });
  }
}

content.addEventListener("input", draw);
addEventListener(
  "beforeunload",
  (event) => (isChanged() || drafts.size > 0) && event.preventDefault(),
);
