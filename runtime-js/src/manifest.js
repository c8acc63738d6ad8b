// Loads the manifest, which lists this user's tools.
/** @import { Manifest, OutgoingRequest, RegisterOptions, Tool } from "./types.js" */

const VERSION = 2;

// Kept in a variable so that bundlers do not take the manifest for an asset to bundle.
const here = import.meta.url;

/**
 * Returns the manifest's URL. Throws if it is on another origin.
 * @type {(options: RegisterOptions) => URL}
 */
export function manifestUrlOf({ manifestUrl }) {
  const url =
    manifestUrl === undefined
      ? new URL("manifest.json", here)
      : new URL(manifestUrl, document.baseURI);
  if (url.origin !== location.origin) {
    throw new TypeError(
      `webmcp: \`manifestUrl\` must be on this page's origin, and ${url.origin} is not`,
    );
  }
  return url;
}

/**
 * Loads the manifest. Returns null if the server turns this user away.
 * @type {(options: RegisterOptions, signal: AbortSignal) => Promise<Manifest | null>}
 */
export async function loadManifest(options, signal) {
  const url = manifestUrlOf(options);
  const response = await fetchFromProvider(url, options.requestHeaders, signal);
  if (response.type === "opaqueredirect" || response.status === 401 || response.status === 403)
    return null;
  const text = await response.text();
  if (!response.ok)
    throw new Error(
      `webmcp: ${url.pathname} answered HTTP ${response.status}: ${text.slice(0, 300)}`,
    );
  const manifest = parseManifest(text, url);
  if (manifest.manifestPath && url.pathname.endsWith(manifest.manifestPath)) {
    manifest.basePath = url.pathname.slice(0, -manifest.manifestPath.length);
  }
  return manifest;
}

/** @type {(text: string, url: URL) => Manifest} */
function parseManifest(text, { pathname }) {
  /** @type {(cause: unknown) => Error} */
  const invalid = (cause) =>
    new Error(`webmcp: ${pathname} is not a manifest (${cause}); check \`manifestUrl\``, { cause });
  let manifest;
  try {
    manifest = JSON.parse(text);
  } catch (cause) {
    throw invalid(cause);
  }
  if (typeof manifest?.version === "number" && manifest.version !== VERSION) {
    const older =
      manifest.version > VERSION
        ? "the package `webmcp-runtime` in this page"
        : "the webmcp crates of the server";
    throw new Error(
      `webmcp: ${pathname} has version ${manifest.version}, but this runtime reads version ${VERSION}; update ${older}`,
    );
  }
  if (manifest?.version !== VERSION || !Array.isArray(manifest.tools))
    throw invalid("it has no `version` or no `tools`");
  const names = manifest.tools.map((/** @type {Tool} */ tool) => tool.name);
  if (new Set(names).size < names.length) throw invalid("two tools have one name");
  return manifest;
}

/**
 * Makes a request that the app's provider answers, and which therefore always has the user's cookies.
 * @type {(url: URL, requestHeaders: RegisterOptions["requestHeaders"], signal: AbortSignal, json?: string) => Promise<Response>}
 */
export async function fetchFromProvider(url, requestHeaders, signal, json) {
  const headers = await appHeaders(requestHeaders, { kind: "manifest", url, signal });
  if (json !== undefined) headers.set("Content-Type", "application/json");
  const method = json === undefined ? "GET" : "POST";
  let hint = "the server cannot be reached";
  /** @param {SecurityPolicyViolationEvent} event */
  const blame = ({ effectiveDirective, disposition }) => {
    if (effectiveDirective === "connect-src" && disposition === "enforce")
      hint = "the page's Content Security Policy lacks `connect-src 'self'`";
  };
  globalThis.addEventListener?.("securitypolicyviolation", blame);
  try {
    return await fetch(url, {
      method,
      headers,
      body: json,
      signal,
      credentials: "same-origin",
      redirect: "manual",
      cache: "no-store",
    });
  } catch (cause) {
    signal.throwIfAborted();
    // The browser reports a violation of the policy only after the failure.
    await new Promise((done) => setTimeout(done, 50));
    throw new TypeError(`webmcp: ${url.pathname} could not be fetched; ${hint}`, { cause });
  } finally {
    globalThis.removeEventListener?.("securitypolicyviolation", blame);
  }
}

/**
 * Returns the tools that agents are shown.
 * @type {(manifest: Manifest) => Tool[]}
 */
export const listed = ({ tools, search }) =>
  search ? [...tools, ...search.tools].filter(({ name }) => search.listed.includes(name)) : tools;

/**
 * Returns the headers that the app wants on a request.
 * @param {RegisterOptions["requestHeaders"]} source
 * @param {OutgoingRequest} request
 */
export async function appHeaders(source, request) {
  // The callback gets a copy of the URL, which has been checked already.
  return new Headers(
    typeof source === "function" ? await source({ ...request, url: new URL(request.url) }) : source,
  );
}
