// Manages the headers that the user has entered, and explains why the app may have rejected a
// request. The headers are kept only in memory.
import { button, byId, element } from "./dom.js";

const token = /** @type {HTMLInputElement} */ (byId("token"));

export function addHeaderRow() {
  const name = element("input", {
    ariaLabel: "Header name",
    placeholder: "X-API-Key",
    spellcheck: false,
  });
  const value = element("input", {
    ariaLabel: "Header value",
    type: "password",
    autocomplete: "off",
  });
  const row = element(
    "div",
    { className: "row" },
    name,
    value,
    button("×", remove, { ariaLabel: "Remove header" }),
  );
  function remove() {
    row.remove();
    byId("add-header").focus();
  }
  byId("headers").append(row);
  name.focus();
}

/**
 * Returns the headers that the user has entered. Throws if a header cannot be sent.
 * @type {() => [string, string][]}
 */
export function userHeaders() {
  const bearer = token.value.trim().replace(/^bearer\s+/i, "");
  const rows = [...byId("headers").children].map((row) =>
    [...row.querySelectorAll("input")].map(({ value }) => value.trim()),
  );
  const given = [
    ...(bearer ? [["Authorization", `Bearer ${bearer}`]] : []),
    ...rows.filter((row) => row.some(Boolean)),
  ];
  const seen = new Set();
  return given.map(([written, value]) => {
    const name = written.replace(/:$/, "");
    if (seen.has(name.toLowerCase()))
      throw new Error(
        name.toLowerCase() === "authorization" && bearer
          ? "A bearer token and an `Authorization` header are both given. Remove one."
          : `The header \`${name}\` is there twice. Remove one.`,
      );
    seen.add(name.toLowerCase());
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new Error(`\`${name}\` is not a header's name.`);
    if (!/^[ -~]*$/.test(value))
      throw new Error(`The value of \`${name}\` must be printable ASCII.`);
    if (!new Request("/", { headers: [[name, value]] }).headers.has(name))
      throw new Error(`A browser does not let a page set \`${name}\`.`);
    return [name, value];
  });
}

/**
 * Returns a message with the most likely cause of a 401, a 403 or a redirect.
 * @type {(status: number, challenge: string | null, sent: [string, string][]) => string}
 */
export function refusal(status, challenge, sent) {
  const said = (/** @type {string} */ key) =>
    new RegExp(`\\b${key}=(?:"([^"]*)"|([^\\s,]+))`)
      .exec(challenge ?? "")
      ?.slice(1)
      .join("");
  const [detail, scope] = [said("error_description"), said("scope")];
  const names = sent
    .map(([name]) => (name.toLowerCase() === "authorization" ? "token" : name))
    .join(" or ");
  let cause =
    "The server redirected the request, most likely to its login page. Log in to the app first.";
  if (said("error") === "insufficient_scope")
    cause = `The token has too little scope${scope ? `: it needs ${scope}` : ""}.`;
  else if (status === 403)
    cause = `The server forbids this: ${names ? "you have too few rights" : "no token was sent"}, or it wants a header such as a CSRF token.`;
  else if (status === 401 && names)
    cause = `The server did not accept the ${names}: it is wrong, or has expired.`;
  else if (status === 401)
    cause = "No token was sent. Log in to the app, or enter a bearer token or a header above.";
  return detail ? `${cause} The server says: ${detail}` : cause;
}
