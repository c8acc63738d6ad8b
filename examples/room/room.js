import { registerWebMCP } from "/agent/runtime.js";
import { NoResponse, csrfHeader, request, session } from "/api.js";
import * as editor from "/editor.js";

/** @typedef {{name: string, canEdit: boolean, csrfToken: string}} User */

const query = new URLSearchParams(location.search);
const documentUrl = `/api/documents/${encodeURIComponent(query.get("slug") ?? "demo")}`;
const byId = (/** @type {string} */ id) => document.getElementById(id);

/** @type {ReturnType<typeof registerWebMCP> | undefined} */
let tools;
/** Whether the tools in the browser are those of the user who is logged in. */
let areToolsCurrent = false;
/** Whether the next load that succeeds ends the trouble that is shown. */
let isTroublePassing = false;
/** Loads and saves are numbered, so that a slow load cannot undo anything that came after it. */
let [lastNumber, sessionNumber, documentNumber] = [0, 0, 0];

/** @type {import("./editor.js").Put} */
async function put(revision) {
  const send = () => request("Not saved", "PUT", documentUrl, revision);
  // Saving the same text twice is harmless, so a lost response is simply asked for again.
  const stored = await send().catch((error) =>
    error instanceof NoResponse ? send() : Promise.reject(error),
  );
  lastNumber += 1;
  documentNumber = lastNumber;
  return stored;
}

/** @param {User} [user] */
async function registerTools(user) {
  // The previous user's tools go first, whether or not the new ones can be loaded.
  tools?.abort();
  tools = registerWebMCP({
    manifestUrl: `/agent/manifest.json${location.search}`,
    requestHeaders: csrfHeader,
    handlers: {
      async replace_content(replacement) {
        const { version } = await editor.replace(replacement, put);
        return `The document has been replaced and saved. Its version is now ${version}.`;
      },
    },
    // The user sees what an agent has done before the agent hears of it.
    afterCall: ({ tool }) => tool.annotations.readOnlyHint || load(),
  });
  areToolsCurrent = true;
  const { ready, signal } = tools;
  let offer;
  try {
    const { supported, tools: names } = await ready;
    offer = supported ? `Tools: ${names.join(", ") || "none"}.` : "This browser has no WebMCP.";
  } catch (error) {
    [areToolsCurrent, offer] = [false, error.message];
  }
  if (!signal.aborted)
    byId("status").textContent = `${user ? `Logged in as ${user.name}` : "Logged out"}. ${offer}`;
}

/** @param {User} [user] */
function showUser(user) {
  const canEdit = Boolean(user?.canEdit && query.get("mode") === "edit");
  editor.setUser(user?.name, canEdit);
  byId("commenting").hidden = byId("token-help").hidden = !canEdit;
  editor.setText(byId("token"), user?.csrfToken ?? "");
  const isNewSession = user?.csrfToken !== session.csrfToken;
  session.csrfToken = user?.csrfToken;
  if (isNewSession || !areToolsCurrent) registerTools(user);
}

/** @param {string[]} comments */
function showComments(comments) {
  // Replacing the list would clear the user's selection.
  const shown = [...byId("comments").children].map(({ textContent }) => textContent);
  if (JSON.stringify(shown) === JSON.stringify(comments)) return;
  const item = (/** @type {string} */ textContent) =>
    Object.assign(document.createElement("li"), { textContent });
  byId("comments").replaceChildren(...comments.map(item));
}

/** @type {(message: string, isPassing: boolean) => void} */
function showTrouble(message, isPassing) {
  [byId("trouble").textContent, isTroublePassing] = [message, isPassing];
}

/** Shows who is logged in, which another tab may have changed, and the document. */
async function load() {
  lastNumber += 1;
  const number = lastNumber;
  try {
    const user = await request("Not loaded", "GET", "/api/session").catch((error) => {
      if (error.cause !== 401) throw error;
    });
    if (number < sessionNumber) return;
    sessionNumber = number;
    showUser(user);
    const shared = user && (await request("Not loaded", "GET", documentUrl));
    if (number < documentNumber || user?.csrfToken !== session.csrfToken) return;
    documentNumber = number;
    if (shared) editor.receive(shared);
    showComments(shared?.comments ?? []);
    if (isTroublePassing) showTrouble("", false);
  } catch (error) {
    if (!byId("trouble").textContent) showTrouble(error.message, true);
  }
}

/** @type {(id: string, type: string, act: () => unknown) => void} */
function on(id, type, act) {
  let isBusy = false;
  byId(id).addEventListener(type, async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    showTrouble("", false);
    try {
      await act();
    } catch (error) {
      showTrouble(error.message, error instanceof NoResponse);
    }
    isBusy = false;
    await load();
  });
}

on("as-editor", "click", () =>
  request("Not logged in", "POST", "/api/session", { name: "editor" }),
);
on("as-reader", "click", () =>
  request("Not logged in", "POST", "/api/session", { name: "reader" }),
);
on("log-out", "click", () => request("Not logged out", "DELETE", "/api/session"));
on("save", "click", () => editor.store(put));
on("take-theirs", "click", editor.takeTheirs);
on("keep-mine", "click", () => {
  editor.keepMine();
  return editor.store(put);
});
on("commenting", "submit", async () => {
  const [comment, text] = [byId("comment"), byId("comment").value];
  await request("Not sent", "POST", `${documentUrl}/comments`, { text });
  if (comment.value.startsWith(text)) comment.value = comment.value.slice(text.length);
});

byId("console").search = location.search;
// Other people, and agents outside this page, change the document too.
setInterval(load, 2000);
await load();
