// Builds the console's list of tools, resources and prompts, with the ways in which an agent can
// call each.
/** @import { Manifest, RegisterOptions, Tool } from "../types.js" */
/** @import { Watcher } from "./mcp.js" */
/** @import { Sent } from "./shell.js" */
import { callTool } from "../call.js";
import { fetchArguments, prepare } from "../request.js";
import { own } from "./json.js";
import { list, message, request } from "./mcp.js";
import { preview } from "./preview.js";

/**
 * @typedef {object} Way
 * @property {(input: any, watcher: Required<Watcher>) => Promise<any>} call
 * @property {(input: any, questions: number, headers: [string, string][]) => Sent | Promise<Sent>} [sent]
 *   Returns the HTTP request of a call that had these headers and asked the user so many questions.
 * @property {(input: object, result: object, watcher: Watcher) => Node} [preview] Shows the view of a call.
 *
 * @typedef {object} Entry
 * @property {string} id The name for a tool, and `badge/name` for a resource or prompt.
 * @property {string} name
 * @property {string} badge
 * @property {string} where
 * @property {string} [title]
 * @property {string} [description]
 * @property {string} [scope]
 * @property {Record<string, boolean | undefined>} annotations
 * @property {Record<string, any>} inputSchema
 * @property {string[]} [inputOrder]
 * @property {Record<string, Way>} ways The ways to call the entry, keyed by the kind of caller.
 */

const OVER_MCP = "MCP client";
const NO_CONFIRMATION =
  "The console asked you to confirm this call. This command runs it without asking.";
const NO_ANSWERS =
  "This command cannot answer questions, so it prints the first question in place of the result.";

/** @type {(manifest: Manifest) => boolean} */
const usesCookies = ({ credentials }) => credentials === "same-origin";

/** @type {(manifest: Manifest, options: RegisterOptions) => Entry[]} */
export function browserEntries(manifest, options) {
  return [...(manifest.search?.tools ?? []), ...manifest.tools].map((tool) => {
    /** @type {Way} */
    const way = {
      call: (input, { signal, ask }) =>
        callTool(manifest, tool, input, { ...options, ask }, signal),
    };
    if (tool.kind === "request") {
      way.sent = async (input, questions, requestHeaders) => {
        const { request: prepared, result } = await prepare({
          manifest,
          tool,
          input,
          options: { ...options, requestHeaders },
          signal: new AbortController().signal,
        });
        if (!prepared) throw new Error(result?.content[0].text);
        const confirmations = prepared.confirm === undefined ? 0 : 1;
        if (confirmations > questions) throw new Error("Run this call and confirm it first.");
        return {
          ...fetchArguments(manifest, tool, prepared),
          usesCookies: usesCookies(manifest),
          differences: [
            confirmations > 0 && NO_CONFIRMATION,
            questions > confirmations && NO_ANSWERS,
          ],
        };
      };
    }
    const [badge, where] = badgeAndPlace(tool);
    return { ...tool, id: tool.name, badge, where, ways: { "browser's agent": way } };
  });
}

/** @type {(tool: Tool) => string[]} */
function badgeAndPlace(tool) {
  if (tool.kind === "request") return tool.route.split(/ (.*)/);
  return [tool.kind, tool.kind === "client" ? tool.action : ""];
}

/**
 * Merges the MCP endpoint's tools, resources and prompts into the entries from the manifest.
 * @type {(known: Entry[], manifest: Manifest, url: string, watcher: Watcher) => Promise<Entry[]>}
 */
export async function withMcpEntries(known, manifest, url, watcher) {
  const { capabilities } = await request(url, "server/discover", {}, watcher);
  /** @type {(capability: string, method: string, key?: string) => Promise<any[]>} */
  const all = async (capability, method, key = capability) =>
    capabilities[capability] ? list(url, method, key, watcher) : [];
  /** @type {(method: string, params: (input: any) => object, view?: string) => Record<string, Way>} */
  const ways = (method, params, view) => ({
    [OVER_MCP]: {
      ...(view && {
        preview: (input, result, calling) =>
          preview(url, view, calling, method === "tools/call" ? { input, result } : undefined),
      }),
      call: (input, calling) => request(url, method, params(input), calling),
      sent: (input, questions) => ({
        ...message(url, method, params(input)),
        usesCookies: usesCookies(manifest),
        differences: [questions > 0 && NO_ANSWERS],
      }),
    },
  });
  /** @type {(badge: string, listed: any, where: string, inputs: {name: string, description?: string, required?: boolean}[], reached: Entry["ways"]) => Entry} */
  const entry = (badge, { name, title, description }, where, inputs, reached) => {
    const properties = Object.fromEntries(
      inputs.map((input) => [input.name, { type: "string", description: input.description }]),
    );
    const inputSchema = {
      type: "object",
      properties,
      required: inputs.filter(({ required }) => required).map((input) => input.name),
    };
    return {
      id: `${badge}/${name}`,
      name,
      title,
      description,
      badge,
      where,
      annotations: { readOnlyHint: true },
      inputSchema,
      inputOrder: inputs.map((input) => input.name),
      ways: reached,
    };
  };

  const entries = new Map(known.map((one) => [one.id, one]));
  for (const tool of await all("tools", "tools/list")) {
    const { name } = tool;
    const both = entries.get(name) ?? {
      annotations: {},
      ...tool,
      id: name,
      scope: tool.securitySchemes?.[0]?.scopes?.join(" ") || undefined,
      badge: "MCP",
      where: "",
    };
    entries.set(name, {
      ...both,
      ways: {
        ...ways("tools/call", (input) => ({ name, arguments: input }), tool._meta?.ui?.resourceUri),
        ...both.ways,
      },
    });
  }
  const resources = [
    ...(await all("resources", "resources/list")),
    ...(await all("resources", "resources/templates/list", "resourceTemplates")),
  ];
  const prompts = await all("prompts", "prompts/list");
  return [
    ...entries.values(),
    ...resources.map((resource) => {
      const { uri, uriTemplate = "" } = resource;
      const inputs = [...uriTemplate.matchAll(EXPRESSION)].flatMap(([, operator, names]) =>
        variables(names).map((name) => ({ name, required: operator !== "?" })),
      );
      return entry(
        "resource",
        resource,
        uri ?? uriTemplate,
        inputs,
        ways(
          "resources/read",
          (input) => ({ uri: uri ?? expand(uriTemplate, input) }),
          uri?.startsWith("ui://") ? uri : undefined,
        ),
      );
    }),
    ...prompts.map((prompt) =>
      entry(
        "prompt",
        prompt,
        "",
        prompt.arguments ?? [],
        ways("prompts/get", (input) => ({ name: prompt.name, arguments: input })),
      ),
    ),
  ];
}

/** Matches the three kinds of expression in our URI templates: `{a}`, `{+a}` and `{?a,b}`. */
const EXPRESSION = /\{([+?]?)([^}]*)\}/g;

/** @type {(names: string) => string[]} */
const variables = (names) => names.split(",").map(decodeURIComponent);

/** @type {(template: string, input: Record<string, string>) => string} */
const expand = (template, input) =>
  template.replaceAll(EXPRESSION, (_, operator, names) => {
    const given = variables(names).filter((name) => own(input, name) !== undefined);
    if (operator === "?")
      return given
        .map(
          (name, index) =>
            `${index > 0 ? "&" : "?"}${encodeURIComponent(name)}=${encodeURIComponent(input[name])}`,
        )
        .join("");
    return given
      .map((name) => encodeURIComponent(input[name]).replaceAll("%2F", operator ? "/" : "$&"))
      .join(",");
  });
