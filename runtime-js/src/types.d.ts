/** Loads a manifest and registers its tools on `document.modelContext`. */
export function registerWebMCP(options?: RegisterOptions): Registration;

export interface RegisterOptions {
  /** On this page's origin. The default is the `manifest.json` beside a `runtime.js` that the server sent. */
  manifestUrl?: string | URL;
  /** The handlers of client tools, by action. */
  handlers?: Record<string, ClientHandler>;
  /** Sent with the manifest request and with calls. They beat an agent's header inputs. */
  requestHeaders?:
    | HeadersInit
    | ((request: OutgoingRequest) => HeadersInit | undefined | Promise<HeadersInit | undefined>);
  /** Asks the user in the page's own way, in place of the built-in dialog. */
  ask?: (question: Question) => Answer | Promise<Answer>;
  /** Runs before each call, which waits for it. If it throws, the tool does not run, and the agent gets the message. */
  beforeCall?: (call: Call) => unknown;
  /** Runs after each call that `beforeCall` let through, failed ones too. The agent gets the result once this is done. */
  afterCall?: (call: Call & { result: ToolResult }) => unknown;
  /** Aborting it is the same as calling `abort()`. */
  signal?: AbortSignal;
}

/** After a tool search, `tool` is the one that was found. */
export interface Call {
  tool: Tool;
  /** As the agent gave it. */
  input: any;
  signal: AbortSignal;
}

/** A form if it has `requestedSchema`, a page to open if it has `url`, and otherwise a confirmation. */
export interface Question {
  /** Show it as text: it holds an agent's arguments. */
  message: string;
  requestedSchema?: { properties?: Record<string, Record<string, any>>; required?: string[] };
  url?: string;
  tool: RequestTool;
  signal: AbortSignal;
}

export interface Answer {
  action: "accept" | "decline" | "cancel";
  /** The values of a form. */
  content?: Record<string, unknown>;
}

export interface Registration {
  /** The first load. It rejects if the manifest is unreachable or the browser refuses a tool. */
  ready: Promise<Status>;
  /** Loads the manifest again, and changes only the tools that differ. */
  refresh(): Promise<Status>;
  /** Withdraws the tools for good, and cancels their running calls. */
  abort(): void;
  signal: AbortSignal;
}

export interface Status {
  /** Whether this page may use WebMCP. */
  supported: boolean;
  /** The names of the tools that are registered. */
  tools: string[];
  /** The names of the tools that are left out because another script holds them, if there are any. */
  clashes?: string[];
  /** Null if none was loaded, or if the server turned the user away. */
  manifest: Manifest | null;
}

/** A string is the result's text, a `ToolResult` passes as it is, and anything else becomes JSON. */
export type ClientHandler = (input: any, call: ClientCall) => unknown;

export interface ClientCall {
  signal: AbortSignal;
  context: Record<string, any>;
  tool: ClientTool;
}

export interface OutgoingRequest {
  /** `"manifest"` also stands for the request that prepares a call, which the same provider answers. */
  kind: "manifest" | "tool";
  url: URL;
  /** Set when `kind` is `"tool"`. */
  tool?: RequestTool;
  signal: AbortSignal;
}

export interface ToolResult {
  content: { type: string; text?: string }[];
  isError?: boolean;
}

/** `manifest.schema.json` describes each field. */
export interface Manifest {
  version: 2;
  name?: string;
  basePath: string;
  manifestPath?: string;
  credentials: "omit" | "same-origin";
  context: Record<string, any>;
  tools: Tool[];
  search?: { listed: string[]; tools: Tool[] };
  mcpPath?: string;
}

export type Tool = RequestTool | StaticTool | ClientTool;

export interface ToolBase {
  name: string;
  title?: string;
  description: string;
  inputSchema: Record<string, any>;
  annotations: Record<string, boolean | undefined>;
}

export interface RequestTool extends ToolBase {
  kind: "request";
  /** Such as `GET /notes/{id}`. */
  route: string;
}

export interface StaticTool extends ToolBase {
  kind: "static";
  staticText: string;
}

export interface ClientTool extends ToolBase {
  kind: "client";
  action: string;
}
