// Talks to the host of a view (MCP Apps), and gives the view's scripts the object `webmcp`.
{
  const root = document.documentElement;
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  const waiting = new Map();
  /** @type {((result: ViewResult) => void)[]} */
  const listeners = [];
  /** @type {ViewResult | undefined} */
  let latest;
  let [lastId, lastHeight] = [0, 0];

  /** @type {(message: object) => void} */
  const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

  /** @type {(method: string, params: object) => Promise<any>} */
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set((lastId += 1), { resolve, reject });
      send({ id: lastId, method, params });
    });

  /** @type {(result: any) => ViewResult} */
  const withText = (result) => {
    /** @type {ViewResult["content"]} */
    const blocks = result.content ?? [];
    const text = blocks.map((block) => block.text ?? "").join("");
    try {
      return { ...result, text, json: JSON.parse(blocks[0].text ?? "") };
    } catch {
      return { ...result, text, json: result.isError ? undefined : result.structuredContent };
    }
  };

  /** @type {(context: any) => void} */
  const applyContext = ({ theme, styles } = {}) => {
    if (theme) root.dataset.theme = theme;
    for (const [name, value] of Object.entries(styles?.variables ?? {}))
      root.style.setProperty(name, value);
  };

  /** @type {(result: any) => void} */
  const deliver = (result) => {
    latest = withText(result);
    for (const listener of listeners) listener(latest);
  };

  const reportSize = () => {
    // A page that fills its frame would otherwise never shrink.
    const own = root.style.height;
    root.style.height = "max-content";
    const height = Math.ceil(root.getBoundingClientRect().height);
    root.style.height = own;
    if (height !== lastHeight)
      send({ method: "ui/notifications/size-changed", params: { height } });
    lastHeight = height;
  };

  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (method === "ui/notifications/tool-result") deliver(params);
    else if (method === "ui/notifications/tool-cancelled")
      deliver({ isError: true, content: [{ type: "text", text: "The call was cancelled." }] });
    else if (method === "ui/notifications/host-context-changed") applyContext(params);
    else if (method === "ping" || method === "ui/resource-teardown") send({ id, result: {} });
    else if (method && id !== undefined)
      send({ id, error: { code: -32601, message: "This view does not serve that method." } });
    else if (!method) {
      if (error) waiting.get(id)?.reject(new Error(error.message));
      else waiting.get(id)?.resolve(result);
      waiting.delete(id);
    }
  });

  const ready = (async () => {
    await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
    const appInfo = { name: "webmcp", version: "1" };
    const { hostContext } = await request("ui/initialize", {
      appInfo,
      appCapabilities: {},
      protocolVersion: "2026-01-26",
    });
    applyContext(hostContext);
    send({ method: "ui/notifications/initialized" });
    const observer = new ResizeObserver(reportSize);
    for (const element of [root, document.body]) observer.observe(element);
  })();

  /** @type {typeof request} */
  const requestWhenReady = (method, params) => ready.then(() => request(method, params));

  /** @type {Bridge} */
  const webmcp = {
    onResult(listener) {
      listeners.push(listener);
      if (latest) listener(latest);
    },
    callTool: (name, input = {}) =>
      requestWhenReady("tools/call", { name, arguments: input }).then(withText),
    openLink: (url) => requestWhenReady("ui/open-link", { url }),
    tellModel: (text) =>
      requestWhenReady("ui/update-model-context", { content: [{ type: "text", text }] }),
  };

  Object.assign(globalThis, { webmcp });

  // Following a link would replace the view.
  addEventListener("click", (event) => {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
    const href = link?.getAttribute("href");
    if (typeof href !== "string" || event.defaultPrevented) return;
    event.preventDefault();
    // The link itself would lead to the host's address, which a frame with `srcdoc` has as its base.
    if (href.startsWith("#")) location.replace(location.href.replace(/#.*|$/, () => href));
    else if (/^(https?|mailto):/i.test(href)) webmcp.openLink(href).catch(() => {});
  });
}
