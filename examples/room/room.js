import { registerWebMCP } from "/agent/runtime.js";

const query = new URLSearchParams(location.search);
const documentUrl = `/api/documents/${encodeURIComponent(query.get("slug") ?? "")}`;
const [status, content, save, comments] = ["status", "content", "save", "comments"].map((id) => document.getElementById(id));

/** @type {{name: string, canEdit: boolean, csrfToken: string} | undefined} */
let user;

/** @type {() => Record<string, string>} */
const csrf = () => (user ? { "X-CSRF-Token": user.csrfToken } : {});

/** @type {(method: string, url: string, body?: object, signal?: AbortSignal) => Promise<Response>} */
const send = (method, url, body, signal) =>
  fetch(url, { method, signal, headers: { "Content-Type": "application/json", ...csrf() }, body: JSON.stringify(body) });

/** @type {(url: string) => Promise<any>} */
const load = (url) => fetch(url).then((response) => (response.ok ? response.json() : undefined));

/** @type {(text: string, signal?: AbortSignal) => Promise<string>} */
async function replaceContent(text, signal) {
  // The tool may have been listed before the user's rights changed.
  if (content.readOnly) throw new Error("This page is read-only now.");
  const response = await send("PUT", documentUrl, { text }, signal);
  if (!response.ok) throw new Error(`The server refused the change (HTTP ${response.status}).`);
  content.value = text;
  return "The document has been replaced and saved.";
}

user = await load("/api/session");
const tools = registerWebMCP({
  manifestUrl: `/agent/manifest.json${location.search}`,
  requestHeaders: csrf,
  handlers: { replace_content: (input, { signal }) => replaceContent(input.content, signal) },
});

/** @type {(shared?: {comments: string[]}) => void} */
function showComments(shared) {
  comments.replaceChildren(...(shared?.comments ?? []).map((text) => Object.assign(document.createElement("li"), { textContent: text })));
}

/** @param {Promise<{supported: boolean, tools: string[]}>} registering */
async function show(registering) {
  content.readOnly = save.disabled = !(user?.canEdit && query.get("mode") === "edit");
  const shared = user && (await load(documentUrl));
  content.value = shared?.content ?? "";
  showComments(shared);
  const offer = await registering.then(
    (registered) => (registered.supported ? `Tools: ${registered.tools.join(", ") || "none"}.` : "This browser has no WebMCP."),
    (error) => error.message,
  );
  status.textContent = `${user ? `Logged in as ${user.name}` : "Logged out"}. ${offer}`;
}

/** @param {string} [name] Logs out without one. */
async function become(name) {
  await (name ? send("POST", "/api/session", { name }) : send("DELETE", "/api/session"));
  user = await load("/api/session");
  await show(tools.refresh());
}

document.getElementById("as-editor").addEventListener("click", () => become("editor"));
document.getElementById("as-reader").addEventListener("click", () => become("reader"));
document.getElementById("log-out").addEventListener("click", () => become());
save.addEventListener("click", async () => (status.textContent = await replaceContent(content.value).catch((error) => error.message)));
setInterval(async () => user && showComments(await load(documentUrl)), 2000);
await show(tools.ready);
