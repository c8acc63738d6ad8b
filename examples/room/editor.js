// The text box. Whatever arrives from the server, it never replaces text that the user has not saved.
import { NoResponse } from "/api.js";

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
/** @type {string | undefined} The text of the user's last save, until the server has confirmed or refused it. */
let unconfirmed;
/** @type {string | undefined} The name of the user whose text is in the box. */
let owner;
/** @type {Map<string, {text: string, base: Saved}>} The unsaved texts of users who have logged out. */
const drafts = new Map();
let [mayEdit, isSaving] = [false, false];

/** A text box turns every line break into a line feed. */
const isInBox = (/** @type {Saved} */ { content: text }) =>
  content.value === text.replaceAll(/\r\n?/g, "\n");
const isChanged = () => base !== undefined && !isInBox(base);

/**
 * Changes an element only if its text differs, because a change clears the user's selection.
 * @type {(element: HTMLElement, text: string) => void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function state() {
  if (isSaving) return "Saving…";
  if (isChanged()) return "Not saved yet.";
  if (drafts.size === 0) return "";
  if (!owner) return "Log in again to get your unsaved text back.";
  return `Log in as ${[...drafts.keys()].join(" or ")} again to get the unsaved text back.`;
}

function draw() {
  // Until a document has been loaded, there is nothing that may be saved over it.
  content.readOnly = !(mayEdit && base);
  conflict.hidden = isSaving || !newest || base?.version === newest.version;
  save.disabled = content.readOnly || isSaving || !conflict.hidden;
  setText(theirs, newest?.content ?? "");
  setText(saved, state());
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
    unconfirmed = undefined;
    [owner, base, newest, content.value] = [name, draft?.base, undefined, draft?.text ?? ""];
  }
  draw();
}

/** @param {Saved} arrived */
export function receive(arrived) {
  newest = arrived;
  if (isInBox(arrived) || arrived.content === unconfirmed)
    [base, unconfirmed] = [arrived, undefined];
  else if (!isSaving && !isChanged()) takeTheirs();
  draw();
}

export function takeTheirs() {
  const { selectionStart, selectionEnd } = content;
  [base, unconfirmed, content.value] = [newest, undefined, newest?.content ?? ""];
  content.setSelectionRange(selectionStart, selectionEnd);
  draw();
}

export function keepMine() {
  base = newest;
}

/**
 * Saves what is in the box. Text that is typed meanwhile stays there, unsaved.
 * @type {(put: Put) => Promise<void>}
 */
export async function store(put) {
  const saver = owner;
  isSaving = true;
  unconfirmed = content.value;
  draw();
  try {
    const stored = await put({ text: content.value, version: base.version });
    if (owner === saver) [base, newest, unconfirmed] = [stored, stored, undefined];
  } catch (error) {
    if (!(error instanceof NoResponse)) unconfirmed = undefined;
    throw error;
  } finally {
    isSaving = false;
    draw();
  }
}

/**
 * Saves an agent's text, which reaches the box only once it is saved, like anybody else's. The server refuses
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
  const saver = owner;
  const stored = await put({ text, version: Number(version) }).catch((error) => {
    throw new Error(`${error.message} Read the document again before you retry.`, { cause: error });
  });
  if (owner === saver) receive(stored);
  content.animate({ outline: ["3px solid Highlight", "3px solid transparent"] }, 1500);
  return stored;
}

content.addEventListener("input", draw);
addEventListener(
  "beforeunload",
  (event) => (isChanged() || drafts.size > 0) && event.preventDefault(),
);
