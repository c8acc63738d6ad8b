// The console's page: loads the manifest, registers the tools, and lists them.
/** @import { Manifest, Status, Tool } from "../types.js" */
import { callTool } from "../call.js";
import { loadManifest } from "../manifest.js";
import { registerWebMCP } from "../runtime.js";
import { byId, element } from "./dom.js";
import { badge, toolView } from "./tool.js";

const token = /** @type {HTMLInputElement} */ (byId("token"));
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const options = {
  manifestUrl: new URL(`../manifest.json${location.search}`, import.meta.url),
  requestHeaders() {
    const value = token.value.trim().replace(/^bearer\s+/i, "");
    return value ? { Authorization: `Bearer ${value}` } : undefined;
  },
};
const registration = registerWebMCP(options);

/** @param {string} text */
function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

/** @param {Promise<Status>} loading */
async function show(loading) {
  try {
    const { supported, tools, manifest: registered } = await loading;
    const count = `${tools.length} ${tools.length === 1 ? "tool is" : "tools are"} registered`;
    byId("support").textContent = supported ? `WebMCP is on, and ${count}.` : "WebMCP is off in this browser.";
    byId("support").className = supported ? "on" : "off";
    byId("enable").hidden = supported;
    const manifest = supported ? registered : await loadManifest(options.manifestUrl, options.requestHeaders, registration.signal);
    if (!manifest) notify("The server wants to know who you are. Log in to the app, or enter a bearer token above.");
    else notify(manifest.tools.length > 0 ? "" : "There are no tools for you here.");
    showEndpoint(manifest);
    byId("workbench").hidden = !manifest?.tools.length;
    if (manifest) showTools(manifest);
  } catch (error) {
    if (!byId("support").className) byId("support").textContent = "No tools are registered.";
    notify(/** @type {Error} */ (error).message);
  }
}

/** @param {Manifest | null} manifest */
function showEndpoint(manifest) {
  byId("mcp").hidden = manifest?.mcpPath === undefined;
  if (manifest?.mcpPath === undefined) return;
  const url = location.origin + manifest.basePath + manifest.mcpPath + location.search;
  // The token itself stays out of the page, and so off the clipboard.
  const headers = token.value ? { Authorization: "Bearer YOUR_TOKEN" } : undefined;
  const name = location.hostname.replaceAll(/\W/g, "-");
  byId("mcp-url").textContent = url;
  byId("mcp-config").textContent = JSON.stringify({ mcpServers: { [name]: { type: "http", url, headers } } }, null, 2);
}

/** @param {Manifest} manifest */
function showTools(manifest) {
  /** @param {Tool} tool */
  function select(tool) {
    for (const [index, button] of buttons.entries()) button.ariaCurrent = String(manifest.tools[index] === tool);
    byId("tool").replaceChildren(...toolView(tool, (input, signal) => callTool(manifest, tool, input, options, signal)));
  }
  const buttons = manifest.tools.map((tool) => {
    const button = element("button", { type: "button", title: tool.title ?? "" }, element("span", {}, tool.name), badge(tool));
    button.addEventListener("click", () => {
      history.replaceState(null, "", `#${tool.name}`);
      select(tool);
      byId("tool").querySelector("h2")?.focus();
    });
    return button;
  });
  byId("tools").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  applyFilter();
  const first = manifest.tools.find((tool) => `#${tool.name}` === location.hash) ?? manifest.tools.at(0);
  if (first) select(first);
}

function applyFilter() {
  const wanted = filter.value.trim().toLowerCase();
  for (const item of byId("tools").querySelectorAll("li")) item.hidden = !item.textContent.toLowerCase().includes(wanted);
}

filter.addEventListener("input", applyFilter);
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  show(registration.refresh());
});
byId("copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(byId("mcp-config").textContent);
    byId("copy").textContent = "Copied";
    setTimeout(() => (byId("copy").textContent = "Copy config"), 1500);
  } catch {
    // Plain HTTP has no clipboard, so leave the text ready for the keyboard.
    byId("mcp").querySelector("details")?.setAttribute("open", "");
    getSelection()?.selectAllChildren(byId("mcp-config"));
  }
});
show(registration.ready);
