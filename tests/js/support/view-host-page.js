// The page of `view-host.js`. Its sandbox has no policy of its own, so only the view's keeps a script from running.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

const tell = async (kind, params) =>
  (await fetch("/", { method: "POST", body: JSON.stringify([kind, params]) })).json();

const { html, input, result } = await tell("load", Number(location.pathname.slice(1)));
const frame = Object.assign(document.createElement("iframe"), {
  sandbox: "allow-scripts",
  style: "width: 100%; border: 0",
});
document.body.append(frame);
const capabilities = { openLinks: {}, serverTools: {}, updateModelContext: { text: {} } };
const hostContext = {
  theme: "light",
  styles: { variables: { "--color-text-primary": "rgb(1, 2, 3)" } },
};
const bridge = Object.assign(
  new AppBridge(null, { name: "host", version: "1" }, capabilities, { hostContext }),
  {
    oncalltool: (params) => tell("call", params),
    onopenlink: (params) => tell("open", params),
    onupdatemodelcontext: (params) => tell("model", params),
    onsizechange: ({ height }) => (frame.style.height = `${height}px`),
    async oninitialized() {
      await bridge.sendToolInput({ arguments: input });
      await bridge.sendToolResult(result);
      // A script that was going to run has had its time by then.
      setTimeout(() => tell("settled", parseInt(frame.style.height)), 1500);
    },
  },
);
addEventListener("message", ({ data }) => typeof data === "string" && tell("ran", data));
await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
Object.assign(globalThis, { bridge });
frame.srcdoc = html;
