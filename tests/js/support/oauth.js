// An OAuth client whose every step a test can change. It talks to `fixture FRAMEWORK PORT sign-in`.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { call, textOf } from "./mcp.js";

export const CALLBACK = "https://agent.example/callback";

const defined = (fields) => Object.entries(fields).filter(([, value]) => value !== undefined);

/** The headers of a user who is logged in with one of the app's own tokens. */
export const loggedInAs = (name) => ({ authorization: `Bearer jwt-${name}` });

export const control = async (url, command, user = "-") =>
  (await fetch(`${url}/control/${command}/${user}`, { method: "POST" })).json();

/** Calls a tool with an access token. */
export const callWith = (url, token, name = "whoami", headers = {}) =>
  call(`${url}/mcp`, name, {}, { headers: { authorization: `Bearer ${token}`, ...headers } });

/** Posts a form to an endpoint for clients, and gives `{status, ...json}`. */
export async function post(url, endpoint, fields, headers) {
  const body = new URLSearchParams(defined(fields));
  const response = await fetch(`${url}/mcp/oauth/${endpoint}`, { method: "POST", headers, body });
  return { status: response.status, ...(await response.json()) };
}

export async function register(url, metadata = {}) {
  const response = await fetch(`${url}/mcp/oauth/register`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ client_name: "Test agent", redirect_uris: [CALLBACK], ...metadata }),
  });
  return { status: response.status, ...(await response.json()) };
}

/** Opens a page or sends its form, and gives `{status, headers, text, location, formToken}`. */
export async function visit(address, headers, form) {
  const body = form && new URLSearchParams(form);
  const method = form ? "POST" : "GET";
  const response = await fetch(address, { method, headers, body, redirect: "manual" });
  const [text, location] = [await response.text(), response.headers.get("location")];
  return {
    status: response.status,
    headers: response.headers,
    text,
    location: location && new URL(location, address),
    formToken: /name="form_token" value="([^"]+)"/.exec(text)?.[1],
  };
}

export const allowing = (formToken, scopes = ["read", "write"]) => [
  ["form_token", formToken],
  ["decision", "allow"],
  ...scopes.map((scope) => ["scope", scope]),
];

/** Starts a flow. `query` changes its authorization request, and `metadata` its registration. */
export async function flow(url, query = {}, metadata = {}) {
  const verifier = randomBytes(32).toString("base64url");
  const request = {
    response_type: "code",
    client_id: query.client_id ?? (await register(url, metadata)).client_id,
    redirect_uri: metadata.redirect_uris?.[0] ?? CALLBACK,
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
    code_challenge_method: "S256",
    state: "a b&c=é",
    scope: "read write",
    ...query,
  };
  const { client_id, redirect_uri } = request;
  const address = `${url}/mcp/oauth/authorize?${new URLSearchParams(defined(request))}`;
  const exchange = (code, fields, at = url) =>
    post(at, "token", {
      grant_type: "authorization_code",
      code,
      client_id,
      redirect_uri,
      code_verifier: verifier,
      ...fields,
    });
  const refresh = (refresh_token, fields, at = url) =>
    post(at, "token", { grant_type: "refresh_token", refresh_token, client_id, ...fields });
  async function consent(user = "ann", scopes = undefined) {
    const { formToken, text } = await visit(address, loggedInAs(user));
    assert.ok(formToken, text);
    const { location } = await visit(address, loggedInAs(user), allowing(formToken, scopes));
    return location.searchParams.get("code");
  }
  return { address, request, verifier, consent, exchange, refresh };
}

/** Goes through a whole flow, and gives the flow with its code and tokens. */
export async function signIn(url, user, scopes) {
  const started = await flow(url, { scope: undefined });
  const code = await started.consent(user, scopes);
  const tokens = await started.exchange(code);
  assert.equal(tokens.status, 200, tokens.error_description);
  return { ...started, ...tokens, code };
}

/** Gives the ids of the grants on a user's page of agents. */
export async function grantIds(url, user) {
  const { text } = await visit(`${url}/mcp/oauth/agents`, loggedInAs(user));
  return [...text.matchAll(/name="revoke" value="([^"]+)"/g)].map(([, id]) => id);
}

export const grantIdOf = (token) => /^webmcp_[a-z]+_([^.]+)/.exec(token)[1];

/** Gives the link in a call's result. */
export const linkIn = (result) => /https?:\S+/.exec(textOf(result))?.[0];

/** Answers the approval at a link. */
export async function decide(link, user, decision) {
  const { formToken } = await visit(link, loggedInAs(user));
  return visit(link, loggedInAs(user), { form_token: formToken, decision });
}

/** Gives an `authProvider` for the npm SDKs, and the object `kept` in which it stores its state. */
export function memoryAuthProvider(name, redirectUrl) {
  const kept = {};
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl] },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    invalidateCredentials: () => void (kept.tokens = undefined),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    redirectToAuthorization: (address) => void (kept.address = address.href),
  };
  return { authProvider, kept };
}
