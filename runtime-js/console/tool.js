// One tool: what it is, and a place to try it.
/** @import { Tool, ToolResult } from "../types.js" */
import { element } from "./dom.js";
import { schemaForm } from "./form.js";

const HINTS = {
  readOnlyHint: "read-only",
  destructiveHint: "destructive",
  idempotentHint: "idempotent",
  openWorldHint: "open world",
  consequentialHint: "consequential",
  untrustedContentHint: "untrusted content",
};

/** @param {Tool} tool */
export function badge(tool) {
  const text = tool.kind === "request" ? tool.request.method : tool.kind;
  const tone = tool.annotations.destructiveHint ? "destroys" : tool.annotations.readOnlyHint ? "reads" : "writes";
  return element("span", { className: `badge ${tone}` }, text);
}

/**
 * @param {Tool} tool
 * @param {(input: unknown, signal: AbortSignal) => Promise<ToolResult>} call
 */
export function toolView(tool, call) {
  const hints = Object.entries(HINTS).filter(([key]) => tool.annotations[key]);
  const bound = tool.kind === "request" ? Object.entries(tool.request.boundPathParams ?? {}) : [];
  const where = tool.kind === "request" ? tool.request.path : tool.kind === "client" ? tool.action : "fixed text";
  const fixed = bound.map(([name, value]) => element("span", { className: "muted" }, ` ${name} = ${value}`));
  return [
    element("h2", { tabIndex: -1 }, tool.name),
    element("p", { className: "route" }, badge(tool), element("code", {}, where), ...fixed),
    element("p", { className: "description" }, tool.description),
    element("ul", { className: "hints", ariaLabel: "Hints" }, ...hints.map(([, label]) => element("li", {}, label))),
    runner(tool, call),
    element(
      "details",
      {},
      element("summary", {}, "Input schema"),
      element("pre", { tabIndex: 0 }, JSON.stringify(tool.inputSchema, null, 2)),
    ),
  ];
}

/** @type {(tool: Tool, call: Parameters<typeof toolView>[1]) => HTMLElement} */
function runner(tool, call) {
  const form = schemaForm(tool.inputSchema);
  const json = element("textarea", { hidden: true, rows: 8, spellcheck: false, ariaLabel: "Arguments as JSON" });
  const raw = element("input", { type: "checkbox" });
  const run = element("button", { className: "primary" }, "Run");
  const cancel = element("button", { type: "button", hidden: true }, "Cancel");
  const output = element("output", {});

  /** @type {(heading: string, isError: boolean, texts: string[]) => void} */
  function show(heading, isError, texts) {
    output.className = isError ? "failed" : "succeeded";
    output.replaceChildren(element("strong", {}, heading), ...texts.map((text) => element("pre", { tabIndex: 0 }, text)));
  }
  const refuse = (/** @type {unknown} */ error) => show("Not sent", true, [/** @type {Error} */ (error).message]);

  raw.addEventListener("change", () => {
    try {
      if (raw.checked) json.value = JSON.stringify(form.read(), null, 2);
      else form.write(JSON.parse(json.value || "{}"));
      [json.hidden, form.node.hidden] = [!raw.checked, raw.checked];
    } catch (error) {
      raw.checked = !raw.checked;
      refuse(error);
    }
  });

  const actions = element("div", { className: "actions" }, run, cancel, element("label", {}, raw, " Raw JSON"));
  const node = element("form", { ariaLabel: "Try it" }, form.node, json, actions, output);
  node.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!cancel.hidden) return;
    const [running, started] = [new AbortController(), performance.now()];
    cancel.addEventListener("click", () => running.abort(), { signal: running.signal });
    cancel.hidden = false;
    try {
      const { content, isError = false } = await call(raw.checked ? JSON.parse(json.value || "{}") : form.read(), running.signal);
      const texts = content.map((block) => block.text ?? JSON.stringify(block));
      show(`${isError ? "Error" : "Result"} · ${Math.round(performance.now() - started)} ms`, isError, texts);
    } catch (error) {
      refuse(error);
    }
    running.abort();
    cancel.hidden = true;
  });
  return node;
}
