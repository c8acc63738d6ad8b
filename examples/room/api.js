// Requests to the room's own routes.

/** A request that hangs must end, so that the user can try again. */
const TIMEOUT_MS = 5000;

const CAUSES = {
  401: "you are logged out; log in again",
  403: "you may not do this, or have logged in anew in another tab",
  404: "there is no such document",
  409: "someone else has changed the document",
};

/** The request has got no response, so a write may or may not have happened. */
export class NoResponse extends Error {}

/** @type {{csrfToken?: string}} */
export const session = {};

/** @type {() => Record<string, string>} */
export const csrfHeader = () => (session.csrfToken ? { "X-CSRF-Token": session.csrfToken } : {});

/**
 * Returns the response's JSON. If the server refuses, the error starts with `failure` and has the
 * status as its cause.
 * @type {(failure: string, method: string, url: string, body?: object) => Promise<any>}
 */
export async function request(failure, method, url, body) {
  const doubt = method === "GET" ? "" : ", so it is not known whether your change has arrived";
  const noResponse = new NoResponse(`The server does not answer${doubt}.`);
  let response;
  try {
    const headers = { "Content-Type": "application/json", ...csrfHeader() };
    response = await fetch(url, {
      method,
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.ok) return response.status === 204 ? undefined : await response.json();
  } catch {
    throw noResponse;
  }
  const { status } = response;
  // With these statuses, a proxy says that it has got no response.
  if (status === 502 || status === 504) throw noResponse;
  throw new Error(`${failure}: ${CAUSES[status] ?? `HTTP ${status}`}.`, { cause: status });
}
