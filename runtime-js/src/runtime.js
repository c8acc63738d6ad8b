/** @import { Status } from "./types.js" */
import { callTool } from "./call.js";
import { listed, loadManifest, manifestUrlOf } from "./manifest.js";
import { Registry, isForbidden, modelContext } from "./registration.js";

/** @type {typeof import("./types.js").registerWebMCP} */
export function registerWebMCP(options = {}) {
  const lifetime = new AbortController();
  const signal = AbortSignal.any([lifetime.signal, ...(options.signal ? [options.signal] : [])]);
  const registry = new Registry(signal);
  let loading = new AbortController();
  /** @type {Promise<Status>} */
  let newest;

  /** @type {(supported: boolean) => Status} */
  const nothing = (supported) => ({ supported, tools: [], manifest: null });

  /** @type {(outdated: AbortSignal) => Promise<Status>} */
  async function load(outdated) {
    const browser = modelContext();
    if (!browser) return nothing(false);
    const stopped = AbortSignal.any([signal, outdated]);
    try {
      // The URL is resolved now, because a single-page app may navigate before the next call.
      const resolved = { ...options, manifestUrl: manifestUrlOf(options) };
      const manifest = await loadManifest(resolved, stopped);
      stopped.throwIfAborted();
      const clashes = await registry.replace(browser, manifest, (current, tool, input, cancelled) =>
        callTool(current, tool, input, resolved, cancelled),
      );
      stopped.throwIfAborted();
      const tools = (manifest ? listed(manifest) : [])
        .map((tool) => tool.name)
        .filter((name) => !clashes.includes(name));
      if (clashes.length === 0) return { supported: true, tools, manifest };
      console.warn(
        `webmcp: these tools are left out, because this page has others with their names: ${clashes.join(", ")}`,
      );
      return { supported: true, tools, manifest, clashes };
    } catch (error) {
      if (signal.aborted) return nothing(true);
      if (outdated.aborted) return newest;
      if (!isForbidden(error)) throw error;
      if (!window.originAgentCluster)
        console.warn(
          "webmcp: no tools are registered, because this page needs the header `Origin-Agent-Cluster: ?1`",
        );
      return nothing(false);
    }
  }

  /** @type {() => Promise<Status>} */
  function refresh() {
    loading.abort();
    loading = new AbortController();
    newest = load(loading.signal);
    return newest;
  }

  const ready = refresh();
  const settled = ready.catch(() => {});
  try {
    modelContext()?.waitForToolsUntil?.(settled);
  } catch {
    // This throws where the page may not register tools, as in a cross-origin iframe. The status
    // in `ready` reports that.
  }
  return { ready, refresh, abort: () => lifetime.abort(), signal };
}
