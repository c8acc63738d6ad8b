// The public types of the browser runtime.

/** Loads a manifest and registers its tools on `document.modelContext`. */
export function registerWebMCP(options?: RegisterOptions): Registration;

export interface RegisterOptions {
  /**
   * The manifest's URL, which must be on this page's origin. Defaults to the `manifest.json` next
   * to `runtime.js`, if the webmcp server served that script.
   */
  manifestUrl?: string | URL;
  /** The handlers of client tools, keyed by action. */
  handlers?: Record<string, ClientHandler>;
  /**
   * Headers to send with the manifest request and with tool calls. They override headers that an
   * agent supplies as inputs.
   */
  requestHeaders?:
    | HeadersInit
    | ((request: OutgoingRequest) => HeadersInit | undefined | Promise<HeadersInit | undefined>);
  /** Shows a question to the user. Set this to replace the built-in dialog with your own UI. */
  ask?: (question: Question) => Answer | Promise<Answer>;
  /**
   * Runs before each call, and is awaited. If it throws, the tool does not run, and the agent gets
   * the error's message.
   */
  beforeCall?: (call: Call) => unknown;
  /**
   * Runs after each call that `beforeCall` allowed, including calls that failed. It is awaited
   * before the agent gets the result.
   */
  afterCall?: (call: Call & { result: ToolResult }) => unknown;
  /** Aborting this signal has the same effect as calling `Registration.abort()`. */
  signal?: AbortSignal;
}

/** A tool call. For a call made through tool search, `tool` is the tool that the search found. */
export interface Call {
  tool: Tool;
  /** The arguments, exactly as the agent passed them. */
  input: any;
  signal: AbortSignal;
}

/**
 * A question for the user. It is a form if it has `requestedSchema`, a page to open if it has
 * `url`, and otherwise a confirmation.
 */
export interface Question {
  /** Render the message as text and never as HTML, because it contains an agent's arguments. */
  message: string;
  requestedSchema?: { properties?: Record<string, Record<string, any>>; required?: string[] };
  url?: string;
  tool: RequestTool;
  signal: AbortSignal;
}

export interface Answer {
  action: "accept" | "decline" | "cancel";
  /** The values that the user entered, if the question is a form. */
  content?: Record<string, unknown>;
}

export interface Registration {
  /**
   * Resolves when the first load is complete. Rejects if the manifest is unreachable or the browser
   * refuses a tool.
   */
  ready: Promise<Status>;
  /** Loads the manifest again, and changes only the tools that differ. */
  refresh(): Promise<Status>;
  /** Unregisters the tools permanently, and cancels their running calls. */
  abort(): void;
  signal: AbortSignal;
}

export interface Status {
  /** Whether this page may use WebMCP. */
  supported: boolean;
  /** The names of the tools that are registered. */
  tools: string[];
  /**
   * The names of any tools that were skipped because another script had already registered the same
   * name.
   */
  clashes?: string[];
  /** The manifest, or null if none was loaded or the server denied the user access. */
  manifest: Manifest | null;
}

/**
 * Runs a client tool. A returned string becomes the result's text, a `ToolResult` is used
 * unchanged, and any other value is serialized as JSON.
 */
export type ClientHandler = (input: any, call: ClientCall) => unknown;

export interface ClientCall {
  signal: AbortSignal;
  context: Record<string, any>;
  tool: ClientTool;
}

export interface OutgoingRequest {
  /**
   * `"manifest"` also covers the request that prepares a call, because the same provider handles
   * that request.
   */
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

/** The list of tools that the server sends. `manifest.schema.json` describes each field. */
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
  /** The OAuth scope that an MCP client needs for this tool, if the app uses scopes. */
  scope?: string;
}

export interface RequestTool extends ToolBase {
  kind: "request";
  /** The method and path, such as `GET /notes/{id}`. */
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
