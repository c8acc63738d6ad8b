// The tools of a search: one finds tools, and two call what was found. `call/search.rs` in `webmcp-core` does the same.
// This is loaded only when one of them is called.
/** @import { RegisterOptions, Tool, ToolResult } from "./types.js" */
import { excerpt, parseExactly } from "./fit.js";
import { fetchOwn } from "./manifest.js";
import { refuseNames } from "./request.js";

/**
 * The server ranks the tools that its provider gives this page.
 * @type {(input: unknown, options: RegisterOptions, signal: AbortSignal) => Promise<ToolResult>}
 */
export async function find(input, { manifestUrl = "", requestHeaders }, signal) {
  const url = new URL(manifestUrl, document.baseURI);
  url.searchParams.set("webmcp-search", JSON.stringify(input));
  const response = await fetchOwn(url, requestHeaders, signal);
  if (!response.ok) throw new Error(`HTTP ${response.status}: the search was refused.`);
  return response.json();
}

/**
 * The tool that a call to `caller` is meant for, and its arguments.
 * @type {(tools: Tool[], own: Tool[], caller: Tool, input: any) => [Tool, unknown]}
 */
export function relay(tools, [finder, reader, writer], caller, input) {
  const { name, arguments: inner } = input;
  refuseNames(Object.keys(input), ["name", "arguments"], (name ?? null) === null ? ["name"] : []);
  if (typeof name !== "string") throw new Error("The argument `name` must be a string.");
  const tool = tools.find((other) => other.name === name);
  if (!tool) throw new Error(`There is no tool \`${excerpt(name)}\`. Find one with \`${finder.name}\`.`);
  if (caller === reader && (!tool.annotations.readOnlyHint || tool.annotations.consequentialHint)) {
    throw new Error(`\`${name}\` may change something, so call it with \`${writer.name}\`.`);
  }
  return [tool, typeof inner === "string" ? (parseExactly(inner) ?? inner) : inner];
}
