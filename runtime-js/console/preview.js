// Shows a view as a host would: in a sandbox, with only the network that the view declares.
/** @import { Watcher } from "./mcp.js" */
import { element, messageOf, muted } from "./dom.js";
import { request } from "./mcp.js";

/** @type {(csp?: Record<string, string[] | undefined>) => string} */
function policyTag({ connectDomains = [], resourceDomains = [], frameDomains = [] } = {}) {
  const own = resourceDomains.join(" ");
  const content = [
    "default-src 'none'",
    ...["script", "style"].map((kind) => `${kind}-src 'unsafe-inline' ${own}`),
    ...["img", "font", "media"].map((kind) => `${kind}-src data: ${own}`),
    `connect-src ${connectDomains.join(" ")}`,
    `frame-src ${frameDomains.join(" ")}`,
  ].join("; ");
  return element("meta", { httpEquiv: "Content-Security-Policy", content }).outerHTML;
}

/**
 * @param {string} url The MCP endpoint.
 * @param {string} uri The view's URI.
 * @param {Watcher} watcher
 * @param {{input: object, result: object}} [call] The call that the view is shown for.
 */
export function preview(url, uri, watcher, call) {
  const frame = element("iframe", {
    title: "View",
    className: "view",
    sandbox: "allow-scripts",
    src: new URL("view-frame.html", import.meta.url).href,
  });
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const theme = element(
    "select",
    {},
    element("option", {}, "light"),
    element("option", { selected: isDark }, "dark"),
  );
  const status = muted("");
  /** @type {(message: object) => void} */
  const send = (message) => frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const hostContext = () => ({
    theme: (frame.style.colorScheme = theme.value),
    displayMode: "inline",
  });
  theme.addEventListener("change", () =>
    send({ method: "ui/notifications/host-context-changed", params: hostContext() }),
  );

  /** @type {Record<string, (params: any) => unknown>} */
  const methods = {
    async "ui/notifications/sandbox-proxy-ready"() {
      const [{ text, _meta }] = (await request(url, "resources/read", { uri }, watcher)).contents;
      send({ html: `<!doctype html>${policyTag(_meta?.ui?.csp)}${text}` });
    },
    "ui/initialize": ({ protocolVersion }) => ({
      protocolVersion,
      hostInfo: { name: "webmcp console", version: "1" },
      hostCapabilities: {
        openLinks: {},
        serverTools: {},
        serverResources: {},
        updateModelContext: { text: {} },
      },
      hostContext: hostContext(),
    }),
    "ui/notifications/initialized"() {
      if (!call) return;
      send({ method: "ui/notifications/tool-input", params: { arguments: call.input } });
      send({
        method: "ui/notifications/tool-result",
        params: JSON.parse(JSON.stringify(call.result)),
      });
    },
    "ui/notifications/size-changed": ({ height }) =>
      void (frame.style.height = `${Number(height)}px`),
    "tools/call": ({ name, arguments: input }) =>
      request(url, "tools/call", { name, arguments: input }, watcher),
    "resources/read": (params) => request(url, "resources/read", { uri: params.uri }, watcher),
    "ui/open-link": (params) =>
      void (/^https?:/i.test(params.url) && open(params.url, "_blank", "noopener")),
    "ui/update-model-context": ({ content }) =>
      void (status.textContent = `The model is told: ${content?.[0]?.text?.slice(0, 300)}`),
    ping() {},
  };

  addEventListener("message", async ({ source, data }) => {
    if (!source || source !== frame.contentWindow || !data?.method) return;
    const { id, method, params = {} } = data;
    try {
      if (!Object.hasOwn(methods, method)) throw new Error(`The console does not serve ${method}.`);
      const result = JSON.parse(JSON.stringify((await methods[method](params)) ?? {}));
      if (id !== undefined) send({ id, result });
    } catch (error) {
      if (id === undefined) status.textContent = messageOf(error);
      else send({ id, error: { code: -32603, message: messageOf(error) } });
    }
  });
  return element(
    "div",
    { className: "preview" },
    element("label", {}, "Theme of the view ", theme),
    frame,
    status,
  );
}
