// The console's entry point. It loads the manifest, registers the tools, and lists them.
/** @import { Manifest, Status } from "../types.js" */
/** @import { Entry } from "./entries.js" */
import { fetchFromProvider, loadManifest } from "../manifest.js";
import { registerWebMCP } from "../runtime.js";
import { byId, copyButton, element, messageOf } from "./dom.js";
import { browserEntries, withMcpEntries } from "./entries.js";
import { addHeaderRow, refusal, userHeaders } from "./headers.js";
import { hostNeeds } from "./mcp.js";
import { HOSTS, configHelp } from "./shell.js";
import { ToolPanel, badge } from "./panel.js";

/** After this long without an answer, the page says that it is still waiting. */
const PATIENCE_MS = 4000;
const NEEDS_COOKIE =
  "A host does not have your browser's login, so it connects only with the Cookie header in this config, and only until that session ends. With `sign_in`, a host logs in by itself.";
const NEEDS_SIGN_IN =
  "A host cannot connect with this config, because it does not have your browser's login. Add `sign_in` to the app, or enter a token above and reload the tools.";

const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const host = /** @type {HTMLSelectElement} */ (byId("host"));
const options = {
  manifestUrl: new URL(`../manifest.json${location.search}`, import.meta.url),
  requestHeaders: userHeaders,
};
const registration = registerWebMCP(options);

/** @type {Map<string, ToolPanel>} */
const panels = new Map();
/** @type {{entry: Entry, button: HTMLButtonElement, item: HTMLElement}[]} */
let listed = [];
let loading = new AbortController();
/** @type {{name: string, url: string, needsCookie: boolean} | undefined} */
let endpoint;

/** @param {Promise<Status>} registering */
async function show(registering) {
  loading.abort();
  const { signal } = (loading = new AbortController());
  const reminder = setTimeout(
    () =>
      signal.aborted ||
      notify("The server has not answered yet. This page is still waiting for it."),
    PATIENCE_MS,
  );
  try {
    const { supported, tools, manifest: registered } = await registering;
    const manifest = supported ? registered : await loadManifest(options, signal);
    const { entries, notice } = manifest
      ? await gather(manifest, signal)
      : { entries: [], notice: await whyRefused(signal) };
    const url = endpointOf(manifest);
    const needs = url && (await hostNeeds(url, signal).catch(() => {}));
    signal.throwIfAborted();
    const count = `${tools.length} ${tools.length === 1 ? "tool is" : "tools are"} registered`;
    byId("support").textContent = supported
      ? `WebMCP is on, and ${count}.`
      : "WebMCP is off in this browser.";
    byId("support").className = supported ? "on" : "off";
    byId("enable").hidden = supported;
    notify(notice);
    showEndpoint(manifest, needs === "login");
    showEntries(entries);
  } catch (error) {
    if (signal.aborted) return;
    if (!byId("support").className) byId("support").textContent = "No tools are registered.";
    notify(messageOf(error).replace(/^webmcp: /, ""));
  } finally {
    clearTimeout(reminder);
  }
}

/** @param {string} text */
function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

/** @type {(manifest: Manifest | null) => string | undefined} */
const endpointOf = (manifest) =>
  manifest?.mcpPath === undefined
    ? undefined
    : location.origin + manifest.basePath + manifest.mcpPath + location.search;

/** @type {(manifest: Manifest, signal: AbortSignal) => Promise<{entries: Entry[], notice: string}>} */
async function gather(manifest, signal) {
  const [known, url] = [browserEntries(manifest, options), endpointOf(manifest)];
  try {
    const entries = url ? await withMcpEntries(known, manifest, url, { signal }) : known;
    return { entries, notice: entries.length > 0 ? "" : "There are no tools for you here." };
  } catch (error) {
    return {
      entries: known,
      notice: `You can run the tools as the browser's agent. Progress, resources and prompts need the MCP endpoint, which this page cannot use. ${messageOf(error)}`,
    };
  }
}

