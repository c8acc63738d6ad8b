import { type ClientHandler, registerWebMCP } from "webmcp-runtime";

const greet: ClientHandler = (input, { tool }) => `${tool.action} ${input.name}`;
const { tools } = await registerWebMCP({ manifestUrl: "/manifest.json", handlers: { greet } })
  .ready;
document.title = tools.join();

// @ts-expect-error The types must be real ones, and not `any`.
export const wrong: Parameters<typeof registerWebMCP>[0] = { manifestUrl: 1 };
