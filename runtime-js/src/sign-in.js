// Lets a front end that keeps its token in JavaScript show the pages of sign-in itself.
// This module has no imports, because the server also sends it to apps that have no `page`.
/** @import { SignInOptions } from "./sign-in.types.js" */

/** @type {typeof import("./sign-in.types.js").loadSignInPage} */
export async function loadSignInPage(address, options = {}) {
  // Another site could otherwise frame the view and trick the user into a click on Allow.
  if (window.top !== window) throw new Error("webmcp: sign-in cannot be shown in a frame");
  const server = new URL(options.server ?? location.origin, location.href).origin;
  const url = new URL(address, server);
  // The address comes from a query, so a stranger may have chosen it. The token must not go there.
  if (url.origin !== server || !/\/oauth\/[a-z]+$/.test(url.pathname))
    throw new TypeError(`webmcp: ${url.origin}${url.pathname} is not a sign-in page of ${server}`);

  const page = await exchange(url, options);
  /** @type {(fields: string[][]) => Promise<any>} */
  const submit = (fields) =>
    exchange(url, options, new URLSearchParams([["form_token", page.formToken], ...fields]));
  /** @type {(fields: string[][]) => Promise<void>} */
  const submitAndLeave = async (fields) => location.assign((await submit(fields)).url);
  /** @type {(fields: string[][]) => Promise<any>} */
  const submitAndReload = async (fields) =>
    loadSignInPage(url.pathname + new URL((await submit(fields)).url).search, options);

  switch (page.page) {
    case "consent":
      return {
        ...page,
        allow: (scopes = page.tickedScopes) =>
          submitAndLeave([
            ["decision", "allow"],
            ...scopes.map((/** @type {string} */ scope) => ["scope", scope]),
          ]),
        deny: () => submitAndLeave([["decision", "deny"]]),
      };
    case "approval":
      return {
        ...page,
        allow: () => submitAndReload([["decision", "allow"]]),
        deny: () => submitAndReload([["decision", "deny"]]),
      };
    case "agents":
      return { ...page, revoke: (id) => submitAndReload([["revoke", id]]) };
    default:
      // The server reports a faulty request straight to a client on this device.
      location.assign(page.url);
      throw new Error("webmcp: the agent's request is not valid");
  }
}

/**
 * Loads a page as JSON, or sends its form. Throws the message of an error page or a notice.
 * @type {(url: URL, options: SignInOptions, form?: URLSearchParams) => Promise<any>}
 */
async function exchange(url, { requestHeaders }, form) {
  const headers = new Headers(
    typeof requestHeaders === "function" ? await requestHeaders() : requestHeaders,
  );
  headers.set("Accept", "application/json");
  headers.delete("Content-Type");
  const response = await fetch(url, {
    headers,
    redirect: "error",
    ...(form && { method: "POST", body: form }),
  });
  if (!response.headers.has("WebMCP-Page"))
    throw new Error(
      `webmcp: ${url.pathname} answered HTTP ${response.status}, and is not a sign-in page`,
    );
  const page = await response.json();
  if (page.page === "error" || page.page === "notice")
    throw Object.assign(new Error(page.message), { status: response.status, link: page.link });
  return page;
}
