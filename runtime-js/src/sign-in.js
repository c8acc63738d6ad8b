// Lets a front end that keeps its token in JavaScript hand its user over to the pages of sign-in, or show them itself.
// This module has no imports, because the server also sends it to apps that have no `page`.
/** @import { SignInOptions } from "./sign-in.types.js" */

/** @type {(address: string | URL, options: SignInOptions) => URL} */
function pageUrl(address, options) {
  // Another site could otherwise frame the view and trick the user into a click on Allow.
  if (window.top !== window) throw new Error("webmcp: sign-in cannot be shown in a frame");
  const server = new URL(options.server ?? location.origin, location.href).origin;
  const url = new URL(address, server);
  // The address comes from a query, so a stranger may have chosen it. The token must not go there.
  if (url.origin !== server || !/\/oauth\/[a-z]+$/.test(url.pathname))
    throw new TypeError(`webmcp: ${url.origin}${url.pathname} is not a sign-in page of ${server}`);
  return url;
}

/** @type {typeof import("./sign-in.types.js").handOver} */
export async function handOver(address, options = {}) {
  const url = pageUrl(address, options);
  const { ticket } = await exchange(new URL("ticket", url), options, new URLSearchParams());
  /** @type {(tag: string, properties: object) => any} */
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const form = make("form", {
    method: "post",
    action: new URL("hand-over", url).href,
    target: "_self",
  });
  for (const [name, value] of Object.entries({ ticket, next: url.href }))
    form.append(make("input", { type: "hidden", name, value }));
  // The server checks the form's origin, which a browser hides under the policy `no-referrer`.
  document.head.append(make("meta", { name: "referrer", content: "strict-origin" }));
  document.body.append(form);
  form.submit();
}

/** @type {typeof import("./sign-in.types.js").loadSignInPage} */
export async function loadSignInPage(address, options = {}) {
  const url = pageUrl(address, options);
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