/** @param {AbortSignal} signal */
async function whyRefused(signal) {
  const { status, headers } = await fetchFromProvider(options.manifestUrl, userHeaders, signal);
  return refusal(status, headers.get("WWW-Authenticate"), userHeaders());
}

/** @type {(manifest: Manifest | null, needsLogin: boolean) => void} */
function showEndpoint(manifest, needsLogin) {
  const needsCookie = needsLogin && manifest?.credentials === "same-origin";
  byId("mcp-login").hidden = !needsLogin;
  byId("mcp-login").textContent = needsCookie ? NEEDS_COOKIE : NEEDS_SIGN_IN;
  if (manifest?.name) byId("name").textContent = document.title = `Agent tools of ${manifest.name}`;
  const url = endpointOf(manifest);
  endpoint = url
    ? { name: manifest?.name?.match(/[a-z\d]+/gi)?.join("-") ?? "app", url, needsCookie }
    : undefined;
  byId("mcp").hidden = !url;
  byId("mcp-url").textContent = url ?? "";
  showConfig();
}

/** Returns the chosen host's config, with the headers that the user has entered by now. */
function config() {
  if (!endpoint) return "";
  const headers = userHeaders();
  /** @type {[string, string][]} */
  const all = endpoint.needsCookie ? [...headers, ["Cookie", ""]] : headers;
  const text = HOSTS[host.value](endpoint.name, endpoint.url, all);
  // JSON cannot have a comment, so it has placeholders in place of variables.
  const help = text.startsWith("{") ? "" : configHelp(headers, endpoint.needsCookie);
  return help ? `# ${help}\n${text}` : text;
}

function showConfig() {
  try {
    byId("mcp-config").textContent = config();
  } catch (error) {
    byId("mcp-config").textContent = messageOf(error);
  }
}

/** @param {Entry[]} entries */
function showEntries(entries) {
  listed = entries.map((entry) => {
    const button = element(
      "button",
      { type: "button", title: entry.title ?? "" },
      element("span", {}, entry.name),
      badge(entry),
    );
    button.addEventListener("click", () => reveal(entry.id));
    panels.get(entry.id)?.update(entry);
    return { entry, button, item: element("li", {}, button) };
  });
  byId("tools").replaceChildren(...listed.map(({ item }) => item));
  byId("workbench").hidden = entries.length === 0;
  applyFilter();
  const first = entries.find(({ id }) => `#${id}` === location.hash) ?? entries.at(0);
  if (first) select(first.id);
}

/** @param {string} id */
function select(id) {
  for (const { entry, button } of listed) {
    button.ariaCurrent = String(entry.id === id);
    if (entry.id === id && !panels.has(id)) panels.set(id, new ToolPanel(entry, () => reveal(id)));
  }
  byId("tool").replaceChildren(panels.get(id)?.node ?? "");
}

/** @param {string} id */
function reveal(id) {
  history.replaceState(null, "", `#${id}`);
  select(id);
  byId("tool").querySelector("h2")?.focus();
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const { entry, item } of listed) {
    const text = [entry.name, entry.title, entry.badge, entry.where, entry.description]
      .join(" ")
      .toLowerCase();
    item.hidden = !words.every((word) => text.includes(word));
  }
  byId("found").textContent = filter.value
    ? `${listed.filter(({ item }) => !item.hidden).length} of ${listed.length}`
    : "";
}

host.append(...Object.keys(HOSTS).map((name) => element("option", {}, name)));
host.addEventListener("change", showConfig);
host.after(copyButton("Copy config", config));
for (const type of ["input", "click"]) byId("login").addEventListener(type, showConfig);
addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  const isShortcut =
    event.key === "Escape" || (event.key === "/" && !target.matches("input, textarea, select"));
  if (!isShortcut || event.isComposing || target === filter || target.closest("dialog")) return;
  event.preventDefault();
  filter.focus();
  filter.select();
});
filter.addEventListener("keydown", (event) => {
  if (event.key === "Enter") listed.find(({ item }) => !item.hidden)?.button.click();
});
filter.addEventListener("input", applyFilter);
byId("add-header").addEventListener("click", addHeaderRow);
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  show(registration.refresh());
});
show(registration.ready);
