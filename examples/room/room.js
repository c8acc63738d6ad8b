import { registerWebMCP } from "/agent/runtime.js";
import * as editor from "/editor.js";

const query = new URLSearchParams(location.search);
const documentUrl = `/api/documents/${encodeURIComponent(query.get("slug") ?? "")}`;
const [status, trouble, comments, commenting, comment] = [
  "status",
  "trouble",
  "comments",
  "commenting",
  "comment",
].map((id) => document.getElementById(id));

const CAUSES = {
  401: "you are logged out; log in again",
  403: "you may not do this, or have logged in anew in another tab",
  404: "there is no such document",
  409: "someone else has changed the document",
};

/** @type {{name: string, canEdit: boolean, csrfToken: string} | undefined} */
let user;
let hasLoadFailed = false;

/** @type {() => Record<string, string>} */
const csrf = () => (user ? { "X-CSRF-Token": user.csrfToken } : {});

/** @type {(method: string, url: string, body?: object) => Promise<Response>} */
const send = (method, url, body) =>
  fetch(url, {
    method,
    headers: { "Content-Type": "application/json", ...csrf() },
    body: JSON.stringify(body),
  });

/** @type {(failure: string, ...request: Parameters<typeof send>) => Promise<any>} */
async function demand(failure, ...request) {
  const response = await send(...request).catch(() => {});
  if (response?.ok) return response.status === 204 ? undefined : response.json();
  throw new Error(
    `${failure}: ${response ? (CAUSES[response.status] ?? `HTTP ${response.status}`) : "the server cannot be reached"}.`,
  );
}

/** @param {object} revision */
const put = (revision) => demand("Not saved", "PUT", documentUrl, revision);

const tools = registerWebMCP({
  manifestUrl: `/agent/manifest.json${location.search}`,
  requestHeaders: csrf,
  handlers: {
    replace_content: ({ content }) =>
      editor.replace(content, put).then(() => "The document has been replaced and saved."),
  },
  // The user sees what an agent has done before the agent hears of it.
  afterCall: ({ tool }) => tool.annotations.readOnlyHint || load(),
});

/** Shows who is logged in, which another tab may have changed, and the document. */
async function load() {
  try {
    const session = await send("GET", "/api/session");
    if (!session.ok && session.status !== 401)
      throw new Error(`Not loaded: HTTP ${session.status}.`);
    const previous = user;
    user = session.ok ? await session.json() : undefined;
    const canEdit = Boolean(user?.canEdit && query.get("mode") === "edit");
    editor.allow(canEdit);
    commenting.hidden = !canEdit;
    if (!status.textContent || user?.csrfToken !== previous?.csrfToken) await showTools();

    const shared = user && (await demand("Not loaded", "GET", documentUrl));
    editor.receive(shared);
    comments.replaceChildren(
      ...(shared?.comments ?? []).map((text) =>
        Object.assign(document.createElement("li"), { textContent: text }),
      ),
    );
    if (hasLoadFailed) trouble.textContent = "";
    hasLoadFailed = false;
  } catch (error) {
    hasLoadFailed ||= !trouble.textContent;
    if (hasLoadFailed)
      trouble.textContent =
        error instanceof TypeError ? "Not loaded: the server cannot be reached." : error.message;
  }
}

async function showTools() {
  const offer = await tools.refresh().then(
    (registered) =>
      registered.supported
        ? `Tools: ${registered.tools.join(", ") || "none"}.`
        : "This browser has no WebMCP.",
    (error) => error.message,
  );
  status.textContent = `${user ? `Logged in as ${user.name}` : "Logged out"}. ${offer}`;
}

/** @type {(id: string, type: string, act: () => unknown) => void} */
function on(id, type, act) {
  let isBusy = false;
  document.getElementById(id).addEventListener(type, async (event) => {
    event.preventDefault();
    if (isBusy) return;
    [isBusy, hasLoadFailed, trouble.textContent] = [true, false, ""];
    try {
      await act();
    } catch (error) {
      [hasLoadFailed, trouble.textContent] = [false, error.message];
    }
    isBusy = false;
    await load();
  });
}

on("as-editor", "click", () => demand("Not logged in", "POST", "/api/session", { name: "editor" }));
on("as-reader", "click", () => demand("Not logged in", "POST", "/api/session", { name: "reader" }));
on("log-out", "click", () => demand("Not logged out", "DELETE", "/api/session"));
on("save", "click", () => editor.store(put));
on("take-theirs", "click", editor.takeTheirs);
on("keep-mine", "click", () => {
  editor.keepMine();
  return editor.store(put);
});
on("commenting", "submit", async () => {
  const text = comment.value;
  await demand("Not sent", "POST", `${documentUrl}/comments`, { text });
  if (comment.value.startsWith(text)) comment.value = comment.value.slice(text.length);
});

// Other people, and agents outside this page, change the document too.
setInterval(load, 2000);
// `load` reports a failure of this.
tools.ready.catch(() => {});
await load();
