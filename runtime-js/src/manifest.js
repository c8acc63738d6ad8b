/** @import { Manifest, OutgoingRequest, RegisterOptions, Tool } from "./types.js" */

/** What this runtime can do that the first could not. */
const ABILITIES = ["addedQuery", "asks", "bodyEncoding", "boundFields", "boundParams", "confirm", "fieldsParam", "finishedOnly", "jsonParams", "nestedParams", "objectParams"];

/**
 * Loads the manifest, or gives null if the server turns this user away.
 * @param {string | URL} address
 * @param {RegisterOptions["requestHeaders"]} requestHeaders
 * @param {AbortSignal} signal
 * @returns {Promise<Manifest | null>}
 */
export async function loadManifest(address, requestHeaders, signal) {
  const url = new URL(address, document.baseURI);
  if (url.origin !== location.origin) {
    throw new TypeError(`webmcp: \`manifestUrl\` must be on this page's origin, and ${url.origin} is not`);
  }
  const response = await fetchOwn(url, requestHeaders, signal);
  if (response.type === "opaqueredirect" || response.status === 401 || response.status === 403) return null;
  const text = await response.text();
  if (!response.ok) throw new Error(`webmcp: ${url.pathname} answered HTTP ${response.status}: ${text.slice(0, 300)}`);
  try {
    return checked(JSON.parse(text), url);
  } catch (cause) {
    throw new Error(`webmcp: ${url.pathname} is not a manifest (${cause}); check \`manifestUrl\``, { cause });
  }
}

/**
 * Asks the provider's route, which always gets the user's cookies.
 * @type {(url: URL, requestHeaders: RegisterOptions["requestHeaders"], signal: AbortSignal) => Promise<Response>}
 */
export async function fetchOwn(url, requestHeaders, signal) {
  const headers = await appHeaders(requestHeaders, { kind: "manifest", url, signal });
  return fetch(url, { headers, signal, credentials: "same-origin", redirect: "manual", cache: "no-store" }).catch((cause) => {
    signal.throwIfAborted();
    throw new TypeError(`webmcp: ${url.pathname} could not be fetched; if the server is up, the page's Content Security Policy likely lacks \`connect-src 'self'\``, { cause });
  });
}

/** @type {(manifest: Manifest, url: URL) => Manifest} */
function checked(manifest, { pathname }) {
  if (manifest?.version !== 1 || !Array.isArray(manifest.tools)) throw new TypeError("its version is not 1, or it has no `tools`");
  manifest.tools.push(...(manifest.laterTools ?? []).filter(({ needs }) => needs.every((need) => ABILITIES.includes(need))));
  const names = new Set(manifest.tools.map((tool) => tool.name));
  if (names.size < manifest.tools.length) throw new TypeError("two tools have one name");
  if (manifest.manifestPath && pathname.endsWith(manifest.manifestPath)) manifest.basePath = pathname.slice(0, -manifest.manifestPath.length);
  return manifest;
}

/**
 * The tools that agents are shown.
 * @type {(manifest: Manifest) => Tool[]}
 */
export const listed = ({ tools, search }) => (search ? [...tools, ...search.tools].filter(({ name }) => search.listed.includes(name)) : tools);

/**
 * The headers that the app wants on a request.
 * @param {RegisterOptions["requestHeaders"]} source
 * @param {OutgoingRequest} request
 */
export async function appHeaders(source, request) {
  // The callback gets a copy of the URL, which has been checked already.
  return new Headers(typeof source === "function" ? await source({ ...request, url: new URL(request.url) }) : source);
}
