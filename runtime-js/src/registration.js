// Registers a manifest's tools with the browser, and keeps them up to date.
/** @import { Manifest, Tool, ToolResult } from "./types.js" */
import { listed } from "./manifest.js";

/**
 * @typedef {object} ModelContext
 * @property {(tool: object, options: {signal: AbortSignal}) => Promise<void> | void} registerTool
 * @property {() => Promise<{name: string}[]>} [getTools]
 * @property {(registered: Promise<unknown>) => void} [waitForToolsUntil]
 *
 * @typedef {(manifest: Manifest, tool: Tool, input: unknown, signal: AbortSignal) => Promise<ToolResult>} Execute
 *
 * @typedef {object} Entry
 * @property {string} shown The definition that was passed to the browser, as JSON.
 * @property {Manifest} manifest
 * @property {Tool} tool
 * @property {AbortController} registration
 * @property {Promise<void>} [registered]
 */

/** @type {() => ModelContext | undefined} */
export const modelContext = () => /** @type {any} */ (globalThis.document)?.modelContext;

/**
 * Returns true if the error means that the WebMCP API exists, but the page's headers or permissions
 * policy forbid its use.
 * @type {(error: unknown) => boolean}
 */
export const isForbidden = (error) =>
  error instanceof DOMException && ["SecurityError", "NotAllowedError"].includes(error.name);

/**
 * The registered tools. They stay registered on `pagehide`, so that they are still available when
 * the user navigates back.
 */
export class Registry {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #lifetime;

  /** @param {AbortSignal} lifetime */
  constructor(lifetime) {
    this.#lifetime = lifetime;
    lifetime.addEventListener("abort", () => this.#withdraw(() => true));
  }

  /**
   * Replaces the registered tools with the tools in `manifest`. Skips any tool whose name another
   * script has already registered, and returns the skipped names. If a tool fails to register for
   * any other reason, unregisters all of the manifest's tools and throws.
   * @param {ModelContext} browser
   * @param {Manifest | null} manifest
   * @param {Execute} execute
   */
  async replace(browser, manifest, execute) {
    const tools = manifest ? listed(manifest) : [];
    const next = new Map(tools.map((tool) => [tool.name, JSON.stringify(describe(tool))]));
    this.#withdraw((entry) => next.get(entry.tool.name) !== entry.shown);
    if (!manifest) return [];
    const entries = tools.map((tool) => {
      const kept = this.#entries.get(tool.name);
      // Details that agents do not see, such as a bound value, are updated without registering the
      // tool again.
      return kept
        ? Object.assign(kept, { manifest, tool })
        : this.#register(browser, manifest, tool, execute);
    });
    const outcomes = await Promise.allSettled(entries.map((entry) => entry.registered));
    const failures = outcomes.flatMap((outcome, index) =>
      outcome.status === "rejected" ? [{ entry: entries[index], error: outcome.reason }] : [],
    );
    this.#withdraw((entry) => failures.some((failure) => failure.entry === entry));
    const held = failures.length > 0 ? await browser.getTools?.().catch(() => []) : [];
    const fatal = failures.find(({ entry }) => !held?.some(({ name }) => name === entry.tool.name));
    if (!fatal) return failures.map(({ entry }) => entry.tool.name);
    this.#withdraw((entry) => entry.manifest === manifest);
    throw fatal.error;
  }

  /** @type {(browser: ModelContext, manifest: Manifest, tool: Tool, execute: Execute) => Entry} */
  #register(browser, manifest, tool, execute) {
    const shown = describe(tool);
    /** @type {Entry} */
    const entry = {
      shown: JSON.stringify(shown),
      manifest,
      tool,
      registration: new AbortController(),
    };
    const definition = {
      ...shown,
      inputSchema: survivingDevTools(tool.inputSchema, "$comment"),
      /** @type {(input: unknown, call?: {signal?: AbortSignal}) => Promise<ToolResult>} */
      execute: async (input, call) => {
        const signal = AbortSignal.any([this.#lifetime, ...(call?.signal ? [call.signal] : [])]);
        return survivingDevTools(await execute(entry.manifest, entry.tool, input, signal));
      },
    };
    entry.registered = (async () =>
      browser.registerTool(definition, { signal: entry.registration.signal }))();
    this.#entries.set(tool.name, entry);
    return entry;
  }

  /** @param {(entry: Entry) => boolean} isGone */
  #withdraw(isGone) {
    for (const [name, entry] of this.#entries) {
      if (isGone(entry)) {
        this.#entries.delete(name);
        entry.registration.abort();
      }
    }
  }
}

/**
 * Returns the fields of a tool that agents see. A null title is omitted, because it would be shown
 * as the word "null".
 * @param {Tool} tool
 */
function describe({ name, title, description, inputSchema, annotations }) {
  return {
    name,
    title: title ?? undefined,
    description,
    inputSchema,
    annotations: annotations ?? {},
  };
}

/**
 * Works around a bug in Chromium 156, which corrupts the JSON that it sends to DevTools clients if
 * the JSON has characters in U+0080..U+00FF and none above that range. The returned value escapes
 * those characters in strings when it is serialized. Keys cannot be escaped, so if a key has such a
 * character, a character above the range is added under `spareKey`.
 * @template {object} T
 * @param {T} value
 * @param {string} [spareKey]
 * @returns {T}
 */
function survivingDevTools(value, spareKey) {
  const latin1 = /[\u0080-\u00ff]/g;
  const { rawJSON } = /** @type {{rawJSON?: (json: string) => unknown}} */ (JSON);
  const json = JSON.stringify(value);
  if (!rawJSON || json.search(latin1) < 0) return value;
  /** @type {(text: string) => unknown} */
  const escaped = (text) =>
    rawJSON(JSON.stringify(text).replace(latin1, (c) => `\\u00${c.charCodeAt(0).toString(16)}`));
  const toJSON = () => {
    const copy = JSON.parse(json, (_, part) => (typeof part === "string" ? escaped(part) : part));
    return spareKey && JSON.stringify(copy).search(latin1) >= 0
      ? { ...copy, [spareKey]: "…" }
      : copy;
  };
  return Object.defineProperty({ ...value }, "toJSON", { value: toJSON });
}
