// A host of views, built on the official `AppBridge`, with a real MCP client behind it.
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { build } from "vite";
import { listen } from "./servers.js";

export const VIEWS = {
  extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
};

let bundling;
async function bundle() {
  const lib = { entry: join(import.meta.dirname, "view-host-page.js"), formats: ["es"] };
  bundling ??= build({
    configFile: false,
    logLevel: "error",
    build: { write: false, lib, rolldownOptions: { output: { codeSplitting: false } } },
  });
  return (await bundling)[0].output[0].code;
}

/**
 * Gives `{show(name, input), client, events, questions, stop()}`. `show` makes a call, and gives the address of a page with its view.
 * `events` has all that the view has sent, as `[kind, params]`. The user says yes to each of the server's `questions`.
 */
export async function viewHost(url, headers = {}) {
  const client = new Client(
    { name: "host", version: "1" },
    { capabilities: { ...VIEWS, elicitation: {} } },
  );
  const [events, questions, shown] = [[], [], []];
  client.setRequestHandler(
    ElicitRequestSchema,
    ({ params }) => (
      questions.push(params.message),
      { action: "accept", content: { confirm: true } }
    ),
  );
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }),
  );
  const script = await bundle();
  const server = await listen(
    createServer(async (request, response) => {
      if (request.url === "/host.js")
        return response.setHeader("content-type", "text/javascript").end(script);
      if (request.method === "GET")
        return response
          .setHeader("content-type", "text/html")
          .end('<body style="margin: 0"><script type="module" src="/host.js"></script>');
      const [kind, params] = await json(request);
      if (kind === "load") return response.end(JSON.stringify(shown[params]));
      events.push([kind, params]);
      response.end(JSON.stringify(kind === "call" ? await client.callTool(params) : {}));
    }),
  );
  /** `change` may alter the view's HTML. */
  async function show(name, input = {}, change = (html) => html) {
    const { _meta } = (await client.listTools()).tools.find((tool) => tool.name === name);
    const [{ text }] = (await client.readResource({ uri: _meta.ui.resourceUri })).contents;
    shown.push({
      html: change(text),
      input,
      result: await client.callTool({ name, arguments: input }),
    });
    return `${server.url}/${shown.length - 1}`;
  }
  return {
    show,
    client,
    events,
    questions,
    url: server.url,
    stop: () => client.close().then(server.stop),
  };
}
